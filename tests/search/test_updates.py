import json
import multiprocessing
import threading
import time

import pytest

from crawl_ops.errors import StorageError
from crawl_ops.search import update as update_module
from crawl_ops.search.records import IndexSummary

FORK = multiprocessing.get_context("fork")


def test_a_missing_index_is_empty_and_reading_makes_nothing(shelf):
    assert shelf.index.summary() == IndexSummary(0, 0, 0, 0)
    assert (shelf.found("heron"), shelf.index.describe(shelf.url("a"))) == ("", None)
    assert not shelf.index.folder.exists()


def test_put_replaces_and_remove_and_clear_delete(shelf):
    shelf.add(a="heron", b="heron", c="heron")
    with shelf.index.updating() as update:
        update.put(shelf.page("a", "stork"))
        update.put(shelf.page("a", "otter"))
        update.remove(shelf.url("b"))
        update.remove(shelf.url("absent"))
        update.commit(5)
        assert (shelf.found("heron OR stork"), shelf.found("otter"), shelf.index.round) == ("c", "a", 5)
        update.put(shelf.page("d", "heron"))
        update.clear()
        update.put(shelf.page("e", "heron"))
        assert shelf.found("heron") == "c"
        update.commit(2)
    assert (shelf.found("lang:en"), update.round, shelf.index.round) == ("e", 2, 2)


def test_what_is_not_committed_leaves_no_trace(shelf, monkeypatch):
    monkeypatch.setattr(update_module, "_BATCH_CHARACTERS", 0)
    shelf.add(a="heron")
    before = sorted(shelf.index.folder.rglob("*"))
    with shelf.index.updating() as update:
        update.remove(shelf.url("a"))
        for n in range(12):
            update.put(shelf.page(n, "heron"))
    assert (shelf.found("heron"), shelf.index.round) == ("a", 1)
    assert set(shelf.index.folder.rglob("*.idx")) == {path for path in before if path.suffix == ".idx"}


def test_small_rounds_are_merged(shelf):
    for n in range(20):
        shelf.add(shelf.page(n, "heron"))
    summary = shelf.index.summary()
    assert (summary.documents, summary.round) == (20, 20)
    assert summary.segments < 10
    assert len(list(shelf.index.folder.glob("*/*.idx"))) == summary.segments
    assert len(list(shelf.index.folder.glob("*/forms/*.idx"))) < 10


def test_other_forms_are_found_across_batches_and_rounds(shelf, monkeypatch):
    monkeypatch.setattr(update_module, "_BATCH_CHARACTERS", 0)
    shelf.add(first="wading", second="wading", third="waded")
    with shelf.index.updating() as update:
        update.remove(shelf.url("first"))
        update.put(shelf.page("third", "swam"))
        update.put(shelf.page("fourth", title="Wades"))
        update.commit(2)
    assert shelf.found("wade") == "fourth second"


def change_format(folder):
    current = folder / "current.json"
    current.write_text(json.dumps(json.loads(current.read_text()) | {"format": 0}))


def overwrite(path):
    path.write_bytes(b"\xff" * path.stat().st_size)


@pytest.mark.parametrize(
    "damage",
    [
        change_format,
        lambda folder: overwrite(folder / "current.json"),
        lambda folder: overwrite(next(folder.rglob("meta.json"))),
        lambda folder: overwrite(next(folder.rglob("*.term"))),
        lambda folder: next(folder.rglob("*.pos")).unlink(),
        lambda folder: next(folder.rglob("*.store")).write_bytes(b""),
        lambda folder: overwrite(next(folder.glob("*/forms/*.term"))),
    ],
)
def test_a_damaged_index_is_replaced(shelf, damage):
    shelf.add(a="heron")
    damage(shelf.index.folder)
    assert (shelf.index.round, shelf.found("heron")) == (0, "")
    shelf.add(b="heron")
    assert (shelf.index.round, shelf.found("heron")) == (1, "b")


def test_a_folder_that_cannot_be_made_is_named(shelf):
    shelf.index.folder.write_text("")
    with pytest.raises(StorageError, match=str(shelf.index.folder)):
        shelf.add(a="heron")


def add_rounds(shelf, rounds):
    """Round N adds one page, and rewrites another to name the round."""
    for _ in range(rounds):
        with shelf.index.updating() as update:
            update.put(shelf.page(update.round, "heron"))
            update.put(shelf.page("latest", f"round{update.round + 1}"))
            update.commit(update.round + 1)


def test_processes_take_turns_while_searches_go_on(shelf):
    add_rounds(shelf, 1)
    children = [FORK.Process(target=add_rounds, args=(shelf, 8), daemon=True) for _ in range(2)]
    for child in children:
        child.start()
    totals = [1]
    while any(child.is_alive() for child in children):
        totals.append(shelf.index.search("heron", limit=1).total)
        time.sleep(0.005)
    assert totals == sorted(totals)
    assert shelf.index.round == shelf.index.search("heron").total == 17


def test_threads_take_turns(shelf):
    threads = [threading.Thread(target=add_rounds, args=(shelf, 3)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert shelf.index.round == shelf.index.search("heron").total == 6


def test_a_kill_leaves_the_round_and_the_pages_in_step(shelf):
    add_rounds(shelf, 1)
    for n in range(12):
        child = FORK.Process(target=add_rounds, args=(shelf, 10_000), daemon=True)
        child.start()
        time.sleep(0.02 + 0.011 * n)
        child.kill()
        child.join()
        round = shelf.index.round
        assert (shelf.index.search("heron").total, shelf.found(f"round{round}")) == (round, "latest")
    add_rounds(shelf, 1)
    assert shelf.index.round == round + 1
    assert len(list(shelf.index.folder.glob("generation-*"))) == 1
