"""Picks the passage of a page that best shows why it matched, and marks the matches in it."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from crawl_ops.search.syntax import Words
from crawl_ops.search.terms import (
    ACCENTS,
    IGNORED,
    Analysis,
    is_unspaced,
    phrase_terms,
    runs,
    stem,
    stemmed,
    unaccented,
)
from crawl_ops.words import UNSPACED

LENGTH = 240
_LEAD = 70
_BLOCK = 1000
_OVERLAP = 80
_ENOUGH = 15_000
"""Past this many characters, any match will do."""
_MOST_READ = 300_000
_UNIT = re.compile(rf"((?:[^\W_{UNSPACED}]+|[{IGNORED}{ACCENTS}\u0900-\u0963\u0966-\u0dff])+|[{UNSPACED}])")
_SPACE = re.compile(r"\s")
_SENTENCE_END = re.compile(r"[.!?] |[\u3002\uff01\uff1f]")
_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f]")


@dataclass(frozen=True, eq=False)
class _Sought:
    """A word in any of its forms, or a phrase."""

    units: list[str]
    terms: str
    stem: str

    @cached_property
    def pattern(self) -> str:
        """What a text's terms have in them where it has these. A lone unspaced character may be half of a pair."""
        return self.terms if len(self.terms) == 1 and is_unspaced(self.terms) else f" {self.terms} "

    @cached_property
    def clue(self) -> str:
        """What every form of the word has in it. A stemmer may change the last letter, as in "happi"."""
        bare = self.stem.rpartition(":")[2]
        return bare[: max(2, len(bare) - 1)]

    def has_form_among(self, words: Iterable[str], language: str) -> bool:
        """Says whether one of these lower-case words has the same stem."""
        return any(self.stem in _stems(word, language) for word in words if self.clue in word or not word.isascii())


class _Match(NamedTuple):
    start: int
    end: int
    sought: _Sought


def snippet(text: str, language: str, wanted: list[Words]) -> tuple[str, list[tuple[int, int]]]:
    """Returns the best passage for the `wanted` words, on one line, and the start and end of each match in it."""
    phrases = dict.fromkeys(
        (phrase, words.quoted and not is_unspaced(phrase[0]))
        for words in wanted
        for phrase in ([words.runs] if words.quoted else [(run,) for run in words.runs])
    )
    sought = [
        _Sought(
            [unit for run in phrase for unit in _units(run)],
            " ".join(phrase_terms(phrase)),
            "" if exactly or len(phrase) > 1 else stem(phrase[0], language),
        )
        for phrase, exactly in phrases
    ]
    block_start, block_end = _best_block(text, language, sought)
    block = " ".join(_CONTROLS.sub(" ", text[block_start:block_end]).split())
    matches = _matches(block, language, sought)
    start, end = _passage(block, matches, starts_text=not block_start)
    before = "…" if start or block_start else ""
    after = "…" if end < len(block) or block_end < len(text) else ""
    shift = len(before) - start
    spans = [(match.start + shift, min(match.end, end) + shift) for match in matches if start <= match.start < end]
    return before + block[start:end] + after, _merged(spans)


def _units(run: str) -> list[str]:
    return list(run) if is_unspaced(run) else [unaccented(run)]


def _blocks(text: str) -> Iterator[tuple[int, int]]:
    def at_space(at: int) -> int:
        space = _SPACE.search(text, at, at + _OVERLAP)
        return space.start() if space else at

    for at in range(0, min(len(text), _MOST_READ), _BLOCK):
        yield at and at_space(at), at_space(at + _BLOCK + 2 * _OVERLAP)


def _best_block(text: str, language: str, sought: list[_Sought]) -> tuple[int, int]:
    """Finds the block of text with the best matches. This is cheap, unlike finding where each word stands."""
    best, most = next(_blocks(text), (0, 0)), 0
    sequences = any(" " in each.terms for each in sought)
    for start, end in _blocks(text):
        if most == _worth(sought) or (most and start > _ENOUGH):
            break
        terms = Analysis(text[start:end]).exact()
        exact = f" {' '.join(terms.split()) if sequences else terms} "
        present = [each for each in sought if each.pattern in exact]
        possible = [each for each in sought if each.stem and each not in present and each.clue in exact]
        if possible and _worth(present + possible) > most:
            words = set(runs(text[start:end]))
            present += [each for each in possible if each.has_form_among(words, language)]
        if _worth(present) > most:
            best, most = (start, end), _worth(present)
    return best


def _worth(found: Iterable[_Sought]) -> int:
    """Scores matches by their length, since long words tend to be the rare ones."""
    return sum(len(each.terms) for each in found)


def _matches(block: str, language: str, sought: list[_Sought]) -> list[_Match]:
    parts = _UNIT.split(block)
    words, ends = parts[1::2], list(accumulate(map(len, parts)))
    units = [word.lower() if word.isascii() else _unit(word) for word in words]
    places = defaultdict(list)
    for at, unit in enumerate(units):
        places[unit].append(at)
    found = []
    for each in sought:
        length, clue = len(each.units), each.clue
        starts = {at for at in places.get(each.units[0], []) if units[at : at + length] == each.units}
        if each.stem:
            possible = [at for unit in places if clue in unit for at in places[unit] if at not in starts]
            starts.update(at for at in possible if each.stem in _stems(words[at], language))
        found += [_Match(ends[2 * at], ends[2 * (at + length) - 1], each) for at in starts]
    return sorted(found, key=attrgetter("start"))


@lru_cache(maxsize=10_000)
def _unit(word: str) -> str:
    return unaccented("".join(runs(word)))


@lru_cache(maxsize=10_000)
def _stems(word: str, language: str) -> list[str]:
    return [found for found, _ in stemmed(Analysis(word).words(), language)]


def _passage(block: str, matches: list[_Match], *, starts_text: bool) -> tuple[int, int]:
    starts = [match.start for match in matches]

    def worth(at: int) -> int:
        return _worth({match.sought for match in matches[at : bisect(starts, starts[at] + LENGTH - 2 * _LEAD)]})

    first = starts[max(range(len(starts)), key=worth)] if starts else 0
    start = max(0, first - _LEAD)
    if start or not starts_text:
        sentence = _SENTENCE_END.search(block, start, first)
        start = sentence.end() if sentence else block.find(" ", start, first) + 1 or start
    end = start + LENGTH
    if end >= len(block):
        return start, len(block)
    space = block.rfind(" ", end - _LEAD // 2, end + 1)
    return start, space if space > 0 else end


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
