"""Stores the entries of new and changed pages that have no family, and deals their bands out to partitions."""

from collections.abc import Collection, Iterable

import msgspec
from msgspec.structs import replace

from crawl_ops.duplicates.rows import Draft, entry_key
from crawl_ops.duplicates.signature import LENIENT, alike, bands
from crawl_ops.storage.records.duplicates import Arrival, BandChange, Entry, Signed
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables


def enter(tables: Tables, arrivals: Iterable[Arrival], gone: Collection[str], parts: int, writes: Writes) -> Signed:
    """Adds the entries to `writes`, and returns the work for each of the `parts` partitions and for `resolve`."""
    news, entries = newest_entries(arrivals, gone), Draft(tables, "signatures", Entry, entry_key)
    entries.load(news)
    signed, shares = Signed([]), [list[BandChange]() for _ in range(parts)]
    for url, new in news.items():
        if not has_changed(old := entries.get(url), new):
            continue
        if not (old and (old.original or old.shelves)):
            entries[url] = entry = edited(old, new) or new
            added, removed = _bands_by_owner(new, parts), _bands_by_owner(old, parts)
            for owner in added.keys() | removed.keys():
                since = entry.since if entry else 0
                shares[owner].append(BandChange(url, since, added.get(owner, []), removed.get(owner, [])))
        elif new:
            signed.arrivals.append(Arrival(url, new.signature, new.canonical, new.since))
        else:
            signed.gone.append(url)
    entries.write(writes)
    signed.by_owner = [msgspec.Raw(msgspec.msgpack.encode(share)) for share in shares]
    return signed


def newest_entries(arrivals: Iterable[Arrival], gone: Collection[str]) -> dict[str, Entry | None]:
    """Returns an entry for the latest arrival of each URL, or None for a URL that is gone."""
    ordered = sorted(arrivals, key=lambda page: (page.at, page.url, page.signature.digest, page.canonical))
    news: dict[str, Entry | None] = {
        page.url: Entry(page.signature, "" if page.canonical == page.url else page.canonical, page.at)
        for page in ordered
    }
    return news | dict.fromkeys(sorted(gone))


def has_changed(old: Entry | None, new: Entry | None) -> bool:
    """Whether a page has come, gone, or got another signature or canonical link."""
    return (old and (old.signature, old.canonical)) != (new and (new.signature, new.canonical))


def edited(old: Entry | None, new: Entry | None) -> Entry | None:
    """Returns the new entry with the old one's seniority if the page is still the same document, or else None."""
    if old and new and alike(new.signature, old.signature, LENIENT):
        return replace(new, since=min(new.since, old.since))
    return None


def _bands_by_owner(entry: Entry | None, parts: int) -> dict[int, list[str]]:
    """Each partition owns a range of the keys, which are hashes, so that its rows lie together."""
    owned: dict[int, list[str]] = {}
    for key in bands(entry.signature) if entry else ():
        owned.setdefault(int(key[:4], 16) * parts >> 16, []).append(key)
    return owned
