"""Parse's work on outages: it judges each site before the links in its answers are passed on."""

import logging
from collections import defaultdict
from collections.abc import Container, Iterator
from contextlib import closing
from functools import partial

import msgspec
from more_itertools import chunked

from crawl_ops.content.sandbox.parser import IsolatedParser
from crawl_ops.frontier.outages.answers import (
    Answer,
    Excerpt,
    answer_of,
    compare_destinations,
    compare_texts,
    mark_shared_texts,
)
from crawl_ops.frontier.outages.verdict import Judge
from crawl_ops.frontier.outages.witnesses import pick_witnesses
from crawl_ops.rounds.damaged_records import losses_in
from crawl_ops.rounds.journal import working_set
from crawl_ops.rounds.page_parser import ReadPage
from crawl_ops.stages.parse.sources import is_notice
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import Capture, HostRow, Site, UrlRow
from crawl_ops.storage.records.fetching import UNFILLED, Entry, Fetched, Record
from crawl_ops.storage.records.pages import get_pages
from crawl_ops.storage.records.stages import SiteVerdict
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.storage.warc import response_if_kept
from crawl_ops.text import counted, iso
from crawl_ops.web.sources import is_guess, is_source
from crawl_ops.web.urls import host_of, origin_of

_PAGES_PER_READ = 100
_NEW_PAGES_COMPARED = 8

log = logging.getLogger(__name__)


class OutageWatch:
    """Judges the sites of one partition: `look_at` each parsed page, then `judge`, then take `believed_links`.

    A site is judged if it is out, was asked for a page that has a copy, or is being revisited. A job's are not.
    """

    def __init__(self, crawl: Crawl, content: Segment, fetched: Fetched, outdated: Container[str]) -> None:
        """`outdated` has the URLs whose stored text another reader made."""
        self._crawl, self._content, self._fetched, self._outdated = crawl, content, fetched, outdated
        is_watched = content.plan.kind in ("crawl", "revisit") and content.plan.totals.pages > 0
        outcomes = [each for each in fetched.outcomes if not each.entry.is_check] if is_watched else []
        origins = {origin_of(each.entry.url) for each in outcomes}.union(fetched.troubles if is_watched else ())
        self._hosts = get_records(crawl.tables, "hosts", {host_key(host_of(each)) for each in origins}, HostRow)
        ended = [each for each in outcomes if each.status != "unfetched"]
        rows = get_records(crawl.tables, "urls", [url_key(each.entry.url) for each in ended], UrlRow)
        answers = [answer_of(each, rows.get(each.entry.url)) for each in ended]
        self._without_copy = {each.url for each in answers if each.kind == "unrelated" and not each.row}
        self._troubles = self._long_waits() | fetched.troubles if is_watched else {}
        self._origins = {origin_of(each.url) for each in answers if each.kind != "unrelated"}
        self._new_pages: dict[str, list[tuple[Answer, Excerpt]]] = {}
        for answer in answers if content.plan.kind == "revisit" else ():
            self._watch_unrelated(answer)
        sources = [each for each in answers if is_source(each.url) and not is_guess(each.url)]
        # One source that breaks beside another that works is no sign of an outage.
        sound = {origin_of(each.url) for each in sources if each.outcome.status == "fetched" and not each.is_suspect}
        for answer in sources:
            answer.is_suspect &= origin_of(answer.url) not in sound
        self._origins |= self._new_pages.keys()
        self._origins |= {each for each in origins if self._site(each).outage or each in self._troubles}
        self._answers = {each.url: each for each in answers if origin_of(each.url) in self._origins}
        self._changed: dict[str, Excerpt | None] = {}
        redirects = {each.entry.url: each.target for each in ended if each.target}
        self._destinations = {
            url: _chain(url, redirects) for url, each in self._answers.items() if each.kind == "moved"
        }
        self._arrivals: dict[str, Excerpt | None] = dict.fromkeys(chain[-1] for chain in self._destinations.values())
        self._links: dict[str, bytes] = {}
        self._unbelieved: set[str] = set()

    def look_at(self, read: ReadPage) -> list[Entry]:
        """Returns the links that can be passed on already. The others are kept until their site is judged."""
        page = read.page
        if page.url in self._arrivals and not (page.error or self._content.only_archives):
            self._arrivals[page.url] = Excerpt.of(page.title, page.text)
        if (answer := self._answers.get(page.url)) is None:
            return self._defer(read) if page.url in self._arrivals else read.entries
        new_pages = self._new_pages.get(origin_of(page.url))
        if answer.kind == "unrelated" and page.text and new_pages is not None and len(new_pages) < _NEW_PAGES_COMPARED:
            new_pages.append((answer, Excerpt.of(page.title, page.text)))
        if answer.row and (before := answer.row.capture) and answer.kind == "good":
            is_same = before.digests and not before.awaits_analysis and before.digests.text == page.text_digest
            if (is_same or page.same_as == before.at or before.body_digest == page.body_digest) and not page.noindex:
                return read.entries
            if not answer.outcome.size:
                answer.kind = "blank"
            elif page.noindex:
                answer.kind = "noindex"
            elif page.error or answer.outcome.entry.obstacle == "shell" or before.is_fuller_than(answer.outcome):
                answer.kind = "unrelated" if page.error or answer.row.obstacle in UNFILLED else "failed"
            elif answer.outcome.is_rendered and (before.is_unfilled or not before.is_rendered) and answer.row.obstacle:
                return read.entries  # It is filled at last, so its text is bound to be another.
            else:
                self._changed[page.url] = None if self._content.only_archives else Excerpt.of(page.title, page.text)
        return self._defer(read)

    def _defer(self, read: ReadPage) -> list[Entry]:
        self._links[read.page.url] = msgspec.msgpack.encode(read.entries)
        return []

    def _watch_unrelated(self, answer: Answer) -> None:
        """Has a site judged, though none of its copies was asked for, if this revisit has yet to see it well."""
        outcome, row, origin = answer.outcome, answer.row, origin_of(answer.url)
        revisit = self._content.plan.totals.revisit
        if answer.kind != "unrelated" or (revisit and self._site(origin).confirmed_at >= revisit.at):
            return
        has_failed = outcome.status in ("gone", "failed") and outcome.was_requested
        if not is_source(answer.url):
            answer.is_suspect = has_failed and (row is None or row.status == "unfetched")
        elif row and row.capture and row.status == "fetched" and not (revisit and origin in revisit.answered):
            answer.is_suspect = has_failed or is_notice(self._crawl, self._content, outcome, row)
        if answer.is_suspect or not is_source(answer.url):
            self._new_pages.setdefault(origin, [])

    def judge(self) -> dict[str, SiteVerdict]:
        """Returns the verdicts, by origin."""
        by_origin: dict[str, list[Answer]] = defaultdict(list)
        lost = losses_in(self._content) if self._answers else {}
        for url, answer in self._answers.items():
            if url not in lost:
                by_origin[origin_of(url)].append(answer)
        with closing(
            IsolatedParser(self._content.settings.fetch.agent, content=self._content.settings.content)
        ) as parser:
            verdicts = {origin: self._judge(origin, by_origin[origin], parser) for origin in sorted(self._origins)}
        self._unbelieved = {url for verdict in verdicts.values() for url in verdict.unbelieved}
        return verdicts

    def believes(self, url: str) -> bool:
        """Whether the answer for a URL counts, once `judge` has run."""
        return url not in self._unbelieved

    def believed_links(self) -> Iterator[Entry]:
        """Yields the links that were held back, of the pages that are believed."""
        for url in filter(self.believes, self._links):
            yield from msgspec.msgpack.decode(self._links[url], type=list[Entry])

    def _judge(self, origin: str, answers: list[Answer], parser: IsolatedParser) -> SiteVerdict:
        crawl, content = self._crawl, self._content
        compare_destinations(answers)
        for url in (each.url for each in answers if each.kind == "moved"):
            if arrival := self._arrivals[self._destinations[url][-1]]:
                self._changed[url] = arrival
        compare_texts(self._changes([each for each in answers if each.url in self._changed], parser))
        mark_shared_texts(self._new_pages.get(origin, ()))
        find = partial(pick_witnesses, crawl.tables, working_set(crawl, content), origin)
        pages = self._hosts.get(host_of(origin), HostRow()).pages
        judge = Judge(self._site(origin), pages, answers, content.settings.revisit.grace, content.number, find)
        now = max((each.at for each in answers), default=content.plan.started_at)
        verdict = judge.verdict(self._troubles.get(origin, ""), now)
        # The place that a held page redirects to may be a login page, on any site.
        places = {place for url in verdict.held for place in self._destinations.get(url, ())}
        verdict.put_back += sorted(places & self._without_copy - set(verdict.put_back))
        if verdict.outage and not verdict.outage.is_believed:
            log.warning("%s is out (%s), and keeps its pages", origin, verdict.outage.cause)
        elif verdict.held:
            log.info("%s: %s not believed yet", origin, counted(len(verdict.held), "answer"))
        return verdict

    def _site(self, origin: str) -> Site:
        return self._hosts.get(host_of(origin), HostRow()).sites.get(origin) or Site()

    def _long_waits(self) -> dict[str, str]:
        """The sites that met a revisit with a longer Retry-After than a round sits out."""
        waits = {}
        for outcome in self._fetched.outcomes:
            clock = self._fetched.clocks.get(host_of(outcome.entry.url))
            is_long = clock and clock.retry_after > outcome.at + self._content.settings.fetch.max_wait
            if clock and is_long and outcome.entry.free and outcome.status == "unfetched":
                waits[origin_of(outcome.entry.url)] = f"it asks for a wait until {iso(clock.retry_after)}"
        return waits

    def _changes(self, answers: list[Answer], parser: IsolatedParser) -> Iterator[tuple[Answer, Excerpt, Excerpt]]:
        """A version that was only archived, or read by another reader, is parsed for this."""
        for batch in chunked(answers, _PAGES_PER_READ):
            pages = get_pages(self._crawl.tables, [each.url for each in batch], ["title", "text"])
            for answer in batch:
                before: Capture | None = answer.row.capture if answer.row else None
                assert before
                page = None if before.awaits_analysis else pages.get(answer.url)
                is_stale = page is None or answer.url in self._outdated
                old = self._parsed(answer.url, before.record, parser) if is_stale else None
                old = old or (Excerpt.of(page.title, page.text) if page else None)
                new = self._changed[answer.url] or self._parsed(answer.url, answer.outcome.record, parser)
                if old and new:
                    yield answer, old, new

    def _parsed(self, url: str, record: Record | None, parser: IsolatedParser) -> Excerpt | None:
        assert record
        if (response := response_if_kept(self._crawl, record)) is None:
            return None
        document = parser.parse(url, response)
        return None if document.error else Excerpt.of(document.title, document.text)


def _chain(url: str, redirects: dict[str, str]) -> list[str]:
    """Returns the places that a URL led to in this round, in order."""
    places = [redirects[url]]
    while (onward := redirects.get(places[-1])) and onward not in places:
        places.append(onward)
    return places
