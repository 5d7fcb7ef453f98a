"""This machine's copy of a crawl's search index, brought up to date from the rounds that it lacks."""

from collections.abc import Collection, Iterable, Iterator

from more_itertools import chunked

from crawl_ops.links.inlinks import get_inlinks, link_score
from crawl_ops.rounds.handoffs import INDEXED
from crawl_ops.search.generations import IndexFailure, discard_if_damaged
from crawl_ops.search.index import SearchIndex
from crawl_ops.search.records import IndexedPage
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.links import Inlinks
from crawl_ops.storage.records.pages import Page, get_pages, scan_pages

_BATCH = 100
_COLUMNS = ("title", "text", "language", "category", "duplicate_of", "rank")


def pages_at(crawl: Crawl, urls: Collection[str]) -> Iterator[Page]:
    """Yields the live pages among these URLs, with only the columns that are indexed."""
    for batch in chunked(sorted(urls), _BATCH):
        yield from get_pages(crawl.tables, batch, _COLUMNS).values()


def indexed_pages(crawl: Crawl, pages: Iterable[Page]) -> Iterator[IndexedPage]:
    """Yields pages as the index takes them, with their inlinks' anchors and a link score."""
    for batch in chunked(pages, _BATCH):
        inlinks = get_inlinks(crawl.tables, [page.url for page in batch])
        for page in batch:
            links = inlinks.get(page.url) or Inlinks()
            score = link_score(page.rank, links.count)
            yield IndexedPage(
                page.url, page.title, page.text, links.anchors, page.language, page.category, page.duplicate_of, score
            )


def current_index(crawl: Crawl) -> SearchIndex:
    """Returns this machine's index, once it has taken in the rounds that it lacks. A damaged one is rebuilt."""
    local: SearchIndex = SearchIndex(crawl.store.index_folder(crawl.tables_id), fill=lambda: _catch_up(crawl, local))
    try:
        _catch_up(crawl, local)
    except IndexFailure:
        if not discard_if_damaged(local.folder):
            raise
        _catch_up(crawl, local)
    return local


def _catch_up(crawl: Crawl, local: SearchIndex) -> None:
    newest = next((each.number for each in crawl.segments(newest_first=True) if INDEXED.exists(each) or each.done()), 0)
    if local.round >= newest:
        return
    with local.updating() as update:
        if update.round >= newest:
            return
        # The rows may be newer than these rounds. That does no harm, as the later round names them again.
        if (urls := _touched_in(crawl, range(update.round + 1, newest + 1))) is None:
            update.clear()
            for page in indexed_pages(crawl, scan_pages(crawl.tables)):
                update.put(page)
        else:
            for page in indexed_pages(crawl, pages_at(crawl, urls)):
                update.put(page)
                urls.remove(page.url)
            for url in urls:
                update.remove(url)
        update.commit(newest)


def _touched_in(crawl: Crawl, rounds: range) -> set[str] | None:
    """Returns the URLs to index again, or None for all: the copy is new, a round was pruned, or all ranks changed."""
    urls: set[str] = set()
    for number in rounds:
        update = INDEXED.find(crawl.segment(number))
        if number == 1 or update is None or update.everything:
            return None
        urls.update(update.urls)
    return urls
