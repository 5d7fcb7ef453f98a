"""The Search page of a crawl that is searched in a sink, whose address is in a connection."""

import pytest

from crawl_ops.sinks import search_choice
from crawl_ops.sinks.address import Address
from crawl_ops.sinks.senders import catch_up
from support import sinks
from support.command import unused_port
from support.sites import article


@pytest.fixture
def large(crawler, site, monkeypatch):
    monkeypatch.setattr(search_choice, "MOST_LOCAL_PAGES", 0)
    site.routes["/"] = article("Birds", body="The heron &lt;img src=x&gt; wades in the pool.")
    return crawler(site.url(), sinks=["crawl_ops_search"])


def test_the_page_says_that_the_sink_is_down_but_not_where(pages, large):
    assert "1 result in the local index" in pages.text("/crawls/test/search", q="heron")
    sinks.mark_as_filled(large)
    server = f"127.0.0.1:{unused_port()}"
    pages.connections["crawl_ops_search"] = Address("solr+http", server, "/solr/docs", "me", "hunter2")
    for path in ("/crawls/test/search", "/api/crawls/test/search"):
        shown = pages.get(path, 503, q="heron").text
        assert "is searched in the sink crawl_ops_search, but it does not answer" in shown
        assert server not in shown
        assert "hunter2" not in shown


@pytest.mark.cluster
def test_the_page_says_how_far_the_sink_lags(pages, large, site, tmp_path, request):
    place = sinks.OpenSearch(tmp_path)
    request.addfinalizer(place.close)
    pages.connections["crawl_ops_search"] = Address.parse(place.address, "")
    with large.open() as crawl:
        catch_up(crawl, "nothing", pages.connections.get)
    page = pages.html("/crawls/test/search", q="herons")
    assert "1 result in the sink crawl_ops_search, which is up to date" in page.text
    assert ([mark.text for mark in page.select("#hits mark")], page.select("#hits img")) == (["heron"], [])

    site.routes["/more"] = article("More")
    large(site.url("/more"))
    answer = pages.json("/crawls/test/search", q="heron")
    assert (answer["source"]["sink"], answer["source"]["rounds_behind"]) == ("crawl_ops_search", 1)
    assert answer["facets"]["site"] == {site.host: 1}
    assert "which is 1 round behind" in pages.text("/crawls/test/search", q="more")
