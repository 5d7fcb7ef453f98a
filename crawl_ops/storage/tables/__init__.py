"""Ordered tables: no more than HBase can promise."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol, TypeVar, get_args

from more_itertools import constrained_batches

Table = Literal[
    "urls",
    "hosts",
    "url_queue",
    "site_queue",
    "due_queue",
    "roots",
    "robots",
    "outlinks",
    "inlinks",
    "pages",
    "signatures",
    "bands",
    "copies",
    "changes",
    "versions",
    "forms",
    "form_pages",
    "page_forms",
    "site_lists",
    "traps",
]
TABLES: tuple[Table, ...] = get_args(Table)
LARGE_TABLES: tuple[Table, ...] = ("robots", "outlinks", "pages", "forms")
"""The tables whose rows can run to megabytes."""
Row = dict[str, bytes]
"""Cells of any size, by column. A column's name is an identifier."""
ColumnBatch = dict[str, Sequence[bytes | None]]
"""Some rows, column by column. None stands where a row has no such cell."""
READ_BYTES = 8 * 2**20
"""About how much one read brings, unless a single row is larger."""
COLUMN_BYTES = 2**20
"""The same for a batch of columns, which is gone over many times and so should stay in the processor's cache."""
T = TypeVar("T")


class KeyRange(NamedTuple):
    """The first `limit` keys from `start` to before `stop`."""

    start: str
    stop: str
    limit: int


@dataclass(frozen=True, eq=False)
class OneColumn(Mapping[str, Row]):
    """Rows that each have one cell, in the same column. A back end may write them without making a `Row` of each."""

    name: str
    cells: Mapping[str, bytes]

    def __getitem__(self, key: str) -> Row:
        return {self.name: self.cells[key]}

    def __iter__(self) -> Iterator[str]:
        return iter(self.cells)

    def __len__(self) -> int:
        return len(self.cells)


class Tables(Protocol):
    """One crawl's tables. Keys sort by their UTF-8 bytes, and no write is atomic beyond one row.

    Every write carries a version, and each table remembers the newest that it has been given. A put or a delete with
    an older version is dropped whole and silently, whichever rows and columns it names. One with no rows counts for
    nothing. So a write may be repeated at any later time, as by a thawed worker, and changes nothing.

    In return, callers finish all writes of one version to a table before they begin a newer one. Within a version they
    may write in any order and at the same time, but never give a cell two values, or both put and delete a row.
    """

    def get(self, table: Table, keys: Collection[str], columns: Collection[str] | None = None) -> dict[str, Row]:
        """Returns the rows that exist, by key, with only the `columns` named if any are."""

    def put(self, table: Table, rows: Mapping[str, Row], version: int) -> None:
        """Sets the columns given, and leaves a row's others as they are."""

    def delete(self, table: Table, keys: Collection[str], version: int) -> None:
        """Removes whole rows. Keys that have none are ignored."""

    def scan(
        self, table: Table, start: str = "", stop: str | None = None, limit: int | None = None
    ) -> Iterator[tuple[str, Row]]:
        """Yields the keys and rows from `start` to before `stop`. It is no snapshot, and may be consumed slowly."""

    def scan_keys(self, table: Table, ranges: Sequence[KeyRange]) -> list[list[str]]:
        """Returns the keys in each range. On a server, many short ranges share their round trips."""

    def scan_columns(self, table: Table, columns: Sequence[str]) -> Iterator[ColumnBatch]:
        """Yields these columns of a whole table, some rows at a time, with the order and the promises of `scan`."""

    def create(self) -> None:
        """Prepares the tables of a new crawl. No other method makes missing ones: it raises StorageError."""

    def drop(self) -> None:
        """Removes every row of this crawl."""

    def close(self) -> None:
        """Closes the connection. A later call opens it again."""


def batches(items: Iterable[T], size: Callable[[T], int], most_items: int, most_bytes: int) -> Iterator[list[T]]:
    """Yields the items in order, in lists within both limits. An item over `most_bytes` gets a list of its own."""
    return map(list, constrained_batches(items, most_bytes, most_items, size, strict=False))
