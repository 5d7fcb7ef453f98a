"""Turns text into the terms that the index holds. A change here needs a new `schema.FORMAT`.

Every step works on a whole text at once, since a step in Python for each word would cost more than the indexing does.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import tantivy

from crawl_ops.memo import Memo
from crawl_ops.words import UNSPACED, ascii_spaced, beyond_ascii

STEMMED = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish", "fi": "finnish",
    "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese",
    "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
IGNORED = "\u00ad\u200c\u200d\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f"
"""Soft hyphens, joiners, variation selectors and the optional vowels of Hebrew and Arabic, for a character class."""
ACCENTS = "\u0300-\u036f"

_LONGEST_STEMMED = 64
_UNSPACED_RUN = re.compile(f"[{UNSPACED}][{UNSPACED}]*")
_IGNORED = re.compile(f"[{IGNORED}{ACCENTS}]")
_ACCENT = re.compile(f"[{ACCENTS}]")
_SPELT = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ħ": "h", "\u0131": "i", "й": "й"}


class Analysis:
    """A text's terms, with spaces between them."""

    def __init__(self, text: str) -> None:
        self._lowered = _lowered(text)

    def exact(self) -> str:
        """Returns the terms in order, in lower case and without accents, for matching words and phrases as typed."""
        return (self._lowered if self._lowered.isascii() else beyond_ascii(self._lowered, _EXACT)).decode()

    def words(self) -> list[bytes]:
        """Returns the runs as UTF-8, with the accents that stemmers need."""
        return self._lowered.split()


def runs(text: str) -> list[str]:
    """Returns the words in lower case, with their accents. A stretch of unspaced script counts as one word."""
    return _lowered(text).decode().split()


def is_unspaced(run: str) -> bool:
    """Says whether a run is in a script that puts no spaces between words, such as Chinese or Thai."""
    return bool(_UNSPACED_RUN.match(run))


def unaccented(text: str) -> str:
    """Removes accents from lower-case text, and spells out letters such as æ and ø."""
    return text if text.isascii() else text.translate(_UNACCENTED)


def phrase_terms(phrase: Sequence[str]) -> list[str]:
    """Returns the terms that are adjacent in the index where a page has these runs, perhaps as parts of longer ones."""
    terms = [term for run in phrase for term in _run_terms(run)]
    start = len(phrase[0]) > 1 and is_unspaced(phrase[0])
    end = len(phrase[-1]) > 1 and is_unspaced(phrase[-1])
    return terms[start : len(terms) - end]


def stem(run: str, language: str) -> str:
    """Returns what a word's forms have in common in a language, such as `de:haus`, or "" if it has no other forms."""
    language = stemmed_as(language)
    return f"{language}:{unaccented(_stemmer(language).analyze(run)[0])}" if _has_forms(run) else ""


def stemmed(words: Iterable[bytes], language: str) -> Iterator[tuple[str, str]]:
    """Yields the stem and the spelling of each word that may have other forms.

    A word with accents comes again at the end, stemmed without them, as a query may lack them.
    """
    language = stemmed_as(language)
    spellings = list(filter(_has_forms, map(bytes.decode, words)))
    spellings += [bare for word in spellings if not word.isascii() and (bare := unaccented(word)) != word]
    for found, word in zip(_stemmer(language).analyze(" ".join(spellings)), spellings, strict=True):
        # English takes an accented vowel for a consonant, and by `máy` would make every `may` a form of `mai`.
        if word.isascii() or language != "en" or word.startswith(found):
            yield f"{language}:{unaccented(found)}", word


def stemmed_as(language: str) -> str:
    """Returns the language in which a page is stemmed: its own if that has a stemmer, and otherwise English.

    Short English pages are often given no language or a rare one, and other languages borrow English terms.
    """
    return language if language in STEMMED else "en"


def _has_forms(run: str) -> bool:
    return 1 < len(run) < _LONGEST_STEMMED and not run.isdigit() and (run.isascii() or not is_unspaced(run))


def _lowered(text: str) -> bytes:
    """With spaces in place of all that is no part of a word, and around unspaced script."""
    if text.isascii():
        return ascii_spaced(text)
    return beyond_ascii(ascii_spaced(unicodedata.normalize("NFC", text)), _LOWERED_PARTS)


def _lowered_part(part: bytes) -> bytes:
    lowered = unicodedata.normalize("NFKC", part.decode()).translate(_LOWERED)
    return _UNSPACED_RUN.sub(lambda run: f" {run[0]} ", lowered).encode()


def _exact_part(part: bytes) -> bytes:
    bare = part.decode().translate(_UNACCENTED)
    return _UNSPACED_RUN.sub(lambda run: " ".join(_run_terms(run[0])), bare).encode()


def _run_terms(run: str) -> list[str]:
    if len(run) == 1 or not is_unspaced(run):
        return [unaccented(run)]
    # The lone ends let a phrase go on into digits or another script, and keep a sequence from spanning two runs.
    return [run[0], *map(str.__add__, run, run[1:]), run[-1]]


@cache
def _stemmer(language: str) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer(STEMMED[language])).build()


def _lower(code: int) -> str:
    char = chr(code)
    folded = _IGNORED.sub("", unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", char).casefold()))
    return "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in folded)


def _unaccent(code: int) -> str:
    char = chr(code)
    bare = char if char in _SPELT else unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", char)))
    return _SPELT.get(bare, bare)


_LOWERED, _UNACCENTED = Memo(_lower), Memo(_unaccent)
_LOWERED_PARTS, _EXACT = (Memo(each, most_characters=1_000_000) for each in (_lowered_part, _exact_part))
