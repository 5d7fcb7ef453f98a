"""The sink for `s3://bucket/path`: a Markdown object for each row, under `CRAWL/TABLE/`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from botocore.exceptions import ClientError

from crawl_ops.sinks.protocol import Held, Row, Target
from crawl_ops.sinks.systems.markdown_files import HEAD_BYTES, file_content, file_name, held_in, omitted_from, page_path
from crawl_ops.storage.addresses import S3Address
from crawl_ops.storage.retries import with_retries
from crawl_ops.storage.s3_client import http_status, listing_pages, s3_client, s3_errors

A = TypeVar("A")
T = TypeVar("T")
_THREADS = 8
_REFUSALS = ("EntityTooLarge", "KeyTooLongError")
"""The errors that are about one object."""


class S3Sink:
    """A `Sink` in a bucket that exists. Objects that it did not write are left alone."""

    def __init__(self, target: Target) -> None:
        self._address, self._table = target.address, target.table
        self._address.check_options("endpoint_url", "region_name", "aws_session_token")
        place = S3Address.parse(f"s3://{self._address.server}{self._address.path}", "its address")
        self._bucket, self._prefix = place.bucket, f"{place.path}/{target.crawl}/{target.table}/".lstrip("/")
        self._client: Any = None
        self.omits: Collection[str] = omitted_from(target.table)

    def open(self) -> None:
        keys = {"aws_access_key_id": self._address.login, "aws_secret_access_key": self._address.password}
        options = {name: value for name, value in {**keys, **self._address.options}.items() if value}
        with s3_errors(self._address.shown):
            self._client = self._address.connect() if self._address.connect else s3_client(**options)

    def held(self, urls: Collection[str] | None) -> Iterator[Held]:
        if urls is None:
            # A short first listing, as the caller often asks only whether there is any row.
            listings: Iterable[list[str]] = self._listings("", first=1)
        elif self._table == "pages":
            listings = [[file_name(self._table, url, "") for url in urls]]
        else:
            listings = self._each(lambda url: list(chain(*self._listings(f"{page_path(url)}/"))), urls)
        for names in listings:
            yield from filter(None, self._each(self._read, names))

    def put(self, rows: Sequence[Row]) -> dict[str, str]:
        return {row["id"]: reason for row, reason in zip(rows, self._each(self._write, rows), strict=True) if reason}

    def delete(self, rows: Sequence[Held]) -> dict[str, str]:
        # One by one, since servers disagree on the checksum that a deletion of many keys needs.
        self._each(
            lambda row: self._client.delete_object(**self._object(file_name(self._table, row.url, row.id))), rows
        )
        return {}

    def commit(self) -> None:
        """S3 shows and keeps each write as soon as it has answered."""

    def close(self) -> None:
        if self._client:
            self._client.close()

    def _listings(self, folder: str, first: int = 1000) -> Iterator[list[str]]:
        query = {"Bucket": self._bucket, "Prefix": self._prefix + folder}
        request = partial(self._call, lambda at: self._client.list_objects_v2(**query, **at))
        for page in listing_pages(request, MaxKeys=first):
            yield [each["Key"].removeprefix(self._prefix) for each in page.get("Contents", ())]

    def _read(self, name: str) -> Held | None:
        try:
            head = self._client.get_object(**self._object(name), Range=f"bytes=0-{HEAD_BYTES}")["Body"].read()
        except ClientError as error:
            if error.response["Error"].get("Code") == "NoSuchKey" or http_status(error) == 416:
                return None
            raise
        return held_in(self._table, name, head)

    def _write(self, row: Row) -> str | None:
        place = self._object(file_name(self._table, row["url"], row["id"]))
        try:
            self._client.put_object(**place, Body=file_content(row), ContentType="text/markdown; charset=utf-8")
        except ClientError as error:
            if error.response["Error"].get("Code") in _REFUSALS:
                return str(error)
            raise
        return None

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + name}

    def _each(self, request: Callable[[A], T], arguments: Iterable[A]) -> list[T]:
        """Makes requests side by side. After a failure, those that have not begun are dropped."""
        with ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(lambda argument: self._call(request, argument), arguments))

    def _call(self, request: Callable[[A], T], argument: A) -> T:
        def attempt() -> T:
            with s3_errors(self._address.shown):
                return request(argument)

        return with_retries(attempt, seconds=2)
