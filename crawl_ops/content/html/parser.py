"""The parser for HTML and XHTML."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborDocumentOptions, SelectolaxError

from crawl_ops.content.charset import decode
from crawl_ops.content.directives import meta_signals, robots_directives
from crawl_ops.content.document import Document
from crawl_ops.content.forms.reader import read_forms
from crawl_ops.content.html.assets import read_assets
from crawl_ops.content.html.content import read_content
from crawl_ops.content.html.elements import Tree, by_tag
from crawl_ops.content.html.links import linking_elements, read_links
from crawl_ops.content.html.metadata import meta_values, read_metadata
from crawl_ops.content.media_types import XHTML
from crawl_ops.content.protocols import Source
from crawl_ops.content.sandbox.limits import cpu_limit

BASE_SECONDS, SECONDS_PER_MB = 2, 2
"""The CPU time for a page.

Real ones need a tenth, but the standard's algorithm is quadratic in depth and attributes.
"""

# HTML ignores the slash, and would take the rest of the page for the element's content.
_SELF_CLOSED = re.compile(r"<(a|iframe|script|style|textarea|title)((?:\s[^<>]*)?)/>")


@dataclass(frozen=True, slots=True)
class Markup:
    """A page's tree, with the decoded text that it was built from and the name of its encoding."""

    tree: Tree
    encoding: str
    text: str


class HtmlParser:
    """The `Parser` for HTML and XHTML. In the sandbox, a page gets CPU time in proportion to its size."""

    def parse(self, source: Source) -> Document:
        with cpu_limit(BASE_SECONDS + SECONDS_PER_MB * len(source.body) / 1e6):
            return self._parse(source)

    def _parse(self, source: Source) -> Document:
        markup = parse_markup(source)
        document = Document(source.media_type, markup.encoding)
        elements = {} if source.links_only else by_tag(markup.tree)
        linking = linking_elements(markup.tree)
        metas = meta_values([element for element in linking if element.tag == "meta"])
        told = metas.get("robots", []) + metas.get(source.agent.lower(), [])
        directives = robots_directives(told if source.robots_meta else [])
        document.noindex = directives.noindex
        read_links(linking, source.url, document)
        if directives.nofollow:
            document.follow_nothing()
        elif source.wants_assets:
            document.assets = read_assets(markup.tree, source.url)
        if not source.links_only:
            document.opt_outs = meta_signals(metas, source.agent)
            document.forms = read_forms(markup.tree, elements, markup.text, source.url)
            read_metadata(elements, metas, markup.text, source.url, document)
            read_content(markup.tree, elements, metas, markup.text, source, document)
        return document


def parse_markup(source: Source) -> Markup:
    """Decodes and parses a page as a browser does. Raises only MemoryError."""
    text, encoding = decode(source.body, source.charset, "html")
    if source.media_type == XHTML:
        text = _SELF_CLOSED.sub(r"<\1\2></\1>", text)
    # The parser reads UTF-8, so sound bytes need not be encoded again.
    is_as_sent = encoding == "utf-8" and source.media_type != XHTML and text[:1] == "<" == chr(source.body[0])
    parsed = source.body if is_as_sent and "\ufffd" not in text else text
    try:
        return Markup(Tree(parsed, options=LexborDocumentOptions.WO_EVENTS), encoding, text)
    except SelectolaxError:
        raise MemoryError from None  # Any text is HTML, so nothing else can fail.
