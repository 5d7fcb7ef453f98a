"""A crawl's ordering with what it has learnt: all that the queues need to know of it."""

from crawl_ops.errors import InputError
from crawl_ops.frontier.deep_web.ranks import ENTRANCE, link_priority
from crawl_ops.frontier.link_model import LinkModel
from crawl_ops.frontier.orderings import LAST, Candidate, Ordering
from crawl_ops.frontier.priorities import BEST_PAGE, DEFERRED_PAGE, DUE_PAGE
from crawl_ops.plugins import ORDERINGS, installed, plugin
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.text import printable

ORDER_SETTINGS = frozenset({"order", "topic", "deep_web.enabled", "deep_web.site_pages", "deep_web.reverse_search"})
BASE_RANK = 0.15
_FIRST_PAGES = 16
_GROWTH = 0.25


class Order:
    """Turns an `Ordering` into the priorities of the queues, with the help of the link model learnt so far."""

    def __init__(self, settings: Settings, ordering: Ordering | None = None) -> None:
        """Uses the settings' ordering by default. Raises InputError if it is unknown, or needs a missing topic."""
        if not ordering and settings.order not in installed(ORDERINGS):
            names = ", ".join(sorted(installed(ORDERINGS)))
            raise InputError(f"order: expected one of {names} (got {printable(repr(settings.order))})")
        self._ordering = ordering or plugin(ORDERINGS, settings.order)
        self.seeks_forms = settings.deep_web.enabled and not ordering
        if self.seeks_forms and not settings.topic:
            raise InputError("topic: deep_web.enabled needs some words that describe what is wanted")
        self.uses = frozenset(["forms"] if self.seeks_forms else getattr(self._ordering, "uses", ()))
        self.is_focused = bool(self.uses - {"rank"})
        if self.is_focused and not settings.topic:
            raise InputError(f"topic: the order {settings.order} needs some words that describe what is wanted")
        self.dives = self.is_focused or getattr(self._ordering, "dives", False)
        """Whether a link just found often beats those that are waiting."""
        self.reads_urls = self.is_focused or type(self._ordering).__module__ != Ordering.__module__
        """Whether a priority may depend on the address. That of a plugin always may."""
        self._site_priority = getattr(self._ordering, "site_priority", None)
        self.link_model = LinkModel()

    def priority(self, url: str, known: UrlRow | Entry) -> int:
        """Returns a waiting page's priority in its site's queue. Lower is sooner."""
        if known.deferred:
            return DEFERRED_PAGE
        if self.seeks_forms:
            is_entrance = known.depth == 0 or (isinstance(known, UrlRow) and known.hub)
            return ENTRANCE if is_entrance else link_priority(self.link_model.form(url, known))
        relevance = self.link_model.relevance(url, known) if "relevance" in self.uses else 0
        distance = self.link_model.distance(url, known) if "distance" in self.uses else 0
        candidate = Candidate(url, known.depth, known.cash, BASE_RANK + known.rank, relevance, distance)
        return _placed(self._ordering.priority(candidate))

    def among_sites(self, priority: int, waiting: int) -> int:
        """Returns the rank at which a URL competes with those of other sites, when so many wait on its own."""
        if self._site_priority is None or not DUE_PAGE < priority < DEFERRED_PAGE:
            return priority
        return _placed(self._site_priority(waiting))

    def round_pages(self, so_far: int, most: int) -> int:
        """Returns a round's most pages. An ordering that learns starts small, when each page teaches it most."""
        return min(most, max(_FIRST_PAGES, int(so_far * _GROWTH))) if self.uses else most

    def should_learn(self, pages: int, pages_when_learnt: int) -> bool:
        """Whether the crawl has grown enough for the ordering to learn again.

        Learning reads whole tables. Doing so after a fixed share of growth keeps its cost per page constant.
        """
        return bool(self.uses) and pages > pages_when_learnt * (1 + _GROWTH * 0.8)


def _placed(priority: float) -> int:
    return BEST_PAGE + round(min(LAST, max(0, priority)))
