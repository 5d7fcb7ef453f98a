"""Runs the stages of one round in their order, as `dags/crawl.py` has Airflow do."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from itertools import product

from crawl_ops.content.sandbox.process_pool import cores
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

PartStage = Callable[[Crawl, int, int], object]
"""A stage that takes the crawl, the round's number and a partition's."""
Start = Callable[[PartStage, Crawl, int, int], Future[object]]
"""Starts a stage on a partition, here or in another process."""
CLOSING_STAGES = (close_links, close_dedup, index, finish)
"""Those that follow every partition's, each for the whole round."""
_CORES_PER_PARSE = 4
"""A parse that analyses forks a process for every core, and more only drive each other out of the caches."""


def in_this_thread(stage: PartStage, crawl: Crawl, number: int, part: int) -> Future[object]:
    """The `Start` that runs the stage to its end."""
    ended = Future[object]()
    ended.set_result(stage(crawl, number, part))
    return ended


def run_round(
    crawl: Crawl,
    number: int,
    start: Start = in_this_thread,
    on_progress: Callable[[], object] = lambda: None,
    offline: bool = False,
) -> None:
    """Runs an open round to its end, and raises what a stage raises.

    `on_progress` is called at least once a second while partitions are running. When `offline`, no request is made.
    """
    inject(crawl, number)
    parts = [partition.part for partition in generate(crawl, number)]
    run_partitions(crawl, number, parts, start, on_progress, offline)
    for stage in CLOSING_STAGES:
        stage(crawl, number)


def run_partitions(
    crawl: Crawl, number: int, parts: list[int], start: Start, on_progress: Callable[[], object], offline: bool = False
) -> None:
    """Runs the stages from fetch to links and dedup. A partition is parsed while slower ones are still fetching."""
    running: dict[Future[object], tuple[PartStage, int]] = {}
    fetched: list[int] = []
    # Each of these waits for all that comes before it.
    waves: list[tuple[PartStage, ...]] = [(update,), (dedup, links)]
    most_parses = cores() if crawl.segment(number).only_archives else max(1, cores() // _CORES_PER_PARSE)
    fetching: PartStage = partial(fetch, offline=True) if offline else fetch

    def begin(stage: PartStage, part: int) -> None:
        running[start(stage, crawl, number, part)] = stage, part

    for part in parts:
        begin(fetching, part)
    while running:
        for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
            future.result()
            stage, part = running.pop(future)
            if stage is fetching:
                fetched.append(part)
            elif stage is parse:
                begin(classify, part)
        while fetched and sum(stage is parse for stage, _ in running.values()) < most_parses:
            begin(parse, fetched.pop(0))
        if not running and waves:
            for stage, part in product(waves.pop(0), parts):
                begin(stage, part)
        on_progress()
