"""Works out what a round's new, changed and removed pages do to the originals and their copies."""

from collections.abc import Collection, Iterable, Mapping
from itertools import islice

import msgspec
from msgspec.structs import replace

from crawl_ops.duplicates.band_index import BandIndex
from crawl_ops.duplicates.entries import edited, has_changed, newest_entries
from crawl_ops.duplicates.families import Families, seniority
from crawl_ops.duplicates.matching import is_copy
from crawl_ops.duplicates.rows import Draft, Urls, entry_key, shelf_key
from crawl_ops.duplicates.signature import LENIENT, STRICT, Tolerance, alike
from crawl_ops.storage.records.duplicates import Arrival, Entry
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables
from crawl_ops.storage.tables.packed import scan_records


class Resolution(msgspec.Struct):
    """The writes that bring the duplicates' tables up to date, and what they change."""

    writes: Writes
    duplicate_of: dict[str, str]
    """The live pages whose original has changed. Empty for one that is no longer a copy."""
    candidates: int
    """How many stored or earlier pages the bands offered for comparison, summed over the pages."""
    more_copies: int
    """By how many the number of copies has grown."""


def resolve(
    tables: Tables, arrivals: Iterable[Arrival], gone: Collection[str], matches: Collection[str] = ()
) -> Resolution:
    """Decides which pages are now copies of which. It only reads the tables, and returns the writes to make.

    Of several arrivals of one URL the latest counts, and none does if the URL is gone. `matches` are pages that are
    stored already, as originals with no copies, and are to be placed again.
    """
    return _Round(tables).resolve(newest_entries(arrivals, gone), sorted(matches))


def copies_of(tables: Tables, url: str, limit: int) -> list[str]:
    """Returns up to `limit` of a page's copies, roughly in the order in which they were found."""
    shelves = scan_records(tables, "copies", Urls, shelf_key(url, 0), shelf_key(url, 0xFFFFFFFF), limit)
    return list(islice((copy for _, shelf in shelves for copy in shelf), limit))


class _Round:
    """Takes the pages that are affected out of their families, and places them again."""

    def __init__(self, tables: Tables) -> None:
        self._entries: Draft[str, Entry] = Draft(tables, "signatures", Entry, entry_key)
        self._families = Families(tables, self._entries)
        self._index = BandIndex(tables)
        self._candidates = 0

    def resolve(self, news: Mapping[str, Entry | None], matches: list[str]) -> Resolution:
        self._entries.load([*news, *matches])
        self._place(self._accept(news) | self._dissolve(matches), heirs={})
        promoted: set[str] = set()
        # A new original may shed copies, which may unsettle other families. Promoting no page twice ensures an end.
        while heirs := {old: new for old, new in self._families.challengers().items() if new not in promoted}:
            promoted.update(heirs.values())
            self._place(self._dissolve(heirs), heirs)

        writes = Writes()
        for part in (self._entries, self._families, self._index):
            part.write(writes)
        were = {url: entry.original for url, entry in self._entries.stored.items()}
        changes = ((url, entry.original) for url, entry in self._entries.changes() if entry)
        more = sum(bool(entry and entry.original) - bool(were.get(url)) for url, entry in self._entries.changes())
        moved = {url: now for url, now in changes if now != were.get(url, "")}
        return Resolution(writes, moved, self._candidates, more)

    def _accept(self, news: Mapping[str, Entry | None]) -> dict[str, str]:
        """Returns the pages to place, each with the original of its dissolved family, if it has one."""
        olds = {url: old for url in news if (old := self._entries.get(url))}
        changed = {url: new for url, new in news.items() if has_changed(olds.get(url), new)}
        self._leave([url for url in changed if url in olds and olds[url].original])
        unplaced = self._dissolve([url for url in changed if url in olds and not olds[url].original])
        for url, new in changed.items():
            family = unplaced.pop(url, "")
            if entry := edited(olds.get(url), new):
                self._entries[url], unplaced[url] = entry, family
            elif new:
                self._entries[url], unplaced[url] = new, ""
            else:
                self._entries[url] = None
        return unplaced

    def _dissolve(self, originals: Collection[str]) -> dict[str, str]:
        """Returns every member of these families, with the original that it had."""
        members = {copy: url for url, copies in self._families.copies(originals).items() for copy in copies}
        self._leave(members)
        self._index.load(self._entries[url].signature for url in originals)
        for url in originals:
            self._index.remove(url, self._entries[url].signature)
            self._entries[url] = replace(self._entries[url], shelves=0)
        return members | {url: url for url in originals}

    def _leave(self, copies: Collection[str]) -> None:
        self._families.leave(copies)
        self._index.remove_aliases({url: self._entries[url].signature for url in copies})

    def _place(self, unplaced: Mapping[str, str], heirs: Mapping[str, str]) -> None:
        """A dissolved family gathers around its heir: the one given, or else wherever its earliest member lands."""
        entries, heirs = self._entries, dict(heirs)
        listed = sorted(self._index.load(entries[url].signature for url in unplaced))
        entries.load(listed)
        aliases = {url: entries[url].original for url in listed if entries[url].original}
        entries.load(aliases.values())
        for url in heirs.values():
            self._index.add(url, entries[url].signature)
        originals: dict[str, str] = {}
        for url in sorted(unplaced.keys() - heirs.values(), key=lambda url: seniority(url, entries[url])):
            family, signature = unplaced[url], entries[url].signature
            if original := self._original_for(url, heirs.get(family), aliases):
                originals[url] = original
                own, other = signature.subject, entries[original].signature.subject
                if own and other and own.name != other.name:
                    aliases[url] = original
                    self._index.add_alias(url, signature)
            else:
                self._index.add(url, signature)
            if family:
                heirs.setdefault(family, original or url)
        self._families.join(originals)

    def _original_for(self, url: str, heir: str | None, aliases: Mapping[str, str]) -> str | None:
        if heir and self._is_copy(url, heir, LENIENT):
            return heir
        signature = self._entries[url].signature
        candidates = self._index.candidates(signature)
        self._candidates += len(candidates)
        matches = [other for other in candidates if self._is_copy(url, other, STRICT)]
        closest = [other for other in matches if self._entries[other].signature.subject == signature.subject]
        for group in (closest, matches):
            originals = (aliases.get(other, other) for other in group)
            if near := [other for other in originals if alike(signature, self._entries[other].signature, LENIENT)]:
                return min(near, key=lambda other: seniority(other, self._entries[other]))
        return None

    def _is_copy(self, url: str, original: str, tolerance: Tolerance) -> bool:
        return is_copy(url, self._entries[url].signature, original, self._entries[original].signature, tolerance)
