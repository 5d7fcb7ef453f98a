"""The queues: sites by their best priority, each site's URLs by priority, and revisits by the time they are due.

An entry in a queue is called a hint, since it is checked against its row before use. All that it says is in its key.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from crawl_ops.frontier.deep_web.ranks import site_rank
from crawl_ops.frontier.order import Order
from crawl_ops.frontier.priorities import DUE_PAGE
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.crawl_db import HostRow
from crawl_ops.storage.tables import KeyRange, Tables
from crawl_ops.storage.tables.keys import unkey, url_key
from crawl_ops.web.sources import is_source
from crawl_ops.web.urls import origin_of

# The site queue has three sections, so that generate never reads past sites that it can't use.
READY = "r"
ASKED_TO_WAIT = "w"
IN_TROUBLE = "t"
OUT = "o"
"""A list beside them, of the sites that have an outage."""
_RANK_DIGITS = 12
# The due queue has two.
SOURCES = "s"
PAGES = "p"
_DUE_DIGITS = 15


class SiteHint(NamedTuple):
    """A site's place in the site queue."""

    rank: int
    """A priority for a ready site, and otherwise the time until which it is put off."""
    origin: str


class QueueHead(NamedTuple):
    """The first `limit` URLs in a site's queue."""

    origin: str
    best: int
    """The best priority that it holds. Starting there passes over the tombstones before it."""
    limit: int


def url_hint(url: str, priority: int) -> str:
    """Returns a URL's key in `url_queue`."""
    origin = origin_of(url)
    return queue_start(url_key(origin), priority) + url[len(origin) :]


def queue_start(site: str, priority: int) -> str:
    """Returns what the keys in `url_queue` of one priority start with, before the path. `site` is an origin's key."""
    return f"{site} {priority:03}"


def site_hint(origin: str, host: HostRow, settings: Settings, order: Order, now: float) -> str | None:
    """Returns the key that a site should have in `site_queue`, or None if it has nothing that may be fetched."""
    site = host.sites[origin]
    asked_until = host.clock.asked_until(settings.fetch.delay)
    is_full = host.pages >= (settings.max_pages_per_host or math.inf)
    if not site.waiting or (is_full and min(site.waiting) > DUE_PAGE):
        return None
    if order.seeks_forms:
        place = site_rank(min(site.waiting), host.survey, settings.deep_web.site_pages)
    else:
        place = order.among_sites(min(site.waiting), sum(site.waiting.values()))
    if place is None:
        return None
    if site.trouble_until > now:
        section, rank = IN_TROUBLE, math.ceil(site.trouble_until)
    elif asked_until > now + settings.fetch.max_wait:
        section, rank = ASKED_TO_WAIT, math.ceil(asked_until)
    else:
        section, rank = READY, place
    return site_key(section, rank, origin)


def site_key(section: str, rank: int, origin: str) -> str:
    """Returns the key in `site_queue` for a section, a rank and a site."""
    return f"{section}{rank:0{_RANK_DIGITS}}{url_key(origin)}"


def site_hints(tables: Tables, section: str, up_to: float = math.inf, limit: int | None = None) -> Iterator[SiteHint]:
    """Yields the sites in one section of the site queue, lowest rank first, up to and including `up_to`."""
    stop = f"{section}~" if up_to == math.inf else f"{section}{math.floor(up_to) + 1:0{_RANK_DIGITS}}"
    for key, _ in tables.scan("site_queue", section, stop, limit):
        yield SiteHint(int(key[1 : 1 + _RANK_DIGITS]), unkey(key[1 + _RANK_DIGITS :]))


def due_sites(tables: Tables, settings: Settings, now: float, restarted: bool) -> Iterator[SiteHint]:
    """Yields the sites that were put off and may be tried again. After a restart, that is all those in trouble."""
    yield from site_hints(tables, ASKED_TO_WAIT, now + settings.fetch.max_wait)
    yield from site_hints(tables, IN_TROUBLE, math.inf if restarted else now)


def queued_urls(tables: Tables, heads: Sequence[QueueHead]) -> dict[str, list[str]]:
    """Returns the first URLs in each site's queue, best first, by origin."""
    ranges = [KeyRange(f"{url_key(origin)} {best:03}", f"{url_key(origin)} ~", limit) for origin, best, limit in heads]
    return {
        head.origin: [head.origin + key[len(each.start) :] for key in keys]
        for head, each, keys in zip(heads, ranges, tables.scan_keys("url_queue", ranges), strict=True)
    }


def due_hint(url: str, due: float) -> str:
    """Returns a URL's key in `due_queue`."""
    return f"{SOURCES if is_source(url) else PAGES}{_milliseconds(due)}{url_key(url)}"


def due_urls(tables: Tables, section: str, up_to: float, after: str, limit: int) -> list[tuple[str, str]]:
    """Returns the URLs due by `up_to`, earliest first, each with the value for `after` that goes on behind it."""
    stop = f"{section}~" if up_to == math.inf else f"{section}{_milliseconds(up_to)}~"
    keys = (key for key, _ in tables.scan("due_queue", after or section, stop, limit))
    return [(unkey(key[1 + _DUE_DIGITS :]), f"{key} ") for key in keys]


def first_due(tables: Tables, section: str) -> float:
    """Returns the earliest due time in a section, or infinity if it is empty."""
    keys = (key for key, _ in tables.scan("due_queue", section, f"{section}~", 1))
    return next((int(key[1 : 1 + _DUE_DIGITS]) / 1000 for key in keys), math.inf)


def _milliseconds(moment: float) -> str:
    return f"{max(0, int(moment * 1000)):0{_DUE_DIGITS}}"
