"""Decides whether a crawl needs another round, and opens it."""

import time
from dataclasses import dataclass

from msgspec.structs import replace

from crawl_ops.fetch.outcomes import REFUSING_SETTINGS
from crawl_ops.frontier.admission import ADMISSION_SETTINGS
from crawl_ops.frontier.deep_web.listing import to_search_for
from crawl_ops.frontier.order import ORDER_SETTINGS
from crawl_ops.frontier.priorities import DUE_PAGE
from crawl_ops.frontier.queues import ASKED_TO_WAIT, IN_TROUBLE, READY, due_sites, site_hints
from crawl_ops.frontier.schedule import SCHEDULE_SETTINGS
from crawl_ops.frontier.source_discovery import DISCOVERY_VERSION
from crawl_ops.rounds.clock_setback import rewound_totals, was_set_back
from crawl_ops.rounds.new_parsers import parsers_after, with_installed_parsers
from crawl_ops.rounds.pausing import is_paused
from crawl_ops.rounds.reading_again import READING_SETTINGS
from crawl_ops.rounds.rendering_again import NEW_RUN, RENDER_SETTINGS, is_run_with_unfilled_pages
from crawl_ops.settings.model import Settings, changed_keys
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.rounds import Plan, Revision
from crawl_ops.storage.records.totals import Revisit, Totals
from crawl_ops.storage.segment import Segment


@dataclass(frozen=True)
class Outlook:
    """Whether a crawl has work for another round, and what holds it back."""

    has_work: bool
    limit: str | None = None
    """The limit that has been met, in words."""
    wakes_at: float | None = None
    """When the first host that asked for a long wait can be fetched again."""


@dataclass(frozen=True)
class _Assignment:
    round: int | None


def open_round(crawl: Crawl, jobs_only: bool = False) -> int | None:
    """Returns the number of the open round, or opens a new one. None when the crawl is paused or has nothing to do."""
    last = crawl.last_segment()
    crawl.follow_rebuild()
    if last and not last.done():
        return last.number
    if not (plan := _next_plan(crawl, last)):
        return None
    # Not in `outlook`, which processes with other plugins ask too, and which must not call a finished crawl running.
    if not plan.job and (last is None or plan.revision != last.plan.revision):
        plan = replace(with_installed_parsers(plan), sitemap_discovery=DISCOVERY_VERSION)
    # A job needs no network, so a pause does not hold it up.
    if not plan.job and (jobs_only or is_paused(crawl) or not _outlook(crawl, last, plan).has_work):
        return None
    number = last.number + 1 if last else 1
    crawl.plans.add(number, plan)
    return number


def round_for(crawl: Crawl, key: str) -> int | None:
    """Does as `open_round`, but always gives a scheduler's task `key` the same answer, so a rerun starts no other."""
    name = f"tasks/{key}.json"
    return (crawl.find(name, _Assignment) or crawl.agree(name, _Assignment(open_round(crawl)))).round


def has_round(crawl: Crawl, key: str) -> bool:
    """Whether `round_for` has answered this task."""
    return crawl.has(f"tasks/{key}.json")


def waiting_jobs(crawl: Crawl) -> list[Revision]:
    """Returns the requests for jobs whose rounds have not ended, oldest first."""
    ended = next((segment.plan.revision for segment in crawl.segments(newest_first=True) if segment.done()), 0)
    revisions = map(crawl.revision, range(ended + 1, crawl.revisions.newest() + 1))
    return [revision for revision in revisions if revision.job]


def outlook(crawl: Crawl, at_last_activity: bool = False) -> Outlook:
    """Returns whether the crawl has work, without opening a round.

    `at_last_activity` leaves out work that has merely come due since, which nothing is running for.
    """
    last = crawl.last_segment()
    if last and not last.done():
        return Outlook(True)
    plan = _next_plan(crawl, last, at_last_activity)
    return _outlook(crawl, last, plan, at_last_activity) if plan else Outlook(False)


def limit_met(settings: Settings, totals: Totals) -> str | None:
    """Returns `max_pages` or `max_rounds` in words if the crawl has reached it, or else None."""
    if settings.max_pages and totals.pages >= settings.max_pages:
        return f"max_pages ({settings.max_pages})"
    if settings.max_rounds and totals.fetch_rounds >= settings.max_rounds:
        return f"max_rounds ({settings.max_rounds})"
    return None


def requeue_causes(before: Plan, plan: Plan) -> set[str]:
    """Returns the changes between two rounds' plans that can alter the fate of URLs already known."""
    changed = changed_keys(Settings.model_validate(before.settings), Settings.model_validate(plan.settings))
    others = {
        "seeds": plan.seed_epoch != before.seed_epoch,
        "parsers": bool(plan.new_parsers),
        NEW_RUN: is_run_with_unfilled_pages(before, plan),
        "sitemap discovery": plan.sitemap_discovery != before.sitemap_discovery,
    }
    settings = changed & (ADMISSION_SETTINGS | REFUSING_SETTINGS | SCHEDULE_SETTINGS | ORDER_SETTINGS | RENDER_SETTINGS)
    settings |= changed & READING_SETTINGS
    return settings | {cause for cause, has_changed in others.items() if has_changed}


def _next_plan(crawl: Crawl, last: Segment | None, at_last_activity: bool = False) -> Plan | None:
    if (newest := crawl.last_revision()) is None:
        return None
    done = last.done() if last else None
    now = min(time.time(), max(newest.at, done.finished_at if done else 0)) if at_last_activity else time.time()
    pending: list[Revision] = []
    for number in range(last.plan.revision + 1 if last else 1, newest.number + 1):
        pending.append(crawl.revision(number))
        if pending[-1].job:
            break
    revision, job = (pending[-1], pending[-1].job) if pending else (newest, None)
    totals = rewound_totals(crawl.totals(last), now) if was_set_back(last, now) else crawl.totals(last)
    revisit = _revisit_after(totals.revisit, pending, now)
    return Plan(
        kind=job.kind if job else "revisit" if revisit and revisit.phase != "over" else "crawl",
        started_at=now,
        seeded_by=[each.number for each in pending if each.named_seeds],
        revision=revision.number,
        settings=revision.settings,
        seed_epoch=revision.seed_epoch,
        totals=replace(totals, revisit=revisit),
        model=revision.model,
        job=job,
        parsers=parsers_after(last),
        sitemap_discovery=last.plan.sitemap_discovery if last else 0,
    )


def _revisit_after(revisit: Revisit | None, pending: list[Revision], now: float) -> Revisit | None:
    """A revisit that is asked for takes in one that is under way. It lasts until the crawl is next started."""
    for revision in pending:
        if revision.revisit:
            owes_all = revisit and revisit.kind == "all" and revisit.phase in ("new", "asking")
            revisit = Revisit(revision.number, now, "all" if owes_all else revision.revisit)
        elif revisit and revisit.phase == "fetching" and not revision.job:
            revisit = replace(revisit, phase="over")
    return revisit


def _outlook(crawl: Crawl, last: Segment | None, plan: Plan, at_last_activity: bool = False) -> Outlook:
    settings = Settings.model_validate(plan.settings)
    is_asking = plan.totals.revisit and plan.totals.revisit.phase in ("new", "asking")
    if last is None or plan.job or is_asking or plan.seeded_by or requeue_causes(last.plan, plan):
        return Outlook(True)
    restarted = plan.revision != last.plan.revision
    stalled = not restarted and (done := last.done()) and done.idle
    if limit := limit_met(settings, plan.totals):
        return Outlook(not stalled and any(site_hints(crawl.tables, READY, DUE_PAGE, limit=1)), limit)
    if not stalled and any(site_hints(crawl.tables, READY, limit=1)):
        return Outlook(True)
    if any(due_sites(crawl.tables, settings, plan.started_at, restarted)):
        return Outlook(True)
    if to_search_for(crawl.tables, settings, restarted, limit=1):
        return Outlook(True)
    waiting = next(site_hints(crawl.tables, ASKED_TO_WAIT, limit=1), None)
    is_late = not at_last_activity and was_set_back(last, plan.started_at)
    if is_late and (waiting or any(site_hints(crawl.tables, IN_TROUBLE, limit=1))):
        return Outlook(True)  # Their waits end by a clock that is gone.
    return Outlook(False, wakes_at=waiting and waiting.rank - settings.fetch.max_wait)
