"""Any stage can be cut off or repeated, and the crawl ends the same."""

import time
from contextlib import suppress
from itertools import count

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawl_ops.errors import CrawlError
from crawl_ops.fetch import fetcher, results
from crawl_ops.rounds.opening import open_round
from crawl_ops.stages.finish import finish
from crawl_ops.stages.generate import generate
from crawl_ops.stages.inject import inject
from crawl_ops.stages.update import update
from crawl_ops.storage import fetch_log
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog, Superseded
from crawl_ops.storage.files import packed
from crawl_ops.storage.files.local import LocalFiles
from crawl_ops.storage.tables import TABLES
from crawl_ops.storage.tables.sqlite import SqliteTables
from support.crawling import Crawler
from support.sites import Answer, html, in_turn, moved

STRIDE = 6
"""The writes are shared out among this many tests, which can run side by side."""


class Cut(BaseException):
    pass


def outcome(crawl):
    urls = [(row["url"], row["status"], row["depth"]) for row in crawl.rows("urls")]
    changes = sorted((row["url"], row["kind"]) for row in crawl.rows("changes"))
    return crawl.titles(), urls, crawl.status().urls, crawl.rows("links"), dump(crawl)["inlinks"].keys(), changes


def dump(crawl):
    with crawl.open() as stored:
        return {table: dict(stored.tables.scan(table)) for table in TABLES}


@pytest.fixture
def seeds(make_site):
    first, second = make_site(), make_site()
    first.grow(4), second.grow(2)
    first.routes |= {"/2": moved("/3"), "/3": html("door", second.url("/1"), "/missing")}
    return first.url(), second.url()


@pytest.mark.crash
@pytest.mark.parametrize("first", range(STRIDE))
def test_a_failure_after_any_write_loses_nothing(store, seeds, monkeypatch, first):
    expected = outcome(Crawler(store, "undisturbed")(*seeds, round__size=4))
    monkeypatch.setattr(fetch_log, "LEASE_SECONDS", 2.5)
    writes, cut_at = count(), -1

    def cutting(write):
        def wrapped(*args):
            result = write(*args)
            if next(writes) == cut_at:
                raise Cut
            return result

        return wrapped

    for owner, name in ((LocalFiles, "commit"), (SqliteTables, "put"), (SqliteTables, "delete")):
        monkeypatch.setattr(owner, name, cutting(getattr(owner, name)))
    for attempt in count(first, STRIDE):
        crawl = Crawler(store, f"cut-{attempt}")
        cut_at = -1
        crawl.submit(*seeds, round__size=4)
        writes, cut_at = count(), attempt
        with suppress(Cut):
            crawl.run()
            break
        assert outcome(crawl.run()) == expected, f"cut after write {attempt}"
    assert attempt > 50


def test_old_rounds_can_run_again_even_with_their_summaries_unseen(any_store, seeds, monkeypatch):
    monkeypatch.setattr(packed, "PACK_BYTES", -1)
    crawl = Crawler(any_store)(*seeds, round__size=2)
    before = dump(crawl)
    with crawl.open() as stored:
        for segment in stored.segments(newest_first=True):
            crawl.run_round(stored, segment.number)
            # As for a worker that froze before these were written, and is thawed now.
            segment.delete("injected.json")
            for summary in ("updated", "inlinked", "matched", "linked", "deduplicated"):
                segment.delete(summary)
            crawl.run_round(stored, segment.number)
    assert dump(crawl) == before


def test_an_owner_that_fell_silent_is_replaced_and_then_stops(crawl, seeds, monkeypatch):
    monkeypatch.setattr(fetch_log, "LEASE_SECONDS", 0.3)
    monkeypatch.setattr(fetch_log, "COMMIT_SECONDS", 0.1)
    crawl.submit(*seeds)
    with crawl.open() as stored:
        segment = stored.segment(open_round(stored))
        silent = FetchLog(segment, 0)
        assert silent.claim() is not None
        crawl.run()
        # Its next number is free again, as the logs of a finished partition are gone.
        with pytest.raises(Superseded):
            silent.keep_alive()
        assert silent.claim() is None


def test_a_stage_out_of_order_is_refused(crawl, seeds):
    crawl.submit(*seeds)
    with crawl.open() as stored:
        number = open_round(stored)
        with pytest.raises(CrawlError, match="inject has not finished"):
            generate(stored, number)
        inject(stored, number), generate(stored, number)
        with pytest.raises(CrawlError, match="parse of partition 0"):
            update(stored, number, 1)
        with pytest.raises(CrawlError, match="update of partition 0"):
            finish(stored, number)


def test_many_logs_become_a_few_valid_warc_files(crawl, site, tmp_path, monkeypatch):
    monkeypatch.setattr(fetch_log, "COMMIT_SECONDS", 0)
    monkeypatch.setattr(fetch_log, "WARC_BYTES", 6000)
    pages = {site.url(path): site.routes[path] for path in site.grow(30)}
    site.routes["/1"] = Answer(iter([site.routes["/1"].encode()]))
    assert crawl(site.url()).titles() == {url: url for url in pages}
    archives, stored = list(tmp_path.rglob("*.warc.gz")), {}
    for archive in archives:
        with archive.open("rb") as stream:
            for n, record in enumerate(ArchiveIterator(stream, check_digests="raise")):
                assert (record.rec_headers.protocol, record.rec_type) == ("WARC/1.1", "response" if n else "warcinfo")
                stored[record.rec_headers["WARC-Target-URI"]] = record.content_stream().read().decode()
    assert 1 < len(archives) < 6
    assert pages.items() <= stored.items()
    assert not list(tmp_path.rglob("logs"))


def test_an_interrupted_deletion_can_only_be_completed(crawl, seeds, monkeypatch):
    def cut(self):
        raise Cut

    crawl(*seeds)
    with monkeypatch.context() as patch:
        patch.setattr(SqliteTables, "drop", cut)
        with pytest.raises(Cut), crawl.open() as stored:
            stored.erase()
    with pytest.raises(CrawlError, match="partly deleted"):
        crawl.open()
    with pytest.raises(CrawlError, match="was deleted meanwhile"):
        Crawl(crawl.store, crawl.name, stored.id)
    Crawl(crawl.store, crawl.name, to_delete=True).erase()
    assert crawl.store.files.list("crawls") == []


def test_a_storage_stall_costs_the_url_in_flight_no_try(crawl, site, monkeypatch):
    monkeypatch.setattr(fetcher, "_STALL_SECONDS", 0.5)
    monkeypatch.setattr(results, "TRIES", 1)
    site.routes["/"] = in_turn(Answer(latency=30), html("home"))
    keep_alive, stalls = FetchLog.keep_alive, [1.5]
    monkeypatch.setattr(
        FetchLog,
        "keep_alive",
        lambda log: (time.sleep(stalls.pop() if stalls and site.asked() else 0), keep_alive(log)),
    )
    assert list(crawl(site.url(), fetch__timeout=1).titles().values()) == ["home"]
