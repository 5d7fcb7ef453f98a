"""What a page says, less what a program could make up from its address or from a calendar."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from crawl_ops.frontier.traps.figures import CALENDAR_WORDS, figures_in
from crawl_ops.web.rough_html import count_in, passages_in, shown_markup, title_in
from crawl_ops.web.urls import origin_of

_WORD = re.compile(rb"[a-z0-9]+|[\x80-\xff]+")
_SENTENCE_BYTES = 60
_ENOUGH_OF_A_SENTENCE = 400
_MEDIA = re.compile(rb"<(?:img|video|audio|source|iframe|embed)\s[^<>]{0,1000}")
_COUNTER = re.compile(rb"""\s(?:width|height)=["']?[01](?:px)?(?![\w%.])""")
_SOURCE = re.compile(rb"""src=["']?([^"'\s?;]{1,300})([^"'\s]{0,300})""")
_NAMING_PARAMETER = re.compile(rb"[?&;_]id=\d+\b|=[^&=]+\.(?:jpe?g|png|gif|webp|avif)\b")
"""Any other may be there only to get past a cache."""
_LINK = re.compile(rb"""<a\s[^<>]{0,500}?href=["']?([^"'\s>#]{1,2000})""")
_LONG_WORD = re.compile(rb"[a-z0-9]{8,}")
_LISTING = (b"index of ", b"directory listing for ")


class Fingerprint(NamedTuple):
    """The words and numbers by which a page is told from the others of its host."""

    sayings: set[bytes]
    """Its sentences and media, and the single words of labels, which filters put together in endless ways."""
    find_figures: Callable[[], list[bytes]]
    """Returns its own numbers and codes, in order. That is slow, and a page with new words has no need of it."""


def outline_of(url: str, body: bytes) -> bytes:
    """Returns a page's number of tags and its title's words: cheap, and soon repeated by pages from one template."""
    return b"%d %s" % (count_in(body, b"<"), b" ".join(_own_words(title_in(body), _echo(url))))


def is_folder_listing(body: bytes) -> bool:
    """Whether a page's title is that of a web server's directory listing."""
    return title_in(body).startswith(_LISTING)


def fingerprint_of(url: str, body: bytes) -> Fingerprint:
    """Returns what a page says, leaving out dates, session ids and the words of its own URL."""
    markup = shown_markup(body)
    session = _in_every_link(url, markup)
    echo = _echo(url) | session
    passages = set(passages_in(markup))
    labels = b" ".join(passage for passage in passages if len(passage) < _SENTENCE_BYTES)
    sayings = {*_own_words(labels, echo), *_media(markup, session)}
    for passage in passages:
        if len(passage) >= _SENTENCE_BYTES:
            sayings.add(b" ".join(_own_words(_ends(passage), echo)))
    return Fingerprint(sayings, partial(figures_in, markup, echo))


def _media(markup: bytes, session: set[bytes]) -> Iterator[bytes]:
    for tag in _MEDIA.findall(markup):
        for path, query in () if _COUNTER.search(tag) else _SOURCE.findall(tag):
            name = path + b"".join(_NAMING_PARAMETER.findall(query))
            yield _LONG_WORD.sub(lambda word: b"" if word[0] in session else word[0], name) if session else name


def _in_every_link(url: str, markup: bytes) -> set[bytes]:
    """A session's id is in all of a page's links to its own site, and so tells nothing of the page."""
    origin, shared, links = origin_of(url).encode(), set[bytes](), 0
    for found in _LINK.finditer(markup):
        link = found[1].removeprefix(origin)
        if b":" in link.partition(b"/")[0] or link.startswith(b"//"):
            continue
        words, links = set(_LONG_WORD.findall(link)), links + 1
        if not (shared := shared & words if links > 1 else words):
            break
    return shared if links > 1 else set()


def _ends(passage: bytes) -> bytes:
    """Whole words from each end tell long passages apart."""
    if len(passage) <= 2 * _ENOUGH_OF_A_SENTENCE:
        return passage
    start, end = passage[:_ENOUGH_OF_A_SENTENCE], passage[-_ENOUGH_OF_A_SENTENCE:]
    return b"%s %s" % (start.rpartition(b" ")[0] or start, end.partition(b" ")[2] or end)


def _echo(url: str) -> frozenset[bytes]:
    return CALENDAR_WORDS.union(_WORD.findall(url.lower().encode()), _WORD.findall(unquote_to_bytes(url).lower()))


def _own_words(text: bytes, echo: frozenset[bytes]) -> list[bytes]:
    return [word for word in _WORD.findall(text) if word not in echo and (word.isalpha() or not word.isascii())]
