"""What parse and classify make of a partition, as Parquet. A reader's record type names the columns that it needs."""

import io
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import TYPE_CHECKING, TypeVar

import msgspec
from more_itertools import constrained_batches, flatten, peekable

from crawl_ops.errors import CrawlError
from crawl_ops.storage.records.parsed import Category, ParsedPage
from crawl_ops.storage.segment import Segment

if TYPE_CHECKING:
    from pyarrow import ChunkedArray
    from pyarrow.parquet import ParquetFile

Columns = TypeVar("Columns", bound=msgspec.Struct)
Row = TypeVar("Row")
_ROW_GROUP = 500
_ROW_GROUP_BYTES = 4 * 2**20
"""This bounds memory, and keeps a column far below the 2 GiB that Arrow's offsets can address."""
_PAGES_PER_FILE = 5000
_FILE_BYTES = 64 * 2**20
"""Compressed. A file is in memory while it is written or read."""
_LAST = b"crawl_ops.last"
"""The key, in a file's metadata, that says whether it is its partition's last."""
_FULL_IN_FORMAT_1 = 5000
"""Format 1 has no such key. There, a file with fewer rows than this is the last."""


_RECORDS: dict[str, type[msgspec.Struct]] = {"parsed": ParsedPage, "categories": Category}
"""What each folder holds. A new field needs a default, which stands in for its column in older files."""


def write_parquet(segment: Segment, folder: str, part: int, kind: type[Columns], records: Iterable[Columns]) -> None:
    """Commits the records as numbered files of bounded size. Each file says whether it is the last.

    Two attempts may differ in a page's size, as when its parser ran out of time in one, and so cut at other places.
    The first commit of each file decides, and every attempt goes on from the end of that file.
    """
    groups = peekable(row_groups(records, _ROW_GROUP))
    for number in count():
        name, content = _name(segment, folder, part, number), _next_file(groups, kind)
        if not segment.files.commit(name, content):
            uncommitted = flatten(chain(_batches(_parquet_file(content), folder, kind), groups))
            rest = islice(uncommitted, _open(segment, name).metadata.num_rows, None)
            groups = peekable(row_groups(rest, _ROW_GROUP))
        if not groups:
            return


def read_parquet(segment: Segment, folder: str, part: int, kind: type[Columns]) -> Iterator[list[Columns]]:
    """Yields a partition's records in batches, with the fields of `kind`. Raises CrawlError if a file is missing."""
    for number in count():
        file = _open(segment, _name(segment, folder, part, number))
        yield from _batches(file, folder, kind)
        if _is_last(file):
            return


def read_categories(segment: Segment, part: int) -> Iterator[Category]:
    """Yields a category for each parsed page, in order. They come singly, as the two are not batched alike."""
    return flatten(read_parquet(segment, "categories", part, Category))


def row_groups(rows: Iterable[Row], most_rows: int) -> Iterator[tuple[Row, ...]]:
    """Groups rows for Arrow, by number and by bytes. A row that is over the bound has a group to itself."""
    return constrained_batches(rows, _ROW_GROUP_BYTES, most_rows, _size, strict=False)


def _size(row: object) -> int:
    return len(msgspec.msgpack.encode(row))


def _next_file(groups: "peekable[tuple[Columns, ...]]", kind: type[Columns]) -> bytes:
    """Takes row groups until the file is full, and returns its content."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from crawl_ops.storage.arrow_columns import TYPES, column

    schema = pa.schema([(field.name, TYPES[field.type]) for field in msgspec.structs.fields(kind)])
    sink, rows = io.BytesIO(), 0
    with pq.ParquetWriter(sink, schema, compression="zstd", use_dictionary=False, write_statistics=False) as writer:
        while groups and rows < _PAGES_PER_FILE and sink.tell() < _FILE_BYTES:
            group = list(map(msgspec.structs.astuple, next(groups)))
            columns = list(map(column, zip(*group, strict=True), schema.types))
            writer.write_batch(pa.RecordBatch.from_arrays(columns, schema=schema))
            rows += len(group)
        writer.add_key_value_metadata({_LAST: b"false" if groups else b"true"})
    return sink.getvalue()


def _open(segment: Segment, name: str) -> "ParquetFile":
    try:
        return _parquet_file(segment.files.read(name))
    except FileNotFoundError:
        raise CrawlError(f"{segment.files.address(name)} is missing") from None


def _parquet_file(content: bytes) -> "ParquetFile":
    import pyarrow as pa
    import pyarrow.parquet as pq

    return pq.ParquetFile(pa.BufferReader(content))


def _is_last(file: "ParquetFile") -> bool:
    mark = (file.metadata.metadata or {}).get(_LAST)
    return bool(mark == b"true" if mark else file.metadata.num_rows < _FULL_IN_FORMAT_1)


def _batches(file: "ParquetFile", folder: str, kind: type[Columns]) -> Iterator[list[Columns]]:
    stored = [name for name in kind.__struct_fields__ if name in file.schema_arrow.names]
    for number in range(file.num_row_groups):
        group = file.read_row_group(number, stored, use_threads=False)
        columns = (
            _values(group[field.name], field.type)
            if field.name in stored
            else _defaults(folder, field.name, len(group))
            for field in msgspec.structs.fields(kind)
        )
        yield list(map(kind, *columns))


def _values(column: "ChunkedArray", wanted: object) -> list[object]:
    """A reader that asks for a column of text as `bytes` gets its UTF-8 as it is stored."""
    import pyarrow as pa

    chunks = (chunk.view(pa.binary()) if wanted is bytes else chunk for chunk in column.chunks)
    return [value for chunk in chunks for value in chunk.to_pylist()]


def _defaults(folder: str, name: str, rows: int) -> list[object]:
    """Returns the column of a field that was added after the file was written."""
    field = next(field for field in msgspec.structs.fields(_RECORDS[folder]) if field.name == name)
    if field.required:
        raise CrawlError(f"a Parquet file in the folder {folder} has no column {name}")
    return [field.default_factory() if field.default is msgspec.NODEFAULT else field.default for _ in range(rows)]


def _name(segment: Segment, folder: str, part: int, number: int) -> str:
    return segment.locate(f"{folder}/{part:04}-{number:04}.parquet")
