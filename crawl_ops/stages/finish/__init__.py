"""Finish: does what crosses partitions, adds up the counts, packs the small files and closes the round."""

import logging
import time
from contextlib import suppress

from msgspec.structs import replace

from crawl_ops.errors import NoRoom
from crawl_ops.rounds.due import spending_after
from crawl_ops.rounds.handoffs import DEDUPLICATED, INDEXED, INJECTED, updates
from crawl_ops.rounds.journal import FINISH_STEP, working_set, write_once
from crawl_ops.stages.finish.deep_web import survey_round
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.rounds import Done
from crawl_ops.storage.records.stages import Updated
from crawl_ops.storage.records.totals import MOST_SITES_NOTED, Revisit, Tally, Totals, summed
from crawl_ops.storage.records.writes import Batch
from crawl_ops.storage.segment import Segment
from crawl_ops.text import counted

log = logging.getLogger(__name__)


def finish(crawl: Crawl, number: int) -> Done:
    """Closes a round by committing its counts and the crawl's new totals, and returns those."""
    segment = crawl.segment(number)
    if (done := segment.done()) is None:
        done = _add_up(crawl, segment)
        # While the round is open, so that packing which is cut off is taken up again. Loose files do no harm.
        with suppress(NoRoom, OSError):
            segment.pack()
        done = segment.agree("done.json", done)
    with suppress(OSError):
        segment.delete("logs")
    pages, waiting = counted(done.totals.pages, "page"), counted(done.totals.urls.get("unfetched", 0), "URL")
    log.info("Round %d took in %s. The crawl has %s, and %s unfetched", number, f"{done.fetched:,}", pages, waiting)
    return done


def _add_up(crawl: Crawl, segment: Segment) -> Done:
    parts, plan = updates(segment), segment.plan
    INDEXED.read(segment)
    injected, before = INJECTED.read(segment), plan.totals
    # A replay reads responses that an earlier round has counted.
    archived = [] if plan.kind == "replay" else parts
    size = sum(part.bytes for part in archived)
    others = injected.tally + DEDUPLICATED.read(segment).tally + _spread(crawl, segment, parts)
    totals = Totals(
        tally=sum((part.tally for part in parts), before.tally + others),
        bytes=before.bytes + size,
        fetch_rounds=before.fetch_rounds + (not plan.job and any(part.outcomes for part in parts)),
        revisit=_with_sites(injected.revisit, parts) if plan.kind == "revisit" else injected.revisit,
        spent=spending_after(plan, injected.spent),
        learnt=injected.learnt,
    )
    times = [at for part in archived for at in part.captured or ()] + injected.captured
    return Done(
        finished_at=time.time(),
        fetched=sum(part.fetched for part in parts),
        bytes=size,
        idle=not parts and not plan.job,
        totals=totals,
        requests=0 if plan.job else sum(part.requests for part in parts),
        changes=summed(part.changes for part in parts),
        captured=(min(times), max(times)) if times else None,
    )


def _with_sites(revisit: Revisit | None, parts: list[Updated]) -> Revisit | None:
    if revisit is None:
        return None
    answered = dict.fromkeys([*revisit.answered, *(origin for part in parts for origin in part.answered)])
    return replace(revisit, answered=tuple(answered)[:MOST_SITES_NOTED])


def _spread(crawl: Crawl, segment: Segment, parts: list[Updated]) -> Tally:
    """Passes shorter depths on across partitions, and surveys the deep web. Returns the change in the counts."""
    surveys = bool(parts) and segment.settings.deep_web.enabled and not segment.plan.job

    def work_out() -> Batch:
        db = working_set(crawl, segment)
        db.spread(url for part in parts for url in part.improved)
        if surveys:
            survey_round(crawl.tables, segment, db)
        return Batch(db.change(time.time()))

    if not surveys and not any(part.improved for part in parts):
        return Tally()
    return write_once(crawl, segment, "finish", FINISH_STEP, work_out).change.tally
