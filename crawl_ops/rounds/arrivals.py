"""Reads the signatures of the pages that update stores, from the round's Parquet files."""

import msgspec

from crawl_ops.storage.parquet import read_parquet
from crawl_ops.storage.records.duplicates import Arrival, Signature
from crawl_ops.storage.records.stages import Decision
from crawl_ops.storage.segment import Segment


class _Signed(msgspec.Struct):
    url: str
    signature: bytes
    canonical: str


def arrivals_in(segment: Segment, part: int, decision: Decision) -> list[Arrival]:
    """Returns an arrival for each page of a partition that `decision` stores."""
    decode = msgspec.msgpack.Decoder(Signature).decode
    return [
        Arrival(page.url, decode(page.signature), page.canonical, stored.at)
        for pages in (read_parquet(segment.content, "parsed", part, _Signed) if decision.stored else ())
        for page in pages
        if (stored := decision.stored.get(page.url))
    ]
