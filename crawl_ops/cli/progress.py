"""A crawl's progress on standard error: a bar at a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from crawl_ops.cli.output import warn
from crawl_ops.queries.progress import progress
from crawl_ops.rounds.pausing import is_paused_by_user
from crawl_ops.storage.crawl import Crawl
from crawl_ops.text import counted

_SECONDS_BETWEEN_BARS, _SECONDS_BETWEEN_LINES = 0.5, 10


class ProgressDisplay:
    """Shows one crawl's progress for as long as its `with` block lasts."""

    def __init__(self, name: str) -> None:
        console = Console(stderr=True)
        self._name, self._at_terminal = name, console.is_terminal
        columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=console, transient=True, disable=not self._at_terminal)
        self._task = self._bar.add_task(f"{name}: starting", total=None)
        self._printed, self._due = "", time.monotonic() + (0 if self._at_terminal else _SECONDS_BETWEEN_LINES)

    def __enter__(self) -> Self:
        if self._at_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._at_terminal:
            self._bar.stop()

    def refresh(self, crawl: Crawl) -> None:
        """Reads the crawl's progress, and redraws the bar or prints a line, if that is due."""
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (_SECONDS_BETWEEN_BARS if self._at_terminal else _SECONDS_BETWEEN_LINES)
        now = progress(crawl)
        left = f", {now.expected - now.pages:,} known to go" if now.expected > now.pages else ""
        line = f"{self._name}: round {now.round}, {counted(now.pages, 'page')}{left}"
        if now.kind != "crawl":
            line = f"{self._name}: round {now.round} ({now.kind}), {counted(now.pages, 'page')} checked"
        if is_paused_by_user(crawl):
            line += f"; paused until `crawl-ops resume {self._name}`"
        # One more than is known, as a full bar would stop the clock while links are still being found.
        self._bar.update(
            self._task, description=line, completed=now.pages, total=now.expected + 1 if now.expected else None
        )
        if not self._at_terminal and line != self._printed:
            warn(line)
            self._printed = line
