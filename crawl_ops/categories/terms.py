"""What a model sees of a page. Model files depend on it: a change here needs a new format version."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray

from crawl_ops.categories.pieces import PieceFinder
from crawl_ops.words import words

_TEXT_READ = 3000
_TEXT_SEARCHED = 20_000
_OPENING = 250
_PARAGRAPH = 100
_TITLE_READ = 200
_STEM_LETTERS = 6
_OPENING_WORDS = 40
_HEADING_WORDS = 15
_FEWEST_WORDS = 3
_LEAST_FAMILIAR = 0.05
_LEAST_FAMILIAR_IF_FOREIGN = 0.6
_CHARACTERS_IN_PIECES, _BYTES_IN_PIECES = 1500, 3000
"""How much is read as pieces. A script that takes more bytes for a letter also says more with it, and costs more."""
_OPENING_PIECES = 60
_SAMPLES_AT_ONCE = 250
_MOST_PIECES = 0.48
"""For each byte of text. A language that the vocabulary knows takes half as many, and gibberish takes more."""


class Sample(NamedTuple):
    """A page or an example, as the classifier takes it."""

    title: str
    text: str
    """All of the page's text."""
    language: str = ""
    """ISO 639-1, or empty when it isn't known."""
    main_text: str = ""
    """The text without its menus and notices, if that is known."""


class Terms(NamedTuple):
    """A sample's distinct terms, each as its index in the vocabulary and its count."""

    places: NDArray[np.integer]
    """An index just past the vocabulary's end stands for a term that is not in it."""
    counts: NDArray[np.float32]
    is_readable: bool
    """False for a text that is too short or too unfamiliar to be judged."""


class StemReader:
    """Reads a page as the stems of its words, for a model that knows only those of its examples."""

    def __init__(self, vocabulary: str, languages: Sequence[str]) -> None:
        self._places = {term: place for place, term in enumerate(vocabulary.split("\n"))}
        self._languages = languages

    def read(self, samples: Iterable[Sample]) -> Iterator[Terms]:
        """Yields the terms of each sample's title and whole text."""
        return map(self._terms, samples)

    def _terms(self, sample: Sample) -> Terms:
        found = stems(sample)
        counts = term_counts(found)
        places = np.fromiter(map(self._places.get, counts, repeat(len(self._places))), np.intp, len(counts))
        # The terms for the very first words come last.
        is_readable = len(found) >= _FEWEST_WORDS and self._is_familiar(places[: len(set(found))], sample.language)
        return Terms(places, np.fromiter(counts.values(), np.float32, len(counts)), is_readable)

    def _is_familiar(self, places: NDArray[np.intp], language: str) -> bool:
        """Short pages and lists are often taken for another language, so familiar words overrule the identifier."""
        is_foreign = language and self._languages and language not in self._languages
        familiar = int(np.count_nonzero(places < len(self._places))) / len(places)
        return familiar >= (_LEAST_FAMILIAR_IF_FOREIGN if is_foreign else _LEAST_FAMILIAR)


class PieceReader:
    """Reads a page as the word pieces of a pretrained model, whatever its language."""

    def __init__(self, vocabulary: str) -> None:
        self.finder = PieceFinder(vocabulary)

    def read(self, samples: Iterable[Sample]) -> Iterator[Terms]:
        """Yields the terms of each sample's title and main text. The first ones count three times."""
        for texts in chunked(map(_read_as_pieces, samples), _SAMPLES_AT_ONCE):
            for text, found in zip(texts, self.finder.find(texts), strict=True):
                opening = found[:_OPENING_PIECES]
                places, counts = np.unique(np.concatenate([found, opening, opening]), return_counts=True)
                is_readable = _FEWEST_WORDS <= len(found) < len(text.encode()) * _MOST_PIECES
                yield Terms(places, counts.astype(np.float32), is_readable)


def _read_as_pieces(sample: Sample) -> str:
    text = sample.main_text[:_CHARACTERS_IN_PIECES] or _part_read(sample.text, _CHARACTERS_IN_PIECES)
    encoded = f"{sample.title[:_TITLE_READ]} {text}"[:_CHARACTERS_IN_PIECES].encode(errors="replace")
    return encoded[:_BYTES_IN_PIECES].decode(errors="ignore")


def shortened(sample: Sample) -> Sample:
    """Cuts a sample down to the part that a model may read."""
    title, text, language, main_text = sample
    return Sample(title[:_TITLE_READ], _part_read(text), language, main_text[:_CHARACTERS_IN_PIECES])


def stems(sample: Sample) -> list[str]:
    """Returns a sample's words cut short: a crude stemmer, but one that serves many languages and never changes."""
    return [word[:_STEM_LETTERS] for word in words(f"{sample.title[:_TITLE_READ]} {_part_read(sample.text)}")]


def term_counts(stems: list[str]) -> Counter[str]:
    """Counts a page's terms.

    A page says what it is in its title and first lines, so those count three times, and the very first words are also
    terms of their own.
    """
    return Counter(stems + stems[:_OPENING_WORDS] * 2 + [f"^{stem}" for stem in stems[:_HEADING_WORDS]])


def _part_read(text: str, most: int = _TEXT_READ) -> str:
    """Of a long page that is the opening, then paragraphs before shorter lines, since menus alone could fill it."""
    if len(text) <= most:
        return text
    rest_of_line, *lines = text[_OPENING:_TEXT_SEARCHED].split("\n")
    read = "\n".join([text[:_OPENING] + rest_of_line, *[line for line in lines if len(line) >= _PARAGRAPH]])
    if len(read) < most:
        read = "\n".join([read, *[line for line in lines if len(line) < _PARAGRAPH]])
    return read[:most]
