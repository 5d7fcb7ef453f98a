"""A fresh place in each kind of sink, and a reader for it that shares no code with the sink."""

import json
import secrets
import shutil
from contextlib import suppress
from datetime import UTC, datetime

import requests
import yaml

from crawl_ops.sinks.cursors import Lease
from support import cluster

POSTGRES = "postgresql://airflow@127.0.0.1:15432"
OPENSEARCH = "http://127.0.0.1:19200"
SOLR = "http://127.0.0.1:18983/solr"
NOT_IN_FILES = {"text", "encoding", "confidence", "relevance", "simhash", "duplicate_of", "rank", "headings", "json_ld"}


def from_markdown(content):
    _, front_matter, markdown = content.split("---\n", 2)
    return yaml.safe_load(front_matter) | {"markdown": markdown.strip("\n")}


class Folder:
    service, lacks = None, NOT_IN_FILES

    def __init__(self, scratch):
        self.path = scratch / "mirror"
        self.address = self.path.as_uri()

    def rows(self, crawl, table):
        return [from_markdown(path.read_text()) for path in (self.path / crawl / table).rglob("*") if path.is_file()]

    def wipe(self):
        shutil.rmtree(self.path, ignore_errors=True)

    close = wipe


class Bucket:
    service, lacks = "s3", NOT_IN_FILES

    def __init__(self, scratch):
        self._client, self._path = cluster.s3_client(), f"sinks/{secrets.token_hex(4)}"
        login = f"{cluster.AWS['AWS_ACCESS_KEY_ID']}:{cluster.AWS['AWS_SECRET_ACCESS_KEY']}"
        self.address = f"s3://{login}@{cluster.BUCKET}/{self._path}?endpoint_url={cluster.AWS['AWS_ENDPOINT_URL']}"

    def rows(self, crawl, table):
        objects = (self._client.get_object(Bucket=cluster.BUCKET, Key=key) for key in self._keys(f"{crawl}/{table}/"))
        return [from_markdown(each["Body"].read().decode()) for each in objects]

    def wipe(self):
        for key in self._keys(""):
            self._client.delete_object(Bucket=cluster.BUCKET, Key=key)

    close = wipe

    def _keys(self, folder):
        pages = self._client.get_paginator("list_objects_v2").paginate(
            Bucket=cluster.BUCKET, Prefix=f"{self._path}/{folder}"
        )
        return [each["Key"] for page in pages for each in page.get("Contents", ())]


class Postgres:
    service, lacks = "postgres", frozenset()

    def __init__(self, scratch):
        self._schema = f"sinks_{secrets.token_hex(4)}"
        self.address = f"{POSTGRES}/airflow?options=-csearch_path%3D{self._schema}"
        self.execute(f"CREATE SCHEMA {self._schema}")

    def execute(self, statement, *values):
        import psycopg
        from psycopg.rows import dict_row

        with psycopg.connect(self.address, autocommit=True, row_factory=dict_row) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def rows(self, crawl, table):
        def plain(value):
            return value.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ") if isinstance(value, datetime) else value

        found = self.execute(f"SELECT * FROM {table} WHERE crawl = %s", crawl)
        return [{name: plain(value) for name, value in row.items()} for row in found]

    def wipe(self):
        self.execute("DROP TABLE IF EXISTS pages, chunks, items")

    def close(self):
        self.execute(f"DROP SCHEMA {self._schema} CASCADE")


def call(method, url, **options):
    response = requests.request(method, url, timeout=120, **options)
    assert response.ok, response.text
    return response.json()


class OpenSearch:
    service, lacks = "opensearch", frozenset()

    def __init__(self, scratch):
        self.url = f"{OPENSEARCH}/sinks-{secrets.token_hex(4)}"
        self.address = f"opensearch+{self.url}"

    def rows(self, crawl, table):
        query = {"bool": {"filter": [{"term": {"crawl": crawl}}, {"term": {"table": table}}]}}
        found = call("POST", f"{self.url}/_search", json={"query": query, "size": 10_000})
        return [hit["_source"] for hit in found["hits"]["hits"]]

    def search(self, words):
        found = call("POST", f"{self.url}/_search", json={"query": {"match": {"text": words}}})
        return [hit["_source"]["url"] for hit in found["hits"]["hits"]]

    def wipe(self):
        call("DELETE", self.url, params={"ignore_unavailable": "true"})

    close = wipe


class Solr:
    service, lacks = "solr", frozenset()

    def __init__(self, scratch):
        self._name = f"sinks-{secrets.token_hex(4)}"
        self.url = f"{SOLR}/{self._name}"
        self.address = f"solr+{self.url}"

    def rows(self, crawl, table):
        found = self._select(f"crawl:{crawl} AND table:{table}")
        decoded = [row | {name: json.loads(row[name]) for name in {"fields", "json_ld"} & row.keys()} for row in found]
        return [row | {"id": row["id"].removeprefix(f"{crawl}:{table}:")} for row in decoded]

    def search(self, words):
        return [row["url"] for row in self._select(f"text:({words})")]

    def wipe(self):
        call("GET", f"{SOLR}/admin/collections", params={"action": "DELETE", "name": self._name})

    def close(self):
        with suppress(AssertionError):
            self.wipe()

    def _select(self, query):
        return call("GET", f"{self.url}/select", params={"q": query, "rows": 10_000})["response"]["docs"]


SERVERS = [Postgres, Bucket, OpenSearch, Solr]


def assert_equal_to_export(place, crawler, table="pages"):
    """Empty values count as absent, since not every system can tell the two apart. Returns the number of rows."""
    copies = {row["url"] for row in crawler.rows("pages") if row["duplicate_of"]}
    exported = [row for row in crawler.rows(table) if row["url"] not in copies]
    # A page that is fetched again unchanged is not sent again.
    ignored = {"fetched_at", *(place.lacks if table == "pages" else ())}
    columns = {name for row in exported for name in row} - ignored

    def comparable(rows):
        kept = ({name: row[name] for name in sorted(columns) if row.get(name) not in (None, "", [])} for row in rows)
        return sorted(
            kept, key=lambda row: (row.get("url"), row.get("id"), json.dumps(row.get("fields"), sort_keys=True))
        )

    assert comparable(place.rows(crawler.name, table)) == comparable(exported)
    return len(exported)


def mark_as_filled(crawler):
    """Leaves the first sink's cursor as a search engine's is after its first sync, for tests that have no server."""
    with crawler.open() as crawl:
        Lease(crawl, crawl.newest_settings().sinks[0]).release(searchable=True)
