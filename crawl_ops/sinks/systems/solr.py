"""The sink for `solr+https://host/solr/core`: a document for each row."""

import logging
import re
import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import msgspec
import pysolr
import requests

from crawl_ops.errors import CrawlError
from crawl_ops.sinks.protocol import CONNECT_SECONDS, REQUEST_SECONDS, Held, Row, Target, by_halves
from crawl_ops.sinks.systems import search_fields
from crawl_ops.sinks.systems.search_engine import MOST_FACET_VALUES, SEARCH_SECONDS, Matches, SearchFailed
from crawl_ops.sinks.systems.search_fields import ADDED, EXACT, PROSE, STEMMERS, UNSTEMMED, added_fields
from crawl_ops.sinks.systems.search_query import Bool, Phrase, Query, Term
from crawl_ops.storage.retries import Unavailable, with_retries

_ROWS_PER_READ = 2000
_FILTERS = ("cjkWidth", "lowercase", "asciiFolding", "cjkBigram", "porterStem")
_FIELD_TYPES: dict[str, dict[str, Any]] = {
    "crawl_ops_text": {
        "class": "solr.TextField",
        "positionIncrementGap": "100",
        "analyzer": {"tokenizer": {"name": "standard"}, "filters": [{"name": name} for name in _FILTERS]},
    },
    "crawl_ops_string": {"class": "solr.StrField", "docValues": True},
    "crawl_ops_json": {"class": "solr.StrField", "docValues": False, "indexed": False},
    "crawl_ops_number": {"class": "solr.DoublePointField", "docValues": True},
    "crawl_ops_time": {"class": "solr.DatePointField", "docValues": True},
    "crawl_ops_boolean": {"class": "solr.BoolField"},
}
_SEARCH_FILTERS: dict[str, list[dict[str, str]]] = {
    # The Greek filter lowers every script, and also folds the final sigma, as queries do.
    "exact": [{"name": "cjkWidth"}, {"name": "asciiFolding"}, {"name": "greekLowercase"}],
    **{
        code: [{"name": "lowercase"}, {"name": "snowballPorter", "language": language.title()}]
        for code, language in STEMMERS.items()
    },
}
_FIELD_TYPES |= {
    f"crawl_ops_{name}": {
        "class": "solr.TextField",
        "analyzer": {
            "charFilters": [{"name": "patternReplace", "pattern": search_fields.IGNORED_PATTERN}],
            "tokenizer": {"name": "pattern", "pattern": search_fields.WORD_PATTERN, "group": "0"},
            "filters": filters,
        },
    }
    for name, filters in _SEARCH_FILTERS.items()
}
_SEARCH_FIELDS = {f"{name}.exact": "exact" for name in UNSTEMMED} | {f"stems_{code}": code for code in STEMMERS}
_TYPES = {
    str: "string",
    list: "string",
    dict: "json",
    int: "number",
    float: "number",
    datetime: "time",
    bool: "boolean",
}

# It logs each request, and each failure with a traceback.
logging.getLogger("pysolr").setLevel(logging.CRITICAL)


class SolrSink:
    """A `Sink` whose documents have the fields `crawl` and `table` too, and the id `CRAWL:TABLE:ID`."""

    omits: Collection[str] = ()

    def __init__(self, target: Target) -> None:
        address = target.address
        address.check_options("ca")
        self._root, self._core = address.web_root_and_name("solr+https://host:8983/solr/core")
        self._columns, self._own = target.columns, {"crawl": target.crawl, "table": target.table}
        self._prefix = f"{target.crawl}:{target.table}:"
        self._is_pages, self._takes_commits = target.table == "pages", False
        self._session = requests.Session()
        self._session.auth = (address.login, address.password) if address.login else None
        if ca := address.options.get("ca"):
            # Otherwise REQUESTS_CA_BUNDLE would win.
            self._session.verify, self._session.trust_env = ca, False
        self._solr = pysolr.Solr(f"{self._root}/{self._core}", timeout=REQUEST_SECONDS, session=self._session)

    def open(self) -> None:
        # Two sinks may be preparing one core, and after a restart the server answers before its cores do.
        with_retries(self._prepare, CONNECT_SECONDS)

    def held(self, urls: Collection[str] | None) -> Iterator[Held]:
        filters = self._own_rows() + ([] if urls is None else ["{!terms f=url separator=' '}" + " ".join(urls)])
        # With macros, a `${` in a URL would be filled in.
        query = {
            "fq": filters,
            "fl": ",".join(Held._fields),
            "sort": "id asc",
            "defType": "lucene",
            "expandMacros": "false",
        }
        page: dict[str, Any] = {"rows": 1 if urls is None else _ROWS_PER_READ, "cursorMark": "*"}
        while page:
            with self._errors():
                found = self._solr.search("*:*", **query, **page)
            yield from (Held(each["id"].removeprefix(self._prefix), each["url"], each["digest"]) for each in found.docs)
            is_full = len(found.docs) == page["rows"]
            page = {"rows": _ROWS_PER_READ, "cursorMark": found.nextCursorMark} if is_full else {}

    def search(self, query: Query, most: int, facets: Collection[str] = ()) -> Matches:
        request = {
            "query": _clause(query),
            "filter": self._own_rows(),
            "fields": "url,score",
            "sort": "score desc,id asc",
            "limit": most,
            "facet": {
                name: {"type": "terms", "field": name, "limit": MOST_FACET_VALUES, "refine": True} for name in facets
            },
        }
        # With macros, a `${` in a filter's value would be filled in.
        options = {"expandMacros": "false", "defType": "lucene", "shards.tolerant": "false"}
        try:
            url = f"{self._root}/{self._core}/select"
            response = self._session.post(url, params=options, json=request, timeout=SEARCH_SECONDS)
        except requests.exceptions.SSLError:
            raise SearchFailed("its certificate is not trusted") from None
        except requests.RequestException:
            raise SearchFailed("it does not answer") from None
        if not response.ok:
            raise SearchFailed.answered(response.status_code)
        answer = response.json()
        if answer.get("responseHeader", {}).get("partialResults"):
            raise SearchFailed("it searched only a part of its index")
        buckets = {name: answer["facets"].get(name, {}).get("buckets", []) for name in facets}
        return Matches(
            answer["response"]["numFound"],
            {each["url"]: each["score"] for each in answer["response"]["docs"]},
            {name: {each["val"]: each["count"] for each in buckets[name]} for name in facets},
        )

    def put(self, rows: Sequence[Row]) -> dict[str, str]:
        with self._errors():
            return by_halves({row["id"]: row for row in rows}, self._put_all)

    def delete(self, rows: Sequence[Held]) -> dict[str, str]:
        with self._errors():
            self._solr.delete(id=[self._prefix + row.id for row in rows])
        return {}

    def commit(self) -> None:
        if not self._takes_commits:
            with_retries(self._require_commits, CONNECT_SECONDS)
            self._takes_commits = True
        with self._errors():
            self._solr.commit()

    def close(self) -> None:
        self._session.close()

    def _own_rows(self) -> list[str]:
        return [f"{{!term f={name}}}{value}" for name, value in self._own.items()]

    def _put_all(self, rows: Sequence[Row]) -> str | None:
        try:
            self._solr.add(list(map(self._document, rows)))
        except pysolr.SolrError as error:
            if re.search(r"^[^:]*\(HTTP (400|413)\)", str(error)):
                return str(error)
            raise
        return None

    def _document(self, row: Row) -> Row:
        """JSON goes as text, since Solr would take an object for a command."""
        texts = {name: msgspec.json.encode(row[name]).decode() for name, kind in self._columns.items() if kind is dict}
        added = added_fields(row) if self._is_pages else {}
        return row | texts | added | self._own | {"id": self._prefix + row["id"]}

    def _prepare(self) -> None:
        schema = self._request(f"{self._core}/schema", timeout=CONNECT_SECONDS, may_be_missing=True)
        if schema is None:
            self._create()
            schema = self._request(f"{self._core}/schema")
        types = {each["name"]: each["class"] for each in schema["schema"]["fieldTypes"]}
        fields = {each["name"]: types[each["type"]] for each in schema["schema"]["fields"]}
        if wrong := [name for name in EXACT if not fields.get(name, "StrField").endswith("StrField")]:
            raise CrawlError(f"the field `{wrong[0]}` of the core {self._core} must be a string")
        if missing := {field["name"]: field for field in self._fields() if field["name"] not in fields}:
            commands = {
                "add-field-type": [{"name": name, **kind} for name, kind in _FIELD_TYPES.items() if name not in types],
                "add-field": list(missing.values()),
                "add-copy-field": [{"source": n, "dest": f"{n}.exact"} for n in UNSTEMMED if f"{n}.exact" in missing],
            }
            self._request(f"{self._core}/schema", body=commands)

    def _fields(self) -> Iterator[dict[str, Any]]:
        for name, kind in (dict.fromkeys(self._own, str) | {**self._columns}).items():
            yield _field(name, kind)
        if self._is_pages:
            yield from (_field(name, kind) for name, kind in ADDED.items())
            for name, kind_name in _SEARCH_FIELDS.items():
                # What is sent is stored, since Solr would lose it when someone updates another field.
                yield {"name": name, "type": f"crawl_ops_{kind_name}", "stored": kind_name != "exact"}

    def _require_commits(self) -> None:
        """Writes a document and looks for it. While Solr replays its log after a crash, it ignores commits silently."""
        update, token = f"{self._core}/update", secrets.token_hex(8)
        try:
            self._request(update, {"softCommit": "true"}, [{"id": self._prefix, "digest": token}])
        except Unavailable as error:
            if "missing required field" in str(error):
                return  # A schema of the user's own.
            raise
        found = self._request(f"{self._core}/select", {"q": f"digest:{token}", "defType": "lucene", "rows": "0"})
        self._request(update, body={"delete": self._prefix})  # The commit that follows shows this.
        if not found["response"]["numFound"]:
            raise Unavailable(f"the core {self._core} shows no new documents yet, as when it is recovering")

    def _create(self) -> None:
        create = {"action": "CREATE", "name": self._core}
        if self._request("admin/info/system")["mode"] == "solrcloud":
            self._request("admin/collections", create | {"numShards": "1"})
        else:
            self._request("admin/cores", create | {"configSet": "_default"})

    def _request(
        self,
        path: str,
        query: dict[str, str] | None = None,
        body: object = None,
        timeout: float = REQUEST_SECONDS,
        may_be_missing: bool = False,
    ) -> Any:
        """Calls one of the APIs for cores and schemas, which pysolr lacks."""
        with self._errors():
            url, method = f"{self._root}/{path}", "POST" if body else "GET"
            response = self._session.request(method, url, params=query, json=body, timeout=timeout)
            status = response.status_code
            if status == 404 and may_be_missing:
                return None
            if status in (401, 403):
                raise CrawlError(f"{url} answered {status}; check the login")
            if not response.ok:
                is_json = "json" in response.headers.get("Content-Type", "")
                raise Unavailable(f"{url} answered {status} {response.json().get('error') if is_json else ''}")
            return response.json()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except requests.exceptions.SSLError as error:
            raise CrawlError(f"{self._root}: check its certificate, or add ?ca=FILE ({error})") from None
        except requests.JSONDecodeError:
            raise CrawlError(f"{self._root} does not answer as Solr does") from None
        except requests.RequestException as error:
            raise CrawlError(f"{self._root} does not answer ({error})") from None
        except pysolr.SolrError as error:
            raise CrawlError(str(error)) from None


def _clause(query: Query) -> dict[str, Any] | str:
    """Solr hands each `query` to its parser as a parameter of its own, so none can reach into another."""
    match query:
        case Term(field, value):
            return {"boost": {"b": 0, "query": {"term": {"f": field, "query": value}}}}
        case Phrase(field, text, boost):
            # The parser `field` needs no quotes, but fails on a text in which the analyser finds no word.
            quoted = re.sub(r'["\\]', " ", text)
            return {"lucene": {"df": field, "query": f'"{quoted}"^{boost}'}}
        case Bool():
            clauses = {occur: list(map(_clause, each)) for occur, each in vars(query).items() if each}
            return {"bool": clauses} if clauses else "*:*"


def _field(name: str, kind: type) -> dict[str, Any]:
    field_type = "text" if name in PROSE else _TYPES[kind]
    return {"name": name, "type": f"crawl_ops_{field_type}", "stored": True, "multiValued": kind is list}
