"""Parse's work on sitemaps, feeds and update pages: finding them, and reading what they list."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from more_itertools import chunked

from crawl_ops.content.sandbox.listings import IsolatedListings
from crawl_ops.frontier import opic
from crawl_ops.frontier.admission import Admission
from crawl_ops.frontier.source_discovery import named_sitemaps, sitemap_name, sitemaps_of
from crawl_ops.stages.parse.responses import response_of
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import HostRow, UrlRow
from crawl_ops.storage.records.fetching import Entry, Fetched, Outcome, RobotsFile
from crawl_ops.storage.records.stages import Mention, Reading
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.text import counted
from crawl_ops.web.listings import Entry as Listed
from crawl_ops.web.listings import Listing
from crawl_ops.web.response import Response
from crawl_ops.web.robots import Robots
from crawl_ops.web.rough_html import is_plain_html, title_in
from crawl_ops.web.sources import address_of, is_guess, is_source, naming_host, role_of, source_name, without_last_visit
from crawl_ops.web.urls import host_of, origin_of

_BATCH = 1000
_MOST_MENTIONS = 300_000
"""For one partition, to bound memory. The sources past it wait for the next round."""
_LARGEST_NOTICE = 2**20
_LISTING_START = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)\b|\Ahttps?://")
_LISTING_TYPE = re.compile(r"/(rss\+|atom\+|rdf\+)?xml\b")

log = logging.getLogger(__name__)


def _unread_seeds_as_sources(outcomes: list[Outcome]) -> Iterator[Entry]:
    """Yields a source for each seed that was dropped at its headers, and may be a sitemap or a feed."""
    for outcome in (each for each in outcomes if each.entry.seed and each.setting == "fetch.types"):
        url, named = outcome.entry.url, _LISTING_TYPE.search(outcome.reason)
        if named or url.endswith(".xml.gz"):
            name = source_name(url, "feed" if named and named[1] else "sitemap")
            yield Entry(name, 1, 0, url, spelling=outcome.entry.spelling)


def _mention(listed: Listed) -> Mention:
    return Mention(listed.url, False, False, listed.modified, listed.uncertainty)


def is_notice(crawl: Crawl, segment: Segment, outcome: Outcome, row: UrlRow) -> bool:
    """Whether a source has turned into other HTML. As an update page, that would vouch for everything."""
    last, url = row.capture, outcome.entry.url
    if not (last and outcome.has_body and outcome.record) or outcome.size > _LARGEST_NOTICE:
        return False
    if row.misses and outcome.at - last.checked_at > segment.settings.revisit.grace:
        return False
    if not ((response := response_of(crawl, segment, url, outcome.record)) and is_plain_html(response)):
        return False
    if role_of(url) != "updates" and _LISTING_START.search(response.body, 0, 2000):
        return False
    usual = response_of(crawl, segment, url, last.record)
    return usual is not None and (
        role_of(url) != "updates" or not is_plain_html(usual) or _undated_title(usual) != _undated_title(response)
    )


def _undated_title(page: Response) -> list[bytes]:
    return [word for word in title_in(page.body).split() if not re.search(rb"\d", word)]


class SourceReader:
    """Reads a partition's sources. `mentions` gets what they say of pages, and `readings` how each one read."""

    def __init__(self, crawl: Crawl, segment: Segment, found: dict[str, Entry]) -> None:
        """New URLs and sources are added to `found`."""
        self._crawl, self._segment, self._found = crawl, segment, found
        self._admission = Admission(crawl.tables, segment.settings, segment.plan.seed_epoch)
        self._listings = IsolatedListings()
        self.mentions: list[Mention] = []
        self.readings: dict[str, Reading] = {}

    def read(self, fetched: Fetched) -> None:
        """Finds the sitemaps in the fetched robots.txt files, and reads each source that was fetched."""
        # A seed that has just redirected widens the scope, which update has yet to store.
        for seed in (entry.url for entry in self._found.values() if entry.seed):
            self._admission.add_root(seed)
        for origin, file in fetched.robots.items() if self._segment.settings.sitemaps else ():
            robots = Robots(file.body, self._segment.settings.fetch.agent)
            opic.gather(self._found, sitemaps_of(origin, robots, self._admission))
        opic.gather(self._found, _unread_seeds_as_sources(fetched.outcomes))
        with closing(self._listings):
            self._read_all({each.entry.url: each for each in fetched.outcomes if is_source(each.entry.url)})

    def _read_all(self, outcomes: dict[str, Outcome]) -> None:
        rows = get_records(self._crawl.tables, "urls", list(map(url_key, outcomes)), UrlRow)
        for name, outcome in outcomes.items():
            if outcome.target and role_of(name) == "updates" and without_last_visit(outcome.target) == outcome.target:
                # As to a login page, which would list no change and so vouch for everything.
                self.readings[name] = Reading("that address leaves out LAST_VISIT")
            elif outcome.target:
                target = self._redirected(name, without_last_visit(outcome.target))
                opic.gather(self._found, [opic.redirected_entry(outcome.entry, target, outcome.target_spelling)])
            elif outcome.status == "fetched":
                self.readings[name] = self._read(outcome, rows.get(name) or UrlRow(outcome.entry.depth))

    def _redirected(self, name: str, target: str) -> str:
        """Returns the source that one redirects to. A host's own sitemap may have moved outside the scope."""
        if role_of(name) != "sitemap":
            return source_name(target, role_of(name))
        return sitemap_name(target, naming_host(name) or host_of(name), self._admission)

    def _read(self, outcome: Outcome, row: UrlRow) -> Reading:
        source, role = outcome.entry, role_of(outcome.entry.url)
        start = 0 if row.recheck else max(0, row.unread - 1)
        if len(self.mentions) > _MOST_MENTIONS and role != "updates":
            return Reading(unread=start + 1)
        # An unchanged sitemap vouches as before, so after a 304 the stored one is read.
        record = row.capture.record if row.capture and not outcome.has_body else outcome.record
        assert record
        if (response := response_of(self._crawl, self._segment, source.url, record)) is None:
            return Reading("it could not be read")
        if role == "updates" and is_notice(self._crawl, self._segment, outcome, row):
            return Reading("it is not the page that it was last time, so it may be a notice")
        address = source.spelling if source.address == source.spelling else address_of(source.url)
        listing = self._listings.open(address, response, is_update_page=role == "updates")
        mentions, unread = self._entries(source, listing, start, None if row.recheck else self._room())
        if is_guess(source.url):
            if listing.problem and listing.is_empty:
                return Reading(listing.problem)
            role = "sitemap"
        log.info("%s lists %s in scope", address, counted(len(mentions), "page"))
        mentions = self._believed(source.url, mentions) if role == "sitemap" else mentions
        for mention in mentions:
            mention.changed = role == "updates"
            mention.vouches = role == "sitemap" and listing.kind == "sitemap" and listing.complete
        self.mentions += mentions
        if listing.problem:
            log.warning("%s vouches for nothing: %s", address, listing.problem)
        return Reading(listing.problem, unread, is_listing=True)

    def _believed(self, sitemap: str, mentions: list[Mention]) -> list[Mention]:
        """Keeps what a sitemap says of its own host and of hosts that point to it, or all if a seed names its host."""
        host, tables = host_of(sitemap), self._crawl.tables
        others = {origin_of(mention.url) for mention in mentions if host_of(mention.url) != host}
        if not others or naming_host(sitemap):
            return mentions
        row = get_records(tables, "hosts", [host_key(host)], HostRow).get(host)
        if row and row.named_epoch == self._segment.plan.seed_epoch:
            return mentions
        for origin, file in get_records(tables, "robots", list(map(url_key, others)), RobotsFile).items():
            if host in map(host_of, named_sitemaps(origin, Robots(file.body, self._segment.settings.fetch.agent))):
                others.remove(origin)
        return [mention for mention in mentions if origin_of(mention.url) not in others]

    def _entries(self, source: Entry, listing: Listing, start: int, room: int | None) -> tuple[list[Mention], int]:
        mentions: list[Mention] = []
        only_host = naming_host(source.url)
        entries = islice(listing.entries, start, None)
        for batch in chunked(entries, _BATCH):
            if room is not None and len(mentions) >= room:
                return mentions, start + 1
            self._admission.look_up(listed.url for listed in batch)
            refused = []
            for listed in batch:
                if listed.is_listing:
                    # Counted as a redirect, so that indexes cannot nest without end.
                    for_host = only_host if host_of(listed.url) == host_of(source.url) else ""
                    child = opic.redirected_entry(source, source_name(listed.url, "sitemap", for_host), listed.spelling)
                    opic.gather(self._found, [child])
                    continue
                if only_host and host_of(listed.url) != only_host:
                    continue
                refusal = self._admission.refusal(listed.url, source.depth, 0, seed=False)
                if not refusal or refusal.status != "skipped":
                    opic.gather(self._found, [Entry(listed.url, source.depth, 0, source.url, spelling=listed.spelling)])
                    mentions.append(_mention(listed))
                else:
                    refused.append(listed)
            mentions += map(_mention, self._seeds_among(refused))
            start += len(batch)
        return mentions, 0

    def _seeds_among(self, refused: list[Listed]) -> list[Listed]:
        """A seed is crawled though it matches no include pattern."""
        keys = [url_key(listed.url) for listed in refused if self._segment.settings.include]
        rows, epoch = get_records(self._crawl.tables, "urls", keys, UrlRow), self._segment.plan.seed_epoch
        return [listed for listed in refused if listed.url in rows and rows[listed.url].seed_epoch == epoch]

    def _room(self) -> int | None:
        """How many more pages the crawl's limits allow one host."""
        settings = self._segment.settings
        left = settings.max_pages and max(1, settings.max_pages - self._segment.plan.totals.pages)
        return min(filter(None, [left, settings.max_pages_per_host]), default=None)
