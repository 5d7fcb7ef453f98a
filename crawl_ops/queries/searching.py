"""Searches a crawl as it stands now, in its sink or in a local index, with what has been learnt from clicks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from crawl_ops.errors import InputError
from crawl_ops.rounds.local_index import current_index
from crawl_ops.search.clicks import read_clicks
from crawl_ops.search.index import SearchIndex
from crawl_ops.search.records import Hit
from crawl_ops.sinks.address import Connections, find_address
from crawl_ops.sinks.lag import sink_status
from crawl_ops.sinks.search_choice import is_large, search_sink
from crawl_ops.sinks.sink_index import SinkIndex
from crawl_ops.sinks.systems.search_engine import SearchEngine, SearchFailed
from crawl_ops.storage.crawl import Crawl
from crawl_ops.text import counted


@dataclass(frozen=True)
class Source:
    """What answered a search."""

    sink: str | None = None
    """The name of its secret, or None for the local index."""
    rounds_behind: int = 0
    detail: str = "the local index"
    """In words, with the lag, or with the reason why the sink was passed over."""


@dataclass(frozen=True)
class Found:
    """One page of search results."""

    total: int
    """The number of all matches. A page and its copies count once."""
    hits: list[Hit]
    facets: dict[str, dict[str, int]]
    """For `site`, `language` and `category`, the number of matches with each value. Empty unless asked for."""
    source: Source


def search_crawl(
    crawl: Crawl,
    query: str,
    *,
    site: str = "",
    language: str = "",
    category: str = "",
    limit: int = 10,
    offset: int = 0,
    facets: bool = False,
    connections: Connections | None = None,
) -> Found:
    """Searches a crawl, boosting the pages that visitors have clicked.

    Raises SearchFailed if its sink cannot answer, and InputError if `limit` or `offset` is negative.
    """
    if limit < 0 or offset < 0:
        raise InputError("The limit and the offset of a search cannot be negative.")
    boosts = {url: clicks.boost for url, clicks in read_clicks(crawl).items()}
    within = {"site": site, "language": language, "category": category}
    with _index(crawl, connections) as (index, source):
        results = index.search(query, limit=limit, offset=offset, boosts=boosts, **within)
        return Found(results.total, results.hits, index.facets(query, **within) if facets else {}, source)


@contextmanager
def _index(crawl: Crawl, connections: Connections | None) -> Iterator[tuple[SearchIndex | SinkIndex, Source]]:
    if (setting := search_sink(crawl)) is None:
        yield current_index(crawl), Source()
        return
    # Imported here to keep a local search quick.
    from crawl_ops.sinks.opening import in_words, make_sink

    name, address = f"the sink {setting.to}", None
    try:
        address = find_address(setting.to, connections)
        sink = make_sink(address, crawl.name, setting.table)
    except InputError as error:
        why = in_words(error, address)
        if is_large(crawl):
            raise SearchFailed(f"{crawl.name} is searched in {name}, which this machine cannot use: {why}") from None
        yield current_index(crawl), Source(detail=f"the local index, as this machine cannot use {name}: {why}")
        return
    behind = sink_status(crawl, setting, crawl.newest_settings()).rounds_behind
    lag = f"{counted(behind, 'round')} behind" if behind else "up to date"
    try:
        with closing(sink):
            if not isinstance(sink, SearchEngine):
                raise SearchFailed("its address is not that of a search engine")
            yield SinkIndex(crawl, sink), Source(setting.to, behind, f"{name}, which is {lag}")
    except SearchFailed as error:
        advice = f"`crawl-ops sync {crawl.name}` mends it, or says more"
        raise SearchFailed(f"{crawl.name} is searched in {name}, but {error}. {advice}.") from None
    crawl.store.drop_index(crawl.tables_id)
