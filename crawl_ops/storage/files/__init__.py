"""Write-once files: no more than HDFS can promise."""

from collections.abc import Iterable
from typing import Protocol


class Files(Protocol):
    """A tree of files that never change once written. Names are relative, with `/` between folders."""

    def commit(self, name: str, content: bytes | Iterable[bytes]) -> bool:
        """Makes the whole file appear at once, unless the name exists: then False. This is the crawler's only lock."""

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        """Returns `length` bytes from `offset`, or all the rest, and fewer at the end. Raises FileNotFoundError."""

    def exists(self, name: str) -> bool:
        """Whether there is a file or a folder of this name."""

    def list(self, folder: str) -> list[str]:
        """Returns the sorted names of the files and folders directly inside; none if the folder is missing."""

    def sizes(self, folder: str) -> dict[str, int]:
        """Returns the bytes of each file at any depth under a folder, by its path from there; none if it is missing."""

    def size(self, folder: str) -> int:
        """Returns the bytes of all the files under a folder that exists."""

    def free_bytes(self) -> int | None:
        """Returns the free space, or None if there is no telling."""

    def delete(self, name: str) -> None:
        """Removes a file or a whole folder, if it is there."""

    def address(self, name: str) -> str:
        """Returns the path or URL at which a user finds the file."""
