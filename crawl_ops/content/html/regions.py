"""The tree of regions into which a page is read. It knows how much text each has, for selection and layout."""

from collections.abc import Iterator
from typing import final

import msgspec

from crawl_ops.content.blocks import Code, Paragraph
from crawl_ops.content.html.furniture import Attributes
from crawl_ops.content.html.names import Purpose

HEADINGS = {f"h{level}": level for level in range(1, 7)}
_TEXTS = frozenset({"blockquote", "dl", "p", "figure", "details", "ul", "ol", *HEADINGS})
_BOXES = frozenset({"div", "section", "aside", "ul", "ol", "article", "form"})


@final
class Region(msgspec.Struct, eq=False, gc=False):
    """A block element, with the paragraphs, code and regions in it.

    `length` counts its characters, `linked` those in links, and `prose` those outside links in whole sentences.
    """

    tag: str
    attributes: Attributes
    names: frozenset[Purpose]
    is_likely_furniture: bool = False
    children: list["Region | Paragraph | Code"] = []
    length: int = 0
    linked: int = 0
    prose: int = 0
    links: int = 0
    pictures: int = 0

    @property
    def inner(self) -> list["Region"]:
        """The regions directly in it."""
        return [child for child in self.children if type(child) is Region]

    @property
    def is_text(self) -> bool:
        """Whether it is a piece of content, as a list is, and not a frame around some."""
        return self.tag in _TEXTS

    @property
    def is_box(self) -> bool:
        """Whether it is of a kind that sites make their furniture of."""
        return self.tag in _BOXES

    def has(self, tag: str) -> bool:
        """Whether it is or holds an element with this tag."""
        waiting: list[Region | Paragraph | Code] = [self]
        for each in waiting:
            if type(each) is Region:
                if each.tag == tag:
                    return True
                waiting += each.children
        return False

    def paragraphs(self) -> Iterator[Paragraph]:
        """Yields all the paragraphs in it."""
        for child in self.children:
            if type(child) is Region:
                yield from child.paragraphs()
            elif type(child) is Paragraph:
                yield child

    def count(self, inner: "Region") -> None:
        """Adds the figures of a region inside it."""
        self.length += inner.length
        self.linked += inner.linked
        self.prose += inner.prose
        self.links += inner.links
        self.pictures += inner.pictures

    def discount(self, inner: "Region") -> None:
        """Takes off the figures of a region inside it."""
        self.length -= inner.length
        self.linked -= inner.linked
        self.prose -= inner.prose
        self.links -= inner.links
        self.pictures -= inner.pictures
