"""What OpenSearch and Solr can do beyond other sinks: answer the crawl's searches."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from crawl_ops.errors import StorageError

if TYPE_CHECKING:
    from crawl_ops.sinks.systems.search_query import Query

SEARCH_SECONDS = 20
"""How long a search waits for the server."""
MOST_FACET_VALUES = 100
_CAUSES = {
    401: "it refused the login",
    403: "it refused the login",
    404: "its index is missing",
    405: "its index is missing",  # As Solr answers a POST.
    429: "it is too busy",
}


class SearchFailed(StorageError):
    """A sink could not be searched. It repeats nothing that the server or its client said, which may name it."""

    @classmethod
    def answered(cls, status: int) -> "SearchFailed":
        """Makes the error for an HTTP status."""
        return cls(_CAUSES.get(status, f"it answered {status}"))


@dataclass(frozen=True)
class Matches:
    """A search engine's answer."""

    total: int
    scores: dict[str, float]
    """Of the best pages, by URL, best first."""
    facets: dict[str, dict[str, int]]
    """For each field that was asked for, the number of matches with each of its commonest values."""


@runtime_checkable
class SearchEngine(Protocol):
    """A `Sink` whose rows of `pages` can be searched."""

    def search(self, query: "Query", most: int, facets: Collection[str] = ()) -> Matches:
        """Returns the `most` best of the target's rows. It needs no `open`, and writes nothing. Raises SearchFailed."""
