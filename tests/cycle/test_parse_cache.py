"""Fetch parses pages while it waits for their hosts, and parse takes them from the cache."""

import time

import psutil
import pytest

from crawl_ops.rounds.opening import open_round
from crawl_ops.rounds.page_parser import PageParser
from crawl_ops.stages.fetch import fetch, reading
from crawl_ops.stages.generate import generate
from crawl_ops.stages.inject import inject
from tests.support.crawling import Crawler
from tests.support.sites import article

PATHS = [f"/{n}" for n in range(30)]


@pytest.fixture
def pages(site):
    site.routes = {path: article(f"Page {path}", *PATHS[:3], "/missing") for path in PATHS}
    site.routes["/"] = article("Home", *PATHS)
    return site


@pytest.fixture
def parsed(tmp_path, monkeypatch):
    """Returns a way to list the URLs that any process has parsed."""
    log, parse = tmp_path / "parsed.txt", PageParser.parse

    def noted(self, source, response, links_only=False):
        with log.open("a") as lines:
            print(source.url, file=lines)
        return parse(self, source, response, links_only)

    monkeypatch.setattr(PageParser, "parse", noted)
    return lambda: sorted(log.read_text().split())


def fetch_first_round(crawl):
    with crawl.open() as opened:
        number = open_round(opened)
        inject(opened, number)
        generate(opened, number)
        fetch(opened, number, 0)


def content(crawl):
    pages = [{name: page[name] for name in ("url", "title", "markdown", "simhash")} for page in crawl.rows("pages")]
    return pages, crawl.rows("links")


@pytest.mark.parametrize("archive_only", [False, True])
def test_each_page_is_parsed_once_and_during_the_fetch(crawl, pages, parsed, archive_only):
    crawl.submit(pages.url(), archive_only=archive_only)
    fetch_first_round(crawl)
    everything = sorted(map(pages.url, pages.routes))
    assert parsed() == everything
    crawl.run()
    assert parsed() == everything


@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_bytes(file.read_bytes()[:2000])])
def test_the_cache_changes_no_result(crawl, store, pages, tmp_path, harm):
    crawl.submit(pages.url())
    fetch_first_round(crawl)
    (file,) = tmp_path.rglob("logs/pages/*")
    harm(file)
    assert content(crawl.run()) == content(Crawler(store, "whole")(pages.url()))
    assert len(crawl.titles()) == len(pages.routes)


def test_a_fetch_that_outruns_its_parsers_waits_for_them(crawl, pages, monkeypatch):
    waiting, submit = [], reading.Reader.submit
    monkeypatch.setattr(reading, "_BATCH_PAGES", 1)
    monkeypatch.setattr(reading, "cores", lambda: 1)
    monkeypatch.setattr(
        reading.Reader, "submit", lambda self, *page: waiting.append(len(self._awaited)) or submit(self, *page)
    )
    monkeypatch.setattr(reading, "packed", lambda read, packed=reading.packed: time.sleep(0.02) or packed(read))
    crawl(pages.url(), max_rounds=1)
    assert len(crawl.titles()) == len(pages.routes)
    assert max(waiting) == reading._BATCHES_BEHIND


def test_with_a_delay_a_fetch_that_has_no_time_reads_only_links(crawl, store, pages, tmp_path, monkeypatch):
    whole = content(Crawler(store, "whole")(pages.url()))
    monkeypatch.setattr(reading, "_BATCHES_IN_TIME", 0)
    crawl.submit(pages.url(), fetch__delay=0.001, max_rounds=1)
    fetch_first_round(crawl)
    assert not list(tmp_path.rglob("logs/pages/*"))
    assert content(crawl.run()) == whole


def slow_down(monkeypatch, home, seconds):
    """Makes fetch's one parser take that long over each page but the home page."""
    packed = reading.packed
    monkeypatch.setattr(reading, "cores", lambda: 1)
    monkeypatch.setattr(reading, "packed", lambda read: time.sleep(seconds * (read.page.url != home)) or packed(read))


def test_with_no_delay_a_host_that_fills_its_round_leaves_nothing_to_parse(crawl, pages, parsed, monkeypatch):
    monkeypatch.setattr(reading, "_BATCH_PAGES", 1)
    slow_down(monkeypatch, pages.url(), 0.02)
    crawl.submit(*map(pages.url, PATHS), round__per_host=len(PATHS))
    fetch_first_round(crawl)
    assert parsed() == sorted(map(pages.url, PATHS))


def test_the_parsers_hold_none_of_the_connections_of_a_fetch(crawl, pages, tmp_path, monkeypatch):
    log, packed = tmp_path / "connections.txt", reading.packed

    def noted(read):
        with log.open("a") as lines:
            print(len(psutil.Process().net_connections()), file=lines)
        return packed(read)

    monkeypatch.setattr(reading, "packed", noted)
    crawl.submit(pages.url())
    fetch_first_round(crawl)
    assert set(log.read_text().split()) == {"0"}


def test_the_queued_pages_of_a_host_that_hangs_its_parsers_are_left_to_parse(crawl, pages, parsed, monkeypatch):
    monkeypatch.setattr(reading, "MAX_SECONDS", 0.2)
    slow_down(monkeypatch, pages.url(), 60)
    crawl.submit(pages.url())
    fetch_first_round(crawl)
    assert len(set(parsed()) - {pages.url()}) <= reading._MOST_LOST
    assert len(crawl.run().titles()) == len(pages.routes)


def test_the_time_limit_does_not_wait_for_slow_parsers(crawl, pages, parsed, monkeypatch):
    slow_down(monkeypatch, pages.url(), 1)
    crawl.submit(*map(pages.url, PATHS), round__time_limit=1)
    fetch_first_round(crawl)
    assert len(parsed()) < len(PATHS) / 2


def test_the_cache_changes_no_score_in_the_deep_web(crawl, store, site, tmp_path):
    site.routes = {path: article(f"Heron {path}", *PATHS[:4], f"/own{path}") for path in ("/", *PATHS[:4])}
    crawl.submit(site.url(), deep_web__enabled=True, topic="heron", max_rounds=1)
    fetch_first_round(crawl)
    (file,) = tmp_path.rglob("logs/pages/*")
    file.unlink()
    cached = Crawler(store, "cached")(site.url(), deep_web__enabled=True, topic="heron", max_rounds=1)
    assert [row["score"] for row in crawl.run().rows("urls")] == [row["score"] for row in cached.rows("urls")]
