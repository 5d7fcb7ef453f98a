"""Writes blocks as CommonMark with GitHub's tables and strike-through. A page's own words never become markup."""

import re
from itertools import groupby
from urllib.parse import quote

from crawl_ops.content.blocks import (
    CODE,
    EMPHASIS,
    FORMULA,
    STRONG,
    STRUCK,
    Block,
    Code,
    Heading,
    ListBlock,
    Paragraph,
    Quote,
    Span,
    Table,
)

_SCHEMES = ("http://", "https://", "ftp://", "mailto:")
_DELIMITERS = {0: "", EMPHASIS: "*", STRONG: "**", STRONG | EMPHASIS: "***"}
_STYLES, _VERBATIM = STRONG | EMPHASIS, CODE | FORMULA
_SAFE_IN_ADDRESS = bytes(range(33, 128)).translate(None, b"\\()&<>`")
"""Deleting these shows whether anything else is there, many times as fast as a regular expression does."""
_MARKUP = re.compile(r"[\\`*\[\]<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w*(?:;|\Z))|\$(?=[^$\n]{1,200}(?<!\s)\$)")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?:\s|$))|(?=[#>]|[-+](?:\s|$)|-[- ]+$)")
_CLOSING_HASHES = re.compile(r"(?<![^ ])(?=#+$)")
_TICKED = re.compile(r"\\\[([ x])\\\] ")
_BACKTICKS = re.compile("`+")
_LANGUAGE = re.compile(r"[\w+#.-]{1,30}")
_IN_ADDRESS = re.compile(r"[\\()]|&(?=#?\w+;)|([\s<>`\x00-\x1f])")
_END = Span("", link="mailto:\0")
"""Follows the last span, with a link that no other has."""
_LARGEST_NUMBER = 999_000_000
"""A list's marker has at most nine digits."""


def to_markdown(blocks: list[Block]) -> str:
    """Returns the blocks as Markdown. Each paragraph is one line, so a line break in a page starts a new paragraph."""
    parts, follows_list, is_second = [], False, False
    for block in blocks:
        if type(block) is Paragraph:
            part = _paragraph(block.spans)
        elif type(block) is ListBlock:
            # Two lists in a row would be read as one, if their markers were the same.
            is_second = follows_list and not is_second
            part = _list(block, is_second)
        else:
            part = _block(block)
        if part:
            parts.append(part)
            follows_list = type(block) is ListBlock
    return "\n\n".join(parts)


def _paragraph(spans: list[Span]) -> str:
    if "\n" not in (line := _inline(spans)) and "\r" not in line:
        return as_paragraph(line)
    return "\n\n".join(filter(None, [as_paragraph(_inline(each)) for each in _lines(spans)]))


def _block(block: Heading | Table | Code | Quote) -> str:
    if type(block) is Heading:
        if (line := _one_line(block.spans)).endswith("#"):
            line = _CLOSING_HASHES.sub(r"\\", line)
        return line and f"{'#' * block.level} {line}"
    if type(block) is Code:
        fence = "`" * max(3, _longest_backticks(block.text) + 1)
        language = block.language if _LANGUAGE.fullmatch(block.language) else ""
        return f"{fence}{language}\n{_unix_lines(block.text)}\n{fence}"
    return _table(block) if type(block) is Table else as_quote(to_markdown(block.blocks))


def as_quote(markdown: str) -> str:
    """Returns Markdown as a quotation."""
    return markdown and "\n".join(f"> {line}" if line else ">" for line in markdown.split("\n"))


def as_paragraph(line: str) -> str:
    """Escapes the start of a line of Markdown that would otherwise begin a list, a heading or a quotation."""
    line = line.strip()
    start = None if line[:1].isalpha() else _BLOCK_START.match(line)
    return f"{start[0]}\\{line[start.end() :]}" if start else line


def _list(block: ListBlock, is_second: bool) -> str:
    items = []
    for number, item in enumerate(block.items, min(max(block.start or 0, 0), _LARGEST_NUMBER)):
        marker = "-*"[is_second] if block.start is None else f"{number}{'.)'[is_second]}"
        inner = _item(item)
        if ticked := _TICKED.match(inner):
            inner = f"[{ticked[1]}] {inner[ticked.end() :]}"
        if "\n" in inner:
            indent = " " * (len(marker) + 1)
            inner = "\n".join([line and indent + line for line in inner.split("\n")]).removeprefix(indent)
        if inner:
            items.append(f"{marker} {inner}")
    return "\n".join(items)


def _item(blocks: list[Block]) -> str:
    if blocks and type(first := blocks[0]) is Paragraph:
        if len(blocks) == 1:
            return _paragraph(first.spans)
        # A list may follow its item's one line directly, unless it is numbered from elsewhere than 1.
        if len(blocks) == 2 and type(last := blocks[1]) is ListBlock and last.start in (None, 1):
            return "\n".join(filter(None, (_paragraph(first.spans), _list(last, is_second=False))))
    return to_markdown(blocks)


def _table(table: Table) -> str:
    if not (width := max(map(len, table.rows), default=0)):
        return ""
    rows = [[_one_line(cell).replace("|", "\\|") for cell in row] for row in table.rows]
    header = rows.pop(0) if table.has_header else []
    header += [""] * (width - len(header))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * width, *rows))


def _lines(spans: list[Span]) -> list[list[Span]]:
    lines: list[list[Span]] = [[]]
    for span in spans:
        if "\n" not in span.text and "\r" not in span.text:
            lines[-1].append(span)
            continue
        for text in _unix_lines(span.text).split("\n"):
            lines[-1].append(Span(text, span.marks, span.link, span.image))
            lines.append([])
        lines.pop()
    return lines


def _one_line(spans: list[Span]) -> str:
    if "\n" not in (line := _inline(spans)) and "\r" not in line:
        return line.strip()
    return " ".join(filter(None, [_inline(each).strip() for each in _lines(spans)]))


def _inline(spans: list[Span]) -> str:
    """Writes spans with struck runs outermost, links in those, and emphasis in the links."""
    if len(spans) == 1 and not spans[0].link and _is_as_written(spans[0]):
        return spans[0].text
    marks, is_linked = 0, False
    for span in spans:
        marks |= span.marks
        if span.link:
            is_linked = True
    if marks & STRUCK:
        runs = groupby(spans, lambda span: span.marks & STRUCK)
        return _delimited([("~~" if is_struck else "", _linked(list(run))) for is_struck, run in runs])
    return _linked(spans) if is_linked else _styled(spans)


def _linked(spans: list[Span]) -> str:
    parts, link, start = [""], "", 0
    for end, span in enumerate([*spans, _END]):
        if span.link == link or not (link or span.link.startswith(_SCHEMES)):
            continue
        if run := spans[start:end]:
            inner = run[0].text if len(run) == 1 and _is_as_written(run[0]) else _styled(run)
            if link and (label := inner.strip()):
                inner = inner.replace(label, f"[{label}]({_address(link)})", 1)
                if parts[-1][-1:] == "!" and inner[0] == "[":
                    parts[-1] = f"{parts[-1][:-1]}\\!"
            elif inner[:1] == "`" == parts[-1][-1:]:
                parts.append(" ")
            if inner:
                parts.append(inner)
        link, start = span.link if span.link.startswith(_SCHEMES) else "", end
    return "".join(parts)


def _styled(spans: list[Span]) -> str:
    pieces: list[tuple[str, str]] = []
    style, text = 0, ""
    for span in spans:
        part, marks = span.text, span.marks
        if marks & _STYLES != style:
            if text or style or pieces:
                pieces.append((_DELIMITERS[style], text))
            style, text = marks & _STYLES, ""
        if marks & _VERBATIM and span.image is None and (core := part.strip()):
            code = _fenced(core) if "`" in core else f"`{core}`"
            part = part.replace(core, f"${code}$" if marks & FORMULA else code, 1)
            if part[0] == "`" == text[-1:]:
                text += " "
        else:
            if _may_be_markup(part):
                part = _MARKUP.sub(_escaped, part)
            if span.image and span.image.startswith(_SCHEMES):
                part = f"![{part}]({_address(span.image)})"
        text += part
    return _delimited([*pieces, (_DELIMITERS[style], text)]) if pieces or style else text


def _delimited(pieces: list[tuple[str, str]]) -> str:
    """Joins texts, each between its delimiters. CommonMark ignores a delimiter between a letter and punctuation."""
    line = ""
    for position, (delimiter, text) in enumerate(pieces, 1):
        if delimiter and (core := text.strip()):
            before = " " if text[0].isspace() else line[-1:]
            after = " " if text[-1].isspace() else pieces[position][1][:1] if position < len(pieces) else ""
            opens = before != delimiter[0] and (core[0].isalnum() or not before.isalnum())
            closes = core[-1].isalnum() or not after.isalnum()
            if opens and closes:
                text = text.replace(core, f"{delimiter}{core}{delimiter}", 1)
            elif delimiter == "~~":  # Unlike emphasis, it is too much of the meaning to drop.
                text = text.replace(core, f"{'' if opens else ' '}~~{core}~~{'' if closes else ' '}", 1)
        line += f" {text}" if text[:1] == "`" == line[-1:] else text
    return line


def _is_as_written(span: Span) -> bool:
    return not (span.marks or span.image or _may_be_markup(span.text))


def _may_be_markup(text: str) -> bool:
    """Ten searches for one character take a fraction of the time of one for any of ten."""
    has_brackets = "[" in text or "]" in text or "<" in text
    has_delimiters = "_" in text or "*" in text or "`" in text or "~" in text or "$" in text
    return has_brackets or has_delimiters or "&" in text or "\\" in text


def _fenced(code: str) -> str:
    fence = "`" * (_longest_backticks(code) + 1)
    return f"{fence} {code} {fence}"


def _escaped(markup: re.Match[str]) -> str:
    return f"\\{markup[0]}"


def _address(url: str) -> str:
    if url.isascii() and not url.encode().translate(None, _SAFE_IN_ADDRESS):
        return url
    return _IN_ADDRESS.sub(lambda found: quote(found[1]) if found[1] else _escaped(found), url)


def _longest_backticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text))) if "`" in text else 0


def _unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
