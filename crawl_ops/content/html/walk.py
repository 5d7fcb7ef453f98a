"""Walks a page once, and reads what a reader could see of it into regions."""

import re
from collections.abc import Callable

from crawl_ops.content.blocks import CODE, EMPHASIS, FORMULA, STRONG, STRUCK, Code, Paragraph, Span
from crawl_ops.content.html.elements import Node
from crawl_ops.content.html.formulas import script_text, tex_of
from crawl_ops.content.html.furniture import LANDMARKS, Attributes, as_furniture, is_hidden_inline
from crawl_ops.content.html.listings import read_listing
from crawl_ops.content.html.names import Purpose, purposes
from crawl_ops.content.html.regions import HEADINGS, Region

_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure
    footer form header hgroup hr legend li main menu nav noscript ol p search section summary table tbody td tfoot th
    thead tr ul""".split()  # noqa: SIM905
).union(HEADINGS)
_CELLS = frozenset({"td", "th"})
_KEPT_EMPTY = _CELLS | {"tr", "li"}
_LISTINGS = frozenset({"pre", "listing", "xmp", "plaintext", "textarea"})
_TAGS_OF_ROLES = {
    "table": "table",
    "rowgroup": "tbody",
    "row": "tr",
    "cell": "td",
    "columnheader": "th",
    "rowheader": "th",
}
_MARKS = {
    **dict.fromkeys(("b", "strong"), STRONG),
    **dict.fromkeys(("i", "em", "cite", "dfn", "var"), EMPHASIS),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
    **dict.fromkeys(("s", "del", "strike"), STRUCK),
}
_UNSEEN = frozenset(
    """-comment -text audio canvas datalist embed iframe noembed noframes object rp svg template textarea title video
    """.split()  # noqa: SIM905
)
_SPECIAL = frozenset({"br", "img", "input", "select", "math", "sup", "sub", "rt", "q", "button", "label"})
_HIDING = frozenset({"hidden", "aria-hidden", "style"})
_TELLING = _HIDING | {"role"}
"""Beside its names, the attributes that may change how an element is read."""
_PLAIN_BLOCKS = _BLOCKS - LANDMARKS
_PLAIN_INLINE = {"span": 0, **_MARKS}
_NAMED_BY_ID = frozenset({"div", "ul", "aside", "form", "td", "table"})
"""A section's or a heading's id is made of its words."""
_TAB_MARKERS = frozenset({"role", "data-toggle", "data-bs-toggle"})
_ANCHOR_SIGNS = frozenset("¶#§🔗")
_CONTROLS = re.compile(
    r"copy(?: code| link| to clipboard)?|copied!?|close|dismiss|share|menu|prev(?:ious)?|next|\W*", re.I
)
_INVISIBLE = re.compile("[\xad\u200b\ufeff\ue000-\uf8ff]")
"""The private use area is where fonts keep their icons."""
_ICONS = {
    "✓": re.compile(r"\b(?:check|checkmark|tick|yes|done)\b"),
    "✗": re.compile(r"\b(?:times|xmark|cross|close|no|x)\b"),
}
_ICON_LABEL = re.compile(r'(?:aria-label|title|alt)="([^"<>]{1,40})"|<title>([^<>]{1,40})<')
_WITH_CODE = ~(STRONG | EMPHASIS)
"""The marks that code keeps."""
_NO_NAMES = frozenset[Purpose]()
_MOST_DEPTH = 180
_MOST_OPTIONS = 40
"""The rest of a longer menu, such as one of countries, is given as a count."""
_SENTENCE = 40


class RegionReader:
    """Reads elements into regions.

    :param resolve: Makes a reference absolute.
    :param page_length: Of the page's text. With None, furniture is read like all the rest.
    :param reads_hidden: Whether a block that is hidden is read like one that is shown.
    """

    def __init__(self, resolve: Callable[[str], str], page_length: int | None, reads_hidden: bool = False) -> None:
        self._resolve, self._page_length, self._reads_hidden = resolve, page_length, reads_hidden
        self._region = Region("body", {}, _NO_NAMES)
        self._spans: list[Span] = []
        self._has_space = False
        """White space has come since the last span."""
        self._cells = 0

    def read(self, elements: list[Node]) -> Region:
        """Returns a region that holds these elements, none of which is itself taken for furniture."""
        for element in elements:
            if element.tag in _BLOCKS:
                self._block(element, Region(element.tag or "", element.attributes, _NO_NAMES), 0, "", 0)
            elif element.tag in _LISTINGS:
                self._listing(element)
            else:
                self._walk(element, _MARKS.get(element.tag or "", 0), "", 0)
                self._end_paragraph()
        return self._region

    def _walk(self, parent: Node, marks: int, link: str, depth: int) -> None:
        if depth > _MOST_DEPTH:
            self._add_text(f" {parent.text(separator=' ')} ", marks, link)
            return
        node = parent.first_child
        while node is not None:
            if (text := node.text_content) is not None:
                if text.isspace():
                    self._has_space = True
                else:
                    self._add_text(text, marks, link)
                node = node.next
                continue
            tag, names, is_plain = node.tag or "-comment", _NO_NAMES, True
            if attributes := node.attributes:
                if tag in _NAMED_BY_ID:
                    names = purposes(attributes.get("class"), attributes.get("id"))
                elif "class" in attributes:
                    names = purposes(attributes["class"])
                is_plain = not names and _TELLING.isdisjoint(attributes)
            # Nine elements in ten are only what their tag says, and are spared the tests in `_element`.
            if is_plain and tag in _PLAIN_INLINE:
                self._walk(node, marks | _PLAIN_INLINE[tag], link, depth + 1)
            elif is_plain and tag in _PLAIN_BLOCKS:
                self._block(node, Region(tag, attributes, names), marks, link, depth)
            elif is_plain and tag == "a":
                self._link(node, attributes, marks, link, depth)
            elif tag not in _UNSEEN or (tag == "textarea" and "readonly" in attributes):
                self._element(node, tag, attributes, names, marks | _MARKS.get(tag, 0), link, depth)
            node = node.next

    def _element(
        self, node: Node, tag: str, attributes: Attributes, names: frozenset[Purpose], marks: int, link: str, depth: int
    ) -> None:
        if names and self._is_no_text(node, names):
            return
        if "role" in attributes:
            tag = _TAGS_OF_ROLES.get(attributes["role"] or "", tag)
        if "struck" in names or "line-through" in (attributes.get("style") or ""):
            marks |= STRUCK
        if tag in _BLOCKS:
            length = self._page_length
            furniture = length and as_furniture(node, tag, attributes, names, length, self._reads_hidden)
            if furniture != "sure":
                self._block(node, Region(tag, attributes, names, bool(furniture)), marks, link, depth)
            elif tag in _CELLS:
                self._region.children.append(Region(tag, attributes, names))
            else:
                self._end_paragraph()
        elif tag in _LISTINGS:
            self._listing(node)
        elif (names or "-" in tag or not _HIDING.isdisjoint(attributes)) and self._is_left_out(
            node, tag, attributes, names
        ):
            return
        elif tag == "a":
            self._link(node, attributes, marks, link, depth)
        elif tag in _SPECIAL:
            self._special(node, tag, attributes, marks, link, depth)
        else:
            self._walk(node, marks, link, depth + 1)

    def _is_no_text(self, node: Node, names: frozenset[Purpose]) -> bool:
        """Whether its names show an element to be a sign or an icon. A tick in a list or a table is written as one."""
        if "icon" in names and self._region.tag in ("li", "td") and not self._spans and len(node.text(strip=True)) < 15:
            sign = _sign_for(f"{node.attrs.get('class')} {node.text()}")
            self._add_text(f"{sign} ", 0, "")
            return bool(sign) or "decoration" in names
        if "sign" in names:
            return not any(map(str.isalpha, node.text()[:200]))
        return "decoration" in names or ("spoken" in names and not self._cells)

    def _is_left_out(self, node: Node, tag: str, attributes: Attributes, names: frozenset[Purpose]) -> bool:
        """For an inline element, or one that the site has defined."""
        if not self._page_length or tag == "math":
            return False
        if "-" in tag:
            return as_furniture(node, tag, attributes, names, self._page_length) == "sure"
        is_in_a_sentence = bool(self._spans) and self._region.tag == "p"
        if ("furniture" in names and not is_in_a_sentence) or is_hidden_inline(node, attributes, names):
            return len(node.text(strip=True)) < self._page_length / 2 and node.css_first("math") is None
        return False

    def _block(self, node: Node, region: Region, marks: int, link: str, depth: int) -> None:
        if self._spans:
            self._end_paragraph()
        around, self._region = self._region, region
        if region.tag in _CELLS:
            self._cells += 1
            self._walk(node, marks, link, depth + 1)
            self._cells -= 1
            if not (self._spans or region.children):
                self._add_text(_icon_in(node), 0, "")
        else:
            self._walk(node, marks, link, depth + 1)
        if self._spans:
            self._end_paragraph()
        self._region = around
        around.count(region)
        if region.children or region.tag in _KEPT_EMPTY:
            around.children.append(region)

    def _listing(self, node: Node) -> None:
        self._end_paragraph()
        if code := read_listing(node):
            self._add_code(code)

    def _add_code(self, code: Code) -> None:
        self._region.children.append(code)
        self._region.length += len(code.text)
        self._region.prose += len(code.text)

    def _link(self, node: Node, attributes: Attributes, marks: int, link: str, depth: int) -> None:
        if (reference := attributes.get("href")) is None:
            self._walk(node, marks, link, depth + 1)
        elif not _TAB_MARKERS.isdisjoint(attributes) and "tab" in map(attributes.get, _TAB_MARKERS):
            self._special(node, "label", attributes, marks, link, depth)
        elif "#" in reference and node.text_lexbor().strip() in _ANCHOR_SIGNS:
            return
        elif self._region.tag in HEADINGS and reference.startswith("#"):
            self._walk(node, marks, link, depth + 1)
        else:
            self._region.links += 1
            self._walk(node, marks, self._resolve(reference), depth + 1)

    def _special(self, node: Node, tag: str, attributes: Attributes, marks: int, link: str, depth: int) -> None:
        match tag:
            case "br":
                if self._spans:
                    self._spans.append(Span("\n"))
            case "img":
                self._image(attributes, marks, link)
            case "math" if attributes.get("display") == "block":
                self._end_paragraph()
                self._add_code(Code(tex_of(node), "math"))
            case "math":
                self._add_text(tex_of(node), marks | FORMULA, link)
            case "sup" | "sub":
                self._script(node, tag, marks, link)
            case "rt" | "q":
                opening, closing = "()" if tag == "rt" else "“”"
                self._add_text(opening, marks, link)
                self._walk(node, marks, link, depth + 1)
                self._add_text(closing, marks, link)
            case "select":
                options = [" ".join(option.text().split()) for option in node.css("option")]
                if len(options := list(filter(None, options))) > _MOST_OPTIONS:
                    options[_MOST_OPTIONS:] = [f"(+{len(options) - _MOST_OPTIONS})"]
                self._add_text(f" {' / '.join(options)} ", marks, link)
            case "input":
                self._add_text(_input_text(attributes), marks, link)
            case _ if (
                tag == "label"
                or (self._spans and self._region.tag == "p")
                or not _CONTROLS.fullmatch(node.text(strip=True))
            ):
                self._has_space = True
                self._walk(node, marks, link, depth + 1)
                self._has_space = True

    def _script(self, node: Node, tag: str, marks: int, link: str) -> None:
        for inner in node.css("sup sup, sub sup")[:_MOST_DEPTH]:
            if inner.mem_id != node.mem_id:
                inner.insert_before("^")
        if not (text := " ".join(node.text().split())):
            return
        if note := node.css_first("a[href]"):
            link = self._resolve(note.attrs.get("href") or "")
        is_note = bool(link) and tag == "sup" and text.isalnum()
        before = self._spans[-1].text[-1:] if self._spans else ""
        after = (node.next.text_content or "")[:1] if node.next and node.next.is_text_node else ""
        self._add_text(f"[{text}]" if is_note else script_text(text, tag == "sup", before, after), marks, link)

    def _image(self, attributes: Attributes, marks: int, link: str) -> None:
        self._region.pictures += 1
        alternative = " ".join((attributes.get("alt") or "").split())
        # A script may put the real picture in later.
        source = attributes.get("data-src") or attributes.get("data-lazy-src") or attributes.get("src") or ""
        address = "" if not source or source.startswith("data:") else self._resolve(source)
        if attributes.get("width") not in ("0", "1") and (
            alternative or (address and (link or "alt" not in attributes))
        ):
            add = self._add_after_space if self._spans and self._has_space else self._spans.append
            add(Span(alternative, marks & STRUCK, link, address))
            self._has_space = False

    def _add_text(self, text: str, marks: int, link: str) -> None:
        core = text.strip()
        # Of all that is white or invisible, only the space is printable.
        if not core.isprintable() or "  " in core:
            if not core.isascii():
                text = _INVISIBLE.sub("", text)
            core = " ".join(text.split())
        if not core:
            self._has_space = self._has_space or text != ""
            return
        if marks & CODE:
            marks &= _WITH_CODE
        if not (spans := self._spans):
            spans.append(Span(core, marks, link))
        else:
            last, has_space = spans[-1], self._has_space or text[0] != core[0]
            is_alike = last.marks == marks and last.link == link and last.image is None
            if is_alike and last.text != "\n" and len(last.text) < 10_000:
                last.text += " " + core if has_space else core
            elif has_space:
                self._add_after_space(Span(core, marks, link))
            else:
                spans.append(Span(core, marks, link))
        self._has_space = text[-1] != core[-1]

    def _add_after_space(self, span: Span) -> None:
        """A space between two spans gets the marks that both have, wherever the markup put it."""
        spans = self._spans
        if (last := spans[-1]).text != "\n":
            marks, link = last.marks & span.marks, last.link if last.link == span.link else ""
            if last.marks == marks and last.link == link and last.image is None:
                last.text += " "
            elif span.marks == marks and span.link == link and span.image is None:
                span.text = " " + span.text
            else:
                spans.append(Span(" ", marks, link))
        spans.append(span)

    def _end_paragraph(self) -> None:
        spans, region = self._spans, self._region
        while spans and spans[-1].text == "\n":
            spans.pop()
        if not spans:
            return
        length = linked = 0
        for span in spans:
            if span.image is None:
                length += len(span.text)
                if span.link:
                    linked += len(span.text)
        region.children.append(Paragraph(spans))
        region.length += length
        region.linked += linked
        if length - linked >= _SENTENCE:
            region.prose += length - linked
        self._spans = []


def _input_text(attributes: Attributes) -> str:
    kind = (attributes.get("type") or "").lower()
    if kind == "checkbox" and "disabled" in attributes:
        return "[x] " if "checked" in attributes else "[ ] "
    return f" {attributes.get('value') or ''} " if kind in ("submit", "button") else ""


def _icon_in(cell: Node) -> str:
    """Returns what the icon in a cell with no text stands for, such as a tick."""
    if "<" not in (markup := cell.inner_html or ""):
        return ""
    if label := _ICON_LABEL.search(markup):
        return label[1] or label[2]
    return _sign_for(" ".join(element.attrs.get("class") or "" for element in cell.css("[class]")))


def _sign_for(names: str) -> str:
    return next((sign for sign, name in _ICONS.items() if name.search(names.replace("_", "-"))), "")
