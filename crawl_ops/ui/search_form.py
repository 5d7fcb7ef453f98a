"""A search as its page and its JSON both take it."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from crawl_ops.queries.searching import Found, search_crawl
from crawl_ops.sinks.address import Connections
from crawl_ops.storage.crawl import Crawl

HITS_A_PAGE = 10


@dataclass(frozen=True)
class SearchForm:
    """The query parameters of a search."""

    q: str = ""
    site: str = ""
    language: str = ""
    category: str = ""
    offset: Annotated[int, Query(ge=0, le=10_000)] = 0

    def run(self, crawl: Crawl, connections: Connections | None) -> Found:
        """Searches the crawl for the page of results that starts at `offset`, and the facets of them all."""
        within = {"site": self.site, "language": self.language, "category": self.category}
        return search_crawl(
            crawl, self.q, limit=HITS_A_PAGE, offset=self.offset, facets=True, connections=connections, **within
        )
