"""The fetch loop, which works through all of one partition's hosts at once, each at its own pace."""

import logging
import time
from collections.abc import Callable
from contextlib import closing

from crawl_ops.fetch.browser.rendering import Rendering
from crawl_ops.fetch.conditions import conditional_headers
from crawl_ops.fetch.doubled_slashes import Answer
from crawl_ops.fetch.errands import Errands
from crawl_ops.fetch.link_checks import check_transfer
from crawl_ops.fetch.politeness.host_queue import Group, HostHeap, HostQueue, Job, RobotsJob
from crawl_ops.fetch.politeness.leases import TURN_SECONDS, Leases
from crawl_ops.fetch.politeness.resource_job import ResourceJob, is_wanted
from crawl_ops.fetch.results import NO_RULES, Results, Supply
from crawl_ops.fetch.sessions.preferences import isolate_preferences
from crawl_ops.fetch.sessions.steps import Step
from crawl_ops.fetch.sessions.visitor import Visitor
from crawl_ops.fetch.transfer import Transfer, TypeTest
from crawl_ops.fetch.transports.router import Router
from crawl_ops.settings.model import Settings
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.text import iso
from crawl_ops.web import robots
from crawl_ops.web.routes import without_route
from crawl_ops.web.sources import MAX_SOURCE_BYTES, is_source
from crawl_ops.web.urls import host_of

MAX_IN_FLIGHT = 256
_POLL_SECONDS = 0.25
_SHARED_WAIT_SECONDS = 0.003
"""The longest wait for the network while the browser or a parser is busy too."""
_STALL_SECONDS = 5.0
_STOP_GRACE_SECONDS = 5.0
_USUAL_SECONDS = 2.0

log = logging.getLogger(__name__)


class Fetcher:
    """Starts each host's requests when politeness allows, and hands those that end to `Results`.

    `may_be_private` says whether a host may resolve to a private address. `new_queue` makes the queue for a host
    outside the partition, when a rendered page needs something of it.
    """

    def __init__(
        self,
        host_queues: list[HostQueue],
        settings: Settings,
        wants: TypeTest,
        transport: Router,
        fetch_log: FetchLog,
        leases: Leases,
        supply: Supply,
        may_be_private: Callable[[str], bool],
        visitor: Visitor,
        new_queue: Callable[[str], HostQueue],
    ) -> None:
        self._host_queues = {host_queue.host: host_queue for host_queue in host_queues}
        self._settings, self._wants, self._transport = settings.fetch, wants, transport
        self._log, self._supply, self._may_be_private = fetch_log, supply, may_be_private
        self._leases, self._new_queue = leases, new_queue
        self._heap = HostHeap()
        self._rendering = Rendering(settings, transport, fetch_log, self._queue_for, self._heap.wake)
        queues, wake, rendering = self._host_queues, self._heap.wake, self._rendering
        self._results = Results(queues, settings.fetch, fetch_log, supply, wake, rendering, self._holds_back)
        self._errands = Errands(queues, visitor, self._results, rendering, settings.fetch.agent, wake)
        self._flying: dict[Transfer, tuple[HostQueue, Job | Step, float]] = {}
        self._waited = 0.0
        """The total wait for the network. Answers are timed by it, so that our work doesn't make a host look slow."""
        self._polled_at = time.monotonic()
        self._stalled: set[Transfer] = set()
        self._excused: set[str] = set()

    def run(self, time_limit: float, reason_to_stop: Callable[[], str | None], is_held_up: Callable[[], bool]) -> None:
        """Fetches until the queues are empty or `time_limit` seconds have passed, and carries the rest over.

        It stops sooner when `reason_to_stop` gives a reason, or `is_held_up` says that other work waits for slow hosts.
        Raises Superseded if another attempt takes the partition.
        """
        with closing(self._rendering):
            self._fetch(time.monotonic() + time_limit, reason_to_stop, is_held_up)
        self._carry_over()

    def _fetch(self, deadline: float, reason_to_stop: Callable[[], str | None], is_held_up: Callable[[], bool]) -> None:
        for host_queue in self._host_queues.values():
            self._heap.wake(host_queue)
        while ((next_at := self._heap.next_at) is not None or self._is_waiting) and not reason_to_stop():
            self._log.keep_alive()
            now = time.monotonic()
            has_more = next_at is not None or self._supply.is_busy
            goes_on_at = now if self._flying or next_at is None else max(now, next_at)
            # A limit shorter than the delay must not lead to rounds that do nothing, for ever.
            if self._results.progressed and has_more and goes_on_at > deadline:
                log.info("round.time_limit is reached; the rest is carried over")
                self._drain(lambda: not reason_to_stop())
                break
            if self._results.progressed and is_held_up():
                log.info("Only slow hosts are left, and other work is waiting; their URLs are carried over")
                self._drain(lambda: self._may_end_soon() or (self._rendering.is_busy and not reason_to_stop()))
                break
            self._work(now)
        if reason := reason_to_stop():
            log.info("%s; the rest is carried over", reason)
            grace_ends = time.monotonic() + _STOP_GRACE_SECONDS
            self._drain(lambda: time.monotonic() < grace_ends)

    @property
    def _is_waiting(self) -> bool:
        return bool(self._flying) or self._rendering.is_busy or self._supply.is_busy

    @property
    def _has_room(self) -> bool:
        return len(self._flying) < MAX_IN_FLIGHT and not self._supply.is_behind

    def _work(self, now: float) -> None:
        self._serve_due(now)
        if (next_at := self._heap.next_at) is not None and self._has_room:
            self._collect(min(_POLL_SECONDS, next_at - now))
        elif self._is_waiting:
            self._collect(_POLL_SECONDS)

    def _drain(self, go_on: Callable[[], bool]) -> None:
        """Asks for no further page. Those in the browser still get what they ask for, and unread ones go to parse."""
        for host_queue in self._host_queues.values():
            host_queue.is_closed = True
        while (self._flying or self._rendering.is_busy) and go_on():
            self._log.keep_alive()
            if self._rendering.is_busy:
                self._work(time.monotonic())
            else:
                self._renew_leases()
                self._collect(_POLL_SECONDS)

    def _queue_for(self, host: str) -> HostQueue:
        if host not in self._host_queues:
            guest = self._host_queues[host] = self._new_queue(host)
            guest.is_guest = True
            self._log.guests.add(host)
            for target in (guest, guest.group) if guest.group else (guest,):
                self._leases.add_guest(target)
        return self._host_queues[host]

    def _renew_leases(self) -> None:
        for target in self._leases.renew():
            self._heap.wake(target)
            if isinstance(target, HostQueue):
                self._log.pending.clocks[target.host] = target.politeness.clock

    def _may_end_soon(self) -> bool:
        return any(0 <= time.time() - transfer.started_at < _USUAL_SECONDS for transfer in self._flying)

    def _carry_over(self) -> None:
        for host_queue, *_ in self._flying.values():
            self._note_end(host_queue)
        for host_queue in self._host_queues.values():
            # Back-off is kept for the host as a whole, since a URL's row holds no time.
            if host_queue.next_retry_at and (wait := host_queue.next_retry_at - time.monotonic()) > 0:
                host_queue.politeness.silence(wait, time.monotonic(), time.time())
                self._log.pending.clocks[host_queue.host] = host_queue.politeness.clock
        self._results.carry_over()

    def _serve_due(self, now: float) -> None:
        self._renew_leases()
        while self._has_room and (due := self._heap.pop_due(now)):
            if isinstance(due, Group):
                self._give_turn(due, now)
            else:
                self._serve(due, now, has_turn=due.group is None)
            self._renew_leases()

    def _give_turn(self, group: Group, now: float) -> None:
        if group.politeness.is_full or not group.waiting:
            return
        if group.politeness.ready_at <= now:
            if not self._leases.acquire(group):
                self._await_lease(group, now)
                return
            host_queue = group.waiting.popleft()
            host_queue.awaits_turn = False
            self._serve(host_queue, now, has_turn=True)
        if group.waiting:
            self._heap.wake(group, group.politeness.ready_at)

    def _serve(self, host_queue: HostQueue, now: float, has_turn: bool) -> None:
        politeness = host_queue.politeness
        if politeness.is_full:
            return
        while not (has_job := self._has_job(host_queue, now)) and not politeness.in_flight:
            if not (host_queue.takes_pages and (more := self._supply.more(host_queue.host))):
                break
            host_queue.add(more)
        if not has_job and host_queue.next_retry_at is None:
            return
        if politeness.is_put_off(now):
            until = iso(time.time() + politeness.ready_at - now)
            log.info("%s asks for a longer wait than fetch.max_wait, and is put off until %s", host_queue.host, until)
            for job in host_queue.abandon_robots_jobs():
                cause = job.reason or f"it redirects to {host_queue.host}"
                self._results.put_site_off(job.origin, f"{NO_RULES}: {cause}, with a wait until {until}")
            host_queue.refuse_resources(self._results.refuse)
        elif not has_job:
            self._heap.wake(host_queue, max(host_queue.next_retry_at or 0, politeness.ready_at))
        elif politeness.ready_at > now:
            self._heap.wake(host_queue, politeness.ready_at)
        elif not self._leases.acquire(host_queue):
            self._await_lease(host_queue, now)
        elif has_turn:
            self._start(host_queue, host_queue.take())
        elif host_queue.group and not host_queue.awaits_turn:
            host_queue.awaits_turn = True
            host_queue.group.waiting.append(host_queue)
            self._heap.wake(host_queue.group)

    def _has_job(self, host_queue: HostQueue, now: float) -> bool:
        while host_queue.has_job(now, self._results.refuse):
            if not self._errands.intercept(host_queue):
                return True
        return False

    def _holds_back(self, answer: Answer) -> bool:
        return self._errands.holds_back(answer)

    def _await_lease(self, target: HostQueue | Group, now: float) -> None:
        """Keeps the target in the heap, so that the fetch goes on. It is woken sooner when the lease comes."""
        self._heap.wake(target, now + TURN_SECONDS)

    def _start(self, host_queue: HostQueue, job: Job | Step) -> None:
        self._log.keep_alive()
        private = self._may_be_private(host_of(job.url))
        if isinstance(job, ResourceJob) and job.is_cross_site:
            # A page that links have led to must not read a seed on the intranet.
            private = private and self._may_be_private(host_of(job.page))
        if self._leases.have_lapsed:
            host_queue.add_first(job)
            self._heap.wake(host_queue)
            return
        transfer = self._transfer_for(job, private)
        transfer.url = without_route(transfer.url)
        if isinstance(job, ResourceJob):
            job.is_in_flight = True
        elif not isinstance(job, RobotsJob) and transfer.is_redacted:
            isolate_preferences(transfer, job)
        self._flying[transfer] = host_queue, job, self._waited
        host_queue.politeness.started(time.monotonic())
        self._leases.started(host_queue)
        if host_queue.group:
            host_queue.group.politeness.started(time.monotonic())
            self._leases.started(host_queue.group)
        self._transport.start(transfer)
        if not host_queue.politeness.is_full:
            self._heap.wake(host_queue)

    def _transfer_for(self, job: Job | Step, private: bool) -> Transfer:
        if isinstance(job, RobotsJob):
            return Transfer(job.url, private, robots.MAX_BYTES, _any_type)
        if isinstance(job, ResourceJob):
            request = job.headers, job.method, job.body, not job.is_secret, job.is_cross_site
            return Transfer(job.address, private, self._settings.max_bytes, is_wanted, *request)
        if isinstance(job, Step):
            if job.entry:
                return self._transfer_for(job.entry, private)
            # A redacted answer may come to stand for its page.
            wants, method = self._wants if job.is_redacted else _any_type, "GET" if job.form is None else "POST"
            limit = self._settings.max_bytes if job.is_redacted else max(self._settings.max_bytes, robots.MAX_BYTES)
            return Transfer(job.url, private, limit, wants, job.headers, method, job.form or b"", job.is_redacted)
        if job.is_check:
            return check_transfer(job.address, private)
        transfer = Transfer(job.address, private, self._settings.max_bytes, self._wants, conditional_headers(job))
        if is_source(job.url):
            transfer.max_bytes, transfer.wants = max(transfer.max_bytes, MAX_SOURCE_BYTES), _any_type
        return transfer

    def _note_end(self, host_queue: HostQueue) -> None:
        host_queue.politeness.ended(time.monotonic(), time.time())
        self._log.pending.clocks[host_queue.host] = host_queue.politeness.clock
        self._leases.record(host_queue)
        if host_queue.group:
            host_queue.group.politeness.ended(time.monotonic(), time.time())
            self._leases.record(host_queue.group)
            self._heap.wake(host_queue.group)

    def _collect(self, seconds: float) -> None:
        if self._rendering.is_busy:
            self._rendering.renderer.poll(0.001 if self._flying else seconds)
            seconds = min(seconds, _SHARED_WAIT_SECONDS) if self._flying else 0
        if self._supply.is_busy:
            seconds = self._collect_links(seconds)
        if (before := time.monotonic()) - self._polled_at > _STALL_SECONDS:
            self._stalled.update(self._flying)
        ended, self._polled_at = self._transport.poll(seconds), time.monotonic()
        self._waited += self._polled_at - before
        for transfer in ended:
            host_queue, job, waited_before = self._flying.pop(transfer)
            self._note_end(host_queue)
            self._heap.wake(host_queue)
            if self._is_our_fault(transfer):
                host_queue.add_first(job)
            elif isinstance(job, Step):
                self._errands.take_step(host_queue, job, transfer)
            elif isinstance(job, ResourceJob):
                self._errands.note_resource(job, transfer)
                self._results.take_resource(host_queue, job, transfer, self._waited - waited_before)
            elif isinstance(job, Entry):
                self._errands.take_in(host_queue, job, transfer, self._waited - waited_before)
            else:
                self._results.take_in(host_queue, job, transfer, self._waited - waited_before)
                self._leases.record(self._host_queues[host_of(job.origin)])
            # The answer may have asked for a wait: a redirected robots.txt does so for the host that it rules too.
            self._leases.record(host_queue)

    def _collect_links(self, seconds: float) -> float:
        """Wakes the hosts that have new links, and returns how long the network may be waited for."""
        is_awaited = self._supply.is_awaited
        hosts = self._supply.poll(0 if self._flying else max(0, seconds))
        for host in hosts:
            self._heap.wake(self._host_queues[host])
        if hosts or not self._flying:
            return 0
        return min(seconds, _SHARED_WAIT_SECONDS) if is_awaited else seconds

    def _is_our_fault(self, transfer: Transfer) -> bool:
        """Whether a transfer broke while we waited for storage or were frozen. The first time, that costs no try."""
        stalled = transfer in self._stalled
        self._stalled.discard(transfer)
        broke = transfer.failure is not None and transfer.failure.kind in ("timeout", "network")
        if excused := stalled and broke and transfer.method == "GET" and transfer.url not in self._excused:
            self._excused.add(transfer.url)
        return excused


def _any_type(_url: str, _media_type: str) -> bool:
    return True
