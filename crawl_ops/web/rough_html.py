"""A rough look at HTML as bytes, for what fetch must decide at once. It builds no tree, and takes linear time."""

import re
from collections.abc import Iterable

import stringzilla

from crawl_ops.web.response import Response

_MOST_BYTES = 1_000_000
_TITLE = re.compile(rb"<title[^<>]{0,200}>([^<]{0,300})", re.IGNORECASE)
_UNSEEN = re.compile(
    rb"<(?:!--.*?(?:-->|\Z)|(script|style|noscript|template|svg)(?=[\s>])(?![^<>]*/>).*?(?:</\1\s*>|\Z))", re.DOTALL
)
_TAG = re.compile(rb"<[^<>]*>")
_HTML_TAG = re.compile(rb"<(?:!doctype html|html|head|body)\b", re.IGNORECASE)


def is_plain_html(response: Response) -> bool:
    """Whether a response is HTML that can be searched as bytes, which that in UTF-16 cannot."""
    start, media_type = response.body[:1000], response.media_type
    is_html = media_type in ("text/html", "application/xhtml+xml") if media_type else _HTML_TAG.search(start)
    return bool(is_html) and b"\0" not in start


def count_in(body: bytes, sign: bytes) -> int:
    """Does as `bytes.count`, with SIMD. Every page is searched for some twenty signs."""
    return int(stringzilla.count(body, sign))


def has_any(body: bytes, signs: Iterable[bytes]) -> bool:
    """Whether a page has any of these signs."""
    return any(stringzilla.contains(body, sign) for sign in signs)


def title_in(body: bytes) -> bytes:
    """Returns a page's title in lower case, or nothing if there is none near its start."""
    return match[1].strip().lower() if (match := _TITLE.search(body, 0, 20_000)) else b""


def shown_markup(body: bytes) -> bytes:
    """Returns a page's markup in lower case, without comments, scripts, styles and other unseen elements."""
    return _UNSEEN.sub(b"", body.lower())[:_MOST_BYTES]


def passages_in(markup: bytes) -> list[bytes]:
    """Returns the stretches of text between the tags."""
    return list(filter(None, map(bytes.strip, _TAG.split(markup))))
