"""Keeps the pages that fetch has parsed, so that parse need not read them again. Deleted when the round ends."""

from collections.abc import Iterator
from contextlib import suppress
from uuid import uuid4

import msgspec
from isal import isal_zlib

from crawl_ops.rounds.page_parser import ReadPage
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.fetching import Record
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.warc import MissingArchive, members_at

_FILE_BYTES = 2**20
_READ_PAGE = msgspec.msgpack.Decoder(ReadPage)


def packed(read: ReadPage) -> bytes:
    """Returns a page as the cache holds it."""
    return isal_zlib.compress(msgspec.msgpack.encode(read), 0)


def unpacked(content: bytes | memoryview) -> ReadPage:
    """Undoes `packed`."""
    return _READ_PAGE.decode(isal_zlib.decompress(content))


class CacheWriter:
    """Writes packed pages to files, and then notes their places in the fetch log, which has their outcomes already."""

    def __init__(self, segment: Segment, fetch_log: FetchLog) -> None:
        self._segment, self._log = segment, fetch_log
        self._pages: dict[str, bytes] = {}
        self._size = 0

    def add(self, url: str, page: bytes) -> None:
        """Buffers a page, and writes a file when there is enough for one."""
        self._pages[url], self._size = page, self._size + len(page)
        if self._size >= _FILE_BYTES:
            self.flush()

    def flush(self) -> None:
        """Writes what is buffered. Raises Superseded if another attempt has taken the partition."""
        if not self._pages:
            return
        self._log.keep_alive()
        name, offset = f"logs/pages/{uuid4().hex}", 0
        self._segment.files.commit(self._segment.locate(name), self._pages.values())
        for url, page in self._pages.items():
            self._log.pending.cached[url] = Record(f"{self._segment.name}/{name}", offset, len(page))
            offset += len(page)
        self._pages, self._size = {}, 0


def cached_pages(segment: Segment, places: list[Record]) -> Iterator[ReadPage]:
    """Yields the pages at these places, in order. It stops early if a file is gone or damaged."""
    with suppress(MissingArchive, isal_zlib.error):  # type: ignore[arg-type]
        for _, content in members_at(segment.root, places):
            yield unpacked(content)
