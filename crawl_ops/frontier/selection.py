"""Picks a round's URLs from the heads of the queues.

A host gets no more than it can serve in the time that the round needs to fill, or it would keep the others waiting.
"""

import heapq
import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count, islice, repeat, tee
from typing import NamedTuple

from more_itertools import chunked
from msgspec.structs import replace

from crawl_ops.frontier.order import Order
from crawl_ops.frontier.outages.witnesses import WITNESSES
from crawl_ops.frontier.priorities import DUE_PAGE, DUE_SOURCE, NEW_SOURCE, SPARE_SOURCE
from crawl_ops.frontier.queues import READY, QueueHead, queued_urls, site_hints, site_key
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.crawl_db import HostRow, Site, UrlRow
from crawl_ops.storage.records.fetching import Allowance, Entry, HostList
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web.sources import address_of, is_source, role_of
from crawl_ops.web.update_pages import update_page_url
from crawl_ops.web.urls import host_of, origin_of

_HOSTS_PER_READ = 500
_SOURCE_PRIORITIES = (DUE_SOURCE, NEW_SOURCE, SPARE_SOURCE)
_SOURCES_PER_HOST = 50
_SPARE_SOURCES_PER_HOST = 1
_DATE_TRUSTED_SECONDS = 30 * 86400
"""Many servers answer 304 to any later date, so a copy with no ETag may be of a notice that has long been replaced."""
SHORTEST_SECONDS = 20.0
USUAL_RESPONSE_SECONDS = 0.2


class Demand(NamedTuple):
    """How many URLs a host could give to a round, and the delay between them."""

    urls: int
    delay: float


@dataclass
class Choice:
    """One host's share of a round: its list of URLs, and the counts of what has been picked for it so far."""

    host: HostList
    delay: float
    sites: dict[str, Site]
    origins: list[str] = field(default_factory=list)
    """The site whose queue gives each URL, in turn."""
    pages: int = 0
    sources: int = 0
    worst: int = 0
    """The last priority that was taken."""

    def has_room(self, priority: int) -> bool:
        """Whether the host's allowance takes one more URL of this priority."""
        most_sources = _SPARE_SOURCES_PER_HOST if priority == SPARE_SOURCE else _SOURCES_PER_HOST
        if len(self.origins) >= self.host.allowance.urls:
            return False
        if priority in _SOURCE_PRIORITIES and self.sources >= most_sources:
            return False
        return priority <= DUE_PAGE or self.pages < self.host.allowance.pages


def select(tables: Tables, settings: Settings, seed_epoch: int, order: Order, total: Allowance) -> list[Choice]:
    """Returns the best URLs within `total`, as a choice for each host. Ties go round the hosts.

    The places are shared out by the hosts' counts of what waits, so no more is read of a queue than is taken from it.
    """
    choices: dict[str, Choice] = {}
    heap: list[tuple[int, int, int, int, str, Iterator[int], Choice]] = []
    turns, urls, pages = count(), total.urls, total.pages

    def offer(origin: str, queue: Iterator[int], choice: Choice) -> None:
        if (priority := next(queue, None)) is not None:
            rank = order.among_sites(priority, sum(choice.sites[origin].waiting.values()))
            heapq.heappush(heap, (rank, len(choice.origins), next(turns), priority, origin, queue, choice))

    sites, seconds = ready_sites(tables), None
    # Where pages are scarce or the crawl is focused, which of them are fetched matters more than how soon.
    if settings.fetch.delay and total.pages == total.urls and not order.is_focused:
        sites, ahead = tee(sites)
        seconds = seconds_to_fill(total.urls, _demands(ahead, settings))
        del ahead
    upcoming = next(sites, None)
    while urls and (upcoming or heap):
        if upcoming and (not heap or (upcoming[0], 0) < heap[0][:2]):
            _, origin, row = upcoming
            best = min(row.sites[origin].waiting)
            if best > DUE_PAGE and not pages:
                break
            host = host_of(origin)
            choice = choices.get(host) or choices.setdefault(host, choice_for(host, row, settings, seconds))
            allowed = choice.host.allowance
            most = min(urls, allowed.urls) if best <= DUE_PAGE else min(pages, allowed.pages)
            offer(origin, islice(_priorities(row.sites[origin], settings), most), choice)
            upcoming = next(sites, None)
            continue
        _, _, _, priority, origin, queue, choice = heapq.heappop(heap)
        if priority > DUE_PAGE and not pages:
            break
        if choice.has_room(priority):
            source = priority in _SOURCE_PRIORITIES
            counts = priority > DUE_PAGE and not source
            choice.origins.append(origin)
            choice.worst = max(choice.worst, priority)
            choice.pages, choice.sources = choice.pages + counts, choice.sources + source
            urls, pages = urls - 1, pages - counts
            offer(origin, queue, choice)
    return _checked(tables, list(choices.values()), seed_epoch)


def ready_sites(tables: Tables) -> Iterator[tuple[int, str, HostRow]]:
    """Yields the rank, origin and host row of each site that may be fetched from now, best first."""
    hints = site_hints(tables, READY)
    for batch in chunked(hints, _HOSTS_PER_READ):
        rows = get_records(tables, "hosts", {host_key(host_of(hint.origin)) for hint in batch}, HostRow)
        for best, origin in batch:
            row = rows.get(host_of(origin))
            if row and origin in row.sites and row.sites[origin].hint == site_key(READY, best, origin):
                yield best, origin, row


def choice_for(host: str, row: HostRow, settings: Settings, seconds: float | None = None) -> Choice:
    """Returns an empty choice with the host's allowance, for a round that is meant to last `seconds`."""
    delay = max(settings.fetch.delay, row.clock.crawl_delay)
    urls = settings.round.per_host
    if delay:
        # More than politeness lets through in time would only take places from other hosts.
        urls = min(urls, int(settings.round.time_limit / delay) + 1)
    if seconds:
        urls = min(urls, math.ceil(urls_in(seconds, delay)))
    pages = min(urls, settings.max_pages_per_host - row.pages) if settings.max_pages_per_host else urls
    return Choice(HostList(host, [], Allowance(urls, max(0, pages))), delay, row.sites)


def _demands(sites: Iterator[tuple[int, str, HostRow]], settings: Settings) -> Iterator[Demand]:
    for _, origin, row in sites:
        choice = choice_for(host_of(origin), row, settings)
        yield Demand(min(choice.host.allowance.urls, sum(row.sites[origin].waiting.values())), choice.delay)


def _priorities(site: Site, settings: Settings) -> Iterator[int]:
    """A site whose pages are held gives only its sources and its witnesses."""
    waiting = chain.from_iterable(repeat(*waiting) for waiting in sorted(site.waiting.items()))
    is_held = site.outage and time.time() < site.outage.held_until(settings.revisit.grace) < math.inf
    return islice(waiting, site.waiting.get(DUE_SOURCE, 0) + WITNESSES if is_held else None)


def _chosen_urls(tables: Tables, choices: list[Choice]) -> list[list[str]]:
    heads = [
        QueueHead(origin, min(choice.sites[origin].waiting), wanted)
        for choice in choices
        for origin, wanted in Counter(choice.origins).items()
    ]
    queues = {origin: iter(urls) for origin, urls in queued_urls(tables, heads).items()}
    return [[url for origin in choice.origins if (url := next(queues[origin], None))] for choice in choices]


def _checked(tables: Tables, choices: list[Choice], seed_epoch: int) -> list[Choice]:
    chosen = _chosen_urls(tables, choices)
    rows = get_records(tables, "urls", [url_key(url) for urls in chosen for url in urls], UrlRow)
    for choice, urls in zip(choices, chosen, strict=True):
        for url in urls:
            if (row := rows.pop(url, None)) and row.priority is not None:
                choice.host.entries.append(_entry(url, row, choice.sites[origin_of(url)], seed_epoch))
    return [choice for choice in choices if choice.host.entries]


def _entry(url: str, row: UrlRow, site: Site, seed_epoch: int) -> Entry:
    entry = row.entry(url, seed_epoch)
    entry.free = row.recheck or row.is_check or is_source(url)
    if (capture := row.capture) and capture.validators and not (capture.is_dubious or row.witness):
        is_trusted = capture.validators.etag or capture.checked_at - capture.at < _DATE_TRUSTED_SECONDS
        entry.validators = replace(capture.validators, captured_at=capture.at) if is_trusted else None
    if is_source(url):
        entry.request = entry.request or address_of(url)
        if role_of(url) == "updates":
            since = row.capture.as_of if row.capture else site.first_seen
            entry.request, entry.validators = update_page_url(entry.request, since or 0), None
    return entry


def urls_in(seconds: float, delay: float) -> float:
    """Returns how many URLs a host with this delay is expected to serve in that time."""
    return seconds / (delay + USUAL_RESPONSE_SECONDS)


def seconds_to_fill(size: int, demands: Iterable[Demand]) -> float | None:
    """Returns the time in which the hosts serve `size` URLs, or None if they have too few.

    It reads no more demands than the shortest round could use.
    """
    read, in_shortest = [], 0.0
    for demand in demands:
        read.append(demand)
        if (in_shortest := in_shortest + min(demand.urls, urls_in(SHORTEST_SECONDS, demand.delay))) >= size:
            return SHORTEST_SECONDS
    left, pace = size, sum(urls_in(1, demand.delay) for demand in read)
    for demand in sorted(read, key=lambda demand: demand.urls / urls_in(1, demand.delay)):
        if left / pace <= demand.urls / urls_in(1, demand.delay):
            return left / pace
        left, pace = left - demand.urls, pace - urls_in(1, demand.delay)
    return None
