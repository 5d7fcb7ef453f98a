"""Parse: one partition's WARC files into Parquet, and its links sorted by the partition that will update their hosts.

The parsers themselves are in `crawl_ops.content`.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

import msgspec

from crawl_ops.frontier import opic
from crawl_ops.frontier.partitions import ownership
from crawl_ops.rounds.handoffs import FETCHED, FOUND, fetch_lists
from crawl_ops.rounds.new_parsers import note_lacking_parsers
from crawl_ops.rounds.page_parser import ReadPage
from crawl_ops.stages.parse.outages import OutageWatch
from crawl_ops.stages.parse.pages import PageReader
from crawl_ops.stages.parse.sources import SourceReader
from crawl_ops.stages.parse.stored_versions import load_stored_versions
from crawl_ops.stats.emitters import NoEmitter, open_emitter, reported
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import cached_places
from crawl_ops.storage.parquet import write_parquet
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.records.links import Unfollowed
from crawl_ops.storage.records.parsed import ParsedPage
from crawl_ops.storage.records.stages import Found, Share
from crawl_ops.storage.segment import Segment
from crawl_ops.text import counted
from crawl_ops.web.sources import is_source
from crawl_ops.web.urls import host_of

log = logging.getLogger(__name__)


def parse(crawl: Crawl, number: int, part: int, processes: int | None = None) -> dict[str, int]:
    """Parses one partition of a round, and returns its numbers of pages and links. By default it may use every core."""
    return parse_part(crawl, crawl.segment(number).content, part, processes)


def parse_part(crawl: Crawl, content: Segment, part: int, processes: int | None = None) -> dict[str, int]:
    """Does as `parse`, in a round's folder or a job's."""
    found = FOUND.once(content, lambda: _parse(crawl, content, part, processes), part)
    log.info("Parsed %s, which lead to %s", counted(found.pages, "page"), counted(found.links, "distinct URL"))
    return {"pages": found.pages, "links": found.links}


def _parse(crawl: Crawl, content: Segment, part: int, processes: int | None) -> Found:
    fetched = FETCHED.read(content, part)
    outcomes = [outcome for outcome in fetched.outcomes if not is_source(outcome.entry.url)]
    note_lacking_parsers(content, outcomes)
    found: dict[str, Entry] = {}
    unfollowed: dict[str, Unfollowed] = {}
    stored = load_stored_versions(crawl, content, outcomes)
    watch = OutageWatch(crawl, content, fetched, {url for url, version in stored.items() if not version.digests})
    pages = {outcome.entry.url for outcome in outcomes if outcome.has_body}
    reading = PageReader(crawl, content, stored).read(outcomes, cached_places(content, part), processes)
    # A job is prepared before it has a round.
    with closing(open_emitter(crawl) if content.number else NoEmitter()) as events, closing(reading):
        parsed = reported(_gathered(reading, pages, watch, found, unfollowed), events, crawl.id, content.number, part)
        write_parquet(content, "parsed", part, ParsedPage, parsed)
    verdicts = watch.judge()
    fetched.outcomes = [outcome for outcome in fetched.outcomes if watch.believes(outcome.entry.url)]
    redirects = (each for each in fetched.outcomes if not is_source(each.entry.url))
    opic.gather(found, (opic.redirected_entry(o.entry, o.target, o.target_spelling) for o in redirects if o.target))
    opic.gather(found, watch.believed_links())
    sources = SourceReader(crawl, content, found)
    sources.read(fetched)
    lists = fetch_lists(content)
    owner, shares = ownership(lists), [Share() for _ in lists]
    for url, entry in found.items():
        shares[owner(host_of(url))].entries.append(entry)
    for url, link in unfollowed.items():
        shares[owner(host_of(url))].unfollowed[url] = link
    for mention in sources.mentions:
        shares[owner(host_of(mention.url))].mentions.append(mention)
    packed = [msgspec.Raw(msgspec.msgpack.encode(share)) for share in shares]
    seeds = [entry.url for entry in found.values() if entry.seed]
    return Found(len(pages), len(found), seeds, sources.readings, packed, verdicts)


def _gathered(
    pages: Iterable[ReadPage],
    with_body: set[str],
    watch: OutageWatch,
    found: dict[str, Entry],
    unfollowed: dict[str, Unfollowed],
) -> Iterator[ParsedPage]:
    unread: Counter[tuple[str, str]] = Counter()
    examples: dict[tuple[str, str], str] = {}
    for read in pages:
        page = read.page
        for rule, kind, text in read.unread_values:
            unread[rule, kind] += 1
            examples.setdefault((rule, kind), f"`{text}` at {page.url}")
        if page.error or page.warning:
            log.warning(
                "Could not parse %s%s: %s", "" if page.error else "all of ", page.url, page.error or page.warning
            )
        if page.url in with_body:
            opic.gather(found, watch.look_at(read))
            unfollowed |= {url: Unfollowed(page.url, by_page) for url, by_page in read.unfollowed.items()}
        yield page
    for (rule, kind), count in unread.items():
        message = "%s: %s could not be read as a %s and became null, such as %s"
        log.warning(message, rule, counted(count, "value"), kind, examples[rule, kind])
