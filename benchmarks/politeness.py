"""How near does a crawl of many slow hosts come to the rate that politeness allows, and does it ever go beyond?

Each host answers after 100 ms and is owed a delay of 1 s, so it can give a page every 1.1 s. One host in twenty hangs:
it answers for robots.txt and its home page, and never again. The others have more pages than the crawl will ask for.
"""

import argparse
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from typing import NamedTuple

from benchmarks import local_crawl
from benchmarks.strict_sites import Host, StrictSites
from benchmarks.usage import CommandFailed
from crawl_ops.queries.status import status
from crawl_ops.storage.segment import Segment

DELAY = 1.0
LATENCY = 0.1
SHARE_HANGING = 0.05
MODES = {"default": (), "archive_only": ("archive_only=true",)}
FETCH_TARGET = 0.85
ROUNDS_TARGETS = {(100, "default"): 0.85, (500, "default"): 0.40, (500, "archive_only"): 0.60}
"""By the number of hosts and the mode. These are the crawls that run, unless others are asked for."""
_LEGEND = """\
pages         those of the hosts that don't hang, without robots.txt
fetch         from a round's first request to the end of its last, hanging ones too, as the sites saw it, and one delay
whole rounds  from the start of the command to the end of the last round that counts
last          one more round, which does not count: with no round to carry work over to, it waits for the time-outs"""


class Round(NamedTuple):
    pages: int
    fetch_seconds: float
    seconds: float
    ended_at: float


def main() -> None:
    options = _options()
    print(_LEGEND)
    sound = True
    for hosts, mode in product(options.hosts, MODES) if options.hosts else ROUNDS_TARGETS:
        if options.mode not in (None, mode):
            continue
        hanging = round(hosts * SHARE_HANGING)
        allowed = (hosts - hanging) / (DELAY + LATENCY)
        print(f"\n{mode}: {hosts} hosts, of which {hanging} hang, allow {allowed:.0f} pages a second", flush=True)
        settings = [f"fetch.delay={DELAY}", f"max_rounds={options.rounds + 1}", *MODES[mode], *options.set]
        with StrictSites(hosts, hanging, DELAY, LATENCY) as sites, tempfile.TemporaryDirectory() as folder:
            try:
                sound &= _run(sites.hosts, Path(folder), settings, allowed, ROUNDS_TARGETS.get((hosts, mode)))
            except CommandFailed as failure:
                print(f"  {failure}")
                sound = False
    sys.exit(0 if sound else 1)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.politeness", description=__doc__)
    parser.add_argument("--hosts", type=int, nargs="+", default=[], help="(default: 100 and 500, which have targets)")
    parser.add_argument("--rounds", type=int, default=3, help="(default: 3)")
    parser.add_argument("--mode", choices=MODES, help="(default: both)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a further crawl setting")
    options = parser.parse_args()
    if min([*options.hosts, options.rounds]) < 1:
        parser.error("--hosts and --rounds must be at least 1")
    return options


def _run(hosts: list[Host], folder: Path, settings: list[str], allowed: float, rounds_target: float | None) -> bool:
    """Returns whether the crawl was polite, and kept every page that it was sent."""
    before, started_at = time.process_time(), time.time()
    usage = local_crawl.crawl(folder, [host.seed for host in hosts], settings)
    serving = time.process_time() - before
    with local_crawl.stored(folder) as crawl:
        rounds = [found for segment in crawl.segments() if (found := _round(segment, hosts))]
        kept = status(crawl).urls["fetched"]
    print("  round   pages  fetch s  whole s")
    for number, each in enumerate(rounds, 1):
        label = "last" if number == len(rounds) else number
        print(f"  {label:>5}{each.pages:>8,}{each.fetch_seconds:>9.1f}{each.seconds:>9.1f}")
    rounds = rounds[:-1] or rounds
    pages = sum(each.pages for each in rounds)
    for label, seconds, target in (
        ("fetch", sum(each.fetch_seconds for each in rounds), FETCH_TARGET),
        ("whole rounds", rounds[-1].ended_at - started_at, rounds_target),
    ):
        share = pages / seconds / allowed
        verdict = f"; target {target:.0%}: {'met' if share >= target else 'MISSED'}" if target else ""
        print(f"  {label:<14}{pages / seconds:.0f} pages/s, {share:.1%} of the limit{verdict}")
    print(f"  CPU           {usage.cpu_seconds:.0f} s in {usage.seconds:.0f} s, and {serving:.0f} s for the sites")

    violations = [violation for host in hosts for violation in host.violations]
    print(f"  violations    {len(violations):,}", *violations[:10], sep="\n    ")
    sent = sum(len({request.path for request in host.requests if request.gave_page}) for host in hosts)
    if kept != sent:
        print(f"  The sites sent {sent:,} pages, but the crawl has {kept:,}")
    return not violations and kept == sent


def _round(segment: Segment, hosts: list[Host]) -> Round | None:
    """None if it asked for nothing."""
    done = segment.done()
    start, end = segment.plan.started_at, done.finished_at if done else time.time()
    requests = [(host, request) for host in hosts for request in host.requests if start <= request.start < end]
    if not requests:
        return None
    pages = sum(request.gave_page and not host.hangs for host, request in requests)
    first = min(request.start for _, request in requests)
    last = max(min(request.end or end, end) for _, request in requests)
    # The last page's delay belongs to it. Without that, a short round would exceed what is allowed.
    return Round(pages, last - first + DELAY, end - start, end)


if __name__ == "__main__":
    main()
