"""Parses pages in other processes while fetch goes on, for their links now and for the parse stage later."""

import math
import time
from collections import Counter, deque
from typing import NamedTuple

import msgspec

from crawl_ops.content.media_types import HTML, XHTML
from crawl_ops.content.sandbox.process_pool import ProcessPool, cores
from crawl_ops.rounds.handoffs import FETCHED, fetch_lists
from crawl_ops.rounds.page_parser import PageParser
from crawl_ops.rounds.parse_cache import CacheWriter, packed
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.segment import Segment
from crawl_ops.web.response import Response
from crawl_ops.web.urls import host_of

MAX_SECONDS = 5
"""The pages behind one wait for it, and soon all of the partition's hosts."""
_MOST_LOST = 3
"""Processes, to the pages of one host."""
_QUICK_TYPES, _QUICK_BYTES = (HTML, XHTML, "text/plain"), 2**21
_BATCH_PAGES, _BATCH_BYTES, _BATCH_SECONDS = 16, 2**19, 0.25
_RECOUNT_SECONDS = 1.0
_SPARE_SECONDS = 1.0
"""How long the process that `read_now` may have added is kept for the next such page."""
_BATCHES_IN_TIME, _BATCHES_BEHIND = 3, 5
"""How many may wait for each process: for a page to be read that need not be, and for fetch to go on."""


class _Page(NamedTuple):
    source: Entry
    response: Response
    links_only: bool
    wants_links: bool


class Reading(msgspec.Struct, array_like=True):
    """What fetch has read of a page. It is empty if it cost its process."""

    entries: list[Entry] = []
    page: bytes = b""
    """As the cache holds it, unless only the links were read."""
    is_sound: bool = False
    """Nothing went wrong, of which parse might make more with its longer time."""


_READING = msgspec.msgpack.Decoder(Reading)


class Reader:
    """Parses pages in confined processes, and caches them. What it refuses or has no time for is left to parse."""

    def __init__(self, crawl: Crawl, segment: Segment, fetch_log: FetchLog, processes: int | None) -> None:
        """Uses at most so many `processes`. By default the partitions share the cores."""
        self._parser, self._has_delay = PageParser(crawl, segment), segment.settings.fetch.delay > 0
        self._reads_alike = segment.only_archives or self._parser.scout.topic is not None
        """Whether reading a page for its links costs as much as reading all that the round keeps of it."""
        self._cache = CacheWriter(segment, fetch_log)
        self._pool = ProcessPool(self._read, self._lose, MAX_SECONDS, keeps_connections=False)
        self._segment, self._partitions = segment, len(fetch_lists(segment))
        self._most = processes or cores()
        self._processes, self._recount_at = self._share(self._partitions), 0.0
        self._lost = Counter[str]()
        self._awaited = deque[_Page]()
        self._batch: list[_Page] = []
        self._batch_due = self._spare_until = 0.0

    @property
    def is_busy(self) -> bool:
        """Whether `collect` has more to come."""
        return bool(self._awaited)

    @property
    def is_behind(self) -> bool:
        """Whether so many pages wait that no more should be fetched."""
        return self._pool.pending > _BATCHES_BEHIND * self._processes

    def submit(self, source: Entry, response: Response, wants_links: bool) -> bool:
        """Queues a page whose links are wanted, or any other that there is time for. Returns whether it did."""
        # With a delay, a host that waits for a parser loses turns. Without one, waiting costs nothing.
        has_time = not self._has_delay or self._pool.pending < _BATCHES_IN_TIME * self._processes
        # A page that is revisited must be compared with its stored version, which is parse's work.
        is_quick = response.media_type in _QUICK_TYPES and len(response.body) <= _QUICK_BYTES and not source.free
        is_whole = self._reads_alike or (is_quick and has_time)
        if not (wants_links or (has_time and (is_quick or self._segment.only_archives))) or self._has_given_up(source):
            return False
        self._awaited.append(page := _Page(source, response, not is_whole, wants_links))
        self._batch_due = self._batch_due if self._batch else time.monotonic() + _BATCH_SECONDS
        self._batch.append(page)
        if len(self._batch) >= _BATCH_PAGES or sum(len(each.response.body) for each in self._batch) >= _BATCH_BYTES:
            self._send()
        return True

    def collect(self, seconds: float, is_urgent: bool) -> list[tuple[Entry, list[Entry]]]:
        """Caches the pages that have been read, and returns the entries of those whose links were wanted.

        Pages gather into batches for a moment, which saves CPU, unless the caller has to wait for them.
        """
        is_due = is_urgent or seconds > 0 or time.monotonic() >= self._batch_due
        if self._batch and is_due and self._pool.pending < self._processes:
            self._send()
        results = self._pool.collect(self._processes, seconds)
        if time.monotonic() > self._spare_until:
            self._pool.shrink(self._processes)
        done = [(self._awaited.popleft(), _READING.decode(result)) for result in results]
        for page, reading in done:
            self._keep(page.source, reading)
        return [(page.source, reading.entries) for page, reading in done if page.wants_links]

    def read_now(self, source: Entry, response: Response, links_only: bool = False) -> Reading:
        """Reads a page ahead of those that are queued, and waits for it."""
        if self._has_given_up(source):
            return Reading()
        reading = _READING.decode(self._pool.one(_Page(source, response, links_only, True)))
        self._spare_until = time.monotonic() + _SPARE_SECONDS
        self._keep(source, reading)
        return reading

    def flush(self) -> None:
        """Writes the rest of the cache."""
        self._cache.flush()

    def close(self) -> None:
        """Ends the processes."""
        self._pool.close()

    def _send(self) -> None:
        self._pool.submit(self._batch)
        self._batch = []
        if self._processes < min(self._pool.pending, self._most) and time.monotonic() > self._recount_at:
            self._processes = self._share(self._partitions - FETCHED.parts_done(self._segment))
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS

    def _share(self, fetching: int) -> int:
        """The partitions may share one machine, so each takes its share of the cores until the others have ended."""
        return min(self._most, math.ceil(cores() / max(1, fetching)))

    def _keep(self, source: Entry, reading: Reading) -> None:
        if reading.is_sound:
            self._cache.add(source.url, reading.page)

    def _has_given_up(self, source: Entry) -> bool:
        return self._lost[host_of(source.url)] >= _MOST_LOST

    def _read(self, page: _Page) -> bytes:
        source, response, links_only, wants_links = page
        if self._has_given_up(source):  # Since it was queued. The process that replaces a lost one knows of that.
            return msgspec.msgpack.encode(Reading())
        document = self._parser.parse(source, response, links_only)
        if links_only:
            return msgspec.msgpack.encode(Reading(self._parser.links(source, document).entries))
        read = self._parser.describe(source, response, document)
        is_sound = not (document.error or document.warning)
        return msgspec.msgpack.encode(Reading(read.entries if wants_links else [], packed(read), is_sound))

    def _lose(self, page: _Page, _reason: str) -> bytes:
        self._lost[host_of(page.source.url)] += 1
        return msgspec.msgpack.encode(Reading())
