"""Takes a round's pages through the steps of dedup, with no crawl around them."""

from collections.abc import Collection, Sequence

import msgspec

from crawl_ops.duplicates.entries import enter
from crawl_ops.duplicates.matching import match
from crawl_ops.duplicates.resolution import Resolution, resolve
from crawl_ops.storage.records.duplicates import Arrival, BandChange
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables


def dedup_round(
    tables: Tables, number: int, arrivals: Sequence[Arrival], gone: Collection[str] = (), parts: int = 1
) -> Resolution:
    """Applies every step's writes, and returns the last one's result with the candidates of them all."""
    signed = enter(tables, arrivals, gone, parts, writes := Writes())
    writes.apply(tables, 2 * number)
    found = [match(tables, msgspec.msgpack.decode(share, type=list[BandChange])) for share in signed.by_owner]
    for each in found:
        each.writes.apply(tables, 2 * number)
    resolution = resolve(tables, signed.arrivals, signed.gone, {url for each in found for url in each.urls})
    resolution.writes.apply(tables, 2 * number + 1)
    resolution.candidates += sum(each.candidates for each in found)
    return resolution
