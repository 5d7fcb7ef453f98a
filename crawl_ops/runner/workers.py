"""The processes in which the commands run the stages of a round's partitions."""

import gc
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.context import BaseContext
from typing import ParamSpec, TypeVar

from crawl_ops.content.sandbox.process_pool import cores
from crawl_ops.errors import CrawlError
from crawl_ops.runner.fork_server import start_fork_server
from crawl_ops.runner.jobs import analyse
from crawl_ops.runner.round import Start, Work
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.store import PATIENT, open_store

P = ParamSpec("P")
T = TypeVar("T")


class _FreshProcesses(Executor):
    """Runs each call at once in a process of its own, which gives all its memory back when it ends."""

    def __init__(self, context: BaseContext) -> None:
        self._context = context

    def submit(self, work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        pool = ProcessPoolExecutor(1, self._context, _start_worker)
        future = pool.submit(work, *args, **kwargs)
        pool.shutdown(wait=False)
        return future


@contextmanager
def working_pool(advice: str, cpu_bound: bool = False) -> Iterator[Executor]:
    """Opens a pool, whose workers are killed if the block fails. Unless it is `cpu_bound`, no call waits for another.

    If a worker dies, it raises CrawlError with `advice` on how to go on.
    """
    _collect_less()
    context = start_fork_server()
    with ProcessPoolExecutor(cores(), context, _start_worker) if cpu_bound else _FreshProcesses(context) as pool:
        try:
            yield pool
        except BaseException as error:
            for worker in multiprocessing.active_children():
                worker.kill()
            if isinstance(error, BrokenExecutor):
                raise CrawlError(f"a worker process was killed. {advice}") from None
            raise


def in_pool(pool: Executor) -> Start:
    """Returns the `Start` that hands the work to the pool, whose worker opens the crawl for itself."""
    return lambda work, crawl, *numbers: pool.submit(_run, work, crawl.name, crawl.id, *numbers)


def _run(work: Work, name: str, crawl_id: str, *numbers: int) -> object:
    with Crawl(open_store(PATIENT), name, crawl_id) as crawl:
        return work(crawl, *numbers)


def analyse_folder(name: str, crawl_id: str, folder: str) -> int:
    """Runs `analyse` in a worker, which opens the crawl for itself. Returns the number of pages."""
    with Crawl(open_store(PATIENT), name, crawl_id) as crawl:
        return analyse(crawl, folder)["pages"]


def _collect_less() -> None:
    """Stages hold many rows and make few cycles, and the modules that are loaded are never garbage."""
    gc.freeze()
    gc.set_threshold(20_000)


def _start_worker() -> None:
    """If the command is killed, its workers must not crawl on."""
    _collect_less()

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
