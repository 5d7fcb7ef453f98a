"""The pages that are new, changed or gone, by the revisit or crawl that found them."""

from dataclasses import dataclass
from itertools import groupby, islice

from crawl_ops.queries.browsing import MOST_ROWS_READ, Slice, take_slice
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.history import Version, versions_of
from crawl_ops.storage.records.pages import get_pages
from crawl_ops.storage.records.rounds import Done, Plan
from crawl_ops.storage.records.totals import summed
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import scan_records

_MOST_ROUNDS_READ = 200
_Round = tuple[int, Plan, Done]


@dataclass(frozen=True)
class ChangeSet:
    """The closed rounds of one revisit, crawl or import, and the number of their changes of each kind."""

    kind: str
    first_round: int
    last_round: int
    started_at: float
    checked: int
    """Its checks of stored pages. A page that seems gone is checked again, and counts again."""
    counts: dict[str, int]


@dataclass(frozen=True)
class PageChange:
    """One page that is new, changed or gone. `version` is the number by which `diff` knows the change."""

    url: str
    title: str
    kind: str
    round: int
    at: float
    version: int


def change_sets(crawl: Crawl, before: int | None = None, limit: int = 10) -> Slice[ChangeSet]:
    """Returns the sets of the rounds below `before`, newest first. The cursor is the next value for `before`.

    Of the sets that have no change, only the crawl's newest is returned.
    """
    numbers = crawl.plans.descending(before)
    segments = map(crawl.segment, islice(numbers, _MOST_ROUNDS_READ))
    closed = ((each.number, each.plan, done) for each in segments if (done := each.done()))
    fetching = (each for each in closed if each[1].kind in ("crawl", "revisit", "import"))
    found: list[ChangeSet] = []
    for _, rounds in groupby(fetching, _belonging):
        each = _change_set(list(rounds))
        if each.counts and len(found) == limit:
            return Slice(found, str(each.last_round + 1))
        if each.counts or not (found or before):
            found.append(each)
    return Slice(found, str(numbers[_MOST_ROUNDS_READ] + 1) if numbers[_MOST_ROUNDS_READ:] else None)


def page_changes(
    crawl: Crawl, first_round: int, last_round: int, kind: str = "", cursor: str = "", limit: int = 25
) -> Slice[PageChange]:
    """Returns the changes of those rounds from `cursor` on, by round and URL. An empty `kind` stands for all."""
    start, stop = max(f"{first_round:08}", cursor), f"{last_round + 1:08}"
    rows = scan_records(crawl.tables, "changes", Version, start, stop, MOST_ROWS_READ if kind else limit + 1)
    keyed = ((f"{each.round:08}{url_key(each.url)}", each) for _, each in rows)
    found = take_slice(keyed, lambda each: kind in ("", each.kind), limit)
    titles = {url: page.title for url, page in get_pages(crawl.tables, [v.url for v in found.rows], ["title"]).items()}
    return found.with_rows([_described(crawl, each, titles.get(each.url, "")) for each in found.rows])


def _belonging(each: _Round) -> tuple[str, int]:
    plan = each[1]
    return plan.kind, plan.totals.revisit.revision if plan.kind == "revisit" and plan.totals.revisit else 0


def _change_set(newest_first: list[_Round]) -> ChangeSet:
    (last, _, end), (first, start, _) = newest_first[0], newest_first[-1]
    checked = end.totals.tally.checked - start.totals.tally.checked
    counts = summed(done.changes for _, _, done in newest_first)
    return ChangeSet(start.kind, first, last, start.started_at, checked, counts)


def _described(crawl: Crawl, change: Version, title: str) -> PageChange:
    history = enumerate(versions_of(crawl.tables, change.url), 1)
    number = next((n for n, each in history if (each.round, each.kind) == (change.round, change.kind)), 0)
    return PageChange(change.url, title, change.kind, change.round, change.at, number)
