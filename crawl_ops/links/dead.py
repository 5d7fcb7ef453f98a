"""The index of dead addresses, with how many pages link to each, so that broken links are listed with no long read.

The links stage keeps it, in the table `inlinks` after the rows of the URLs. A crawl of an older release gets it in its
next round, and until then it is worked out from the crawl db when it is asked for.
"""

from collections.abc import Collection, Iterator, Mapping

import msgspec

from crawl_ops.links.inlinks import inlink_counts
from crawl_ops.links.redirects import note_redirect, redirecting_to
from crawl_ops.storage.records.crawl_db import UrlRow
from crawl_ops.storage.records.links import DeadAddress
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.keys import unkey, url_key
from crawl_ops.storage.tables.packed import CELL, get_records, scan_records
from crawl_ops.web.sources import is_source

MAY_BE_DEAD = ("gone", "failed", "redirect")
_PREFIX, _TOTAL = "~dead ", "~dead-links"
_NO_ROBOTS = (429, 999)
"""999 is the answer of LinkedIn and others to every robot."""
_DEAD = msgspec.msgpack.Decoder(DeadAddress)


def dead_addresses(tables: Tables) -> Iterator[tuple[str, DeadAddress]]:
    """Yields each URL that is dead or redirects to a dead one, a host at a time."""
    if _stored_total(tables) is None:
        found = _judged(tables, _all_suspects(tables))
        return ((url, found[url]) for url in sorted(found, key=url_key))
    rows = tables.scan("inlinks", _PREFIX, f"{_PREFIX}~")
    return ((_url_in(key), _DEAD.decode(row[CELL])) for key, row in rows)


def count_dead_links(tables: Tables) -> int:
    """Returns the number of links to dead addresses."""
    total = _stored_total(tables)
    return sum(dead.links for _, dead in dead_addresses(tables)) if total is None else total


def has_dead_index(tables: Tables) -> bool:
    """Whether any round has written the index."""
    return _stored_total(tables) is not None


def maybe_dead(tables: Tables, statuses: Mapping[str, str]) -> list[str]:
    """Returns the URLs that may have died or come back to life, given the status of each one's outcome."""
    known = indexed_dead(tables, statuses)
    return [url for url, status in statuses.items() if status in MAY_BE_DEAD or url in known]


def index_dead(tables: Tables, suspects: Collection[str], relinked: Collection[str], are_all: bool) -> Writes:
    """Returns the writes that bring the index up to date, once a round's crawl db and inlinks are written.

    `suspects` are from `maybe_dead`, and `relinked` are the dead addresses whose inlinks have changed. A new index
    takes a scan of the crawl db, unless the suspects `are_all` that it has.
    """
    writes, total = Writes(), _stored_total(tables)
    known = indexed_dead(tables, {*suspects, *relinked})
    rows = _all_suspects(tables) if total is None and not are_all else _rows(tables, suspects)
    for url, row in rows.items():
        if row.target:
            note_redirect(writes, url, row.target)
    now = _judged(tables, rows)
    # The redirects of earlier rounds end as their targets now do.
    changed = [url for url in rows if _end(now.get(url)) != _end(known.get(url))]
    earlier = _rows(tables, [url for url in redirecting_to(tables, changed) if url not in rows])
    known, now = known | indexed_dead(tables, earlier), now | _judged(tables, earlier)
    recounted = [url for url in known if url not in rows and url not in earlier]
    counts = inlink_counts(tables, recounted)
    now |= {url: msgspec.structs.replace(known[url], links=counts.get(url, 0)) for url in recounted}
    for url in known.keys() - now.keys():
        writes.delete("inlinks", _PREFIX + url_key(url))
    for url, dead in now.items():
        if dead != known.get(url):
            writes.put("inlinks", _PREFIX + url_key(url), dead)
    change = sum(dead.links for dead in now.values()) - sum(dead.links for dead in known.values())
    if change or total is None:
        writes.put("inlinks", _TOTAL, (total or 0) + change)
    return writes


def _judged(tables: Tables, rows: dict[str, UrlRow]) -> dict[str, DeadAddress]:
    """Follows each URL's redirects, and returns those that end dead."""
    met, last = dict(rows), rows
    while last := _rows(tables, {row.target for row in last.values() if row.target and row.target not in met}):
        met |= last
    dead = {url: end for url in rows if (end := _dead_end(url, met))}
    for url, count in inlink_counts(tables, dead).items():
        dead[url].links = count
    return dead


def _dead_end(start: str, rows: dict[str, UrlRow]) -> DeadAddress | None:
    url, passed = start, set[str]()
    while (row := rows.get(url)) and row.status == "redirect" and row.target:
        if url in passed:
            return DeadAddress("redirect", row.http_status, "it redirects in a loop")
        passed.add(url)
        url = row.target
    if row is None or not _is_dead(row):
        return None
    return DeadAddress(row.status, row.http_status, f"it redirects to {url}: {row.reason}" if passed else row.reason)


def _is_dead(row: UrlRow) -> bool:
    """Whether a person would meet an error too. A limit of ours, or a site's defence against robots, shows nothing."""
    if row.status != "failed":
        return row.status == "gone"
    is_our_limit = row.setting == "fetch.max_bytes" or (row.setting == "fetch.credentials" and not row.http_status)
    return not (is_our_limit or row.obstacle == "challenge" or row.http_status in _NO_ROBOTS)


def _end(dead: DeadAddress | None) -> tuple[object, ...] | None:
    return (dead.status, dead.http_status, dead.reason) if dead else None


def _rows(tables: Tables, urls: Collection[str]) -> dict[str, UrlRow]:
    return get_records(tables, "urls", list(map(url_key, urls)), UrlRow)


def _all_suspects(tables: Tables) -> dict[str, UrlRow]:
    rows = scan_records(tables, "urls", UrlRow)
    return {url: row for url, row in rows if row.status in MAY_BE_DEAD and not is_source(url)}


def indexed_dead(tables: Tables, urls: Collection[str]) -> dict[str, DeadAddress]:
    """Returns those of the URLs that the index has."""
    if not (urls and any(tables.scan("inlinks", _PREFIX, f"{_PREFIX}~", 1))):
        return {}
    rows = tables.get("inlinks", [_PREFIX + url_key(url) for url in urls])
    return {_url_in(key): _DEAD.decode(row[CELL]) for key, row in rows.items()}


def _stored_total(tables: Tables) -> int | None:
    row = tables.get("inlinks", [_TOTAL]).get(_TOTAL)
    return msgspec.msgpack.decode(row[CELL], type=int) if row else None


def _url_in(key: str) -> str:
    return unkey(key.removeprefix(_PREFIX))
