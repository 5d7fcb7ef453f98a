"""Picks the stored responses of some days that are still current, for parsing and classifying again."""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, takewhile

from more_itertools import chunked

from crawl_ops.errors import Pruned
from crawl_ops.jobs.kept_captures import kept_in
from crawl_ops.jobs.prepared import commit_as_fetched, new_prepared
from crawl_ops.rounds.handoffs import FETCHED, fetch_lists
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.fetching import Entry, Outcome
from crawl_ops.storage.records.rounds import Revision
from crawl_ops.storage.segment import PRUNED, Segment
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web.sources import is_source

_PAGES_PER_ROUND = 2500


def prepare_replay(crawl: Crawl, revision: Revision, start: float = -math.inf, end: float = math.inf) -> list[str]:
    """Prepares the responses captured from `start` to before `end`. Returns the folders, each to become a round."""
    outcomes, folders = _current(crawl, start, end), []
    for some in chunked(outcomes, _PAGES_PER_ROUND):
        prepared = new_prepared(crawl, "replay", revision)
        # A prune beside this can show a page in both its places.
        commit_as_fetched(prepared, list({outcome.entry.url: outcome for outcome in some}.values()))
        folders.append(prepared.name)
    return folders


def archived_in(segment: Segment) -> Iterator[list[Outcome]]:
    """Yields the outcomes whose responses this round put in WARC files, a list at a time."""
    if segment.plan.kind == "prune":
        yield from kept_in(segment)
    elif segment.plan.kind != "replay" and not segment.has(PRUNED):
        with suppress(Pruned):
            for part in range(len(fetch_lists(segment))):
                yield [outcome for outcome in FETCHED.read(segment, part).outcomes if outcome.record]


def _current(crawl: Crawl, start: float, end: float) -> Iterator[Outcome]:
    newest = crawl.plans.newest()
    # A prune counts even if it is open or starts meanwhile, as it takes responses out of the rounds before it.
    for segment in takewhile(lambda segment: segment.has("plan.json"), map(crawl.segment, count(1))):
        if segment.number <= newest and (done := segment.done()):
            if not (done.captured and done.captured[0] < end and start <= done.captured[1]):
                continue
        elif segment.plan.kind != "prune":
            continue
        for outcomes in archived_in(segment):
            pages = [o for o in outcomes if o.has_body and start <= o.at < end and not is_source(o.entry.url)]
            rows = get_records(crawl.tables, "urls", [url_key(outcome.entry.url) for outcome in pages], UrlRow)
            for outcome in pages:
                row = rows.get(outcome.entry.url)
                if row and row.capture and row.capture.record == outcome.record:
                    # With no cash, which the page has passed on already.
                    outcome.entry = Entry(outcome.entry.url, row.depth, 0, request=outcome.entry.request)
                    outcome.entry.obstacle = "trap" if row.obstacle == "trap" else ""
                    yield outcome
