"""Keeps what each host has shown from one round to the next, for the detection of traps."""

from collections.abc import Callable, Collection

from crawl_ops.fetch.obstacles import obstacle_in
from crawl_ops.frontier.traps.detector import Detector
from crawl_ops.storage.records.fetching import Entry, TrapMemory
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.keys import host_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.web.response import Response
from crawl_ops.web.rough_html import is_plain_html
from crawl_ops.web.urls import host_of


class TrapWatch:
    """Runs a trap detector for each host. `learnt` holds their memories, for update to store."""

    def __init__(self, tables: Tables, is_on: bool) -> None:
        self._tables, self._is_on = tables, is_on
        self.learnt: dict[str, TrapMemory] = {}

    def look_at(self, source: Entry, response: Response, links: Callable[[], Collection[str]]) -> None:
        """Sets the entry's obstacle to "trap" if the page is a dead end, and lifts that if it no longer is."""
        if source.free and source.obstacle != "trap":
            return
        host, is_dead_end = host_of(source.url), False
        if self._is_on and is_plain_html(response):
            is_dead_end = self._detector(host).is_dead_end(source, response.body, links)
        elif self._is_on and self._detector(host).memory.strikes:
            self._detector(host).note_document(source, response.body)
        if is_dead_end:
            source.obstacle = "trap"
        elif source.obstacle == "trap":
            source.obstacle = obstacle_in(response)

    def _detector(self, host: str) -> Detector:
        if host not in self.learnt:
            stored = get_records(self._tables, "traps", [host_key(host)], TrapMemory)
            self.learnt[host] = stored.get(host) or TrapMemory()
        return Detector(self.learnt[host])
