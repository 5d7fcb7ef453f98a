"""Compares a fetched page with its stored version, at the least cost that gives the answer.

Equal exact digests settle it. Otherwise the digests without noise do, for which the stored response is parsed again if
it has none yet, or if an older reader or other rules made its digests.
"""

from collections.abc import Callable
from typing import NamedTuple

from crawl_ops.content.changes.digests import noiseless_digest, reader_id
from crawl_ops.content.document import Document
from crawl_ops.rounds.page_parser import body_digest
from crawl_ops.storage.crawl import Crawl
from crawl_ops.storage.records.crawl_db import Capture, Digests, UrlRow
from crawl_ops.storage.records.fetching import Outcome
from crawl_ops.storage.records.parsed import ParsedPage
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.tables.keys import url_key
from crawl_ops.storage.tables.packed import get_records
from crawl_ops.storage.warc import response_if_kept
from crawl_ops.web.response import Response


class StoredVersion(NamedTuple):
    """What the crawl holds of a page that was fetched again."""

    capture: Capture
    digests: Digests | None
    """None if they are outdated."""
    response: Response | None = None
    """Only if it may have to be parsed again, and is not lost."""

    def prepared_for(self, crawl: Crawl, fetched: Response) -> "StoredVersion":
        """Returns it with its response, if `compare` may need that. The sandbox cannot read the store."""
        if (self.digests and self.digests.noiseless) or self.capture.body_digest == body_digest(fetched.body):
            return self
        return self._replace(response=response_if_kept(crawl, self.capture.record))

    def compare(
        self, page: ParsedPage, document: Document, ignore: tuple[str, ...], parse: Callable[[Response], Document]
    ) -> None:
        """Fills in the `same_as` and `noiseless_digest` of a page, which was made from `document`."""
        digests, has_same_body = self.digests, self.capture.body_digest == page.body_digest
        known = digests.noiseless if digests else 0
        is_same = (digests.text, digests.fields) == (page.text_digest, page.fields_digest) if digests else has_same_body
        if is_same and (known or has_same_body):
            page.noiseless_digest = known
        else:
            # Also for a page that differs only in its markup, so that its stored response is not read each time.
            page.noiseless_digest = noiseless_digest(document, page.body_digest, ignore)
        if not is_same and self.response:
            known = noiseless_digest(parse(self.response), body_digest(self.response.body), ignore)
        if is_same or known == page.noiseless_digest:
            page.same_as = self.capture.at


def load_stored_versions(crawl: Crawl, content: Segment, outcomes: list[Outcome]) -> dict[str, StoredVersion]:
    """Returns, by URL, the analysed versions of the pages that were fetched or redirect.

    A replay and a round that only archives have none, as they compare no digests.
    """
    if content.plan.kind == "replay" or content.only_archives:
        return {}
    # A crawl's first round has nothing stored. The plan of an import does not say.
    if content.plan.kind != "import" and not content.plan.totals.pages:
        return {}
    keys = [url_key(each.entry.url) for each in outcomes if each.status in ("fetched", "redirect")]
    captures = ((url, row.capture) for url, row in get_records(crawl.tables, "urls", keys, UrlRow).items())
    reader = reader_id(content.settings)
    return {
        url: StoredVersion(capture, capture.digests if capture.digests.reader == reader else None)
        for url, capture in captures
        if capture and capture.digests and not capture.awaits_analysis
    }
