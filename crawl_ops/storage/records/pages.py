"""The `pages` table: named columns of UTF-8 text, which any HBase client can read. An empty cell means no value."""

from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from crawl_ops.storage.tables import ColumnBatch, Row, Tables
from crawl_ops.storage.tables.keys import unkey, url_key
from crawl_ops.web.opt_outs import opt_outs_among

OPT_OUT_CELLS = ("opt_outs", "robots_opt_outs", "later_opt_outs")
"""The columns that hold a page's signals."""


class Page(msgspec.Struct, frozen=True):
    """A row of `pages`: what was read from a page's current version, and where that is archived."""

    url: str
    title: str = ""
    text: str = ""
    content_type: str = ""
    encoding: str = ""
    language: str = ""
    description: str = ""
    canonical: str = ""
    published: str = ""
    modified: str = ""
    headings: str = "[]"
    """JSON, as are the next two."""
    json_ld: str = "[]"
    fields: str = "{}"
    category: str = ""
    confidence: float | None = None
    relevance: float | None = None
    simhash: str = ""
    """The SimHash in hexadecimal, since JSON readers round numbers of 64 bits."""
    duplicate_of: str = ""
    rank: float | None = None
    fetched_at: str = ""
    round: int = 0
    """The last round that gave it another text, category, fields, items or opt-outs."""
    warc_file: str = ""
    """Relative to the crawl's folder."""
    warc_offset: int = 0
    warc_length: int = 0
    markdown: str = ""
    items: str = "[]"
    """JSON."""
    opt_outs: str = ""
    """JSON, or empty if the page was read by a release that did not look for them."""
    rendered: bool = False
    robots_opt_outs: str = "[]"
    """JSON: the opt-outs in the site's robots.txt. `opt_outs` has only the signals in the stored response."""
    later_opt_outs: str = "[]"
    """JSON: the opt-outs in the headers of the last 304 since that response."""

    @property
    def all_opt_outs(self) -> list[str]:
        """The page's opt-outs from AI use, from every source."""
        return opt_outs_in([self.opt_outs, self.robots_opt_outs, self.later_opt_outs])


def opt_outs_in(cells: Iterable[str]) -> list[str]:
    """Returns the opt-outs that a page's cells of signals add up to."""
    return opt_outs_among(signal for cell in set(cells) - {"", "[]"} for signal in msgspec.json.decode(cell))


def page_cells(**columns: object) -> Row:
    """Returns values as the cells of a row of `pages`. None or False gives an empty cell."""
    return {
        name: value if isinstance(value, bytes) else b"" if value is None or value is False else str(value).encode()
        for name, value in columns.items()
    }


def get_pages(tables: Tables, urls: Collection[str], columns: Collection[str] | None = None) -> dict[str, Page]:
    """Returns the pages that exist, by URL. With `columns`, all other fields but `url` keep their defaults."""
    rows = tables.get("pages", [url_key(url) for url in urls], None if columns is None else ["url", *columns])
    return {unkey(key): _page(row) for key, row in rows.items()}


def scan_pages(tables: Tables, start: str = "", stop: str | None = None) -> Iterator[Page]:
    """Yields the pages whose row keys are from `start` to before `stop`."""
    return (_page(row) for _, row in tables.scan("pages", start, stop))


def pages_in(cells: ColumnBatch) -> list[Page]:
    """Returns the pages in some columns, of which `url` is one. The other fields keep their defaults."""
    return [_page(dict(zip(cells, row, strict=True))) for row in zip(*cells.values(), strict=True)]


def _page(row: Mapping[str, bytes | None]) -> Page:
    return msgspec.convert({column: value.decode() for column, value in row.items() if value}, Page, strict=False)
