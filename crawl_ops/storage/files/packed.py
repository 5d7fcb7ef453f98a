"""A folder whose small files can be moved into one file, the pack, without any reader or writer noticing.

The pack is committed once, before any loose file is deleted. That frees their names, and a late writer may take one
again. So each call looks at the loose file first and at the pack after, and the pack has the last word.
"""

import builtins
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from crawl_ops.storage.files import Files
from crawl_ops.storage.files.folder import Folder

PACK = "pack"
PACK_BYTES = 2 * 2**20
"""The most that a pack holds. It is read whole."""


class PackedFiles:
    """The `Files` in which the packed files of `folder` still have their own names.

    `loose` names the entries of the folder that are never packed. Sizes and deletions concern loose files alone.
    """

    def __init__(self, files: Files, folder: str, loose: Collection[str]) -> None:
        self._files, self._folder, self._loose = files, Folder(files, folder), {PACK, *loose}
        self._pack: dict[str, bytes] | None = None

    def pack(self, may_pack: Callable[[str, bytes], bool]) -> None:
        """Packs the smallest files that `may_pack` allows, given their names and contents, and deletes the loose ones.

        Call it once the folder has all its files. It can be cut off and repeated, and several may call it at once.
        """
        sizes = self._files.sizes(self._folder.path)
        if not self._read_pack() and (chosen := self._choose(sizes, may_pack)):
            self._folder.commit(PACK, chosen)
        packed = self._read_pack()
        still_needed = {_entry(inner) for inner in sizes if inner not in packed}
        for inner in sorted({inner if _entry(inner) in still_needed else _entry(inner) for inner in packed}):
            self._folder.delete(inner)

    def commit(self, name: str, content: bytes | Iterable[bytes]) -> bool:
        try:
            is_first = self._files.commit(name, content)
        except FileNotFoundError:
            if self._packed(name) is None:
                raise
            return False  # Its subfolder was being deleted.
        if self._packed(name) is None:
            return is_first
        self._files.delete(name)
        return False

    def read(self, name: str, offset: int = 0, length: int | None = None) -> bytes:
        loose = None
        with suppress(FileNotFoundError):
            loose = self._files.read(name, offset, length)
        if (packed := self._packed(name)) is not None:
            return packed[offset:][:length]
        if loose is None:
            raise FileNotFoundError(f"{self.address(name)} is missing")
        return loose

    def exists(self, name: str) -> bool:
        return self._files.exists(name) or self._packed(name) is not None or bool(self._packed_under(name))

    def list(self, folder: str) -> list[str]:
        return sorted({*self._files.list(folder), *map(_entry, self._packed_under(folder))})

    def sizes(self, folder: str) -> dict[str, int]:
        return self._files.sizes(folder)

    def size(self, folder: str) -> int:
        return self._files.size(folder)

    def free_bytes(self) -> int | None:
        return self._files.free_bytes()

    def delete(self, name: str) -> None:
        self._files.delete(name)

    def address(self, name: str) -> str:
        return self._files.address(name)

    def _choose(self, sizes: dict[str, int], may_pack: Callable[[str, bytes], bool]) -> dict[str, bytes]:
        chosen, room = {}, PACK_BYTES
        for inner in sorted(sizes, key=sizes.__getitem__):
            if sizes[inner] <= room and _entry(inner) not in self._loose:
                with suppress(FileNotFoundError):  # Another attempt has packed it, and that pack counts.
                    if may_pack(inner, content := self._files.read(self._folder.locate(inner))):
                        chosen[inner], room = content, room - len(content)
        return chosen

    def _packed(self, name: str) -> bytes | None:
        inner = name.removeprefix(self._folder.locate(""))
        return None if _entry(inner) in self._loose else self._read_pack().get(inner)

    def _packed_under(self, folder: str) -> builtins.list[str]:
        """Returns the paths of the packed files under a folder, relative to it."""
        start = f"{folder}/".removeprefix(self._folder.locate(""))
        names = () if _entry(start) in self._loose else self._read_pack()
        return [inner.removeprefix(start) for inner in names if inner.startswith(start)]

    def _read_pack(self) -> dict[str, bytes]:
        self._pack = self._pack or self._folder.find(PACK, dict[str, bytes])
        return self._pack or {}


def _entry(path: str) -> str:
    return path.partition("/")[0]
