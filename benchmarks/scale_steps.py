"""The steps of `benchmarks.scale` that call the crawler's code. Each gets a process, and leaves `result.json`."""

import gc
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from pathlib import Path

from benchmarks.scale_fill import add_pages, add_urls
from crawl_ops.queries.progress import progress
from crawl_ops.rounds.opening import open_round
from crawl_ops.rounds.submit import submit
from crawl_ops.runner.round import CLOSING_STAGES, run_partitions
from crawl_ops.runner.workers import in_pool, working_pool
from crawl_ops.settings.changes import from_command_line
from crawl_ops.sinks.search_choice import update_embedded_index
from crawl_ops.stages.generate import Partition, generate
from crawl_ops.stages.inject import inject
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.store import PATIENT, open_store
from crawl_ops.storage.tables import TABLES


class Clock:
    """The seconds of each stage."""

    def __init__(self) -> None:
        self.wall: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.wall[name] = time.perf_counter() - started


def first_list(name: str, seeds: str, *assignments: str) -> dict[str, object]:
    clock = Clock()
    with _opened_round(clock, name, [Path(seeds)], assignments) as (crawl, number, partitions, _):
        queued = inject(crawl, number).queued
    return vars(clock) | {"queued": queued, "listed": sum(partition.urls for partition in partitions)}


def one_round(name: str, *assignments: str) -> dict[str, object]:
    """What `crawl-ops crawl` does, with a clock on each stage."""
    clock = Clock()
    with _opened_round(clock, name, [], assignments) as (crawl, number, partitions, pool):
        with clock.stage("fetch to update"):
            run_partitions(crawl, number, [each.part for each in partitions], in_pool(pool), lambda: progress(crawl))
        for stage in CLOSING_STAGES:
            with clock.stage(stage.__name__):
                stage(crawl, number)
        segment = crawl.segment(number)
        before, after = segment.plan.totals, crawl.totals(segment)
    new_urls = sum(after.urls.values()) - sum(before.urls.values())
    return vars(clock) | {"pages": after.pages - before.pages, "new_urls": new_urls}


@contextmanager
def _opened_round(
    clock: Clock, name: str, seeds: list[Path], assignments: tuple[str, ...]
) -> Iterator[tuple[Crawl, int, list[Partition], Executor]]:
    with clock.stage("submit"):
        crawl = submit(open_store(PATIENT), name, seeds, from_command_line(None, assignments), print)
    with crawl, working_pool("") as pool:
        with clock.stage("inject"):
            number = open_round(crawl)
            assert number
            inject(crawl, number)
        with clock.stage("generate"):
            partitions = generate(crawl, number)
        yield crawl, number, partitions, pool


def stored_bytes(name: str) -> dict[str, int]:
    """The keys and values of each table, before the back end's overhead; then what is really on disk."""
    sizes, store = Counter[str](), open_store(PATIENT)
    with Crawl(store, name) as crawl:
        for table in TABLES:
            for key, row in crawl.tables.scan(table):
                sizes[table] += len(key.encode()) + sum(map(len, row.values()))
        sizes["all tables"], sizes["segments and seeds"] = sizes.total(), crawl.files.size(crawl.path)
        update_embedded_index(crawl)  # No round waits for that, so it is not timed.
    if isinstance(store.tables_at, Path):
        sizes["SQLite's file"] = sum(file.stat().st_size for file in store.tables_at.glob(f"{crawl.tables_id}*"))
        files = store.index_folder(crawl.tables_id).rglob("*")
        sizes["search index"] = sum(file.stat().st_size for file in files if file.is_file())
    return sizes


def rows_in(file: str) -> int:
    if file.endswith(".parquet"):
        import pyarrow.parquet as pq  # Not above, where it would add to the memory of every step.

        return int(pq.read_metadata(file).num_rows)
    # A line break inside a CSV cell has no carriage return here.
    end, heading = (b"\r", 1) if file.endswith(".csv") else (b"\n", 0)
    with Path(file).open("rb") as content:
        return sum(chunk.count(end) for chunk in iter(lambda: content.read(2**20), b"")) - heading


def erase(name: str) -> None:
    if Crawl.exists(store := open_store(PATIENT), name):
        with Crawl(store, name, to_delete=True) as crawl:
            crawl.erase()


if __name__ == "__main__":
    steps: list[Callable[..., object]] = [first_list, one_round, stored_bytes, add_urls, add_pages, rows_in, erase]
    gc.set_threshold(50_000)  # As the command does.
    step = next(step for step in steps if step.__name__ == sys.argv[1])
    Path("result.json").write_text(json.dumps(step(*sys.argv[2:])))
