"""How a row is laid out in a search engine: which columns are split into words, and which fields are added."""

from crawl_ops.search.schema import filter_terms
from crawl_ops.search.terms import ACCENTS, IGNORED, STEMMED
from crawl_ops.sinks.protocol import Row
from crawl_ops.web.urls import host_of
from crawl_ops.words import UNSPACED

PROSE = ("title", "text", "markdown", "description", "headings")
EXACT = ("crawl", "table", "id", "url", "digest")
"""Those by which a sink finds its own rows."""
UNSTEMMED = ("title", "text")
"""The columns of `pages` that are indexed a second time, without stemming, as `title.exact` and `text.exact`."""
STEMMERS = {code: name for code, name in STEMMED.items() if code not in ("en", "ta")}
"""The languages whose pages also have a field such as `stems_de`. The prose columns are stemmed as
English, and OpenSearch has no analyser for Tamil."""
ADDED: dict[str, type] = {"site": str, "search_filters": list}
"""The other fields that a row of `pages` gains, and their types."""

IGNORED_PATTERN = f"[{IGNORED}{ACCENTS}]"
"""A Java pattern for soft hyphens, joiners, loose accents, and the optional vowels of Hebrew and Arabic."""
WORD_PATTERN = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED}]]{{1,255}}|[{UNSPACED}]"
"""A Java pattern for a word as queries split them. In unspaced script each character is one, and a word is a phrase."""


def added_fields(page: Row) -> Row:
    """Returns the fields that searches need of a row of `pages`, beside its columns."""
    host, language = host_of(page["url"]), page["language"]
    stems = {f"stems_{language}": f"{page['title']}\n{page['text']}"} if language in STEMMERS else {}
    return {"site": host, "search_filters": filter_terms(host, language, page["category"])} | stems
