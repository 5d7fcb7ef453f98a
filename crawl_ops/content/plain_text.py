"""Writes blocks as plain text: a blank line between blocks, a line for each item or row, and a tab between cells."""

from itertools import groupby

from crawl_ops.content.blocks import STRUCK, Block, Code, Heading, ListBlock, Paragraph, Quote, Span, Table


def to_text(blocks: list[Block], separator: str = "\n\n") -> str:
    """Returns the text of the blocks. Pictures are left out, but for one that is all of a table's cell."""
    texts = []
    for block in blocks:
        if text := span_text(block.spans) if type(block) is Paragraph else _block(block):
            texts.append(text)
    return separator.join(texts)


def span_text(spans: list[Span]) -> str:
    """Returns the text of a run of spans, with what is struck out between `~~`."""
    text = ""
    for span in spans:
        if span.marks & STRUCK or span.image is not None:
            return _marked_text(spans)
        text += span.text
    return text


def _marked_text(spans: list[Span]) -> str:
    text = ""
    for is_struck, group in groupby(spans, lambda span: span.marks & STRUCK):
        run = ""
        for span in group:
            if span.image is None:
                run += span.text.lstrip(" ") if (run or text).endswith(" ") else span.text
        core = run.strip()
        text += run.replace(core, f"~~{core}~~") if is_struck and core else run
    return text.strip()


def _block(block: Heading | ListBlock | Table | Code | Quote) -> str:
    if type(block) is Heading:
        return span_text(block.spans)
    if type(block) is ListBlock:
        items = [to_text(item, "\n") for item in block.items]
        if block.start is not None:
            items = [item and f"{number}. {item}" for number, item in enumerate(items, block.start)]
        return "\n".join(filter(None, items))
    if type(block) is Table:
        return "\n".join(filter(str.strip, ["\t".join([_cell(cell) for cell in row]) for row in block.rows]))
    return block.text if type(block) is Code else to_text(block.blocks)


def _cell(spans: list[Span]) -> str:
    text = span_text(spans) or " ".join([span.text for span in spans]).strip()
    return text.replace("\n", " ").replace("\t", " ")
