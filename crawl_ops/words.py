"""Splits text into words, also in scripts that put no spaces between them."""

import re
import unicodedata
from collections.abc import Mapping

from crawl_ops.memo import Memo

UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Myanmar, Khmer
    "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003134f"  # Kana, Han
    "\uac00-\ud7a3"  # Korean has spaces, but joins its particles to the words.
)
"""The scripts that put no spaces between words, as ranges for a regular expression's character class."""
# `\w` leaves out combining marks, with which the scripts of India write their vowels.
_NO_LETTERS = re.compile(rf"([{UNSPACED}]+)|_|[^\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]")
_ASCII_SPACED = bytes(code if code > 127 or chr(code).isalnum() else 32 for code in range(256)).lower()
_ONLY_BEYOND_ASCII = bytes(code if code > 127 else 32 for code in range(256))
_MASKED = bytes(min(code, 128) for code in range(256))
_MASK = re.compile(rb"\x80\x80*")


def words(text: str) -> list[str]:
    """Returns a text's words in lower case. A run of unspaced script gives its overlapping pairs of characters."""
    return spaced_words(text).decode().split()


def spaced_words(text: str) -> bytes:
    """Returns the same words as `words`, as UTF-8 with spaces between them."""
    if text.isascii():
        return ascii_spaced(text)
    return beyond_ascii(ascii_spaced(unicodedata.normalize("NFC", text)), _SPACED)


def ascii_spaced(text: str) -> bytes:
    """Encodes text as UTF-8, with ASCII letters in lower case and a space for other ASCII characters but digits."""
    return text.encode(errors="replace").translate(_ASCII_SPACED)


def beyond_ascii(text: bytes, replacements: Mapping[bytes, bytes]) -> bytes:
    """Replaces each stretch of non-ASCII bytes in what `ascii_spaced` returned by its entry in `replacements`.

    Most texts have few such stretches, and the same ones again and again, so a `Memo` suits.
    """
    # A pattern that starts with one fixed byte is searched for many times faster than a range of them.
    template = _MASK.sub(b"%s", text.translate(_MASKED))
    return template % tuple(map(replacements.__getitem__, text.translate(_ONLY_BEYOND_ASCII).split()))


def _spaced(stretch: bytes) -> bytes:
    """It may be part of a word that goes on in ASCII."""
    folded = unicodedata.normalize("NFKC", stretch.decode()).casefold()
    return _NO_LETTERS.sub(_paired, folded).encode()


def _paired(match: re.Match[str]) -> str:
    run = match[1] or ""
    return " ".join(["", *(map(str.__add__, run, run[1:]) if len(run) > 1 else run), ""]) or " "


_SPACED = Memo(_spaced, most_characters=1_000_000)
