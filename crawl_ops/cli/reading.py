"""The commands that read what a crawl has stored."""

import os
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from crawl_ops.cli.output import AsJson, Name, Url, warn
from crawl_ops.errors import InputError

app = typer.Typer()
Category = Annotated[str, typer.Option(metavar="NAME", help="Only pages of this category.", show_default=False)]
Language = Annotated[str, typer.Option(metavar="CODE", help="Only pages in this language.", show_default=False)]

_DIFF_COLOURS = {"-": "red", "+": "green"}


class TableName(StrEnum):
    """The tables that `export` offers. They repeat the keys of `EXPORTS`, which is slow to import."""

    urls = "urls"
    pages = "pages"
    chunks = "chunks"
    items = "items"
    links = "links"
    broken = "broken"
    forms = "forms"
    sites = "sites"
    changes = "changes"
    rounds = "rounds"


class Format(StrEnum):
    """The formats that `export` offers."""

    jsonl = "jsonl"
    csv = "csv"
    parquet = "parquet"


@app.command()
def export(
    name: Name,
    table: TableName,
    format: Annotated[Format | None, typer.Option(help="By default the ending of FILE, or else jsonl.")] = None,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write here.")] = None,
    no_duplicates: Annotated[bool, typer.Option("--no-duplicates", help="Leave out copies of other pages.")] = False,
    no_opt_outs: Annotated[bool, typer.Option("--no-opt-outs", help="Leave out pages that opt out of AI use.")] = False,
    category: Category = "",
    language: Language = "",
    since: Annotated[int | None, typer.Option(metavar="ROUND", min=1, help="Only from this round on.")] = None,
) -> None:
    """Write one of a crawl's tables to standard output or a file."""
    from crawl_ops.queries.export_files import export_file, format_for
    from crawl_ops.queries.exports import Filters, export_of
    from crawl_ops.queries.formats import write_batches
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import open_store

    filters = Filters(no_duplicates, category, language, since, no_opt_outs)
    with Crawl(open_store(), name) as crawl:
        if output:
            export_file(crawl, table, filters, output, format)
        elif format == "parquet" and sys.stdout.isatty():
            raise InputError("Parquet is not text: name a file with -o")
        else:
            chosen = export_of(table, filters)
            write_batches(format_for(None, format), chosen.batches(crawl, filters), chosen.columns, sys.stdout.buffer)


@app.command(context_settings={"ignore_unknown_options": True})
def search(
    name: Name,
    query: Annotated[list[str], typer.Argument(metavar="QUERY", help='Words, "phrases", OR and -excluded words.')],
    site: Annotated[str, typer.Option(metavar="HOST", help="Only this site.", show_default=False)] = "",
    language: Language = "",
    category: Category = "",
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="The most results.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search a crawl's pages, best first."""
    from crawl_ops.cli.hits import show_hits
    from crawl_ops.queries.searching import search_crawl
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import open_store

    # Unknown options are let through for the sake of `-word`.
    if stray := next((word for word in query[1:] if word.startswith("--")), None):
        raise InputError(f"no such option: {stray}")
    with Crawl(open_store(), name) as crawl:
        results = search_crawl(crawl, " ".join(query), site=site, language=language, category=category, limit=limit)
    show_hits(results, as_json)


@app.command()
def history(name: Name, url: Url, as_json: AsJson = False) -> None:
    """List the versions of a page."""
    from crawl_ops.corpus import Corpus
    from crawl_ops.queries.formats import json_line

    for row in Corpus(name).versions(url):
        line = "{version:>4}  {at}  round {round:<6} {kind}\n".format(**row)
        sys.stdout.buffer.write(json_line(row) if as_json else line.encode())


@app.command()
def diff(
    name: Name,
    url: Url,
    old: Annotated[int | None, typer.Argument(metavar="[OLD]", min=0, help="By default the one before NEW.")] = None,
    new: Annotated[int | None, typer.Argument(metavar="[NEW]", min=1, help="By default the newest.")] = None,
    words: Annotated[bool, typer.Option("--words", help="Mark the words that differ as [-old-] and {+new+}.")] = False,
) -> None:
    """Show how a page differs between two of the versions that `history` lists."""
    from crawl_ops.content.changes.diffs import DiffLine
    from crawl_ops.queries.versions import diff_lines
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import open_store
    from crawl_ops.text import printable
    from crawl_ops.web.urls import given_url

    with Crawl(open_store(), name) as crawl:
        lines = diff_lines(crawl, given_url("url", url), old, new)
    is_coloured = sys.stdout.isatty() and not (words or os.environ.get("NO_COLOR"))
    for sign, pieces in lines:
        pieces = [(printable(text, len(text)), differs) for text, differs in pieces]
        if is_coloured and (colour := _DIFF_COLOURS.get(sign)):
            pieces = [(typer.style(text, colour, reverse=differs), differs) for text, differs in pieces]
        print(DiffLine(sign, pieces).text(words))


@app.command()
def segments(name: Name) -> None:
    """List a crawl's rounds, and the folders that hold them."""
    from crawl_ops.corpus import Corpus
    from crawl_ops.text import size_in_words

    print(f"{'round':>6}  {'kind':<8}{'started':<21}{'seconds':>8}{'pages':>9}{'size':>12}  folder")
    for row in Corpus(name).rows("rounds"):
        line = "{round:>6}  {kind:<8}{started_at:<21}{seconds:>8.1f}{fetched:>9,}{size:>12}  {segment}"
        print(line.format(size=size_in_words(row["bytes"]), **row))


@app.command()
def response(
    name: Name,
    url: Url,
    version: Annotated[int | None, typer.Option(min=1, help="As `history` numbers them; by default the last.")] = None,
    body: Annotated[bool, typer.Option("--body", help="Leave out the status line and the headers.")] = False,
) -> None:
    """Print a page's stored response."""
    from crawl_ops.queries.versions import stored_response
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import open_store
    from crawl_ops.text import printable
    from crawl_ops.web.urls import given_url

    with Crawl(open_store(), name) as crawl:
        stored = stored_response(crawl, given_url("URL", url), version)
    head = [f"HTTP/1.1 {stored.status} {stored.phrase}", *(f"{key}: {value}" for key, value in stored.headers), "", ""]
    content = b"" if body else "\r\n".join(head).encode("latin-1")
    if sys.stdout.isatty():
        for line in (content + stored.body).decode(errors="replace").expandtabs().splitlines():
            print(printable(line, len(line)))
    else:
        sys.stdout.buffer.write(content + stored.body)


@app.command()
def index(
    name: Name, url: Annotated[str | None, typer.Argument(metavar="[URL]", help="One page; without it, all.")] = None
) -> None:
    """Show what the search index holds, as JSON."""
    from crawl_ops.queries.formats import json_line
    from crawl_ops.rounds.local_index import current_index
    from crawl_ops.sinks.search_choice import search_sink
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import open_store
    from crawl_ops.web.urls import given_url

    with Crawl(open_store(), name) as crawl:
        if sink := search_sink(crawl):
            raise InputError(f"{name} keeps no index of its own, as it is searched in the sink {sink.to}")
        local = current_index(crawl)
    if url is None:
        sys.stdout.buffer.write(json_line(asdict(local.summary())))
    elif description := local.describe(given_url("URL", url)):
        sys.stdout.buffer.write(json_line(asdict(description.page) | {"terms": description.terms}))
    else:
        warn(f"That page is not in the index. For the reason: crawl-ops why {name} URL")
        raise typer.Exit(1)
