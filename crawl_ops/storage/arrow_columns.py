"""Builds Arrow columns from Python values.

`pyarrow.array` does the same, but imports pandas, which the HDFS provider installs: 0.55 s and 45 MB in each process.
"""

from array import array
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa

TYPES: dict[object, pa.DataType] = {
    str: pa.string(),
    bytes: pa.binary(),
    bool: pa.bool_(),
    int: pa.int64(),
    float: pa.float64(),
    float | None: pa.float64(),
    list[str]: pa.list_(pa.string()),
}
_BLANKS = {TYPES[str]: "", TYPES[bytes]: b"", TYPES[list[str]]: ()}


def column(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Returns the values as an Arrow array of `kind`, which is one of `TYPES`. Any value may be None."""
    valid, children = None, None
    if None in values:
        valid = _bits([value is not None for value in values])
        blank = _BLANKS.get(kind, 0)
        values = [blank if value is None else value for value in values]
    if kind == pa.bool_():
        buffers = [_bits(values)]
    elif kind == pa.int64():
        buffers = [pa.py_buffer(array("q", values))]
    elif kind == pa.float64():
        buffers = [pa.py_buffer(array("d", values))]
    elif pa.types.is_list(kind):
        buffers, children = [_offsets(values)], [column(list(chain.from_iterable(values)), kind.value_type)]
    else:
        encoded = values if kind == pa.binary() else list(map(str.encode, values))
        buffers = [_offsets(encoded), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(kind, len(values), [valid, *buffers], children=children)


def _bits(values: Sequence[bool]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(np.array(values, bool), bitorder="little"))


def _offsets(values: Iterable[Any]) -> pa.Buffer:
    return pa.py_buffer(array("i", accumulate(map(len, values), initial=0)))
