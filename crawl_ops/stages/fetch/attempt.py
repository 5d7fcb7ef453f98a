"""One attempt at a partition: its hosts as the crawl db and earlier attempts left them, put to the fetcher."""

import math
import time
from collections.abc import Collection
from contextlib import closing
from functools import cache

from crawl_ops.content.parsers import type_test
from crawl_ops.fetch.fetcher import Fetcher
from crawl_ops.fetch.politeness.delays import Politeness
from crawl_ops.fetch.politeness.host_queue import Gate, Group, HostQueue, LastRules
from crawl_ops.fetch.politeness.leases import Leases
from crawl_ops.fetch.transports.router import Router
from crawl_ops.frontier.partitions import assign_groups
from crawl_ops.rounds.clock_setback import rewind_clock
from crawl_ops.rounds.disk_space import DiskSpace
from crawl_ops.rounds.pausing import is_paused_by_user
from crawl_ops.stages.fetch.continuation import Continuation
from crawl_ops.stages.fetch.deep_web import Exploration
from crawl_ops.stages.fetch.reading import Reader
from crawl_ops.stages.fetch.sessions import visitor_for
from crawl_ops.stages.fetch.stragglers import Stragglers
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.crawl_db import HostRow
from crawl_ops.storage.records.fetching import Allowance, Fetched, FetchList, HostClock, HostList, RobotsFile
from crawl_ops.storage.records.rounds import Plan
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web import robots
from crawl_ops.web.robots import Robots
from crawl_ops.web.urls import host_of, origin_of

ROBOTS_SECONDS = 86400


def run_attempt(
    crawl: Crawl,
    segment: Segment,
    fetch_list: FetchList,
    fetch_log: FetchLog,
    earlier: Fetched,
    transport: Router,
    processes: int | None,
) -> None:
    """Fetches into `fetch_log` what the `earlier` attempts left of a list, until it is done or must stop."""
    settings = segment.settings
    rows = get_records(crawl.tables, "hosts", [host_key(host.host) for host in fetch_list.hosts], HostRow)
    gates = _known_gates(crawl, segment, rows, fetch_list, earlier)
    if fetch_log.took_over:
        _forget_rules_of_logins(gates, transport)
    settled = {outcome.entry.url for outcome in earlier.outcomes}

    def politeness_by(clock: HostClock) -> Politeness:
        return Politeness(clock, settings.fetch, time.monotonic(), time.time())

    # Another host of a group may have been asked just now, in the last round.
    groups = {
        name: Group(name, politeness_by(HostClock(time.time())))
        for name in {listed.group for listed in fetch_list.hosts if listed.group}
    }
    host_queues = []
    for listed in fetch_list.hosts:
        clock = earlier.clocks.get(listed.host) or rows[listed.host].clock
        rewind_clock(clock, time.time())
        if fetch_log.took_over:
            clock.last_end = time.time()  # The last attempt may have asked just now, and not lived to log it.
            fetch_log.pending.clocks[listed.host] = clock
        politeness = politeness_by(clock)
        for origin, gate in gates.setdefault(listed.host, {}).items():
            if isinstance(gate, Robots):
                politeness.set_crawl_delay(origin, gate.crawl_delay)
        host_queues.append(HostQueue(listed.host, politeness, gates[listed.host], groups.get(listed.group)))
        host_queues[-1].last_rules = _last_rules(crawl, rows[listed.host], gates[listed.host], settings.revisit.grace)
        if settings.check_links:
            seen = (origin for origin, site in rows[listed.host].sites.items() if site.first_seen)
            host_queues[-1].answered = {*seen, *gates[listed.host]}
        host_queues[-1].add(entry for entry in listed.entries if entry.url not in settled)

    @cache
    def may_be_private(host: str) -> bool:
        row = rows.get(host) or get_records(crawl.tables, "hosts", [host_key(host)], HostRow).get(host)
        return settings.fetch.allow_private or (row is not None and row.named_epoch == segment.plan.seed_epoch)

    def new_queue(host: str) -> HostQueue:
        assign_groups([listed := HostList(host, [], Allowance(0, 0))], settings.fetch)
        if listed.group and listed.group not in groups:
            groups[listed.group] = Group(listed.group, politeness_by(HostClock()))
        row = get_records(crawl.tables, "hosts", [host_key(host)], HostRow).get(host) or HostRow()
        rewind_clock(row.clock, time.time())
        return HostQueue(host, politeness_by(row.clock), {}, groups.get(listed.group))

    reader = Reader(crawl, segment, fetch_log, processes)
    supply: Exploration | Continuation
    if settings.deep_web.enabled:
        supply = Exploration(crawl, segment, fetch_list, rows, earlier.outcomes, reader)
    else:
        supply = Continuation(crawl, segment, fetch_list, earlier.outcomes, fetch_log, reader, gates)
    wants = type_test(settings.fetch.types)
    leases = Leases(crawl.files, crawl.id, [*host_queues, *groups.values()])
    visitor = visitor_for(crawl, segment, rows, earlier, fetch_log, transport)
    fetcher = Fetcher(
        host_queues, settings, wants, transport, fetch_log, leases, supply, may_be_private, visitor, new_queue
    )
    stragglers = Stragglers(segment, fetch_log.part, host_queues, supply)
    with closing(reader), leases:
        fetcher.run(settings.round.time_limit, StopCheck(crawl, segment.plan), stragglers.should_stop)
    reader.flush()
    stragglers.publish_backlog()
    if isinstance(supply, Continuation):
        fetch_log.pending.traps = supply.traps.learnt


def _known_gates(
    crawl: Crawl, segment: Segment, rows: dict[str, HostRow], fetch_list: FetchList, earlier: Fetched
) -> dict[str, dict[str, Gate]]:
    """Returns by host and origin the robots.txt rules that are fresh, and None for a site that is put off."""
    listed = {origin_of(entry.url) for host in fetch_list.hosts for entry in host.entries}
    sites = {origin: site for row in rows.values() for origin, site in row.sites.items()}
    sound = [url_key(origin) for origin, site in sites.items() if not site.trouble]
    files = get_records(crawl.tables, "robots", sound, RobotsFile) | earlier.robots
    fresh_since = time.time() - ROBOTS_SECONDS
    # Whoever asks for a revisit expects the site as it is now, rules included.
    if (revisit := segment.plan.totals.revisit) and revisit.kind != "scheduled":
        fresh_since = max(fresh_since, revisit.at)
    gates: dict[str, dict[str, Gate]] = {}
    for origin, file in files.items():
        # An empty one may be the answer to a request that had no credentials yet.
        is_in_doubt = not file.body and segment.settings.fetch.credentials and origin not in earlier.robots
        if fresh_since <= file.fetched_at <= time.time() and not is_in_doubt:
            gates.setdefault(host_of(origin), {})[origin] = Robots(file.body, segment.settings.fetch.agent)
    put_off = [origin for origin, site in sites.items() if site.trouble_until > time.time() and origin not in listed]
    for origin in (*put_off, *earlier.troubles):
        gates.setdefault(host_of(origin), {})[origin] = None
    return gates


def _forget_rules_of_logins(gates: dict[str, dict[str, Gate]], transport: Router) -> None:
    """An earlier attempt may have failed because robots.txt disallowed a login, and the owner have mended it since."""
    for known in gates.values():
        for origin, gate in list(known.items()):
            if gate and (credentials := transport.credentials_for(f"{origin}/")) and credentials.form:
                del known[origin]


def _last_rules(crawl: Crawl, host: HostRow, known: Collection[str], grace: float) -> dict[str, LastRules]:
    """Returns, by origin, the rules to fall back on for the sites whose robots.txt must be read again."""
    stale = [url_key(origin) for origin in host.sites if origin not in known]
    files = get_records(crawl.tables, "robots", stale, RobotsFile) if stale and host.pages else {}
    return {
        origin: LastRules(file, is_out=bool((outage := host.sites[origin].outage) and not outage.is_believed))
        for origin, file in files.items()
        if file.body and not robots.is_html(file.body) and time.time() - (file.missed_since or math.inf) < grace
    }


class StopCheck:
    """Says why the round should end early, if it should. It asks the store once a second."""

    def __init__(self, crawl: Crawl, plan: Plan) -> None:
        self._crawl, self._plan = crawl, plan
        self._revision, self._due = plan.revision, 0.0
        self._reason: str | None = None
        self._disk_space = DiskSpace(crawl)

    def __call__(self) -> str | None:
        if time.monotonic() >= self._due:
            self._crawl.check_not_deleted()
            self._reason = self._reason or self._look()
            self._due = time.monotonic() + 1
        return self._reason

    def _look(self) -> str | None:
        if is_paused_by_user(self._crawl):
            return "The crawl is paused"
        self._disk_space.refresh()
        if lack := self._disk_space.lack:
            return f"The crawl is paused, as {lack}"
        if self._disk_space.may_run_out:
            return "The disk may have no room to process more in one round"
        while newer := self._crawl.find_revision(self._revision + 1):
            self._revision = newer.number
            # Someone who slows a crawl down or narrows it means now, not after this round.
            if (newer.settings, newer.seed_epoch) != (self._plan.settings, self._plan.seed_epoch):
                return "The settings have changed"
        return None
