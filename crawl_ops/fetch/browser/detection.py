"""Tells from a page's bytes whether its scripts must run before it can be read. Most pages cost a few searches."""

import re

from crawl_ops.fetch.browser.app_roots import has_app_root, has_only_surround
from crawl_ops.fetch.obstacles import may_be_empty, own_markup, says_little
from crawl_ops.web.response import Response
from crawl_ops.web.rough_html import count_in, has_any, is_plain_html, passages_in, shown_markup

_BINDING = re.compile(
    rb"\s(?:data-)?(?:ng-(?:app|controller|repeat|bind|view)|ui-view|v-(?:cloak|for|if|text|html)|x-(?:for|text|html))"
    rb'[\s=>]|\sdata-bind=["\'](?:foreach|text|html)|<(?:router|ng|ui)-view'
)
_BINDING_SIGNS = (b"ng-app", b" v-text=", b" v-html=", b" x-data", b" data-bind=", b"<router-view")
_QUOTED = re.compile(rb"<(pre|code|textarea|kbd|samp|tt|xmp)[\s>].*?(?:</\1\s*>|\Z)", re.DOTALL)
_PLACEHOLDER = re.compile(rb"\{\{[^{}<>]{1,200}\}\}")
_EMPTY_BOUND = re.compile(
    rb"\s(?:(?:data-)?(?:ng-(?:bind|view)|ui-view)|[vx]-(?:text|html)|data-bind=.(?:text|html))[^<>]{0,300}>\s*</"
    rb"|<(?:router|ng|ui)-view[^<>]{0,200}>\s*</"
)
_EMPTY_PLACE = re.compile(
    rb"<(?:main|article|[a-z]+-[a-z-]+|(?:div|section|ul|ol|tbody|table)(?=[^<>]{0,200}\sid=))(?:\s[^<>]{0,300})?>"
    rb"\s*(?:<(?:p|div|span)[^<>]{0,200}>\s*)?</|>\s*(?:loading|please wait)[^<]{0,30}<"
)
_USUAL_EMPTY_PLACES = (b"></main>", b">Loading")
_RUNNING_SCRIPT = re.compile(rb"<script(?![^<>]{0,200}type=.?(?:application/(?:ld\+)?json|text/(?:x-|template)))", re.I)
_WRITES_THE_PAGE = re.compile(rb"document\.write\((?!unescape|.<scr)|\.innerHTML\s*\+?=")
_FEW_LINKS, _FEW_PARAGRAPHS, _MOST_BRACES = 5, 8, 50
_START_BYTES, _LARGEST_SHELL = 30_000, 150_000
_SHELL_PARAGRAPHS = 15
_TEXT_PER_GAP = 4000
"""A page with more text than this for each placeholder is whole, but for a widget."""
_PLACEHOLDER_SHARE = 20
"""Without a framework's marks, one passage in this many must be a placeholder. Manuals quote a few."""


def needs_scripts(response: Response) -> bool:
    """Whether a page is a template left unfilled, or has little but an empty place for its content.

    `obstacle_in` finds the plainer shells, which are never worth keeping as they are.
    """
    body = response.body
    # Marks of an app stand near the top, so a long page costs no more than a short one.
    start = body[:_START_BYTES]
    has_bindings = (has_any(body, [b"{{"]) and _has_braces_in_text(body)) or has_any(start, _BINDING_SIGNS)
    has_empty_place = has_any(start, _USUAL_EMPTY_PLACES)
    is_small = has_empty_place or (count_in(start, b"</p>") <= _FEW_PARAGRAPHS and may_be_empty(body))
    is_app = len(body) <= _LARGEST_SHELL and count_in(body, b"</p>") <= _SHELL_PARAGRAPHS and has_app_root(body)
    if not (has_bindings or is_small or is_app) or not is_plain_html(response) or not _RUNNING_SCRIPT.search(body):
        return False
    shown = shown_markup(body)
    if has_bindings and _is_unfilled(_QUOTED.sub(b"", shown)):
        return True
    if is_app and has_only_surround(shown):
        return True
    own = own_markup(shown)
    is_empty = is_small and own.count(b"<a ") <= _FEW_LINKS and says_little(own, own)
    return is_empty and bool(_EMPTY_PLACE.search(own) or _WRITES_THE_PAGE.search(body))


def has_own_content(response: Response) -> bool:
    """Whether a page has something to say before its scripts have run."""
    own = own_markup(shown := shown_markup(response.body))
    return not (says_little(own, own) or has_only_surround(shown))


def _has_braces_in_text(body: bytes) -> bool:
    """Most pages that have `{{` have it in a script, which this finds out without reading the whole page."""
    start = 0
    for _ in range(_MOST_BRACES):
        if (found := body.find(b"{{", start)) < 0:
            return False
        if body.rfind(b"<script", start, found) <= body.rfind(b"</script", start, found):
            return True
        if (start := body.find(b"</script", found)) < 0:
            return False
    return True


def _is_unfilled(markup: bytes) -> bool:
    passages = passages_in(markup)
    unfilled = [passage for passage in passages if _PLACEHOLDER.search(passage)]
    if _BINDING.search(markup):
        gaps = len(unfilled) or bool(_EMPTY_BOUND.search(markup))
        return gaps > 0 and gaps * _TEXT_PER_GAP >= sum(map(len, passages))
    # A sentence about a placeholder has more words than that.
    bare = sum(len(_PLACEHOLDER.sub(b"", passage).split()) <= 3 for passage in unfilled)
    return bare * _PLACEHOLDER_SHARE >= max(1, len(passages))
