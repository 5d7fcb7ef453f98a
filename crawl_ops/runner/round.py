"""Runs the stages of one round in their order, as `dags/crawl.py` has Airflow do."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import product

from crawl_ops.content.sandbox.process_pool import cores
from crawl_ops.sinks.search_choice import update_embedded_index
from crawl_ops.stages.classify import classify
from crawl_ops.stages.dedup import close_dedup, dedup
from crawl_ops.stages.fetch import fetch
from crawl_ops.stages.finish import finish
from crawl_ops.stages.generate import generate
from crawl_ops.stages.index import index
from crawl_ops.stages.inject import inject
from crawl_ops.stages.links import close_links, links
from crawl_ops.stages.parse import parse
from crawl_ops.stages.update import update
from crawl_ops.storage.crawl import Crawl

Work = Callable[..., object]
"""A function of the crawl and some numbers: for a stage, the round's and a partition's."""
Start = Callable[..., Future[object]]
"""Starts a `Work` with its arguments, here or in another process."""
CLOSING_STAGES = (close_links, close_dedup, index, finish)
"""Those that follow every partition's, each for the whole round."""
_MOST_FETCHES = 32


def in_this_thread(work: Work, crawl: Crawl, *numbers: int) -> Future[object]:
    """The `Start` that runs the work to its end."""
    ended = Future[object]()
    ended.set_result(work(crawl, *numbers))
    return ended


def run_round(
    crawl: Crawl,
    number: int,
    start: Start = in_this_thread,
    on_progress: Callable[[], object] = lambda: None,
    offline: bool = False,
) -> Future[object]:
    """Runs an open round to its end, and raises what a stage raises.

    It then starts to update the search index, and returns that work, which the next round need not wait for.
    `on_progress` is called at least once a second while partitions are running. When `offline`, no request is made.
    """
    inject(crawl, number)
    parts = [partition.part for partition in generate(crawl, number)]
    run_partitions(crawl, number, parts, start, on_progress, offline)
    start(_close, crawl, number).result()
    return start(update_embedded_index, crawl)


def _close(crawl: Crawl, number: int) -> None:
    for stage in CLOSING_STAGES:
        stage(crawl, number)


def run_partitions(
    crawl: Crawl, number: int, parts: list[int], start: Start, on_progress: Callable[[], object], offline: bool = False
) -> None:
    """Runs the stages from fetch to links and dedup. A partition is parsed while slower ones are still fetching."""
    fetching: Work = partial(fetch, offline=True) if offline else fetch
    for chains in ([(fetching, parse, classify)], [(update,)], [(dedup,), (links,)]):
        ready: list[tuple[tuple[Work, ...], int]] = list(product(chains, parts))
        running: dict[Future[object], tuple[tuple[Work, ...], int]] = {}
        while ready or running:
            for chain, part in list(ready):
                # Fetch mostly waits. More of the others than there are cores would only take more memory.
                alike = sum((each[0] is fetching) == (chain[0] is fetching) for each, _ in running.values())
                if alike < (_MOST_FETCHES if chain[0] is fetching else cores()):
                    ready.remove((chain, part))
                    running[start(chain[0], crawl, number, part)] = chain, part
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                future.result()
                chain, part = running.pop(future)
                ready += [(chain[1:], part)] if chain[1:] else []
            on_progress()
