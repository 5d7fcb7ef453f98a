"""The commands that work on stored rounds, with no network."""

import math
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crawl_ops.cli.output import Assignments, Name, warn
from crawl_ops.errors import InputError
from crawl_ops.text import counted, printable, size_in_words

if TYPE_CHECKING:
    from crawl_ops.storage.crawl import Crawl

app = typer.Typer()
_DAY = 86400


@app.command()
def rank(name: Name) -> None:
    """Compute PageRank over a crawl's links, for `pages`, search and revisits."""
    from crawl_ops.runner import jobs
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import PATIENT, open_store

    with Crawl(open_store(), name) as found, Crawl(open_store(PATIENT), name, found.id) as crawl:
        print(f"{name}: ranked {counted(jobs.rank(crawl), 'page')}")
        _sync_sinks(crawl)


@app.command()
def replay(
    name: Name,
    first: Annotated[
        datetime | None, typer.Option("--from", metavar="DAY", formats=["%Y-%m-%d"], help="The first day, in UTC.")
    ] = None,
    last: Annotated[
        datetime | None, typer.Option("--to", metavar="DAY", formats=["%Y-%m-%d"], help="The last day.")
    ] = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="First restore the tables and the index.")] = False,
    assignments: Assignments = None,
) -> None:
    """Process stored responses again with the present parser, rules and model."""
    from crawl_ops.jobs.replay import prepare_replay
    from crawl_ops.rounds.submit import request
    from crawl_ops.runner import jobs
    from crawl_ops.settings.changes import from_command_line
    from crawl_ops.sinks.search_choice import update_local_index
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import PATIENT, open_store

    start = first.replace(tzinfo=UTC).timestamp() if first else -math.inf
    end = last.replace(tzinfo=UTC).timestamp() + _DAY if last else math.inf
    if start >= end:
        raise InputError("--from is after --to")
    with Crawl(open_store(), name) as found:
        revision = request(found, from_command_line(None, assignments or []))
    with Crawl(open_store(PATIENT), name, found.id) as crawl:
        if rebuild:
            jobs.rebuild(crawl)
            warn("The tables are restored")
        pages = _apply(crawl, prepare_replay(crawl, revision, start, end))
        if rebuild:
            update_local_index(crawl)
        print(f"{name}: replayed {counted(pages, 'page')}")
        _sync_sinks(crawl)


@app.command("import")
def import_archives(
    name: Name,
    archives: Annotated[list[Path], typer.Argument(metavar="WARC...", show_default=False)],
    assignments: Assignments = None,
) -> None:
    """Add WARC files as historical rounds, one for each day of capture. It creates the crawl if that is new."""
    from crawl_ops.jobs.warc_import import prepare_import
    from crawl_ops.rounds.submit import check_changes, request
    from crawl_ops.settings.changes import from_command_line
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import PATIENT, open_store
    from crawl_ops.storage.warc.foreign import check_warc

    store, changes = open_store(), from_command_line(None, assignments or [])
    check_changes(store, changes)
    for archive in archives:
        check_warc(archive)
    is_new = not Crawl.exists(store, name)
    with Crawl.create(store, name) if is_new else Crawl(store, name) as found:
        revision = request(found, changes)
    with Crawl(open_store(PATIENT), name, found.id) as crawl:
        folders = prepare_import(crawl, revision, archives, lambda problem: warn(f"warning: {problem}"))
        if not folders:
            if is_new:
                crawl.erase()
            raise InputError("the archives hold no response that the crawl would keep")
        print(f"{name}: imported {counted(_apply(crawl, folders), 'page')} in {counted(len(folders), 'round')}")
        _sync_sinks(crawl)


@app.command()
def prune(
    name: Name,
    older_than: Annotated[str, typer.Option(metavar="AGE", help="Such as 12h or 90d. With 0, every round.")] = "30d",
) -> None:
    """Free old rounds. Each page's newest response is kept, and so is all that a rebuild needs."""
    from pydantic import TypeAdapter, ValidationError

    from crawl_ops.runner import jobs
    from crawl_ops.settings.model import Age
    from crawl_ops.storage.crawl import Crawl
    from crawl_ops.storage.store import PATIENT, open_store

    try:
        age: float = TypeAdapter(Age).validate_python(older_than)
    except ValidationError:
        raise InputError(f"--older-than: expected an age such as 12h or 90d (got {printable(older_than)})") from None
    with Crawl(open_store(), name) as found, Crawl(open_store(PATIENT), name, found.id) as crawl:
        size = crawl.files.size(crawl.path)
        if not (prunings := jobs.prune(crawl, time.time() - age)):
            print(f"{name}: nothing is older than {older_than}, so nothing was freed")
            return
        for pruning in prunings:
            print(f"{name}: {pruning}")
        print(f"  Its files took {size_in_words(size)}, and now take {size_in_words(crawl.files.size(crawl.path))}")
        _sync_sinks(crawl)


@app.command()
def simulate(
    name: Name,
    relevant: Annotated[str | None, typer.Option(metavar="PATTERN", help="Count these URLs as relevant.")] = None,
    percent: Annotated[int, typer.Option(min=1, max=100, help="Stop after this share of the URLs.")] = 100,
    output: Annotated[Path | None, typer.Option("-o", "--output", metavar="FILE", help="An SVG of the curves.")] = None,
    assignments: Assignments = None,
) -> None:
    """Compare the orderings on a crawl's stored links. Settings that are given are not stored."""
    from crawl_ops.cli.simulate import run_simulate

    run_simulate(name, relevant, percent, output, assignments or [])


@app.command()
def train(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines or CSV, with `label` and `text` or `html`.")],
    output: Annotated[Path, typer.Option("-o", "--output", metavar="MODEL", help="For the setting classify.model.")],
    pretrained: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help="A pretrained model, at the Hugging Face Hub or in a folder, by which yours sorts other languages too."
            " Try sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2.",
        ),
    ] = None,
) -> None:
    """Fit a classifier to labelled examples, and report how well it does on some that it was not shown."""
    from crawl_ops.cli.train import run_train

    run_train(file, output, pretrained)


def _sync_sinks(crawl: "Crawl") -> None:
    from crawl_ops.cli.sinks import show_reports
    from crawl_ops.sinks.senders import catch_up

    show_reports(crawl.name, catch_up(crawl))


def _apply(crawl: "Crawl", folders: list[str]) -> int:
    """Later folders are parsed while earlier ones are applied. Returns the number of pages."""
    from crawl_ops.runner.jobs import apply_prepared
    from crawl_ops.runner.workers import analyse_folder, working_pool

    pages = 0
    with working_pool(f"To try again, repeat the command on {crawl.name}", cpu_bound=True) as pool:
        analysed = [pool.submit(analyse_folder, crawl.name, crawl.id, folder) for folder in folders]
        for number, (folder, future) in enumerate(zip(folders, analysed, strict=True), 1):
            pages += future.result()
            apply_prepared(crawl, folder)
            if number < len(folders):
                warn(f"{crawl.name}: {counted(pages, 'page')}, round {number} of {len(folders)}")
    return pages
