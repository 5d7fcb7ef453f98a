"""What each round did, from its own files."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from crawl_ops.errors import CrawlError, InputError
from crawl_ops.rounds.dag_notes import rounds_of_run_in
from crawl_ops.rounds.handoffs import (
    CLASSIFIED,
    DEDUPLICATED,
    FETCH_LISTS,
    FETCHED,
    FOUND,
    INDEXED,
    INJECTED,
    LINKED,
    UPDATED,
    fetch_lists,
)
from crawl_ops.storage.crawl import Crawl, crawl_names
from crawl_ops.storage.records.totals import summed
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.store import Store


@dataclass(frozen=True)
class RoundReport:
    """What one round did, or the stage that it is in if it is still open."""

    round: int
    kind: str
    started_at: float
    stage: str = ""
    """The first stage that has not ended, while the round is open. The figures come when it has closed."""
    seconds: float | None = None
    fetched: int = 0
    requests: int = 0
    bytes: int = 0
    unfetched: int = 0
    """The size of the frontier after the round."""
    changes: dict[str, int] | None = None
    urls: dict[str, int] | None = None
    """How it changed the number of URLs of each status."""
    categories: dict[str, int] | None = None
    """How it changed the number of pages in each category."""
    copies: int = 0


def round_report(crawl: Crawl, number: int) -> RoundReport:
    """Returns the report of one round. Raises InputError if there is no such round."""
    if not (segment := crawl.segment(number)).has("plan.json"):
        raise InputError(f"{crawl.name} has no round {number}")
    return _report(segment)


def recent_rounds(crawl: Crawl, before: int | None = None, limit: int = 20) -> list[RoundReport]:
    """Returns the reports of the rounds numbered below `before`, newest first."""
    segments = (segment for segment in map(crawl.segment, crawl.plans.descending(before)) if segment.has("plan.json"))
    return [_report(segment) for segment in islice(segments, limit)]


def rounds_of_run(store: Store, dag_id: str, run_id: str) -> dict[str, list[int]]:
    """Returns the numbers of the rounds that a DAG run worked on, by the name of their crawl."""
    found = {}
    for name in crawl_names(store):
        # One that is damaged or half deleted must not hide the others.
        with suppress(CrawlError), Crawl(store, name) as crawl:
            if numbers := rounds_of_run_in(crawl, dag_id, run_id):
                found[name] = numbers
    return found


def open_stage(segment: Segment) -> str:
    """Returns the name of the first stage of an open round that has not ended."""
    if missing := next((each for each in (INJECTED, FETCH_LISTS) if not each.exists(segment)), None):
        return missing.stage
    parts = len(fetch_lists(segment))
    for handoff in (FETCHED, FOUND, CLASSIFIED, UPDATED):
        if handoff.parts_done(segment) < parts:
            return handoff.stage
    return next((each.stage for each in (LINKED, DEDUPLICATED, INDEXED) if not each.exists(segment)), "finish")


def _report(segment: Segment) -> RoundReport:
    plan, done = segment.plan, segment.done()
    if done is None:
        return RoundReport(segment.number, plan.kind, plan.started_at, open_stage(segment))
    before, after = plan.totals.tally, done.totals.tally
    return RoundReport(
        segment.number,
        plan.kind,
        plan.started_at,
        seconds=done.finished_at - plan.started_at,
        fetched=done.fetched,
        requests=done.requests,
        bytes=done.bytes,
        unfetched=after.urls.get("unfetched", 0),
        changes=done.changes,
        urls=_difference(after.urls, before.urls),
        categories=_difference(after.categories, before.categories),
        copies=after.copies - before.copies,
    )


def _difference(after: dict[str, int], before: dict[str, int]) -> dict[str, int]:
    return summed([after, {key: -number for key, number in before.items()}])
