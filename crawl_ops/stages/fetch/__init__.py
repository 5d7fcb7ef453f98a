"""Fetch: one partition's list into WARC files and a log of outcomes.

`attempt` sets up the `Fetcher` of `crawl_ops.fetch`, which makes the requests. `continuation` feeds it new links.
"""

import logging
import resource
from collections import Counter
from contextlib import closing, suppress

from crawl_ops.content.media_types import guess_type
from crawl_ops.errors import CrawlError
from crawl_ops.fetch.transports.router import Router
from crawl_ops.rounds.handoffs import fetch_lists
from crawl_ops.rounds.rendering_again import NO_BROWSER_NOTE
from crawl_ops.stages.fetch.attempt import run_attempt
from crawl_ops.stats.emitters import open_emitter
from crawl_ops.stats.events import fetch_event
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.fetch_log import FetchLog, Superseded
from crawl_ops.storage.records.fetching import FetchList
from crawl_ops.storage.segment import Segment
from crawl_ops.web.sources import is_guess

_DESCRIPTORS = 4096

log = logging.getLogger(__name__)


def fetch(crawl: Crawl, number: int, part: int, offline: bool = False, processes: int | None = None) -> dict[str, int]:
    """Fetches one partition of a round, and returns the number of URLs of each status.

    When `offline`, all that is not fetched yet is carried over to a later round. At most `processes` parse its pages.
    """
    segment = crawl.segment(number).content
    fetch_list = fetch_lists(segment)[part]
    # Closed before the logs are packed, as no later attempt could then emit their events again.
    with closing(open_emitter(crawl)) as events:
        fetch_log = FetchLog(segment, part, lambda *logged: events.emit(fetch_event(crawl.id, number, part, *logged)))
        _see_through(crawl, segment, fetch_list, fetch_log, offline, processes)
    fetched = fetch_log.pack()
    outcomes = fetched.outcomes
    if fetched.no_browser:
        segment.commit(NO_BROWSER_NOTE, fetched.no_browser)
    statuses = dict(Counter[str](outcome.status for outcome in outcomes if not is_guess(outcome.entry.url)))
    log.info("Partition %d: %s", part, ", ".join(f"{n:,} {status}" for status, n in statuses.items()) or "no URL")
    return statuses


def _see_through(
    crawl: Crawl, segment: Segment, fetch_list: FetchList, fetch_log: FetchLog, offline: bool, processes: int | None
) -> None:
    """Claims the partition and fetches it, until this attempt or another has ended it."""
    while (earlier := fetch_log.claim()) is not None:
        try:
            if not offline:
                _allow_many_sockets()
                with closing(Router(segment.settings.fetch, guess_type)) as transport:
                    run_attempt(crawl, segment, fetch_list, fetch_log, earlier, transport, processes)
            fetch_log.end()
        except (Superseded, FileNotFoundError):
            crawl.check_not_deleted()
            log.info("Another attempt has taken this partition over; waiting for its result")
        except BaseException:
            with suppress(Superseded, CrawlError, OSError):
                fetch_log.commit("released")
            raise


def _allow_many_sockets() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:
        resource.setrlimit(resource.RLIMIT_NOFILE, (_DESCRIPTORS if hard < 0 else min(hard, _DESCRIPTORS), hard))
