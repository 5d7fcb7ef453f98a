"""Tells from an element's class and id what it is for."""

import re
from functools import lru_cache
from typing import Literal

Purpose = Literal[
    "",
    "sign",
    "icon",
    "decoration",
    "spoken",
    "hidden",
    "struck",
    "panel",
    "note",
    "furniture",
    "menu",
    "aside",
    "comments",
    "reviews",
    "body",
]
"""
- `sign` is no text unless it has words: line numbers, and the anchors of headings.
- `icon` may stand for yes or no.
- `decoration` is never text.
- `spoken` is shown only to screen readers.
- `panel` can be opened, though it may be hidden now.
- `furniture` is no content, unless it holds most of the page.
- `menu` is no content if much of it is links.
- `aside` and `comments` are no part of a story, though they may be of other pages.
- `reviews` are no part of a product's page.
- `body` is named as the text of a story.
"""

_PLACE = (
    r"(?:site|page|main|global|top|bottom|left|right|side|primary|secondary|mobile|desktop|js|bar|banner|notice|wrap"
    r"|wrapper|container|inner|outer|area|box|block|section|links?|buttons?|icons?|widgets?|list|col|column|\d+)"
)


def _whole(kinds: str) -> re.Pattern[str]:
    """Matches a name that says nothing but one of these kinds, and where it is."""
    return re.compile(rf"(?:[a-z]-)?(?:{_PLACE}-*){{0,3}}(?:{kinds})(?:-*(?:{kinds}|{_PLACE})){{0,4}}")


def _word(kinds: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^|-)(?:{kinds})(?:-|$)")


_SIGN = re.compile(
    r"headerlink|hash-link|header-anchor|anchorjs-link|permalink|pilcrow"
    r"|lineno(?:s|div)?|gutter|line-?number|line-numbers-(?:rows|wrapper)|lnt?|blob-num|hljs-ln-numbers|crayon-nums"
)
_DECORATION = re.compile(
    r"mw-editsection|viewcode-link|katex-html|math-?jax-preview|material-(?:icons|symbols).*|copybtn"
    r"|copy-(?:button|code).*"
)
_ICON = re.compile(r"(?:fa|bi|icon|glyphicon)-(?:check|tick|times|xmark|cross)(?:-\w+)?|material-(?:icons|symbols).*")
_SPOKEN = re.compile(r"sr-only|(?:u-|a-)?(?:visually-?hidden|offscreen)|screen-reader(?:-text|-only)?|show-for-sr")
_HIDING = frozenset({"hidden", "hide", "d-none", "is-hidden"})
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table)")
_STRUCK = re.compile(r"line-through|strike(?:-?through|out)?|text-(?:decoration-line-through|strike)")
_NOTE = _word(r"admonition|note|warning|tip|caution|important|callout|footnotes?|topic|infobox")
_PANEL = _word(r"tabs?|tabpanel|pane|panel|accordion|collapse|collapsible|answer|faq|spoiler|toggle|expand\w*|details")
_FURNITURE = _whole(
    r"nav(?:bar|igation|header|footer)?|docnav|footer|sidebar|masthead|topbar|toolbar|copyright|cookies?|consent|social"
    r"|share|sharing|skip|newsletter|signup|subscribe|promo|sponsored|advert(?:isement|ising)?|ads?|modal|popup"
    r"|related|pagination|pager|langs?|switcher|offcanvas|drawer|filters?|facets?|tooltip|popover"
)
_SURELY_FURNITURE = re.compile(
    r"breadcrumb|cookie-?(?:banner|bar|notice|consent|law|policy|popup|settings|message)|onetrust|cookiebot"
    r"|gdpr(?:-(?:banner|bar|notice|consent|popup)|$)"
    r"|newsletter|mailchimp|social-(?:share|media|links|icons)|share-?(?:buttons?|bar|this|tools|links|icons|daddy)"
    r"|addtoany|addthis|related-?(?:posts?|articles?|stories|products?|content|news|items)|(?:post|product)s?-related"
    r"|recently-viewed|(?:product|you)-?recommend|also-(?:like|bought|viewed)|(?:cross|up)-?sells?|outbrain|taboola"
    r"|mini-?cart|cart-(?:drawer|notification|popup)|announcement-bar|skip-(?:link|to)|back-to-top|(?:^|-)ad-(?:slot|unit)"
    r"|adsbygoogle|comment-(?:form|respond)|^respond$|mega-?menu|site-(?:header|footer)|pagination$|(?:^|-)modal$"
    r"|^(?:message-|post-|user-)?signature$|postprofile|user-(?:extras|stats|title|banner)|reactions?-?bar|action-?bar"
    r"|post-(?:buttons|controls|menu|actions)|(?:product|collection|search)-(?:filters?|facets?)|facets?-(?:wrapper|container)"
    r"|slick-cloned|slide-duplicate|fly-?out"
)
_MENU = re.compile(
    r"(?:^|-)(?:nav|footer|social|share|sharing|promo|ads?|widget|toolbar|related|tags|dropdown|filters?|facets?"
    r"|pager|popup|modal|drawer|banner|actions)(?:-|$)|menu|sidebar|nav(?:bar|igation)|(?:nav|footer)$|^(?:\w+-)?header$"
)
_ASIDE = re.compile(
    r"(?:^|-)(?:author|bio|byline|meta|tags|share|sharing|social|related|recommended|popular|trending|promo|cta|subscribe"
    r"|subscription|signup|sidebar|advert\w*|ads?|sponsor\w*|teaser|more-\w+|read-(?:more|next)|credit|footer"
    r"|newsletter|disclaimer|disclosure|toc|table-of-contents)(?:-|$)"
)
_COMMENTS = re.compile(r"(?:^|-)(?:comments?|commentlist|disqus|replies)(?:-|$)")
_REVIEWS = _word(r"reviews|review-(?:list|widget|section)|yotpo|jdgm-rev-widg")
_BODY = re.compile(r"(?:^|-)(?:entry|post|article|story|blog)-*(?:body|content|text)$|^articlebody$")
_STATE = re.compile(
    r"(?:^|-)(?:no|not|has|with|without|is|show|hide|enabled?)-|^(?:tag|category|format|type|elementor-widget)\b|[:\[]"
)
"""As in `has-sidebar`, or a class for each of a post's tags."""
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_+")
_NUMBER = re.compile(r"\d+")
"""Ids that differ only in one, as those of comments do, share an entry in the cache."""
_ONLY_BY_CLASS = frozenset({"sign", "icon", "decoration", "spoken", "struck", "note"})
_LONGEST = 300


@lru_cache(maxsize=10_000)
def purposes(classes: str | None, identifier: str | None = None) -> frozenset[Purpose]:
    """Returns what an element's names say that it is for."""
    names = (classes or "")[:_LONGEST].split()
    found = {purpose for name in names for purpose in _purposes_of(name)}
    if not _HIDING.isdisjoint(names) and not _SHOWN_WHEN_WIDE.search(classes or ""):
        found.add("hidden")
    # A section's id is often made of its heading.
    if identifier and not any(name.startswith("sect") for name in names):
        found |= _purposes_of(_NUMBER.sub("0", identifier[:_LONGEST])) - _ONLY_BY_CLASS
    return frozenset(found)


def names_a_body(classes: str) -> bool:
    """Whether `purposes` has `body` for these classes. It is much quicker to say no."""
    lower = classes.lower()
    return ("body" in lower or "content" in lower or "text" in lower) and "body" in purposes(classes, None)


@lru_cache(maxsize=10_000)
def _purposes_of(written: str) -> frozenset[Purpose]:
    name = _HUMP.sub("-", written).lower()
    if _STATE.search(name) and not _SPOKEN.fullmatch(name):
        return frozenset()
    tests: dict[Purpose, object] = {
        "sign": _SIGN.fullmatch(name),
        "icon": _ICON.fullmatch(name),
        "decoration": _DECORATION.fullmatch(name),
        "spoken": _SPOKEN.fullmatch(name),
        "struck": _STRUCK.fullmatch(name),
        "note": _NOTE.search(name),
        "panel": _PANEL.search(name),
        "furniture": _FURNITURE.fullmatch(name) or _SURELY_FURNITURE.search(name),
        "menu": _MENU.search(name),
        "aside": _ASIDE.search(name),
        "comments": _COMMENTS.search(name),
        "reviews": _REVIEWS.search(name),
        "body": _BODY.search(name),
    }
    return frozenset(purpose for purpose, matches in tests.items() if matches)
