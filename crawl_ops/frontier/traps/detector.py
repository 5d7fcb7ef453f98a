"""Decides which of a host's pages are dead ends, whose links are not followed.

A page that says anything new is never one. A page that does not is a strike against its content and against the URLs
like it, and a new page among those wipes their strikes out. A page is a dead end once one of them has too many.

A page in which only a figure or two are new may be a record, or an empty page with a counter. It gets the benefit of
the doubt for far longer, but its links wait for all others.
"""

from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple, TypeVar

from xxhash import xxh3_64_digest

from crawl_ops.frontier.traps.addresses import (
    adds_filter,
    families_of,
    filters_in_path,
    is_open_ended,
    looks_made_up,
    section_of,
)
from crawl_ops.frontier.traps.fingerprint import fingerprint_of, is_folder_listing, outline_of
from crawl_ops.storage.records.fetching import Entry, TrapMemory

MOST_STRIKES = 48
"""Above the mirrors that a real site has of a page, and the empty pages that an archive has in a row."""
_MADE_UP_STRIKES = 12
MOST_DOUBTS = 1000
"""How many pages that are new only in a few figures a host may show, with no page between them that is plainly new."""
_NEW_FIGURES, _TELLING_FIGURE_BYTES = 3, 3
_START_OF_A_TEXT = 4000
_FEW_CAPTIONS = 3
_PACKED_DOCUMENTS = (b"%PDF", b"PK\3\4")
_BUCKETS, _DIGEST_BYTES = 32, 4
_MOST_SAYINGS, _MOST_PAGES, _MOST_KEYS, _MOST_IDLE = 8192, 4096, 500, 100

T = TypeVar("T")


class _Reading(NamedTuple):
    content: bytes
    """A digest of the page's fingerprint."""
    is_new: bool
    has_other_figures: bool = False
    """No page with this content has had just these figures."""


class Detector:
    """Judges one host's pages against `memory`, to which it adds each page."""

    def __init__(self, memory: TrapMemory) -> None:
        self.memory = memory

    def is_dead_end(self, source: Entry, body: bytes, links: Callable[[], Collection[str]]) -> bool:
        """Remembers an HTML page, and returns whether its links should not be followed.

        Sets `source.defers_links` if they should be followed last. `links` reads them, if need be.
        """
        url, memory = source.url, self.memory
        if source.free:
            # A page that is revisited repeats itself by nature, so it counts for nothing.
            return source.obstacle == "trap" and not self._read(url, body).is_new
        # The shells of one app all have the same links, which lead nowhere new.
        if source.obstacle == "shell" and not _is_new(memory.pages, _all_but(url, links()), _MOST_PAGES):
            return False
        # Filters give lists of every length, and so new outlines.
        needs_reading = is_open_ended(url) or (_key(section_of(url)) in memory.strikes and filters_in_path(url, body))
        if not needs_reading and _is_new(memory.pages, outline_of(url, body), _MOST_PAGES):
            return self._clear_strikes(source)
        if _is_new(memory.pages, body, _MOST_PAGES):
            content, is_new, has_other_figures = self._read(url, body, adds_filter(url, source.via))
            is_copy = not _is_new(memory.pages, content, _MOST_PAGES)
        else:  # The very bytes of an earlier page, of which mirrors have too many to read each.
            content, is_new, has_other_figures, is_copy = _digest(body), False, False, True
        families, is_made_up = families_of(url), looks_made_up(url, source.via, links)
        weight = _MADE_UP_STRIKES if is_made_up else 1
        is_first_here = _is_new(memory.pages, content + families[0].encode(), _MOST_PAGES)
        is_refiltered = self._is_refiltered(content, filters_in_path(url, body))
        if (is_new and not is_copy) or source.seed or (is_folder_listing(body) and not is_made_up):
            return self._clear_strikes(source)
        if has_other_figures and memory.doubts < MOST_DOUBTS and not adds_filter(url, source.via):
            memory.doubts += weight
            source.defers_links = self._strike([_doubts_key(families)], weight)
            memory.strikes.pop(content, None)
            return self._clear_strikes(source, is_in_doubt=True)
        keys = [content]
        # A mirror has each page once. A trap has the same few again and again, or mixes them anew.
        if is_made_up or "?" in url or is_refiltered or not (is_copy and is_first_here):
            keys += map(_key, families if is_copy and not is_refiltered else [*families, section_of(url)])
        _keep(memory.idle, _key(url), content, _MOST_IDLE)
        return self._strike(keys, weight)

    def note_document(self, source: Entry, body: bytes) -> None:
        """Remembers a document that is not HTML. It is never a dead end, but speaks for the index that led to it."""
        if body.startswith(_PACKED_DOCUMENTS):
            # A calendar's printout has new bytes each time.
            is_new = "?" not in source.url and _is_new(self.memory.pages, body, _MOST_PAGES)
        else:
            is_new = self._read(source.url, body[:_START_OF_A_TEXT]).is_new
        if is_new:
            self._clear_strikes(source)

    def _read(self, url: str, body: bytes, is_filtered: bool = False) -> _Reading:
        """Remembers a page's fingerprint, and returns what is new in it."""
        fingerprint, known = fingerprint_of(url, body), self.memory.sayings
        content = _digest(b"\n".join(sorted(fingerprint.sayings)))
        new = [saying for saying in fingerprint.sayings if _is_new(known, saying, _MOST_SAYINGS)]
        # A title or a caption that lists the chosen filters is a new sentence each time, but of old words.
        is_caption = is_filtered and len(new) <= _FEW_CAPTIONS and all(b" " in saying for saying in new)
        if _count_new(known, b" ".join(new).split()) if is_caption else new:
            return _Reading(content, True)
        if not (figures := fingerprint.find_figures()):
            return _Reading(content, False)
        mix = b" ".join([content, *figures])
        new_figures = _count_new(known, (figure for figure in figures if len(figure) >= _TELLING_FIGURE_BYTES))
        # Old sentences that are mixed anew bring their old figures along, so those count only under the same words.
        is_same_form, is_new_mix = not _is_new(known, content, _MOST_SAYINGS), _is_new(known, mix, _MOST_SAYINGS)
        if new_figures >= _NEW_FIGURES:
            return _Reading(_digest(mix), True)
        return _Reading(content, False, new_figures > 0 or (is_same_form and is_new_mix))

    def _is_refiltered(self, content: bytes, segments: list[str]) -> bool:
        """A mirror of a folder keeps its name. Filters give one list under many names, or in any order."""
        if not segments:
            return False
        is_renamed = _is_new(self.memory.pages, b"%s/%s" % (content, segments[-1].encode()), _MOST_PAGES)
        return not _is_new(self.memory.pages, content + " ".join(sorted(segments)).encode(), _MOST_PAGES) or is_renamed

    def _strike(self, keys: list[bytes], weight: int) -> bool:
        """Adds strikes against each key, and returns whether any has too many."""
        strikes = self.memory.strikes
        for key in keys:
            _keep(strikes, key, min(strikes.get(key, 0) + weight, MOST_STRIKES), _MOST_KEYS)
        return any(strikes[key] >= MOST_STRIKES for key in keys)

    def _clear_strikes(self, source: Entry, is_in_doubt: bool = False) -> bool:
        """Clears the strikes against the URLs like a new page's. Returns False, for it is no dead end."""
        if not is_in_doubt:
            self.memory.doubts = 0
        if strikes := self.memory.strikes:
            families = families_of(source.url)
            cleared = list(map(_key, [*families, section_of(source.url)]))
            # An index may say nothing itself, and yet lead to pages that do.
            if source.via and (of_index := families_of(source.via))[0] != families[0]:
                cleared += [*map(_key, of_index), self.memory.idle.get(_key(source.via), b"")]
            for key in cleared if is_in_doubt else [*cleared, _doubts_key(families)]:
                strikes.pop(key, None)
        return False


def _all_but(url: str, links: Collection[str]) -> bytes:
    return " ".join(link for link in links if link != url).encode()


def _digest(text: bytes) -> bytes:
    return xxh3_64_digest(text)[:_DIGEST_BYTES]


def _key(name: str) -> bytes:
    return _digest(name.encode())


def _doubts_key(families: list[str]) -> bytes:
    return _key(f"doubts {families[0]}")


def _count_new(known: dict[int, bytearray], texts: Iterable[bytes]) -> int:
    return sum(_is_new(known, text, _MOST_SAYINGS) for text in texts)


def _is_new(known: dict[int, bytearray], text: bytes, most: int) -> bool:
    """Whether a text is new. It is remembered, in place of the oldest.

    Short runs of digests are searched fast, and are stored as they are.
    """
    digest = xxh3_64_digest(text)
    bucket = known.setdefault(digest[-1] % _BUCKETS, bytearray())
    if digest[:_DIGEST_BYTES] in bucket:
        return False
    bucket += digest[:_DIGEST_BYTES]
    del bucket[: -most * _DIGEST_BYTES // _BUCKETS]
    return True


def _keep(recent: dict[bytes, T], key: bytes, value: T, most: int) -> None:
    recent.pop(key, None)
    recent[key] = value
    if len(recent) > most:
        del recent[next(iter(recent))]
