"""Lets fetch judge a site and explore it in one round, a page at a time."""

from collections import Counter

from crawl_ops.frontier import opic
from crawl_ops.frontier.deep_web.explorer import Explorer
from crawl_ops.rounds.ordering_state import order_in
from crawl_ops.rounds.parse_cache import unpacked
from crawl_ops.stages.fetch.reading import Reader
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import HostRow
from crawl_ops.storage.records.fetching import Entry, FetchList, Outcome
from crawl_ops.storage.records.forms import forms_from
from crawl_ops.storage.records.surveys import Visit
from crawl_ops.storage.segment import Segment
from crawl_ops.web.response import Response
from crawl_ops.web.sources import is_source
from crawl_ops.web.urls import host_of


class Exploration:
    """The `Supply` and `Backlog` of a deep web crawl, in place of `Continuation`.

    It stores nothing: finish draws the same conclusions from the same pages, and stores them.
    """

    is_busy = is_behind = is_awaited = False

    def __init__(
        self,
        crawl: Crawl,
        segment: Segment,
        fetch_list: FetchList,
        rows: dict[str, HostRow],
        earlier: list[Outcome],
        reader: Reader,
    ) -> None:
        settings, link_model = segment.settings, order_in(crawl, segment).link_model
        self._reader = reader
        settled = {outcome.entry.url for outcome in earlier}
        taken = settled.union(entry.url for host in fetch_list.hosts for entry in host.entries)
        self._left = min(fetch_list.allowance.urls, fetch_list.allowance.pages) - len(taken)
        self._host_left = {host.host: host.allowance.pages - len(host.entries) for host in fetch_list.hosts}
        self._unsettled = Counter({host.host: len(host.entries) for host in fetch_list.hosts})
        self._explorers: dict[str, Explorer] = {}
        # What an earlier attempt saw of a site is in no table yet, so the next round goes on with that site.
        begun = set(map(host_of, settled))
        for host in fetch_list.hosts:
            if host.host not in begun and not any(entry.free for entry in host.entries):
                explorer = Explorer(crawl.tables, settings, segment.plan.seed_epoch, link_model, rows[host.host])
                explorer.take(host.entries)
                self._explorers[host.host] = explorer

    def learn(self, outcome: Outcome, response: Response | None) -> list[str]:
        source, host = outcome.entry, host_of(outcome.entry.url)
        if (explorer := self._explorers.get(host)) is None:
            return []
        self._unsettled[host] -= 1
        relevance, forms, links = None, [], []
        if outcome.target:
            links = [opic.redirected_entry(source, outcome.target, outcome.target_spelling)]
            explorer.hubs.update([outcome.target] * (source.url in explorer.hubs))
        elif response and outcome.has_body and (reading := self._reader.read_now(source, response)).page:
            page = unpacked(reading.page).page
            relevance, forms = page.relevance, forms_from(page.forms)
            links = [link for link in reading.entries if not (link.is_asset or is_source(link.url))]
        if outcome.was_requested:
            is_hub = source.url in explorer.hubs
            explorer.survey.take_in(Visit(source.url, source.seed, is_hub, False, relevance, forms, outcome.target))
        explorer.add(link for link in links if host_of(link.url) == host)
        return [host]

    def poll(self, seconds: float) -> list[str]:
        return []

    def has_more(self, host: str) -> bool:
        return host in self._explorers and min(self._left, self._host_left[host]) <= 0

    def is_reading(self, host: str) -> bool:
        return False

    def other_hosts(self) -> int:
        """Returns 0, as which sites are worth exploring is decided when the round ends."""
        return 0

    def more(self, host: str) -> list[Entry]:
        if host not in self._explorers or self._unsettled[host] or min(self._left, self._host_left[host]) <= 0:
            return []
        if (entry := self._explorers[host].next()) is None:
            del self._explorers[host]
            return []
        self._left -= 1
        self._host_left[host] -= 1
        self._unsettled[host] += 1
        return [entry]
