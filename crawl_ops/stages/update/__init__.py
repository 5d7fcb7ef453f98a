"""Update: writes a round's results for the hosts that one partition owns into the crawl db, the queues and the pages.

`visits` decides what becomes of each fetched page, and `rounds.page_rows` writes its row.
"""

import logging
import time
from collections import Counter

import msgspec

from crawl_ops.duplicates.entries import enter
from crawl_ops.frontier import opic
from crawl_ops.frontier.crawl_db import CrawlDb
from crawl_ops.frontier.outages.holding import hold_pages, record_verdict
from crawl_ops.frontier.partitions import ownership
from crawl_ops.frontier.schedule import Schedule
from crawl_ops.frontier.source_discovery import discover_sources
from crawl_ops.links.dead import maybe_dead
from crawl_ops.links.unfollowed import note_unfollowed
from crawl_ops.rounds.arrivals import arrivals_in
from crawl_ops.rounds.damaged_records import fetch_again, undo_lost_fetches
from crawl_ops.rounds.handoffs import CLASSIFIED, DECIDED, FETCHED, FOUND, LINK_CHANGES, SIGNED, UPDATED, fetch_lists
from crawl_ops.rounds.journal import UPDATE_STEP, working_set, write_once
from crawl_ops.stages.update.opt_outs import OptOuts
from crawl_ops.stages.update.sources import record_mentions, record_source
from crawl_ops.stages.update.visits import Visits
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import OPEN, Site
from crawl_ops.storage.records.fetching import Entry, Fetched, FetchList, Outcome
from crawl_ops.storage.records.links import LinkChange, Unfollowed
from crawl_ops.storage.records.stages import Mention, Reading, Share, SiteVerdict, Updated
from crawl_ops.storage.records.totals import MOST_SITES_NOTED
from crawl_ops.storage.records.writes import Batch
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.text import counted
from crawl_ops.web.scope import root_of
from crawl_ops.web.sources import is_guess, is_source
from crawl_ops.web.urls import host_of, origin_of

_FIRST_TROUBLE_SECONDS = 600
_LONGEST_TROUBLE_SECONDS = 86400

log = logging.getLogger(__name__)


class _Findings(msgspec.Struct):
    """What all partitions found for one update part."""

    entries: dict[str, Entry] = {}
    mentions: list[Mention] = []
    unfollowed: dict[str, Unfollowed] = {}
    seeds: list[str] = []
    readings: dict[str, Reading] = {}
    verdicts: dict[str, SiteVerdict] = {}
    """On the sites that it fetched from, by origin."""


def update(crawl: Crawl, number: int, part: int) -> dict[str, int]:
    """Records one partition's outcomes and queues its new URLs. Returns the numbers of pages and of URLs queued.

    Raises CrawlError unless every partition is parsed and this one is classified.
    """
    segment = crawl.segment(number)
    updated = UPDATED.once(segment, lambda: _update(crawl, segment, part), part)
    changes = ", ".join(f"{n:,} {kind}" for kind, n in updated.changes.items()) or "no change"
    log.info("Took in %s (%s) and queued %s", counted(updated.fetched, "page"), changes, counted(updated.queued, "URL"))
    return {"pages": updated.fetched, "queued": updated.queued}


def _update(crawl: Crawl, segment: Segment, part: int) -> Updated:
    lists = fetch_lists(segment)
    # First, as it makes sure that every partition is parsed: fetch reads the crawl db, and must not see it change.
    findings = _findings_for(segment, part, len(lists))
    CLASSIFIED.read(segment, part)
    fetched = FETCHED.read(segment, part)
    losses = undo_lost_fetches(segment, fetched.outcomes)
    verdicts, grace = findings.verdicts, segment.settings.revisit.grace
    unbelieved = {url for verdict in verdicts.values() for url in verdict.unbelieved}
    believed = [outcome for outcome in fetched.outcomes if outcome.entry.url not in unbelieved]
    pages = [outcome for outcome in believed if not is_source(outcome.entry.url)]

    def work_out() -> Batch:
        db, schedule = working_set(crawl, segment), Schedule(segment.settings.revisit, segment.plan)
        # Also those that were not asked, for they may have turned out to be put off.
        db.load_hosts(listed.host for listed in lists[part].hosts)
        db.load_urls(outcome.entry.url for outcome in fetched.outcomes)
        visits = Visits(
            crawl.tables, segment, db, schedule, {url for each in verdicts.values() for url in each.dubious}
        )
        visits.take_in(part, pages)
        OptOuts(crawl.tables, segment, fetched, pages).record(visits.decision, visits.signals, db.writes)
        for outcome in believed:
            if is_source(outcome.entry.url):
                record_source(db, schedule, outcome, findings.readings.get(outcome.entry.url))
        fetch_again(db.urls, losses)
        _record_sites(db, fetched, pages)
        hold_pages(db, verdicts.values(), fetched.outcomes, grace)
        for origin, verdict in verdicts.items():
            record_verdict(db, origin, verdict, grace, time.time())
        _record_links(db, findings, segment)
        _record_unfollowed(db, findings.unfollowed)
        record_mentions(db, schedule, findings.mentions)
        change = db.change(time.time())
        change.tally += visits.forms.tally
        _log_refusals(db, findings)
        # An attempt commits these before it writes a row, so the first to do so has read the rows untouched.
        decision = DECIDED.commit(segment, visits.decision, part)
        LINK_CHANGES.commit(segment, _by_owner(visits.link_changes, lists), part)
        if decision.stored or decision.removed:
            arrivals = arrivals_in(segment, part, decision)
            SIGNED.commit(segment, enter(crawl.tables, arrivals, decision.removed, len(lists), change.writes), part)
        return Batch(change, part=part)

    change = write_once(crawl, segment, f"update-{part:04}", UPDATE_STEP, work_out).change
    times = [outcome.at for outcome in fetched.outcomes if outcome.record]
    counted_outcomes = [outcome for outcome in fetched.outcomes if not is_guess(outcome.entry.url)]
    crawled = (each for each in believed if not each.entry.is_check)
    answered = {origin_of(each.entry.url) for each in crawled if each.status not in ("unfetched", "failed")}
    statuses = ((outcome.entry.url, outcome.status) for outcome in fetched.outcomes)
    return Updated(
        outcomes=sum(not outcome.entry.free for outcome in pages),
        requests=sum(outcome.was_requested for outcome in counted_outcomes),
        fetched=sum(outcome.status == "fetched" for outcome in pages),
        bytes=sum(outcome.size for outcome in counted_outcomes),
        captured=(min(times), max(times)) if times else None,
        queued=change.queued,
        tally=change.tally,
        improved=change.improved,
        changes=DECIDED.read(segment, part).changes,
        answered=sorted(answered)[:MOST_SITES_NOTED],
        maybe_dead=maybe_dead(crawl.tables, {url: status for url, status in statuses if not is_source(url)}),
    )


def _by_owner(changes: dict[str, LinkChange], lists: list[FetchList]) -> list[msgspec.Raw]:
    owner_of, shares = ownership(lists), [dict[str, LinkChange]() for _ in lists]
    for target, change in changes.items():
        shares[owner_of(host_of(target))][target] = change
    return [msgspec.Raw(msgspec.msgpack.encode(share)) for share in shares]


def _record_sites(db: CrawlDb, fetched: Fetched, pages: list[Outcome]) -> None:
    for host, clock in fetched.clocks.items():
        db.hosts[host].clock = clock
    for origin in (*fetched.robots, *fetched.troubles):
        site = db.hosts[host_of(origin)].sites.setdefault(origin, Site())
        site.trouble = fetched.troubles.get(origin, "")
        site.trouble_count = site.trouble_count + 1 if site.trouble else 0
        wait = min(_LONGEST_TROUBLE_SECONDS, _FIRST_TROUBLE_SECONDS * 2 ** (site.trouble_count - 1))
        site.trouble_until = time.time() + wait if site.trouble else 0
    for origin, cookie_pages in fetched.cookie_pages.items():
        db.site(f"{origin}/").cookie_pages = cookie_pages
    for origin, file in fetched.robots.items():
        db.writes.put("robots", url_key(origin), file)
    for host, memory in fetched.traps.items():
        db.writes.put("traps", host_key(host), memory)
    earliest_first = sorted((o for o in pages if o.server_time), key=lambda outcome: outcome.server_time or 0)
    for outcome in earliest_first:
        site = db.site(outcome.entry.url)
        site.first_seen = site.first_seen or outcome.server_time


def _record_links(db: CrawlDb, findings: _Findings, segment: Segment) -> None:
    found, scope = findings.entries, segment.settings.scope
    db.load_urls(found)
    is_asking = segment.plan.kind == "revisit"
    discover_sources(db, list(found.values()), is_asking, segment.settings.limits_pages)
    for url, entry in found.items():
        if url in db.urls or not is_source(url):
            db.discover(entry)
    for seed in findings.seeds:
        db.admission.add_root(seed)
    # Links to the place that a seed has led to may have been skipped before.
    moved = [url for url, entry in found.items() if entry.seed and root_of(entry.via, scope) != root_of(url, scope)]
    for host in set(map(host_of, moved)):
        db.load_skipped_urls(host)


def _record_unfollowed(db: CrawlDb, links: dict[str, Unfollowed]) -> None:
    """One that leaves the scope has a reason already."""
    db.admission.look_up(links)
    for target, link in links.items():
        if target not in db.urls and db.admission.is_in_scope(target):
            note_unfollowed(db.writes, target, link)


def _log_refusals(db: CrawlDb, findings: _Findings) -> None:
    rows = {url: row for url in findings.entries if (row := db.urls.get(url)) and row.reason}
    refused = {url: row.reason for url, row in rows.items() if row.status in OPEN and row.priority is None}
    examples = {reason: url for url, reason in refused.items()}
    for reason, number in Counter(refused.values()).most_common():
        log.info("Skipped %s, such as %s: %s", counted(number, "link"), examples[reason], reason)


def _findings_for(segment: Segment, owner: int, parts: int) -> _Findings:
    """Merges the shares that each of the round's `parts` partitions found for the partition `owner`."""
    findings = _Findings()
    for part in range(parts):
        found = FOUND.read(segment, part)
        share = msgspec.msgpack.decode(found.by_owner[owner], type=Share)
        opic.gather(findings.entries, share.entries)
        findings.mentions += share.mentions
        findings.unfollowed |= share.unfollowed
        findings.seeds += found.seeds
        findings.readings |= found.readings
        findings.verdicts |= found.verdicts if part == owner else {}
    return findings
