"""Explains why a URL was or was not fetched, naming the setting behind the reason."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from crawl_ops.frontier.admission import Admission
from crawl_ops.frontier.deep_web.ranks import ENTRANCE
from crawl_ops.frontier.queues import OUT, site_hints
from crawl_ops.links.unfollowed import unfollowed_link_to
from crawl_ops.rounds.opening import limit_met
from crawl_ops.rounds.pausing import is_paused
from crawl_ops.settings.model import Settings
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.alerts import OutageReport
from crawl_ops.storage.records.crawl_db import HostRow, Site, UrlRow
from crawl_ops.storage.records.fetching import RobotsFile
from crawl_ops.storage.records.surveys import Survey
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import get_records, scan_records
from crawl_ops.text import iso
from crawl_ops.web.robots import Robots
from crawl_ops.web.sources import ROLES, is_guess, naming_host, role_of
from crawl_ops.web.urls import host_of, origin_of

_REMARKS = {
    "trap": "; it looks like part of a trap, as it adds nothing new, so its links are not followed (skip_traps)",
    "shell": "; only a shell that JavaScript would fill, so any earlier version is kept",
}


@dataclass(frozen=True)
class UrlAnswer:
    """A URL's status and the reason for it. `via` is where it was found, and `target` where it redirects."""

    url: str
    status: str
    reason: str
    http_status: int | None = None
    depth: int | None = None
    score: float | None = None
    fetched_at: str | None = None
    next_fetch_at: str | None = None
    via: str | None = None
    target: str | None = None


class Explainer:
    """Explains the statuses of a crawl's URLs, under the settings and limits in force when it was made."""

    def __init__(self, crawl: Crawl) -> None:
        self._tables, self._last = crawl.tables, crawl.last_segment()
        self._settings = self._last.settings if self._last else Settings()
        self._limit = limit_met(self._settings, crawl.totals(self._last))
        self._paused = is_paused(crawl)
        self._hosts: dict[str, HostRow] = {}
        self._waiting: dict[str, tuple[str, float | None]] = {}
        """This and the hosts are by origin, for the URLs that are being described."""
        self._has_outages = any(site_hints(crawl.tables, OUT, limit=1))

    def why(self, url: str) -> UrlAnswer:
        """Explains any URL in normal form, including one that the crawl has never seen."""
        if row := get_records(self._tables, "urls", [url_key(url)], UrlRow).get(url):
            return self.describe(url, row)
        if sources := list(scan_records(self._tables, "urls", UrlRow, url_key(f"{url}#"), url_key(f"{url}$"))):
            name, row = min(sources, key=lambda source: (is_guess(source[0]), source[1].status == "skipped"))
            answer = self.describe(name, row)
            role = ROLES[role_of(name)] + (f" of {naming_host(name)}" if naming_host(name) else "")
            idle = "waits for a higher max_pages_per_host" if naming_host(name) else "asked at each revisit"
            return replace(answer, url=url, reason=f"{role}; {answer.reason or idle}")
        return self._unknown(url)

    def describe_all(self, known: list[tuple[str, UrlRow]]) -> dict[str, Sequence[Any]]:
        """Explains some rows of the crawl db, reading their hosts at once. Returns a column for each answer's field."""
        urls, rows = zip(*known, strict=True)
        origins = list(map(origin_of, urls))
        waiting = (row.priority is not None or self._has_outages for row in rows)
        if not (wanted := set(compress(origins, waiting))) <= self._hosts.keys():
            self._read_hosts(wanted)
        reasons, due = zip(*map(self._reason, origins, rows), strict=True)
        scores = {score: float(f"{score:.6g}") for score in {row.score for row in rows}}
        return {
            "url": urls,
            "status": [row.status for row in rows],
            "reason": reasons,
            "http_status": [row.http_status for row in rows],
            "depth": [row.depth for row in rows],
            "score": [scores[row.score] for row in rows],
            "fetched_at": [iso(row.fetched_at) if row.fetched_at else None for row in rows],
            "next_fetch_at": [iso(until) if until else None for until in due],
            "via": [row.via or None for row in rows],
            "target": [row.target for row in rows],
        }

    def describe(self, url: str, row: UrlRow) -> UrlAnswer:
        """Explains a URL from its row in the crawl db, adding what it waits for if it is queued or held."""
        return UrlAnswer(**{name: value for name, (value,) in self.describe_all([(url, row)]).items()})

    def _reason(self, origin: str, row: UrlRow) -> tuple[str, float | None]:
        """Returns the reason, and when the URL is next fetched."""
        # One that a source has flagged is due since its last fetch.
        reason, until = row.reason, row.fetched_at if row.due == 0 else row.due
        if row.status == "fetched":
            reason += _REMARKS.get(row.obstacle, "")
            if row.capture and row.capture.awaits_analysis and not self._settings.archive_only:
                reason += "; only archived so far: `crawl-ops replay` analyses it"
        if held := (row.capture or row.doubt) and self._why_held(origin, row):
            reason = "; ".join(filter(None, [reason, held]))
        elif row.recheck:
            reason = f"{reason}; queued for a revisit"
        elif row.flagged:
            reason = f"{reason}; a sitemap, feed or update page says that it has changed since"
        elif row.priority is not None:
            waiting, until = self._left_behind(origin, row.priority) or self._waiting[origin]
            reason = f"{waiting}; last: {row.reason}" if row.reason else waiting
        return reason, until

    def _why_held(self, origin: str, row: UrlRow) -> str:
        grace = self._settings.revisit.grace
        site = self._hosts[origin].sites.get(origin) if self._has_outages and row.capture else None
        if site and site.outage and not site.outage.is_believed:
            return str(OutageReport.of(origin, site.outage, grace))
        if doubt := row.doubt:
            until = f"until {iso(doubt.since + grace)} (revisit.grace)"
            return f"its answer since {iso(doubt.since)} is in doubt ({doubt.answer}), so this version is held {until}"
        return ""

    def _left_behind(self, origin: str, priority: int) -> tuple[str, None] | None:
        if not self._settings.deep_web.enabled or priority <= ENTRANCE:
            return None
        why = (self._hosts[origin].survey or Survey()).why_left(self._settings.deep_web.site_pages)
        return (f"its site is left: {why}", None) if why else None

    def _waiting_for(self, origin: str, host: HostRow) -> tuple[str, float | None]:
        settings, site = self._settings, host.sites.get(origin) or Site()
        asked_until = host.clock.asked_until(settings.fetch.delay)
        if self._limit:
            return f"{self._limit} is reached", None
        if settings.max_pages_per_host and host.pages >= settings.max_pages_per_host:
            return f"max_pages_per_host ({settings.max_pages_per_host}) is reached", None
        if site.trouble:
            return f"its site is put off: {site.trouble}", site.trouble_until or None
        if asked_until > time.time() + settings.fetch.max_wait:
            how = "Retry-After" if asked_until == host.clock.retry_after else "the Crawl-delay in its robots.txt"
            return (
                f"its host is put off: {how} is longer than fetch.max_wait ({settings.fetch.max_wait:g} s)",
                asked_until,
            )
        return "queued, and the crawl is paused" if self._paused else "queued", None

    def _unknown(self, url: str) -> UrlAnswer:
        if self._last is None:
            return UrlAnswer(url, "unknown", "the crawl's first round has not started")
        admission = Admission(self._tables, self._settings, self._last.plan.seed_epoch)
        admission.look_up([url])
        if refusal := admission.refusal(url, 1, 0, seed=False):
            return UrlAnswer(url, *refusal)
        origin = origin_of(url)
        robots = get_records(self._tables, "robots", [url_key(origin)], RobotsFile).get(origin)
        if robots and not Robots(robots.body, self._settings.fetch.agent).allows(url):
            return UrlAnswer(url, "blocked", "disallowed by robots.txt")
        if link := unfollowed_link_to(self._tables, url):
            how = ", but that page says nofollow (robots_meta)" if link.is_whole_page else " with rel=nofollow"
            return UrlAnswer(url, "skipped", f"linked from {link.source}{how}", via=link.source)
        return UrlAnswer(url, "unknown", "no rule keeps it out, but no finished round has followed a link to it")

    def _read_hosts(self, origins: set[str]) -> None:
        names = list(map(host_of, origins))
        stored = get_records(self._tables, "hosts", set(map(host_key, names)), HostRow)
        self._hosts = {origin: stored.get(name) or HostRow() for origin, name in zip(origins, names, strict=True)}
        self._waiting = {origin: self._waiting_for(origin, host) for origin, host in self._hosts.items()}
