"""How long does each page of the UI take on a large crawl?

Run `python -m benchmarks.ui`. The crawl is made up and written straight into embedded storage, which takes minutes.
"""

import argparse
import json
import random
import resource
import statistics
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from fastapi.testclient import TestClient
from msgspec.structs import replace

from crawl_ops.frontier.counts import tally
from crawl_ops.frontier.order import Order
from crawl_ops.frontier.queues import due_hint, site_hint, url_hint
from crawl_ops.links.dead import index_dead
from crawl_ops.rounds.dag_notes import note_run
from crawl_ops.rounds.local_index import current_index
from crawl_ops.search.clicks import record_click
from crawl_ops.settings.model import Settings
from crawl_ops.stats.aggregation import Aggregation
from crawl_ops.stats.events import Counts, Event
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import Capture, Digests, HostRow, Site, UrlRow
from crawl_ops.storage.records.fetching import Record
from crawl_ops.storage.records.history import Version, add_version
from crawl_ops.storage.records.links import SAMPLE_SIZE, Inlinks
from crawl_ops.storage.records.pages import page_cells
from crawl_ops.storage.records.rounds import Done, Plan, Revision
from crawl_ops.storage.records.totals import Revisit, Tally, Totals
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.store import Store, embedded_store
from crawl_ops.storage.tables.keys import host_key, url_key
from crawl_ops.storage.warc import response_record
from crawl_ops.ui.app import create_app
from crawl_ops.ui.host import Dag, Host
from crawl_ops.web.response import Response

TARGET_MS = 300
NAME = "large"
URLS_A_HOST = 1000
FETCHED_A_HOST = 500
WORDS_A_PAGE = 100
WORDS = [f"w{rank}" for rank in range(1, 50_001)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PRIORITY = 100
GONE_A_HOST = 10
REVISITS = 100
REQUESTS = 40
PAGES = {
    "crawls": "/",
    "overview": f"/crawls/{NAME}",
    "hosts": f"/crawls/{NAME}/hosts",
    "rounds": f"/crawls/{NAME}/rounds",
    "a run's tab": "/runs/crawl/run",
    "results": f"/crawls/{NAME}/urls",
    "results, one host": f"/crawls/{NAME}/urls?site=site1.test&status=unfetched",
    "results, no match": f"/crawls/{NAME}/urls?contains=absent",
    "one URL": f"/crawls/{NAME}/url?url=http://site1.test/1",
    "one URL, long": f"/crawls/{NAME}/url?url=http://site1.test/0",
    "items": f"/crawls/{NAME}/items",
    "changes": f"/crawls/{NAME}/changes",
    "changes, one kind": f"/crawls/{NAME}/changes/list?first=1&last=900&kind=gone",
    "feed": f"/crawls/{NAME}/changes.atom",
    "diff": f"/crawls/{NAME}/diff?url=http://site1.test/0",
    "broken links": f"/crawls/{NAME}/broken-links",
    "broken links, far on": f"/crawls/{NAME}/broken-links?offset=45000",
    "search, rare word": f"/crawls/{NAME}/search?q=w20000",
    "search, two words": f"/crawls/{NAME}/search?q=w50+w300",
    "search, commonest word": f"/crawls/{NAME}/search?q=w1",
    "export": f"/crawls/{NAME}/export",
    "settings": f"/crawls/{NAME}/settings",
    "new crawl": "/new",
    "delete": f"/crawls/{NAME}/delete",
    "api/crawls": "/api/crawls",
    "api/metrics": "/api/metrics",
}


class Viewer:
    def may_read(self, dag_id: str) -> bool:
        return True

    def may_trigger(self, dag_id: str) -> bool:
        return True

    def trigger(self, dag: Dag, values: dict[str, object]) -> None:
        raise PermissionError(dag.id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the crawl, and to find it the next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        store = embedded_store(options.keep or Path(scratch))
        if not Crawl.exists(store, NAME):
            with Crawl.create(store, NAME) as crawl:
                fill(crawl, max(2, options.urls // URLS_A_HOST))
        with Crawl(store, NAME) as crawl:
            add_live_figures(crawl)
        measure(store)


def fill(crawl: Crawl, hosts: int) -> None:
    """Each round fetches half of one host. The last rounds are revisits."""
    settings, totals, now = Settings().model_dump(mode="json"), Totals(), time.time()
    crawl.add_revision(Revision(1, now, settings, [], [], 1))
    for number in range(1, hosts + 1):
        revisit = Revisit(number, now, "asked", "over") if number > hosts - REVISITS else None
        plan = Plan("revisit" if revisit else "crawl", now, [], 1, settings, 1, replace(totals, revisit=revisit))
        added = add_host(crawl, number, now)
        totals = Totals(totals.tally + added, totals.bytes + added.page_bytes, number)
        crawl.segment(number).commit("plan.json", plan)
        done = Done(now + 60, added.pages, added.page_bytes, False, totals, changes={"new": added.pages})
        crawl.segment(number).commit("done.json", done)
        record_click(crawl, f"http://site{number}.test/1", "127.0.0.1", now, b"key")
    add_long_page(crawl, hosts + 1, now)
    note_run(crawl, "crawl", "run", hosts)
    current_index(crawl)


def add_host(crawl: Crawl, number: int, now: float) -> Tally:
    host, draw, writes = f"site{number}.test", random.Random(number), Writes()
    urls = [f"http://{host}/{page}" for page in range(URLS_A_HOST)]
    rows = {url: UrlRow(2, urls[0], priority=PRIORITY) for url in urls[FETCHED_A_HOST:]}
    for url in rows:
        writes.put("url_queue", url_hint(url, PRIORITY), None)
    gone = [f"http://{host}/gone-{page}" for page in range(GONE_A_HOST)]
    for url in gone:
        rows[url] = UrlRow(2, urls[0], 0, "gone", "HTTP 404", http_status=404)
        writes.put("inlinks", url_key(url), Inlinks(5, dict.fromkeys(urls[:5], "more")))
    record, due = Record("absent.warc.gz", 0, 0), now + 86400
    for url in urls[:FETCHED_A_HOST]:
        category, language = draw.choice(["arts", "science", "sport"]), draw.choice(["en", "de", "fr"])
        capture = Capture(record, now, 30_000, None, now, now, Digests(0, 0, 0), category, language)
        rows[url] = UrlRow(1, urls[0], 0, "fetched", "HTTP 200", http_status=200, capture=capture, due=due)
        words = draw.choices(WORDS, cum_weights=ZIPF, k=WORDS_A_PAGE)
        title, text = " ".join(words[:5]), " ".join(words)
        items = json.dumps([{"item": "word", "fields": {"name": words[0]}}])
        cells = page_cells(url=url, title=title, text=text, markdown=text, category=category, language=language)
        writes.put_columns("pages", url_key(url), cells | page_cells(items=items, opt_outs="[]"))
        writes.put("due_queue", due_hint(url, due), None)
        add_version(writes, Version(url, "new", number, now, record))
    for url, row in rows.items():
        writes.put("urls", url_key(url), row)
    writes.put("inlinks", url_key(urls[1]), Inlinks(FETCHED_A_HOST, dict.fromkeys(urls[:SAMPLE_SIZE], "home")))
    host_row = HostRow({f"http://{host}": Site({PRIORITY: URLS_A_HOST - FETCHED_A_HOST})}, pages=FETCHED_A_HOST)
    writes.put("hosts", host_key(host), host_row)
    writes.put("site_queue", site_hint(f"http://{host}", host_row, Settings(), Order(Settings()), now) or "", None)
    writes.apply(crawl.tables, number)
    index_dead(crawl.tables, gone, (), number == 1).apply(crawl.tables, number)
    return tally(rows, 1)


def add_long_page(crawl: Crawl, version: int, now: float) -> None:
    """Gives one page 100 kB of text with links, and two stored versions that differ by a word."""
    url, draw, writes = "http://site1.test/0", random.Random(0), Writes()
    lines = [" ".join(draw.choices(WORDS, cum_weights=ZIPF, k=50)) for _ in range(400)]
    for number, word in enumerate(("before", "after"), 1):
        body = "".join(f"<p>{line}" for line in (word, *lines)).encode()
        record = response_record(url, Response(200, "OK", [("Content-Type", "text/html")], body), now, None)
        crawl.files.commit(crawl.locate(f"{word}.warc.gz"), record)
        add_version(
            writes, Version(url, "changed", number + 1, now + number, Record(f"{word}.warc.gz", 0, len(record)))
        )
    markdown = "\n\n".join(f"{line} [`link`]({url})" for line in lines)
    writes.put_columns("pages", url_key(url), page_cells(markdown=markdown))
    writes.apply(crawl.tables, version)


def add_live_figures(crawl: Crawl) -> None:
    """Ten minutes of fetching from 200 hosts."""
    now, last, counters = int(time.time()), crawl.numbers("segments")[-1], crawl.store.counters(crawl.id)
    assert counters
    hosts = {f"site{number}.test": Counts(1, 1, 30_000) for number in range(1, 201)}
    with closing(counters):
        for second in range(now - 600, now, 2):
            event = Event(crawl.id, last, second % 8, "fetch", second, {second: hosts}, {"fetched": 200}, {200: 200})
            Aggregation(counters).add(event, now)


def measure(store: Store) -> None:
    with TestClient(create_app(Host(Viewer, lambda: store, list, lambda dags, name: None, b"key"))) as client:
        print(f"{'ms':<24}{'first':>8}{'median':>8}{'95%':>8}{'CPU 95%':>9}")
        for name, path in PAGES.items():
            walls, cpus = [], []
            for _ in range(REQUESTS):
                wall, cpu = time.perf_counter(), cpu_seconds()
                client.get(path).raise_for_status()
                walls.append(1000 * (time.perf_counter() - wall))
                cpus.append(1000 * (cpu_seconds() - cpu))
            slow, costly = (statistics.quantiles(each, n=20, method="inclusive")[-1] for each in (walls, cpus))
            verdict = f"  over {TARGET_MS}" if slow > TARGET_MS else ""
            print(f"{name:<24}{walls[0]:>8.0f}{statistics.median(walls):>8.0f}{slow:>8.0f}{costly:>9.0f}{verdict}")


def cpu_seconds() -> float:
    """With that of the processes that parse for a diff."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
