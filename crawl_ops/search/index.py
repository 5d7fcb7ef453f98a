"""A full-text index in a local folder."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from more_itertools import flatten
from tantivy import Query

from crawl_ops.search import folding, scoring
from crawl_ops.search.generations import IndexFailure, Snapshot, discard_if_damaged, failures_named, open_current
from crawl_ops.search.records import Hit, IndexedPage, IndexSummary, PageDescription, Results
from crawl_ops.search.schema import FACETS, id_of, searched_fields, to_page
from crawl_ops.search.snippets import snippet
from crawl_ops.search.syntax import ParsedQuery, as_meant, parse
from crawl_ops.search.terms import stemmed
from crawl_ops.search.update import Update, updating

T = TypeVar("T")
_TERMS_DESCRIBED = 20
REORDERED = 50
"""How many of the best results `boosts` can reorder."""


class SearchIndex:
    """Searches and updates the index in a folder. One that is missing, damaged or in another format reads as empty.

    Nothing stays open between calls, so each call sees the latest commit, and threads and forks may share the object.
    """

    def __init__(self, folder: Path, fill: Callable[[], object] = lambda: None) -> None:
        """`fill` rebuilds the index, after damage that shows only in the middle of a search."""
        self.folder, self._fill = folder, fill

    @property
    def round(self) -> int:
        """The last round that the index holds, or 0."""
        return self.summary().round

    def updating(self) -> AbstractContextManager[Update]:
        """Opens an update, once any other has ended. What is not committed is dropped."""
        return updating(self.folder)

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
        """Returns the best matches, with snippets.

        `boosts` multiplies the scores of some URLs, which reorders the best results.
        """
        parsed = parse(as_meant(query, self._best_texts), site=site, language=language, category=category)
        if not parsed:
            return Results(0, [])
        start, end = (0, max(offset + limit, REORDERED)) if boosts and offset < REORDERED else (offset, offset + limit)

        def best(index: Snapshot) -> tuple[int, list[tuple[float, IndexedPage]]]:
            ranking = folding.rank(index.searcher, scoring.build(parsed, index), end - start, start)
            return ranking.total, [(score, to_page(index.searcher.doc(address))) for score, address in ranking.pages]

        total, pages = self._read(best) or (0, [])
        if boosts and not start:
            boosted = ((score * boosts.get(page.url, 1), page) for score, page in pages[:REORDERED])
            pages[:REORDERED] = sorted(boosted, key=lambda pair: -pair[0])
        return Results(total, [_hit(page, score, parsed) for score, page in pages[offset - start :][:limit]])

    def facets(
        self, query: str, *, site: str = "", language: str = "", category: str = ""
    ) -> dict[str, dict[str, int]]:
        """Counts the results of each site, language and category. A blank query counts the whole index."""
        parsed = parse(as_meant(query, self._best_texts), site=site, language=language, category=category)
        nothing: dict[str, dict[str, int]] = {name: {} for name in FACETS}
        if query.strip() and not parsed:
            return nothing
        return self._read(lambda index: folding.count_facets(index.searcher, scoring.build(parsed, index))) or nothing

    def matching(self, query: str, urls: Iterable[str]) -> set[str]:
        """Returns those of the URLs whose pages match the query, copies included."""
        if not (parsed := parse(query)):
            return set()
        by_id = {id_of(url): url for url in urls}
        found = self._read(lambda index: folding.by_id(index.searcher, scoring.build(parsed, index), list(by_id)))
        return {by_id[id_] for id_ in found or ()}

    def describe(self, url: str) -> PageDescription | None:
        """Returns a page as the index holds it, with its commonest terms, or None if it is not there."""

        def find(index: Snapshot) -> IndexedPage | None:
            address = folding.by_id(index.searcher, Query.all_query(), [id_of(url)]).get(id_of(url))
            return None if address is None else to_page(index.searcher.doc(address))

        if (page := self._read(find)) is None:
            return None
        fields = searched_fields(page)
        counts = {name: Counter(flatten(each.exact().split() for each in fields[name])) for name in fields}
        words = flatten(each.words() for each in flatten(fields.values()))
        counts["stems"] = Counter(stem for stem, _ in stemmed(words, page.language))
        return PageDescription(page, {name: dict(each.most_common(_TERMS_DESCRIBED)) for name, each in counts.items()})

    def summary(self) -> IndexSummary:
        """Returns the index's size and last round, all zero if there is no index."""
        if not (snapshot := open_current(self.folder)):
            return IndexSummary(documents=0, segments=0, bytes=0, round=0)
        searcher, generation = snapshot.searcher, snapshot.generation
        size = sum(stamp.size for stamp in generation.files.values())
        return IndexSummary(searcher.num_docs, searcher.num_segments, size, generation.round)

    def _best_texts(self, words: list[str], most: int) -> list[str]:
        def find(index: Snapshot) -> list[str]:
            hits = index.searcher.search(scoring.side_by_side(words), most, count=False).hits
            return [to_page(index.searcher.doc(address)).text for _, address in hits]

        return self._read(find) or []

    def _read(self, read: Callable[[Snapshot], T]) -> T | None:
        """Calls `read` on the current generation, rebuilding a damaged index once. Returns None if there is none."""

        def attempt() -> T | None:
            snapshot = open_current(self.folder)
            with failures_named(self.folder):
                return read(snapshot) if snapshot else None

        try:
            return attempt()
        except IndexFailure:
            if discard_if_damaged(self.folder):
                self._fill()
        # Also when it is whole, as another process may have made it again meanwhile.
        return attempt()


def _hit(page: IndexedPage, score: float, query: ParsedQuery) -> Hit:
    passage, highlights = snippet(page.text, page.language, query.wanted)
    return Hit(page.url, page.title, passage, highlights, score, page.language, page.category)
