"""Links: brings the inlinks of every target, and the index of dead addresses, up to date with the round's pages.

`links` is mapped over partitions, and writes the inlinks of the hosts that one owns. `close_links` follows them all
with the dead addresses, since a redirect may lead to any host.
"""

import logging
from collections.abc import Mapping
from functools import partial

import msgspec

from crawl_ops.frontier.partitions import ownership
from crawl_ops.links.dead import has_dead_index, index_dead, indexed_dead
from crawl_ops.links.inlinks import get_inlinks, write_inlinks
from crawl_ops.rounds.handoffs import INLINKED, LINK_CHANGES, LINKED, fetch_lists, updates
from crawl_ops.rounds.journal import ANALYSIS_STEP, BATCH_ROWS, has_batch, write_once
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.links import Inlinks, LinkChange
from crawl_ops.storage.records.pages import get_pages
from crawl_ops.storage.records.stages import Linked
from crawl_ops.storage.records.writes import Batch, Change, Writes
from crawl_ops.storage.segment import Segment
from crawl_ops.text import counted
from crawl_ops.web.urls import host_of

_DEAD_BATCH = "links-dead"

log = logging.getLogger(__name__)


def links(crawl: Crawl, number: int, part: int) -> dict[str, int]:
    """Applies update's link changes to the inlinks of one partition's hosts, and returns the number of targets.

    Raises CrawlError unless every partition is updated.
    """
    segment = crawl.segment(number)
    parts = len(updates(segment))
    targets = 0 if LINKED.exists(segment) else _link(crawl, segment, part, parts).targets
    log.info("The inlinks of %s changed", counted(targets, "URL"))
    return {"targets": targets}


def close_links(crawl: Crawl, number: int) -> dict[str, int]:
    """Runs `links` wherever it has not ended, and then indexes the dead addresses. Returns the number of targets."""
    segment = crawl.segment(number)
    return {"targets": LINKED.once(segment, lambda: _close(crawl, segment)).targets}


def _link(crawl: Crawl, segment: Segment, part: int, parts: int) -> Linked:
    if linked := INLINKED.find(segment, part):
        return linked
    # Format 1 did a round's links in one task. If that has begun, the first partition takes its place.
    is_one_task = has_batch(segment, f"links-{0:09}", ANALYSIS_STEP)
    changes = {} if is_one_task and part else _changes_for(segment, None if is_one_task else part, parts)
    if not changes:
        return Linked(0, [])
    name, targets, touched = "links" if is_one_task else f"links-{part:04}", sorted(changes), []
    for start in range(0, len(targets), BATCH_ROWS):
        some = {target: changes.pop(target) for target in targets[start : start + BATCH_ROWS]}
        touched += write_once(crawl, segment, f"{name}-{start:09}", ANALYSIS_STEP, partial(_batch, crawl, some)).touched
    return INLINKED.commit(segment, Linked(len(targets), touched, list(indexed_dead(crawl.tables, targets))), part)


def _changes_for(segment: Segment, owner: int | None, parts: int) -> dict[str, LinkChange]:
    """Merges the changes that each partition has for the partition `owner`, or for any if that is None."""
    changes: dict[str, LinkChange] = {}
    for part in range(parts):
        handed = LINK_CHANGES.read(segment, part)
        if isinstance(handed, list):
            share = msgspec.msgpack.decode(handed[owner or 0], type=dict[str, LinkChange])
        else:
            owner_of = ownership(fetch_lists(segment))
            share = {url: change for url, change in handed.items() if owner in (None, owner_of(host_of(url)))}
        for target, change in share.items():
            if (known := changes.setdefault(target, change)) is not change:
                known.absorb(change)
    return changes


def _batch(crawl: Crawl, changes: Mapping[str, LinkChange]) -> Batch:
    stored, writes, noticeable = get_inlinks(crawl.tables, changes), Writes(), []
    for target, change in changes.items():
        before = stored.get(target) or Inlinks()
        after = write_inlinks(writes, target, before, change)
        # One more link to a page in every menu must not cost indexing it again in every round.
        if after.count.bit_length() != before.count.bit_length() or after.anchors != before.anchors:
            noticeable.append(target)
    return Batch(Change(writes), touched=list(get_pages(crawl.tables, noticeable, [])))


def _close(crawl: Crawl, segment: Segment) -> Linked:
    updated = updates(segment)
    parts = [_link(crawl, segment, part, len(updated)) for part in range(len(updated))]
    suspects = [url for each in updated for url in each.maybe_dead or ()]
    relinked = [url for each in parts for url in each.dead]
    # Then the suspects are all that the crawl has, and a new index needs no scan.
    are_all = segment.number == 1 and all(each.maybe_dead is not None for each in updated)

    def work_out() -> Batch:
        return Batch(Change(index_dead(crawl.tables, suspects, relinked, are_all)))

    # In this order, since a batch that was cut off may have left half an index.
    is_missing = parts and (not has_dead_index(crawl.tables) or has_batch(segment, _DEAD_BATCH, ANALYSIS_STEP))
    if suspects or relinked or is_missing:
        write_once(crawl, segment, _DEAD_BATCH, ANALYSIS_STEP, work_out)
    return Linked(sum(each.targets for each in parts), [url for each in parts for url in each.touched])
