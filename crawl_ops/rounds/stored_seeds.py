"""Seeds as a crawl keeps them: files of `URL<tab>cash` lines, named by their digest.

A seed that was given with doubled slashes has that spelling as a third field.
The lines are in the order of their row keys, so that a batch touches one stretch of each table and not all of it.
"""

import hashlib
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from more_itertools import chunked

from crawl_ops.errors import StorageError
from crawl_ops.frontier.seed_files import Seed
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.tables.keys import unkey, url_key

_BATCH_BYTES = 2**20
_SEEDS_PER_INSERT = 400
_LINES_PER_WRITE = 1000


@dataclass
class SpooledSeeds:
    """Sorted seeds in a temporary file, and the name under which a crawl would keep them."""

    name: str
    count: int
    content: IO[bytes]

    def store(self, crawl: Crawl) -> None:
        """Copies the file into the crawl, unless it is there already."""
        if not crawl.has(self.name):
            self.content.seek(0)
            crawl.files.commit(crawl.locate(self.name), iter(lambda: self.content.read(_BATCH_BYTES), b""))


@contextmanager
def spooled(seeds: Iterable[Seed]) -> Iterator[SpooledSeeds]:
    """Sorts seeds into a temporary file. All are read before anything is stored, so bad input leaves no trace."""
    with tempfile.TemporaryFile() as content:
        digest, count = hashlib.sha256(), 0
        for lines in chunked(_sorted_lines(seeds), _LINES_PER_WRITE):
            content.write(some := "".join(lines).encode())
            digest.update(some)
            count += len(lines)
        yield SpooledSeeds(f"seeds/{digest.hexdigest()[:16]}.tsv", count, content)


def _sorted_lines(seeds: Iterable[Seed]) -> Iterator[str]:
    """By row key, and repeats as they came. A nameless database sorts on disk what outgrows its small cache."""
    try:
        with closing(sqlite3.connect("")) as db:
            db.execute("CREATE TABLE seeds (key TEXT, rest TEXT)")
            db.execute("BEGIN")
            for some in chunked(seeds, _SEEDS_PER_INSERT):
                values = [value for seed in some for value in (url_key(seed.url), _rest(seed.cash, seed.spelling))]
                db.execute(f"INSERT INTO seeds VALUES {','.join(['(?, ?)'] * len(some))}", values)
            yield from (unkey(key) + rest for key, rest in db.execute("SELECT * FROM seeds ORDER BY key, rowid"))
    except sqlite3.Error as error:
        raise StorageError(f"cannot sort the seeds in the temporary folder: {error}") from None


@lru_cache
def _rest(cash: float, spelling: str) -> str:
    """Returns what follows the URL in a line."""
    return f"\t{cash:g}\t{spelling}".rstrip() + "\n"


def seed_batch(crawl: Crawl, name: str, offset: int) -> tuple[list[Seed], int | None]:
    """Returns some seeds from this offset of a stored file, and the offset of the next, if there may be any."""
    chunk = crawl.files.read(crawl.locate(name), offset, _BATCH_BYTES)
    whole_lines = chunk[: chunk.rfind(b"\n") + 1]
    lines = (line.split("\t") for line in whole_lines.decode().splitlines())
    seeds = [Seed(url, float(cash), *spelling) for url, cash, *spelling in lines]
    return seeds, offset + len(whole_lines) if len(chunk) == _BATCH_BYTES else None


def seed_batches(crawl: Crawl, name: str) -> Iterator[list[Seed]]:
    """Yields all the seeds of a stored file, a batch at a time."""
    offset: int | None = 0
    while offset is not None:
        seeds, offset = seed_batch(crawl, name, offset)
        yield seeds
