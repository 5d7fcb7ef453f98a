"""Reads the addresses that an HTML page names: its links, feeds, canonical URL and update page."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from urllib.parse import quote_from_bytes

from ada_url import join_url

from crawl_ops.content.directives import refresh_target
from crawl_ops.content.document import MAX_ANCHOR, Document
from crawl_ops.content.html.elements import Node, Tree, attribute, is_inside
from crawl_ops.web.routes import route_in
from crawl_ops.web.urls import MAX_LENGTH, resolver

_PAGE_RELATIONS = frozenset(
    """alternate appendix author bookmark canonical chapter contents copyright first glossary help home index last
    license next prev previous search section start subsection toc top up""".split()  # noqa: SIM905
)
_RAW_ANCHOR = 10 * MAX_ANCHOR
"""The most characters of an anchor text that are kept before its white space is collapsed."""
_FEED_TYPE = re.compile(r"\s*application/(?:rss|atom)\+xml", re.IGNORECASE)
_PLAIN_REFERENCE = re.compile(r"([!$-~]*+)((?:#[\w.:-]*+)?)", re.ASCII)
"""An address, and a fragment that resolving would leave as it is."""
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def linking_elements(tree: Tree) -> list[Node]:
    """Returns the elements that may name an address, and every meta tag, in the page's order."""
    return tree.css('a[href]:not([href^="#"]), area, frame, iframe, link, meta, base')


def read_links(elements: list[Node], url: str, document: Document) -> None:
    """Sets the document's links, feeds, canonical URL and update page from the page's `linking_elements`.

    They are left relative to the page's URL: pages repeat their links many times, and resolving is the costly part.
    """
    base: str | None = None
    links = document.links
    for element in elements:
        tag, attributes = element.tag, element.attributes
        relations = rel.lower().replace(",", " ").split() if (rel := attributes.get("rel")) else ()
        if tag in ("a", "area"):
            reference = attributes.get("href")
        elif tag == "base":
            base, reference = attributes.get("href") if base is None else base, None
        else:
            reference = _other_reference(element, relations, document)
        if reference is not None and "nofollow" in relations:
            document.unfollowed[reference] = False
        elif reference is not None:
            if "#" in reference:
                # A rendered page has its own routes written in full. In any other they lead nowhere.
                address, _, fragment = reference.partition("#")
                reference = address + route_in(reference) if address and not fragment[:1].isalnum() else address
            if not links.get(reference):
                links[reference] = _anchor(element)[:_RAW_ANCHOR]
    if not document.encoding.startswith("utf"):
        _rewrite(document, lambda reference: _with_query_in(document.encoding, reference))
    if (address := base_address(url, base or "")) != url:
        _rewrite(document, lambda reference: absolute(address, reference))


def base_address(url: str, declared: str) -> str:
    """Returns the address that a page's references are relative to, given the `href` of its base element."""
    base = absolute(url, declared) if declared and len(declared) <= MAX_LENGTH else url
    return base if base and not base.startswith(("about:", "data:", "javascript:")) else url


def _other_reference(element: Node, relations: Sequence[str], document: Document) -> str | None:
    if element.tag == "meta":
        is_refresh = attribute(element, "http-equiv").strip().lower() == "refresh"
        return refresh_target(attribute(element, "content")) or None if is_refresh else None
    if element.tag != "link":
        return element.attrs.get("src")
    if not relations or (reference := element.attrs.get("href")) is None:
        return None
    _note_announcement(element, relations, document)
    is_page = _PAGE_RELATIONS.issuperset(relations) and "html" in (attribute(element, "type") or "html")
    return reference if is_page else None


def _anchor(link: Node) -> str:
    if link.tag != "a":
        return attribute(link, "alt").strip()
    if text := link.text_lexbor().strip():
        return text
    picture = None if link.first_child is None else link.css_first("img[alt]")
    described = "" if picture is None else attribute(picture, "alt").strip()
    return described or (attribute(link, "aria-label") or attribute(link, "title")).strip()


def _note_announcement(link: Node, relations: Sequence[str], document: Document) -> None:
    # One in the body may have come with a visitor's comment, and would hand the page to another site.
    if "canonical" in relations and not document.canonical and is_inside(link, "head"):
        document.canonical = attribute(link, "href")
    if "updates" in relations and not document.update_page:
        document.update_page = attribute(link, "href")
    if "alternate" in relations and "nofollow" not in relations and _FEED_TYPE.match(attribute(link, "type")):
        document.feeds.append(attribute(link, "href"))


def _with_query_in(encoding: str, reference: str) -> str:
    """Escapes a reference's query in its page's encoding, as browsers do. The path goes in UTF-8."""
    if reference.isascii():
        return reference
    path, mark, query = reference.partition("?")
    escaped = _NOT_ASCII.sub(lambda run: quote_from_bytes(run[0].encode(encoding, "xmlcharrefreplace")), query)
    return path + mark + escaped


def absolute(base: str, reference: str) -> str:
    """Returns a reference as an absolute URL, or "" if it is no URL."""
    try:
        return join_url(base, reference)
    except ValueError:
        return ""


def absolutes(base: str) -> Callable[[str], str]:
    """Returns `absolute` for one base. An address is resolved once for all its fragments, and for all pages."""
    resolve, own = resolver(base, _joined), absolute(base, "")

    @cache
    def made_absolute(reference: str) -> str:
        if not (plain := _PLAIN_REFERENCE.fullmatch(reference)):
            return absolute(base, reference)
        address = resolve(plain[1]) if plain[1] else own
        return address and address + plain[2]

    return made_absolute


def _joined(reference: str, base: str) -> str:
    return absolute(base, reference)


def _rewrite(document: Document, rewritten: Callable[[str], str]) -> None:
    references, document.links = document.links, {}
    for reference, anchor in references.items():
        target = rewritten(reference)
        document.links[target] = document.links.get(target) or anchor
    document.unfollowed = dict.fromkeys(map(rewritten, document.unfollowed), False)
    document.feeds = [rewritten(feed) for feed in document.feeds if feed]
    document.canonical = document.canonical and rewritten(document.canonical)
    document.update_page = document.update_page and rewritten(document.update_page)
