"""Writes batches of columns as JSON Lines, CSV or Parquet, a little at a time.

Texts stay UTF-8 throughout. Looking for one byte in a whole column costs next to nothing, so that comes before any work
on its cells.
"""

import codecs
import logging
import os
import re
import stat
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, BinaryIO

import msgspec
from more_itertools import constrained_batches

from crawl_ops.queries.batches import TEXTS, Batch, to_json
from crawl_ops.rounds.page_tables import Columns
from crawl_ops.text import counted

_ROW_GROUP_BYTES = 8 * 2**20
_EXCEL_CELL = 32_767
_HIGH_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
_LINE_SEPARATOR = re.compile(rb"\xe2\x80[\xa8\xa9]")
_LOW_CONTROLS = [bytes([byte]) for byte in (*range(32), 127) if byte not in b"\t\n\r"]
_JSON_ESCAPES = {char.encode(): msgspec.json.encode(char)[1:-1] for char in ("\\", '"', *map(chr, range(32)))}
"""The backslash comes first, as the others bring more."""
_FORMULA = re.compile(
    # Any control characters and Unicode spaces, and then a sign.
    rb"(?:[\0- \x7f]|\xc2[\x80-\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)*+[=+@-]"
)
_COMMA, _QUOTE, _LF, _CR = b',"\n\r'

log = logging.getLogger(__name__)


def json_line(row: dict[str, Any]) -> bytes:
    """Encodes a row as a line of JSON, escaping what some readers take for line ends and terminals for commands."""
    return _made_safe(to_json(row)) + b"\n"


def _nested(values: Sequence[object]) -> list[bytes]:
    """Returns lists and dictionaries as JSON text. Most are empty."""
    return [b"[]" if value == [] else b"{}" if value == {} else to_json(value) for value in values]


def _made_safe(lines: bytes) -> bytes:
    if b"\xc2" in lines:
        lines = _HIGH_CONTROL.sub(_escaped, lines)
    return _LINE_SEPARATOR.sub(_escaped, lines) if b"\xa8" in lines or b"\xa9" in lines else lines


def _escaped(char: re.Match[bytes]) -> bytes:
    return b"\\u%04x" % ord(char[0].decode())


def _jsonl(batches: Iterable[Batch], columns: Columns, out: BinaryIO) -> None:
    line = b"{%b}\n" % b", ".join(to_json(name) + b": %b" for name in columns)
    for batch in batches:
        cells = (_json_cells(batch[name], kind) for name, kind in columns.items())
        out.write(_made_safe(b"".join([line % row for row in zip(*cells, strict=True)])))


def _json_cells(values: Sequence[Any], kind: type) -> Sequence[bytes]:
    if kind in (dict, list):
        return _nested(values)
    if kind not in TEXTS:
        return msgspec.json.encode(values)[1:-1].split(b",")
    whole = b"".join(filter(None, values))
    for char, escape in _JSON_ESCAPES.items():
        if char in whole:
            values = [text and text.replace(char, escape) for text in values]
    return [b"null" if text is None else b'"' + text + b'"' for text in values]


def _csv_file(batches: Iterable[Batch], columns: Columns, out: BinaryIO) -> None:
    # Without a byte-order mark, Excel reads the file in the system's code page.
    out.write(codecs.BOM_UTF8)
    if too_long := _csv(batches, columns, out):
        log.warning(
            "Excel will break up %s of this CSV, as it holds only %s characters in a cell. The table `chunks` fits.",
            counted(too_long, "row"),
            f"{_EXCEL_CELL:,}",
        )


def _csv(batches: Iterable[Batch], columns: Columns, out: BinaryIO) -> int:
    """Writes RFC 4180, as the `csv` module does but far sooner. Returns how many rows are too long for Excel."""
    out.write(",".join(columns).encode() + b"\r\n")
    too_long = 0
    for batch in batches:
        cells, long_rows = list[Sequence[bytes]](), set[int]()
        for name, kind in columns.items():
            if kind in (*TEXTS, dict, list):
                texts = [text or b"" for text in batch[name]] if kind in TEXTS else _nested(batch[name])
                long_rows.update(_too_long(texts))
                cells.append(_csv_cells(texts))
            else:
                cells.append([b"" if value is None else b"%r" % value for value in batch[name]])
        out.write(_without_controls(b"\r\n".join([*map(b",".join, zip(*cells, strict=True)), b""])))
        too_long += len(long_rows)
    return too_long


def _too_long(texts: list[bytes]) -> list[int]:
    if max(map(len, texts)) <= _EXCEL_CELL:
        return []
    return [row for row, text in enumerate(texts) if len(text) > _EXCEL_CELL and len(text.decode()) > _EXCEL_CELL]


def _csv_cells(texts: list[bytes]) -> list[bytes]:
    """A spreadsheet runs a cell that starts like a formula, and shows one that starts with an apostrophe."""
    if any(map(_FORMULA.match, filter(None, texts))):
        texts = [b"'" + text if _FORMULA.match(text) else text for text in texts]
    if _needs_quotes(b"".join(texts)):
        texts = [b'"' + text.replace(b'"', b'""') + b'"' if _needs_quotes(text) else text for text in texts]
    return texts


def _needs_quotes(text: bytes) -> bool:
    return _COMMA in text or _QUOTE in text or _LF in text or _CR in text


def _without_controls(lines: bytes) -> bytes:
    """CSV has no escapes, and a terminal obeys control characters."""
    for control in _LOW_CONTROLS:
        lines = lines.replace(control, b" ")
    return _HIGH_CONTROL.sub(b" ", lines) if b"\xc2" in lines else lines


def _parquet(batches: Iterable[Batch], columns: Columns, out: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    from crawl_ops.storage.arrow_columns import column

    types = {int: pa.int64(), float: pa.float64(), bool: pa.bool_(), list: pa.list_(pa.string())}

    def array(values: Sequence[Any], kind: type) -> pa.Array:
        if kind in types:
            return column(values, types[kind])
        # Dictionaries go as JSON text, since each page may have other fields.
        texts = column(_nested(values) if kind is dict else values, pa.binary()).view(pa.string())
        return texts.cast(pa.timestamp("us", "UTC")) if kind is datetime else texts

    schema = pa.schema([(name, array([], kind).type) for name, kind in columns.items()])
    arrays = (list(map(array, batch.values(), columns.values())) for batch in batches)
    arrow = (pa.RecordBatch.from_arrays(each, schema=schema) for each in arrays)
    groups = constrained_batches(arrow, _ROW_GROUP_BYTES, get_len=pa.RecordBatch.get_total_buffer_size, strict=False)
    with (
        pq.ParquetWriter(out, schema, compression="zstd", use_dictionary=False) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        # One group is compressed on another core while the next is read.
        written = thread.submit(lambda: None)
        for group in groups:
            written.result()
            written = thread.submit(writer.write_table, pa.Table.from_batches(group))
        written.result()


WRITERS: dict[str, Callable[[Iterable[Batch], Columns, BinaryIO], None]] = {
    "jsonl": _jsonl,
    "csv": _csv_file,
    "parquet": _parquet,
}


def write_batches(format: str, batches: Iterable[Batch], columns: Columns, out: BinaryIO) -> None:
    """Writes to a file or a pipe. Only a CSV that starts a file is marked for Excel: a program would trip on that."""
    found = os.fstat(out.fileno())
    starts_file = stat.S_ISREG(found.st_mode) and not found.st_size
    if format == "csv" and not starts_file:
        _csv(batches, columns, out)
    else:
        WRITERS[format](batches, columns, out)
