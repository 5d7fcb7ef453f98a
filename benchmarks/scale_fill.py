"""Fills the tables of `benchmarks.scale` in bulk and on every core, with no seed file, journal or request."""

import gc
import json
import multiprocessing
import random
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import msgspec
from more_itertools import chunked

from benchmarks.wide_web import WideWeb, idle_host, path_of, sentences, urls_by_host
from crawl_ops.content.sandbox.process_pool import cores
from crawl_ops.frontier.new_seeds import add_new_seeds
from crawl_ops.frontier.seed_files import Seed
from crawl_ops.rounds.journal import UPDATE_STEP, version, working_set
from crawl_ops.rounds.ordering_state import order_in
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.pages import Page, page_cells
from crawl_ops.storage.store import PATIENT, open_store
from crawl_ops.storage.tables import Row
from crawl_ops.storage.tables.keys import host_hash, url_key

_IDLE_HOSTS_PER_WRITE = 5000
_PAGES_PER_HOST = 1000
_SENTENCES_PER_PAGE = 25
_EVERY_PAGE = Page(
    "",
    content_type="text/html",
    encoding="utf-8",
    language="en",
    category="science",
    confidence=0.9,
    fetched_at="2026-01-01T00:00:00Z",
    round=1,
    warc_file="segments/00000001/warc/0000-0000.warc.gz",
    warc_length=5000,
    opt_outs="[]",  # Or they would count as older pages, whose responses an export parses again.
)


def add_urls(name: str, start: str, stop: str, *origins: str) -> int:
    """Queues the wide web's URLs with these numbers, as inject would, and returns how many.

    The first round must be open and not have fetched yet. The crawl's totals leave them out.
    """
    live, idle = urls_by_host(int(start), int(stop))
    idle.sort(key=lambda numbers: host_hash(idle_host(numbers[0])))
    shares = [*([numbers] for numbers in live), *chunked(idle, _IDLE_HOSTS_PER_WRITE)]
    return _on_every_core(partial(_queue, name, WideWeb(list(origins), 0)), shares)


def _queue(name: str, web: WideWeb, hosts: list[range]) -> int:
    with Crawl(open_store(PATIENT), name) as crawl:
        segment, seeds = crawl.segment(1), [Seed(web.url(number)) for numbers in hosts for number in numbers]
        db, plan = working_set(crawl, segment), segment.plan
        change = add_new_seeds(db, seeds, order_in(crawl, segment), plan.seed_epoch, plan.started_at)
        change.writes.apply(crawl.tables, version(segment, UPDATE_STEP - 1))
    return change.queued


def add_pages(name: str, start: str, stop: str) -> int:
    """Stores pages with these numbers, each with 2 kB of text, and returns how many."""
    if not Crawl.exists(store := open_store(PATIENT), name):
        with Crawl.create(store, name):
            pass
    numbers = range(int(start), int(stop))
    shares = [numbers[first : first + _PAGES_PER_HOST] for first in range(0, len(numbers), _PAGES_PER_HOST)]
    return _on_every_core(partial(_store, name), shares)


def _store(name: str, numbers: range) -> int:
    shared = page_cells(**msgspec.structs.asdict(_EVERY_PAGE))
    rows = {url_key(row["url"].decode()): shared | row for row in map(_own_cells, numbers)}
    with Crawl(open_store(PATIENT), name) as crawl:
        crawl.tables.put("pages", rows, 1)
    return len(rows)


def _own_cells(number: int) -> Row:
    first = random.randrange(len(sentences()) - _SENTENCES_PER_PAGE)
    title, *text = sentences()[first : first + _SENTENCES_PER_PAGE + 1]
    url = f"https://www.site{number // _PAGES_PER_HOST}.test{path_of(number)}"
    return page_cells(
        url=url,
        title=title,
        text="\u201c" + "\n".join(text) + "\u201d",  # Few real texts are pure ASCII, which is quicker.
        description=text[0],
        canonical=url,
        headings=json.dumps([sentence[:30] for sentence in text[:4]]),
        simhash=f"{random.getrandbits(64):016x}",
        warc_offset=number * 5000,
    )


def _on_every_core(fill: Callable[[Any], int], shares: Iterable[object]) -> int:
    with ProcessPoolExecutor(cores(), multiprocessing.get_context("spawn"), partial(gc.set_threshold, 50_000)) as pool:
        return sum(pool.map(fill, shares))
