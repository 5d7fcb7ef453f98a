"""Turns regions into blocks: headings, lists, quotes, and tables whose values stay in their columns."""

from collections.abc import Iterable, Iterator

from crawl_ops.content.blocks import CODE, Block, Code, Heading, ListBlock, Paragraph, Quote, Span, Table
from crawl_ops.content.html.regions import HEADINGS, Region

_LISTS = frozenset({"ul", "ol", "menu", "dir"})
_SHAPED = _LISTS | {"blockquote", "table", "tr", *HEADINGS}
"""Any other region is only its children."""
_MOST_NESTING = 8
"""Markdown readers give up on deeper lists and quotes."""
_MOST_COLUMNS = 1000
_SPANNED_PER_CELL = 30
"""The cells that spans may add for each that a table has, as a few bytes can claim a million."""
_LONGEST_REPEATED = 100
_LONGEST_CELL = 1000
"""A cell with more text and several paragraphs is a column of the page."""
_LONGEST_HEADING = 500


def blocks_of(region: Region) -> list[Block]:
    """Returns the content of a region as blocks."""
    return _blocks([region], 0, [])


def _blocks(parts: Iterable[Region | Paragraph | Code], nesting: int, blocks: list[Block]) -> list[Block]:
    """Adds the parts to `blocks`, and returns those."""
    for part in parts:
        if type(part) is not Region:
            blocks.append(part)
        elif (tag := part.tag) not in _SHAPED:
            _blocks(part.children, nesting, blocks)
        elif tag in HEADINGS and part.length <= _LONGEST_HEADING:
            blocks.append(Heading(HEADINGS[tag], _flattened(part, " ")))
        elif tag in _LISTS and nesting < _MOST_NESTING:
            _add_list(part, blocks, nesting)
        elif tag == "blockquote" and nesting < _MOST_NESTING:
            blocks.append(Quote(_blocks(part.children, nesting + 1, [])))
        elif tag == "table" and (rows := _data_rows(part)):
            _blocks([child for child in part.inner if child.tag == "caption"], nesting, blocks)
            blocks.append(_table(rows))
        elif tag == "tr" and (line := _as_one_line(part)):
            blocks.append(line)
        else:
            _blocks(part.children, nesting, blocks)
    return blocks


def _add_list(region: Region, blocks: list[Block], nesting: int) -> None:
    """A list is cut where its numbers do not simply count on."""
    is_numbered, step = region.tag == "ol", -1 if "reversed" in region.attributes else 1
    number = _number(region, "start", sum(child.tag == "li" for child in region.inner) if step < 0 else 1)
    current: ListBlock | None = None
    for child in region.children:
        if not (type(child) is Region and child.tag == "li"):
            # Pages often put a nested list beside its item, and not inside it.
            _blocks([child], nesting + 1, current.items[-1] if current else blocks)
            continue
        if "value" in child.attributes:
            number = _number(child, "value", number)
        if content := _blocks(child.children, nesting + 1, []):
            if current is None or (current.start is not None and current.start + len(current.items) != number):
                blocks.append(current := ListBlock([], number if is_numbered else None))
            current.items.append(content)
        number += step


def _number(region: Region, attribute: str, default: int) -> int:
    written = (region.attributes.get(attribute) or "").strip()
    return int(written) if written.isascii() and written.isdigit() and len(written) < 9 else default


def _data_rows(table: Region) -> list[Region]:
    """Returns a table's rows, or none if it only lays the page out."""
    rows = list(_rows(table))
    cells = [cell for row in rows for cell in row.inner]
    has_header = any(cell.tag == "th" for cell in cells)
    is_one_column = len(cells) <= len(rows) and not (len(rows) > 1 and cells and cells[0].tag == "th")
    if table.attributes.get("role") in ("presentation", "none") or is_one_column:
        return []
    if len(rows) == 1 and not has_header and any(len(cell.children) > 1 for cell in cells):
        return []
    return [] if any(_holds_a_page(cell, has_header) for cell in cells) else rows


def _rows(region: Region) -> Iterator[Region]:
    for section in sorted(region.inner, key=lambda each: each.tag == "tfoot"):
        if section.tag == "tr":
            yield section
        elif section.tag in ("thead", "tbody", "tfoot"):
            yield from _rows(section)


def _holds_a_page(region: Region, has_header: bool) -> bool:
    """Whether a cell has what a table of Markdown cannot show."""
    if not has_header and region.length > _LONGEST_CELL and len(region.children) > 1:
        return True
    for child in region.children:
        if type(child) is Code:
            if "\n" in child.text and not has_header:
                return True
        elif type(child) is Region and (
            (child.tag == "table" and (not has_header or child.length > _LONGEST_CELL))
            or (child.tag in ("h1", "h2") and not has_header)
            or _holds_a_page(child, has_header)
        ):
            return True
    return False


def _as_one_line(row: Region) -> Paragraph | None:
    """Returns a row of a layout table as a paragraph, if it is only a few short cells."""
    cells = row.inner
    if len(cells) < 2 or row.length > _LONGEST_REPEATED * 2:
        return None
    is_plain = all(len(cell.children) <= 1 and all(type(each) is Paragraph for each in cell.children) for cell in cells)
    return Paragraph(spans) if is_plain and (spans := _flattened(row, " ")) else None


def _table(rows: list[Region]) -> Table:
    grid: list[list[list[Span]]] = []
    from_above: dict[int, tuple[int, list[Span]]] = {}
    """By column: the last row that a cell reaches, and what is repeated in each."""
    room = _SPANNED_PER_CELL * sum(len(row.children) for row in rows)
    for number, row in enumerate(rows):
        line: list[list[Span]] = []
        from_above = {column: each for column, each in from_above.items() if each[0] >= number and room > 0}
        for cell in [*row.inner, None]:
            last = len(line) if cell else max(from_above, default=-1)
            while room > 0 and (len(line) < last or len(line) in from_above):
                line.append(from_above[len(line)][1] if len(line) in from_above else [])
                room -= 1
            if cell is None:
                break
            spans = _flattened(cell, "\n")
            width = max(1, min(_number(cell, "colspan", 1), _MOST_COLUMNS, room)) if cell.attributes else 1
            if cell.attributes and (height := _number(cell, "rowspan", 1) or len(rows)) > 1 and room > 0:
                for column in range(len(line), len(line) + width):
                    is_repeated = column == len(line) and cell.length <= _LONGEST_REPEATED
                    from_above[column] = number + height - 1, spans if is_repeated else []
            line += [spans, *([] for _ in range(width - 1))]
            room -= width - 1
        if any(line):
            grid.append(line)
    width = max((at + 1 for line in grid for at, cell in enumerate(line) if cell), default=0)
    first = rows[0].inner
    has_header = any(each.children for each in first) and all(each.tag == "th" or not each.children for each in first)
    return Table([line[:width] for line in grid], has_header)


def _flattened(region: Region, separator: str) -> list[Span]:
    """Returns all that is in a region as one run of spans."""
    if len(region.children) == 1 and type(only := region.children[0]) is Paragraph:
        return only.spans
    spans: list[Span] = []
    for child in region.children:
        if type(child) is Region:
            more = _flattened(child, separator)
        else:
            more = child.spans if type(child) is Paragraph else [Span(child.text, CODE)]
        if spans and more:
            is_item = type(child) is Region and child.tag in ("li", "tr") and spans[-1].text[-1:].isalnum()
            spans.append(Span(f";{separator}" if is_item else separator))
        spans += more
    return spans
