"""A partition's numbered fetch logs: its saved progress, and the only sign of who is working on it.

Whoever commits the next number owns the partition. An owner starts requests only while its last commit is younger than
the lease, so one that has been silent for longer can be replaced without two of them ever fetching at once.
"""

import logging
import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from crawl_ops.storage.records.fetching import Fetched, LogHead, Mark, Outcome, Record
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.warc import warcinfo_record
from crawl_ops.web.urls import host_of

RESULTS = "fetched"
"""The folder of what each partition fetched, once its logs are packed."""
COMMIT_SECONDS = 2.0
LEASE_SECONDS = 10.0
WARC_BYTES = 256 * 2**20
_URGENT_SECONDS = 0.25
_BUFFER_BYTES = 16 * 2**20
_PREFIX = 8

log = logging.getLogger(__name__)
CommitListener = Callable[[int, list[Outcome]], None]
"""Is called with the number and outcomes of each committed log.

That includes the logs of earlier attempts, which may have died before they could tell.
"""


class Superseded(Exception):
    """Another attempt has taken the partition."""


class FetchLog:
    """One attempt's writer of a partition's logs: `claim`, then `add` and `keep_alive`, then `end` and `pack`."""

    def __init__(
        self, segment: Segment, part: int, on_commit: CommitListener = lambda _number, _outcomes: None
    ) -> None:
        self._segment, self.part, self._on_commit = segment, part, on_commit
        self._folder, self._result = f"logs/{part:04}", f"{RESULTS}/{part:04}"
        self._next = self._pages = 0
        self._committed = (0.0, 0.0)
        self._urgent = False
        self._records = bytearray()
        self.pending = Fetched()
        self.waiting: Callable[[], int] = lambda: 0
        """Counts the URLs that the partition knows of and has not fetched, for showing its progress."""
        self.guests: set[str] = set()
        """Hosts that are asked only for what pages need. Nothing is logged of them, as their rows are not ours."""

    def result(self) -> Fetched | None:
        """Returns what the partition fetched, or None until its logs are packed."""
        return self._segment.find(self._result, Fetched)

    def progress(self) -> tuple[int, int]:
        """Returns the number of pages that all attempts have committed, and about how many more URLs are known."""
        with suppress(FileNotFoundError):
            if numbers := self._segment.numbers(self._folder):
                head = self._head(numbers[-1])
                return head.pages, head.waiting
        result = self.result()
        return sum(outcome.status == "fetched" for outcome in result.outcomes) if result else 0, 0

    def claim(self) -> Fetched | None:
        """Waits to own the partition, and returns the work done before; None if there is nothing left to fetch."""
        watched, since = -1, 0.0
        while not self._segment.has(self._result):
            with suppress(Superseded, FileNotFoundError):
                last = max(self._segment.numbers(self._folder), default=-1)
                head = self._head(last) if last >= 0 else None
                if head and head.mark == "ended":
                    self._work_before(last)
                    return None
                if last != watched:
                    if watched < 0:
                        log.info("Another attempt has worked on this partition; taking over once it has stopped")
                    watched, since = last, time.monotonic()
                if head is None or _has_left(head) or time.monotonic() - since > LEASE_SECONDS:
                    self._next, self._pages = last + 1, head.pages if head else 0
                    self.pending, self._records = Fetched(), bytearray()
                    self.commit()
                    return self._work_before(last + 1)
            time.sleep(0.2)
        return None

    @property
    def took_over(self) -> bool:
        """Whether an earlier attempt had left logs. Ask straight after `claim`."""
        return self._next > 1

    def add(self, outcome: Outcome | None, record: bytes) -> None:
        """Buffers a WARC record, which may be empty, and any outcome that goes with it, for the next commit."""
        if outcome:
            outcome.record = Record("", len(self._records), len(record)) if record else None
            self.pending.outcomes.append(outcome)
            self._pages += outcome.status == "fetched"
        self._records += record

    def hurry(self) -> None:
        """Brings the next commit forward, for news that a successor must have to stay polite."""
        self._urgent = True

    def keep_alive(self) -> None:
        """Commits if that is due. It returns only while this attempt may start requests, or raises Superseded."""
        if self._age() > (_URGENT_SECONDS if self._urgent else COMMIT_SECONDS) or len(self._records) > _BUFFER_BYTES:
            self.commit()
        while self._age() > LEASE_SECONDS - COMMIT_SECONDS:
            self.commit()

    def commit(self, mark: Mark = "working") -> None:
        """Writes what is buffered as the next log. Raises Superseded if another attempt has taken the partition."""
        started = time.monotonic(), time.time()
        if self.guests:
            self._forget_guests()
        head = msgspec.msgpack.encode(
            LogHead(mark, this_machine(), os.getpid(), self._pages, len(self._records), self.pending, self.waiting())
        )
        content = [len(head).to_bytes(_PREFIX), head, bytes(self._records)]
        # A finished partition's logs are deleted, which frees their numbers: so look for its result too.
        if not self._segment.files.commit(self._name(self._next), content) or self._segment.has(self._result):
            raise Superseded
        self._segment.check_not_pruned()
        self._on_commit(self._next, self.pending.outcomes)
        self._next, self._committed, self._urgent = self._next + 1, started, False
        self.pending, self._records = Fetched(), bytearray()

    def end(self) -> None:
        """Commits the rest, and marks the partition as ended.

        The last log holds only the `warcinfo` record, so that every attempt packs the very same bytes.
        """
        self.commit()
        self._records += warcinfo_record(time.time())
        self.commit("ended")

    def pack(self) -> Fetched:
        """Turns the logs of an ended partition into a few large WARC files and one result."""
        if (result := self.result()) is None:
            try:
                result = self._segment.agree(self._result, self._pack())
            except FileNotFoundError:
                result = self._segment.load(self._result, Fetched)  # Another attempt has packed and removed them.
        with suppress(OSError):
            self._segment.delete(self._folder)
        return result

    def _forget_guests(self) -> None:
        for by_origin in (self.pending.robots, self.pending.troubles):
            for origin in [origin for origin in by_origin if host_of(origin) in self.guests]:
                del by_origin[origin]
        self.pending.clocks = {host: clock for host, clock in self.pending.clocks.items() if host not in self.guests}

    def _pack(self) -> Fetched:
        last = max(self._segment.numbers(self._folder), default=0)
        warcinfo = self._body(last)
        result, size = Fetched(), WARC_BYTES
        groups: dict[str, list[int]] = {}
        for number in range(last):
            head = self._head(number)
            if head.warc_bytes:
                if size >= WARC_BYTES:
                    name, size = f"warc/{self.part:04}-{len(groups):04}.warc.gz", len(warcinfo)
                groups.setdefault(name, []).append(number)
                for outcome in head.fetched.outcomes:
                    if place := outcome.record:
                        outcome.record = Record(f"{self._segment.name}/{name}", size + place.offset, place.length)
                size += head.warc_bytes
            result.extend(head.fetched)
        for name, numbers in groups.items():
            if not self._segment.has(name):
                self._segment.files.commit(self._segment.locate(name), self._archive(warcinfo, numbers))
        if result.cached:
            self._segment.commit(_places_name(self.part), result.cached)
            result.cached = {}
        return result

    def _archive(self, warcinfo: bytes, numbers: list[int]) -> Iterator[bytes]:
        yield warcinfo
        yield from map(self._body, numbers)

    def _work_before(self, stop: int) -> Fetched:
        earlier = Fetched()
        for number in range(stop):
            fetched = self._head(number).fetched
            self._on_commit(number, fetched.outcomes)
            earlier.extend(fetched)
        return earlier

    def _age(self) -> float:
        """Returns the seconds since the last commit.

        The monotonic clock stands still while a laptop sleeps, and the wall clock can be set back.
        """
        return max(time.monotonic() - self._committed[0], time.time() - self._committed[1])

    def _name(self, number: int) -> str:
        return self._segment.locate(f"{self._folder}/{number:08}")

    def _head_length(self, number: int) -> int:
        return int.from_bytes(self._segment.files.read(self._name(number), 0, _PREFIX))

    def _head(self, number: int) -> LogHead:
        content = self._segment.files.read(self._name(number), _PREFIX, self._head_length(number))
        return msgspec.msgpack.decode(content, type=LogHead)

    def _body(self, number: int) -> bytes:
        content = self._segment.files.read(self._name(number))
        return content[_PREFIX + int.from_bytes(content[:_PREFIX]) :]


def cached_places(segment: Segment, part: int) -> dict[str, Record]:
    """Returns, by URL, where the pages of a partition that fetch has parsed are kept."""
    return segment.find(_places_name(part), dict[str, Record]) or {}


def _places_name(part: int) -> str:
    return f"logs/cached/{part:04}"


def this_machine() -> str:
    """Returns a name that is equal only where process ids mean the same: containers may share a host name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').readlink()}"
    except OSError:
        return socket.gethostname()


def _has_left(head: LogHead) -> bool:
    return head.mark == "released" or has_died(head.machine, head.pid)


def has_died(machine: str, pid: int) -> bool:
    """Returns whether a process is known to have ended, which only its own machine can tell."""
    try:
        return machine == this_machine() and psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
