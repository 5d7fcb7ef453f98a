"""Finds the URLs in the lines of a seed file, which is a plain list or a table."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

import msgspec

from crawl_ops.web.urls import InvalidUrl, normalize_typed

if TYPE_CHECKING:
    from _csv import Reader

_SAMPLE_LINES = 200
_MOST_COLUMNS = 100
_URL_HEADINGS = [
    r".*\bur[li]s?\b.*",
    r"(?:web[ _-]?)?(?:site|link|address|page|domain)s?|homepage",
    r"(?:seed|start|site|page|website)?[ _-]*ur[li]s?",
]
"""The later, the surer."""
_QUOTED = re.compile(r"""["'<\u201c\u2018](.*)["'>\u201d\u2019][,;]?""")


class Cell(msgspec.Struct, frozen=True, gc=False):
    """One seed as a file has it, with the rest of its line, and any problem that keeps it from being used."""

    line: int
    text: str
    """What should be a URL."""
    metadata: list[str]
    problem: str = ""


class _Layout(NamedTuple):
    delimiter: str
    column: int
    heading_line: int
    """0 for none."""


def url_cells(lines: Iterator[str], named_as_table: bool) -> Iterator[Cell]:
    """Returns a cell for each seed, once the first lines have shown whether the file is a list or a table."""
    sample = list(islice(lines, _SAMPLE_LINES))
    layout = _table_layout(sample, named_as_table)
    return _table_cells(chain(sample, lines), layout) if layout else _list_cells(chain(sample, lines))


def _list_cells(lines: Iterator[str]) -> Iterator[Cell]:
    for number, line in enumerate(lines, 1):
        if line.startswith("http") and len(words := line.split()) == 1:
            yield Cell(number, words[0], [])  # The usual line, which the rules below would leave as it is.
        elif line.strip() and not _is_comment(line):
            uncommented = re.split(r"\s+#", line.strip(), maxsplit=1)[0]
            first, *metadata = re.split(r"\t| +(?=[\w.]+=)", uncommented)
            quoted = _QUOTED.fullmatch(first.strip())
            for text in re.split(r"[,;]?\s+(?=(?:https?|ftp)://)", quoted[1] if quoted else first.strip()):
                ambiguous = " " in text and _is_url(text)
                yield Cell(number, text, metadata, "a space in a URL must be written %20" * ambiguous)


def _table_cells(lines: Iterator[str], layout: _Layout) -> Iterator[Cell]:
    # A quote in a comment must not swallow the lines after it.
    reader = _reader(("" if _is_comment(line) else line for line in lines), layout.delimiter)
    first = 1
    for row in reader:
        if first > layout.heading_line and any(cell.strip() for cell in row):
            yield Cell(first, _cell(row, layout.column), row)
            if reader.line_num > first and any(re.search(r"\n.*://", cell) for cell in row):
                yield Cell(first, "", row, f"a quote runs on to line {reader.line_num}, so the URLs in it are not read")
        first = reader.line_num + 1


def _table_layout(sample: list[str], named_as_table: bool) -> _Layout | None:
    """Commas and semicolons are legal in URLs, so a file is a table only on evidence: a heading, or else columns in
    every row together with the file's name or more URLs than a plain reading finds."""
    plain_urls = sum(_is_url(cell.text) for cell in _list_cells(iter(sample)))
    candidates = []
    for delimiter in "\t;,|":
        rows = [[] if _is_comment(line) else next(_reader([line], delimiter), []) for line in sample]
        for column in range(min(_MOST_COLUMNS, max(map(len, rows), default=0))):
            cells = [_cell(row, column) for row in rows]
            if not (urls := [n for n, cell in enumerate(cells) if _is_url(cell)]):
                continue
            widths = {len(row) for row in rows[urls[0] :] if any(row)}
            rank, heading_line = max(((_heading_rank(cells[n]), n + 1) for n in range(urls[0])), default=(0, 0))
            if rank:
                has_columns = len(rows[heading_line - 1]) > 1
            elif has_columns := min(widths) > 1 and len(urls) + named_as_table > plain_urls:
                heading_line = max((n + 1 for n in range(urls[0]) if len(rows[n]) in widths), default=0)
            else:
                continue
            evidence = has_columns, rank, sum(1 + ("://" in cells[n]) for n in urls), len(widths) == 1
            candidates.append((evidence, _Layout(delimiter, column, heading_line)))
    return max(candidates, key=lambda candidate: candidate[0])[1] if candidates else None


def _reader(lines: Iterable[str], delimiter: str) -> "Reader":
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _cell(row: list[str], column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def _heading_rank(cell: str) -> int:
    ranks = (rank for rank, pattern in enumerate(_URL_HEADINGS, 1) if re.fullmatch(pattern, cell.lower()))
    return max(ranks, default=0) if len(cell.split()) <= 2 else 0


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_url(text: str) -> bool:
    try:
        normalize_typed(text)
    except InvalidUrl:
        return False
    return True
