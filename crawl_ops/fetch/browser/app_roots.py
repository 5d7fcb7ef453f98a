"""Recognises the shell of a framework's app that has menus, a footer or a cookie notice around its empty root."""

import re

from crawl_ops.fetch.obstacles import says_little
from crawl_ops.web.rough_html import has_any

_ROOT_SIGN = re.compile(rb"""id=["']?(?:root|app|q-app|__next|__nuxt|___gatsby|svelte)["'\s>]""")
_OTHER_SIGNS = (b"<app-root", b"__sveltekit", b'/config/environment"', b"BAILOUT_TO_CLIENT", b"></main>")
"""Of Angular, SvelteKit, Ember, Next's app router, and any app that fills a layout."""
_NAMES = ("header", "footer", "nav", "menu", "cookie", "consent", "gdpr")
_SURROUND = ", ".join(
    [
        "title, nav, header, footer, aside, dialog",
        *(f"[role={role}]" for role in ("navigation", "banner", "contentinfo", "dialog", "alertdialog")),
        *(f"div[{attribute}*={name}]" for attribute in ("id", "class") for name in _NAMES),
    ]
)
_NOTICE_LENGTH, _FEW_LINKS = 500, 5
_MOST_MARKUP = 60_000
"""No shell has more, and the time to build a tree can be quadratic in it."""


def has_app_root(body: bytes) -> bool:
    """Whether a page has the element that a framework fills, or another of its marks."""
    return _ROOT_SIGN.search(body) is not None or has_any(body, _OTHER_SIGNS)


def has_only_surround(shown: bytes) -> bool:
    """Whether a page's shown markup says next to nothing outside its menus, header, footer and cookie notice."""
    if len(shown) > _MOST_MARKUP:
        return False
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(shown.decode(errors="replace"))
    # Inner ones first, so that none is used after its parent has gone.
    for node in reversed(list(dict.fromkeys(tree.css(_SURROUND)))):
        # A wrapper may be named for the header that it holds beside the content.
        if node.tag != "div" or not node.css_first("main, article, h1"):
            node.decompose()
    for node in tree.css("p"):
        if len(text := node.text()) <= _NOTICE_LENGTH and "cookie" in text:
            node.decompose(recursive=False)
    own = (tree.html or "").encode()
    return own.count(b"<a ") <= _FEW_LINKS and says_little(own, own)
