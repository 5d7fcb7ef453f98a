"""In-site exploring, the second stage of the deep web search: which page of a site to fetch next."""

import copy
import zlib
from collections import Counter
from collections.abc import Iterable

from crawl_ops.frontier import opic
from crawl_ops.frontier.admission import Admission
from crawl_ops.frontier.link_model import LinkModel
from crawl_ops.frontier.queues import READY, QueueHead, queued_urls
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.crawl_db import OPEN, HostRow, UrlRow
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.records.surveys import Survey, home_of
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records

_MOST_QUEUED = 300
_MOST_FOUND = 5000
_WORN_OUT = 0.3
"""What a directory's links lose in the end, as its pages fail to show a new form."""
_WEAR = 0.7


class Explorer:
    """Picks one host's pages, those likeliest to lead to a form first. It writes nothing: `survey` is a copy."""

    def __init__(
        self, tables: Tables, settings: Settings, seed_epoch: int, link_model: LinkModel, host: HostRow
    ) -> None:
        self._tables, self._epoch, self._link_model = tables, seed_epoch, link_model
        self._site_pages, self._admission = settings.deep_web.site_pages, Admission(tables, settings, seed_epoch)
        self.survey = copy.deepcopy(host.survey) or Survey()
        self.hubs: set[str] = set()
        self._put_off = {origin for origin, site in host.sites.items() if site.trouble}
        self._taken: set[str] = set()
        self._chances: dict[str, float] = {}
        self._queued: dict[str, Entry] = {}
        self._found: dict[str, Entry] = {}
        for origin, site in host.sites.items():
            if site.hint and site.hint.startswith(READY):
                self._put_off.discard(origin)
                self._load(queued_urls(tables, [QueueHead(origin, min(site.waiting), _MOST_QUEUED)])[origin])

    def entrances(self, most: int) -> list[Entry]:
        """Returns up to `most` of the seeds and hubs that are waiting."""
        return [entry for url, entry in self._queued.items() if entry.seed or url in self.hubs][:most]

    def take(self, entries: Iterable[Entry]) -> None:
        """Notes entries that are being fetched, so that `next` does not return them."""
        self._taken.update(entry.url for entry in entries)

    def add(self, links: Iterable[Entry]) -> None:
        """Adds links that a page of the host has just shown to the candidates."""
        opic.gather(self._found, (link for link in links if link.url in self._found or len(self._found) < _MOST_FOUND))

    def next(self) -> Entry | None:
        """Takes and returns the best admitted candidate, or None when the host has no more that are worth a request."""
        known = self._known()
        urls = [url for url, entry in known.items() if entry.seed or url in self.hubs]
        if not self.survey.why_left(self._site_pages):
            ranked = self._ranked(known)
            if self.survey.relevance is None and (first := next(iter(urls or ranked), None)):
                urls += filter(None, [self.survey.home, home_of(first)])
                self._found.setdefault(home_of(first), Entry(home_of(first), max(1, known[first].depth), 0, first))
            urls += ranked
        return next(filter(None, map(self._admitted, urls)), None)

    def _load(self, urls: list[str]) -> None:
        rows = get_records(self._tables, "urls", list(map(url_key, urls)), UrlRow)
        for url in urls:
            if (row := rows.get(url)) and row.status in OPEN and row.priority is not None:
                self._queued[url] = row.entry(url, self._epoch)
                self.hubs.update([url] * row.hub)

    def _known(self) -> dict[str, Entry]:
        """Returns the candidates not taken yet. Of two links to a URL, the more promising counts."""
        known = {url: entry for url, entry in self._queued.items() if url not in self._taken}
        for url, link in self._found.items():
            if url not in self._taken and (url not in known or link.seed or link.promise > known[url].promise):
                known[url] = link
        return known

    def _ranked(self, known: dict[str, Entry]) -> list[str]:
        fruitful = set(self.survey.forms.values())
        in_vain = Counter(_directory(url) for url in self.survey.trail if url not in fruitful)

        def place(url: str) -> tuple[float, int, int]:
            wear = _WORN_OUT * (1 - _WEAR ** in_vain[_directory(url)])
            return wear - self._chance(known[url]), known[url].depth, zlib.crc32(url.split("/", 3)[3].encode())

        return sorted(known, key=place)

    def _chance(self, link: Entry) -> float:
        if (key := f"{link.url} {link.promise}") not in self._chances:
            self._chances[key] = self._link_model.form(link.url, link)
        return self._chances[key]

    def _admitted(self, url: str) -> Entry | None:
        if url in self._taken or home_of(url)[:-1] in self._put_off:
            return None
        self._taken.add(url)
        row = get_records(self._tables, "urls", [url_key(url)], UrlRow).get(url)
        if row and row.status not in OPEN:
            return None
        # A copy, or links that are found later would change the entry of a page that has been read.
        entry, link = row and row.entry(url, self._epoch), copy.copy(self._found.get(url))
        if entry and link:
            entry.absorb(link)
        if not (entry := entry or link) or (self.survey.is_submission(url) and not (entry.seed or url in self.hubs)):
            return None
        self._admission.look_up([url])
        return None if self._admission.refusal(url, entry.depth, entry.hops, entry.seed) else entry


def _directory(url: str) -> str:
    """A query is a page within its path."""
    path, _, query = url.split("/", 3)[3].partition("?")
    return "/".join((path if query else path.rpartition("/")[0]).split("/")[:2])
