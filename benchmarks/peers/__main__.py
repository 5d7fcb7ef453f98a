"""Runs crawl-ops and its peers one after another on the same sites, served by nginx on loopback, and compares them.

A quick run: make bench ARGS="--sites git-doc --runs crawl-ops scrapy"
"""

import argparse
import os
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.peers import report
from benchmarks.peers.cache import Unavailable
from benchmarks.peers.crawlers import Crawler, CrawlOps, Heritrix, PythonPeer, Wget
from benchmarks.peers.report import CRAWL4AI, FEW_SITES, ONE_HOST, Result
from benchmarks.peers.sites import PACKAGES, Site, nginx, packaged_site, serving
from benchmarks.usage import CommandFailed, last_words

FEW_PACKAGES = ("python3.11-doc", "postgresql-doc-15", "git-doc", "python-django-doc")
"""Crawl4AI would take about five minutes over all seven, so it is compared with crawl-ops on these."""
RUNS: dict[str, Callable[[list[str]], Crawler]] = {
    report.OURS: CrawlOps,
    report.ARCHIVE_ONLY: lambda settings: CrawlOps(["archive_only=true", *settings]),
    report.SCRAPY: lambda _: PythonPeer("scrapy_usual.py"),
    report.SCRAPY_TUNED: lambda _: PythonPeer("scrapy_tuned.py"),
    "crawlee": lambda _: PythonPeer("crawlee_parsel.py"),
    report.WGET: lambda _: Wget(),
    "heritrix": lambda _: Heritrix(),
    FEW_SITES: CrawlOps,
    CRAWL4AI: lambda _: PythonPeer("crawl4ai_http.py"),
    ONE_HOST: CrawlOps,
}


def main() -> None:
    options = _options()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))  # Unwinding ends nginx.
    nginx()
    sites = [Site(str(folder), folder) for folder in options.folders] or list(map(packaged_site, options.sites))
    largest, cores = max(sites, key=Site.read_pages), len(os.sched_getaffinity(0))
    few = [site for site in sites if site.name in FEW_PACKAGES] or sites
    other_sites = {FEW_SITES: few, CRAWL4AI: few, ONE_HOST: [largest]}
    wanted = {*options.runs, FEW_SITES} if CRAWL4AI in options.runs else options.runs
    crawlers = _install([name for name in RUNS if name in wanted], options.set)
    print(f"{', '.join(site.name for site in sites)}; {cores} cores; load {os.getloadavg()[0]:.1f} at the start")
    print(f"\n{report.HEADING}", flush=True)
    results: dict[str, Result] = {}
    for name, crawler in crawlers.items():
        try:
            results[name] = _run(crawler, other_sites.get(name, sites))
            print(report.row(name, results[name]), flush=True)
        except CommandFailed as failure:
            print(f"{name:<14}failed: {failure}", flush=True)
    complete = bool(results) and len(results) == len(crawlers)

    if ONE_HOST in results:
        print(f"{ONE_HOST} is {report.OURS} on {largest.name} alone.")
    if on_all := {name: result for name, result in results.items() if name not in other_sites}:
        print("", *report.ratios(on_all), "", *report.differences(on_all), sep="\n")
    if on_few := {name: results[name] for name in (FEW_SITES, CRAWL4AI) if name in results}:
        print(f"\n{FEW_SITES} is {report.OURS} on the sites of {CRAWL4AI}: {', '.join(site.name for site in few)}.")
        print(*report.differences(on_few), sep="\n")
    print("", *report.targets(results), sep="\n")
    sys.exit(0 if complete else 1)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=RUNS, metavar="RUN", help="of %(choices)s")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--sites", nargs="+", choices=PACKAGES, default=PACKAGES, metavar="SITE", help="of %(choices)s")
    where.add_argument("--folders", nargs="+", type=Path, default=[], metavar="FOLDER", help="of your own HTML instead")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a setting for crawl-ops")
    options = parser.parse_args()
    for folder in options.folders:
        if not any(folder.rglob("*.htm*")):
            parser.error(f"{folder} is not a folder with HTML in it")
    return options


def _install(names: list[str], settings: list[str]) -> dict[str, Crawler]:
    crawlers = {}
    for name in names:
        try:
            crawlers[name] = RUNS[name](settings)
        except Unavailable as problem:
            print(f"{name} is skipped: {problem}")
    return crawlers


def _run(crawler: Crawler, sites: list[Site]) -> Result:
    with tempfile.TemporaryDirectory() as server_folder, tempfile.TemporaryDirectory() as folder:
        with serving(sites, Path(server_folder)) as visit:
            usage = crawler.crawl(Path(folder), visit.seeds)
        if not visit.pages:
            raise CommandFailed(f"it got no page: {last_words(Path(folder))}")
        return Result(usage, visit.pages, visit.requests, crawler.saved(Path(folder)))


if __name__ == "__main__":
    try:
        main()
    except Unavailable as problem:
        sys.exit(f"error: {problem}")
    except KeyboardInterrupt:
        sys.exit(130)
