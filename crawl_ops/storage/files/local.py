"""Files in a folder on the local disk."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crawl_ops.errors import NoHardLinks, NoRoom

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_NO_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS)
"""What FAT, exFAT, SMB and mounted buckets answer."""


class LocalFiles:
    """The `Files` of an embedded store. A commit raises NoRoom on a full disk, and NoHardLinks without hard links."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def commit(self, name: str, content: bytes | Iterable[bytes]) -> bool:
        try:
            return self._commit(self._root / name, content)
        except OSError as error:
            if error.errno in DISK_FULL:
                raise NoRoom.to_write(self._root / name, error.strerror) from None
            raise

    def _commit(self, path: Path, content: bytes | Iterable[bytes]) -> bool:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{uuid.uuid4().hex}")
        try:
            with draft.open("xb") as stream:
                stream.writelines([content] if isinstance(content, bytes) else content)
                stream.flush()
                os.fsync(stream.fileno())
            hard_link(draft, path)  # Unlike a rename, a link refuses a name that exists.
        except FileExistsError:
            return False
        finally:
            draft.unlink(missing_ok=True)
        _sync(path.parent)
        return True

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        with (self._root / name).open("rb") as stream:
            stream.seek(offset)
            return stream.read(length)

    def exists(self, name: str) -> bool:
        return (self._root / name).exists()

    def list(self, folder: str) -> list[str]:
        try:
            return sorted(path.name for path in (self._root / folder).iterdir() if not path.name.startswith("."))
        except FileNotFoundError:
            return []

    def sizes(self, folder: str) -> dict[str, int]:
        root = self._root / folder
        return {str(path.relative_to(root)): size for path, size in _walk(root) if not path.name.startswith(".")}

    def size(self, folder: str) -> int:
        return sum(size for _, size in _walk(self._root / folder))

    def free_bytes(self) -> int | None:
        for folder in (self._root, *self._root.parents):
            with suppress(OSError):
                usage = shutil.disk_usage(folder)
                return usage.free if usage.total else None  # Some network file systems give zeros.
        return None

    def delete(self, name: str) -> None:
        path = self._root / name
        if path.is_dir():
            shutil.rmtree(path, onerror=_unless_gone)
        else:
            path.unlink(missing_ok=True)

    def address(self, name: str) -> str:
        return str(self._root / name)


def hard_link(source: Path, target: Path) -> None:
    """Gives a file a second name. Raises NoHardLinks if its file system has none, and otherwise as `os.link` does."""
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in _NO_LINKS:
            raise
        raise NoHardLinks(
            f"cannot write {target}: its file system allows no hard links ({error.strerror}), which crawl-ops needs "
            "to store files safely. Set CRAWL_OPS_HOME to a folder on one that does, such as ext4, XFS, APFS or NFS"
        ) from None


def _walk(folder: Path) -> Iterator[tuple[Path, int]]:
    for parent, _, names in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            with suppress(FileNotFoundError):
                yield path, path.stat().st_size


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _unless_gone(_call: object, _path: str, raised: tuple[type[BaseException], BaseException, object]) -> None:
    """Raises the error of a deletion, unless the file is gone already: two workers may clear the same folder."""
    if not isinstance(raised[1], FileNotFoundError):
        raise raised[1]
