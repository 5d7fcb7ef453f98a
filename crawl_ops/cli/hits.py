"""Search results at a terminal."""

import sys
from dataclasses import asdict

from rich.console import Console
from rich.text import Text

from crawl_ops.cli.output import warn
from crawl_ops.queries.formats import json_line
from crawl_ops.queries.searching import Found, Source
from crawl_ops.text import counted


def show_hits(results: Found, as_json: bool) -> None:
    """Prints search results with their matches highlighted, or as JSON Lines, and says what answered."""
    if as_json:
        sys.stdout.buffer.writelines(json_line(asdict(hit)) for hit in results.hits)
        if results.source != Source():
            warn(f"Searched {results.source.detail}.")
        return
    console = Console(soft_wrap=True, highlight=False)
    for hit in results.hits:
        snippet = Text(_inert(hit.snippet))
        for start, end in hit.highlights:
            snippet.stylize("bold yellow", start, end)
        console.print(Text(_inert(hit.title or hit.url), "bold"), Text(hit.url, "cyan"), snippet, "", sep="\n")
    count = f"{len(results.hits):,} of {counted(results.total, 'result')}" if results.hits else "Nothing matches"
    warn(f"{count} in {results.source.detail}.")


def _inert(text: str) -> str:
    """Replaces each unprintable character with one space, so that the highlights stay in place."""
    return "".join(char if char.isprintable() else " " for char in text)
