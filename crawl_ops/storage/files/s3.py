"""Files in an S3 bucket. A commit is a PUT on the condition that the key is new."""

import builtins
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

from botocore.exceptions import BotoCoreError, ClientError

from crawl_ops.errors import StorageError
from crawl_ops.storage.addresses import S3Address
from crawl_ops.storage.retries import with_retries
from crawl_ops.storage.s3_client import http_status, listing_pages, s3_errors

T = TypeVar("T")
PART_BYTES = 64 * 2**20
"""A larger file is sent in parts of this size, since one PUT takes 5 GB at most."""
_PROBE = ".conditional-put"
_IF_NEW = {"IfNoneMatch": "*"}


class S3Files:
    """The `Files` in a bucket. A call that fails is repeated for `retry_seconds`, and then raises StorageError."""

    def __init__(self, address: S3Address, connect: Callable[[], Any], retry_seconds: float) -> None:
        self._address, self._connect, self._retry_seconds = address, connect, retry_seconds
        self._client: Any = None
        self._is_probed = False

    def commit(self, name: str, content: bytes | Iterable[bytes]) -> bool:
        """As `Files.commit`. Raises StorageError if the server would overwrite a file."""
        self._require_conditional_puts()
        # Besides saving an upload, this keeps a file from taking a folder's name.
        if self.exists(name):
            return False
        with tempfile.SpooledTemporaryFile(PART_BYTES) as spool:
            for chunk in [content] if isinstance(content, bytes) else content:
                spool.write(chunk)
            return self._put_if_new(name, spool)

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        last = "" if length is None else offset + max(length, 1) - 1
        part = {"Range": f"bytes={offset}-{last}"} if offset or length is not None else {}

        def download(client: Any) -> bytes:
            try:
                return bytes(client.get_object(**self._object(name), **part)["Body"].read()[:length])
            except ClientError as error:
                if http_status(error) != 416:
                    raise
                return b""

        return self._run(download, name)

    def exists(self, name: str) -> bool:
        key = self._key(name)
        return any(entry.rstrip("/") == key for entry in self._entries(key))

    def list(self, folder: str) -> list[str]:
        prefix = self._prefix(folder)
        names = {entry.removeprefix(prefix).rstrip("/") for entry in self._entries(prefix)}
        return sorted(name for name in names if name and not name.startswith("."))

    def sizes(self, folder: str) -> dict[str, int]:
        prefix = self._prefix(folder)
        objects = (each for page in self._pages(Prefix=prefix) for each in page.get("Contents", ()))
        # Some servers list a folder as an object too.
        return {each["Key"].removeprefix(prefix): each["Size"] for each in objects if not each["Key"].endswith("/")}

    def size(self, folder: str) -> int:
        pages = self._pages(Prefix=self._prefix(folder))
        return sum(each["Size"] for page in pages for each in page.get("Contents", ()))

    def free_bytes(self) -> int | None:
        return None

    def delete(self, name: str) -> None:
        key = self._key(name)
        # One by one, since servers disagree on the checksum that a deletion of many keys needs.
        for entry in self._entries(key):
            if entry == key:
                self._delete_key(key)
            elif entry == f"{key}/":
                for page in self._pages(Prefix=entry):
                    for each in page.get("Contents", ()):
                        self._delete_key(each["Key"])

    def address(self, name: str) -> str:
        return f"s3://{self._address.bucket}/{self._key(name)}"

    def _require_conditional_puts(self) -> None:
        """Writes one key until the server refuses it, which it must by the second time."""
        if not self._is_probed:
            with tempfile.SpooledTemporaryFile() as empty:
                if self._put_if_new(_PROBE, empty) and self._put_if_new(_PROBE, empty):
                    raise StorageError(
                        f"the server of {self.address('')} ignores the condition If-None-Match on a PUT, so workers "
                        "could overwrite each other's files. Upgrade it, or use a server with conditional writes"
                    )
            self._is_probed = True

    def _put_if_new(self, name: str, content: IO[bytes]) -> bool:
        is_large, metadata, tries = content.tell() > PART_BYTES, {"commit": uuid.uuid4().hex}, 0

        def put(client: Any) -> bool:
            nonlocal tries
            tries += 1
            content.seek(0)
            try:
                if is_large:
                    _put_in_parts(client, self._object(name), metadata, content)
                else:
                    client.put_object(**self._object(name), **_IF_NEW, Metadata=metadata, Body=content.read())
            except ClientError as error:
                if http_status(error) != 412:
                    raise
                # An earlier try may have gone through, with only its answer lost.
                return tries > 1 and metadata["commit"] in client.head_object(**self._object(name))["Metadata"].values()
            return True

        return self._run(put, name)

    def _delete_key(self, key: str) -> None:
        self._run(lambda client: client.delete_object(Bucket=self._address.bucket, Key=key))

    def _entries(self, prefix: str) -> builtins.list[str]:
        """Returns the keys that start with a prefix, each cut after its next `/`."""
        entries = []
        for page in self._pages(Prefix=prefix, Delimiter="/"):
            entries += [each["Key"] for each in page.get("Contents", ())]
            entries += [each["Prefix"] for each in page.get("CommonPrefixes", ())]
        return entries

    def _pages(self, **query: str) -> Iterator[dict[str, Any]]:
        query["Bucket"] = self._address.bucket
        return listing_pages(lambda at: self._run(lambda client: client.list_objects_v2(**query, **at)))

    def _key(self, name: str) -> str:
        return f"{self._address.path}/{name}".lstrip("/")

    def _prefix(self, folder: str) -> str:
        return f"{self._key(folder).rstrip('/')}/".lstrip("/")

    def _object(self, name: str) -> dict[str, str]:
        return {"Bucket": self._address.bucket, "Key": self._key(name)}

    def _run(self, action: Callable[[Any], T], name: str = "") -> T:
        def attempt() -> T:
            with s3_errors(self.address(name)):
                self._client = self._client or self._connect()
                return action(self._client)

        return with_retries(attempt, self._retry_seconds)


def _put_in_parts(client: Any, target: dict[str, str], metadata: dict[str, str], content: IO[bytes]) -> None:
    """Uploads a large file. boto3's own transfers cannot put a condition on the last step."""
    upload = target | {"UploadId": client.create_multipart_upload(**target, Metadata=metadata)["UploadId"]}
    try:
        parts = [
            {"PartNumber": number, "ETag": client.upload_part(**upload, PartNumber=number, Body=part)["ETag"]}
            for number, part in enumerate(iter(partial(content.read, PART_BYTES), b""), 1)
        ]
        client.complete_multipart_upload(**upload, **_IF_NEW, MultipartUpload={"Parts": parts})
    except BaseException:
        with suppress(BotoCoreError, ClientError):
            client.abort_multipart_upload(**upload)
        raise
