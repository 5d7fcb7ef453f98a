"""What a round makes of each page: its row of Parquet, and the URLs that it leads to. Fetch and parse share this."""

import json
from collections.abc import Iterator

import msgspec
from xxhash import xxh3_64_intdigest

from crawl_ops.content.changes.digests import exact_digests, reader_id
from crawl_ops.content.document import Document, UnreadValue
from crawl_ops.content.extraction import Extraction
from crawl_ops.content.parsers import parse_response
from crawl_ops.duplicates.signature import sign
from crawl_ops.frontier.opic import with_spellings
from crawl_ops.frontier.scout import Scouted
from crawl_ops.rounds.ordering_state import scout_in
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.records.forms import forms_json
from crawl_ops.storage.records.parsed import ParsedPage
from crawl_ops.storage.segment import Segment
from crawl_ops.web.response import Response
from crawl_ops.web.sitemaps import read_listing
from crawl_ops.web.sources import source_name, without_last_visit

_AS_THEY_ARE = (
    *("content_type", "encoding", "title", "text", "markdown", "whole_text", "language"),
    *("description", "canonical", "published", "modified", "noindex", "error", "warning"),
)


class ReadPage(msgspec.Struct, array_like=True):
    """A page's row of Parquet, and an entry for each URL that it leads to."""

    page: ParsedPage
    entries: list[Entry]
    unread_values: list[UnreadValue] = []
    unfollowed: dict[str, bool] = {}


class PageParser:
    """Reads responses under a round's settings. It touches no store, and must run in a confined process."""

    def __init__(self, crawl: Crawl, content: Segment) -> None:
        self._settings, self._only_archives = content.settings, content.only_archives
        self._reader = reader_id(self._settings)
        self._extraction = None if self._only_archives else Extraction.of(self._settings)
        self.scout = scout_in(crawl, content)

    def parse(self, source: Entry, response: Response, links_only: bool = False) -> Document:
        """Returns a response's document. A round that only archives, and has no topic, reads nothing but links."""
        settings, links_only = self._settings, links_only or (self._only_archives and not self.scout.topic)
        return parse_response(
            source.address,
            response,
            settings.fetch.agent,
            links_only,
            self._extraction,
            content=settings.content,
            robots_meta=settings.robots_meta,
            wants_assets=settings.check_links,
        )

    def links(self, source: Entry, page: Document) -> Scouted:
        """Returns a page's relevance, and an entry for each of its links."""
        relevance, entries = self.scout.scout(source, page.links, page.title, page.text, page.whole_text)
        return Scouted(relevance, with_spellings(entries, page.spellings))

    def describe(self, source: Entry, response: Response, page: Document) -> ReadPage:
        """Returns the row and the entries of a response, which was parsed as `page`."""
        relevance, entries = self.links(source, page)
        entries += with_spellings(list(self._announced(source, page)), page.spellings)
        entries += _seed_as_source(source, page, response.body)
        if self._only_archives:
            row = _archived_page(source.url, page, body_digest(response.body), relevance)
        else:
            row = parsed_page(source.url, page, body_digest(response.body), relevance, self._reader)
        row.assets, row.rendered = page.assets, response.is_rendered
        return ReadPage(row, entries, page.unread_values, page.unfollowed)

    def _announced(self, source: Entry, page: Document) -> Iterator[Entry]:
        for feed in page.feeds if self._settings.sitemaps else ():
            yield Entry(source_name(feed, "feed"), source.depth + 1, 0, source.url)
        if page.update_page:
            yield Entry(source_name(without_last_visit(page.update_page), "updates"), 1, 0, source.url)
        for asset in page.assets:
            yield Entry(asset, source.depth + 1, 0, source.url, is_asset=True)


def _seed_as_source(entry: Entry, page: Document, body: bytes) -> Iterator[Entry]:
    """Yields a source for a seed that turns out to be a sitemap or a feed, so that it is read as one too."""
    if entry.seed and page.content_type.endswith("/xml") and not (listing := read_listing(entry.url, body)).problem:
        name = source_name(entry.url, "feed" if listing.kind == "feed" else "sitemap")
        yield Entry(name, 1, 0, entry.url, spelling=entry.spelling)


def body_digest(body: bytes) -> int:
    """Returns a 63-bit hash of a body, which fits a signed Parquet column."""
    return xxh3_64_intdigest(body) >> 1


def parsed_page(url: str, page: Document, body_digest: int, relevance: float | None, reader: int = 0) -> ParsedPage:
    """Returns a document's row of Parquet, with its signature and the digests that the `reader` makes of it."""
    signature, fields = sign(page.title, page.text, page.headings), _json(page.fields)
    text_digest, fields_digest = exact_digests(page, body_digest)
    return ParsedPage(
        **{name: getattr(page, name) for name in _AS_THEY_ARE},
        url=url,
        relevance=relevance,
        headings=_json(page.headings),
        json_ld=_json(page.json_ld),
        fields=fields,
        items=_json(page.items),
        opt_outs=_json(page.opt_outs),
        links=list(page.links),
        anchors=list(page.links.values()),
        forms=forms_json(page.forms),
        simhash=f"{signature.simhash:016x}",
        signature=msgspec.msgpack.encode(signature),
        body_digest=body_digest,
        text_digest=text_digest,
        fields_digest=fields_digest,
        reader=reader,
    )


def _archived_page(url: str, page: Document, body_digest: int, relevance: float | None) -> ParsedPage:
    links, anchors = list(page.links), list(page.links.values())
    return ParsedPage(
        url,
        links,
        anchors,
        body_digest,
        relevance,
        page.content_type,
        noindex=page.noindex,
        error=page.error,
        warning=page.warning,
    )


_json = json.JSONEncoder(ensure_ascii=False).encode
