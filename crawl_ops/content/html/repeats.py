"""Leaves out what a page only repeats: a block's twin for another screen size, and the buttons on every item."""

import re
from collections import Counter
from collections.abc import Iterator

from crawl_ops.content.blocks import Code, Paragraph, Span
from crawl_ops.content.html.regions import HEADINGS, Region

_CONTROL = re.compile(
    r"(?:add to|save to) (?:cart|bag|basket|wish ?list|compare|favou?rites)|(?:shop|buy|apply|book) now|compare"
    r"|(?:learn|read|see|view|show) (?:more|details|all|full \w+)|more (?:info|options)|quick (?:view|shop|add|look)"
    r"|(?:choose|select) options|click to expand|reply|quote|like|report|share|save|top|permalink|loading",
    re.IGNORECASE,
)
_LONGEST_CONTROL = 24
_EVERY_ITEM = 3
_LEAST_REPEATED = 60
"""Shorter texts recur by chance."""
_WORDS_QUOTED = 8
_KEPT_WHOLE = frozenset({"table", "dl", "details"})


def drop_repeats(content: Region) -> None:
    """Changes the regions. A quotation of an earlier paragraph, as in a forum, is cut to its first words."""
    leaves = list(_leaves(content))
    counts = Counter([_text(leaf) for leaf in leaves if type(leaf) is Paragraph])
    repeated = {text: count for text, count in counts.items() if count > 1 and text}
    # Manuals do say the same of two things.
    drops_twins = counts.total() == len(leaves) and any(count < _EVERY_ITEM for count in repeated.values())
    has_controls = any(count >= _EVERY_ITEM and _is_control(text) for text, count in repeated.items())
    if drops_twins or has_controls or (repeated and content.has("blockquote")):
        _Dropper(repeated, drops_twins).drop_from(content, is_quote=False)


class _Dropper:
    def __init__(self, repeated: dict[str, int], drops_twins: bool) -> None:
        self._repeated, self._drops_twins = repeated, drops_twins
        self._seen: set[str] = set()
        self._has_new_heading = False
        """One has come since the last text that is repeated later, so the same words are now about another thing."""

    def drop_from(self, region: Region, is_quote: bool) -> None:
        kept: list[Region | Paragraph | Code] = []
        for child in region.children:
            if type(child) is Region and child.tag not in _KEPT_WHOLE:
                if self._drops_twins and not (is_quote or self._has_new_heading) and self._is_twin(child):
                    continue
                self.drop_from(child, is_quote or child.tag == "blockquote")
            elif type(child) is Paragraph and (text := _text(child)) in self._repeated:
                self._has_new_heading &= text in self._seen
                if self._repeated[text] >= _EVERY_ITEM and _is_control(text):
                    continue
                if is_quote and text in self._seen and len(words := text.split()) > 2 * _WORDS_QUOTED:
                    child = Paragraph([Span(" ".join([*words[:_WORDS_QUOTED], "…"]))])
                self._seen.add(text)
            elif type(child) is Paragraph and region.tag in HEADINGS:
                self._has_new_heading = True
            kept.append(child)
        region.children = kept

    def _is_twin(self, region: Region) -> bool:
        """Whether all of a styled block has come once before. What comes more often belongs to each item of a list."""
        if region.length < _LEAST_REPEATED or "class" not in region.attributes or region.names & {"note", "panel"}:
            return False
        if region.tag not in ("div", "section", "ul", "aside"):
            return False
        rarest = _EVERY_ITEM
        for leaf in _leaves(region):
            if type(leaf) is Paragraph and (text := _text(leaf)):
                if text not in self._seen:
                    return False
                rarest = min(rarest, self._repeated[text])
        return rarest < _EVERY_ITEM and not _has_kept_part(region)


def _has_kept_part(region: Region) -> bool:
    inner = (child for child in region.children if type(child) is Region)
    return any(child.tag in _KEPT_WHOLE or child.tag == "blockquote" or _has_kept_part(child) for child in inner)


def _is_control(text: str) -> bool:
    return len(text) <= _LONGEST_CONTROL and bool(_CONTROL.fullmatch(text.strip(" .…»→+")))


def _leaves(region: Region) -> Iterator[Paragraph | Code]:
    waiting = region.children[::-1]
    while waiting:
        if type(child := waiting.pop()) is not Region:
            yield child
        elif child.tag not in _KEPT_WHOLE:
            waiting += child.children[::-1]


def _text(paragraph: Paragraph) -> str:
    spans = paragraph.spans
    return spans[0].text if len(spans) == 1 else "".join([span.text for span in spans])
