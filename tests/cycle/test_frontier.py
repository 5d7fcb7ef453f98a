"""Which URLs are fetched, and in which order."""

from collections import Counter

import pytest

from crawl_ops.frontier.new_seeds import add_new_seeds
from crawl_ops.frontier.order import Order
from crawl_ops.frontier.seed_files import Seed
from crawl_ops.rounds import pausing, stored_seeds
from crawl_ops.rounds.handoffs import fetch_lists
from crawl_ops.rounds.journal import working_set
from crawl_ops.rounds.opening import open_round
from crawl_ops.stages import inject as inject_stage
from crawl_ops.stages.generate import generate
from crawl_ops.stages.inject import inject
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.tables.packed import scan_records
from crawl_ops.storage.tables.sqlite import SqliteTables
from crawl_ops.web.urls import host_of
from support.crawling import Crawler
from support.sites import Answer, html, moved, text


def test_linked_sites_are_fetched_once_while_the_partitions_change(any_store, make_site):
    crawl, sites = Crawler(any_store), [make_site() for _ in range(5)]
    for site, neighbour in zip(sites, sites[1:] + sites[:1], strict=True):
        site.grow(12)
        site.routes |= {"/11": html("door", neighbour.url("/hidden")), "/hidden": html("hidden")}
    crawl(*(site.url() for site in sites), round__partitions=3, round__size=20, max_rounds=2)
    assert [row["fetched"] for row in crawl.rows("rounds")] == [20, 20]
    crawl(round__partitions=2, max_rounds=None)
    assert [site.asked() for site in sites] == [dict.fromkeys(sites[0].routes, 1)] * 5
    counted = {status: number for status, number in crawl.status().urls.items() if number}
    assert counted == Counter(row["status"] for row in crawl.rows("urls")) == {"fetched": 65}


@pytest.mark.parametrize("size", [1, 100])
def test_the_page_with_the_most_cash_comes_first(crawl, site, size):
    site.fallback = html("leaf")
    site.routes = {"/": html("home", "/a", "/b"), "/a": html("a", "/c", "/d", "/e", "/z"), "/b": html("b", "/f", "/z")}
    crawl(site.url(), round__size=size, max_pages=4)
    assert list(site.asked()) == ["/", "/a", "/b", "/z"]
    assert crawl.why(site.url("/z")).score == 1 / 8 + 1 / 4


@pytest.mark.parametrize("size", [3, 100])
def test_cash_is_conserved(crawl, make_site, size):
    first, second = make_site(), make_site()
    first.grow(15), second.grow(6)
    first.routes |= {"/5": moved(second.url("/2")), "/6": html("dead end"), "/7": text("", 404)}
    with crawl(first.url(), second.url(), round__size=size).open() as stored:
        assert sum(row.cash for _, row in scan_records(stored.tables, "urls", UrlRow)) == pytest.approx(2)


def test_hosts_are_capped_and_dealt_out_evenly(crawl, make_site):
    sites = [make_site() for _ in range(4)]
    seeds = [site.url(path) for site, pages in zip(sites, (30, 4, 3, 3), strict=True) for path in site.grow(pages)]
    with crawl(*seeds, round__per_host=10, round__partitions=2, max_rounds=1).open() as stored:
        dealt = [[len(host.entries) for host in part.hosts] for part in fetch_lists(stored.segment(1))]
    assert dealt == [[10], [4, 3, 3]]
    assert sites[0].asked().total() == 10


def test_a_deep_site_takes_one_round(crawl, site):
    site.grow(100, branches=1)
    assert (len(crawl(site.url()).titles()), crawl.status().rounds) == (100, 1)


@pytest.mark.parametrize(("limit", "pages"), [("max_pages", 7), ("max_pages_per_host", 14)])
def test_page_limits_are_exact_and_can_be_raised(crawl, make_site, limit, pages):
    sites = [make_site(), make_site()]
    for site in sites:
        site.grow(20)
        site.routes["/"] = html("home", "/missing", "/1", "/2", "/3")
    assert len(crawl(*(site.url() for site in sites), **{limit: 7}).titles()) == pages
    assert all(limit in row["reason"] for row in crawl.rows("urls") if row["status"] == "unfetched")
    assert limit in crawl.status().detail
    assert len(crawl(**{limit: None}).titles()) == 40
    assert {times for site in sites for times in site.asked().values()} == {1}


def test_a_shorter_way_found_later_brings_deep_pages_within_max_depth(crawl, site, make_site):
    site.grow(6, branches=1)
    late = make_site()
    late.routes["/"] = html("shortcut", site.url("/3"))
    crawl(site.url(), max_depth=3)
    assert "max_depth" in crawl.why(site.url("/4")).reason
    crawl(late.url())
    assert [crawl.why(site.url(f"/{n}")).depth for n in (3, 4, 5)] == [1, 2, 3]
    assert site.asked() == dict.fromkeys(site.routes, 1)


def test_changed_rules_apply_to_urls_already_known(crawl, site, monkeypatch):
    monkeypatch.setattr(inject_stage, "BATCH_ROWS", 2)
    site.fallback = html("leaf")
    site.routes["/docs/"] = html("docs", "a", "b", "c.old", "/blog")
    crawl(site.url("/docs/"), scope="prefix", exclude=[r"\.old"], max_pages=1)
    assert "scope" in crawl.why(site.url("/blog")).reason
    crawl(scope="host", exclude=[], include=["blog", "/[ac]"], max_pages=None)
    assert set(site.asked()) == {"/docs/", "/docs/a", "/docs/c.old", "/blog"}
    assert "include" in crawl.why(site.url("/docs/b")).reason


def test_a_new_seed_brings_skipped_links_into_scope(crawl, site, make_site):
    other = make_site()
    site.routes["/"], other.fallback = html("home", other.url("/orphan")), html("other")
    crawl(site.url())
    crawl(other.url())
    assert set(other.asked()) == {"/", "/orphan"}


def test_the_scope_follows_a_seeds_redirect(crawl, site):
    site.fallback = html("leaf")
    site.routes = {"/a/": html("a", "/c/early", "/d/"), "/b/": moved("/c/"), "/c/": html("c", "next")}
    crawl(site.url("/a/"), site.url("/b/"), scope="prefix", round__size=1)
    assert set(site.asked()) == {"/a/", "/b/", "/c/", "/c/next", "/c/early"}


def test_a_dropped_seed_is_gone(crawl, site, make_site):
    other = make_site()
    site.grow(3, branches=1), other.grow(1)
    site.routes["/alone"] = html("alone")
    crawl(seeds=[site.url(), site.url("/alone"), site.url("/1"), other.url()], max_pages=1, exclude=[other.host])
    crawl(seeds=[site.url()], max_pages=None, exclude=[])
    assert (set(site.asked()), other.visits) == ({"/", "/1", "/2"}, [])


def test_naming_a_failed_seed_again_retries_it_and_a_fetched_one_costs_nothing(crawl, site):
    crawl(site.url())
    site.grow(1)
    crawl(site.url())
    crawl(site.url())
    assert (site.asked(), crawl.status().rounds) == ({"/": 2}, 2)


def test_seeds_are_injected_in_batches(crawl, site, monkeypatch):
    monkeypatch.setattr(stored_seeds, "_BATCH_BYTES", 200)
    site.fallback = html("leaf")
    seeds = [site.url(f"/{n % 30}") for n in range(40)]
    crawl(*seeds)
    assert site.asked() == {f"/{n}": 1 for n in range(30)}
    assert {row["score"] for row in crawl.rows("urls")} == {1}


def test_a_host_found_to_be_put_off_starts_no_empty_rounds(crawl, site):
    site.grow(2)
    site.routes["/robots.txt"] = lambda visit: pausing.pause(crawl.open()) or text("User-agent: *\nCrawl-delay: 50")
    crawl(site.url())
    pausing.resume(crawl.open())
    crawl(fetch__max_wait=5)
    assert crawl.status().rounds == 2
    assert "Crawl-delay" in crawl.why(site.url()).reason


def test_a_round_reads_what_it_touches_and_not_the_whole_crawl_db(crawl, site, monkeypatch):
    site.fallback = html("leaf")
    crawl(*(site.url(f"/{n}") for n in range(5000)), round__size=5, max_rounds=1)
    read, get, scan = [], SqliteTables.get, SqliteTables.scan
    monkeypatch.setattr(SqliteTables, "get", lambda *args: read.extend(args[2]) or get(*args))
    monkeypatch.setattr(SqliteTables, "scan", lambda *args: [read.append(row) or row for row in scan(*args)].__iter__())
    crawl(max_rounds=2)
    assert site.asked().total() == 10
    assert len(read) < 100


def test_generate_reads_no_more_of_the_queues_than_it_lists(crawl, monkeypatch):
    crawl.submit(*(f"http://site{n % 20}.test/{n}" for n in range(1000)), round__size=40)
    read, scan = Counter(), SqliteTables.scan
    with crawl.open() as opened:
        inject(opened, open_round(opened))
        monkeypatch.setattr(SqliteTables, "scan", lambda *a: iter([read.update([a[1]]) or row for row in scan(*a)]))
        assert sum(partition.urls for partition in generate(opened, 1)) == read["url_queue"] == 40


@pytest.mark.parametrize("scope", ["host", "domain", "prefix", "any"])
@pytest.mark.parametrize(("exclude", "queued"), [(["secret"], 4), ([], 6)])
def test_new_seeds_are_stored_as_if_they_had_been_discovered(crawl, scope, exclude, queued):
    crawl.submit("http://a.test/known", scope=scope, exclude=exclude, max_pages_per_host=5)
    places = ["a.test/x/1", "a.test:81/", "www.a.test/", "b.test/", "b.test/secret", "c.test/secret", "b.test/"]
    seeds = [Seed(f"http://{place}", cash) for cash, place in enumerate(places)]
    with crawl.open() as opened:
        inject(opened, open_round(opened))
        segment = opened.segment(1)
        loaded = add_new_seeds(working_set(opened, segment), seeds, Order(segment.settings), 1, 0)
        db = working_set(opened, segment)
        db.load_hosts(host_of(seed.url) for seed in seeds)
        db.admission.look_up(seed.url for seed in seeds)
        for seed in seeds[:-1]:
            db.discover(Entry(seed.url, 0, seed.cash, seed=True))
            db.hosts[host_of(seed.url)].named_epoch = 1
        assert loaded == db.change(0)
    assert loaded.queued == queued


@pytest.mark.parametrize("archive_only", [False, True])
def test_a_url_behind_nofollow_has_that_reason(crawl, site, archive_only):
    links = '<base href="/in/"><a rel="ugc nofollow" href="held#top">a</a><a rel=nofollow href="/meta">b</a>'
    site.routes["/"] = html("home", "/links", "/meta", "/header")
    site.routes["/links"] = f"<title>Links</title>{links}"
    site.routes["/meta"] = '<meta name="robots" content="nofollow">' + html("meta", "/by-meta")
    site.routes["/header"] = Answer(html("header", "/by-header"), headers={"X-Robots-Tag": "nofollow"})
    crawl(site.url(), archive_only=archive_only)
    assert set(site.asked()) == {"/", "/links", "/meta", "/header"}
    assert crawl.why(site.url("/in/held")).reason == f"linked from {site.url('/links')} with rel=nofollow"
    for source in ("meta", "header"):
        answer = crawl.why(site.url(f"/by-{source}"))
        assert (answer.status, answer.via) == ("skipped", site.url(f"/{source}"))
        assert "nofollow (robots_meta)" in answer.reason
