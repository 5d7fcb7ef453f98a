"""What follows from an ended request: an outcome, another try, a site's rules, or a rest for its host."""

import logging
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Protocol

from crawl_ops.fetch.browser.rendering import Rendering
from crawl_ops.fetch.conditions import validators_of
from crawl_ops.fetch.doubled_slashes import Answer, is_better, other_form
from crawl_ops.fetch.link_checks import check_verdict
from crawl_ops.fetch.obstacles import challenge_verdict, obstacle_in, with_obstacle
from crawl_ops.fetch.outcomes import Verdict, judge
from crawl_ops.fetch.politeness import backoff
from crawl_ops.fetch.politeness.host_queue import HostQueue, Job, RobotsJob
from crawl_ops.fetch.politeness.resource_job import ResourceJob
from crawl_ops.fetch.transfer import Transfer
from crawl_ops.settings.model import FetchSettings
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.fetching import NOT_MODIFIED, UNFILLED, Entry, Outcome, RobotsFile
from crawl_ops.storage.warc import response_record, revisit_record
from crawl_ops.web import opt_outs, robots
from crawl_ops.web.response import Response, server_time
from crawl_ops.web.sources import is_guess
from crawl_ops.web.urls import host_of, is_ftp, origin_of

TRIES = 3
BACK_OFF_SECONDS = 2.0
NO_RULES = "robots.txt could not be read"
_ROBOTS_REDIRECTS = 5
_USUAL_BYTES = 2**20
_UNREACHABLE = ("network", "timeout", "tls")
_GATEWAY_ERRORS = (502, 503, 504)

log = logging.getLogger(__name__)


class Supply(Protocol):
    """Where more URLs come from when a host's list runs dry."""

    @property
    def is_busy(self) -> bool:
        """Whether pages are still being read, so that `poll` must be called."""

    @property
    def is_behind(self) -> bool:
        """Whether so many pages wait to be read that no more should be fetched for now."""

    @property
    def is_awaited(self) -> bool:
        """Whether any host is idle until pages have been read."""

    def learn(self, outcome: Outcome, response: Response | None) -> Iterable[str]:
        """Takes in a URL's outcome, and returns the hosts that there may now be more URLs for."""

    def poll(self, seconds: float) -> Collection[str]:
        """Waits at most `seconds` for pages to be read, and returns the hosts that there may now be more URLs for."""

    def more(self, host: str) -> list[Entry]:
        """Returns further URLs to fetch from a host in this round, if there are any."""


class Results:
    """Acts on ended requests, and writes them to the fetch log. It calls `wake` for a host that has new work."""

    def __init__(
        self,
        host_queues: dict[str, HostQueue],
        settings: FetchSettings,
        fetch_log: FetchLog,
        supply: Supply,
        wake: Callable[[HostQueue], None],
        rendering: Rendering,
        holds_back: Callable[[Answer], bool],
    ) -> None:
        """`holds_back` is shown each answer that is about to be settled, and says whether it has taken it over."""
        self._holds_back = holds_back
        self._host_queues, self._settings, self._log = host_queues, settings, fetch_log
        self._supply, self._wake, self._rendering = supply, wake, rendering
        self._broken: set[str] = set()
        """What rendered pages have asked for in vain, through all its tries."""
        self._to_retry: dict[str, Outcome] = {}
        self._first_answers: dict[str, Answer] = {}
        """The first answer of each URL whose other form is being asked for."""
        self.progressed = False

    def take_in(self, host_queue: HostQueue, job: Entry | RobotsJob, transfer: Transfer, seconds: float) -> None:
        """Judges and archives a transfer that took `seconds`, and then retries its job or settles it."""
        job.tries += 1
        if not transfer.failure:
            host_queue.answers, host_queue.answered_at = host_queue.answers + 1, time.monotonic()
        # An outcome has the very time of its WARC record, which holds microseconds.
        verdict, now = judge(transfer, self._settings), round(time.time(), 6)
        if isinstance(job, Entry):
            verdict = with_obstacle(
                check_verdict(verdict, transfer) if job.is_check else verdict, job, transfer.response
            )
        elif obstacle_in(transfer.response) == "challenge":
            verdict = replace(challenge_verdict(verdict, transfer.response), puts_off=True)
        self._note_health(host_queue, job, transfer, verdict, seconds)
        record = _warc_record(job, transfer, now)
        retrying = verdict.is_transient and self._back_off(host_queue, job, transfer.response)
        if retrying:
            log.info("Trying %s again: %s", job.url, verdict.reason)
        if isinstance(job, RobotsJob):
            self._log.add(None, record)
            job.reason = verdict.reason
            if not retrying:
                self._read_robots(job, transfer, verdict)
        elif retrying:
            self.progressed = True
            self._log.add(None, record)
            reason = f"{verdict.reason}, at try {job.tries} of {TRIES}"
            self._to_retry[job.url] = Outcome(job, "unfetched", reason, now, "", transfer.response.status or None)
        elif verdict.puts_off and not is_guess(job.url):
            self._to_retry.pop(job.url, None)
            self.put_site_off(origin_of(job.url), verdict.reason)
        else:
            self._conclude(Answer(job, verdict, transfer, record, now))

    def take_resource(self, host_queue: HostQueue, job: ResourceJob, transfer: Transfer, seconds: float) -> None:
        """Does as `take_in` for a rendered page's request. One that fails for every page slows none but the first."""
        job.tries, job.is_in_flight, path = job.tries + 1, False, job.url.partition("?")[0]
        if not transfer.failure:
            host_queue.answers, host_queue.answered_at = host_queue.answers + 1, time.monotonic()
        verdict = judge(transfer, self._settings)
        self._rendering.archive_resource(job, transfer)
        if path not in self._broken:
            self._note_health(host_queue, job, transfer, verdict, seconds)
        if not job.is_retried or path in self._broken:
            job.tries = TRIES
        if verdict.is_transient and self._back_off(host_queue, job, transfer.response):
            return
        (self._broken.add if verdict.is_transient else self._broken.discard)(path)
        self._rendering.take_resource(job, verdict, transfer)

    def carry_over(self) -> None:
        """Logs the tries of the URLs that are still unsettled when the fetch ends, for a later round to go on from."""
        for outcome in self._to_retry.values():
            self._log.add(outcome, b"")
        for answer in self._first_answers.values():
            self._log.add(None, answer.record)

    def _note_health(
        self, host_queue: HostQueue, job: Job, transfer: Transfer, verdict: Verdict, seconds: float
    ) -> None:
        response, politeness, delay = transfer.response, host_queue.politeness, host_queue.politeness.delay
        host_queue.is_silent = transfer.failure is not None and transfer.failure.kind == "timeout"
        if isinstance(job, RobotsJob) or is_guess(job.url):
            return
        is_absent = not response.status or (response.status in _GATEWAY_ERRORS and not response.header("retry-after"))
        host_queue.note_end_of(job.url, verdict.is_transient and is_absent)
        # One broken page says little of its host, however often it is tried.
        if verdict.is_transient and job.tries == 1:
            backoff.note_failure(politeness.clock)
        elif not (verdict.is_transient or transfer.failure) and len(response.body) < _USUAL_BYTES:
            backoff.note_answer(politeness.clock, seconds)
        if politeness.delay > delay:
            log.info("%s is slow or failing, so its delay is now %.2g s", host_queue.host, politeness.delay)

    def _back_off(self, host_queue: HostQueue, job: Job, response: Response) -> bool:
        """Heeds any wait that the host asks for, and queues a retry if the job has one left. Returns whether it did."""
        now, wall = time.monotonic(), time.time()
        asked = response.retry_after(wall)
        wait = BACK_OFF_SECONDS * 2 ** (job.tries - 1) if asked is None else asked
        if asked is not None or response.status == 429:
            host_queue.politeness.silence(wait, now, wall)
            self._log.hurry()
        if again := job.tries < TRIES and not is_guess(job.url):
            host_queue.retry(job, now + min(wait, self._settings.max_wait if asked else wait))
        return again

    def _read_robots(self, job: RobotsJob, transfer: Transfer, verdict: Verdict) -> None:
        host_queue, response, failure = self._host_queues[host_of(job.origin)], transfer.response, transfer.failure
        self._wake(host_queue)
        if verdict.target and job.hops < _ROBOTS_REDIRECTS:
            asked = self._host_queues.get(host_of(verdict.target), host_queue)
            asked.add_first(RobotsJob(job.origin, verdict.target_spelling or verdict.target, job.hops + 1))
            self._wake(asked)
        elif failure and failure.kind == "private" and not job.hops:
            host_queue.open_gate(job.origin, verdict)
        elif failure and failure.kind in _UNREACHABLE and not job.hops and host_queue.is_only_linked(job.origin):
            host_queue.open_gate(job.origin, verdict)  # A link to a site that is no more is what a check must find.
        elif verdict.is_transient or verdict.puts_off or (failure and failure.kind != "size"):
            self.put_site_off(job.origin, f"{NO_RULES}: {verdict.reason}")
        else:
            body = response.body[: robots.MAX_BYTES + 1] if response.ok else b""
            file, last = RobotsFile(time.time(), body), host_queue.last_rules.get(job.origin)
            if last and (robots.is_html(body) or (last.is_out and not body)):
                file = RobotsFile(file.fetched_at, last.file.body, last.file.missed_since or file.fetched_at)
            rules = robots.Robots(file.body, self._settings.agent)
            self._log.pending.robots[job.origin] = file
            host_queue.politeness.set_crawl_delay(job.origin, rules.crawl_delay)
            self._log.pending.clocks[host_queue.host] = host_queue.politeness.clock
            host_queue.open_gate(job.origin, rules)
            if rules.crawl_delay > self._settings.delay:
                log.info("%s asks for a Crawl-delay of %g s", job.origin, rules.crawl_delay)
                self._log.hurry()

    def put_site_off(self, origin: str, reason: str) -> None:
        """Leaves an origin's remaining URLs for another round, and records why."""
        log.info("%s is put off: %s", origin, reason)
        self._log.pending.troubles[origin] = reason
        self._host_queues[host_of(origin)].open_gate(origin, None)
        self._wake(self._host_queues[host_of(origin)])

    def refuse(self, entry: Entry | ResourceJob, verdict: Verdict) -> None:
        """Settles a URL that is not to be requested."""
        if isinstance(entry, ResourceJob):
            self._rendering.take_resource(entry, verdict)
            return
        entry.obstacle = ""
        self._conclude(Answer(entry, verdict, None, b"", time.time()))

    def _conclude(self, answer: Answer) -> None:
        url = answer.entry.url
        if first := self._first_answers.pop(url, None):
            answer, dropped = (answer, first) if is_better(answer, first) else (first, answer)
            self._log.add(None, dropped.record)
        elif other := other_form(answer):
            self._first_answers[url] = answer
            self._host_queues[host_of(url)].add_first(other)
            return
        self._rendering.take_in(answer, self._settle)

    def _settle(self, answer: Answer) -> None:
        if self._holds_back(answer):
            return
        entry, verdict, transfer, record, at, unloaded = answer
        reason = (
            f"{verdict.reason}, after {entry.tries} tries"
            if verdict.is_transient and entry.tries > 1
            else verdict.reason
        )
        outcome = Outcome(entry, verdict.status, reason, at, verdict.setting, target=verdict.target)
        outcome.target_spelling = verdict.target_spelling
        if transfer:
            response = transfer.response
            outcome.http_status, outcome.size = response.status or None, len(response.body) if record else 0
            outcome.is_rendered, outcome.unloaded = response.is_rendered, list(unloaded)
            # A 304 must mean that the page is unchanged, so one that scripts build is always asked for whole.
            if outcome.has_body and not (entry.obstacle in UNFILLED or response.is_rendered):
                outcome.validators = validators_of(response, entry.validators)
            if response.status == NOT_MODIFIED:
                outcome.opt_out_headers = [each for each in response.headers if each[0].lower() in opt_outs.HEADERS]
            # A server may date its answer when it ends, and what it says may be as old as the request.
            outcome.server_time = (server_time(response) or outcome.at) - max(0, outcome.at - transfer.started_at)
        log.info("%s %s (%s)", verdict.status, entry.address, reason)
        self.progressed = True
        self._to_retry.pop(entry.url, None)
        self._log.add(outcome, record)
        for host in self._supply.learn(outcome, transfer.response if transfer else None):
            self._wake(self._host_queues[host])


def _warc_record(job: Job, transfer: Transfer, at: float) -> bytes:
    """Returns what is archived of a transfer: nothing if it failed, but for the start of a long robots.txt."""
    response, failure = transfer.response, transfer.failure
    if (failure and not (isinstance(job, RobotsJob) and failure.kind == "size")) or (
        isinstance(job, Entry) and job.is_check
    ):
        return b""
    if isinstance(job, Entry) and job.validators and response.status == NOT_MODIFIED and not is_ftp(transfer.url):
        return revisit_record(transfer.url, job.validators, at, transfer.address)
    return response_record(transfer.url, response, at, transfer.address)
