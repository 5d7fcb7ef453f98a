"""What other packages implement to extend the crawler. An entry point names a class, made once with no arguments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from crawl_ops.content.document import Document, Unreadable

if TYPE_CHECKING:
    from bs4 import BeautifulSoup

__all__ = ["Document", "Extractor", "LanguageIdentifier", "Parser", "Source", "Unreadable"]


@dataclass(frozen=True, slots=True)
class Source:
    """A response as a parser is given it. Its `media_type` has been checked against the body."""

    url: str
    body: bytes
    media_type: str
    charset: str | None
    """The charset that the Content-Type header names."""
    agent: str
    """The crawler's product token, by which a page may address it."""
    links_only: bool
    """Whether only the links will be used, so that the rest may be left out."""
    select: str | None = None
    """The crawl's `content.select`."""
    remove: tuple[str, ...] = ()
    """The crawl's `content.remove`."""
    robots_meta: bool = True
    """Whether a page's own `noindex` and `nofollow` are to be obeyed."""
    wants_assets: bool = False
    """Whether `Document.assets` will be used."""


class Parser(Protocol):
    """Reads the documents of one media type.

    Its entry point is in the group `crawl_ops.parsers`, named for the type. It takes the place of a built-in one.
    """

    def parse(self, source: Source) -> Document:
        """Returns the document, or raises, best with Unreadable.

        Links may be relative and text of any length: they are resolved and cut afterwards.
        """


class LanguageIdentifier(Protocol):
    """Replaces the built-in language identifier. Its entry point is `default`, in the group `crawl_ops.language`."""

    def identify(self, text: str) -> str:
        """Returns the ISO 639-1 code of the text's language, or "" when unsure."""


class Extractor(Protocol):
    """Finds fields in HTML pages.

    Its entry point is in the group `crawl_ops.extractors`, under the name that crawls list in their `extractors`
    setting.
    """

    def extract(self, url: str, soup: "BeautifulSoup") -> Mapping[str, Any]:
        """Returns fields, as JSON values. Later extractors get the same tree, so copy it before changing it."""
