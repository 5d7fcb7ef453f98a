"""The tree of blocks that every parser produces, from which come text, Markdown and the test for change."""

import re
from collections.abc import Iterator
from typing import final

import msgspec

STRONG, EMPHASIS, CODE, STRUCK, FORMULA = 1, 2, 4, 8, 16
"""The marks of a span, as bits."""
_BLANK_LINE = re.compile(r"\n\s*\n")


class Span(msgspec.Struct, array_like=True, gc=False):
    """A run of text that is marked alike throughout. A line feed in it is a line break."""

    text: str
    marks: int = 0
    link: str = ""
    """An absolute URL."""
    image: str | None = None
    """For a picture, whose alternative text is `text`: its absolute URL, or "" if it has none."""


class _Block(msgspec.Struct, array_like=True, tag=True, gc=False):
    """The kinds are final, and told apart with `type`: `isinstance` is slow to say no to a struct."""


@final
class Heading(_Block):
    """A heading of level 1 to 6."""

    level: int
    spans: list[Span]


@final
class Paragraph(_Block):
    """Running text. A figure is a paragraph with its picture, and then one with its caption."""

    spans: list[Span]


@final
class ListBlock(_Block):
    """A list, whose items are numbered from `start` unless that is None."""

    items: list[list["Block"]]
    start: int | None = None


@final
class Table(_Block):
    """Rows of cells. Each value is in its own column: a cell that spans others is followed by empty ones."""

    rows: list[list[list[Span]]]
    has_header: bool = False


@final
class Code(_Block):
    """Preformatted text. A displayed formula is code in the language `math`."""

    text: str
    language: str = ""


@final
class Quote(_Block):
    """A quotation."""

    blocks: list["Block"]


Block = Heading | Paragraph | ListBlock | Table | Code | Quote


def paragraphs(text: str) -> list[Block]:
    """Returns plain text as blocks: a paragraph for each run of lines between blank ones."""
    return [Paragraph([Span(part)]) for part in map(str.strip, _BLANK_LINE.split(text)) if part]


def leaves(blocks: list[Block]) -> Iterator[Heading | Paragraph | Table | Code]:
    """Yields the blocks that hold no others, in reading order."""
    for block in blocks:
        if type(block) is ListBlock:
            for item in block.items:
                yield from leaves(item)
        elif type(block) is Quote:
            yield from leaves(block.blocks)
        else:
            yield block
