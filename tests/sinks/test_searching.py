"""Searches that a crawl's OpenSearch or Solr sink answers, held against those of the local index."""

import json
from dataclasses import replace
from string import ascii_lowercase

import pytest

from crawl_ops.corpus import Corpus
from crawl_ops.errors import InputError
from crawl_ops.queries.searching import Source, search_crawl
from crawl_ops.search.clicks import record_click
from crawl_ops.sinks import search_choice
from crawl_ops.sinks.systems import opensearch
from crawl_ops.sinks.systems.search_engine import SearchFailed
from crawl_ops.storage.records.alerts import Alert
from crawl_ops.storage.store import Store
from support import sinks
from support.command import unused_port
from support.sinks import call, mark_as_filled
from support.sites import article, text

ENGINES = [pytest.param(kind, marks=pytest.mark.cluster) for kind in (sinks.OpenSearch, sinks.Solr)]
BODIES = {
    "heron": "The grey heron wades in the pool. Its nest is &lt;b&gt;large&lt;/b&gt;, and it fishes at the café.",
    "pools": "Connection pools share sockets. Set the pool size with mod_proxy or os.path.join in C++.",
    "sizes": "The size of a pool matters to the heron. Run tar -x on the whole archive first.",
    "german": "Die alten Häuser an der Straße werden im Sommer von den Bewohnern gemeinsam gestrichen. " * 9,
    "greek": "Ο δρόμος προς την πόλη είναι μεγάλος και οι άνθρωποι περπατούν κάθε πρωί. " * 9,
    "chinese": "信息管理系统是一个由人和计算机组成的系统。东京的图书馆很大。" * 9,
    "thai": "ภาษาไทยเป็นภาษาราชการของประเทศไทย " * 9,
}
WORDS = [first + second for first in ascii_lowercase for second in ascii_lowercase]
MATCHING = [
    "heron", "HERONS", "heron pool", "pool -heron", "-heron", '"pool size"', '"connection pools"', 'pool -"pool size"',
    "nest OR sockets", "heron AND nest", "pool OR lang:de", "cafe", "proxy", "mod_proxy", "path", "c++", "large",
    "haus", "häuser", "strasse", "δρόμος", "信息管理", "管", "图书馆 东京", "ราชการ", "lang:de", "language:DE-at",
    "pool -lang:de", "Run tar -x on the whole archive", "heron*", "heron^ ~", "(heron", 'heron"',
    "{!heron}", "${heron}", "heron\0\ud800",
]  # fmt: skip
NOT_MATCHING = [
    "", "*:*", "???", "her*", "title:heron", "crawl:other", '"connection pool"', '"size pool"', "管信",
    "\u0941", "\u0e31\u0e31",
    "{!lucene}*:*", "category:*", "site:*", 'category:"${x} {!lucene}*:*"', "category:$q", "category:a\\'b", "lang:-",
    " ".join(WORDS[:50]), " ".join(WORDS[:51]), " ".join(WORDS[:509]), "x" * 1900,
]  # fmt: skip


@pytest.fixture
def grow(monkeypatch):
    """Makes every crawl count as too large for a local index."""
    return lambda: monkeypatch.setattr(search_choice, "MOST_LOCAL_PAGES", 0)


def search(crawler, query, **options):
    with crawler.open() as crawl:
        return search_crawl(crawl, query, **options)


def has_local_index(crawler):
    with crawler.open() as crawl:
        return crawl.store.index_folder(crawl.tables_id).exists()


def unranked(found):
    return found.total, found.facets, {hit.url: replace(hit, score=0) for hit in found.hits}


@pytest.mark.parametrize("kind", ENGINES)
def test_a_sink_answers_as_the_local_index_does(crawl, other_crawl, make_site, make_place, grow, monkeypatch, kind):
    place, site, second, foreign = make_place(kind), make_site(), make_site(), make_site()
    english = " It is one of the things that people like to read about when they have the time."
    site.routes = {"/": article("Home", *BODIES, "z-copy")}
    for name, body in BODIES.items():
        site.routes[f"/{name}"] = article(name, body=body + english * (name in ("heron", "pools", "sizes")))
    site.routes["/z-copy"] = site.routes["/heron"]
    second.routes["/"] = article("Elsewhere", body="A heron flew by the window while we were having our breakfast.")
    foreign.routes["/"] = article("Another crawl's heron")
    other_crawl(foreign.url()).sync()
    crawl.tables = ["chunks", "pages"]
    crawl(site.url(), second.url()).sync()
    category = crawl.pages()[site.url("/heron")]["category"]
    matching = [*MATCHING, f"heron site:{second.host}", f"-site:{site.host}", f'category:"{category.upper()}"']
    local = {query: search(crawl, query, facets=True) for query in [*matching, *NOT_MATCHING]}
    assert [query for query, found in local.items() if found.total] == matching
    assert local["heron"].source == Source()

    grow()
    for query, expected in local.items():
        assert unranked(search(crawl, query, facets=True)) == unranked(expected), query
    assert search(crawl, "heron").source == Source("crawl_ops_sink", 0, "the sink crawl_ops_sink, which is up to date")
    assert not has_local_index(crawl)
    with pytest.raises(InputError, match="more words than a search engine takes"):
        search(crawl, " ".join(WORDS))
    assert crawl.search("heron", site=second.host) == [second.url()]
    assert crawl.search("heron")[0] == site.url("/heron")
    assert crawl.search("size of a pool")[0] == site.url("/sizes")

    monkeypatch.setattr(opensearch, "_ROWS_PER_READ", 2)
    everything = crawl.search("-nothing", limit=10**12)
    assert len(everything) == 9
    assert [url for at in (0, 4, 8, 12) for url in crawl.search("-nothing", limit=4, offset=at)] == everything
    with crawl.open() as opened:
        record_click(opened, everything[-1], "127.0.0.1", 0, b"key")
    assert crawl.search("-nothing", limit=1) == everything[-1:]

    site.routes |= {"/heron": text("gone", 410), "/z-copy": text("gone", 410), "/thai": article("An egret")}
    lagging = search(crawl.revisit("all"), "nest OR egret")
    assert (lagging.total, lagging.hits) == (0, [])
    assert lagging.source.rounds_behind == crawl.status().sinks[1].rounds_behind > 0
    crawl.sync()
    assert crawl.search("nest OR egret") == [site.url("/thai")]
    assert not has_local_index(crawl)

    if kind is sinks.Solr:
        call("POST", f"{place.url}/update?commit=true", json={"delete": {"query": "crawl:test"}})
    else:
        call("POST", f"{place.url}/_delete_by_query?refresh=true", json={"query": {"term": {"crawl": "test"}}})
    with pytest.raises(SearchFailed, match="holds none of the crawl's pages"):
        search(crawl, "heron")
    place.wipe()
    with pytest.raises(SearchFailed, match="its index is missing"):
        search(crawl, "heron")


@pytest.mark.cluster
def test_an_index_that_the_user_made_is_searched_too(crawl, site, make_place, grow):
    place = make_place(sinks.OpenSearch)
    mapping = {"type": "text", "analyzer": "english", "fields": {"own": {"type": "text"}}}
    call("PUT", place.url, json={"mappings": {"properties": {"text": mapping}}})
    site.routes["/"] = article("Home", body=BODIES["pools"])
    crawl(site.url()).sync()
    grow()
    assert [len(crawl.search(query)) for query in ("socket", '"connection pools"', '"connection pool"')] == [1, 1, 0]
    assert search(crawl, "socket").source.sink


def test_a_negative_limit_or_offset_is_refused(crawl, site):
    site.routes["/"] = article("Heron")
    crawl(site.url())
    for name in ("limit", "offset"):
        with pytest.raises(InputError, match="negative"):
            search(crawl, "heron", **{name: -1})


def test_only_a_search_engine_that_has_been_filled_takes_over(crawl, site, folder, grow, monkeypatch):
    grow()
    site.routes["/"] = article("Heron")
    monkeypatch.setenv("CRAWL_OPS_SINK", f"solr+http://127.0.0.1:{unused_port()}/solr/docs")
    assert crawl(site.url()).reports()[0].failure
    assert (search(crawl, "heron").source, crawl.search("heron")) == (Source(), [site.url()])

    mark_as_filled(crawl)
    monkeypatch.setenv("CRAWL_OPS_SINK", folder.address)
    with pytest.raises(SearchFailed, match="not that of a search engine"):
        search(crawl, "heron")
    crawl.sync()
    assert (search(crawl, "heron").source, crawl.search("heron")) == (Source(), [site.url()])


def test_without_the_secret_only_a_small_crawl_is_indexed_here(crawl, site, grow, monkeypatch):
    site.routes["/"] = article("Heron")
    mark_as_filled(crawl(site.url()))
    assert search(crawl, "heron").source == Source()

    monkeypatch.setattr(Store, "is_shared", True)
    found = search(crawl, "heron")
    assert (found.total, found.source.sink) == (1, None)
    assert "the variable CRAWL_OPS_SINK is not set" in found.source.detail

    grow()
    with pytest.raises(SearchFailed, match="the variable CRAWL_OPS_SINK is not set"):
        Corpus("test").search("heron")


@pytest.mark.parametrize("system", ["opensearch", "solr"])
def test_a_failure_names_its_cause_and_not_the_address(crawl, site, make_site, grow, monkeypatch, system):
    site.routes["/"], server = article("Heron"), make_site()
    mark_as_filled(crawl(site.url()))
    grow()
    echo = json.dumps({"error": f"hunter2 at {server.host}/private"})
    for port, answer, cause in [
        (unused_port(), None, "does not answer"),
        (server.port, text(echo, 401), "refused the login"),
        (server.port, text(echo, 500), "answered 500"),
        (server.port, text(echo), "no answer that could be read"),
    ]:
        server.fallback, host = answer, server.host if answer else "127.0.0.1"
        monkeypatch.setenv("CRAWL_OPS_SINK", f"{system}+http://me:hunter2@{host}:{port}/private")
        with pytest.raises(SearchFailed, match=f"test is searched in the sink crawl_ops_sink, but .*{cause}") as failed:
            search(crawl, "heron")
        assert not [secret for secret in ("hunter2", host, str(port), "private") if secret in str(failed.value)]


def test_rounds_keep_no_index_and_still_match_standing_queries(crawl, site, make_site, grow):
    site.routes = {"/": article("Home", "/a"), "/a": article("A")}
    mark_as_filled(crawl(site.url(), watch=[{"query": "egrets", "webhook": make_site().url()}]))
    assert has_local_index(crawl)

    grow()
    site.routes["/a"] = article("An egret", body=BODIES["heron"])
    with crawl.revisit("all").open() as opened:
        alerts = [
            alert for each in opened.segments() if each.has("alerts") for alert in each.load("alerts", list[Alert])
        ]
    assert [match.url for alert in alerts for match in alert.matches] == [site.url("/a")]
    assert not has_local_index(crawl)
