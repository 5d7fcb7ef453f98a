"""Searches a crawl in its OpenSearch or Solr sink, as `SearchIndex` does in a local folder."""

from collections.abc import Collection, Mapping

from crawl_ops.rounds.local_index import pages_at
from crawl_ops.search.index import REORDERED
from crawl_ops.search.records import Hit, Results
from crawl_ops.search.schema import FACETS
from crawl_ops.search.snippets import snippet
from crawl_ops.search.syntax import ParsedQuery, as_meant, parse
from crawl_ops.sinks.search_choice import searchable_pages
from crawl_ops.sinks.systems.search_engine import Matches, SearchEngine, SearchFailed
from crawl_ops.sinks.systems.search_query import Bool, Query, build, side_by_side
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.pages import Page

_MOST_RESULTS = 2**30
"""The servers count in 32 bits."""


class SinkIndex:
    """The sink says which pages match. What is shown of them comes from the crawl, which alone is trusted."""

    def __init__(self, crawl: Crawl, engine: SearchEngine) -> None:
        self._crawl, self._engine = crawl, engine

    def search(
        self,
        query: str,
        *,
        site: str = "",
        language: str = "",
        category: str = "",
        limit: int = 10,
        offset: int = 0,
        boosts: Mapping[str, float] | None = None,
    ) -> Results:
        """Returns the best matches, without those that the crawl has lost since. Raises SearchFailed."""
        if not (parsed := parse(as_meant(query, self._best_texts), site=site, language=language, category=category)):
            return Results(0, [])
        found = self._ask(build(parsed), min(max(offset + limit, REORDERED), _MOST_RESULTS))
        if not found.total and searchable_pages(self._crawl) and not self._ask(Bool(), 0).total:
            raise SearchFailed("it holds none of the crawl's pages")
        ranked = list(found.scores.items())
        boosted = ((url, score * (boosts or {}).get(url, 1)) for url, score in ranked[:REORDERED])
        ranked[:REORDERED] = sorted(boosted, key=lambda pair: -pair[1])
        shown = dict(ranked[offset : offset + limit])
        hits = {page.url: _hit(page, shown[page.url], parsed) for page in pages_at(self._crawl, shown)}
        return Results(found.total - len(shown) + len(hits), [hits[url] for url in shown if url in hits])

    def facets(
        self, query: str, *, site: str = "", language: str = "", category: str = ""
    ) -> dict[str, dict[str, int]]:
        """Counts the results of each site, language and category. A blank query counts every page."""
        parsed = parse(as_meant(query, self._best_texts), site=site, language=language, category=category)
        if query.strip() and not parsed:
            return {name: {} for name in FACETS}
        return self._ask(build(parsed), 0, FACETS).facets

    def _ask(self, query: Query, most: int, facets: Collection[str] = ()) -> Matches:
        try:
            return self._engine.search(query, most, facets)
        except SearchFailed:
            raise
        except Exception as error:
            raise SearchFailed(f"it gave no answer that could be read ({type(error).__name__})") from None

    def _best_texts(self, words: list[str], most: int) -> list[str]:
        return [page.text for page in pages_at(self._crawl, self._ask(side_by_side(words), most).scores)]


def _hit(page: Page, score: float, query: ParsedQuery) -> Hit:
    passage, highlights = snippet(page.text, page.language, query.wanted)
    return Hit(page.url, page.title, passage, highlights, score, page.language, page.category)
