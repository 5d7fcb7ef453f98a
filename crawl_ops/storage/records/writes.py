"""Table writes worked out in advance, so that they can be committed to a file first and then applied blindly."""

import msgspec

from crawl_ops.storage.records.totals import Tally
from crawl_ops.storage.tables import OneColumn, Row, Table, Tables
from crawl_ops.storage.tables.packed import CELL


class Writes(msgspec.Struct):
    """Puts and deletes for several tables, which touch none until `apply`."""

    puts: dict[Table, dict[str, bytes]] = {}
    deletes: dict[Table, list[str]] = {}
    columns: dict[Table, dict[str, Row]] = {}

    def put(self, table: Table, key: str, record: object) -> None:
        """Adds the put of a row that is one packed record."""
        self.puts.setdefault(table, {})[key] = msgspec.msgpack.encode(record)

    def put_columns(self, table: Table, key: str, row: Row) -> None:
        """Adds the put of a row's named columns, in place of any added for it before."""
        self.columns.setdefault(table, {})[key] = row

    def delete(self, table: Table, key: str) -> None:
        """Adds the deletion of a row."""
        self.deletes.setdefault(table, []).append(key)

    def apply(self, tables: Tables, version: int) -> None:
        """Makes all the puts and then all the deletes, with this version. It is safe to repeat."""
        for table, values in self.puts.items():
            tables.put(table, OneColumn(CELL, values), version)
        for table, rows in self.columns.items():
            tables.put(table, rows, version)
        for table, keys in self.deletes.items():
            tables.delete(table, keys, version)


class Change(msgspec.Struct):
    """Writes to the tables, with what they change in the crawl's counts."""

    writes: Writes
    tally: Tally = msgspec.field(default_factory=Tally)
    improved: list[str] = []
    """Fetched URLs that came nearer to a seed, and whose links have yet to hear of it."""
    queued: int = 0
    new_roots: int = 0


class Batch(msgspec.Struct):
    """One step of a stage's writes, as the round's journal holds it."""

    change: Change
    cursor: str | None = None
    """Where the next batch of a long job starts."""
    part: int | None = None
    """The partition whose pages are written with it. They are in Parquet already, so they are not repeated here."""
    touched: list[str] = []
    """The pages that must be indexed again because of it."""
    matches: list[str] = []
    """The pages that it found to be like others."""
