"""Dedup: finds which of the round's pages are copies, across hosts and rounds, and replaces originals that went.

`dedup` is mapped over partitions, each of which owns a range of the bands. `close_dedup` follows them all, and looks
only at the pages that match another. `crawl_ops.duplicates` describes the steps.
"""

import logging

import msgspec

from crawl_ops.duplicates.matching import match
from crawl_ops.duplicates.resolution import resolve
from crawl_ops.rounds.arrivals import arrivals_in
from crawl_ops.rounds.handoffs import DECIDED, DEDUPLICATED, MATCHED, SIGNED, updates
from crawl_ops.rounds.journal import ANALYSIS_STEP, UPDATE_STEP, write_once
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.duplicates import Arrival, BandChange
from crawl_ops.storage.records.pages import page_cells
from crawl_ops.storage.records.stages import Deduplicated
from crawl_ops.storage.records.totals import Tally
from crawl_ops.storage.records.writes import Batch, Change
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.text import counted

log = logging.getLogger(__name__)


def dedup(crawl: Crawl, number: int, part: int) -> dict[str, int]:
    """Lists the round's pages in one partition's bands. Returns the number that match another page there.

    Raises CrawlError unless every partition is updated.
    """
    segment = crawl.segment(number)
    matches = _match(crawl, segment, part, len(updates(segment)))
    log.info("Found a match for %s", counted(len(matches), "page"))
    return {"matches": len(matches)}


def close_dedup(crawl: Crawl, number: int) -> dict[str, int]:
    """Runs `dedup` wherever it has not ended, and then sets `duplicate_of`. Returns the number marked as copies."""
    segment = crawl.segment(number)
    done = DEDUPLICATED.once(segment, lambda: _close(crawl, segment))
    log.info("Marked %s as a copy of another", counted(done.copies, "page"))
    return {"copies": done.copies}


def _match(crawl: Crawl, segment: Segment, owner: int, parts: int) -> list[str]:
    if (matches := MATCHED.find(segment, owner)) is not None:
        return matches
    changes: list[BandChange] = []
    for part in range(parts):
        if signed := SIGNED.find(segment, part):
            changes += msgspec.msgpack.decode(signed.by_owner[owner], type=list[BandChange])
    if not changes:
        return []

    def work_out() -> Batch:
        found = match(crawl.tables, changes)
        return Batch(Change(found.writes), matches=found.urls)

    batch = write_once(crawl, segment, f"dedup-{owner:04}", UPDATE_STEP, work_out)
    return MATCHED.commit(segment, batch.matches, owner)


def _close(crawl: Crawl, segment: Segment) -> Deduplicated:
    parts = len(updates(segment))
    matches, arrivals, gone = set[str](), list[Arrival](), list[str]()
    for part in range(parts):
        matches.update(_match(crawl, segment, part, parts))
        if signed := SIGNED.find(segment, part):
            arrivals += signed.arrivals
            gone += signed.gone
        else:
            # It has stored and removed nothing, or it is of format 1, whose update left every page to this step.
            decision = DECIDED.read(segment, part)
            arrivals += arrivals_in(segment, part, decision)
            gone += decision.removed
    if not (matches or arrivals or gone):
        return Deduplicated(0, [], Tally())

    def work_out() -> Batch:
        resolution = resolve(crawl.tables, arrivals, gone, matches)
        for url, original in resolution.duplicate_of.items():
            resolution.writes.put_columns("pages", url_key(url), page_cells(duplicate_of=original))
        change = Change(resolution.writes, Tally(copies=resolution.more_copies))
        return Batch(change, touched=list(resolution.duplicate_of))

    batch = write_once(crawl, segment, "dedup", ANALYSIS_STEP, work_out)
    rows = batch.change.writes.columns.get("pages", {}).values()
    return Deduplicated(sum(bool(row["duplicate_of"]) for row in rows), batch.touched, batch.change.tally)
