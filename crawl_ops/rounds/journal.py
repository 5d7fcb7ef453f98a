"""Changes to the tables are committed to the segment first and applied after, so every retry writes the same.

A rebuild applies them all again.

A batch is one such change. Long work is a task: a function from a cursor to a batch, which holds the next cursor.
"""

from collections.abc import Callable

from crawl_ops.frontier.crawl_db import CrawlDb
from crawl_ops.rounds.ordering_state import order_in
from crawl_ops.rounds.page_rows import write_pages
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.writes import Batch
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables import Tables

BATCH_ROWS = 20_000
# Within a round, inject's batches count up from 0, and these come after them.
_STEPS = 2**20
UPDATE_STEP = _STEPS - 3
"""Also of dedup's partitions. They write only `bands`, which update leaves alone and `close_dedup` writes again."""
ANALYSIS_STEP = _STEPS - 2
"""Of links and `close_dedup`, which may run side by side on different cells."""
FINISH_STEP = _STEPS - 1
_FOLDER = "writes"

RunTask = Callable[[Callable[[str], Batch]], object]
"""Applies all the batches of a task."""


def version(segment: Segment, step: int) -> int:
    """Returns the version of a step's writes.

    It rises with round and step, so a late write never undoes a newer one.
    """
    return segment.number * _STEPS + step


def working_set(crawl: Crawl, segment: Segment) -> CrawlDb:
    """Returns an empty working set of the crawl db, under the round's settings and ordering."""
    return CrawlDb(crawl.tables, segment.settings, segment.plan.seed_epoch, order_in(crawl, segment))


def write_once(crawl: Crawl, segment: Segment, name: str, step: int, work_out: Callable[[], Batch]) -> Batch:
    """Applies and returns the batch of this name and step, which `work_out` makes if none is committed yet.

    Raises Pruned if the round has been freed.
    """
    inner = _file(name, step)
    try:
        batch = segment.find(inner, Batch) or segment.agree(inner, work_out())
    except Exception:
        # Rows read while another attempt was writing them need not fit together. Its batch is the one that counts.
        if not segment.has(inner):
            raise
        batch = segment.load(inner, Batch)
    # In a freed round the name was vacant again, so this may not be the batch that counted.
    segment.check_not_pruned()
    _apply(batch, crawl.tables, segment, step)
    return batch


def has_batch(segment: Segment, name: str, step: int) -> bool:
    """Whether the batch of this name and step is committed. It may not have been applied yet."""
    return segment.has(_file(name, step))


def write_again(segment: Segment, tables: Tables) -> None:
    """Applies all of a round's committed batches to `tables`."""
    for name in segment.files.list(segment.locate(_FOLDER)):
        _apply(segment.load(f"{_FOLDER}/{name}", Batch), tables, segment, int(name.partition("-")[0]))


def _file(name: str, step: int) -> str:
    return f"{_FOLDER}/{step:07}-{name}"


def _apply(batch: Batch, tables: Tables, segment: Segment, step: int) -> None:
    if batch.part is not None:
        write_pages(segment, batch.part, tables, version(segment, step))
    batch.change.writes.apply(tables, version(segment, step))
