"""Whether a crawl is due for a scheduled revisit, and asking for one just once."""

import math
from datetime import UTC, datetime
from itertools import takewhile

from croniter import CroniterBadDateError, croniter

from crawl_ops.frontier.queues import PAGES, SOURCES, due_urls
from crawl_ops.frontier.schedule import EARLY
from crawl_ops.rounds.clock_setback import SLACK_SECONDS, was_set_back
from crawl_ops.rounds.dag_notes import settings_file_of
from crawl_ops.rounds.disk_space import DiskSpace
from crawl_ops.rounds.opening import outlook
from crawl_ops.rounds.pausing import is_paused_by_user
from crawl_ops.rounds.submit import request
from crawl_ops.settings.model import Settings
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.rounds import Plan
from crawl_ops.storage.records.totals import RevisitKind, Spending, Totals

ABANDONED_SECONDS = 3 * 3600
"""Unfinished work that has been still for this long, beyond `round.time_limit`, has nobody running it."""
_DAY = 86400 * EARLY


def why_not_due(crawl: Crawl, now: float) -> str | None:
    """Returns in words why no scheduled revisit should start now, or None if one should."""
    settings = crawl.newest_settings()
    if not settings.revisit.is_on:
        return "revisit.enabled is off"
    if not settings.revisit.enabled and (file := settings_file_of(crawl)) and file.exists():
        return f"the DAG of {file.name} keeps its schedule"
    if is_paused_by_user(crawl):
        return "it is paused"
    if lack := DiskSpace(crawl).lack:
        return lack
    if is_busy(crawl, now):
        return "a crawl or a revisit is under way"
    if was_set_back(last := crawl.last_segment(), now):
        return None
    totals = crawl.totals(last)
    for_sources, in_all = budget_left(settings, totals.spent, now)
    if in_all <= 0:
        return "revisit.budget is spent"
    began = last_revisit_at(crawl, totals)
    if schedule := settings.revisit.schedule:
        has_come = began > now + SLACK_SECONDS or next_tick(schedule, began) <= now
        return None if has_come else "revisit.schedule has not come round"
    asks_update_pages = settings.revisit.update_pages and began + settings.revisit.intervals[0] * EARLY <= now
    if for_sources > 0 and (asks_update_pages or due_urls(crawl.tables, SOURCES, now, "", 1)):
        return None
    # The pages of a revisit that was abandoned have left the due queue.
    if due_urls(crawl.tables, PAGES, now, "", 1) or outlook(crawl, at_last_activity=True).has_work:
        return None
    return "nothing is due"


def last_revisit_at(crawl: Crawl, totals: Totals) -> float:
    """Returns when the last revisit began, or failing that the crawl. A schedule counts from then."""
    return totals.revisit.at if totals.revisit else crawl.revision(1).at


def is_busy(crawl: Crawl, now: float) -> bool:
    """Whether a crawl or a revisit is unfinished, and has lately shown life. Jobs are no sign of that."""
    if not (newest := crawl.last_revision()) or not outlook(crawl, at_last_activity=True).has_work:
        return False
    lately = now - ABANDONED_SECONDS - Settings.model_validate(newest.settings).round.time_limit

    def is_recent(moment: float) -> bool:
        """One in the future is from before the clock was set back, and so of no known age."""
        return lately < moment <= now + SLACK_SECONDS

    revisions = takewhile(lambda each: is_recent(each.at), map(crawl.revision, range(newest.number, 0, -1)))
    if any(not revision.job for revision in revisions):
        return True
    for segment in crawl.segments(newest_first=True):
        done = segment.done()
        if not is_recent(done.finished_at if done else segment.plan.started_at):
            return False
        if not segment.plan.job:
            return True
    return False


def next_tick(schedule: str, after: float) -> float:
    """Returns a cron schedule's next time, in UTC, or infinity if it has none."""
    try:
        return float(croniter(schedule, datetime.fromtimestamp(after, UTC)).get_next(float))
    except CroniterBadDateError:
        return math.inf


def request_once(crawl: Crawl, key: str, kind: RevisitKind) -> None:
    """Asks for a revisit, just once however often the scheduler's task `key` is cut off and run again."""
    newest = crawl.revisions.newest()
    before = crawl.agree(_note(key), newest)
    if not any(crawl.revision(number).revisit == kind for number in range(before + 1, newest + 1)):
        request(crawl, revisit=kind)


def has_asked(crawl: Crawl, key: str) -> bool:
    """Whether the task has come as far as `request_once`."""
    return crawl.has(_note(key))


def _note(key: str) -> str:
    return f"tasks/{key}.revisit.json"


def budget_left(settings: Settings, spent: list[Spending], now: float) -> tuple[float, float]:
    """Returns the requests left in the day's `revisit.budget`: for sources, which may take half, and in all."""
    if not (budget := settings.revisit.budget):
        return math.inf, math.inf
    recent = [each for each in spent if now - _DAY < each.at]
    left = budget - sum(each.sources + each.pages for each in recent)
    return min(left, math.ceil(budget / 2) - sum(each.sources for each in recent)), left


def spending_after(plan: Plan, spent: Spending | None) -> list[Spending]:
    """Returns the last day's spending on revisits, with this round's added."""
    recent = [each for each in plan.totals.spent if plan.started_at - _DAY < each.at]
    return [*recent, spent] if spent and (spent.sources or spent.pages) else recent
