"""Recognises what a server sends in place of a page: a test for bots, or a shell that only JavaScript would fill."""

import re

from crawl_ops.fetch.outcomes import Verdict
from crawl_ops.storage.records.fetching import Entry, Obstacle
from crawl_ops.web.response import Response
from crawl_ops.web.rough_html import count_in, has_any, is_plain_html, passages_in, shown_markup, title_in

_CHALLENGE_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated")
_REFUSALS = (202, 401, 403, 405, 429, 503)
_DEMAND = re.compile(
    rb"just a moment|attention required|checking (?:your browser|if the site connection is secure)"
    rb"|(?:verify(?:ing)?|confirm|prove|making sure) (?:that )?you.{1,7}re (?:a human|human|not a (?:ro)?bot)"
    rb"|are you a (?:robot|human)|robot or human|human verification|bot verification|pardon our interruption"
    rb"|(?:complete|solve) the (?:captcha|security check)|enable javascript and cookies|ddos.(?:guard|protection by)"
    rb"|unusual traffic from your|incapsula incident id|robot check"
)
_CHECKPOINT = re.compile(rb"security check(?:point)?|one more step|captcha")
_CHALLENGE_ADDRESS = re.compile(
    r"/(?:[a-z]*captcha|challenge|blocked|sorry|\.within\.website)(?:\.\w+|/|/index)?"
    r"\?(?:[^&]*&)*?(?:(?:ret\w*|redir\w*|continue|next|url)=|\w+=(?:https?|/|%2f))",
    re.IGNORECASE,
)
"""Matches an address that has both a challenge's name and a way back to the page."""
_CHALLENGE_CODE = re.compile(
    rb"_cf_chl_opt|cf-browser-verification|challenge-platform/h/./orchestrate|captcha-delivery\.com|px-captcha"
    rb"|anubis_challenge|/\.well-known/sgcaptcha|sec-if-cpt-container|_incapsula_resource\?cwudnsai"
)
_GUARD_CODE = re.compile(rb"g-recaptcha|h-captcha|cf-turnstile")
"""Matches a CAPTCHA widget, which ordinary pages and forms carry too."""
_FIELDS_FOR_VISITORS = re.compile(rb"<textarea|type=.?(?:email|password)")
_EMPTY_MOUNT = re.compile(
    rb"""<(?:app-root|(?:div|main)[^<>]{0,200}\sid=["']?(?:root|app|main-app|q-app|__next|__nuxt|___gatsby)(?![\w-]))"""
    rb"[^<>]{0,200}>\s*(?:(?:loading[^<]{0,20})?</|<[^<>]{0,200}(?:spin|loader|splash|loading(?!=)))"
)
_USUAL_EMPTY_MOUNTS = [b'id="%s"></' % name for name in (b"root", b"app", b"__next", b"__nuxt")]
"""The commonest forms of `_EMPTY_MOUNT`, quick enough to look for in every page."""
_SURROUND = re.compile(rb"<(title|nav|header|footer)[\s>].*?(?:</\1\s*>|\Z)", re.DOTALL)
_STATEMENT = re.compile(rb"<(?:p|td)(?:\s[^<>]*)?>\s*+(?!<|loading|please wait|copyright|&copy;|\xc2\xa9).", re.DOTALL)
_ASKS_FOR_SCRIPTS = re.compile(
    rb"(?:enable|requires?|turn on|t (?:work|function|run) (?:\w+ )?without) javascript"
    rb"|javascript (?:is|must be|enabled)"
)
_CONTENT = re.compile(rb"<(?:a\s|img|frame|iframe|form|video|audio|object|embed)|http-equiv=.?refresh")
_FEW_ELEMENTS, _FEW_PICTURES = 20, 2
_BARE_TEXT, _SHELL_TEXT, _CHALLENGE_TEXT = 20, 200, 600
"""The most bytes of text in a bare page, a shell and a brief challenge."""


def with_obstacle(verdict: Verdict, entry: Entry, response: Response) -> Verdict:
    """Sets the entry's `obstacle` from the response, and returns the verdict that then holds.

    Marks the entry. A challenge is a failure whatever its status, and so leaves the last good version in place.
    """
    is_still_trap = entry.obstacle == "trap" and verdict.status in ("fetched", "failed")
    found = obstacle_in(response)
    entry.obstacle = "trap" if is_still_trap and found != "challenge" else found
    return challenge_verdict(verdict, response) if entry.obstacle == "challenge" else verdict


def challenge_verdict(verdict: Verdict, response: Response) -> Verdict:
    """Returns what replaces the verdict on a challenge. It is tried again only if the server asks us to wait."""
    asks_to_wait = response.status == 429 or (verdict.is_transient and response.header("retry-after") is not None)
    return Verdict("failed", f"HTTP {response.status}: a bot challenge, not the page", is_transient=asks_to_wait)


def obstacle_in(response: Response) -> Obstacle:
    """Returns `challenge` for a test for bots, `shell` for a page that only scripts would fill, and otherwise ""."""
    if any((response.header(name) or "").lower() in ("challenge", "captcha") for name in _CHALLENGE_HEADERS):
        return "challenge"
    if response.status in (302, 303, 307) and _CHALLENGE_ADDRESS.search((response.location or "")[:2000]):
        return "challenge"
    is_refusal, body = response.status in _REFUSALS, response.body
    if not is_plain_html(response):
        return ""
    title = title_in(body)
    # Nearly every page leaves here, unread.
    if not (is_refusal or _DEMAND.search(title) or may_be_empty(body)):
        return ""
    code = body[:500_000].lower()
    if not (is_refusal or has_any(code, (b"<script", b"<form", b"<iframe")) or _DEMAND.search(title)):
        return ""
    shown = shown_markup(body)
    text = b" ".join(passages_in(shown))
    if _is_challenge(code, title, text, is_refusal):
        return "challenge"
    return "shell" if response.ok and _is_shell(code, shown, text.replace(title, b"", 1).strip()) else ""


def may_be_empty(body: bytes) -> bool:
    """Whether a page has so few links and paragraphs, or such a mount point, that it is worth a closer look."""
    elements = count_in(body, b"<a ")
    if elements <= _FEW_ELEMENTS:
        elements += count_in(body, b"<p>") + count_in(body, b"<p ")
    return elements <= _FEW_ELEMENTS or has_any(body, _USUAL_EMPTY_MOUNTS)


def _is_challenge(code: bytes, title: bytes, text: bytes, is_refusal: bool) -> bool:
    """Whether a page shows two signs of a challenge. An article may quote any one of them."""
    is_brief = len(text) <= _CHALLENGE_TEXT
    has_code = _CHALLENGE_CODE.search(code) and not _CHALLENGE_CODE.search(text)
    if not (is_refusal or is_brief or has_code or _DEMAND.search(title)):
        return False
    has_guard = _GUARD_CODE.search(code)
    if _DEMAND.fullmatch(title.rstrip(b" .!?\xe2\x80\xa6")):
        return bool(is_refusal or is_brief or has_code or has_guard)
    if is_refusal:
        return bool(has_code or _DEMAND.search(code) or (has_guard and is_brief))
    is_demanding = (_DEMAND.search(code) or _CHECKPOINT.fullmatch(title)) and not _FIELDS_FOR_VISITORS.search(code)
    is_run_by_script = _DEMAND.search(title) and (b"<script" in code or b"refresh" in code)
    return bool(
        (has_code and (is_brief or is_demanding)) or (is_brief and is_demanding and (has_guard or is_run_by_script))
    )


def own_markup(shown: bytes) -> bytes:
    """Returns a page's shown markup without its title, menus, header and footer."""
    return _SURROUND.sub(b"", shown)


def says_little(own: bytes, text: bytes) -> bool:
    """Whether a page's own markup has next to no content. A sentence about JavaScript in its `text` is none."""
    has_content = own.count(b"<img") > _FEW_PICTURES or (_STATEMENT.search(own) and b"javascript" not in text)
    return not has_content and len(b" ".join(passages_in(own))) <= _SHELL_TEXT


def _is_shell(code: bytes, shown: bytes, text: bytes) -> bool:
    if b"<script" not in code:
        return False
    if _EMPTY_MOUNT.search(shown):
        # It may be for a widget, on a page that has something to say.
        return says_little(own_markup(shown), text)
    if len(text) > _SHELL_TEXT or _CONTENT.search(shown):
        return False
    is_bare = not text or (len(text) <= _BARE_TEXT and text.startswith((b"loading", b"please wait")))
    return is_bare or bool(_ASKS_FOR_SCRIPTS.search(code if len(text) <= _BARE_TEXT else text))
