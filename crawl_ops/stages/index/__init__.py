"""Index: notes which pages the round has touched, and matches them against standing queries.

Each machine that searches updates its own index from that note (`rounds.local_index`), unless a sink is searched.
"""

import logging

from crawl_ops.rounds.handoffs import DECIDED, DEDUPLICATED, INDEXED, LINKED, fetch_lists
from crawl_ops.stages.index.standing_queries import post_alerts
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.stages import IndexUpdate
from crawl_ops.storage.segment import Segment
from crawl_ops.text import counted

log = logging.getLogger(__name__)


def index(crawl: Crawl, number: int) -> dict[str, int]:
    """Commits the URLs to index again, and returns their number."""
    segment = crawl.segment(number)
    if (update := INDEXED.find(segment)) is None:
        segment.check_not_pruned()
        touched = _touched(segment)
        # Before the file that lets the round close, and never after it.
        post_alerts(crawl, segment)
        update = INDEXED.commit(segment, touched)
    log.info("%s to index", "Every page" if update.everything else counted(len(update.urls), "page"))
    return {"pages": len(update.urls)}


def _touched(segment: Segment) -> IndexUpdate:
    urls = {*LINKED.read(segment).touched, *DEDUPLICATED.read(segment).touched}
    for part in range(len(fetch_lists(segment))):
        decision = DECIDED.read(segment, part)
        urls.update(decision.removed, (url for url, stored in decision.stored.items() if stored.differs))
    return IndexUpdate(sorted(urls), everything=segment.plan.kind == "rank")
