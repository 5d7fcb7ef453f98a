"""Reads the first keys of many ranges in a few round trips. Thrift has no scan with a limit for each of several ranges.

Where the ranges hold few rows and lie close together, one scan covers many. The others get a scanner each, and all
their requests are sent before any reply is read.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import happybase
from Hbase_thrift import TScan

from crawl_ops.storage.tables.hbase_cells import FAMILY

KEYS_ONLY = b"FirstKeyOnlyFilter() AND KeyOnlyFilter()"
MOST_RANGES = 250
"""Their requests must fit in the sockets' buffers, as the server stops reading while its replies are unread."""
MOST_KEYS = 2000
_WORTH_A_SWEEP = 25
"""A scanner costs the server as much as a few hundred rows, so a scan of `MOST_KEYS` pays if it settles this many."""


class RowRange(NamedTuple):
    """A `KeyRange` of stored keys, with a `limit` from 1 to `MOST_KEYS`."""

    start: bytes
    stop: bytes
    limit: int


def first_keys(ranges: Iterable[RowRange], table: happybase.Table) -> dict[RowRange, list[bytes]]:
    """Returns the keys in each range, of which there may be `MOST_RANGES`."""
    found: dict[RowRange, list[bytes]] = {}
    waiting = sorted(ranges)
    while len(waiting) >= _WORTH_A_SWEEP:
        found |= (settled := _sweep(waiting, table))
        waiting = [each for each in waiting if each not in settled]
        if len(settled) < _WORTH_A_SWEEP:
            break
    return found | dict(zip(waiting, _scan_each(waiting, table), strict=True))


def _sweep(ranges: Sequence[RowRange], table: happybase.Table) -> dict[RowRange, list[bytes]]:
    """Scans on from the first of the sorted ranges, and returns those that the one page answers in full."""
    (keys,) = _scan_each([RowRange(ranges[0].start, max(each.stop for each in ranges), MOST_KEYS)], table)
    settled = {}
    for each in ranges:
        inside = keys[bisect_left(keys, each.start) : bisect_left(keys, each.stop)]
        if len(inside) >= each.limit or len(keys) < MOST_KEYS or each.stop <= keys[-1]:
            settled[each] = inside[: each.limit]
    return settled


def _scan_each(ranges: Sequence[RowRange], table: happybase.Table) -> list[list[bytes]]:
    # thriftpy2 has no public names for the two halves of a call.
    send, receive = table.connection.client._send, table.connection.client._recv
    for start, stop, limit in ranges:
        scan = TScan(startRow=start, stopRow=stop, columns=[FAMILY], caching=limit, filterString=KEYS_ONLY)
        send("scannerOpenWithScan", tableName=table.name, scan=scan, attributes={})
    for each, scanner in [(each, receive("scannerOpenWithScan")) for each in ranges]:
        send("scannerGetList", id=scanner, nbRows=each.limit)
        send("scannerClose", id=scanner)
    pages = []
    for _ in ranges:
        pages.append([result.row for result in receive("scannerGetList")])
        receive("scannerClose")
    return pages
