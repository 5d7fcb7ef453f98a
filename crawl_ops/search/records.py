"""What goes into the index, and what comes out of it."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class IndexedPage:
    """A page as it is put into the index and stored there."""

    url: str
    """In normal form."""
    title: str = ""
    text: str = ""
    anchors: list[str] = field(default_factory=list)
    """The texts of links to it."""
    language: str = ""
    category: str = ""
    duplicate_of: str = ""
    """Empty for an original."""
    link_score: float = 1.0
    """PageRank scaled to a mean of 1, or an estimate on that scale."""


@dataclass(frozen=True, slots=True)
class Hit:
    """One search result."""

    url: str
    title: str
    snippet: str
    """Plain text, on one line."""
    highlights: list[tuple[int, int]]
    """Where each match starts and ends in the snippet, in characters."""
    score: float
    language: str
    category: str


@dataclass(frozen=True, slots=True)
class Results:
    """One page of hits, and the number of all matches."""

    total: int
    """A page and its copies count once."""
    hits: list[Hit]


@dataclass(frozen=True, slots=True)
class PageDescription:
    """What the index holds of one page, as `crawl-ops index` shows it."""

    page: IndexedPage
    terms: dict[str, dict[str, int]]
    """The commonest terms of each field that is searched, and the commonest `stems`, with how often each occurs."""


@dataclass(frozen=True, slots=True)
class IndexSummary:
    """The size of an index, and the last round that it holds. `segments` are Tantivy's, not the crawl's."""

    documents: int
    segments: int
    bytes: int
    round: int
