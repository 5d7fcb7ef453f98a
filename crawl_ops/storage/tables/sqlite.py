"""Ordered tables in one SQLite file, with an SQL column for each column that has been written."""

import logging
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from more_itertools import chunked, interleave, sliced

from crawl_ops.errors import NoRoom, StorageError
from crawl_ops.storage.tables import (
    COLUMN_BYTES,
    LARGE_TABLES,
    READ_BYTES,
    TABLES,
    ColumnBatch,
    KeyRange,
    OneColumn,
    Row,
    Table,
)

_KEY = "row_key"
_BATCH = 500
_ROWS_PER_INSERT = 100
_LOCK_TIMEOUT = 20
_LONGEST_WAIT = 600
_DISK_FULL = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR_SHMOPEN,
    sqlite3.SQLITE_IOERR_SHMSIZE,
    sqlite3.SQLITE_IOERR_WRITE,
)
"""SQLite reports a quota, or a full disk under its shared memory, as an I/O error."""

log = logging.getLogger(__name__)


class SqliteTables:
    """The `Tables` of an embedded store. A failure is a StorageError, which for a full disk is NoRoom."""

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        self._connection: sqlite3.Connection | None = None

    def create(self) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with (
            self._failures_named(),
            closing(sqlite3.connect(self._path, timeout=_LOCK_TIMEOUT, isolation_level=None)) as db,
        ):
            db.execute("PRAGMA journal_mode = WAL")
            db.execute("CREATE TABLE IF NOT EXISTS fences (name TEXT PRIMARY KEY, newest INTEGER)")
            for table in TABLES:
                # Small cells do best inside the key's own tree, large ones outside it.
                layout = "" if table in LARGE_TABLES else "WITHOUT ROWID"
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({_KEY} TEXT PRIMARY KEY) {layout}")

    def get(self, table: Table, keys: Collection[str], columns: Collection[str] | None = None) -> dict[str, Row]:
        rows: dict[str, Row] = {}
        ordered = sorted(keys)
        with self._open() as db:
            wanted = _wanted(db, table, columns)
            for batch in chunked(ordered, _BATCH):
                # Sorted seeds ask for stretches that are empty, which one look can tell.
                stretch = f"SELECT 1 FROM {table} WHERE {_KEY} BETWEEN ? AND ? LIMIT 1"
                if len(batch) == _BATCH and not db.execute(stretch, (batch[0], batch[-1])).fetchall():
                    continue
                cursor = db.execute(f"SELECT {wanted} FROM {table} WHERE {_KEY} IN ({_marks(batch)})", batch)
                rows.update(_rows(_names(cursor), cursor))
        return rows

    def put(self, table: Table, rows: Mapping[str, Row], version: int) -> None:
        def write(db: sqlite3.Connection) -> None:
            known = _columns(db, table)
            for names, values in _by_columns(rows).items():
                for name in (name for name in names if name not in known):
                    db.execute(f"ALTER TABLE {table} ADD COLUMN {_listed([name])} BLOB")
                    known.append(name)
                # For small rows, most of the cost is that of starting a statement.
                width = 1 + len(names)
                for some in sliced(values, width * (1 if table in LARGE_TABLES else _ROWS_PER_INSERT)):
                    db.execute(_upsert(table, names, len(some) // width), some)

        if rows:
            self._write(table, version, write)

    def delete(self, table: Table, keys: Collection[str], version: int) -> None:
        if keys:
            statement = f"DELETE FROM {table} WHERE {_KEY} = ?"
            self._write(table, version, lambda db: db.executemany(statement, zip(sorted(keys))))

    def scan(
        self, table: Table, start: str = "", stop: str | None = None, limit: int | None = None
    ) -> Iterator[tuple[str, Row]]:
        for names, page in self._pages(table, None, READ_BYTES, start, stop, limit):
            yield from _rows(names, page)

    def scan_keys(self, table: Table, ranges: Sequence[KeyRange]) -> list[list[str]]:
        return [[key for key, _ in self.scan(table, *each)] for each in ranges]

    def scan_columns(self, table: Table, columns: Sequence[str]) -> Iterator[ColumnBatch]:
        for names, page in self._pages(table, columns, COLUMN_BYTES, "", None, None):
            stored = dict(zip(names, zip(*page, strict=True), strict=True))
            yield {name: stored.get(name) or (None,) * len(page) for name in columns}

    def drop(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None

    def _pages(
        self,
        table: Table,
        columns: Collection[str] | None,
        most_bytes: int,
        start: str,
        stop: str | None,
        limit: int | None,
    ) -> Iterator[tuple[list[str], list[tuple[Any, ...]]]]:
        """Yields the names of the columns, the key first, and some rows. No cursor is open in between."""
        end = "\U0010ffff" if stop is None else stop
        while limit is None or limit > 0:
            size = min(limit or _BATCH, _BATCH)
            page, held = [], 0
            with self._open() as db:
                wanted = _wanted(db, table, columns)
                query = f"SELECT {wanted} FROM {table} WHERE {_KEY} >= ? AND {_KEY} < ? ORDER BY {_KEY} LIMIT ?"
                with closing(db.execute(query, (start, end, size))) as cursor:
                    names = _names(cursor)
                    for row in cursor:
                        page.append(row)
                        if (held := held + sum(map(len, filter(None, row)))) >= most_bytes:
                            break
            if page:
                yield names, page
            if len(page) < size and held < most_bytes:
                return
            start, limit = page[-1][0] + "\x01", limit and limit - len(page)

    def _write(self, table: Table, version: int, write: Callable[[sqlite3.Connection], object]) -> None:
        """Runs `write` in a transaction, unless the table has had a newer version.

        A write older than the table's newest can only be a repeat, so one number does for tombstones and stamps.
        """
        with self._open() as db, db:
            self._begin(db)
            newest = db.execute("SELECT newest FROM fences WHERE name = ?", (table,)).fetchone()
            if newest is None or version >= newest[0]:
                db.execute("INSERT OR REPLACE INTO fences VALUES (?, ?)", (table, version))
                write(db)

    def _begin(self, db: sqlite3.Connection) -> None:
        for waited in range(0, _LONGEST_WAIT, _LOCK_TIMEOUT):
            try:
                db.execute("BEGIN IMMEDIATE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                    raise
                if not waited:
                    log.warning("Waiting for another process, perhaps a suspended one, to let go of %s", self._path)
            else:
                return
        raise StorageError(f"another process has held {self._path} for {_LONGEST_WAIT} s: resume it or end it")

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        with self._failures_named():
            if self._connection is None:
                if not self._path.exists():
                    raise StorageError(f"the crawl's tables are missing: there is no {self._path}")
                try:
                    self._connection = self._connect("mode=rw")
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode not in _DISK_FULL:
                        raise
                    with self._read_only(error) as db:
                        yield db
                    return
            yield self._connection

    @contextmanager
    def _read_only(self, disk_full: sqlite3.Error) -> Iterator[sqlite3.Connection]:
        """Opens the file for one read on a full disk, which has no room for the index of its log.

        SQLite then keeps that index in memory, and still heeds any writer. A write raises `disk_full`.
        """
        for suffix in ("-wal", "-shm"):
            Path(f"{self._path}{suffix}").touch()
        try:
            with closing(self._connect("mode=ro&readonly_shm=1")) as db:
                yield db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_READONLY:
                raise disk_full from None
            raise

    def _connect(self, options: str) -> sqlite3.Connection:
        db = sqlite3.connect(f"{self._path.as_uri()}?{options}", _LOCK_TIMEOUT, isolation_level=None, uri=True)
        try:
            db.execute("PRAGMA cache_size = -32000")  # As the first read, this also opens the log.
        except sqlite3.Error:
            db.close()
            raise
        return db

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", None)
            if code in _DISK_FULL:
                raise NoRoom.to_write(self._path, error) from error
            if code == sqlite3.SQLITE_BUSY:
                raise StorageError(
                    f"another process holds {self._path}: if it is suspended, resume or end it"
                ) from error
            raise StorageError(f"{self._path}: {error}") from error


def _columns(db: sqlite3.Connection, table: Table) -> list[str]:
    """Returns the names of a table's columns, the key first."""
    return [name for (name,) in db.execute("SELECT name FROM pragma_table_info(?) ORDER BY cid", (table,))]


def _by_columns(rows: Mapping[str, Row]) -> dict[tuple[str, ...], list[object]]:
    """Groups rows by their columns. A group is one flat list, with each key before its cells, in the keys' order."""
    keys, groups = sorted(rows), defaultdict[tuple[str, ...], list[object]](list)
    if isinstance(rows, OneColumn):
        # `sqlite3` looks for an adapter each time that it binds `bytes`, but not for a `bytearray`.
        return {(rows.name,): list(interleave(keys, map(bytearray, map(rows.cells.__getitem__, keys))))}
    for key in keys:
        if row := rows[key]:
            groups[tuple(row)] += key, *row.values()
    return groups


def _wanted(db: sqlite3.Connection, table: Table, columns: Collection[str] | None) -> str:
    """Lists the key and those of `columns` that have been written, for a SELECT. None stands for all."""
    return _listed([name for name in _columns(db, table) if name in (_KEY, *columns)]) if columns else "*"


def _names(cursor: sqlite3.Cursor) -> list[str]:
    return [column[0] for column in cursor.description]


def _rows(names: list[str], found: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str, Row]]:
    """Yields the key and the cells of each row that has any."""
    names = names[1:]
    if len(names) == 1:
        return ((key, {names[0]: cell}) for key, cell in found if cell is not None)
    rows = (
        (key, {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None})
        for key, *cells in found
    )
    return (pair for pair in rows if pair[1])


@lru_cache
def _upsert(table: Table, names: tuple[str, ...], rows: int) -> str:
    columns, update = (_KEY, *names), ", ".join(f"{name} = excluded.{name}" for name in map(_listed, zip(names)))
    # The whole transaction is undone on failure, so SQLite need keep no journal for each statement.
    insert = f"INSERT OR FAIL INTO {table} ({_listed(columns)}) VALUES {','.join([f'({_marks(columns)})'] * rows)}"
    return f"{insert} ON CONFLICT ({_KEY}) DO UPDATE SET {update}"


def _listed(names: Iterable[str]) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


def _marks(values: Collection[str]) -> str:
    return ",".join("?" * len(values))
