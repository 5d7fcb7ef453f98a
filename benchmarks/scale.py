"""Does the work get dearer as a crawl grows?

Run `python -m benchmarks.scale`. It injects seeds, exports rows and runs a round, each at a small and a large size. It
uses embedded storage in a temporary folder, or the cluster that CRAWL_OPS_TABLES and CRAWL_OPS_FILES name, whose
servers' CPU is not counted. The full sizes need about 10 GB of disk. `--only` runs some of the parts.
"""

import argparse
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.usage import Usage, measure
from benchmarks.wide_web import KNOWN_PER_PAGE, LIVE_HOSTS, MENU_PAGES, path_of, serving

PARTS = ("inject", "urls", "pages", "round")
FORMATS = ("jsonl", "csv", "parquet")
_FEW_HOSTS = 100
_AIM_ROWS = 1_000_000
_AIM_SECONDS = {
    "few hosts": 73 / 3,
    "many hosts": 146 / 3,
    "urls jsonl": 42 / 3,
    "urls csv": 45 / 3,
    "urls parquet": 40 / 3,
    "pages jsonl": 78 / 3,
    "pages csv": 87 / 3,
    "pages parquet": 69 / 3,
}
"""For so many rows on SQLite and 2 cores: a third of what working row by row took."""
_AIM_KNOWN = [100_000, 10_000_000]
_AIM_ROUND_RATIO = 1.3
_DISK_PER_PAGE, _DISK_PER_SEED, _DISK_PER_KNOWN_URL = 8000, 1500, 500
_COMMAND = Path(sys.executable).with_name("crawl-ops")


@dataclass(frozen=True)
class Bench:
    folder: Path
    keep: bool

    def command(self, *arguments: object) -> Usage:
        return self._run(_COMMAND, *arguments)

    def step(self, *arguments: object) -> tuple[Usage, Any]:
        usage = self._run(sys.executable, "-m", "benchmarks.scale_steps", *arguments)
        return usage, json.loads((self.folder / "result.json").read_text())

    def seed_file(self, lines: Iterable[str]) -> Path:
        with (path := self.folder / "seeds.txt").open("w") as file:
            file.writelines(lines)
        return path

    @contextmanager
    def crawl(self) -> Iterator[str]:
        """A name that no crawl on a shared cluster has."""
        name = f"scale-{secrets.token_hex(4)}"
        try:
            yield name
        finally:
            if not self.keep:
                self.step("erase", name)

    def _run(self, *command: object) -> Usage:
        own = {"CRAWL_OPS_HOME": str(self.folder), "PYTHONPATH": str(Path(__file__).parents[1])}
        return measure(list(map(str, command)), self.folder, os.environ | own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes: dict[str, Any] = {"type": int, "nargs": 2, "metavar": ("SMALL", "LARGE")}
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", default=[100_000, _AIM_ROWS], help="seeds to inject, and rows to export", **sizes)
    parser.add_argument("--known", default=_AIM_KNOWN, help="URLs known before the round", **sizes)
    parser.add_argument("--pages", type=int, default=10_000, help="in the round")
    parser.add_argument("--keep", action="store_true", help="leave the crawls in the cluster: deleting takes minutes")
    options = parser.parse_args()
    if options.known[0] > options.known[1] or options.rows[0] > options.rows[1]:
        parser.error("--rows and --known: expected the smaller size first")
    if options.pages < MENU_PAGES or options.pages % LIVE_HOSTS or min(options.known) < KNOWN_PER_PAGE * options.pages:
        parser.error(f"--pages: expected a multiple of {LIVE_HOSTS}, from {MENU_PAGES} to --known / {KNOWN_PER_PAGE}")
    per_row = _DISK_PER_PAGE if "pages" in options.only else _DISK_PER_SEED
    needed = max(per_row * options.rows[1], _DISK_PER_KNOWN_URL * options.known[1] * ("round" in options.only))
    if needed > shutil.disk_usage(tempfile.gettempdir()).free:
        sys.exit(f"This needs {needed / 1e9:.0f} GB free in {tempfile.gettempdir()}: set TMPDIR, or lower the sizes")
    print(f"Tables: {os.environ.get('CRAWL_OPS_TABLES') or 'SQLite'}. MB is the peak of the largest process.")
    print(f"{'':<42}{'seconds':>9}{'CPU':>9}{'MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        bench, (few, many) = Bench(Path(scratch), options.keep), options.rows
        if "inject" in options.only:
            with bench.crawl() as small, bench.crawl() as large:
                injecting(bench, {small: few, large: many}, many_hosts=False)
        if {"inject", "urls"} & set(options.only):
            with bench.crawl() as small, bench.crawl() as large:
                injecting(bench, {small: few, large: many}, many_hosts=True)
                if "urls" in options.only:
                    exports(bench, large, "urls", many, exports(bench, small, "urls", few))
        if "pages" in options.only:
            exporting_pages(bench, few, many)
        if "round" in options.only:
            rounds(bench, options.known, options.pages)


def injecting(bench: Bench, crawls: dict[str, int], many_hosts: bool) -> None:
    """From reading the file to the first fetch lists. No request is made."""
    usages = []
    for name, seeds in crawls.items():
        hosts = seeds if many_hosts else _FEW_HOSTS
        file = bench.seed_file(f"https://www.site{n % hosts}.test{path_of(n)}\n" for n in range(seeds))
        usage, result = bench.step("first_list", name, file)
        check(result["queued"] == seeds and result["listed"], f"{seeds:,} seeds gave {result}")
        stages = ", ".join(f"{stage} {seconds:.1f} s" for stage, seconds in result["wall"].items())
        aim = verdict(usage.seconds, _AIM_SECONDS["many hosts" if many_hosts else "few hosts"]) * (seeds == _AIM_ROWS)
        show(f"inject {seeds:,} seeds on {hosts:,} hosts", usage, aim + stages)
        usages.append(usage)
    show_ratios(usages[0], usages[1])


def exporting_pages(bench: Bench, small: int, large: int) -> None:
    with bench.crawl() as name:
        bench.step("add_pages", name, 0, small)
        first = exports(bench, name, "pages", small)
        bench.step("add_pages", name, small, large)
        exports(bench, name, "pages", large, first)


def exports(bench: Bench, name: str, table: str, rows: int, first: dict[str, Usage] | None = None) -> dict[str, Usage]:
    usages = {}
    for ending in FORMATS:
        file = bench.folder / f"export.{ending}"
        usages[ending] = bench.command("export", name, table, "-o", file)
        check((found := bench.step("rows_in", file)[1]) == rows, f"{file.name} has {found:,} rows of {rows:,}")
        aim = verdict(usages[ending].seconds, _AIM_SECONDS[f"{table} {ending}"]) * (rows == _AIM_ROWS)
        show(
            f"export {rows:,} {table} as {ending}",
            usages[ending],
            f"{aim}{file.stat().st_size / rows:,.0f} bytes a row",
        )
        if first:
            show_ratios(first[ending], usages[ending])
        file.unlink()
    return usages


def rounds(bench: Bench, sizes: list[int], pages: int) -> None:
    """Both crawls are seeded alike and the larger is filled up, so that their rounds run one right after the other."""
    with serving(pages) as web, bench.crawl() as small, bench.crawl() as large:
        crawls = small, large
        file = bench.seed_file(web.seed_lines(sizes[0]))
        for name in crawls:
            bench.step("first_list", name, file, "fetch.delay=0", f"round.size={MENU_PAGES}")
        filling, added = bench.step("add_urls", large, *sizes, *web.origins)
        check(added == sizes[1] - sizes[0], f"filling up to {sizes[1]:,} URLs added {added:,}")
        show(f"(fill up to {sizes[1]:,} known)", filling)
        seeded = bench.step("stored_bytes", small)[1]
        for name in crawls:
            bench.step("one_round", name)
        before = bench.step("stored_bytes", small)[1]
        os.sync()
        timed = [bench.step("one_round", name, f"round.size={pages}") for name in crawls]
        statuses = [bench.command("status", name) for name in crawls]
        after = bench.step("stored_bytes", small)[1]
    for known, (usage, result) in zip(sizes, timed, strict=True):
        check((result["pages"], result["new_urls"]) == (pages, 3 * pages), f"a round of {pages:,} pages gave {result}")
        show(f"round of {pages:,} with {known:,} known", usage)
    (first, _), (second, _) = timed
    show_ratios(first, second, verdict(second.seconds / first.seconds, _AIM_ROUND_RATIO) * (sizes == _AIM_KNOWN))
    for stage in timed[0][1]["wall"]:
        print(f"    {stage:<16}", " -> ".join(f"{result['wall'][stage]:.1f} s" for _, result in timed))
    for known, usage in zip(sizes, statuses, strict=True):
        show(f"status with {known:,} known", usage)
    print(f"\n{'Bytes stored':<24}{'a known URL':>14}{'a page':>14}  (with 3 kB of text, 17 links and 3 new URLs)")
    for place, size in after.items():
        print(f"{place:<24}{seeded.get(place, 0) / sizes[0]:>14,.0f}{(size - before.get(place, 0)) / pages:>14,.0f}")


def check(holds: object, otherwise: str) -> None:
    if not holds:
        sys.exit(f"The work was not what it should be: {otherwise}")


def verdict(measured: float, most: float) -> str:
    return f"aim {most:.1f}: {'met' if measured <= most else 'MISSED'}. "


def show(label: str, usage: Usage, note: str = "") -> None:
    figures = f"{usage.seconds:>9.1f}{usage.cpu_seconds:>9.1f}{usage.largest_bytes / 1e6:>9.0f}"
    print(f"{label:<42}{figures}  {note}", flush=True)


def show_ratios(small: Usage, large: Usage, note: str = "") -> None:
    ratios = (getattr(large, name) / getattr(small, name) for name in ("seconds", "cpu_seconds", "largest_bytes"))
    print(f"{'  large / small':<42}{''.join(f'{ratio:>9.2f}' for ratio in ratios)}  {note}", flush=True)


if __name__ == "__main__":
    main()
