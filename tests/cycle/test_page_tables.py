"""Opt-outs, items and chunks through revisits, replays and rebuilds, and their files."""

from datetime import datetime

import pyarrow.parquet as pq
import pytest

from crawl_ops import Corpus
from crawl_ops.jobs.replay import prepare_replay
from crawl_ops.queries.formats import json_line
from crawl_ops.rounds import page_rows
from crawl_ops.rounds.submit import request
from crawl_ops.runner import jobs
from crawl_ops.stages.update.opt_outs import OptOuts
from crawl_ops.storage.records.pages import page_cells, scan_pages
from crawl_ops.storage.tables import sqlite
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.web.opt_outs import SiteSignals
from support.crawling import changes
from support.sites import Answer, html, prose, text

ITEMS = {"offer": {"each": "footer li", "fields": {"price": {"selector": "b", "type": "number"}}}}


def replay(crawl, **settings):
    with crawl.open() as stored:
        for folder in prepare_replay(stored, request(stored, changes(settings))):
            jobs.apply_prepared(stored, folder)


def opt_outs(site, **filters):
    return {row["url"].removeprefix(site.url()): row["opt_outs"] for row in Corpus("test").rows("pages", **filters)}


def cached(title, **headers):
    headers = {"ETag": '"1"'} | {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda visit: (
        Answer("", 304, headers) if visit.headers["If-None-Match"] else Answer(html(title), 200, headers)
    )


def test_opt_outs_follow_revisits_and_survive_a_replay_and_a_rebuild(crawl, site):
    site.routes |= {
        "/robots.txt": text("User-agent: *\nContent-Signal: /paid search=yes, ai-train=no"),
        "/": html("home", "/meta", "/header", "/paid", "/cached", "/overruled"),
        "/meta": f'<meta name=robots content="index, NoAI"><meta name=tdm-reservation content=1>{html("meta")}',
        "/header": cached("header", X_Robots_Tag="noai, otherbot: noimageai"),
        "/paid": cached("paid"),
        "/cached": cached("cached"),
        "/overruled": Answer(f"<meta name=tdm-reservation content=0>{html('no')}", 200, {"TDM-Reservation": "1"}),
    }
    crawl(site.url(), robots_meta=False)
    expected = {"": [], "meta": ["noai", "tdm-reservation"], "header": ["noai"], "paid": ["ai-train=no"]}
    assert opt_outs(site) == expected | {"cached": [], "overruled": []}
    assert list(opt_outs(site, no_opt_outs=True)) == ["", "cached", "overruled"]

    site.routes |= {"/robots.txt": text("User-agent: *\nAllow: /"), "/meta": html("meta"), "/header": cached("header")}
    site.routes["/cached"] = cached("cached", TDM_Reservation="1")
    since = crawl.status().rounds + 1
    crawl.revisit("all")
    assert opt_outs(site, since=since) == {"meta": [], "paid": [], "cached": ["tdm-reservation"]}
    assert {row["kind"] for row in crawl.rows("changes")} == {"new"}
    revisited = opt_outs(site)
    assert revisited["header"] == ["noai"]

    replay(crawl)
    assert opt_outs(site) == revisited
    with crawl.open() as stored:
        jobs.rebuild(stored)
    assert opt_outs(site) == revisited


def test_pages_of_a_release_that_knew_no_opt_outs_have_theirs_at_once(crawl, site, monkeypatch):
    site.routes |= {
        "/robots.txt": text("User-agent: *\nContent-Signal: /paid ai-train=no"),
        "/": html("home", "/meta", "/empty", "/paid"),
        "/meta": f"<meta name=robots content=noai>{html('meta')}",
        "/empty": Answer("<title>Empty</title>", 200, {"TDM-Reservation": "1"}),
        "/paid": html("paid"),
    }
    with monkeypatch.context() as older:
        older.setattr(page_rows, "_AS_PARSED", set(page_rows._AS_PARSED) - {"markdown", "opt_outs"})
        older.setattr(OptOuts, "record", lambda *_: None)
        crawl(site.url())
    with crawl.open() as stored:
        assert not any(page.all_opt_outs for page in scan_pages(stored.tables))
    assert opt_outs(site) == {"": [], "meta": ["noai"], "empty": ["tdm-reservation"], "paid": ["ai-train=no"]}
    assert list(opt_outs(site, no_opt_outs=True)) == [""]
    assert {row["url"] for row in Corpus("test").rows("chunks", no_opt_outs=True)} == {site.url()}
    assert Corpus("test").page(site.url("/meta"))["opt_outs"] == ["noai"]


def test_a_new_signal_in_robots_txt_reaches_pages_that_are_not_fetched_again(crawl, site, days_pass):
    site.routes |= {"/": html("home"), "/later": html("later")}
    crawl(site.url())
    days_pass(2)
    site.routes["/robots.txt"] = text("User-agent: *\nContent-Signal: ai-input=no")
    crawl(site.url("/later"))
    assert site.asked()["/"] == 1
    replay(crawl)
    assert opt_outs(site) == {"": ["ai-input=no"], "later": ["ai-input=no"]}
    assert list(Corpus("test").rows("chunks", no_opt_outs=True)) == []


@pytest.mark.parametrize(
    ("robots", "refused"),
    [
        ("content-signal: AI-Train = No,search=no, ai-input=no # all", ["ai-train=no", "ai-input=no"]),
        ("User-agent: other\nContent-Signal: ai-train=no\nUser-agent: *\nAllow: /", []),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: ours\nAllow: /", ["ai-train=no"]),
        ("User-agent: *\nContent-Signal: ai-train=no\nUser-agent: Ours\nContent-Signal: ai-train=yes", []),
        ("User-agent: *\nContent-Signal: /blog/ ai-train=yes\nContent-Signal: ai-train=no", []),
        ("User-agent: *\nContent-Signal: /shop ai-train=no\n# Content-Signal: ai-train=no", []),
    ],
)
def test_content_signals_go_by_agent_and_path(robots, refused):
    assert SiteSignals(robots.encode(), "ours").opt_outs("http://a.test/blog/tide") == refused


def test_items_count_as_a_change_but_a_new_rule_does_not(crawl, site, caplog):
    def shop(price):
        return f"<main><p>{prose(1, 80)}</main><footer><li><b>{price}</b><li><b>Call us</b><li><b>Ask</b><li></footer>"

    def prices():
        return [row["fields"]["price"] for row in crawl.rows("items")]

    site.routes["/"] = shop("$5")
    replay(crawl(site.url(), content__select="main"), items=ITEMS)
    assert prices() == [5, None, None, None]
    assert "items.offer.price: 2 values could not be read as a number and became null, such as `Call us`" in caplog.text
    assert [row["kind"] for row in crawl.revisit("all").rows("changes")] == ["new"]
    site.routes["/"] = shop("$6")
    assert [row["kind"] for row in crawl.revisit("all").rows("changes")] == ["new", "changed"]
    assert prices()[0] == 6
    assert '+item offer: {"price": 6}' in Corpus("test").diff(site.url())


@pytest.mark.parametrize("filters", [{}, {"no_opt_outs": True}, {"language": "zu"}])
def test_a_file_has_the_same_pages_as_the_rows_with_older_ones_among_them(crawl, site, tmp_path, monkeypatch, filters):
    for number, path in enumerate(paths := site.grow(7)):
        signal = "<meta name=robots content=noai>" * (number % 2)
        site.routes[path] = f'{signal}<title>"Café" {number}</title><p>{prose(number, 60)}{html("", *paths)}'
    crawl(site.url())
    with crawl.open() as stored:
        older = [page.url for page in scan_pages(stored.tables)][2:4]
        stored.tables.put("pages", {url_key(url): page_cells(opt_outs="", markdown="") for url in older}, 2**40)
    monkeypatch.setattr(sqlite, "_BATCH", 2)
    rows = list(Corpus("test").rows("pages", **filters))
    Corpus("test").export("pages", tmp_path / "pages.jsonl", **filters)
    assert len(rows) == (0 if "language" in filters else 4 if filters else 7)
    assert (tmp_path / "pages.jsonl").read_bytes() == b"".join(map(json_line, rows))


def test_parquet_has_timestamps_and_csv_says_that_it_is_utf_8(crawl, site, tmp_path):
    site.routes["/"] = f"<meta property=article:published_time content=1901-03-05>{html('Café')}"
    crawl(site.url())
    for table, names in {
        "pages": ["published", "modified", "fetched_at"],
        "urls": ["fetched_at", "next_fetch_at"],
        "changes": ["at"],
        "rounds": ["started_at"],
    }.items():
        Corpus("test").export(table, tmp_path / "table.parquet")
        times = {name: (time := crawl.rows(table)[0][name]) and datetime.fromisoformat(time) for name in names}
        assert pq.read_table(tmp_path / "table.parquet", columns=names).to_pylist()[0] == times
    Corpus("test").export("chunks", tmp_path / "chunks.csv")
    assert (tmp_path / "chunks.csv").read_bytes().startswith(b"\xef\xbb\xbfid,url,")
    assert ",Café," in (tmp_path / "chunks.csv").read_text("utf-8")
