"""Ordered tables in HBase. All crawls share them, each under its own id, so that an administrator makes them once."""

import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

import happybase
from Hbase_thrift import AlreadyExists, BatchMutation, Mutation, TRowResult, TScan
from more_itertools import chunked

from crawl_ops.errors import StorageError
from crawl_ops.storage.tables import (
    COLUMN_BYTES,
    LARGE_TABLES,
    READ_BYTES,
    TABLES,
    ColumnBatch,
    KeyRange,
    Row,
    Table,
    batches,
)
from crawl_ops.storage.tables.hbase_cells import (
    FAMILY,
    LIMITS,
    PIECES_SIZE,
    REQUEST_BYTES,
    SIZE,
    SMALL_ROW,
    Cells,
    column,
    is_replaced_piece,
    to_cells,
    to_row,
)
from crawl_ops.storage.tables.hbase_ranges import KEYS_ONLY, MOST_KEYS, MOST_RANGES, RowRange, first_keys
from crawl_ops.storage.tables.hbase_session import HBaseSession

T = TypeVar("T")
_REGISTER = "crawls"
"""Lists the crawls that have rows here, so that a wrong HBase is never taken for an empty crawl.

A crawl's row also holds a fence for each table: an empty cell whose timestamp is the table's newest version.
"""
_REGISTERED = column("v")
_ALL = (*TABLES, _REGISTER)
_SMALL_TABLES: tuple[Table, ...] = (
    "urls",
    "url_queue",
    "site_queue",
    "due_queue",
    "roots",
    "signatures",
    "changes",
    "versions",
    "form_pages",
    "site_lists",
)
"""The tables whose rows hold a few URLs at most. Rows of the others are measured before they are read."""
_FAMILY_OPTIONS = {"max_versions": 1, "block_cache_enabled": True, "bloom_filter_type": "ROW"}
_BATCH_ROWS = 2000
_LARGE_BATCH_ROWS = 100
_MANY_KEYS = 1000
_FEW_ROWS = 8
_OVERHEAD = 32
"""No less than Thrift adds to each key and each cell."""
_LENGTHS_ONLY = b"KeyOnlyFilter(true)"
"""Replaces each value with its length, in four bytes."""
_LAST_VERSION = 2**62


def missing_tables(session: HBaseSession) -> list[str]:
    """Returns the full names of the crawler's tables that HBase does not have."""
    present = {name.decode() for name in session.run(lambda connection: connection.tables())}
    prefix = session.address.prefix.removeprefix("default:")
    return [prefix + table for table in _ALL if prefix + table not in present]


def shell_command(table: str) -> str:
    """Returns the HBase shell command with which an administrator creates a table."""
    return f"create '{table}', {{NAME => '{FAMILY}', VERSIONS => 1, BLOOMFILTER => 'ROW'}}"


class HBaseTables:
    """The `Tables` of a cluster: the rows of the shared tables whose keys start with the crawl's id."""

    def __init__(self, session: HBaseSession, crawl_id: str) -> None:
        self._session, self._id = session, crawl_id.encode()
        self._registered = False

    def create(self) -> None:
        def make(name: str, connection: happybase.Connection) -> None:
            with suppress(AlreadyExists):
                connection.create_table(name, {FAMILY: _FAMILY_OPTIONS})

        for name in missing_tables(self._session):
            self._session.run(partial(make, name))
        for table in _ALL:
            name = self._session.address.prefix + table
            if not self._session.run(partial(_keeps_rows, name)):
                raise StorageError(
                    f"the HBase table {name} has a TTL, which expires the crawler's rows at once: remove it"
                )
        self._run(_REGISTER, lambda table: table.put(self._id, {_REGISTERED: b""}, timestamp=1))

    def get(self, table: Table, keys: Collection[str], columns: Collection[str] | None = None) -> dict[str, Row]:
        if len(keys) >= _MANY_KEYS and not columns:
            # Sorted seeds ask for stretches that are nearly empty, which one short scan can tell.
            present = dict(self.scan(table, min(keys), max(keys) + "\0", _FEW_ROWS))
            if len(present) < _FEW_ROWS:
                return {key: row for key, row in present.items() if key in keys}
        wanted = [*map(column, columns), PIECES_SIZE] if columns else None
        rows: dict[str, Row] = {}
        for batch in self._get_batches(table, keys):
            for result in self._run(table, partial(_get, batch, wanted)):
                if columns and PIECES_SIZE in result.columns:
                    # Thrift cannot ask for a column's pieces without knowing their names.
                    for key, row in self._decoded(self._run(table, partial(_get, [result.row], None))):
                        if some := {name: row[name] for name in columns if name in row}:
                            rows[key] = some
                elif row := to_row(result.columns):
                    rows[result.row[len(self._id) :].decode()] = row
        return rows

    def put(self, table: Table, rows: Mapping[str, Row], version: int) -> None:
        limits = LIMITS[self._session.address.transport]
        cut: dict[bytes, Cells] = {}

        def changes() -> Iterator[BatchMutation]:
            for key in sorted(rows):
                stored_key = self._id + key.encode()
                cells, pieces = to_cells(rows[key], version, limits)
                if pieces:
                    cut[stored_key] = cells
                    yield from (_putting(stored_key, {name: piece}) for name, piece in pieces.items())
                yield _putting(stored_key, cells)

        self._write(table, changes(), version)
        self._write(table, (self._replaced_pieces(table, *row, version) for row in cut.items()), version)

    def delete(self, table: Table, keys: Collection[str], version: int) -> None:
        self._write(table, (_deleting(self._id + key.encode()) for key in sorted(keys)), version)

    def scan(
        self, table: Table, start: str = "", stop: str | None = None, limit: int | None = None
    ) -> Iterator[tuple[str, Row]]:
        first, end = self._id + start.encode(), self._id + (b"\xff" if stop is None else stop.encode())
        size = min(limit or _BATCH_ROWS, _batch_rows(table))
        pages = (self._pages if table in _SMALL_TABLES else self._measured_pages)(table, first, end, size)
        return islice((row for page in pages for row in self._decoded(page)), limit)

    def scan_keys(self, table: Table, ranges: Sequence[KeyRange]) -> list[list[str]]:
        stored = [RowRange(self._id + start.encode(), self._id + stop.encode(), limit) for start, stop, limit in ranges]
        short = sorted({each for each in stored if each.start < each.stop and 0 < each.limit <= MOST_KEYS})
        found: dict[RowRange, list[str]] = {}
        for some in chunked(short, MOST_RANGES):
            for each, keys in self._run(table, partial(first_keys, some)).items():
                found[each] = [key[len(self._id) :].decode() for key in keys]
        return [
            found[each] if each in found else [key for key, _ in self.scan(table, *asked)]
            for asked, each in zip(ranges, stored, strict=True)
        ]

    def scan_columns(self, table: Table, columns: Sequence[str]) -> Iterator[ColumnBatch]:
        rows = (row for _, row in self.scan(table))
        for batch in batches(rows, lambda row: sum(map(len, row.values())), _BATCH_ROWS, COLUMN_BYTES):
            yield {name: [row.get(name) for row in batch] for name in columns}

    def drop(self) -> None:
        if not self._is_registered():
            return
        for table in TABLES:
            for page in self._pages(table, self._id, self._id + b"\xff", _batch_rows(table), KEYS_ONLY):
                for batch in batches((_deleting(row.row) for row in page), _request_size, _BATCH_ROWS, REQUEST_BYTES):
                    self._run(table, partial(_mutate, batch, _LAST_VERSION))
        self._run(_REGISTER, partial(_mutate, [_deleting(self._id)], _LAST_VERSION))
        self._registered = False

    def close(self) -> None:
        self._session.close()

    def _write(self, table: Table, changes: Iterable[BatchMutation], version: int) -> None:
        for batch in batches(changes, _request_size, _BATCH_ROWS, REQUEST_BYTES):
            if not self._run(table, partial(self._write_unless_late, table, batch, version)):
                return

    def _write_unless_late(
        self, table: Table, batch: list[BatchMutation], version: int, handle: happybase.Table
    ) -> bool:
        """Writes the batch and returns True, unless the table's fence is newer than `version`.

        Timestamps alone would let a late put through once a major compaction has removed a row's tombstone. Thrift
        cannot check and write in one step, so a worker that stalls between the two has to check again. The clock sees
        to that, and so does a server that closes idle connections, since both steps use the same one.
        """
        address, fence, began = self._session.address, column(table), time.time()
        register = handle.connection.table(address.prefix + _REGISTER)
        cells = register.row(self._id, [_REGISTERED, fence], include_timestamp=True)
        if _REGISTERED not in cells:
            raise self._missing()
        newest = cells[fence][1] if fence in cells else -1
        if version < newest:
            return False
        if version > newest:
            register.put(self._id, {fence: b""}, timestamp=version)
        if time.time() - began > address.timeout:
            raise TimeoutError("timed out before a write")
        _mutate(batch, version, handle)
        return True

    def _replaced_pieces(self, table: Table, key: bytes, written: Cells, version: int) -> BatchMutation:
        """Returns the change that deletes the pieces of what a row's columns held before `written`."""
        found = self._run(table, partial(_scan, key, key + b"\0", 1, _LENGTHS_ONLY))
        return _deleting(
            key, [name for row in found for name in row.columns if is_replaced_piece(name, written, version)]
        )

    def _get_batches(self, table: Table, keys: Collection[str]) -> Iterator[list[bytes]]:
        """Yields the stored keys in lists for which both the request and the reply are of a bounded size."""
        stored = (self._id + key.encode() for key in sorted(keys))
        for batch in batches(stored, lambda key: len(key) + _OVERHEAD, _batch_rows(table), REQUEST_BYTES):
            if table in _SMALL_TABLES or len(batch) == 1:
                yield batch
                continue
            # A get takes no filter that could measure rows, so the large ones carry their size.
            sizes = dict.fromkeys(batch, SMALL_ROW)
            for result in self._run(table, partial(_get, batch, [SIZE, PIECES_SIZE])):
                sizes[result.row] += sum(int(cell.value) for cell in result.columns.values())
            yield from batches(batch, sizes.__getitem__, len(batch), READ_BYTES)

    def _pages(
        self, table: Table, first: bytes, end: bytes, size: int, filter_: bytes | None = None
    ) -> Iterator[list[TRowResult]]:
        """Yields pages of `size` rows. Each has its own scanner, whose lease a slow reader would outlast."""
        while first < end:
            page = self._run(table, partial(_scan, first, end, size, filter_))
            yield page
            if len(page) < size:
                return
            first = page[-1].row + b"\0"

    def _measured_pages(self, table: Table, first: bytes, end: bytes, size: int) -> Iterator[list[TRowResult]]:
        """Like `_pages`, but each page also stays within `READ_BYTES`, for which Thrift has no option."""
        for lengths in self._pages(table, first, end, size, _LENGTHS_ONLY):
            for rows in batches(lengths, _measured_size, size, READ_BYTES):
                yield from self._pages(table, rows[0].row, rows[-1].row + b"\0", size)

    def _run(self, table: str, action: Callable[[happybase.Table], T]) -> T:
        if table != _REGISTER and not self._is_registered():
            raise self._missing()
        return self._session.run(lambda connection: action(connection.table(self._session.address.prefix + table)))

    def _missing(self) -> StorageError:
        return StorageError(
            f"the crawl's tables are missing: HBase at {self._session.address} holds no crawl with its id"
        )

    def _is_registered(self) -> bool:
        self._registered = self._registered or bool(
            self._run(_REGISTER, lambda table: table.row(self._id, [_REGISTERED]))
        )
        return self._registered

    def _decoded(self, results: Iterable[TRowResult]) -> Iterator[tuple[str, Row]]:
        return ((each.row[len(self._id) :].decode(), row) for each in results if (row := to_row(each.columns)))


def _batch_rows(table: Table) -> int:
    return _LARGE_BATCH_ROWS if table in LARGE_TABLES else _BATCH_ROWS


def _keeps_rows(name: str, connection: happybase.Connection) -> bool:
    """Whether a table has no TTL. Versions are small numbers, which HBase takes for moments in 1970."""
    table, key = connection.table(name), b"probe " + secrets.token_bytes(8)
    table.put(key, {f"{FAMILY}:v": b""}, timestamp=1)
    kept = bool(table.row(key))
    _mutate([_deleting(key)], 1, table)
    return kept


def _putting(key: bytes, cells: Cells) -> BatchMutation:
    return BatchMutation(key, [Mutation(False, name, value, True) for name, value in cells.items()])


def _deleting(key: bytes, columns: Iterable[bytes] = (FAMILY.encode(),)) -> BatchMutation:
    return BatchMutation(key, [Mutation(True, name, b"", True) for name in columns])


def _request_size(change: BatchMutation) -> int:
    return len(change.row) + _OVERHEAD + sum(len(m.column) + len(m.value) + _OVERHEAD for m in change.mutations)


def _measured_size(lengths: TRowResult) -> int:
    return len(lengths.row) + sum(int.from_bytes(cell.value) for cell in lengths.columns.values())


# These call Thrift's client directly, which spares happybase's work for each cell.


def _mutate(batch: list[BatchMutation], version: int, table: happybase.Table) -> None:
    table.connection.client.mutateRowsTs(table.name, batch, version, {})


def _get(keys: list[bytes], columns: list[bytes] | None, table: happybase.Table) -> list[TRowResult]:
    return list(table.connection.client.getRowsWithColumns(table.name, keys, columns or [FAMILY.encode()], {}))


def _scan(first: bytes, end: bytes, size: int, filter_: bytes | None, table: happybase.Table) -> list[TRowResult]:
    client = table.connection.client
    scan = TScan(startRow=first, stopRow=end, columns=[FAMILY], caching=size, filterString=filter_)
    scanner = client.scannerOpenWithScan(table.name, scan, {})
    try:
        return list(client.scannerGetList(scanner, size))
    finally:
        client.scannerClose(scanner)
