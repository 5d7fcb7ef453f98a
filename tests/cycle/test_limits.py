"""A document that is past a limit costs only itself, and `why` tells of it."""

import json
import os
import signal
import socket
from contextlib import closing

import psutil
import pytest

from crawl_ops.content import document
from crawl_ops.content.html import parser as html
from crawl_ops.content.parsers import parse_response
from crawl_ops.content.plain import PlainParser
from crawl_ops.content.sandbox import limits
from crawl_ops.content.sandbox import listings as isolated_listings
from crawl_ops.content.sandbox import parser as isolated_parser
from crawl_ops.content.sandbox.listings import IsolatedListings
from crawl_ops.content.sandbox.parser import IsolatedParser
from crawl_ops.stages.fetch import reading
from crawl_ops.stages.fetch.reading import Reader
from crawl_ops.web.response import Response
from support.sites import Answer, article, text

DEEP = "<div>" * 100_000
CROWDED = "<p " + " ".join(f"a{n}" for n in range(100_000)) + ">"
MULTIPLYING = "<p>" + "".join(f"<b a={n}>" for n in range(1000)) + "<p>x" * 5000
"""Each paragraph opens all the formatting elements again."""


def response(body, media_type="text/html"):
    return Response(200, "OK", [("Content-Type", media_type)], body.encode())


@pytest.fixture
def unruly_parser(monkeypatch):
    """Plain text tells its parser how to fail."""
    parse = PlainParser.parse

    def obey(self, source):
        if source.body == b"crash":
            os.kill(os.getpid(), signal.SIGKILL)
        while source.body == b"hang":
            pass
        if source.body == b"eat":
            bytearray(limits.MAX_MEMORY * 2)
        return parse(self, source)

    monkeypatch.setattr(PlainParser, "parse", obey)


@pytest.mark.parametrize("archive_only", [False, True])
def test_pages_past_a_limit_cost_only_themselves(crawl, site, monkeypatch, unruly_parser, archive_only):
    monkeypatch.setattr(html, "BASE_SECONDS", 0.2)
    monkeypatch.setattr(html, "SECONDS_PER_MB", 0)
    monkeypatch.setattr(document, "MAX_LINKS", 20)
    hostile = {
        "/deep": (DEEP, "could not be parsed: its parser took too long for markup of that size"),
        "/crowded": (CROWDED, "nested too deep or have too many attributes"),
        "/crash": (text("crash"), "its parser ended its process (Killed"),
        "/eat": (text("eat"), "its parser needed more than 2,048 MiB of memory"),
    }
    site.routes = {path: answer for path, (answer, _) in hostile.items()}
    site.routes["/"] = article("Home", "/index", *hostile, "/a")
    site.routes["/index"] = article("Index", *(f"http://b.test/{n}" for n in range(30)))
    site.routes |= {"/a": article("A", "/b"), "/b": article("B")}
    children = psutil.Process().children()
    crawl(site.url(), archive_only=archive_only)
    for path, (_, reason) in hostile.items():
        assert reason in crawl.why(site.url(path)).reason
    assert "only its first 20 links are kept" in crawl.why(site.url("/index")).reason
    assert sum(link["source"] == site.url("/index") for link in crawl.rows("links")) == 20
    assert crawl.why(site.url("/b")).reason == "HTTP 200"
    assert psutil.Process().children() == children


def test_what_fetch_has_no_time_for_is_left_to_parse(crawl, site, monkeypatch):
    monkeypatch.setattr(reading, "MAX_SECONDS", 0.001)
    site.routes = {"/": article("Home", "/long"), "/long": article("Long", "/a") + "<p>word" * 20_000}
    site.routes |= {"/a": article("A")}
    assert sorted(crawl(site.url()).titles().values()) == ["A", "Home", "Long"]


def test_fetch_gives_up_on_a_host_whose_pages_keep_failing(crawl, site, make_site, monkeypatch, unruly_parser):
    other_site = make_site()
    lost, lose = [], Reader._lose
    monkeypatch.setattr(Reader, "_lose", lambda *given: lost.append(given[1].source.url) or lose(*given))
    site.routes = {f"/{n}": text("crash") for n in range(6)}
    other_site.routes = {"/": article("Home", "/a"), "/a": article("A")}
    crawl(*map(site.url, site.routes), other_site.url(), max_rounds=1, **{"fetch.delay": 0.2})
    assert 3 <= len(lost) < 6
    assert all("ended its process" in crawl.why(site.url(path)).reason for path in site.routes)
    assert crawl.why(other_site.url("/a")).reason == "HTTP 200"


def test_a_parser_that_hangs_is_ended(unruly_parser, monkeypatch):
    monkeypatch.setattr(isolated_parser, "MAX_SECONDS", 0.2)
    with closing(IsolatedParser("crawl-ops")) as parser:
        assert parser.parse("http://a.test/", response("hang", "text/plain")).error == "its parser took more than 0.2 s"


def test_markup_that_multiplies_meets_the_cap_on_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY", 50 * 2**20)
    with closing(IsolatedParser("crawl-ops")) as parser:
        assert "needed more than 50 MiB" in parser.parse("http://a.test/", response(MULTIPLYING)).error


def test_a_connection_that_is_closed_is_not_held_open_by_a_parser():
    parser = IsolatedParser("crawl-ops", keeps_connections=False)
    with socket.create_server(("127.0.0.1", 0)) as server, closing(parser):
        with socket.create_connection(server.getsockname()):
            parser.parse("http://a.test/", response("<p>"))
        with server.accept()[0] as accepted:
            accepted.settimeout(10)
            assert accepted.recv(1) == b""


def test_an_index_of_many_links_is_read_whole():
    index = "".join(f'<li><a href="reference/items/{n:040}.html">Item number {n}</a>' for n in range(40_000))
    with closing(IsolatedParser("crawl-ops")) as parser:
        page = parser.parse("http://a.test/", response(index))
    assert (len(page.links), page.warning) == (40_000, "only the first 2,000,000 characters of its Markdown are kept")
    page = parse_response("http://a.test/", response(index), "crawl-ops", links_only=True)
    assert (len(page.links), page.warning) == (40_000, "")


def sitemap(*paths, kind="urlset"):
    return f"<{kind}>{''.join(f'<url><loc>{path}</loc></url>' for path in paths)}</{kind}>"


def test_sitemaps_past_a_limit_cost_only_themselves(crawl, site, monkeypatch):
    read = isolated_listings.read_listing
    monkeypatch.setattr(isolated_listings, "read_listing", lambda url, body: read(url, body) if body else os._exit(3))
    site.routes = {"/": article("Home"), "/a": article("A"), "/robots.txt": text("Sitemap: /0.xml")}
    site.routes |= {f"/{n}.xml": sitemap(f"/{n + 1}.xml", kind="sitemapindex") for n in range(1, 20)}
    site.routes["/0.xml"] = sitemap("/crash.xml", "/good.xml", "/0.xml", "/1.xml", kind="sitemapindex")
    site.routes |= {"/crash.xml": Answer(b""), "/good.xml": sitemap("/a")}
    assert site.url("/a") in crawl(site.url()).titles()
    assert "its parser ended its process (exit status 3)" in crawl.why(site.url("/crash.xml")).reason
    assert "more than 10" in crawl.why(site.url("/11.xml")).reason
    assert (site.asked()["/0.xml"], site.asked()["/10.xml"], site.asked()["/11.xml"]) == (1, 1, 0)


def test_a_listing_goes_on_where_it_was_when_its_process_is_killed():
    paths, others = [f"/{n}" for n in range(2000)], psutil.Process().children()
    with closing(IsolatedListings()) as listings:
        listing = listings.open("http://a.test/", response(sitemap(*paths)))
        (reader,) = (child for child in psutil.Process().children() if child not in others)
        reader.kill()
        assert [entry.url.removeprefix("http://a.test") for entry in listing.entries] == paths
    assert listing.complete


def test_check_page_refuses_one_file_and_goes_on(command, tmp_path):
    (tmp_path / "deep.html").write_text(CROWDED)
    (tmp_path / "good.html").write_text(article("Good"))
    done = command("check", "page", "deep.html", "good.html")
    assert [json.loads(line)["title"] for line in done.stdout.splitlines()] == ["", "Good"]
    assert "deep.html: its parser took too long" in done.stderr
