"""Reads preformatted text: its lines without their numbers, and its programming language."""

import re

from crawl_ops.content.blocks import Code
from crawl_ops.content.html.elements import Node
from crawl_ops.content.html.names import purposes

_LANGUAGE = re.compile(r"(?:^|\s)(?:(?:language|lang|highlight(?:-source)?)-|brush:\s*|sourceCode\s+)([\w+#.-]+)")
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "sourcecode", "undefined"})
_NOT_PLAIN = re.compile(r"<(?:br|div|p|li|tr|button|sup)\b")
_NUMBERED = ("linen", "line-n", 'class="ln"', 'class="lnt"')
_LINES = frozenset({"div", "p", "li", "tr"})
_LEVELS_AROUND = 2


def read_listing(pre: Node) -> Code | None:
    """Returns the code in a `pre` element, or None if it is blank. It may change the element."""
    markup = pre.html or ""
    if _NOT_PLAIN.search(markup) or any(map(markup.__contains__, _NUMBERED)):
        _mark_lines(pre)
    if "\v" in (text := pre.text_lexbor()):
        text = text.replace("\n\v", "\n").replace("\v\n", "\n").replace("\v", "\n")
    text = text.replace("\xa0", " ").rstrip().lstrip("\n")
    return Code(text, _language(pre)) if text else None


def _mark_lines(pre: Node) -> None:
    """A vertical tab stands for the end of an element that is a line, whether or not a line feed is beside it."""
    for element in pre.css("*"):
        tag = element.tag
        if tag == "br":
            element.insert_before("\n")
        elif tag == "button" or (
            element.mem_id != pre.mem_id and purposes(element.attrs.get("class")) & {"sign", "decoration"}
        ):
            element.remove(recursive=False)
        elif tag in _LINES and not element.css_first("br, div div"):
            element.insert_after("\v")
        elif tag == "sup":
            element.insert_before("^")


def _language(pre: Node) -> str:
    marked, around = [pre], pre.parent
    if (inner := pre.first_child) is not None and inner.tag == "code":
        marked.insert(0, inner)
    while around is not None and around.is_element_node and len(marked) <= _LEVELS_AROUND + 1:
        marked.append(around)
        around = around.parent
    for element in marked:
        attributes = element.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        if language := (named[1] if named else attributes.get("data-lang") or attributes.get("data-language")):
            return "" if language.lower() in _NO_LANGUAGE else language.lower()
    return ""
