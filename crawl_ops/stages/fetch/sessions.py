"""Gives the fetcher's `Visitor` what it needs of a crawl: its bounds, its cookie pages and its refused logins."""

import hashlib

from crawl_ops.fetch.access.credentials import Credentials
from crawl_ops.fetch.sessions.visitor import Visitor
from crawl_ops.fetch.transports.router import Router
from crawl_ops.frontier.admission import Admission
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog
from crawl_ops.storage.records.crawl_db import HostRow
from crawl_ops.storage.records.fetching import Fetched
from crawl_ops.storage.segment import Segment


def visitor_for(
    crawl: Crawl, segment: Segment, rows: dict[str, HostRow], earlier: Fetched, fetch_log: FetchLog, router: Router
) -> Visitor:
    """Returns the visitor for an attempt at a partition, whose hosts have these `rows`."""
    stored = {origin: site.cookie_pages for row in rows.values() for origin, site in row.sites.items()}

    def note(origin: str, pages: dict[str, str]) -> None:
        fetch_log.pending.cookie_pages[origin] = dict(pages)

    bounds = _Bounds(Admission(crawl.tables, segment.settings, segment.plan.seed_epoch))
    return Visitor(router, RefusedLogins(crawl), bounds, stored | earlier.cookie_pages, note)


class _Bounds:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission

    def admits(self, url: str) -> bool:
        self._admission.look_up([url])
        return self._admission.refusal(url, 1, 0, seed=False) is None

    def excludes(self, url: str) -> bool:
        return self._admission.check_refusal(url, 0) is not None


class RefusedLogins:
    """Keeps a refused password from being sent again by a retry or a schedule, which could lock the account.

    A refusal holds until the secret changes, or a user starts the crawl again.
    """

    def __init__(self, crawl: Crawl) -> None:
        self._crawl = crawl

    def has(self, credentials: Credentials) -> bool:
        return self._crawl.has("refused") and self._crawl.has(self._name(credentials))

    def add(self, credentials: Credentials) -> None:
        self._crawl.mark(self._name(credentials))

    def _name(self, credentials: Credentials) -> str:
        secret = f"{credentials.form} {credentials.login} {credentials.password}".encode()
        # Two bytes notice a change, and are too few to confirm a guess at the password.
        check = hashlib.pbkdf2_hmac("sha256", secret, self._crawl.id.encode(), 50_000, 2).hex()
        return f"refused/{credentials.name}-{self._crawl.last_asked()}-{check}"
