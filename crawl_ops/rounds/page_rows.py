"""Writes the rows of `pages` and `outlinks` that update has decided on, from the round's Parquet files."""

from itertools import islice
from typing import Any

import msgspec

from crawl_ops.rounds.handoffs import DECIDED
from crawl_ops.storage.parquet import read_categories, read_parquet
from crawl_ops.storage.records.fetching import Record
from crawl_ops.storage.records.links import Outlinks
from crawl_ops.storage.records.pages import Page, page_cells
from crawl_ops.storage.records.parsed import Category, ParsedPage
from crawl_ops.storage.records.stages import Stored
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables import Row, Tables
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.text import iso

_AS_PARSED = [name for name in Page.__struct_fields__ if name in ParsedPage.__struct_fields__]
_LONG = ("text", "markdown")
"""These go from Parquet to their cells without being decoded."""
_Analysed: Any = msgspec.defstruct("_Analysed", [(name, bytes) if name in _LONG else name for name in _AS_PARSED])


class _Links(msgspec.Struct):
    url: str
    links: list[str]
    anchors: list[str]
    assets: list[str]


def write_pages(segment: Segment, part: int, tables: Tables, version: int) -> None:
    """Writes and deletes one partition's rows of `pages` and `outlinks`, as update has decided."""
    decision = DECIDED.read(segment, part)
    relinked = set(decision.relinked)
    for links in read_parquet(segment.content, "parsed", part, _Links) if relinked else ():
        writes = Writes()
        for each in (each for each in links if each.url in relinked):
            writes.put("outlinks", url_key(each.url), Outlinks(each.links, each.anchors, each.assets))
        writes.apply(tables, version)
    if decision.stored:
        _write_stored(segment, part, decision.stored, tables, version)
    tables.delete("pages", list(map(url_key, decision.removed)), version)
    tables.delete("outlinks", list(map(url_key, decision.unlinked)), version)


def _write_stored(segment: Segment, part: int, decided: dict[str, Stored], tables: Tables, version: int) -> None:
    categories = read_categories(segment.content, part)
    for pages in read_parquet(segment.content, "parsed", part, _Analysed):
        rows = {}
        for page, category in zip(pages, islice(categories, len(pages)), strict=True):
            if stored := decided.get(page.url):
                rows[url_key(page.url)] = _row(page, category, stored, segment.number)
        tables.put("pages", rows, version)


def record_cells(record: Record) -> Row:
    """Returns the cells of a page's row that point to its WARC record."""
    return page_cells(warc_file=record.file, warc_offset=record.offset, warc_length=record.length)


def analysed_columns(page: ParsedPage, category: Category) -> dict[str, Any]:
    """Returns the values of a page's columns that come from parse and classify."""
    parsed = {name: getattr(page, name) for name in _AS_PARSED}
    return parsed | {"category": category.category, "confidence": round(category.confidence, 3)}


def _row(page: ParsedPage, category: Category, stored: Stored, round_number: int) -> Row:
    cells = page_cells(**analysed_columns(page, category), fetched_at=iso(stored.at)) | record_cells(stored.record)
    if stored.is_new:
        cells = {name: cell for name, cell in cells.items() if cell}
    return cells | page_cells(round=round_number) if stored.differs else cells
