"""The tables that users can export, as streams of rows or of batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import compress, groupby
from typing import Any

import msgspec
from more_itertools import chunked, flatten

from crawl_ops.errors import InputError
from crawl_ops.queries.batches import Batch, as_batch, batches_of
from crawl_ops.queries.broken_links import broken_links
from crawl_ops.queries.deep_sites import all_deep_sites
from crawl_ops.queries.page_batches import page_batch
from crawl_ops.queries.reasons import Explainer
from crawl_ops.rounds.older_pages import whole_pages
from crawl_ops.rounds.page_tables import PAGE_TABLES, Columns, Row, columns
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.forms import Form, scan_forms
from crawl_ops.storage.records.history import scan_changes
from crawl_ops.storage.records.links import Outlinks
from crawl_ops.storage.records.pages import OPT_OUT_CELLS, Page, pages_in, scan_pages
from crawl_ops.storage.tables import ColumnBatch
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import scan_records
from crawl_ops.text import iso, language_code, printable
from crawl_ops.web.sources import is_source

_URLS_PER_READ = 2000
_FILTERED_BY = ("url", "duplicate_of", "category", "language", "round", *OPT_OUT_CELLS)
"""The columns that `Filters.admit` needs."""
_URL_COLUMNS = columns(
    "url status reason http_status depth score fetched_at next_fetch_at redirect_to",
    http_status=int,
    depth=int,
    score=float,
    fetched_at=datetime,
    next_fetch_at=datetime,
)


@dataclass(frozen=True)
class Filters:
    """The conditions that an export's rows must meet. An empty one is not applied."""

    no_duplicates: bool = False
    category: str | None = None
    language: str | None = None
    since: int | None = None
    """The first round to include."""
    no_opt_outs: bool = False

    def admit(self, page: Page) -> bool:
        """Says whether a page meets every condition."""
        return (
            not (self.no_duplicates and page.duplicate_of)
            and not (self.no_opt_outs and page.all_opt_outs)
            and (self.category or page.category).casefold() == page.category.casefold()
            and (not self.language or language_code(self.language) == language_code(page.language))
            and page.round >= (self.since or 0)
        )


@dataclass(frozen=True)
class Export:
    """An exportable table: its columns, the function that reads it, and the names of the filters that it takes."""

    columns: Columns
    read: Callable[[Crawl, Filters], Iterator[Row]]
    filters: tuple[str, ...] = ()
    read_batches: Callable[[Crawl, Filters], Iterator[Batch]] | None = None
    """Gives the same as `read`, for a large table that can be read sooner by columns."""

    def rows(self, crawl: Crawl, filters: Filters | None = None) -> Iterator[Row]:
        """Streams the rows, with exactly the table's columns, in their order."""
        return ({name: row[name] for name in self.columns} for row in self.read(crawl, filters or Filters()))

    def batches(self, crawl: Crawl, filters: Filters) -> Iterator[Batch]:
        """Streams the same rows in batches, for writing."""
        if self.read_batches:
            return self.read_batches(crawl, filters)
        return batches_of(self.read(crawl, filters), self.columns)


def export_of(table: str, filters: Filters) -> Export:
    """Looks a table up by name. Raises InputError if there is none, or if it does not take one of the filters."""
    if table not in EXPORTS:
        raise InputError(f"table: there is no {printable(str(table))}; the tables are {', '.join(EXPORTS)}")
    for name, value in asdict(filters).items():
        if value and name not in EXPORTS[table].filters:
            tables = ", ".join(other for other, export in EXPORTS.items() if name in export.filters)
            raise InputError(f"the filter {name.replace('_', '-')} does not apply to {table}, only to {tables}")
    return EXPORTS[table]


def form_row(form: Form) -> Row:
    """Converts a form to a row of `forms`, without the page's URL."""
    described = {"action": form.action, "method": form.method, "fields": msgspec.to_builtins(form.fields)}
    return described | {"searchable": form.searchable, "kind": form.kind}


def _url_columns(crawl: Crawl) -> Iterator[dict[str, Sequence[Any]]]:
    explainer = Explainer(crawl)
    for known in chunked(scan_records(crawl.tables, "urls", UrlRow), _URLS_PER_READ):
        if listed := [(url, row) for url, row in known if row.status != "skipped" and not is_source(url)]:
            answers = explainer.describe_all(listed)
            yield {name: answers["target" if name == "redirect_to" else name] for name in _URL_COLUMNS}


def _urls(crawl: Crawl, _filters: Filters) -> Iterator[Row]:
    for values in _url_columns(crawl):
        yield from (dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))


def _url_batches(crawl: Crawl, _filters: Filters) -> Iterator[Batch]:
    return (as_batch(values, _URL_COLUMNS) for values in _url_columns(crawl))


def _pages(crawl: Crawl, filters: Filters) -> Iterator[Row]:
    return _from_pages("pages", scan_pages(crawl.tables), crawl, filters)


def _chunks(crawl: Crawl, filters: Filters) -> Iterator[Row]:
    return _from_pages("chunks", scan_pages(crawl.tables), crawl, filters)


def _items(crawl: Crawl, filters: Filters) -> Iterator[Row]:
    stored = crawl.tables.scan_columns("pages", [*_FILTERED_BY, "items"])
    return _from_pages("items", flatten(map(pages_in, stored)), crawl, filters)


def _from_pages(name: str, pages: Iterable[Page], crawl: Crawl, filters: Filters) -> Iterator[Row]:
    table, settings, pages = PAGE_TABLES[name], crawl.newest_settings(), filter(filters.admit, pages)
    # An older page has no items, and shows its opt-outs only once it is whole.
    for page in filter(filters.admit, whole_pages(crawl, pages)) if "markdown" in table.columns else pages:
        yield from table.rows(page, settings).values()


def _page_batches(crawl: Crawl, filters: Filters) -> Iterator[Batch]:
    columns = PAGE_TABLES["pages"].columns
    stored = crawl.tables.scan_columns("pages", list(dict.fromkeys([*columns, *_FILTERED_BY])))
    for has_older_pages, run in groupby(stored, lambda cells: not all(cells["opt_outs"])):
        if has_older_pages:
            pages = flatten(_with_every_column(crawl, cells) for cells in run)
            yield from batches_of(_from_pages("pages", pages, crawl, filters), columns)
        else:
            admitted = (_admitted(cells, filters) for cells in run)
            yield from (page_batch(cells) for cells in admitted if cells["url"])


def _with_every_column(crawl: Crawl, cells: ColumnBatch) -> Iterator[Page]:
    keys = [url_key(url.decode()) for url in cells["url"] if url]
    return scan_pages(crawl.tables, keys[0], f"{keys[-1]} ")


def _admitted(cells: ColumnBatch, filters: Filters) -> ColumnBatch:
    if filters == Filters():
        return cells
    wanted = list(map(filters.admit, pages_in({name: cells[name] for name in _FILTERED_BY})))
    return {name: list(compress(column, wanted)) for name, column in cells.items()}


def _links(crawl: Crawl, _filters: Filters) -> Iterator[Row]:
    for source, links in scan_records(crawl.tables, "outlinks", Outlinks):
        for target, anchor in zip(links.targets, links.anchors, strict=True):
            yield {"source": source, "target": target, "anchor": anchor}


def _broken(crawl: Crawl, _filters: Filters) -> Iterator[Row]:
    return map(vars, broken_links(crawl))


def _forms(crawl: Crawl, _filters: Filters) -> Iterator[Row]:
    return ({"url": row.url} | form_row(row.form) for row in scan_forms(crawl.tables))


def _sites(crawl: Crawl, _filters: Filters) -> Iterator[Row]:
    return map(vars, all_deep_sites(crawl))


def _changes(crawl: Crawl, filters: Filters) -> Iterator[Row]:
    for change in scan_changes(crawl.tables, filters.since or 0):
        yield {"url": change.url, "kind": change.kind, "round": change.round, "at": iso(change.at)}


def _rounds(crawl: Crawl, filters: Filters) -> Iterator[Row]:
    for segment in crawl.segments():
        if segment.number >= (filters.since or 0) and (done := segment.done()):
            yield {
                "round": segment.number,
                "kind": segment.plan.kind,
                "segment": crawl.files.address(segment.content.path),
                "started_at": iso(segment.plan.started_at),
                "seconds": round(done.finished_at - segment.plan.started_at, 3),
                "fetched": done.fetched,
                "bytes": done.bytes,
                "requests": done.requests,
            }


_PAGE_FILTERS = tuple(asdict(Filters()))
EXPORTS = {
    "urls": Export(_URL_COLUMNS, _urls, read_batches=_url_batches),
    "pages": Export(PAGE_TABLES["pages"].columns, _pages, _PAGE_FILTERS, _page_batches),
    "chunks": Export(PAGE_TABLES["chunks"].columns, _chunks, _PAGE_FILTERS),
    "items": Export(PAGE_TABLES["items"].columns, _items, _PAGE_FILTERS),
    "links": Export(columns("source target anchor"), _links),
    "broken": Export(columns("source target anchor status http_status reason", http_status=int), _broken),
    "forms": Export(columns("url action method fields searchable kind", fields=dict, searchable=bool), _forms),
    "sites": Export(
        columns("site verdict queue relevance pages forms reason judged_by", relevance=float, pages=int, forms=int),
        _sites,
    ),
    "changes": Export(columns("url kind round at", round=int, at=datetime), _changes, ("since",)),
    "rounds": Export(
        columns(
            "round kind segment started_at seconds fetched bytes requests",
            round=int,
            started_at=datetime,
            seconds=float,
            fetched=int,
            bytes=int,
            requests=int,
        ),
        _rounds,
        ("since",),
    ),
}
