"""Chooses the parser for a response, and does what is the same for every media type."""

from collections.abc import Callable, Collection
from fnmatch import fnmatchcase

from crawl_ops.content.directives import (
    header_directives,
    header_links,
    header_refresh,
    header_signals,
    robots_directives,
)
from crawl_ops.content.document import Document, Unreadable
from crawl_ops.content.extraction import Extraction
from crawl_ops.content.language import BuiltInIdentifier, prose
from crawl_ops.content.media_types import guess_type, may_be_readable, sniff
from crawl_ops.content.protocols import LanguageIdentifier, Parser, Source
from crawl_ops.content.tidying import tidy
from crawl_ops.errors import CrawlError
from crawl_ops.plugins import LANGUAGE, PARSERS, installed, plugin
from crawl_ops.settings.model import ContentSettings
from crawl_ops.text import printable
from crawl_ops.web.response import Response

__all__ = ["guess_type", "is_wanted", "parse_response", "parsed_types"]


def parsed_types() -> tuple[str, ...]:
    """Returns the media types that have a parser, sorted. Raises CrawlError if none is registered."""
    return tuple(sorted(_parsers()))


def _parsers() -> Collection[str]:
    if not installed(PARSERS):
        raise CrawlError("no parser is registered: install the crawl-ops package, as its source alone is not enough")
    return installed(PARSERS)


def is_wanted(url: str, media_type: str) -> bool:
    """Whether a body is worth downloading, judged from its headers."""
    return media_type in _parsers() or may_be_readable(url, media_type)


def parse_response(
    url: str,
    response: Response,
    agent: str,
    links_only: bool = False,
    extraction: Extraction | None = None,
    content: ContentSettings | None = None,
    *,
    robots_meta: bool = True,
    wants_assets: bool = False,
) -> Document:
    """Parses a response into a tidied document, whose `error` says why if it cannot be read.

    It raises nothing but MemoryError, but may hang or crash: give it foreign content only in a confined process.
    `links_only` gives just the links that are cheap to find. `content` says which part of an HTML page to read. The
    rest are as in `Source`.
    """
    media_type = response.media_type
    directives = header_directives(response, agent) if robots_meta else robots_directives([])
    try:
        media_type = sniff(media_type, response.charset, response.body, _parsers())
        select, remove = (content.select, content.remove) if content else (None, ())
        how = links_only, select, remove, robots_meta, wants_assets
        source = Source(url, response.body, media_type, response.charset, agent, *how)
        document = _parse(source)
        announced = header_links(response)
        document.canonical = document.canonical or announced.get("canonical", "")
        document.update_page = document.update_page or announced.get("updates", "")
        if refresh := header_refresh(response):
            document.links = {refresh: ""} | document.links
        if directives.nofollow:
            document.follow_nothing()
        tidy(document, url)
        if not links_only:
            _analyse(document, source, response, extraction)
    except MemoryError:
        raise
    except Exception as error:
        reason = str(error) if isinstance(error, Unreadable | CrawlError) else f"{type(error).__name__}: {error}"
        document = Document(media_type, error=printable(reason))
    document.opt_outs += header_signals(response, agent)
    document.noindex = bool(document.noindex or directives.noindex)
    return document


def _parse(source: Source) -> Document:
    if source.media_type not in installed(PARSERS):
        return Document(source.media_type)
    parser: Parser = plugin(PARSERS, source.media_type)
    return parser.parse(source)


def _analyse(document: Document, source: Source, response: Response, extraction: Extraction | None) -> None:
    faults = [document.warning] if document.warning else []
    try:
        declared = document.declared_language or response.header("content-language") or ""
        document.language = document.language or _language(prose(document.blocks, document.title), declared)
    except Exception as error:
        faults.append(f"language identifier: {type(error).__name__}: {error}")
    if extraction:
        faults += extraction.fill(document, source)
    document.warning = printable("; ".join(faults), 1000)


def _language(text: str, declared: str) -> str:
    identifier: LanguageIdentifier = plugin(LANGUAGE, "default")
    code = (
        identifier.identify(text, declared) if isinstance(identifier, BuiltInIdentifier) else identifier.identify(text)
    )
    if code != "" and not (len(code) == 2 and code.isascii() and code.isalpha()):
        raise ValueError(f"{code!r} is not an ISO 639-1 code")
    return code.lower()


def type_test(types: tuple[str, ...] | None) -> Callable[[str, str], bool]:
    """Returns the test of a URL and its media type for `fetch.types`. With None, it passes what may be parsed."""
    if types is None:
        return is_wanted
    return lambda _url, media_type: any(fnmatchcase(media_type, wanted) for wanted in types)
