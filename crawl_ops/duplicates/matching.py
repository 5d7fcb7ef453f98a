"""Lists a round's pages in some of the bands, and finds those that match a page which is listed there."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

from crawl_ops.duplicates.band_index import BAND_CAPACITY
from crawl_ops.duplicates.rows import Draft, Urls, entry_key
from crawl_ops.duplicates.signature import STRICT, Tolerance, alike
from crawl_ops.duplicates.subject import differ
from crawl_ops.storage.records.duplicates import BandChange, Entry, Signature
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables


class Matches(NamedTuple):
    """The writes to some bands, and the pages that are probably copies."""

    writes: Writes
    urls: list[str]
    candidates: int
    """How many pairs of pages were compared."""


def match(tables: Tables, changes: Collection[BandChange]) -> Matches:
    """Lists the pages in their bands, earliest first, except where they match. It only reads the tables.

    Each band is judged by itself, so it makes no difference which bands share a partition. A copy may thus be listed
    in a band that its original lacks, until `resolve` takes it out.
    """
    bands: Draft[str, Urls] = Draft(tables, "bands", Urls, str)
    bands.load(key for change in changes for key in (*change.added, *change.removed))
    joining: dict[str, list[str]] = {}
    for change in sorted(changes, key=lambda change: (change.since, len(change.url), change.url)):
        for key in change.removed:
            bands[key] = tuple(url for url in bands.get(key) or () if url != change.url)
        for key in change.added:
            joining.setdefault(key, []).append(change.url)
    shared = {key: urls for key, urls in joining.items() if len(urls) > 1 or bands.get(key)}
    entries = Draft(tables, "signatures", Entry, entry_key)
    entries.load({url for key, urls in shared.items() for url in (*urls, *(bands.get(key) or ()))})

    @cache
    def matches(url: str, other: str) -> bool:
        return is_copy(url, entries[url].signature, other, entries[other].signature, STRICT)

    found = set()
    for key, urls in shared.items():
        listed = list(bands.get(key) or ())
        for url in urls:
            if any(matches(url, other) for other in listed):
                found.add(url)
            elif len(listed) < BAND_CAPACITY:
                listed.append(url)
        joining[key] = sorted(listed)
    for key, urls in joining.items():
        bands[key] = tuple(urls)
    bands.write(writes := Writes())
    return Matches(writes, sorted(found), matches.cache_info().currsize)


def is_copy(url: str, one: Signature, original: str, other: Signature, tolerance: Tolerance) -> bool:
    """Whether two pages have texts that are alike, and are not about different things."""
    if not alike(one, other, tolerance):
        return False
    if one.digest == other.digest or not (one.subject and other.subject) or one.subject == other.subject:
        return True
    return not differ(one.subject, other.subject, url, original)
