"""Frees old rounds, once their current responses are copied forward and the tables are checkpointed."""

import logging
from collections.abc import Iterator
from functools import partial

from crawl_ops.jobs.checkpoint import drop_checkpoints, write_checkpoint
from crawl_ops.jobs.kept_captures import keep_captures, kept_in
from crawl_ops.rounds.journal import RunTask
from crawl_ops.rounds.opening import waiting_jobs
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.files.packed import PACK
from crawl_ops.storage.records.pruning import Doomed, Pruning
from crawl_ops.storage.records.rounds import Done, PruneMark
from crawl_ops.storage.segment import LASTING, PREPARED, PRUNED, PRUNING, Segment

ABANDONED_SECONDS = 7 * 86400
_GOES_FIRST = ("injected.json", "lists", PACK)
"""Without these no stage starts, so none sees the rest half deleted."""

log = logging.getLogger(__name__)


def find_doomed(crawl: Crawl, before: float, now: float) -> Doomed:
    """Returns the rounds older than `before`, their jobs' folders, and the folders of abandoned jobs."""
    rounds, used_by_doomed = [], set()
    used = {revision.job.prepared for revision in waiting_jobs(crawl) if revision.job}
    for segment in crawl.segments():
        if segment.has(PRUNED):
            continue
        job, done = segment.plan.job, segment.done()
        if done and _dated(segment, done) < before:
            rounds.append(segment.number)
            used_by_doomed.add(job.prepared if job else "")
        elif job:
            used.add(job.prepared)
    doomed = Doomed(rounds, [], [])
    for prepared in _prepared(crawl):
        if prepared.name in used or prepared.has(PRUNED):
            continue
        if prepared.name in used_by_doomed:
            doomed.prepared.append(prepared.name)
        elif prepared.plan.started_at < now - ABANDONED_SECONDS:
            doomed.abandoned.append(prepared.name)
    return doomed


def prune_rounds(crawl: Crawl, segment: Segment, run: RunTask) -> Pruning:
    """Does the prune, as inject's last work in its round, and returns the counts."""
    plan = segment.plan
    assert plan.job
    name = "doomed.json"
    doomed = segment.find(name, Doomed) or segment.agree(name, find_doomed(crawl, plan.job.before, plan.started_at))
    folders = [crawl.segment(number).name for number in doomed.rounds] + doomed.prepared
    if doomed.rounds:
        run(partial(keep_captures, crawl, segment, set(folders)))
        write_checkpoint(crawl, segment.number)
    pruning = segment.find(PRUNING, Pruning) or segment.agree(PRUNING, _add_up(segment, doomed))
    for folder in (*folders, *doomed.abandoned):
        crawl.commit(f"{folder}/{PRUNED}", PruneMark(segment.number, folder in doomed.abandoned))
    # Those of earlier prunes too, where a late worker may have left something.
    for each in (*crawl.segments(), *_prepared(crawl)):
        if each.has(PRUNED):
            _empty(each)
    if doomed.rounds:
        drop_checkpoints(crawl, before=segment.number)
    log.info("The prune %s", pruning)
    return pruning


def pruning_in(segment: Segment) -> Pruning:
    """Returns what a prune's round freed and kept. Raises CrawlError if its inject has not got that far."""
    return segment.output_of("inject", PRUNING, Pruning)


def _dated(segment: Segment, done: Done) -> float:
    """A prune's copies age from that prune, or each run would copy them again."""
    return done.captured[1] if done.captured and segment.plan.kind != "prune" else done.finished_at


def _prepared(crawl: Crawl) -> Iterator[Segment]:
    folders = (Segment(crawl, f"{PREPARED}/{name}") for name in crawl.files.list(crawl.locate(PREPARED)))
    return (folder for folder in folders if folder.has("plan.json"))


def _add_up(segment: Segment, doomed: Doomed) -> Pruning:
    kept, captured = 0, list[float]()
    for outcomes in filter(None, kept_in(segment)):
        times = captured + [outcome.at for outcome in outcomes]
        kept, captured = kept + len(outcomes), [min(times), max(times)]
    return Pruning(len(doomed.rounds), len(doomed.abandoned), kept, captured)


def _empty(segment: Segment) -> None:
    names = [name for name in segment.root.files.list(segment.path) if name not in LASTING]
    for name in sorted(names, key=lambda name: name not in _GOES_FIRST):
        segment.delete(name)
