"""Reads the content of an HTML page into blocks."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from crawl_ops.content.blocks import Heading, leaves
from crawl_ops.content.document import MAX_WHOLE_TEXT, Document
from crawl_ops.content.html.elements import HEADING, ByTag, Node, Tree, attribute
from crawl_ops.content.html.layout import blocks_of
from crawl_ops.content.html.links import absolutes, base_address
from crawl_ops.content.html.names import names_a_body
from crawl_ops.content.html.regions import Region
from crawl_ops.content.html.repeats import drop_repeats
from crawl_ops.content.html.selection import PageKind, select
from crawl_ops.content.html.walk import RegionReader
from crawl_ops.content.plain_text import span_text
from crawl_ops.content.protocols import Source

_LEAST_SHARE = 1 / 20
"""Of the page's text. With less, the selection has missed the content."""
_ENOUGH_PROSE = 200
_LINE = "\x01"
_BLANKS = [blank for blank in map(chr, range(0x3001)) if blank.isspace() and blank != " "]
_SPACES = re.compile("  +")
_BREAKS = dict.fromkeys(("td", "th", "option", "label", "button"), " ") | dict.fromkeys(
    ("p", HEADING, "div", "li", "tr", "br", "dt", "dd", "pre", "section", "main", "footer", "figcaption"), _LINE
)
_UNSEEN = frozenset({"svg", "noscript", "template", "textarea", "select"})
_STORY_TYPES = re.compile(r"Article|BlogPosting|Report")
_OTHER_TYPES = re.compile(r"DiscussionForumPosting|QAPage|CollectionPage|ItemList")


def read_content(
    tree: Tree, elements: ByTag, metas: dict[str, list[str]], markup: str, source: Source, document: Document
) -> None:
    """Fills in a document's blocks, headings and whole text. It changes the tree, so it comes last."""
    if (body := tree.body) is None:
        return
    declared = next((attribute(each, "href") for each in elements["base"] if "href" in each.attrs), "")
    resolve = absolutes(base_address(source.url, declared))
    for element in (*elements["script"], *elements["style"], *elements["iframe"]):
        element.remove(recursive=False)
    _put_streamed_parts_in_place(body, elements["template"])
    for selector in source.remove:
        for element in body.css(selector):
            element.remove(recursive=False)
    if source.select and (chosen := _outermost(body.css(source.select))):
        content = RegionReader(resolve, None).read(chosen)
    else:
        content = _content(body, _main(body, elements, markup), _kind(elements, metas, markup, document), resolve)
    document.blocks = blocks_of(content)
    document.headings = [span_text(each.spans) for each in leaves(document.blocks) if type(each) is Heading]
    document.whole_text = _whole_text(body, elements)


def _whole_text(body: Node, elements: ByTag) -> str:
    """Returns the start of all the page's text, navigation included, with a line for each block."""
    for tag in elements.keys() & _UNSEEN:
        for element in elements[tag]:
            element.remove(recursive=False)
    for tag in elements.keys() & _BREAKS.keys():
        for element in elements[tag]:
            element.insert_before(_BREAKS[tag])
    # Splitting it into words would take three times as long.
    text = body.text_lexbor()
    for blank in _BLANKS:
        if blank in text:
            text = text.replace(blank, " ")
    return _SPACES.sub(" ", "\n".join(filter(None, map(str.strip, text.split(_LINE, MAX_WHOLE_TEXT)))))


def _content(body: Node, main: Node | None, kind: PageKind, resolve: Callable[[str], str]) -> Region:
    """Returns the first reading of the page that has enough text."""

    @cache
    def length() -> int:
        return len(body.text(strip=True))

    def readings() -> Iterator[Region]:
        if main:
            yield select(RegionReader(resolve, len(main.text(strip=True)) or 1).read([main]), kind, is_main=True)
        yield select(RegionReader(resolve, length()).read([body]), kind, is_main=False)
        # A site hides the whole page while a dialog is open.
        yield RegionReader(resolve, length(), reads_hidden=True).read([body])

    for content in readings():
        if content.length and (content.prose >= _ENOUGH_PROSE or content.length >= _LEAST_SHARE * length()):
            drop_repeats(content)
            return content
    return RegionReader(resolve, None).read([body])


def _main(body: Node, elements: ByTag, markup: str) -> Node | None:
    mains = _outermost(body.css("main, [role=main]") if "role" in markup else elements["main"])
    return mains[0] if len(mains) == 1 else None


def _outermost(elements: list[Node]) -> list[Node]:
    known, found = {element.mem_id for element in elements}, {}
    for element in elements:
        around = element.parent
        while around is not None and around.mem_id not in known:
            around = around.parent
        if around is None:
            found[element.mem_id] = element
    return list(found.values())


def _kind(elements: ByTag, metas: dict[str, list[str]], markup: str, document: Document) -> PageKind:
    """Tells the kind of page from what it says of itself."""
    graphs = (value.get("@graph", value) if isinstance(value, dict) else value for value in document.json_ld)
    things = (thing for graph in graphs for thing in (graph if isinstance(graph, list) else [graph]))
    types = [str(thing.get("@type")) for thing in things if isinstance(thing, dict)]
    declared = "".join(metas.get("og:type", ())).lower()
    products = sum(each.startswith("Product") for each in types) or markup.count('schema.org/Product"')
    is_other = any(map(_OTHER_TYPES.search, types))
    if declared in ("product", "og:product", "product.item") or (0 < products <= 2 and not is_other):
        return "product"
    if any(map(_STORY_TYPES.search, types)) or "article:published_time" in metas:
        return "" if "DiscussionForumPosting" in types else "story"
    classes = {block.attributes.get("class") for tag in ("div", "article", "section") for block in elements[tag]}
    has_body = "articleBody" in markup or any(map(names_a_body, filter(None, classes)))
    return "story" if not is_other and ("article" in declared or has_body) else ""


def _put_streamed_parts_in_place(body: Node, templates: list[Node]) -> None:
    """React sends a placeholder first, and later the hidden part that a script moves there."""
    slots = {name: each for each in templates if (name := attribute(each, "id"))[:2] in ("B:", "P:")}
    for part in reversed(body.css('[hidden][id^="S:"]')) if slots else ():
        number = attribute(part, "id")[2:]
        if (slot := slots.get(f"B:{number}")) is not None:
            while (following := slot.next) is not None and not (
                following.is_comment_node and following.html == "<!--/$-->"
            ):
                following.remove(recursive=False)
        if (slot := slot or slots.get(f"P:{number}")) is not None:
            for child in list(part.iter(include_text=True)):
                slot.insert_before(child)
            part.remove(recursive=False)
