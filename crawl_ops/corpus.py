"""The Python API: reads what a crawl has stored."""

import logging
from collections.abc import Iterator
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

from crawl_ops.queries import versions
from crawl_ops.queries.export_files import export_file
from crawl_ops.queries.exports import EXPORTS, Filters, export_of
from crawl_ops.queries.searching import search_crawl
from crawl_ops.rounds.older_pages import whole_page
from crawl_ops.rounds.page_tables import page_row
from crawl_ops.sinks.address import Connections
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.store import Store, open_store
from crawl_ops.text import iso
from crawl_ops.web.urls import given_url

log = logging.getLogger(__name__)


class Corpus:
    """One crawl, in the storage that the environment names. It holds nothing open between calls.

    `rows` and `export` take the filters `no_duplicates`, `no_opt_outs`, `category`, `language` and `since`, a round.
    An unknown crawl, table or version, or an invalid URL, raises InputError.
    """

    def __init__(self, name: str, _store: Store | None = None, _connections: Connections | None = None) -> None:
        self.name, self._store, self._connections = name, _store or open_store(), _connections
        with self._open():
            pass

    def __repr__(self) -> str:
        return f"Corpus({self.name!r})"

    def rows(self, table: str = "pages", **filters: Any) -> Iterator[dict[str, Any]]:
        """Streams a table, with the fields that `crawl-ops export` gives."""
        chosen = Filters(**filters)
        export = export_of(table, chosen)

        def stream() -> Iterator[dict[str, Any]]:
            with self._open() as crawl:
                yield from export.rows(crawl, chosen)

        return stream()

    def export(self, table: str, path: str | PathLike[str], *, format: str | None = None, **filters: Any) -> None:
        """Writes a table as `jsonl`, `csv` or `parquet`, by default as the file's ending says."""
        with self._open() as crawl:
            export_file(crawl, table, Filters(**filters), Path(path), format)

    def page(self, url: str) -> dict[str, Any] | None:
        """Returns the page's row in `pages`, or None if the crawl has no live page at that URL."""
        url = given_url("url", url)
        with self._open() as crawl:
            page = whole_page(crawl, url)
        if page is None:
            return None
        row = page_row(page)
        return {name: row[name] for name in EXPORTS["pages"].columns}

    def search(
        self, query: str, *, site: str = "", language: str = "", category: str = "", limit: int = 10
    ) -> list[dict[str, Any]]:
        """Returns the matching pages, best first, with the fields that `crawl-ops search --json` gives."""
        with self._open() as crawl:
            results = search_crawl(
                crawl,
                query,
                site=site,
                language=language,
                category=category,
                limit=limit,
                connections=self._connections,
            )
        log.log(logging.WARNING if results.source.rounds_behind else logging.INFO, "Searched %s", results.source.detail)
        return [asdict(hit) for hit in results.hits]

    def versions(self, url: str) -> list[dict[str, Any]]:
        """Lists each time that the page was new, changed or gone, oldest first: version, kind, round and at."""
        with self._open() as crawl:
            history = versions.history(crawl, given_url("url", url))
        return [
            {"version": number, "kind": each.kind, "round": each.round, "at": iso(each.at)}
            for number, each in enumerate(history, 1)
        ]

    def body(self, url: str, version: int | None = None) -> bytes:
        """Returns the stored bytes of a page, such as its HTML or a PDF: of the newest version unless one is given.

        A version that is the page's removal, or that was pruned, raises InputError.
        """
        with self._open() as crawl:
            return versions.stored_response(crawl, given_url("url", url), version).body

    def diff(self, url: str, old: int | None = None, new: int | None = None, *, words: bool = False) -> str:
        """Returns a unified diff between two versions: by default the newest, and the one before it.

        With `words`, those that differ are marked `[-old-]` and `{+new+}`.
        """
        with self._open() as crawl:
            return versions.diff(crawl, given_url("url", url), old, new, words)

    def _open(self) -> Crawl:
        return Crawl(self._store, self.name)
