"""Reads seeds as people give them: URLs, lists, tables and folders of those."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from crawl_ops.errors import InputError
from crawl_ops.frontier.opic import SEED_CASH
from crawl_ops.frontier.seed_layout import url_cells
from crawl_ops.text import printable
from crawl_ops.text_files import read_lines
from crawl_ops.web.urls import InvalidUrl, normalize, spelling_of, with_scheme, without_password

_FILE_LIKE = re.compile(r"(?:/(?!/)|~|\.\.?/).*|[^./:]+/.*|[^/:]+\.(?:txt|csv|tsv|lst|list|gz|xlsx?)", re.IGNORECASE)


class Seed(msgspec.Struct, frozen=True, gc=False):
    """A URL in normal form that a crawl starts from, and its OPIC cash."""

    url: str
    cash: float = SEED_CASH
    spelling: str = ""
    """The address as given, if that has doubled slashes."""


@dataclass(frozen=True)
class BadSeed:
    """A seed that was passed over: where it stood, what it said, and why."""

    place: str
    text: str
    reason: str
    from_file: bool

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}: {printable(without_password(self.text))}"


def read_seeds(entries: Iterable[str | Path], folder: Path, report: Callable[[BadSeed], None]) -> Iterator[Seed]:
    """Yields the seeds in `entries`, each a URL, a file, or a folder of files. Paths are relative to `folder`.

    Bad seeds are reported and passed over. Raises InputError for a file that cannot be read.
    """
    for number, entry in enumerate(entries, 1):
        if path := _as_path(entry, folder):
            for file in _files(path):
                yield from _read_file(file, report)
        elif not str(entry).startswith("#"):
            try:
                yield _typed_seed(str(entry))
            except InvalidUrl as error:
                report(BadSeed(f"seed {number}", str(entry), str(error), from_file=False))


def _as_path(entry: str | Path, folder: Path) -> Path | None:
    if isinstance(entry, Path):
        return entry
    if "://" in entry or entry.startswith(("#", "localhost/")) or len(entry) > 255 or "\0" in entry:
        return None
    path = folder / (Path.home() / entry[2:] if entry.startswith("~/") else entry)
    # A folder named like a host is likely to be wget's mirror of it.
    is_there = path.is_file() or (path.is_dir() and "." not in entry.partition("/")[0])
    return path if is_there or _FILE_LIKE.fullmatch(entry) else None


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    inside = (file for file in sorted(path.rglob("*")) if file.is_file())
    return [file for file in inside if not any(part.startswith((".", "~$")) for part in file.relative_to(path).parts)]


def _read_file(path: Path, report: Callable[[BadSeed], None]) -> Iterator[Seed]:
    try:
        for cell in url_cells(read_lines(path, "seeds"), path.suffix.lower() in (".csv", ".tsv")):
            try:
                if cell.problem:
                    raise ValueError(cell.problem)
                yield _typed_seed(cell.text, cell.metadata)
            except ValueError as error:
                text = cell.text or " ".join(cell.metadata)
                report(BadSeed(f"{path}, line {cell.line}", text, str(error), from_file=True))
    except csv.Error as error:
        raise InputError(f"seeds: cannot read {path.absolute()}: {error}") from None


def _typed_seed(text: str, metadata: Iterable[str] = ()) -> Seed:
    url = with_scheme(text)
    return Seed(normalize(url), _cash(metadata), spelling_of(url))


def _cash(metadata: Iterable[str]) -> float:
    """Nutch's `nutch.score`. Its other metadata has no meaning here."""
    for field in metadata:
        key, _, value = field.partition("=")
        if key.strip() == "nutch.score":
            try:
                cash = float(value)
            except ValueError:
                cash = math.nan
            if not 0 <= cash < 1e12:
                raise ValueError("nutch.score must be a number, 0 or more")
            return cash
    return SEED_CASH
