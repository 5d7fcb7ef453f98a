"""Inject: adds new seeds to the crawl db, puts changed settings in force, and queues what has come due.

It also does the work of a rank, prune or rebuild job, as no other stage writes the tables while it runs.
"""

import logging
import math
from collections.abc import Callable
from functools import partial
from itertools import islice

from msgspec.structs import replace

from crawl_ops.frontier.admission import ADMISSION_SETTINGS
from crawl_ops.frontier.new_seeds import add_new_seeds
from crawl_ops.frontier.queues import due_sites
from crawl_ops.frontier.schedule import SCHEDULE_SETTINGS, Schedule
from crawl_ops.frontier.source_discovery import discover_sources, sitemaps_of
from crawl_ops.jobs.prune import prune_rounds
from crawl_ops.jobs.rank import apply_ranks
from crawl_ops.jobs.rebuild import restore
from crawl_ops.rounds.clock_setback import rewind_host, rewind_url, was_set_back
from crawl_ops.rounds.due import budget_left
from crawl_ops.rounds.handoffs import INJECTED
from crawl_ops.rounds.journal import BATCH_ROWS, working_set, write_once
from crawl_ops.rounds.learning import url_rows
from crawl_ops.rounds.new_parsers import lacked_parser
from crawl_ops.rounds.opening import requeue_causes
from crawl_ops.rounds.ordering_state import order_in
from crawl_ops.rounds.reading_again import read_again, to_read_again
from crawl_ops.rounds.rendering_again import is_to_render_again
from crawl_ops.rounds.stored_seeds import seed_batch
from crawl_ops.stages.inject.deep_web import locate_sites
from crawl_ops.stages.inject.reordering import reorder
from crawl_ops.stages.inject.revisit import WAITING, add_update_pages, queue_pages, queue_sources
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import NO_PAGE, OPEN, HostRow, UrlRow
from crawl_ops.storage.records.fetching import Entry, RobotsFile
from crawl_ops.storage.records.stages import Injected
from crawl_ops.storage.records.totals import Revisit, Spending
from crawl_ops.storage.records.writes import Batch
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import scan_records
from crawl_ops.text import counted
from crawl_ops.web.robots import Robots
from crawl_ops.web.urls import host_of

_SITEMAP_CAUSES = ADMISSION_SETTINGS | {"seeds", "deep_web.enabled", "sitemap discovery"}
_ROBOTS_A_BATCH = 200

log = logging.getLogger(__name__)


class _Injection:
    """Runs long tasks as numbered batches of the journal. A retry goes through the same ones."""

    def __init__(self, crawl: Crawl, segment: Segment) -> None:
        self.crawl, self.segment = crawl, segment
        self.total = Injected(revisit=segment.plan.totals.revisit)

    def run(self, task: Callable[[str], Batch]) -> bool:
        """Applies a task's batches, each from the cursor of the last.

        Returns False if it must wait for a later round.
        """
        total = self.total
        cursor: str | None = ""
        while cursor is not None and cursor != WAITING:
            batch = write_once(self.crawl, self.segment, "inject", total.batches, partial(task, cursor))
            cursor = batch.cursor
            total.batches += 1
            total.queued += batch.change.queued
            total.new_roots += batch.change.new_roots
            total.tally += batch.change.tally
        return cursor is None


def inject(crawl: Crawl, number: int) -> Injected:
    """Brings the crawl db and its queues up to date with a round's plan, and returns the counts of what changed."""
    segment = crawl.segment(number)
    if stored := INJECTED.find(segment):
        crawl.follow_rebuild()
        return stored
    segment.check_not_pruned()
    plan, injection = segment.plan, _Injection(crawl, segment)
    if plan.job and plan.job.kind == "rebuild":
        restore(crawl, plan.job.tables_id)
    before = crawl.segment(number - 1).plan if number > 1 else plan
    causes = requeue_causes(before, plan)
    _put_in_force(injection, causes)
    if number > 1 and was_set_back(crawl.segment(number - 1), plan.started_at):
        log.warning("The clock was set back: pages last seen after what is now the time are due for a revisit")
        injection.run(partial(_rewind_hosts, crawl, segment))
        injection.run(partial(_rewind_urls, crawl, segment))
    injection.total.learnt = reorder(crawl, segment, causes, injection.run)
    injection.run(partial(_wake, crawl, segment, plan.revision != before.revision))
    if segment.settings.deep_web.enabled:
        locate_sites(crawl, segment, causes, plan.revision != before.revision, injection.run)
    if plan.kind == "revisit" and plan.totals.revisit:
        _advance(injection, plan.totals.revisit)
    elif plan.kind == "rank":
        injection.run(partial(apply_ranks, crawl, segment))
    elif plan.kind == "prune":
        injection.total.captured = prune_rounds(crawl, segment, injection.run).captured
    log.info("Round %d of %s is open; %s newly queued", number, crawl.name, counted(injection.total.queued, "URL"))
    return INJECTED.commit(segment, injection.total)


def _put_in_force(injection: _Injection, causes: set[str]) -> None:
    crawl, segment, plan = injection.crawl, injection.segment, injection.segment.plan
    named = {name for revision in plan.seeded_by for name in crawl.revision(revision).named_seeds}
    for name in crawl.revision(plan.revision).seed_files:
        if name in named or "seeds" in causes:
            injection.run(partial(_seed, crawl, segment, name, name in named))
    if injection.total.new_roots and plan.totals.urls.get("skipped"):
        causes.add("seeds")
    if causes:
        log.info("Looking at every known URL again, after a change to: %s", ", ".join(sorted(causes)))
        injection.run(partial(_requeue, crawl, segment, causes))
    if causes & _SITEMAP_CAUSES and segment.settings.sitemaps:
        injection.run(partial(_find_sitemaps, crawl, segment))


def _advance(injection: _Injection, current: Revisit) -> None:
    """Takes a revisit a step on: it queues the sources, and once they have answered, the pages."""
    crawl, segment, total = injection.crawl, injection.segment, injection.total
    if current.phase == "fetching":
        return
    for_sources, in_all = budget_left(segment.settings, segment.plan.totals.spent, segment.plan.started_at)
    if current.kind == "all":
        for_sources = in_all = math.inf
    start = total.queued
    if current.phase == "new":
        injection.run(partial(add_update_pages, crawl, segment))
        injection.run(lambda at: queue_sources(crawl, segment, for_sources - (total.queued - start), at))
    sources = total.queued - start
    done = injection.run(lambda at: queue_pages(crawl, segment, in_all - (total.queued - start), at))
    total.revisit = replace(current, phase="fetching" if done else "asking")
    total.spent = Spending(segment.plan.started_at, sources, total.queued - start - sources)


def _seed(crawl: Crawl, segment: Segment, name: str, named_now: bool, cursor: str) -> Batch:
    """Adds a batch of a seed file to the crawl db. Seeds that are `named_now` and gave no page are tried again."""
    seeds, offset = seed_batch(crawl, name, int(cursor or 0))
    db = working_set(crawl, segment)
    following = None if offset is None else str(offset)
    # The seeds are sorted, so one look shows whether any URL is known in their stretch of the table.
    if seeds and any(crawl.tables.scan("urls", url_key(seeds[0].url), f"{url_key(seeds[-1].url)} ", limit=1)):
        db.load_urls(seed.url for seed in seeds)
    if not db.urls:
        order = order_in(crawl, segment)
        return Batch(add_new_seeds(db, seeds, order, segment.plan.seed_epoch, segment.plan.started_at), following)
    db.load_hosts(host_of(seed.url) for seed in seeds)
    db.admission.look_up(seed.url for seed in seeds)
    for seed in seeds:
        row = db.urls.get(seed.url)
        if row and named_now and row.status in NO_PAGE:
            row.reopen()
        db.discover(Entry(seed.url, 0, 0 if row and row.seed_epoch else seed.cash, seed=True, spelling=seed.spelling))
        db.hosts[host_of(seed.url)].named_epoch = segment.plan.seed_epoch
    db.spread()
    return Batch(db.change(segment.plan.started_at), following)


def _requeue(crawl: Crawl, segment: Segment, causes: set[str], cursor: str) -> Batch:
    """Judges a batch of known URLs again, after a change to the settings or the seeds."""
    rows, following = url_rows(crawl.tables, cursor, BATCH_ROWS)
    # A seed that names a host lets it be private.
    lifted = causes | ({"fetch.allow_private"} if "seeds" in causes else set())
    db = working_set(crawl, segment)
    schedule = Schedule(segment.settings.revisit, segment.plan) if causes & SCHEDULE_SETTINGS else None

    again = to_read_again(crawl.tables, rows, causes, segment.settings)
    again |= {url for url, row in rows if is_to_render_again(row, lifted, segment.settings.render.when)}

    def is_lifted(row: UrlRow) -> bool:
        return row.setting in lifted or lacked_parser(row.reason, segment.plan.new_parsers)

    db.adopt(
        (url, row)
        for url, row in rows
        if schedule or url in again or row.status in OPEN or row.recheck or row.unread or is_lifted(row)
    )
    for url, row in db.urls.items():
        if url in again:
            read_again(row)
            row.has_new_credentials |= "fetch.credentials" in causes
        elif row.status not in OPEN and is_lifted(row):
            row.reopen()
        elif schedule and row.due:
            schedule.place(url, row, min(row.fetched_at or math.inf, segment.plan.started_at))
    db.load_hosts(host_of(url) for url, row in db.urls.items() if row.priority is not None)
    if "fetch.agent" in causes:
        for host in db.hosts.values():
            host.clock.crawl_delays.clear()
    linked = [row for row in db.urls.values() if db.is_dropped_seed(row) and row.via]
    db.load_urls([row.via for row in linked])
    for row in linked:
        row.depth = db.urls[row.via].depth + 1
    return Batch(db.change(segment.plan.started_at), following)


def _find_sitemaps(crawl: Crawl, segment: Segment, cursor: str) -> Batch:
    """Finds the sitemaps in a batch of stored robots.txt files. Parse reads one only when it is just fetched."""
    files = dict(scan_records(crawl.tables, "robots", RobotsFile, cursor, limit=_ROBOTS_A_BATCH))
    db, agent = working_set(crawl, segment), segment.settings.fetch.agent
    sources = [
        entry for origin, file in files.items() for entry in sitemaps_of(origin, Robots(file.body, agent), db.admission)
    ]
    db.load_urls(entry.url for entry in sources)
    discover_sources(db, sources, segment.plan.kind == "revisit", segment.settings.limits_pages)
    following = f"{url_key(next(reversed(files)))} " if len(files) == _ROBOTS_A_BATCH else None
    return Batch(db.change(segment.plan.started_at), following)


def _rewind_hosts(crawl: Crawl, segment: Segment, cursor: str) -> Batch:
    """Rewinds a batch of hosts, after the clock was set back."""
    db = working_set(crawl, segment)
    db.hosts = dict(scan_records(crawl.tables, "hosts", HostRow, cursor, limit=BATCH_ROWS))
    following = f"{host_key(next(reversed(db.hosts)))} " if len(db.hosts) == BATCH_ROWS else None
    for host in db.hosts.values():
        rewind_host(host, segment.plan.started_at)
    return Batch(db.change(segment.plan.started_at), following)


def _rewind_urls(crawl: Crawl, segment: Segment, cursor: str) -> Batch:
    rows, following = url_rows(crawl.tables, cursor, BATCH_ROWS)
    db = working_set(crawl, segment)
    db.adopt((url, row) for url, row in rows if row.status not in OPEN)
    for row in db.urls.values():
        rewind_url(row, segment.plan.started_at)
    return Batch(db.change(segment.plan.started_at), following)


def _wake(crawl: Crawl, segment: Segment, restarted: bool, _cursor: str) -> Batch:
    """Makes ready a batch of the sites whose wait is over."""
    now = segment.plan.started_at
    origins = [hint.origin for hint in islice(due_sites(crawl.tables, segment.settings, now, restarted), BATCH_ROWS)]
    db = working_set(crawl, segment)
    db.load_hosts(map(host_of, origins))
    for origin in origins:
        db.hosts[host_of(origin)].sites[origin].trouble_until = 0
    change = db.change(now)
    return Batch(change, "" if len(origins) == BATCH_ROWS and change.writes.deletes else None)
