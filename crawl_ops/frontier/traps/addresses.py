"""What a URL's shape says: which others it is like, and whether it looks made up. It is never evidence by itself."""

import re
from collections.abc import Callable, Collection

from crawl_ops.frontier.traps.figures import CALENDAR_WORDS
from crawl_ops.web.urls import origin_of

_NAMES = "|".join(sorted(word.decode() for word in CALENDAR_WORDS))
_NUMBERS = re.compile(rf"(?:(?:\d+|\b(?:{_NAMES})\b)[-/._]*)+")
_TOKEN = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12,}")
_SEVERAL = 3
_PARAMETER = re.compile(r"[&;,|]|%2C|%7C")


def families_of(url: str) -> list[str]:
    """Returns the patterns that a URL shares with others: first its path's, and then each parameter's."""
    path, query = _parts(url)
    families = [_NUMBERS.sub("#", _TOKEN.sub("#", path.lower())) + "?" * bool(query)]
    families += dict.fromkeys(f"{_NUMBERS.sub('#', pair.partition('=')[0])}=" for pair in query.split("&")[:20] if pair)
    return families + ["repeats"] * _repeats(path) + ["token"] * bool(_TOKEN.search(path.lower()))


def section_of(url: str) -> str:
    """Returns the pattern of a URL's top folder, such as `/news/*`."""
    folder, _, rest = _parts(url)[0][1:].partition("/")
    return f"/{folder}/*" if rest else "/*"


def is_open_ended(url: str) -> bool:
    """Whether a URL could vary without end: it has a query, repeated segments or a token."""
    path, query = _parts(url)
    return bool(query or _repeats(path) or _TOKEN.search(path.lower()))


def looks_made_up(url: str, via: str, links: Callable[[], Collection[str]]) -> bool:
    """Whether a URL holds a session's token, goes round in circles, or adds a filter to `via`, which links to it.

    `links` reads its page's own links, which are seldom needed.
    """
    path, query = _parts(url)
    if _repeats(path) or _TOKEN.search(f"{path} {query}".lower()):
        return True
    folder = via.partition("?")[0].rpartition("/")[0] + "/"
    step = url.removeprefix(folder)
    if via and step != url and "/" in step and f"{url.partition('?')[0].rpartition('/')[0]}/{step}" in links():
        return True
    return adds_filter(url, via)


def adds_filter(url: str, via: str) -> bool:
    """Whether a URL has the path of `via`, which links to it, and more parameters."""
    path, query = _parts(url)
    parameters = len(_PARAMETER.findall(query))
    return bool(via) and _parts(via)[0] == path and parameters > len(_PARAMETER.findall(_parts(via)[1]))


def filters_in_path(url: str, body: bytes) -> list[str]:
    """Returns a page's path segments, if it offers several longer paths. A folder does too, so it is no proof."""
    path = _parts(url)[0].rstrip("/")
    return path.split("/")[1:] if path and body.count(f"{path}/".encode()) >= _SEVERAL else []


def _parts(url: str) -> tuple[str, str]:
    path, _, query = url[len(origin_of(url)) :].partition("?")
    return path or "/", query


def _repeats(path: str) -> bool:
    segments = [segment for segment in path.split("/") if segment and not segment.isdigit()]
    return len(segments) - len(set(segments)) >= 2
