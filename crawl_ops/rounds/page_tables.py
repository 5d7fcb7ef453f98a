"""Turns a stored page into its rows of `pages`, `chunks` and `items`. Exports and sinks both get their rows here."""

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from crawl_ops.content.chunks import chunks_of
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.pages import Page

Row = dict[str, Any]
Columns = dict[str, type]
"""Each column's type. `list` is a list of texts, `dict` any JSON, and `datetime` a time as ISO 8601 text in UTC."""
NEVER_NULL = ("title", "text", "markdown")
_NULL_WHEN_EMPTY = [name for name in Page.__struct_fields__ if name not in NEVER_NULL]


@dataclass(frozen=True)
class PageTable:
    """A table whose rows all come from pages."""

    columns: Columns
    rows: Callable[[Page, Settings], dict[str, Row]]
    """Returns a page's rows in order, each by a key that is unique in the crawl.

    A page's key is its URL. That of a chunk or an item stays the same for as long as its own content does. Pages that
    an older release stored must first pass `older_pages.whole_pages`.
    """


def columns(names: str, **not_text: type) -> Columns:
    """Returns the columns with these names, which hold text unless another type is given."""
    return {name: not_text.get(name, str) for name in names.split()}


def page_row(page: Page) -> Row:
    """Converts a page to a row, with its JSON columns decoded, and None for empty values but the title and texts.

    It has every stored column, and so more than those of `pages`.
    """
    row = msgspec.structs.asdict(page)
    for name in _NULL_WHEN_EMPTY:
        if row[name] == "":
            row[name] = None
    row["headings"], row["json_ld"], row["fields"], row["items"] = json.loads(
        f"[{page.headings},{page.json_ld},{page.fields},{page.items}]"
    )
    row["opt_outs"] = page.all_opt_outs
    return row


def _pages(page: Page, _settings: Settings) -> dict[str, Row]:
    row = page_row(page)
    return {page.url: {name: row[name] for name in PAGE_TABLES["pages"].columns}}


def _chunks(page: Page, settings: Settings) -> dict[str, Row]:
    of_page = {"url": page.url, "title": page.title, "language": page.language or None}
    return {
        chunk.id: {"id": chunk.id, **of_page, "headings": chunk.headings, "markdown": chunk.markdown}
        for chunk in chunks_of(page.url, page.markdown, settings.chunks.size)
    }


def _items(page: Page, _settings: Settings) -> dict[str, Row]:
    rows, seen = {}, Counter[bytes]()
    for item in json.loads(page.items):
        content = msgspec.json.encode(row := {"url": page.url, **item})
        seen[content] += 1
        rows[xxh3_128_hexdigest(content, seed=seen[content])] = row
    return rows


PAGE_TABLES = {
    "pages": PageTable(
        columns(
            "url title text content_type encoding language category confidence relevance simhash duplicate_of rank "
            "fields description canonical published modified headings json_ld fetched_at markdown opt_outs "
            "rendered",
            confidence=float,
            relevance=float,
            rank=float,
            fields=dict,
            published=datetime,
            modified=datetime,
            headings=list,
            json_ld=dict,
            fetched_at=datetime,
            opt_outs=list,
            rendered=bool,
        ),
        _pages,
    ),
    "chunks": PageTable(columns("id url title language headings markdown", headings=list), _chunks),
    "items": PageTable(columns("url item fields", fields=dict), _items),
}
