"""Lets fetch go on with the links that it has just found. Without this, a deep site would cost a round per level."""

import heapq
from collections import Counter
from collections.abc import Iterable
from functools import partial

import msgspec

from crawl_ops.fetch.politeness.host_queue import Gate
from crawl_ops.frontier import opic
from crawl_ops.frontier.admission import Admission
from crawl_ops.frontier.source_discovery import first_guesses
from crawl_ops.rounds.ordering_state import order_in
from crawl_ops.stages.fetch.reading import Reader
from crawl_ops.stages.fetch.traps import TrapWatch
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.crawl_db import OPEN, UrlRow
from crawl_ops.storage.records.fetching import Allowance, Entry, FetchList, Outcome
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web.response import Response
from crawl_ops.web.robots import Robots
from crawl_ops.web.sources import address_of, is_source
from crawl_ops.web.urls import host_of

_MOST_CANDIDATES = 100_000
_MOST_OTHER_HOSTS = 10_000


class Continuation:
    """The fetcher's `Supply` of new links, and the `Backlog` that `Stragglers` asks.

    It hands out a host's links in waves, best first, by update's rules and within generate's allowances.
    """

    def __init__(
        self,
        crawl: Crawl,
        segment: Segment,
        fetch_list: FetchList,
        earlier: list[Outcome],
        fetch_log: FetchLog,
        reader: Reader,
        gates: dict[str, dict[str, Gate]],
    ) -> None:
        """`gates` holds each host's robots.txt rules by origin, and the host queues add to it as they learn more."""
        self._gates, self._guessed = gates, set[str]()
        self._tables, self._epoch, self._settings = crawl.tables, segment.plan.seed_epoch, segment.settings.fetch
        self._admission = Admission(crawl.tables, segment.settings, self._epoch)
        self._order, self._cutoff, self._reader = order_in(crawl, segment), fetch_list.cutoff, reader
        self.traps = TrapWatch(crawl.tables, segment.settings.skip_traps)
        self._unjudged: set[str] = set()
        self._other_hosts: dict[str, Entry | None] = {}
        """The first link to each, until it has been judged."""
        self._others_admitted = 0
        self._priorities: dict[str, int] = {}
        self._left = Allowance(fetch_list.allowance.urls, fetch_list.allowance.pages)
        self._host_left = {host.host: Allowance(host.allowance.urls, host.allowance.pages) for host in fetch_list.hosts}
        self._taken: set[str] = set()
        self._found: dict[str, dict[str, Entry]] = {host: {} for host in self._host_left}
        self._candidates = 0
        self._unsettled = Counter[str]()
        self._unread = Counter[str]()
        """The pages of each host whose links are awaited. They count as unsettled."""
        self._starved: set[str] = set()
        """The hosts that have nothing to do until then."""
        for host in fetch_list.hosts:
            self._take(host.entries)
        self._take(outcome.entry for outcome in earlier if outcome.entry.url not in self._taken)
        for outcome in earlier:
            self._settle(outcome)
        fetch_log.waiting = lambda: self._unsettled.total() - self._unread.total() + self._candidates

    def learn(self, outcome: Outcome, response: Response | None) -> set[str]:
        source = outcome.entry
        self._settle(outcome)
        if is_source(source.url):
            return set()
        # The answer to a revisit may be a notice, so parse judges it before its links are followed.
        is_unjudged, has_room = source.free or source.url in self._unjudged, self._pages_left(host_of(source.url)) > 0
        # Only its destination can tell a page that has moved from one behind a login.
        if outcome.target and is_unjudged and outcome.target not in self._taken:
            self._unjudged.add(outcome.target)
        if outcome.target and has_room:
            if source.seed and not is_unjudged:
                self._admission.add_root(outcome.target)
            return self._gather([opic.redirected_entry(source, outcome.target, outcome.target_spelling)])
        if not (response and outcome.has_body):
            return set()
        self.traps.look_at(source, response, partial(self._links_in, source, response))
        goes_on = has_room and not is_unjudged and self._candidates < _MOST_CANDIDATES
        if self._reader.submit(source, response, goes_on) and goes_on:
            self._unread[host_of(source.url)] += 1
            self._unsettled[host_of(source.url)] += 1
        return set()

    @property
    def is_busy(self) -> bool:
        return self._reader.is_busy

    @property
    def is_behind(self) -> bool:
        return self._reader.is_behind

    @property
    def is_awaited(self) -> bool:
        return bool(self._starved) or self.is_behind

    def poll(self, seconds: float) -> set[str]:
        hosts = set()
        for source, entries in self._reader.collect(seconds, bool(self._starved)):
            _count_down(self._unread, host := host_of(source.url))
            _count_down(self._unsettled, host)
            hosts |= self._gather(entries)
            if host in self._starved and host not in self._unread:
                self._starved.remove(host)
                hosts.add(host)
        return hosts

    def _links_in(self, source: Entry, response: Response) -> list[str]:
        return [entry.url for entry in self._reader.read_now(source, response, links_only=True).entries]

    def _gather(self, entries: list[Entry]) -> set[str]:
        hosts = set()
        for entry in entries:
            if entry.url in self._taken or entry.trapped or entry.is_asset or is_source(entry.url):
                continue
            if (found := self._found.get(host := host_of(entry.url))) is None:
                if len(self._other_hosts) < _MOST_OTHER_HOSTS:
                    self._other_hosts.setdefault(host, entry)
                continue
            if (known := found.setdefault(entry.url, entry)) is entry:
                self._candidates += 1
            else:
                known.absorb(entry)
                self._priorities.pop(entry.url, None)
            hosts.add(host)
        return hosts

    def has_more(self, host: str) -> bool:
        return min(self._left.urls, self._host_left[host].urls) <= 0

    def is_reading(self, host: str) -> bool:
        return host in self._unread

    def other_hosts(self) -> int:
        if unjudged := {entry.url: entry for entry in self._other_hosts.values() if entry}:
            self._others_admitted += sum(1 for _ in self._admitted(unjudged))
            self._other_hosts = dict.fromkeys(self._other_hosts)
        return self._others_admitted

    def more(self, host: str) -> list[Entry]:
        most = self._pages_left(host)
        if host in self._unread:
            self._starved.add(host)
        if most <= 0 or host in self._unread:
            return []
        wave = self._links(host, most) or self._guesses(host)
        self._take(wave)
        return wave

    def _guesses(self, host: str) -> list[Entry]:
        """Tries /sitemap.xml once the links run out, so that a site without one costs no further round."""
        gates = self._gates[host].items()
        sites = {origin: gate for origin, gate in gates if isinstance(gate, Robots) and origin not in self._guessed}
        self._guessed.update(sites)
        guesses = first_guesses(self._tables, sites, self._admission)
        return [guess for guess in guesses if self._taken.isdisjoint((guess.url, address_of(guess.url)))]

    def _links(self, host: str, most: int) -> list[Entry]:
        # The first host to run dry must leave some for the others.
        busy = len(self._unsettled) - (host in self._unsettled)
        most = min(most, max(1, min(self._left.urls, self._left.pages) // (busy + 1)))
        if self._order.dives:
            most = min(most, self._settings.connections)
        found, wave = self._found[host], list[Entry]()
        while found and not wave:
            best = heapq.nsmallest(most, found.values(), key=self._priority)
            best = [entry for entry in best if not entry.deferred] or best
            if self._cutoff is not None and not (best := [e for e in best if self._priority(e) <= self._cutoff]):
                break
            self._candidates -= len(best)
            wave = list(self._admitted({entry.url: found.pop(entry.url) for entry in best}))
        return wave

    def _priority(self, entry: Entry) -> int:
        if entry.url not in self._priorities:
            self._priorities[entry.url] = self._order.priority(entry.url, entry)
        return self._priorities[entry.url]

    def _admitted(self, found: dict[str, Entry]) -> Iterable[Entry]:
        rows = get_records(self._tables, "urls", [url_key(url) for url in found], UrlRow)
        self._admission.look_up(found)
        for url, link in found.items():
            entry = msgspec.structs.replace(link)
            if row := rows.get(url):
                # A queued URL that generate passed over must keep its place: its site may be put off.
                # Where the crawl dives, a better link to it is worth that risk.
                if row.status not in OPEN or (row.priority is not None and not self._order.dives):
                    continue
                entry.absorb(row.entry(url, self._epoch))
            if not self._admission.refusal(url, entry.depth, entry.hops, entry.seed):
                yield entry

    def _pages_left(self, host: str) -> int:
        return min(self._left.urls, self._left.pages, self._host_left[host].urls, self._host_left[host].pages)

    def _take(self, entries: Iterable[Entry]) -> None:
        for entry in entries:
            host = host_of(entry.url)
            self._taken.add(entry.url)
            self._unsettled[host] += 1
            for left in (self._left, self._host_left[host]):
                left.urls -= 1
                left.pages -= not entry.free

    def _settle(self, outcome: Outcome) -> None:
        host = host_of(outcome.entry.url)
        _count_down(self._unsettled, host)
        if outcome.status != "fetched" and not outcome.entry.free:
            self._left.pages += 1
            self._host_left[host].pages += 1


def _count_down(counts: Counter[str], host: str) -> None:
    counts[host] -= 1
    if not counts[host]:
        del counts[host]
