"""Writes an export as one file, or as Parquet shards."""

import io
from collections.abc import Iterator
from pathlib import Path

from more_itertools import peekable

from crawl_ops.errors import InputError
from crawl_ops.queries.batches import Batch, rows_in
from crawl_ops.queries.exports import Filters, export_of
from crawl_ops.queries.formats import WRITERS, write_batches
from crawl_ops.storage.crawl import Crawl
from crawl_ops.text import printable

_SHARD_BYTES = 256 * 2**20
"""A shard is in memory until it is stored, so it ends soon after this size, however few its rows."""


def format_for(output: Path | None, format: str | None) -> str:
    """Returns the format asked for, or else the file's ending, or else `jsonl`. Raises InputError if it is unknown."""
    if format and format not in WRITERS:
        raise InputError(f"format: expected one of {', '.join(WRITERS)} (got {printable(format)})")
    ending = output.suffix.lower().removeprefix(".") if output else ""
    return format or (ending if ending in WRITERS else "jsonl")


def export_file(crawl: Crawl, table: str, filters: Filters, output: Path, format: str | None) -> None:
    """Writes a table to `output`. Raises InputError for a bad table, filter or format, or an unwritable path."""
    export, format = export_of(table, filters), format_for(output, format)
    # A failed export must not cost the file that was there. Devices and pipes cannot be replaced.
    in_place = output.is_symlink() or (output.exists() and not output.is_file())
    draft = output if in_place else output.with_name(f".{output.name}.part")
    try:
        stream = draft.open("wb")
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from None
    try:
        with stream:
            write_batches(format, export.batches(crawl, filters), export.columns, stream)
        if not in_place:
            draft.replace(output)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)


def parquet_shards(crawl: Crawl, table: str, filters: Filters, rows_per_file: int) -> Iterator[tuple[str, bytes]]:
    """Yields each file's name and content. An empty table gives one file, which has the columns."""
    export = export_of(table, filters)
    batches, number = peekable(export.batches(crawl, filters)), 0
    while batches or not number:
        content = io.BytesIO()
        WRITERS["parquet"](_until_full(batches, rows_per_file, content), export.columns, content)
        yield f"part-{number:05}.parquet", content.getvalue()
        number += 1


def _until_full(batches: "peekable[Batch]", rows: int, shard: io.BytesIO) -> Iterator[Batch]:
    """Takes at most so many rows, and leaves the rest for the next shard."""
    for batch in batches:
        if rows_in(batch) > rows:
            batches.prepend({name: values[rows:] for name, values in batch.items()})
            batch = {name: values[:rows] for name, values in batch.items()}
        yield batch
        if not (rows := rows - rows_in(batch)) or shard.tell() >= _SHARD_BYTES:
            return
