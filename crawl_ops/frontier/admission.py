"""Whether a URL may be queued, and if not, why."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from crawl_ops.frontier.url_filters import url_filters
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.fetching import Status
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.keys import host_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web.scope import EVERYWHERE, FTP_ROOT, possible_roots, root_of
from crawl_ops.web.sources import address_of, is_source, naming_host, role_of
from crawl_ops.web.urls import host_of, is_ftp

MAX_REDIRECTS = 10
ADMISSION_SETTINGS = frozenset(
    {
        "scope",
        "include",
        "exclude",
        "url_rules",
        "url_filters",
        "max_depth",
        "max_pages_per_host",
        "sitemaps",
        "skip_traps",
        "check_links",
    }
)
"""A change to one of these means looking at every waiting URL again."""


class Refusal(NamedTuple):
    """The status that a refused URL gets, and the reason that the user is shown."""

    status: Status
    reason: str


class Admission:
    """Applies a crawl's scope, patterns, filters and depth limit to URLs.

    The scope is a set of roots, such as hosts or prefixes, which come from the seeds and are kept in the table `roots`.
    """

    def __init__(self, tables: Tables, settings: Settings, seed_epoch: int) -> None:
        self._tables, self._settings, self._epoch = tables, settings, seed_epoch
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._exclude = [re.compile(pattern) for pattern in settings.exclude]
        self._filters = url_filters(settings)
        self.filters_seeds = bool(self._exclude or self._filters)
        """Whether a seed can be refused at all."""
        self._roots: dict[str, bool] = {}

    def look_up(self, urls: Iterable[str]) -> None:
        """Reads in one go the roots that `refusal` and `is_in_scope` will need for these URLs."""
        self._read({root for url in urls for root in self._roots_for(url)})

    def _read(self, roots: Iterable[str]) -> None:
        unknown = [root for root in roots if root not in self._roots]
        epochs = get_records(self._tables, "roots", [host_key(root) for root in unknown], int)
        self._roots |= {root: epochs.get(root) == self._epoch for root in unknown}

    def add_root(self, seed: str) -> list[str]:
        """Widens the scope to a seed's, in memory. Returns the roots that were not known to be there."""
        return self._add(self._roots_from(seed))

    def add_roots(self, seeds_by_site: Iterable[Iterable[str]]) -> list[str]:
        """Widens the scope to that of many seeds, which need not have been looked up. Returns the new roots."""
        # Only a prefix depends on more than the site.
        each = None if self._settings.scope == "prefix" else 1
        roots = {
            root: None for seeds in seeds_by_site for seed in islice(seeds, each) for root in self._roots_from(seed)
        }
        self._read(roots)
        return self._add(roots)

    def add_home(self, url: str) -> list[str]:
        """Widens the scope to the sources of a URL's host, in memory. Returns the root if it is new."""
        return self._add([_home_of(url)])

    def _add(self, roots: Iterable[str]) -> list[str]:
        new = dict.fromkeys((root for root in roots if not self._roots.get(root)), True)
        self._roots |= new
        return list(new)

    def _roots_from(self, seed: str) -> list[str]:
        scope = self._settings.scope
        root = root_of(seed, scope)
        return [root, _home_of(seed)] if scope == "prefix" else [root, EVERYWHERE] if scope == "any" else [root]

    def _roots_for(self, url: str) -> list[str]:
        url = _judged_as(url)
        roots = possible_roots(url, self._settings.scope)
        return [*roots, _home_of(url)] if is_source(url) or self._settings.scope == "prefix" else roots

    def is_in_scope(self, url: str) -> bool:
        """Whether a seed's scope covers a page or a source, which must have been looked up."""
        url = _judged_as(url)
        # A site's sources may lie outside the prefix that is crawled.
        at_home = is_source(url) and self._roots[_home_of(url)]
        return at_home or any(self._roots[root] for root in possible_roots(url, self._settings.scope))

    def is_only_checked(self, url: str, is_asset: bool) -> bool:
        """Whether `check_links` has a URL tried, and not crawled. It must have been looked up, and be no seed."""
        if not self._settings.check_links or is_source(url) or is_ftp(url):
            return False
        return is_asset or not self.is_in_scope(url)

    def check_refusal(self, url: str, hops: int) -> Refusal | None:
        """Returns why a URL may not even be tried, or None. As for a seed, that takes a pattern or a filter."""
        return self.refusal(url, 0, hops, seed=True)

    def refusal(self, url: str, depth: int, hops: int, seed: bool) -> Refusal | None:
        """Returns why a URL may not be queued, or None. It must have been looked up. `hops` counts redirects."""
        settings, source = self._settings, is_source(url)
        is_update_page = source and role_of(url) == "updates"
        if source and not (settings.sitemaps or is_update_page):
            return Refusal("skipped", "sitemaps is off")
        if source and settings.deep_web.enabled and not is_update_page:
            return Refusal("skipped", "deep_web.enabled reads no sitemaps or feeds")
        if not (seed or self.is_in_scope(url)):
            return Refusal(
                "skipped", f"outside the scope of every {'ftp ' * is_ftp(url)}seed (scope: {settings.scope})"
            )
        if depth == 0 and not seed:
            return Refusal("skipped", "removed from the seeds, and no page links to it")
        for pattern in self._exclude:
            if pattern.search(address_of(url)):
                return Refusal("skipped", f"matches the exclude pattern {pattern.pattern}")
        if self._include and not (seed or source) and not any(pattern.search(url) for pattern in self._include):
            return Refusal("skipped", f"matches no include pattern ({', '.join(settings.include)})")
        for refusal in () if source else self._filters:
            if reason := refusal(url):
                return Refusal("skipped", reason)
        if hops > MAX_REDIRECTS:
            return Refusal("skipped", f"reached only by more than {MAX_REDIRECTS} redirects in a row")
        if settings.max_depth is not None and depth > settings.max_depth and not is_update_page:
            return Refusal("unfetched", f"deeper than max_depth ({settings.max_depth})")
        return None


def _judged_as(url: str) -> str:
    """A sitemap that is read for another host is in scope for as long as that host's own would be."""
    return f"http://{host}/#sitemap" if is_source(url) and (host := naming_host(url)) else url


def _home_of(url: str) -> str:
    return f"#{FTP_ROOT * is_ftp(url)}{host_of(url)}"
