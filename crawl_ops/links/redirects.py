"""Which URLs redirect to an address. The rows lie in the table `inlinks`, after those of the URLs."""

from collections.abc import Iterable, Iterator
from itertools import compress

from more_itertools import chunked

from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import KeyRange, Tables
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records

_ROWS_PER_READ = 100


def note_redirect(writes: Writes, source: str, target: str) -> None:
    """Adds the write of a redirect. None is ever removed: readers check it against the crawl db."""
    writes.put("inlinks", _prefix(target) + source, None)


def redirecting_to(tables: Tables, targets: Iterable[str]) -> Iterator[str]:
    """Yields each other URL that leads to one of the `targets` by any number of redirects, nearest first."""
    queue = list(targets)
    seen = set(queue)
    # Nothing redirects to most URLs, which one look at them all can tell.
    firsts = tables.scan_keys("inlinks", [KeyRange(_prefix(target), f"{_prefix(target)}~", 1) for target in queue])
    queue = list(compress(queue, firsts))
    for target in queue:
        prefix = _prefix(target)
        noted = (key.removeprefix(prefix) for key, _ in tables.scan("inlinks", prefix, f"{prefix}~"))
        for sources in chunked(noted, _ROWS_PER_READ):
            rows = get_records(tables, "urls", list(map(url_key, sources)), UrlRow)
            for source in sources:
                if source not in seen and source in rows and rows[source].target == target:
                    seen.add(source)
                    queue.append(source)
                    yield source


def _prefix(target: str) -> str:
    return f"~redirects {url_key(target)} "
