"""What every back end promises. `make test-cluster` runs these against HBase, HDFS and S3."""

import secrets
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from crawl_ops.errors import StorageError
from crawl_ops.storage.files.packed import PackedFiles
from crawl_ops.storage.store import open_store
from crawl_ops.storage.tables import KeyRange, OneColumn


@pytest.fixture(params=["local", *(pytest.param(kind, marks=pytest.mark.cluster) for kind in ("hdfs", "s3"))])
def files(request, store, monkeypatch, cluster_variables):
    if request.param == "hdfs":
        monkeypatch.setenv("CRAWL_OPS_FILES", cluster_variables["CRAWL_OPS_FILES"])
    return request.getfixturevalue("s3_store").files if request.param == "s3" else open_store().files


@pytest.fixture
def tables(any_store):
    with closing(any_store.tables(secrets.token_hex(4))) as tables:
        tables.create()
        yield tables
        tables.drop()


def rows(keys, value=b"x"):
    return {key: {"v": value} for key in keys}


def test_a_file_is_committed_once(files):
    assert files.commit("a/b", iter([b"first ", b"one"]))
    assert not files.commit("a/b", b"second")
    assert not files.commit("a", b"over a folder")
    assert (files.read("a/b"), files.list("a")) == (b"first one", ["b"])


def test_one_of_many_rivals_commits(files):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: open_store().files.commit("lock", b"%d" % n), range(8)))
    assert won.count(True) == 1
    assert files.read("lock") == b"%d" % won.index(True)


def test_an_unfinished_file_is_never_seen(files):
    def content():
        yield b"half"
        assert (files.exists("a/b"), files.list("a")) == (False, [])
        raise RuntimeError

    with pytest.raises(RuntimeError):
        files.commit("a/b", content())
    assert files.commit("a/b", b"whole")


def test_ranges(files):
    content = secrets.token_bytes(3_000_000)
    files.commit("big", content)
    files.commit("empty", b"")
    assert files.read("big", 2_000_000, 5) == content[2_000_000:2_000_005]
    assert files.read("big", 2_999_990, 100) == content[-10:]
    assert files.read("big", 3_000_000, 100) == files.read("empty") == b""
    assert files.read("big") == content


def test_listing_and_deleting(files):
    for name in ("top/b", "top/a/inner", "other"):
        files.commit(name, b"")
    assert files.list("top") == ["a", "b"]
    files.delete("top")
    files.delete("top")
    assert (files.list("top"), files.exists("top/a/inner"), files.exists("other")) == ([], False, True)
    with pytest.raises(FileNotFoundError):
        files.read("top/b")


def test_sizes_reach_every_depth(files):
    for name in ("top/b", "top/a/deep/inner", "top-2/c"):
        files.commit(name, name.encode())
    assert (files.sizes("top"), files.sizes("missing")) == ({"b": 5, "a/deep/inner": 16}, {})


def test_packed_files_read_as_before_and_cannot_be_replaced(files):
    contents = {"r/one": b"12345", "r/sub/a": b"", "r/mixed/a": b"a", "r/mixed/kept": b"k", "r/loose/a": b"l"}
    for name, content in contents.items():
        files.commit(name, content)
    packer, early = (PackedFiles(files, "r", ["loose"]) for _ in range(2))
    assert early.read("r/one") == b"12345"
    packer.pack(lambda name, _: name != "mixed/kept")
    assert not early.commit("r/one", b"late")
    assert (files.list("r"), files.list("r/mixed")) == (["loose", "mixed", "pack"], ["kept"])

    files.commit("r/one", b"of a late writer that was killed")
    packed = PackedFiles(files, "r", ["loose"])
    assert {name: packed.read(name) for name in contents} == contents
    assert (packed.read("r/one", 1, 2), packed.list("r/mixed"), packed.list("r/sub")) == (b"23", ["a", "kept"], ["a"])
    assert [packed.exists(f"r/{name}") for name in ("sub", "sub/a", "su", "sub/b")] == [True, True, False, False]
    with pytest.raises(FileNotFoundError):
        packed.read("r/sub/b")


def test_names_that_start_alike_are_kept_apart(files):
    for name in ("a-1/x", "a.json", "a/b", "ab/c", "é +%41?#"):
        assert files.commit(name, b"four")
    assert (files.list(""), files.size("a"), files.exists("a-")) == (["a", "a-1", "a.json", "ab", "é +%41?#"], 4, False)
    files.delete("a")
    assert (files.list(""), files.read("é +%41?#", 1, 2)) == (["a-1", "a.json", "ab", "é +%41?#"], b"ou")


def test_columns(tables):
    tables.put("pages", {"é": {"title": b"one", "text": b""}}, 1)
    tables.put("pages", {"é": {"title": b"\0\xff"}}, 2)
    assert tables.get("pages", ["é", "missing"]) == {"é": {"title": b"\0\xff", "text": b""}}
    assert tables.get("pages", ["é"], ["title"]) == {"é": {"title": b"\0\xff"}}
    assert tables.get("pages", []) == tables.get("urls", ["é"]) == {}


def test_scans_are_ordered_bounded_and_paged(tables):
    keys = [f"{n:05}" for n in range(4500)]
    tables.put("urls", rows(reversed(keys)), 1)

    def scanned(*bounds, **options):
        return [key for key, _ in tables.scan("urls", *bounds, **options)]

    assert scanned() == keys
    assert scanned("00010", "00013") == keys[10:13]
    assert scanned("00010", limit=2100) == keys[10:2110]
    assert scanned("00010", "00010") == scanned("1") == scanned(limit=0) == []
    assert tables.get("urls", keys) == rows(keys)


def test_the_keys_of_many_ranges_come_each_with_its_own_limit(tables):
    keys = [f"{n:05}é" for n in range(3000)]
    tables.put("url_queue", rows(keys, b""), 1)
    tables.delete("url_queue", [keys.pop(11)], 2)
    ranges = [KeyRange(f"{n:04}", f"{n:04}~", n % 12) for n in reversed(range(310))]
    ranges += [KeyRange("0", "1", 2500), KeyRange("00010", "00010", 5), KeyRange("1", "0", 5), ranges[20]]
    expected = [[key for key in keys if start <= key < stop][:limit] for start, stop, limit in ranges]
    assert (tables.scan_keys("url_queue", ranges), tables.scan_keys("url_queue", [])) == (expected, [])


def test_a_scan_by_columns_gives_every_row_and_only_the_columns_asked_for(tables):
    assert list(tables.scan_columns("pages", ["title"])) == []
    stored = {f"{n:05}": {"text": b"x"} | ({"title": b"%d" % n} if n % 3 else {}) for n in range(2100)}
    tables.put("pages", stored, 1)
    first, *others = found = list(tables.scan_columns("pages", ["absent", "title"]))
    assert others
    assert list(first) == ["absent", "title"]
    assert [cell for batch in found for cell in batch["title"]] == [row.get("title") for row in stored.values()]
    assert [cell for batch in found for cell in batch["absent"]] == [None] * len(stored)


def test_one_row_is_found_among_many_keys_that_have_none(tables):
    keys = [f"{n:05}" for n in range(2500)]
    tables.put("urls", rows(present := [keys[0], keys[999], keys[1700]]), 1)
    assert tables.get("urls", keys) == rows(present)


def test_rows_of_one_column_are_written_like_any_others(tables):
    cells = {f"{n:03}": b"\0" * n for n in reversed(range(250))}
    tables.put("hosts", {"007": {"v": b"old", "other": b"kept"}}, 1)
    tables.put("hosts", OneColumn("v", cells), 2)
    expected = {key: {"v": cell} for key, cell in cells.items()}
    assert dict(tables.scan("hosts")) == expected | {"007": {"v": cells["007"], "other": b"kept"}}


def test_large_cells(tables):
    large = rows("abcd", secrets.token_bytes(8_000_000))
    tables.put("pages", large, 1)
    assert dict(tables.scan("pages")) == large


def test_a_cell_may_outgrow_hbases_limit_and_shrink_again(tables):
    tables.put("hosts", {"a": {"other": b"kept"}}, 1)
    for version, size in enumerate([13_000_000, 11_000_000, 10_000_000, 5], 2):
        value = secrets.token_bytes(size)
        tables.put("hosts", rows("a", value), version)
        assert tables.get("hosts", "ab") == dict(tables.scan("hosts")) == {"a": {"v": value, "other": b"kept"}}
        assert tables.get("hosts", "a", ["v"]) == rows("a", value)
        assert tables.get("hosts", "a", ["absent"]) == {}


def test_a_scan_holds_few_large_rows_at_a_time(tables):
    keys = [f"{n:02}" for n in range(60)]
    tables.put("pages", rows(keys, bytes(1_000_000)), 1)
    tracemalloc.start()
    try:
        assert [key for key, _ in tables.scan("pages", limit=55)] == keys[:55]
        assert tracemalloc.get_traced_memory()[1] < 35_000_000
    finally:
        tracemalloc.stop()


def test_a_late_repeat_of_a_write_changes_nothing(tables):
    steps = [
        lambda: tables.put("urls", rows("abc", b"old"), 1),
        lambda: (tables.put("urls", rows("a", b"new"), 2), tables.delete("urls", ["b", "c"], 2)),
        lambda: tables.put("urls", rows("c", b"back"), 3),
    ]
    for step in (*steps, steps[1], steps[0]):
        step()
    assert dict(tables.scan("urls")) == rows("a", b"new") | rows("c", b"back")


@pytest.mark.parametrize("newest", ["put", "delete"])
def test_a_write_older_than_the_tables_newest_is_dropped_whatever_it_names(tables, newest):
    tables.put("urls", rows("ab"), 1)
    if newest == "put":
        tables.put("urls", rows("a"), 3)
    else:
        tables.delete("urls", ["absent"], 3)
    tables.put("urls", {"a": {"other": b"late"}} | rows("bc", b"late"), 2)
    tables.delete("urls", ["b"], 2)
    assert dict(tables.scan("urls")) == rows("ab")


def test_a_version_holds_back_only_older_writes_to_its_own_table(tables):
    tables.put("urls", rows("a"), 2)
    tables.put("urls", {}, 9)
    tables.delete("urls", [], 9)
    tables.put("urls", rows("b"), 2)
    tables.put("hosts", rows("c"), 0)
    assert (dict(tables.scan("urls")), dict(tables.scan("hosts"))) == (rows("ab"), rows("c"))


def test_crawls_do_not_see_each_other(any_store, tables):
    tables.put("urls", rows("a"), 1)
    with closing(any_store.tables(secrets.token_hex(4))) as other:
        with pytest.raises(StorageError, match="tables are missing"):
            other.get("urls", ["a"])
        other.create()
        other.put("urls", rows("b"), 0)
        assert dict(other.scan("urls")) == rows("b")
        other.drop()
        with pytest.raises(StorageError, match="tables are missing"):
            other.get("urls", ["b"])
    assert dict(tables.scan("urls")) == rows("a")


@pytest.mark.parametrize("stored", [3, 30])
def test_many_keys_of_which_few_exist(tables, stored):
    keys = [f"{n:04}" for n in range(0, 3000, 2)]
    present = rows([*keys[:stored], keys[-1]])
    tables.put("urls", present | rows(["0001", "9999"]), 1)
    assert tables.get("urls", keys) == present


def test_files_tell_their_free_space_before_any_is_written(files):
    is_boundless = files.address("").startswith("s3:")
    assert files.free_bytes() is None if is_boundless else files.free_bytes() > 0
