"""Decides whether a crawl is searched in a sink or in a local index. It needs neither secrets nor servers."""

from crawl_ops.errors import StorageError
from crawl_ops.rounds.local_index import current_index
from crawl_ops.settings.sinks import SinkSetting
from crawl_ops.sinks.cursors import read_cursor
from crawl_ops.storage.crawl import Crawl

MOST_LOCAL_PAGES = 1_000_000
"""A local index of this many pages takes about 10 GB."""


def search_sink(crawl: Crawl) -> SinkSetting | None:
    """Returns the sink in which the crawl is searched, if any.

    That is its first search engine to have been filled with `pages`, if the crawl is large or its storage is shared.
    """
    sinks = (sink for sink in crawl.newest_settings().sinks if sink.table == "pages")
    engine = next((sink for sink in sinks if read_cursor(crawl, sink).searchable), None)
    return engine if engine and (crawl.store.is_shared or is_large(crawl)) else None


def is_large(crawl: Crawl) -> bool:
    """Whether the crawl has more pages than one machine should index."""
    return searchable_pages(crawl) > MOST_LOCAL_PAGES


def searchable_pages(crawl: Crawl) -> int:
    """Returns the number of pages as of the last closed round, without those that are only archived."""
    return sum(crawl.totals(crawl.last_segment()).tally.languages.values())


def update_local_index(crawl: Crawl) -> None:
    """Brings this machine's index up to date, or removes it if a sink has taken its place.

    This runs outside any round, so the crawl may be deleted or rebuilt meanwhile. What it has written is then removed.
    """
    try:
        if is_wanted := not search_sink(crawl):
            current_index(crawl)
    except StorageError:
        if not crawl.has_lost_tables():
            raise
        is_wanted = False
    if not is_wanted or crawl.has_lost_tables():
        crawl.store.drop_index(crawl.tables_id)


def update_embedded_index(crawl: Crawl) -> None:
    """Does as `update_local_index` after a round, unless the storage is shared: a worker may never be searched."""
    if not crawl.store.is_shared:
        update_local_index(crawl)
