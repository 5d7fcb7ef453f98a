"""Rows and batches beyond what a Thrift frame, an HBase cell or a Thrift server's heap holds."""

import itertools
import secrets
from contextlib import closing

import happybase
import pytest
from thriftpy2.thrift import TClient

from crawl_ops.storage.addresses import HBaseAddress
from crawl_ops.storage.tables import KeyRange
from crawl_ops.storage.tables.hbase import HBaseTables
from crawl_ops.storage.tables.hbase_session import HBaseSession
from support import cluster
from support.command import Command
from support.sites import Answer

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def framed(tmp_path_factory):
    """The address of a Thrift server with the default frame of 2 MB, and little memory."""
    with cluster.second_thrift_server(tmp_path_factory.mktemp("thrift"), "--framed", heap="128m") as port:
        yield f"hbase://127.0.0.1:{port}/tests_?transport=framed"


@pytest.fixture
def crawl_id():
    return secrets.token_hex(4)


def tables_at(address, crawl_id, retry_seconds=0):
    return closing(HBaseTables(HBaseSession(HBaseAddress.parse(address), retry_seconds), crawl_id))


@pytest.fixture
def buffered_tables(crawl_id):
    with tables_at(cluster.TABLES, crawl_id) as tables:
        tables.create()
        yield tables
        tables.drop()


@pytest.fixture
def tables(framed, buffered_tables, crawl_id):
    with tables_at(framed, crawl_id) as tables:
        yield tables


def as_any_client_reads(crawl_id, key):
    with closing(happybase.Connection("127.0.0.1")) as connection:
        return connection.table("tests_pages").row(crawl_id + key)


@pytest.mark.parametrize(
    ("table", "count", "key_bytes", "cell_bytes", "columns"),
    [("pages", 100, 5, 50_000, 1), ("urls", 600, 8000, 0, 1), ("urls", 2000, 5, 20, 20), ("pages", 1, 5, 900_000, 4)],
    ids=["large rows", "long keys", "many cells", "one wide row"],
)
def test_requests_fit_a_frame(tables, table, count, key_bytes, cell_bytes, columns):
    row = {f"column_{n}": secrets.token_bytes(cell_bytes) for n in range(columns)}
    rows = {f"{n:0{key_bytes}}": row for n in range(count)}
    tables.put(table, rows, 1)
    assert tables.get(table, rows) == dict(tables.scan(table)) == rows
    tables.delete(table, rows, 2)
    assert list(tables.scan(table)) == []


def test_replies_fit_the_servers_memory(tables):
    rows = {f"{n:03}": {"text": b"small"} for n in range(100)}
    rows |= {key: {"text": key.encode() * 1_000_000} for key in list(rows)[76:]}
    tables.put("pages", rows, 1)
    assert [key for key, row in tables.scan("pages") if row == rows[key]] == list(rows)
    assert [key for key, row in tables.get("pages", rows).items() if row == rows[key]] == list(rows)


def test_other_clients_read_a_long_text_whole_or_in_pieces(tables, buffered_tables, crawl_id):
    text = ("€" * 1_700_000).encode()
    buffered_tables.put("pages", {"whole": {"text": text}}, 1)
    assert as_any_client_reads(crawl_id, "whole")[b"c:text"] == text
    assert tables.get("pages", ["whole"]) == {"whole": {"text": text}}
    for version in (1, 2):
        tables.put("pages", {"cut": {"text": text, "title": b"plain"}}, version)
    cells = as_any_client_reads(crawl_id, "cut")
    pieces = [cells[name].decode() for name in sorted(cells) if name.startswith(b"c:text")]
    assert ("".join(pieces) == text.decode(), cells[b"c:title"]) == (True, b"plain")


def test_a_large_row_stays_as_it_was_until_all_of_it_is_written(tables, monkeypatch):
    old, new = ({"host": {"v": secrets.token_bytes(5_000_000)}} for _ in range(2))
    tables.put("hosts", old, 1)
    run, seen = HBaseSession.run, []

    def run_and_look(session, action):
        with monkeypatch.context() as patch:
            patch.setattr(HBaseSession, "run", run)
            seen.append(tables.get("hosts", ["host"]))
        return run(session, action)

    monkeypatch.setattr(HBaseSession, "run", run_and_look)
    tables.put("hosts", new, 2)
    monkeypatch.undo()
    assert len(seen) > 2
    assert all(rows in (old, new) for rows in seen)
    assert tables.get("hosts", ["host"]) == new


def test_a_crawl_stores_a_page_larger_than_a_frame(tmp_path, framed, cluster_variables, site):
    text = " ".join(f"{'достопримечательность' * 3}{n}" for n in range(18_000))
    site.routes["/long.txt"] = Answer(text, headers={"Content-Type": "text/plain; charset=utf-8"})
    command = Command(tmp_path, **cluster_variables | {"CRAWL_OPS_TABLES": framed})
    command("crawl", "docs", site.url("/long.txt"), "--set", "fetch.delay=0")
    assert [page["text"] == text for page in command.json("export", "docs", "pages")] == [True]
    command("delete", "docs")


@pytest.mark.parametrize(("hosts", "queued", "most_scans"), [(600, 3, 3), (40, 300, 41)], ids=["short", "long"])
def test_the_heads_of_many_queues_take_few_round_trips(tables, monkeypatch, hosts, queued, most_scans):
    tables.put("url_queue", {f"{host:03} {n:03}": {"v": b""} for host in range(hosts) for n in range(queued)}, 1)
    calls, send, receive = [], TClient._send, TClient._recv
    monkeypatch.setattr(TClient, "_send", lambda *call, **fields: calls.append(call[1]) or send(*call, **fields))
    monkeypatch.setattr(TClient, "_recv", lambda *call: calls.append(None) or receive(*call))
    heads = tables.scan_keys("url_queue", [KeyRange(f"{host:03} ", f"{host:03} ~", 2) for host in range(hosts)])
    assert heads == [[f"{host:03} 000", f"{host:03} 001"] for host in range(hosts)]
    assert sum(bool(call and not following) for call, following in itertools.pairwise(calls)) <= 6
    assert calls.count("scannerOpenWithScan") <= most_scans


@pytest.mark.parametrize("replies", [5, 15, 16], ids=["opening", "closing", "reading"])
def test_queues_are_read_again_after_a_failure_with_replies_unread(buffered_tables, crawl_id, monkeypatch, replies):
    buffered_tables.put("url_queue", {f"{host} {n}": {"v": b""} for host in range(10) for n in range(3)}, 1)
    ranges = [KeyRange(f"{host} ", f"{host} ~", 1) for host in range(10)]
    receive, received = TClient._recv, itertools.count()

    def time_out_once(client, name):
        if name.startswith("scanner") and next(received) == replies:
            raise TimeoutError
        return receive(client, name)

    monkeypatch.setattr(TClient, "_recv", time_out_once)
    with tables_at(cluster.TABLES, crawl_id, retry_seconds=10) as tables:
        assert tables.scan_keys("url_queue", ranges) == [[f"{host} 0"] for host in range(10)]
    assert next(received) == replies + 1 + 3 * len(ranges)
