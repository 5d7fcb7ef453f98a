"""Brings one sink up to date: round by round from its cursor, or else by comparing every page."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from itertools import islice
from typing import Literal

from more_itertools import chunked
from xxhash import xxh3_64_hexdigest

from crawl_ops.errors import CrawlError, StorageError
from crawl_ops.settings.sinks import SinkSetting
from crawl_ops.sinks.address import Address
from crawl_ops.sinks.changed_pages import changed_in
from crawl_ops.sinks.cursors import Busy, Lease
from crawl_ops.sinks.lag import last_closed_round
from crawl_ops.sinks.opening import in_words, open_sink
from crawl_ops.sinks.protocol import Sink
from crawl_ops.sinks.rows import shape_of, sized_rows
from crawl_ops.sinks.systems.search_engine import SearchEngine
from crawl_ops.sinks.writing import Progress, write_difference
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.pages import Page, get_pages, scan_pages
from crawl_ops.storage.tables import READ_BYTES, batches
from crawl_ops.storage.tables.keys import url_key

Again = Literal["nothing", "rejected", "all"]
"""Which rows to send although they have been sent before."""
PAGES_PER_BATCH = 200
COMMIT_SECONDS = 30.0
"""How often a comparison of every page stores how far it has come."""
REJECTIONS_KEPT = 100
_Pages = Mapping[str, Page | None]
"""By URL, with None for one that the crawl no longer has."""


def sync(
    crawl: Crawl, setting: SinkSetting, find_address: Callable[[], Address], progress: Progress, again: Again
) -> None:
    """Sends a sink what it lacks of the closed rounds.

    Raises Busy if another process is sending to it. Any other failure is noted in the cursor and raised as CrawlError.
    """
    lease, address = Lease(crawl, setting), None
    try:
        if again == "all" or (again == "rejected" and (lease.cursor.rejected or lease.cursor.more_rejected)):
            lease.save(round=0, comparing=0, resends=again == "all" or lease.cursor.resends)
        address = find_address()
        with open_sink(address, crawl.name, setting.table) as sink:
            _Sync(crawl, setting.table, address, sink, lease, progress).run()
    except Busy:
        raise
    except Exception as error:
        why = in_words(error, address)
        with suppress(CrawlError, OSError):
            lease.release(error=why)
        raise CrawlError(why) from None
    lease.release(synced_at=time.time())
    # Whoever closed a round just now has found the sink busy, and left it to this process.
    if lease.cursor.round < last_closed_round(crawl):
        sync(crawl, setting, find_address, progress, "nothing")


class _Sync:
    def __init__(
        self, crawl: Crawl, table: str, address: Address, sink: Sink, lease: Lease, progress: Progress
    ) -> None:
        self._crawl, self._table, self._address, self._sink = crawl, table, address, sink
        self._lease, self._progress, self._settings = lease, progress, crawl.newest_settings()
        self._closed, self._is_empty = 0, False

    def run(self) -> None:
        lease = self._lease
        place, shape = xxh3_64_hexdigest(self._address.place.encode()), shape_of(self._table, self._settings)
        self._commit()
        if (lease.cursor.place, lease.cursor.shape) != (place, shape) or (self._is_empty and lease.cursor.has_rows):
            lease.note(round=0, comparing=0, place=place, shape=shape)
        is_engine = isinstance(self._sink, SearchEngine)
        lease.save(has_rows=not self._is_empty, error="", searchable=is_engine and lease.cursor.searchable)
        while (done := lease.cursor.round) < self._look_at_crawl():
            if done and (urls := changed_in(self._crawl.segment(done + 1))) is not None:
                self._compare_urls(urls)
            else:
                if not lease.cursor.comparing:
                    lease.save(round=0, comparing=self._closed, next_key="", rejected={}, more_rejected=0)
                self._compare_all()
            self._commit()
            self._check_tables()
            reached = lease.cursor.comparing or done + 1
            lease.note(searchable=is_engine)
            lease.save(round=reached, comparing=0, next_key="", resends=False, has_rows=not self._is_empty)

    def _look_at_crawl(self) -> int:
        """Returns the last closed round, which is from now on the last whose pages are sent."""
        self._closed = last_closed_round(self._crawl)
        self._crawl.follow_rebuild()
        return self._closed

    def _compare_all(self) -> None:
        """Goes through the crawl's pages, and then through the sink's for those that the crawl no longer has."""
        was_empty, committed_at = self._is_empty, time.monotonic()
        pages = scan_pages(self._crawl.tables, self._lease.cursor.next_key)
        for batch in batches(pages, lambda page: len(page.text) + len(page.markdown), PAGES_PER_BATCH, READ_BYTES):
            self._compare({page.url: page for page in batch}, was_empty)
            if time.monotonic() - committed_at > COMMIT_SECONDS:
                self._commit()
                self._lease.save(next_key=url_key(batch[-1].url))
                committed_at = time.monotonic()
        for rows in () if was_empty else chunked(self._sink.held(None), 5 * PAGES_PER_BATCH):
            urls = {row.url for row in rows}
            self._compare_urls(urls - get_pages(self._crawl.tables, urls, []).keys())
            self._progress.add()
            self._lease.save()

    def _compare_urls(self, urls: Iterable[str]) -> None:
        for some in chunked(urls, PAGES_PER_BATCH):
            self._compare(self._read(some))

    def _read(self, urls: Collection[str]) -> _Pages:
        return {**dict.fromkeys(urls), **get_pages(self._crawl.tables, urls)}

    def _compare(self, pages: _Pages, was_empty: bool = False) -> None:
        cursor, sent_before = self._lease.cursor, self._progress.sent
        rejected = {url: why for url, why in cursor.rejected.items() if url not in pages}
        try:
            refused = self._write(pages, self._lease.renew, was_empty)
            rejected |= {url: in_words(why, self._address) for url, why in refused.items()}
            self._lease.save(
                rejected=dict(islice(rejected.items(), REJECTIONS_KEPT)),
                more_rejected=cursor.more_rejected + max(0, len(rejected) - REJECTIONS_KEPT),
                has_rows=cursor.has_rows or self._progress.sent > sent_before,
            )
        except Exception:
            if self._lease.is_lost():
                # This process stood still, and may just have written old rows over its successor's.
                self._commit()
                self._look_at_crawl()
                self._write(self._read(pages), lambda: None)
                self._commit()
            raise

    def _write(self, pages: _Pages, before_writing: Callable[[], None], was_empty: bool = False) -> dict[str, str]:
        # An open round does not know yet which of its pages are copies, so they wait until it has closed.
        pages = {url: page for url, page in pages.items() if not page or page.round <= self._closed}
        held = list(self._sink.held(pages.keys())) if pages and not was_empty else []
        self._progress.add()
        if self._lease.cursor.resends:
            held = [row._replace(digest="") for row in held]
        originals = (page for page in pages.values() if page and not page.duplicate_of)
        wanted = sized_rows(self._crawl, self._table, self._settings, self._sink.omits, originals)
        return write_difference(self._sink, wanted, held, self._progress, before_writing, self._check_tables)

    def _check_tables(self) -> None:
        """Tables that a rebuild or a deletion has dropped may read as empty, which must not be believed."""
        with Crawl(self._crawl.store, self._crawl.name, self._crawl.id) as now:
            if now.tables_id != self._crawl.tables_id:
                raise StorageError("the crawl's tables were rebuilt meanwhile")

    def _commit(self) -> None:
        self._sink.commit()
        self._is_empty = next(iter(self._sink.held(None)), None) is None
        self._progress.add()
