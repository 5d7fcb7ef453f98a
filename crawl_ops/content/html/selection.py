"""Chooses the regions of a page that are its content, by their names, their headings and how much of them is links."""

import re
from typing import Literal

from crawl_ops.content.blocks import Code, Paragraph
from crawl_ops.content.html.regions import HEADINGS, Region
from crawl_ops.content.html.stories import story_in

PageKind = Literal["", "story", "product"]

_ELSEWHERE = re.compile(
    r"related(?: \w+){0,2}|you (?:may|might)(?: also)? (?:like|love|enjoy|need|be interested).*|similar \w+(?: \w+)?"
    r"|(?:people|customers|others|shoppers) (?:who|also) .*|recently viewed.*|recommended(?: for you| products)"
    r"|(?:frequently|often) bought together|complete (?:the|your) \w+|pairs? (?:well )?with|more (?:from|like this).*"
    r"|(?:latest|recent|popular|trending|more|other|featured) (?:posts|articles|news|stories|blogs|threads|topics)"
    r"|read (?:next|more)|keep reading|(?:subscribe|sign up|join) .*(?:newsletter|list|updates)|newsletter"
    r"|share this.*|follow us.*|leave a (?:reply|comment)|ähnliche \w+|articles? similaires?|produits similaires",
    re.IGNORECASE,
)
"""The headings of what leads to other pages, and is not about this one."""
_PLAIN = frozenset({"p", "dt", *HEADINGS})
_LONGEST_HEADING = 60
_NUMBERED = re.compile(r"\d[.:/-]|[^\W\d] ?\d|\d ?[^\W\d]")
"""Chapters and releases are. A number on its own is a page's."""
_MENU_LINK = 25
"""The most characters that a menu's links have on average. Headlines are longer."""
_LONGEST_CARD = 500
_SOME_PROSE = 300


def select(page: Region, kind: PageKind, is_main: bool) -> Region:
    """Returns the content, and may change the regions. `is_main` if the page itself names this as its content."""
    _Trimmer(page, kind).trim(page, is_main)
    if kind == "story" and (story := story_in(page)):
        return story
    if is_main:
        return page
    # An index is nearly all links.
    if page.linked < 0.7 * page.length:
        _drop_menus(page, page.length)
    return _narrowed(page)


class _Trimmer:
    """Leaves out the regions whose names and shape agree that they are no content."""

    def __init__(self, page: Region, kind: PageKind) -> None:
        self._length, self._prose, self._kind = page.length or 1, page.prose, kind

    def trim(self, region: Region, is_main: bool) -> Region | None:
        """Returns the sum of the figures that the region has lost, or None if it is as it was."""
        lost, dropped = None, set()
        for child in region.children:
            if type(child) is not Region:
                continue
            is_named = child.names or child.is_likely_furniture
            if not is_named and child.tag in _PLAIN:
                continue
            is_suspect = is_named or child.tag in ("aside", "header") or (child.links and child.is_box)
            if is_suspect and self._is_trimming(child, is_main):
                dropped.add(child)
                loss: Region | None = child
            elif len(child.children) == 1 and type(child.children[0]) is Paragraph:
                continue
            else:
                loss = self.trim(child, is_main or child.tag == "article")
            if loss:
                lost = lost or Region("", {}, frozenset())
                lost.count(loss)
        if lost:
            region.discount(lost)
            region.children = [each for each in region.children if not (type(each) is Region and each in dropped)]
        return lost

    def _is_trimming(self, region: Region, is_main: bool) -> bool:
        names, tag, share = region.names, region.tag, region.length / self._length
        if tag in ("td", "th", "tr") or "body" in names or region.attributes.get("role") in ("tablist", "tabpanel"):
            return False
        is_linked = region.linked >= region.length / 3
        if region.is_likely_furniture and (share <= 1 / 3 or (is_linked and region.prose < self._prose / 4)):
            return not region.has("h1")
        leads_away = region.links and (region.pictures or region.linked > region.length / 6 or region.prose < 100)
        if leads_away and region.is_box and share <= 0.6 and _ELSEWHERE.fullmatch(_opening(region)):
            return not (region.has("h1") or region.has("th"))
        if self._kind == "product" and region.prose < self._prose - _SOME_PROSE and _is_beside_a_product(region):
            return not region.has("h1")
        if share > 1 / 2:
            return False
        if "menu" in names and is_linked:
            return True
        if tag == "aside" and "note" not in names:
            return is_linked or not is_main
        return tag == "header" and not is_main and (is_linked or not region.has("h1"))


def _is_beside_a_product(region: Region) -> bool:
    """Whether it holds customers' reviews, or pictures of other products."""
    if "reviews" in region.names and region.length > _LONGEST_CARD:
        return True
    if region.links < 3 or not region.is_box:
        return False
    cards = [each for each in region.inner if each.linked and each.pictures and each.length < _LONGEST_CARD]
    return len(cards) >= 3 and sum(card.length for card in cards) > 0.7 * region.length


def _opening(region: Region) -> str:
    """Returns the first line of a region that has more, if it is short."""
    first: Region | Paragraph | Code = region
    while type(first) is Region and first.children:
        first = first.children[0]
    if type(first) is not Paragraph or len(first.spans) > 3:
        return ""
    text = "".join([span.text for span in first.spans])
    return text.strip(" :.…") if len(text) < min(_LONGEST_HEADING, region.length / 2) else ""


def _narrowed(region: Region) -> Region:
    """Returns the smallest region that has nearly all of the prose, and the page's heading if that is beside it."""
    prose, length = region.prose, region.length
    while prose and (best := max(inner := region.inner, key=lambda child: child.prose, default=None)):
        if best.prose < 0.9 * prose or best.length < length / 2 or best.is_text:
            break
        others = [child for child in inner if child is not best]
        if any(child.has("h1") for child in others) and not best.has("h1"):
            break
        # With no heading and next to no prose, nothing tells which side is the content.
        if prose < _SOME_PROSE and not best.has("h1"):
            break
        if any(
            child.tag in ("p", "table", "blockquote", "figure") and child.linked < child.length / 2 for child in others
        ):
            break
        if any(_is_title(child) for child in inner[: inner.index(best)]):
            break
        if any(type(child) is not Region and _is_unlinked(child) for child in region.children):
            break
        region = best
    return region


def _drop_menus(region: Region, length: int) -> None:
    """Leaves out runs of short bare links, but for those that a heading introduces."""
    is_introduced, kept = False, []
    for child in region.children:
        if type(child) is Region:
            if child.links >= 3:
                region.discount(child)
                if not is_introduced and child.length < length / 3 and _is_menu(child):
                    continue
                is_own = child.tag in ("ul", "ol", "dl") or (
                    child.tag == "table" and child.has("th") and child.length < length / 2
                )
                if not (is_own or (is_introduced and _is_menu(child))):
                    _drop_menus(child, length)
                region.count(child)
            is_introduced = is_introduced or child.tag in HEADINGS
        kept.append(child)
    region.children = kept


def _is_menu(region: Region) -> bool:
    unlinked = region.length - region.linked
    if region.linked > _MENU_LINK * region.links or unlinked > 3 * region.links + region.length / 10:
        return False
    spans = [span for each in region.paragraphs() for span in each.spans if span.image is None]
    has_words = any(character.isalpha() for span in spans if not span.link for character in span.text)
    if (
        region.has("h1")
        or region.has("h2")
        or region.has("th")
        or (has_words and (region.tag == "p" or region.links < 5))
    ):
        return False
    anchors = [span.text for span in spans if span.link]
    return 2 * sum(bool(_NUMBERED.search(anchor)) for anchor in anchors) <= len(anchors)


def _is_title(region: Region) -> bool:
    return region.linked < region.length / 2 and (region.tag in HEADINGS or region.has("h2"))


def _is_unlinked(leaf: Paragraph | Code) -> bool:
    return type(leaf) is Code or all(not span.link and span.image is None for span in leaf.spans)
