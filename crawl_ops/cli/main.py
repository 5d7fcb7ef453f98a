"""The commands and their options. Each imports what it needs when it runs, so that the others start quickly."""

import atexit
import ctypes
import gc
import os
import resource
import sys
from pathlib import Path
from typing import Annotated

import typer

from crawl_ops import __version__
from crawl_ops.cli import check, jobs, reading
from crawl_ops.cli.output import AsJson, Assignments, Name, Url, warn
from crawl_ops.errors import CrawlError, InputError

_LEAST_ADDRESS_SPACE = 2**30
_SMALL_RESERVATIONS = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Its own allocator reserves 1 GiB.
    "OPENBLAS_NUM_THREADS": "1",  # 40 MiB for each core.
    "MALLOC_ARENA_MAX": "2",  # 64 MiB for each thread.
}
_M_ARENA_MAX = -8

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
app.add_typer(reading.app)
app.add_typer(jobs.app)
app.add_typer(check.app, name="check")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"crawl-ops {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """A web crawler, orchestrated by Apache Airflow. Data lives in $CRAWL_OPS_HOME (default ./.crawl-ops)."""
    _fit_address_space()


def _fit_address_space() -> None:
    """Under `ulimit -v`, keeps libraries from reserving memory that they will not use, as they abort when it ends.

    Raises CrawlError if the limit is too low even so. It must run before those libraries are imported.
    """
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return
    if limit < _LEAST_ADDRESS_SPACE:
        raise CrawlError(
            f"`ulimit -v` allows a process {limit >> 20:,} MiB of address space, and crawl-ops needs "
            f"{_LEAST_ADDRESS_SPACE >> 20:,} MiB or more. Raise it, as with: ulimit -v {_LEAST_ADDRESS_SPACE >> 9}"
        )
    for name, value in _SMALL_RESERVATIONS.items():
        os.environ.setdefault(name, value)
    # glibc reads its variable as a process starts, which is too late for this one.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, int(_SMALL_RESERVATIONS["MALLOC_ARENA_MAX"]))


@app.command()
def up(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="The UI's port; 8080 if that is free.")] = None,
    demo: Annotated[bool, typer.Option("--demo", help="Also crawl a small demo site, served on loopback.")] = False,
    url: Annotated[str | None, typer.Option(help="Also crawl up to 200 pages under this address.")] = None,
) -> None:
    """Run Airflow and its UI on loopback, until interrupted."""
    from crawl_ops.cli.up import run_up

    run_up(port, demo, url)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True}, add_help_option=False)
def airflow(context: typer.Context) -> None:
    """Run Airflow's own command on the installation that `up` uses."""
    from crawl_ops.laptop.installation import Installation

    Installation().become(context.args)


@app.command()
def crawl(
    name: Name,
    urls: Annotated[list[str] | None, typer.Argument(metavar="[URL]...", help="Seeds to add.")] = None,
    seeds: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="A file or folder of seeds to add.")] = None,
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="A YAML file with all the settings.")] = None,
    assignments: Assignments = None,
) -> None:
    """Create or continue a crawl, with no scheduler, until nothing is left to fetch or a limit is met."""
    _prepare_workers()
    from crawl_ops.cli.crawl import run_crawl

    run_crawl(name, [*(urls or ()), *(seeds or ())], config, assignments or [])


@app.command()
def revisit(
    name: Name,
    every_page: Annotated[bool, typer.Option("--all", help="Check every page, due or not.")] = False,
    assignments: Assignments = None,
) -> None:
    """Ask the sites what changed, and fetch that, what is new, and what is due."""
    _prepare_workers()
    from crawl_ops.cli.crawl import run_revisit

    run_revisit(name, every_page, assignments or [])


@app.command()
def sync(
    name: Name,
    everything: Annotated[bool, typer.Option("--all", help="Send every row again.")] = False,
) -> None:
    """Bring a crawl's sinks up to date."""
    from crawl_ops.cli.sinks import run_sync

    run_sync(name, everything)


@app.command()
def status(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="One crawl; without it, all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show how far crawls have come."""
    from crawl_ops.cli.reports import show_status

    show_status(name, as_json)


@app.command()
def why(name: Name, url: Url, as_json: AsJson = False) -> None:
    """Explain why a URL was or wasn't fetched."""
    from crawl_ops.cli.reports import show_why

    show_why(name, url, as_json)


@app.command()
def pause(name: Name) -> None:
    """Stop fetching within seconds, keeping what was fetched, until `resume`."""
    from crawl_ops.cli.control import pause_crawl

    pause_crawl(name)


@app.command()
def resume(name: Name) -> None:
    """Lift a pause. A crawl that runs in Airflow goes on by itself."""
    from crawl_ops.cli.control import resume_crawl

    resume_crawl(name)


@app.command()
def delete(name: Name) -> None:
    """Stop a crawl and remove all that it stored. At a terminal, it asks first."""
    from crawl_ops.cli.control import delete_crawl

    delete_crawl(name)


@app.command()
def copy(name: Name) -> None:
    """Copy an embedded crawl to the cluster that $CRAWL_OPS_TABLES and $CRAWL_OPS_FILES name, and pause it here."""
    from crawl_ops.cli.cluster import copy_to_cluster

    copy_to_cluster(name)


@app.command()
def doctor() -> None:
    """Check each configured service, and say what is wrong and how to mend it."""
    from crawl_ops.cli.cluster import run_doctor

    run_doctor()


@app.command()
def serve_updates(
    folder: Path,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
) -> None:
    """Serve a folder of static files, with an update page at /updates that tells crawlers what changed."""
    from crawl_ops.cli.serve_updates import run_serve_updates

    run_serve_updates(folder, host, port)


@app.command()
def mcp() -> None:
    """Serve the crawls, read-only, to an MCP client on standard input and output."""
    try:
        from crawl_ops.cli.mcp_server import mcp_server
    except ImportError as error:
        raise CrawlError(f"this needs the MCP SDK ({error}): install crawl-ops with its `mcp` extra") from None

    mcp_server().run()


def _prepare_workers() -> None:
    """Their modules then load on another core, while this process loads its own."""
    from crawl_ops.runner.fork_server import start_fork_server

    start_fork_server()


def main() -> None:
    """Runs the command line. An expected error is printed as a message, with exit status 2 for bad input, or else 1."""
    # Each saves a tenth of a quick command's time: a search of every installed package, and the last collections.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    atexit.register(gc.freeze)
    gc.set_threshold(50_000)  # A batch of rows is then mostly freed before any collection looks through it.
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except MemoryError:
        warn("error: out of memory. Nothing is lost: raise any limit on it, such as `ulimit -v`, and run it again")
        sys.exit(1)
    except (CrawlError, OSError) as error:
        warn(f"error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
