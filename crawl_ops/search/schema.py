"""How a page is laid out in Tantivy."""

import hashlib
from dataclasses import replace
from typing import Any

import msgspec
import tantivy

from crawl_ops.search.records import IndexedPage
from crawl_ops.search.terms import Analysis, stemmed_as
from crawl_ops.text import language_code
from crawl_ops.web.urls import host_of

FORMAT = 5
FACETS = "site", "language", "category"

_MOST_LINK_BOOST = 0.3
_HALF_BOOST_LINK_SCORE = 4


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_bytes_field("page", stored=True)
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("group", fast=True)
    builder.add_float_field("weight", fast=True)
    for name in ("title", "text", "anchors"):
        builder.add_text_field(name, tokenizer_name="whitespace")
    for name in ("whole_title", "filters"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    for name in FACETS:
        builder.add_text_field(name, fast=True, tokenizer_name="raw", index_option="basic")
        builder.add_integer_field(f"{name}_id", fast=True)  # Only numbers can be read for each match.
    return builder.build()


SCHEMA = _schema()


def id_of(text: str) -> int:
    """Hashes text to a 64-bit id, cryptographically, so that no site can make up a URL that displaces another's."""
    return int.from_bytes(hashlib.blake2b(encodable(text).encode(), digest_size=8).digest(), signed=True)


def encodable(text: str) -> str:
    """Replaces each lone surrogate, which UTF-8 cannot encode, with a question mark."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def filter_term(name: str, value: str) -> str:
    """Returns the term in the `filters` field for a facet's value, such as `language:en`."""
    value = language_code(value) if name == "language" else value
    return f"{name}:{encodable(value).casefold()}"


def filter_terms(host: str, language: str, category: str) -> list[str]:
    """Returns the terms of all the filters that a page passes."""
    values = [*zip(FACETS, (host, language, category), strict=True), *(("site", up) for up in _parent_domains(host))]
    return [filter_term(name, value) for name, value in values if value]


def searched_fields(page: IndexedPage) -> dict[str, list[Analysis]]:
    """Analyses the values of each of a page's searched fields."""
    return {"title": [Analysis(page.title)], "text": [Analysis(page.text)], "anchors": [*map(Analysis, page.anchors)]}


def to_document(page: IndexedPage, fields: dict[str, list[Analysis]]) -> tantivy.Document:
    """Builds a page's Tantivy document: the stored page, its `searched_fields`, its facets and its link weight."""
    document = tantivy.Document()
    document.add_bytes("page", _packed(page))
    document.add_integer("id", id_of(page.url))
    document.add_integer("group", id_of(page.duplicate_of or page.url))
    document.add_float("weight", _weight(page.link_score))
    for name, values in fields.items():
        for analysis in values:
            document.add_text(name, analysis.exact())
    document.add_text("whole_title", " ".join(fields["title"][0].exact().split()))
    document.add_text("filters", filter_term("stemmer", stemmed_as(page.language)))
    host = host_of(page.url)
    for name, value in zip(FACETS, (host, page.language, page.category), strict=True):
        document.add_integer(f"{name}_id", id_of(value))
        if value:
            document.add_text(name, encodable(value))
    for term in filter_terms(host, page.language, page.category):
        document.add_text("filters", term)
    return document


def to_page(document: tantivy.Document) -> IndexedPage:
    """Decodes the page that is stored in a Tantivy document."""
    return msgspec.msgpack.decode(document["page"][0], type=IndexedPage)


def _packed(page: IndexedPage) -> bytes:
    page = replace(page, link_score=float(page.link_score))
    try:
        return msgspec.msgpack.encode(page)
    except UnicodeEncodeError:
        texts: dict[str, Any] = {name: encodable(getattr(page, name)) for name in ("title", "text", "category")}
        return msgspec.msgpack.encode(replace(page, **texts, anchors=list(map(encodable, page.anchors))))


def _weight(link_score: float) -> float:
    """Tantivy multiplies a score by log2(2 + weight)."""
    share = 1 - _HALF_BOOST_LINK_SCORE / (link_score + _HALF_BOOST_LINK_SCORE) if link_score > 0 else 0
    return float(2 ** (1 + _MOST_LINK_BOOST * share) - 2)


def _parent_domains(host: str) -> list[str]:
    labels = host.split(".")
    return [] if labels[-1].isdigit() else [".".join(labels[at:]) for at in range(1, len(labels))]
