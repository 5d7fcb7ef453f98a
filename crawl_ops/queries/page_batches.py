"""Turns stored cells into the export of `pages`, decoding no text. `page_row` gives the same, row by row."""

import json
from collections.abc import Sequence
from typing import Any

from crawl_ops.queries.batches import TEXTS, Batch
from crawl_ops.rounds.page_tables import NEVER_NULL, PAGE_TABLES
from crawl_ops.storage.records.pages import OPT_OUT_CELLS, Page, opt_outs_in
from crawl_ops.storage.tables import ColumnBatch

_DEFAULTS = Page("")


def page_batch(cells: ColumnBatch) -> Batch:
    """Returns the export of some pages, none of which may be an older page."""
    return {name: _column(cells, name, kind) for name, kind in PAGE_TABLES["pages"].columns.items()}


def _column(cells: ColumnBatch, name: str, kind: type) -> Sequence[Any]:
    if name == "opt_outs":
        signals = list(zip(*map(cells.__getitem__, OPT_OUT_CELLS), strict=True))
        distinct = {each: opt_outs_in(cell.decode() for cell in each if cell) for each in set(signals)}
        return [distinct[each] for each in signals]
    if kind in TEXTS:
        empty = b"" if name in NEVER_NULL else None
        return [cell or empty for cell in cells[name]]
    if kind is bool:
        return list(map(bool, cells[name]))
    default = getattr(_DEFAULTS, name)
    if kind in (int, float):
        return [kind(cell) if cell else default for cell in cells[name]]
    blank = default.encode()
    decoded: list[Any] = json.loads(b"[%b]" % b",".join([cell or blank for cell in cells[name]]))
    return decoded
