"""Links and dedup are mapped over partitions, and give the same for any number of them."""

from contextlib import suppress

import pytest

from crawl_ops.runner import jobs, round
from crawl_ops.storage.records.writes import Writes
from support.crawling import Crawler
from support.sites import article, moved


class Cut(BaseException):
    pass


@pytest.fixture
def sites(make_site):
    """Each has the same story, whose canonical address is on the last, and a link that dies on the next site."""
    sites = [make_site() for _ in range(3)]
    for site, following in zip(sites, [*sites[1:], sites[0]], strict=True):
        site.routes = {
            "/": article(f"home of {site.host}", "/story", "/moved", following.url(), following.url("/moved")),
            "/story": article("story", sites[0].url(), head=f'<link rel=canonical href="{sites[-1].url("/story")}">'),
            "/moved": moved(following.url("/missing")),
        }
    return sites


def outcome(crawl):
    copies = {row["url"]: row["duplicate_of"] for row in crawl.rows("pages") if row["duplicate_of"]}
    with crawl.open() as stored:
        bands = dict(stored.tables.scan("bands"))
        counts = {key: row["v"][:2] for key, row in stored.tables.scan("inlinks")}
    return copies, bands, counts, crawl.rows("broken")


def test_any_number_of_partitions_a_cut_after_every_batch_and_a_rebuild_give_the_same(store, sites, monkeypatch):
    seeds = [site.url() for site in sites]
    copies, *_, broken = expected = outcome(Crawler(store, "one")(*seeds, round__partitions=1))
    assert copies == {site.url("/story"): sites[-1].url("/story") for site in sites[:-1]}
    assert len(broken) == 6

    crawl, apply, applied = Crawler(store, "three"), Writes.apply, []

    def apply_and_die_the_first_time(writes, tables, version):
        apply(writes, tables, version)
        if writes.puts.keys() & {"signatures", "bands", "inlinks"} and writes.puts not in applied:
            applied.append(writes.puts)
            raise Cut

    crawl.submit(*seeds, round__partitions=3)
    monkeypatch.setattr(Writes, "apply", apply_and_die_the_first_time)
    ended = None
    while not ended:
        with suppress(Cut):
            ended = crawl.run()
    assert len(applied) > 9
    assert outcome(crawl) == expected
    with crawl.open() as stored:
        jobs.rebuild(stored)
    assert outcome(crawl) == expected


def test_the_closing_steps_do_the_partitions_that_no_task_did(crawl, sites, monkeypatch):
    for stage in ("links", "dedup"):
        monkeypatch.setattr(round, stage, lambda *_: None)
    copies, *_, broken = outcome(crawl(*(site.url() for site in sites), round__partitions=3))
    assert (len(copies), len(broken)) == (2, 6)
