"""The sink for `opensearch+https://host/index`: a document for each row."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
from opensearchpy import OpenSearch, exceptions

from crawl_ops.errors import CrawlError
from crawl_ops.sinks.protocol import CONNECT_SECONDS, REQUEST_SECONDS, Held, Row, Target, by_halves
from crawl_ops.sinks.systems import search_fields
from crawl_ops.sinks.systems.search_engine import MOST_FACET_VALUES, SEARCH_SECONDS, Matches, SearchFailed
from crawl_ops.sinks.systems.search_fields import ADDED, EXACT, PROSE, STEMMERS, UNSTEMMED, added_fields
from crawl_ops.sinks.systems.search_query import Bool, Phrase, Query, Term
from crawl_ops.storage.retries import Unavailable, with_retries

_ROWS_PER_READ = 2000
_KEYWORD = {"type": "keyword", "ignore_above": 8000}
_TYPES: dict[type, dict[str, Any]] = {
    str: _KEYWORD,
    list: _KEYWORD,
    int: {"type": "long"},
    float: {"type": "double"},
    bool: {"type": "boolean"},
    datetime: {"type": "date"},
    # The sites choose its keys, and each key would become a field.
    dict: {"type": "object", "enabled": False},
}
_ANALYSER = {"tokenizer": "standard", "filter": ["cjk_width", "lowercase", "asciifolding", "cjk_bigram", "porter_stem"]}
_EXACT = "crawl_ops_exact"
_ANALYSIS = {
    "char_filter": {_EXACT: {"type": "pattern_replace", "pattern": search_fields.IGNORED_PATTERN}},
    "tokenizer": {_EXACT: {"type": "pattern", "pattern": search_fields.WORD_PATTERN, "group": 0}},
    # It lowers every script, and also folds the final sigma, as queries do.
    "filter": {_EXACT: {"type": "lowercase", "language": "greek"}},
    "analyzer": {
        "default": _ANALYSER,
        _EXACT: {"char_filter": [_EXACT], "tokenizer": _EXACT, "filter": ["cjk_width", "asciifolding", _EXACT]},
    },
}
_NEW_INDEX = {
    "settings": {"analysis": _ANALYSIS, "index.auto_expand_replicas": "0-1"},
    # For the keys of `fields`, whose types the first value decides.
    "mappings": {
        "date_detection": False,
        "dynamic_templates": [
            {kind: {"match_mapping_type": kind, "mapping": {"type": "double", "ignore_malformed": True}}}
            for kind in ("long", "double")
        ],
    },
}

# It logs each request, and each failure with a traceback.
logging.getLogger("opensearch").setLevel(logging.CRITICAL)


class OpenSearchSink:
    """A `Sink` whose documents have the fields `crawl` and `table` too, so that an index can hold several."""

    omits: Collection[str] = ()

    def __init__(self, target: Target) -> None:
        address = target.address
        address.check_options("ca")
        self._root, self._index = address.web_root_and_name("opensearch+https://host:9200/index")
        self._columns, self._own = target.columns, {"crawl": target.crawl, "table": target.table}
        self._is_pages = target.table == "pages"
        self._client = OpenSearch(
            self._root,
            http_auth=(address.login, address.password) if address.login else None,
            ca_certs=address.options.get("ca"),
            timeout=REQUEST_SECONDS,
            max_retries=1,
        )

    def open(self) -> None:
        indices = self._client.indices
        wanted = {
            name: _mapping(name, kind) for name, kind in (dict.fromkeys(self._own, str) | {**self._columns}).items()
        }
        with self._errors():
            if not indices.exists(index=self._index, request_timeout=CONNECT_SECONDS):
                try:
                    indices.create(index=self._index, body=_NEW_INDEX)
                except exceptions.RequestError as error:
                    if error.error != "resource_already_exists_exception":
                        raise
            # After a restart, the server answers before its shards do.
            with_retries(self._try_shards, CONNECT_SECONDS)
            for index in indices.get(index=self._index).values():
                present = index["mappings"].get("properties", {})
                if wrong := [name for name in EXACT if present.get(name, _KEYWORD).get("type") != "keyword"]:
                    raise CrawlError(f"the field `{wrong[0]}` of the index {self._index} must be of the type keyword")
                missing = {name: mapping for name, mapping in wanted.items() if name not in present}
                if missing := missing | (_search_mappings(index) if self._is_pages else {}):
                    indices.put_mapping(index=self._index, body={"properties": missing})

    def held(self, urls: Collection[str] | None) -> Iterator[Held]:
        filters = self._own_rows() + ([] if urls is None else [{"terms": {"url": list(urls)}}])
        query = {
            "query": {"bool": {"filter": filters}},
            "_source": False,
            "docvalue_fields": Held._fields,
            "sort": "id",
        }
        # A short first page, as the caller often asks only whether there is any row.
        page: dict[str, Any] = {"size": 1 if urls is None else _ROWS_PER_READ}
        while page:
            with self._errors():
                found = self._client.search(index=self._index, body=query | page, allow_partial_search_results="false")
            hits = found["hits"]["hits"]
            yield from (Held(*(hit["fields"][name][0] for name in Held._fields)) for hit in hits)
            page = {"size": _ROWS_PER_READ, "search_after": hits[-1]["sort"]} if len(hits) == page["size"] else {}

    def search(self, query: Query, most: int, facets: Collection[str] = ()) -> Matches:
        request = {
            "query": {"bool": {"must": _clause(query), "filter": self._own_rows()}},
            "_source": False,
            "docvalue_fields": ["url"],
            "sort": ["_score", "id"],
        }
        counts = {name: {"terms": {"field": name, "size": MOST_FACET_VALUES}} for name in facets}
        first = self._search(request | {"size": min(most, _ROWS_PER_READ), "track_total_hits": True, "aggs": counts})
        total, hits = first["hits"]["total"]["value"], first["hits"]["hits"]
        while len(hits) < min(most, total):
            page = {"size": min(most - len(hits), _ROWS_PER_READ), "search_after": hits[-1]["sort"]}
            if not (more := self._search(request | page)["hits"]["hits"]):
                break
            hits += more
        return Matches(
            total,
            {hit["fields"]["url"][0]: hit["_score"] for hit in hits},
            {name: {b["key"]: b["doc_count"] for b in first["aggregations"][name]["buckets"]} for name in facets},
        )

    def put(self, rows: Sequence[Row]) -> dict[str, str]:
        refused: dict[str, str] = {}

        def put_all(some: Sequence[Row]) -> str | None:
            try:
                refused.update(self._bulk("index", {row["id"]: self._document(row) for row in some}))
            except _TooLarge as error:
                return str(error)
            return None

        return by_halves({row["id"]: row for row in rows}, put_all) | refused

    def delete(self, rows: Sequence[Held]) -> dict[str, str]:
        return self._bulk("delete", {row.id: None for row in rows})

    def commit(self) -> None:
        with self._errors():
            if self._client.indices.refresh(index=self._index)["_shards"]["failed"]:
                raise CrawlError(f"some shards of the index {self._index} are failing")

    def close(self) -> None:
        self._client.close()

    def _own_rows(self) -> list[Any]:
        return [{"term": {name: value}} for name, value in self._own.items()]

    def _document(self, row: Row) -> Row:
        return row | self._own | (added_fields(row) if self._is_pages else {})

    def _search(self, request: dict[str, Any]) -> Any:
        try:
            return self._client.search(
                index=self._index,
                body=request,
                allow_partial_search_results="false",
                # Replicas score a little differently, which would shuffle results between one page and the next.
                preference=self._own["crawl"],
                request_timeout=SEARCH_SECONDS,
            )
        except exceptions.SSLError:
            raise SearchFailed("its certificate is not trusted") from None
        except exceptions.ConnectionError:
            raise SearchFailed("it does not answer") from None
        except exceptions.TransportError as error:
            raise SearchFailed.answered(int(error.status_code)) from None

    def _try_shards(self) -> None:
        with self._errors():
            self._client.search(index=self._index, size=0, allow_partial_search_results="false")

    def _bulk(self, action: str, documents: dict[str, Row | None]) -> dict[str, str]:
        """Returns the reason for each document that is refused. Those that meet a busy server are sent again."""
        waiting, refused = dict(documents), {}

        def attempt() -> None:
            lines: list[Any] = []
            for row_id, document in waiting.items():
                lines.append({action: {"_id": f"{self._own['crawl']}:{self._own['table']}:{row_id}"}})
                lines += [document] if document else []
            with self._errors():
                body = msgspec.json.Encoder().encode_lines(lines)
                answer = self._client.bulk(index=self._index, body=body, filter_path="items.*.status,items.*.error")
            for row_id, item in zip(list(waiting), answer["items"], strict=True):
                reason = _reason(item[action].get("error"))
                if reason and item[action]["status"] != 400:
                    failure = reason
                    continue
                del waiting[row_id]
                if reason:
                    refused[row_id] = reason
            if waiting:
                raise Unavailable(f"{self._root} takes no writes: {failure}")

        with_retries(attempt, seconds=5)
        return refused

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except exceptions.SSLError as error:
            raise CrawlError(f"{self._root}: check its certificate, or add ?ca=FILE ({error.error})") from None
        except exceptions.ConnectionError as error:
            raise CrawlError(f"{self._root} does not answer ({error.error})") from None
        except exceptions.TransportError as error:
            status, info = error.status_code, error.info
            reason = _reason(info.get("error")) if isinstance(info, dict) else ""
            kind = _TooLarge if status == 413 else Unavailable if status in (429, 503) else CrawlError
            advice = "; check the login" if status in (401, 403) else ""
            raise kind(f"{self._root} answered {status} {reason}".rstrip() + advice) from None


class _TooLarge(CrawlError):
    """The server, or a proxy before it, takes no request of this size."""


def _mapping(name: str, kind: type) -> dict[str, Any]:
    if name == "fields":
        return {"type": "object"}
    return {"type": "text"} if name in PROSE else _TYPES[kind]


def _search_mappings(index: dict[str, Any]) -> dict[str, Any]:
    """Returns the mappings that an index lacks for searches of `pages`."""
    present = index["mappings"].get("properties", {})
    wanted = {name: _mapping(name, kind) for name, kind in ADDED.items()}
    wanted |= {f"stems_{code}": {"type": "text", "analyzer": language} for code, language in STEMMERS.items()}
    missing = {name: mapping for name, mapping in wanted.items() if name not in present}
    # No analyser can be added to an index that the user has created.
    has_analyser = _EXACT in index["settings"]["index"].get("analysis", {}).get("analyzer", {})
    exact = {"type": "text", "analyzer": _EXACT if has_analyser else "standard"}
    for name in UNSTEMMED:
        mapping = present.get(name, _mapping(name, str))
        if "exact" not in mapping.get("fields", {}):
            missing[name] = mapping | {"fields": mapping.get("fields", {}) | {"exact": exact}}
    return missing


def _clause(query: Query) -> dict[str, Any]:
    match query:
        case Term(field, value):
            return {"term": {field: {"value": value, "boost": 0}}}
        case Phrase(field, text, boost):
            return {"match_phrase": {field: {"query": text, "boost": boost}}}
        case Bool():
            return {"bool": {occur: list(map(_clause, clauses)) for occur, clauses in vars(query).items()}}


def _reason(error: Any) -> str:
    return f"{error.get('type')}: {error.get('reason')}" if isinstance(error, dict) else str(error or "")
