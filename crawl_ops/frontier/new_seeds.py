"""Loads seeds that the crawl db has never seen. It writes what `CrawlDb.discover` would, with no rows to compare."""

from collections import defaultdict
from functools import cache

import msgspec

from crawl_ops.frontier.crawl_db import CrawlDb
from crawl_ops.frontier.order import Order
from crawl_ops.frontier.queues import queue_start
from crawl_ops.frontier.seed_files import Seed
from crawl_ops.storage.records.crawl_db import Site, UrlRow
from crawl_ops.storage.records.totals import Tally
from crawl_ops.storage.records.writes import Change
from crawl_ops.storage.tables import Table
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.web.urls import host_of, origin_of

_NOTHING = msgspec.msgpack.encode(None)


def add_new_seeds(db: CrawlDb, seeds: list[Seed], order: Order, seed_epoch: int, now: float) -> Change:
    """Returns the change that adds and queues seeds, none of which may have a row. Of repeats, the first counts."""

    @cache
    def judged(url: str, cash: float, spelling: str) -> tuple[int | None, bytes]:
        row = UrlRow(0, cash=cash, score=cash, seed_epoch=seed_epoch, spelling=spelling)
        if refusal := db.admission.refusal(url, 0, 0, True):
            row.status, row.reason = refusal
        else:
            row.priority = order.priority(url, row)
        return row.priority, msgspec.msgpack.encode(row)

    # Unless some rule reads addresses, one seed's will do for all, and few rows need working out.
    stand_in = None if db.admission.filters_seeds or order.reads_urls or not seeds else seeds[0].url
    by_origin: dict[str, dict[str, float]] = defaultdict(dict)
    for seed in seeds:
        by_origin[origin_of(seed.url)].setdefault(seed.url, seed.cash)
    spellings = {seed.url: seed.spelling for seed in reversed(seeds) if seed.spelling}
    hosts = list(map(host_of, by_origin))
    db.load_hosts(hosts)
    rows, queue = dict[str, bytes](), dict[str, bytes]()
    for name, (origin, cash_of) in zip(hosts, by_origin.items(), strict=True):
        host, site_key = db.hosts[name], url_key(origin)
        host.named_epoch = seed_epoch
        site = host.sites.get(origin) or Site()
        for url, cash in cash_of.items():
            path = url[len(origin) :]
            priority, rows[site_key + path] = judged(stand_in or url, cash, spellings.get(url, ""))
            if priority is not None:
                site.waiting[priority] = site.waiting.get(priority, 0) + 1
                queue[queue_start(site_key, priority) + path] = _NOTHING
        if site.waiting:
            host.sites[origin] = site
    roots = db.admission.add_roots(by_origin.values())
    puts: dict[Table, dict[str, bytes]] = {
        "urls": rows,
        "url_queue": queue,
        "roots": dict.fromkeys(map(host_key, roots), msgspec.msgpack.encode(seed_epoch)),
    }
    db.writes.puts |= {table: cells for table, cells in puts.items() if cells}
    counts = {"unfetched": len(queue), "skipped": len(rows) - len(queue)}
    tally = Tally(urls={status: count for status, count in counts.items() if count})
    return Change(db.change(now).writes, tally, queued=len(queue), new_roots=len(roots))
