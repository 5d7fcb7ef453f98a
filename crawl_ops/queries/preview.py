"""Shows what a round would make of a file, with no crawl, for `crawl-ops check page`."""

from collections.abc import Callable

from crawl_ops.categories.model import Model
from crawl_ops.categories.terms import Sample
from crawl_ops.content.parsers import guess_type
from crawl_ops.content.sandbox.parser import IsolatedParser
from crawl_ops.queries.exports import form_row
from crawl_ops.rounds.ordering_state import scout_for
from crawl_ops.rounds.page_parser import body_digest, parsed_page
from crawl_ops.rounds.page_rows import analysed_columns
from crawl_ops.rounds.page_tables import PAGE_TABLES, Row
from crawl_ops.rounds.submit import check_changes
from crawl_ops.settings.changes import Changes
from crawl_ops.settings.model import Settings
from crawl_ops.storage.records.fetching import Entry
from crawl_ops.storage.records.pages import Page
from crawl_ops.storage.records.parsed import Category
from crawl_ops.storage.store import Store
from crawl_ops.web.response import Response


class Preview:
    """Parses and classifies files under the default settings plus `changes`. Close it to stop its parser."""

    def __init__(self, store: Store, changes: Changes) -> None:
        model, self._settings = check_changes(store, changes), changes.applied_to(Settings())
        self._model = Model.from_bytes(model) if model else Model.built_in()
        self._scout = scout_for(self._settings, model)
        self._parser = IsolatedParser.of(self._settings)

    def close(self) -> None:
        """Stops the parser's process."""
        self._parser.close()

    def row(self, url: str, file_name: str, media_type: str | None, body: bytes, report: Callable[[str], None]) -> Row:
        """Returns the file's row of `pages`, with `links`, `forms` and any `items`. Problems go to `report`."""
        response = Response(200, "OK", [("Content-Type", media_type or guess_type(file_name))], body)
        document = self._parser.parse(url, response)
        if problem := document.error or document.warning:
            report(f"warning: {file_name}: {problem}")
        for rule, kind, text in document.unread_values:
            report(f"warning: {file_name}: {rule}: `{text}` could not be read as a {kind}")
        sample = Sample(document.title, document.whole_text or document.text, document.language, document.text)
        relevance = self._scout.scout(Entry(url, 0, 0), {}, document.title, document.text).relevance
        category = Category(url, *self._model.classify([sample])[0])
        page = Page(**analysed_columns(parsed_page(url, document, body_digest(body), relevance), category))
        links = [{"target": target, "anchor": anchor} for target, anchor in document.links.items()]
        forms = list(map(form_row, document.forms))
        items = {"items": document.items} if self._settings.items else {}
        return PAGE_TABLES["pages"].rows(page, self._settings)[url] | {"links": links, "forms": forms} | items
