"""The work of the `crawl` and `revisit` commands, which run rounds with no scheduler."""

import signal
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import typer

from crawl_ops.cli.output import warn
from crawl_ops.cli.progress import ProgressDisplay
from crawl_ops.cli.reports import summary
from crawl_ops.cli.sinks import show_reports
from crawl_ops.errors import CrawlError, Pruned
from crawl_ops.queries.savings import last_revisit
from crawl_ops.queries.status import (
    CrawlStatus,
    has_stored_nothing,
    status,
    why_nothing_was_fetched,
    why_revisit_failed,
)
from crawl_ops.rounds.disk_space import DiskSpace
from crawl_ops.rounds.opening import open_round
from crawl_ops.rounds.pausing import interrupt, is_paused_by_user, lift_interruption
from crawl_ops.rounds.rendering_again import NO_BROWSER_NOTE
from crawl_ops.rounds.submit import request, submit
from crawl_ops.runner.round import run_round
from crawl_ops.runner.workers import in_pool, working_pool
from crawl_ops.settings.changes import from_command_line
from crawl_ops.sinks.alerts import deliver, has_undelivered
from crawl_ops.sinks.search_choice import update_embedded_index
from crawl_ops.sinks.senders import Senders
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.store import PATIENT, open_store
from crawl_ops.text import first_few


def run_crawl(name: str, seeds: list[str | Path], config: Path | None, assignments: list[str]) -> None:
    """Submits seeds and settings, and runs rounds until none is left. Raises CrawlError if no page was fetched."""
    changes = from_command_line(config, assignments)
    with submit(open_store(), name, seeds, changes, lambda bad: warn(f"warning: {bad}")) as submitted:
        crawl_id = submitted.id
    with Crawl(open_store(PATIENT), name, crawl_id) as crawl:
        now = _run_rounds(crawl, f"crawl-ops crawl {name}")
        if now.state == "paused":
            return
        if has_stored_nothing(crawl):
            raise CrawlError(why_nothing_was_fetched(crawl))
        if now.limit and now.urls["unfetched"]:
            warn(f"To go on: crawl-ops crawl {name} --set {now.limit.split()[0]}=null")
        elif now.urls["unfetched"] or now.urls["failed"]:
            warn(f"For each URL's reason: crawl-ops export {name} urls")


def run_revisit(name: str, every_page: bool, assignments: list[str]) -> None:
    """Requests a revisit, runs its rounds and prints what it saved. Raises CrawlError if no site could be checked."""
    changes = from_command_line(None, assignments)
    with Crawl(open_store(), name) as found:
        if not request(found, changes, revisit="all" if every_page else "asked").seed_files:
            warn(f"warning: {name} has no seeds, so no page is in scope. To add some: crawl-ops crawl {name} URL")
        lift_interruption(found)
    with Crawl(open_store(PATIENT), name, found.id) as crawl:
        if (now := _run_rounds(crawl, f"crawl-ops revisit {name}")).state == "paused":
            return
        if failure := why_revisit_failed(crawl):
            raise CrawlError(failure)
        savings = last_revisit(crawl)
    print(f"  This revisit: {savings}", flush=True)
    if now.outages:
        warn(f"warning: could not check {first_few([each.site for each in now.outages], 10)}")
    elif not every_page and savings and savings.requests < now.urls["fetched"] and not any(savings.changes.values()):
        warn(f"Pages that are not due were left alone. To check every page now: crawl-ops revisit {name} --all")


def _run_rounds(crawl: Crawl, command: str) -> CrawlStatus:
    interrupted, no_browser = _pause_on_signal(crawl), ""
    senders = Senders(crawl)
    if (last := crawl.last_segment()) and not last.done():
        warn(f"Round {last.number} is open already: finishing it, together with whatever else is working on it")
    with ProgressDisplay(crawl.name) as display, working_pool(f"To go on: {command}") as pool:
        deliver(crawl, {})
        senders.wake()
        indexing: list[Future[object]] = []
        while (number := open_round(crawl)) is not None:
            with suppress(Pruned):
                indexing.append(run_round(crawl, number, in_pool(pool), lambda: display.refresh(crawl)))
                no_browser = no_browser or _why_no_browser(crawl, number)
            deliver(crawl, {})
            senders.wake()
            while len(indexing) > 1:
                indexing.pop(0).result()
        if indexing:
            indexing[0].result()
        else:
            update_embedded_index(crawl)  # The last run may have been killed before its index was up to date.
    crawl.check_not_deleted()
    now = status(crawl)
    crawl.check_not_deleted()  # A deletion that began meanwhile makes the status wrong.
    print(summary(now), flush=True)
    if no_browser:
        warn(f"warning: some pages need a browser, and {no_browser}\nThey are rendered by the next run: {command}")
    if has_undelivered(crawl):
        warn("warning: some alerts are not delivered yet. They wait for the next run, or for a DAG with their notifier")
    if interrupted():
        warn(f"To go on: {command}")
        raise typer.Exit(130)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # There is no round left to pause.
    show_reports(crawl.name, senders.wait(warn))
    if is_paused_by_user(crawl):
        warn(f"To go on: crawl-ops resume {crawl.name} && {command}")
    elif now.state != "finished" and (lack := DiskSpace(crawl).lack):
        raise CrawlError(f"{lack}. Make room, and then go on with: {command}")
    return now


def _why_no_browser(crawl: Crawl, number: int) -> str:
    return crawl.segment(number).find(NO_BROWSER_NOTE, str) or ""


def _pause_on_signal(crawl: Crawl) -> Callable[[], bool]:
    """Returns a way to ask whether Ctrl-C was pressed. A second one stops at once, which is safe too."""
    pressed = False

    def handle(*_: object) -> None:
        nonlocal pressed
        if pressed:
            raise KeyboardInterrupt
        pressed = True
        interrupt(crawl)
        warn("Pausing, once what was fetched is stored. Press Ctrl-C again to stop at once.")

    signal.signal(signal.SIGINT, handle)
    return lambda: pressed
