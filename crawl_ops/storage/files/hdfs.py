"""Files in HDFS, through WebHDFS."""

import logging
import posixpath
import tempfile
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import requests
import urllib3
from hdfs import Client, HdfsError, InsecureClient
from hdfs.client import _Request

from crawl_ops.errors import StorageError
from crawl_ops.storage.addresses import TIMEOUT_SECONDS, HdfsAddress
from crawl_ops.storage.retries import Unavailable, with_retries
from crawl_ops.text import printable

T = TypeVar("T")
_CHUNK = 2**20
_IN_MEMORY = 32 * 2**20
_LASTING = {
    "AccessControlException": "this user lacks permission; name another, or have the folder given to this one",
    "SecurityException": "it refused the user",
    "DSQuotaExceededException": "the folder's space quota is used up",
    "NSQuotaExceededException": "the folder's quota of files is used up",
    "ParentNotDirectoryException": "a part of the path is a file",
    "InvalidPathException": "the path is not valid",
    "IllegalArgumentException": "it refused the request",
}
_GET_STATUS = _Request("GET").to_method("GETSTATUS")
"""The request for the file system's capacity, for which the client has no method."""

# It logs every call at INFO, which would drown a task's log.
logging.getLogger("hdfs").setLevel(logging.WARNING)


def plain_client(address: HdfsAddress) -> Client:
    """Returns a WebHDFS client that names its user, with no authentication."""
    return InsecureClient(address.http_url, address.user, timeout=TIMEOUT_SECONDS)


class HdfsFiles:
    """The `Files` of a cluster. A call that fails is repeated for `retry_seconds`, and then raises StorageError."""

    def __init__(self, address: HdfsAddress, connect: Callable[[], Client], retry_seconds: float) -> None:
        self._address, self._connect, self._retry_seconds = address, connect, retry_seconds
        self._client: Client | None = None

    def commit(self, name: str, content: bytes | Iterable[bytes]) -> bool:
        # Besides saving an upload, this keeps the rename from moving the file into a folder of that name.
        if self.exists(name):
            return False
        with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
            for chunk in [content] if isinstance(content, bytes) else content:
                spool.write(chunk)

            def upload(client: Client) -> str:
                # A new name for each try: HDFS holds the lease on a broken upload for a while.
                draft = posixpath.join(posixpath.dirname(name), f".{uuid.uuid4().hex}")
                spool.seek(0)
                try:
                    client.write(self._path(draft), iter(lambda: spool.read(_CHUNK), b""))
                except Exception:
                    with suppress(HdfsError, OSError):
                        client.delete(self._path(draft))
                    raise
                return draft

            draft = self._run(upload)
        return self._rename(draft, name)

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        def download(client: Client) -> bytes:
            try:
                with client.read(self._path(name), offset, length, chunk_size=_CHUNK) as chunks:
                    return b"".join(chunks)
            except HdfsError as error:
                if "out of the range" not in str(error):
                    raise
                return b""

        return self._run(download)

    def exists(self, name: str) -> bool:
        try:
            self._run(lambda client: client.status(self._path(name)))
        except FileNotFoundError:
            return False
        return True

    def list(self, folder: str) -> list[str]:
        try:
            names = self._run(lambda client: client.list(self._path(folder)))
        except FileNotFoundError:
            return []
        return sorted(name for name in names if not name.startswith("."))

    def sizes(self, folder: str) -> dict[str, int]:
        try:
            entries = self._run(lambda client: client.list(self._path(folder), status=True))
        except FileNotFoundError:
            return {}
        sizes: dict[str, int] = {}
        for name, status in entries:
            if status["type"] == "DIRECTORY":
                sizes |= {f"{name}/{inner}": size for inner, size in self.sizes(f"{folder}/{name}").items()}
            elif not name.startswith("."):
                sizes[name] = status["length"]
        return sizes

    def size(self, folder: str) -> int:
        return int(self._run(lambda client: client.content(self._path(folder)))["length"])

    def free_bytes(self) -> int | None:
        """Returns the free space for all replicas together. Hadoop before 3.4 does not tell, and no quota counts."""
        try:
            return int(self._try(lambda client: _GET_STATUS(client, "/").json()["FsStatus"]["remaining"]))
        except (StorageError, FileNotFoundError):
            return None

    def delete(self, name: str) -> None:
        self._run(lambda client: client.delete(self._path(name), recursive=True))

    def address(self, name: str) -> str:
        return self._address.server + self._path(name)

    def _rename(self, draft: str, name: str) -> bool:
        tries = 0

        def rename(client: Client) -> bool:
            nonlocal tries
            tries += 1
            try:
                client.rename(self._path(draft), self._path(name))
            except HdfsError as error:
                if error.exception or not str(error).startswith("Unable to rename"):
                    raise
                return False
            return True

        if self._run(rename):
            return True
        if self.exists(draft):
            self.delete(draft)
        elif tries > 1 and self.exists(name):
            return True  # An earlier try went through, and only its answer was lost.
        if not self.exists(name):
            raise FileNotFoundError(f"{self.address(name)} was not written, as its folder was deleted meanwhile")
        return False

    def _path(self, name: str) -> str:
        return f"{self._address.path}/{name}"

    def _run(self, action: Callable[[Client], T]) -> T:
        return with_retries(lambda: self._try(action), self._retry_seconds)

    def _try(self, action: Callable[[Client], T]) -> T:
        where = f"HDFS at {self.address('')}"
        try:
            self._client = self._client or self._connect()
            return action(self._client)
        except (HdfsError, requests.RequestException, urllib3.exceptions.HTTPError, KeyError) as error:
            kind, detail = getattr(error, "exception", None), printable(str(error).partition("\n")[0], 300)
            if kind == "FileNotFoundException":
                raise FileNotFoundError(f"{where}: {detail}") from None
            if kind in _LASTING:
                raise StorageError(f"{where}: {_LASTING[kind]} ({detail})") from None
            if isinstance(error, requests.exceptions.SSLError) or detail.startswith("Authentication failure"):
                raise StorageError(f"{where}: check the certificate and the credentials ({detail})") from None
            self._client = None  # Connecting again also finds the NameNode that is active now.
            raise Unavailable(
                f"{where} does not answer ({detail}); check that the NameNode's web port and a DataNode are up, and "
                "that this machine can reach the DataNodes by their own names"
            ) from None
