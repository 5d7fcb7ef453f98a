"""Parses a partition's pages, or takes them from the cache if fetch has done so already."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from crawl_ops.content.sandbox.limits import MAX_SECONDS
from crawl_ops.content.sandbox.parser import refused
from crawl_ops.content.sandbox.process_pool import ProcessPool, cores
from crawl_ops.rounds.damaged_records import note_losses
from crawl_ops.rounds.page_parser import PageParser, ReadPage
from crawl_ops.rounds.parse_cache import cached_pages
from crawl_ops.stages.parse.responses import responses_of
from crawl_ops.stages.parse.stored_versions import StoredVersion
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.fetching import Entry, Outcome, Record
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables import batches
from crawl_ops.storage.warc import response_if_kept
from crawl_ops.web.response import Response

_BATCH_PAGES, _BATCH_BYTES = 40, 2**20
_PAGES_PER_PROCESS = 100
_READ_PAGE = msgspec.msgpack.Decoder(ReadPage)


class _Fetched(NamedTuple):
    source: Entry
    response: Response
    stored: StoredVersion | None


class PageReader:
    """Parses a partition's pages in sandboxed processes, under the round's settings."""

    def __init__(self, crawl: Crawl, content: Segment, stored: Mapping[str, StoredVersion]) -> None:
        """`stored` has the versions to compare the pages with, by URL."""
        self._crawl, self._content, self._stored = crawl, content, stored
        self._parser, self._ignore = PageParser(crawl, content), content.settings.revisit.ignore
        self._forks = ProcessPool(self._read, self._unreadable, MAX_SECONDS)

    def read(
        self, outcomes: list[Outcome], cache: Mapping[str, Record], processes: int | None
    ) -> Generator[ReadPage, None, None]:
        """Yields a page for each outcome with a body, and then for each 304 of a page with outdated digests.

        `cache` has the places of the pages that fetch has parsed. By default there is a process for each core.
        """
        unmodified = (each.entry for each in outcomes if each.status == "fetched" and not each.has_body)
        confirmed = [source for source in unmodified if (old := self._stored.get(source.url)) and not old.digests]
        outcomes = [each for each in outcomes if each.has_body]
        places = self._usable(cache, outcomes)
        unread = [each for each in outcomes if each.entry.url not in places]
        work = batches(chain(self._fetched(unread), self._confirmed(confirmed)), _size, _BATCH_PAGES, _BATCH_BYTES)
        processes = min(processes or cores(), 1 + (len(unread) + len(confirmed)) // _PAGES_PER_PROCESS)
        with closing(self._forks) as forks:
            parsed = map(_READ_PAGE.decode, forks.map(work, processes))
            cached = cached_pages(self._content, list(places.values()))
            for outcome in outcomes if places else ():
                if outcome.entry.url not in places:
                    yield next(parsed)
                else:
                    yield next(cached, None) or _READ_PAGE.decode(forks.one(next(self._fetched([outcome]))))
            yield from parsed

    def _usable(self, cache: Mapping[str, Record], outcomes: list[Outcome]) -> dict[str, Record]:
        """Leaves out the pages that must be compared, and those whose responses are lost."""
        cached = (each for each in outcomes if each.entry.url in cache and each.entry.url not in self._stored)
        records = {each.entry.url: each.record for each in cached if each.record}
        lost = note_losses(self._crawl, self._content, records) if records else {}
        return {url: cache[url] for url in records if url not in lost}

    def _fetched(self, outcomes: list[Outcome]) -> Iterator[_Fetched]:
        for outcome, response in responses_of(self._crawl, self._content, outcomes):
            stored = self._stored.get(outcome.entry.url)
            yield _Fetched(outcome.entry, response, stored and stored.prepared_for(self._crawl, response))

    def _confirmed(self, sources: list[Entry]) -> Iterator[_Fetched]:
        for source in sources:
            stored = self._stored[source.url]
            if response := response_if_kept(self._crawl, stored.capture.record):
                yield _Fetched(source, response, stored)

    def _read(self, fetched: _Fetched) -> bytes:
        source, response, stored = fetched
        document = self._parser.parse(source, response)
        read = self._parser.describe(source, response, document)
        if stored:
            stored.compare(read.page, document, self._ignore, lambda old: self._parser.parse(source, old))
        return msgspec.msgpack.encode(read)

    def _unreadable(self, fetched: _Fetched, reason: str) -> bytes:
        source, response, stored = fetched
        if stored:
            # The fault may lie with the stored response, or with a pattern of `revisit.ignore`.
            return self._forks.one(fetched._replace(stored=None))
        # A seed would be opened as a sitemap, here where nothing confines it.
        read = self._parser.describe(replace(source, seed=False), response, refused(response, reason))
        return msgspec.msgpack.encode(read)


def _size(fetched: _Fetched) -> int:
    stored = fetched.stored.response if fetched.stored else None
    return len(fetched.response.body) + len(stored.body if stored else b"")
