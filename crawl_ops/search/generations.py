"""The index's folder: Tantivy indexes that never change once published, and a file that names the current one.

An update works on a new generation, which starts as hard links to the files of the last. So it can commit as often as
memory demands, and still the pages and the round change together, by one rename.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import tantivy
from xxhash import xxh3_64

from crawl_ops.errors import NoRoom, StorageError
from crawl_ops.search import forms
from crawl_ops.search.schema import FORMAT, SCHEMA
from crawl_ops.storage.files.local import DISK_FULL, LocalFiles, hard_link

_CURRENT = "current.json"
_PREFIX = "generation-"
_FORMS = "forms"
_FULL_BYTES = 2**20


class IndexFailure(StorageError):
    """The index could not be read or written, perhaps because it is damaged."""


@dataclass(frozen=True)
class FileStamp:
    """A file's size, modification time and checksum when it was published, by which damage is detected."""

    size: int
    written_at: int
    checksum: str

    def matches(self, file: Path) -> bool:
        """Says whether the file still has that size and time. It does not read the file."""
        status = file.stat()
        return (status.st_size, status.st_mtime_ns) == (self.size, self.written_at)


@dataclass(frozen=True)
class Generation:
    """One published index, as `current.json` describes it: its folder's name, its last round and its files."""

    format: int
    name: str
    round: int
    files: dict[str, FileStamp]


@dataclass(frozen=True)
class Snapshot:
    """A generation, opened for searching."""

    generation: Generation
    searcher: tantivy.Searcher
    forms: tantivy.Searcher


def open_current(folder: Path) -> Snapshot | None:
    """Opens the current generation. Returns None if the index is missing, damaged or in another format."""
    generation = _current(folder)
    while generation:
        try:
            with failures_named(folder):
                path = folder / generation.name
                if all(stamp.matches(path / name) for name, stamp in generation.files.items()):
                    searchers = (tantivy.Index.open(str(each)).searcher() for each in (path, path / _FORMS))
                    return Snapshot(generation, *searchers)
        except StorageError:
            pass
        # An update may have replaced it meanwhile.
        newer = _current(folder)
        generation = newer if newer != generation else None
    return None


def start(folder: Path, base: Generation | None) -> tuple[Path, tantivy.Index, tantivy.Index]:
    """Creates an unpublished generation, as a copy of `base` or else empty.

    Returns its path, its index of pages and its dictionary of forms.
    """
    path = folder / f"{_PREFIX}{secrets.token_hex(8)}"
    path.mkdir()
    (path / _FORMS).mkdir()
    if base:
        for name in base.files:
            hard_link(folder / base.name / name, path / name)
    indexes = tantivy.Index(SCHEMA, str(path)), tantivy.Index(forms.SCHEMA, str(path / _FORMS))
    for index in indexes:
        index.config_reader("manual")
    return path, *indexes


def publish(path: Path, round: int, base: Generation | None) -> Generation:
    """Makes the generation at `path` the current one, by one rename, as holding the rounds up to `round`."""
    files, inherited = {}, base.files if base else {}
    for file in (file for file in path.rglob("*") if file.is_file() and file.suffix != ".lock"):
        name = str(file.relative_to(path))
        stamp = inherited.get(name)
        is_same = base and stamp and file.samefile(path.parent / base.name / name)
        files[name] = stamp if stamp and is_same else _stamp(file)
    generation = Generation(FORMAT, path.name, round, files)
    with (path / _CURRENT).open("wb") as draft:
        draft.write(msgspec.json.encode(generation))
        draft.flush()
        os.fsync(draft.fileno())
    (path / _CURRENT).replace(path.parent / _CURRENT)
    return generation


def discard_if_damaged(folder: Path) -> bool:
    """Verifies every checksum, which is slow, and drops a damaged index. Returns whether there is no index now."""
    if not (generation := _current(folder)):
        return True
    with suppress(OSError):
        if all(_stamp(folder / generation.name / name) == stamp for name, stamp in generation.files.items()):
            return False
    if _current(folder) == generation:
        (folder / _CURRENT).unlink(missing_ok=True)
    return True


def sweep(folder: Path) -> None:
    """Deletes all but the current generation. A search that is under way keeps the files that it has mapped."""
    current = _current(folder)
    for path in folder.glob(f"{_PREFIX}*"):
        if not current or path.name != current.name:
            shutil.rmtree(path, ignore_errors=True)


@contextmanager
def failures_named(folder: Path) -> Iterator[None]:
    """Turns the errors of Tantivy and the file system into NoRoom or IndexFailure, naming the folder."""
    try:
        yield
    except BaseException as error:
        # Tantivy reports with ValueError. Its panics are of a class that cannot be imported, and are not Exceptions.
        if isinstance(error, OSError | ValueError | msgspec.DecodeError) or type(error).__name__ == "PanicException":
            if cause := _why_out_of_space(folder, error):
                raise NoRoom.to_write(f"the search index in {folder}", cause) from error
            advice = "If it is damaged, delete that folder and it will be built again."
            raise IndexFailure(f"The search index in {folder} failed: {error}. {advice}") from error
        raise


def _why_out_of_space(folder: Path, error: BaseException) -> str | None:
    """When one of its threads fails, Tantivy does not pass the cause on."""
    if (free := LocalFiles(folder).free_bytes()) is not None and free < _FULL_BYTES:
        return "its disk is full"
    return next((words for words in map(os.strerror, DISK_FULL) if words in str(error)), None)


def _stamp(file: Path) -> FileStamp:
    checksum, status = xxh3_64(), file.stat()
    with file.open("rb") as stream:
        while chunk := stream.read(2**20):
            checksum.update(chunk)
    return FileStamp(status.st_size, status.st_mtime_ns, checksum.hexdigest())


def _current(folder: Path) -> Generation | None:
    try:
        generation = msgspec.json.decode((folder / _CURRENT).read_bytes(), type=Generation)
    except (OSError, ValueError, msgspec.DecodeError):
        return None
    return generation if generation.format == FORMAT else None
