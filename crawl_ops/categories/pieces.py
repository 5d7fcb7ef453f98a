"""Finds a pretrained model's word pieces in text. Model files depend on it: a change here needs a new format version.

SentencePiece and Hugging Face's tokenizers take 0.4 and 0.9 s to load such a vocabulary, which every task would pay.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import numpy as np
from more_itertools import constrained_batches, flatten
from numpy.typing import NDArray

LONGEST = 12
"""The most characters in a piece, counting the space before one that starts a word."""

# Soft hyphens, loose accents, and the vowels that Hebrew and Arabic seldom write.
_IGNORED = re.compile("[\u00ad\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670]")
# Capitals lose Greek's accents, and the difference between Turkish's two kinds of i.
_AS_IN_CAPITALS = str.maketrans("άέήίόύώΆΈΉΊΌΎΏı", "αεηιουωαεηιουωi")  # noqa: RUF001
_MULTIPLIERS = np.array([pow(0x9E3779B97F4A7C15, n + 1, 2**64) for n in range(LONGEST)], np.uint64)
_SLOT_BITS = 3
_LETTERS_AT_ONCE = 4000
"""So that the hashes of their stretches stay in the processor's cache."""


def letters(text: str) -> str:
    """Returns text as pieces are written: in lower case, with a space for each character that is no part of a word."""
    # Normalising is slow unless it has nothing to do, and punctuation such as a no-break space gives it most to do.
    spaced = _spaced(text)
    if spaced.isascii():
        return spaced.lower()
    return _IGNORED.sub("", _spaced(unicodedata.normalize("NFKC", spaced)).casefold())


def code_points(pieces: Sequence[str]) -> NDArray[np.uint32]:
    """Returns a row of code points for each piece, padded with zeros."""
    return np.array(pieces, f"U{LONGEST}").view(np.uint32).reshape(-1, LONGEST)


class PieceFinder:
    """Looks up every stretch of a text at once, by its hash, since a step in Python for each would be too slow."""

    def __init__(self, vocabulary: str) -> None:
        """`vocabulary` has a piece on each line."""
        hashes = _hashes_of_lines(vocabulary)
        self._places = np.argsort(hashes).astype(np.int32)
        self._hashes = np.append(hashes[self._places], np.uint64(2**64 - 1))
        # Hashes with the same leading bits share a slot. Most slots are empty, which rules out most stretches.
        bits = len(hashes).bit_length() + _SLOT_BITS
        self._shift = np.uint64(64 - bits)
        slots = (hashes >> self._shift).view(np.int64)
        self._is_filled = np.zeros(2**bits, bool)
        self._is_filled[slots] = True
        # Where the hashes of each run of slots start, so that a search takes a step or two.
        sizes = np.bincount(slots >> _SLOT_BITS, minlength=2 ** (bits - _SLOT_BITS))
        self._firsts = (sizes.cumsum() - sizes).astype(np.int32)

    def find(self, texts: Sequence[str]) -> list[NDArray[np.int32]]:
        """Returns the indices of each text's pieces, in order. They may overlap, but none lies within another.

        No piece spans two words, so a word is looked up once for all the texts.
        """
        words = [letters(text).split() for text in texts]
        pieces: dict[str, bytes] = {}
        for some in constrained_batches(set(flatten(words)), _LETTERS_AT_ONCE, strict=False):
            pieces.update(zip(some, self._in_words(some), strict=True))
        return [np.frombuffer(b"".join(map(pieces.__getitem__, each)), np.int32) for each in words]

    def _in_words(self, words: Sequence[str]) -> list[bytes]:
        """Returns the indices of each word's pieces, packed."""
        codes = _codes(f" {' '.join(words)}{' ' * LONGEST}").astype(np.uint64)
        size = len(codes) - LONGEST
        # A row for each length, and a column for each start.
        hashes = np.ndarray((LONGEST, size), np.uint64, codes, strides=codes.strides * 2) * _MULTIPLIERS[:, np.newaxis]
        for shorter, longer in pairwise(hashes):
            longer += shorter
        found, entries = self._look_up(hashes.ravel())
        lengths, starts = np.divmod(found, size)
        # They come shortest first, so the longest at each start is the one that stays.
        longest, ends = np.zeros((2, size + 1), np.intp)
        longest[starts], ends[starts + 1] = entries, starts + lengths + 1
        reach = np.maximum.accumulate(ends)
        kept = np.flatnonzero(reach[1:] > reach[:-1])
        places = self._places.take(longest.take(kept))
        packed, spaces = places.tobytes(), np.flatnonzero(codes[: size + 1] == ord(" "))
        return [packed[start:end] for start, end in pairwise((kept.searchsorted(spaces) * places.itemsize).tolist())]

    def _look_up(self, hashes: NDArray[np.uint64]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
        """Returns which hashes are those of pieces, and where each is among the vocabulary's."""
        slots = (hashes >> self._shift).view(np.int64)
        likely = np.flatnonzero(self._is_filled.take(slots))
        hashes, entries = hashes[likely], self._firsts.take(slots[likely] >> _SLOT_BITS)
        behind = np.flatnonzero(self._hashes.take(entries) < hashes)
        while len(behind):
            entries[behind] += 1
            behind = behind[self._hashes.take(entries[behind]) < hashes[behind]]
        is_found = self._hashes.take(entries) == hashes
        return likely[is_found], entries[is_found]


def _hashes_of_lines(text: str) -> NDArray[np.uint64]:
    codes = _codes(f"{text}\n")
    ends = np.flatnonzero(codes == ord("\n"))
    at, hashes = np.append(0, ends[:-1] + 1), np.zeros(len(ends), np.uint64)
    for multiplier in _MULTIPLIERS:
        hashes += codes.take(at, mode="clip") * (at < ends) * multiplier
        at += 1
    return hashes


def _spaced(text: str) -> str:
    return _letter_codes().take(_codes(text), mode="clip").tobytes().decode("utf-32-le")


def _codes(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", errors="replace"), "<u4")


@cache
def _letter_codes() -> NDArray[np.uint32]:
    """For each code point up to U+FFFF: the letter that it is read as, or a space if it is no part of a word."""
    chars = map(chr, range(0x10000))
    codes = _codes("".join([c if unicodedata.category(c)[0] in "LM" or c == "\u00ad" else " " for c in chars])).copy()
    codes[list(_AS_IN_CAPITALS)] = list(_AS_IN_CAPITALS.values())
    return codes
