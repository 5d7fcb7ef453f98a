"""How a row is laid out in a search engine: which columns are split into words, and which fields are added."""

from crawl_ops.sinks.protocol import Row
from crawl_ops.text import language_code
from crawl_ops.web.urls import host_of
from crawl_ops.words import UNSPACED

PROSE = ("title", "text", "markdown", "description", "headings")
EXACT = ("crawl", "table", "id", "url", "digest")
"""Those by which a sink finds its own rows."""
UNSTEMMED = ("title", "text")
"""The columns of `pages` that are indexed a second time, without stemming, as `title.exact` and `text.exact`."""
STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nl": "dutch", "no": "norwegian", "pt": "portuguese", "ro": "romanian",
    "ru": "russian", "sv": "swedish", "tr": "turkish",
}  # fmt: skip
"""The languages whose pages also have a field such as `stems_de`. The prose columns are stemmed as English."""
ADDED: dict[str, type] = {"site": str, "search_filters": list}
"""The other fields that a row of `pages` gains, and their types."""

IGNORED_PATTERN = (
    r"[\u00ad\u200c\u200d\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u05c7\u0640\u064b-\u065f\u0670\ufe00-\ufe0f]"
)
"""A Java pattern for soft hyphens, joiners, loose accents, and the optional vowels of Hebrew and Arabic."""
WORD_PATTERN = rf"[\p{{L}}\p{{M}}\p{{N}}&&[^{UNSPACED}]]{{1,255}}|[{UNSPACED}]"
"""A Java pattern for a word as queries split them. In unspaced script each character is one, and a word is a phrase."""


def added_fields(page: Row) -> Row:
    """Returns the fields that searches need of a row of `pages`, beside its columns."""
    host, language = host_of(page["url"]), page["language"]
    labels = host.split(".")
    domains = [host] if labels[-1].isdigit() else [".".join(labels[at:]) for at in range(len(labels))]
    filters = [filter_term("site", domain) for domain in domains]
    filters += [filter_term(name, page[name]) for name in ("language", "category") if page[name]]
    stems = {f"stems_{language}": f"{page['title']}\n{page['text']}"} if language in STEMMERS else {}
    return {"site": host, "search_filters": filters} | stems


def filter_term(name: str, value: str) -> str:
    """Returns the value in `search_filters` that a filter asks for, such as `language:en`."""
    return f"{name}:{(language_code(value) if name == 'language' else value).casefold()}"
