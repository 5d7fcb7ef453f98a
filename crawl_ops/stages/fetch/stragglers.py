"""Ends a partition's fetch when the hosts that are still busy hold up far more work than they are doing."""

import time
from statistics import fmean
from typing import Protocol

from crawl_ops.fetch.politeness.host_queue import HostQueue
from crawl_ops.frontier.selection import urls_in
from crawl_ops.storage.segment import Segment

LEAST_SECONDS = 10.0
"""Of fetching, so that slow hosts get on too, and rounds stay worth what they cost to start."""
_TIMES_FASTER = 9
WAIT_EVERY_ROUNDS = 8
_CHECK_SECONDS = 0.25
_FOLDER = "logs/held-up"


class Backlog(Protocol):
    """Tells of the work that is waiting for the next round."""

    def has_more(self, host: str) -> bool:
        """Whether it is the round's size that keeps this host from going on."""

    def is_reading(self, host: str) -> bool:
        """Whether this host waits for the links of its pages to be read."""

    def other_hosts(self) -> int:
        """How many hosts outside the partition have been given work by its links."""


class Stragglers:
    """Compares paces, in requests a second: of the busy hosts, and of those that could go on in a new round."""

    def __init__(self, segment: Segment, part: int, host_queues: list[HostQueue], backlog: Backlog) -> None:
        self._segment, self._part, self._host_queues, self._backlog = segment, part, host_queues, backlog
        self._started = time.monotonic()
        self._due = self._started + LEAST_SECONDS
        most_rounds = segment.settings.max_rounds
        self._is_last_round = bool(most_rounds and segment.plan.totals.fetch_rounds + 1 >= most_rounds)

    def should_stop(self) -> bool:
        """Whether the fetch should end, because a new round would go far faster than the busy hosts."""
        if (now := time.monotonic()) < self._due:
            return False
        self._due = now + _CHECK_SECONDS
        busy = [each for each in self._host_queues if each.is_busy or self._backlog.is_reading(each.host)]
        if any(self._must_wait_for(host_queue) for host_queue in busy if not host_queue.is_silent):
            return False
        pace = sum(host_queue.answers for host_queue in busy) / (now - self._started)
        return self._held_up() + self._held_up_elsewhere() > _TIMES_FASTER * pace

    def publish_backlog(self) -> None:
        """Notes the pace that this ended partition could go on at, in a file's name, which one listing reads."""
        if pace := round(1000 * self._held_up()):
            self._segment.commit(f"{_FOLDER}/{pace}.{self._part}", None)

    def _must_wait_for(self, host_queue: HostQueue) -> bool:
        """The last round has none to carry work over to. And a host that is slower than a round must get on too."""
        waits = self._segment.number % WAIT_EVERY_ROUNDS == 0
        return self._is_last_round or (waits and host_queue.politeness.in_flight > 0 and not host_queue.has_had_a_turn)

    def _held_up(self) -> float:
        idle = (
            host_queue
            for host_queue in self._host_queues
            if host_queue.answers and host_queue.is_done and self._backlog.has_more(host_queue.host)
        )
        known = sum(host_queue.answers / max(0.01, host_queue.answered_at - self._started) for host_queue in idle)
        return known + self._backlog.other_hosts() * urls_in(1, self._segment.settings.fetch.delay)

    def _held_up_elsewhere(self) -> float:
        """The mean and not the sum: a partition that had to wait for a worker is no straggler."""
        return fmean(self._segment.numbers(_FOLDER) or [0]) / 1000
