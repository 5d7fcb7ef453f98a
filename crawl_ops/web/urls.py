"""The normal form of a URL: one spelling for each address, and no two addresses merged."""

import re
import string
from collections.abc import Callable
from functools import lru_cache

from ada_url import join_url

from crawl_ops.errors import InputError
from crawl_ops.text import printable
from crawl_ops.web.routes import route_in

MAX_LENGTH = 8000
"""What RFC 9110 asks every server to accept."""

_LONGEST_REMEMBERED = 300
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_ESCAPE_OR_UNSAFE = re.compile(r"%([0-9A-Fa-f]{2})|[^A-Za-z0-9._~:/?@!$&'()*+,;=\[\]-]")
_PARTS = re.compile(r"(https?|ftp)://([^/]*)([^?#]*)\??([^#]*)")
_PLAIN = re.compile(
    r"https?://(?:(?!xn--)[a-z0-9-]++\.)*+(?!xn--)[a-z][a-z0-9-]*+(?:/(?!\.)[\w.~!$&()*+,=:@-]++)*+/?", re.ASCII
)
"""The usual address, which needs no parser: a name in lower case, and a path with nothing to escape or resolve."""
_HOST = re.compile(r"[a-z]+://(\[[^\]]*\]|[^/:]*)")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_TYPED_HOST = re.compile(
    r"(?:[^\s/?#@:]+\.(?:[^\W\d_]{2,}|xn--[\w-]+)\.?|\d+\.\d+\.\d+\.\d+|\[[0-9a-f:.]+\]|localhost|[a-z][\w-]*(?=:\d))"
    r"(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_DOUBLED_SLASH = re.compile(r"(?:(?:https?:)?//)?+[^?#]*?//")
_SESSION_IN_PATH = re.compile(r";(?:jsessionid|phpsessid)=[^/;]*", re.IGNORECASE)
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|[gdy]clid|[gw]braid|gad_source|srsltid|fbclid|msclkid|t[tw]clid|igshid|mc_[ce]id|mkt_tok|_g[al]"
    r"|_hs(?:enc|mi)|jsessionid|phpsessid|aspsessionid\w*|cfid|cftoken|oscsid|zenid)(?:=|$)"
    # These names also select content (a conference session, a story), so they go only with a token for a value.
    r"|(?:sid|sessid|session_?id)=(?=[a-z]*\d)(?=\d*[a-z])[a-z0-9]{16,}$"
    # What redaction leaves of a session's id.
    r"|\w*(?:sid|sess)\w*=\*{8,}$",
    re.IGNORECASE,
)


class InvalidUrl(ValueError):
    """A text is not a URL that can be crawled. The message says why."""


def normalize(url: str, base: str = "about:blank") -> str:
    """Returns a URL in normal form, resolved against `base`, with no session id or tracking parameter.

    A fragment is kept only if it is a route.
    Raises InvalidUrl if it is malformed or too long, holds a login, or is not http, https or ftp.
    """
    if len(url) < MAX_LENGTH and base == "about:blank" and _PLAIN.fullmatch(url):
        return url if url.count("/") > 2 else f"{url}/"
    normal = _rewrite(parsed := _parse(url, base))
    if (route := route_in(parsed)) and not is_ftp(normal):
        normal += "#" + _ESCAPE_OR_UNSAFE.sub(_escape, route[1:])
    if len(normal) > MAX_LENGTH:
        raise InvalidUrl(f"longer than {MAX_LENGTH:,} characters")
    return normal


def requested_form(url: str, base: str) -> str:
    """Does as `normalize`, but keeps any session id, which the steps of a login need. Never store the result."""
    normal, parsed = normalize(url, base), _parse(url, base).partition("#")[0]
    is_cut = parsed.count("=") > normal.count("=") and parsed.startswith(f"{origin_of(normal)}/")
    return parsed if is_cut else normal


def spelling_of(reference: str, base: str = "about:blank") -> str:
    """Returns a web address in normal form but for the doubled slashes in its path, or "" if it has none.

    Most servers merge such slashes, as the normal form does. A few serve a page only with them.
    """
    if not (_has_doubled_slash(reference) or _has_doubled_slash(base)):
        return ""
    try:
        normal, spelling = normalize(reference, base), _rewrite(_parse(reference, base), merges_slashes=False)
        is_same_page = len(spelling) <= MAX_LENGTH and normalize(spelling) == normal
    except InvalidUrl:
        return ""
    return spelling if is_same_page and spelling != normal and not is_ftp(normal) else ""


def _resolved(reference: str, base: str) -> str:
    try:
        return normalize(reference, base)
    except InvalidUrl:
        return ""


def resolver(page: str, join: Callable[[str, str], str] = _resolved) -> Callable[[str], str]:
    """Gives the normal forms of a page's references, or "" for one that has none.

    A site's pages share most of their links, so each is resolved against as little of the page's URL as it depends on,
    and remembered. `join`, which takes a reference and a base, may give another form than the normal one.
    """
    parts = _PARTS.match(page)
    root = f"{parts[1]}://{parts[2]}/" if parts else page
    folder = root + parts[3][1 : parts[3].rfind("/") + 1] if parts else page

    def resolve(reference: str) -> str:
        if not reference.strip():
            return ""
        if reference.startswith(("/", "http://", "https://")):
            base = root if reference[0] == "/" else "about:blank"
        else:
            base = folder if reference[0] not in "?#" and reference[0] > " " and ":" not in reference else page
        is_short = len(reference) + len(base) <= _LONGEST_REMEMBERED
        return _remembered(join, reference, base) if is_short else join(reference, base)

    return resolve


@lru_cache(maxsize=30_000)
def _remembered(join: Callable[[str, str], str], reference: str, base: str) -> str:
    return join(reference, base)


def normalize_typed(text: str) -> str:
    """Returns the normal form of an address as a person writes it, perhaps with no scheme. Raises InvalidUrl."""
    return normalize(with_scheme(text))


def with_scheme(text: str) -> str:
    """Returns a typed address as an absolute URL. Raises InvalidUrl if it starts with no scheme or host."""
    text = text.strip()
    if text.startswith(("http://", "https://")) or _SCHEME.match(text):
        return text
    text = text.removeprefix("//")
    if not _TYPED_HOST.match(text):
        raise InvalidUrl("not a URL")
    return f"http://{text}"


def given_url(field: str, text: str) -> str:
    """Returns the normal form of an address that a user gave. Raises InputError, naming `field`, if it has none."""
    try:
        return normalize_typed(text)
    except InvalidUrl as error:
        raise InputError(f"{field}: {error}: {printable(without_password(text))}") from None


def host_of(url: str) -> str:
    """Returns the host name, without the port, of a URL in normal form or of an origin."""
    match = _HOST.match(url)
    assert match, url
    return match[1]


def origin_of(url: str) -> str:
    """Returns the scheme, host and port of a URL in normal form, as in `https://example.org:8443`."""
    return url[: url.index("/", url.index(":") + len("://"))]


def is_ftp(url: str) -> bool:
    """Whether a URL in normal form has the scheme `ftp`."""
    return url.startswith("ftp:")


def without_password(text: str) -> str:
    """Returns a text with each `user:password@` replaced by `***@`, so that it can be shown."""
    return re.sub(r"(^|//)[^/\s:]*:[^/\s]*@", r"\1***@", text)


def _has_doubled_slash(reference: str) -> bool:
    """The search spares nearly all addresses the pattern, which is slow."""
    past_scheme = len("http://") if reference.startswith(("http://", "https://")) else 0
    return reference.find("//", past_scheme) >= 0 and bool(_DOUBLED_SLASH.match(reference))


def _parse(url: str, base: str) -> str:
    try:
        return join_url(base, url)
    except ValueError:
        raise InvalidUrl("not a URL") from None


def _rewrite(parsed: str, merges_slashes: bool = True) -> str:
    parts = _PARTS.match(parsed)
    if not parts:
        raise InvalidUrl(f"the scheme {parsed.partition(':')[0][:20]}: is not http, https or ftp")
    scheme, authority, path, query = parts.groups()
    if "@" in authority:
        raise InvalidUrl(
            "it holds a user name or password, which would be stored with the crawl (see fetch.credentials)"
        )
    if authority.endswith(".") or ".:" in authority:
        authority = re.sub(r"(?<!\.)\.++(?=:\d+$|$)", "", authority)
        if authority[:1] in ("", ":"):
            raise InvalidUrl("no host name")
    path = _ESCAPE_OR_UNSAFE.sub(_escape, path)
    if ";" in path:
        path = _SESSION_IN_PATH.sub("", path)
    if merges_slashes and "//" in path:
        path = re.sub("//+", "/", path)
    if query:
        parameters = _ESCAPE_OR_UNSAFE.sub(_escape, query).split("&")
        query = "&".join(parameter for parameter in parameters if not _NOISE_PARAMETER.match(parameter))
    rewritten = f"{scheme}://{authority}{path}?{query}" if query else f"{scheme}://{authority}{path}"
    # A removal can uncover more, such as the dot segment in `/..;jsessionid=1`.
    return rewritten if rewritten == parts[0] else _rewrite(_parse(rewritten, "about:blank"), merges_slashes)


def _escape(match: re.Match[str]) -> str:
    if match[1] is None:
        return f"%{ord(match[0]):02X}"
    char = chr(int(match[1], 16))
    return char if char in _UNRESERVED else match[0].upper()
