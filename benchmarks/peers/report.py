"""The comparison's table, the differences between what the crawlers got, and the targets."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from benchmarks.usage import Usage

OURS, ARCHIVE_ONLY = "crawl-ops", "archive-only"
ONE_HOST, FEW_SITES = "one-host", "few-sites"
"""crawl-ops on the largest site, and on those that Crawl4AI gets."""
SCRAPY, SCRAPY_TUNED, CRAWL4AI, WGET = "scrapy", "scrapy-tuned", "crawl4ai", "wget"
HEADING = f"{'':<14}   pages requests  seconds  pages/s    CPU s  CPU ms/page  cores  peak MB"
_MOST_CPU = ((OURS, SCRAPY_TUNED, 1.0), (OURS, SCRAPY, 0.23), (FEW_SITES, CRAWL4AI, 0.2), (ARCHIVE_ONLY, WGET, 2.5))
"""Our run, the peer's, and the highest ratio of their CPU a page."""
_MOST_MEGABYTES = 600
_LEAST_CORES = 1.7
_EXAMPLES = 5


@dataclass(frozen=True)
class Result:
    usage: Usage
    pages: set[str]
    requests: int
    saved: int

    @property
    def figures(self) -> dict[str, float]:
        pages = len(self.pages)
        return {"CPU a page": self.usage.cpu_seconds / pages, "pages a second": pages / self.usage.seconds}


def row(name: str, result: Result) -> str:
    usage, (cpu, rate) = result.usage, result.figures.values()
    return (
        f"{name:<14}{len(result.pages):>8,}{result.requests:>9,}{usage.seconds:>9.1f}{rate:>9,.0f}"
        f"{usage.cpu_seconds:>9.1f}{cpu * 1000:>13.2f}{usage.cores:>7.2f}{usage.peak_bytes / 1e6:>9,.0f}"
    )


def ratios(results: Mapping[str, Result]) -> Iterator[str]:
    base = SCRAPY if SCRAPY in results else next(iter(results))
    yield f"{'Over ' + base:<18}CPU a page  pages a second"
    for name, result in results.items():
        cpu, rate = (own / results[base].figures[figure] for figure, own in result.figures.items())
        yield f"{name:<18}{cpu:>10.3f}{rate:>16.2f}"


def differences(results: Mapping[str, Result]) -> Iterator[str]:
    """From the first crawler's pages, and between what each was sent and what it saved."""
    (first, expected), *others = ((name, result.pages) for name, result in results.items())
    if others and all(pages == expected for _, pages in others):
        yield f"Every crawler got the same {len(expected):,} pages."
    for name, pages in others:
        for verb, odd in (("lacks", expected - pages), ("also got", pages - expected)):
            if odd:
                examples = ", ".join(sorted(odd)[:_EXAMPLES]) + (", ..." if len(odd) > _EXAMPLES else "")
                yield f"Unlike {first}, {name} {verb} {len(odd):,}: {examples}"
    for name, result in results.items():
        if result.saved < len(result.pages):
            yield f"{name} was sent {len(result.pages):,} pages, but saved only {result.saved:,}"


def targets(results: Mapping[str, Result]) -> Iterator[str]:
    """A line for each target, with its verdict if the runs that it needs were made."""
    for ours, peer, most in _MOST_CPU:
        measured = ""
        if ours in results and peer in results:
            ratio = results[ours].figures["CPU a page"] / results[peer].figures["CPU a page"]
            measured = f"{ratio:.3f}  {_verdict(ratio <= most)}"
            if odd := results[ours].pages ^ results[peer].pages:
                measured += f" (pages that only one of them got: {len(odd):,})"
        yield _target(f"{ours} over {peer}, CPU a page", f"at most {most}", measured)

    megabytes = results[OURS].usage.peak_bytes / 1e6 if OURS in results else None
    measured = "" if megabytes is None else f"{megabytes:,.0f}  {_verdict(megabytes <= _MOST_MEGABYTES)}"
    yield _target(f"{OURS}, MB of all processes", f"at most {_MOST_MEGABYTES}, on 2 cores", measured)

    cores = results[ONE_HOST].usage.cores if ONE_HOST in results else None
    measured = "" if cores is None else f"{cores:.3f}  {_verdict(cores >= _LEAST_CORES)}"
    yield _target(f"{ONE_HOST}, cores in use", f"at least {_LEAST_CORES}, of 2", measured)


def _target(what: str, wording: str, measured: str) -> str:
    return f"{what:<44}{wording:<26}{measured or 'not measured'}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
