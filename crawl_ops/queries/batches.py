"""Exports travel in batches of columns, so that most of the work is done once a column and not once a cell."""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

import msgspec

from crawl_ops.rounds.page_tables import Columns, Row
from crawl_ops.storage.tables import COLUMN_BYTES, batches

Batch = dict[str, Sequence[Any]]
"""One row or more, with exactly a table's columns in their order. Texts and times are UTF-8, as they are stored."""
TEXTS = (str, datetime)
_ROWS = 500


def batches_of(rows: Iterable[Row], columns: Columns) -> Iterator[Batch]:
    """Turns rows, which have at least these columns, into batches."""
    for group in batches(rows, lambda row: len(to_json(row)), _ROWS, COLUMN_BYTES):
        yield as_batch({name: [row[name] for row in group] for name in columns}, columns)


def as_batch(values: dict[str, Sequence[Any]], columns: Columns) -> Batch:
    """Returns columns of plain values as a batch."""
    return {name: _encoded(values[name]) if kind in TEXTS else values[name] for name, kind in columns.items()}


def rows_in(batch: Batch) -> int:
    """Returns the number of rows in a batch."""
    return len(next(iter(batch.values())))


def to_json(value: object) -> bytes:
    """Encodes a value as JSON, with a space after each comma and colon."""
    try:
        return msgspec.json.format(msgspec.json.encode(value), indent=0)
    except UnicodeEncodeError:  # Half a surrogate pair.
        return json.dumps(value, ensure_ascii=False).encode(errors="replace")


def _encoded(texts: Sequence[str | None]) -> list[bytes | None]:
    return [None if text is None else text.encode(errors="replace") for text in texts]
