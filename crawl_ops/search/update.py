"""Changes to the index, which searches see only once they are committed."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import tantivy
from filelock import FileLock, Timeout
from more_itertools import flatten

from crawl_ops.errors import StorageError
from crawl_ops.search import generations
from crawl_ops.search.forms import Vocabulary
from crawl_ops.search.generations import failures_named
from crawl_ops.search.records import IndexedPage
from crawl_ops.search.schema import id_of, searched_fields, to_document
from crawl_ops.search.terms import stemmed_as

_HEAP_BYTES = 40_000_000
_BATCH_CHARACTERS = 32_000_000
"""Tantivy queues 10,000 pages whatever their size, and only a commit waits for that queue to empty."""
_CHARACTERS_PER_CHANGE, _CHARACTERS_PER_NEW_WORD = 500, 50
_QUIET_SECONDS = 10.0

log = logging.getLogger(__name__)


@dataclass
class _Draft:
    path: Path
    writer: tantivy.IndexWriter
    forms: tantivy.Index
    vocabulary: Vocabulary = field(default_factory=Vocabulary)
    queued: int = 0

    def flush(self) -> None:
        self.writer.commit()
        if documents := list(self.vocabulary.drain()):
            with self.forms.writer(_HEAP_BYTES, num_threads=1) as writer:
                for document in documents:
                    writer.add_document(document)
        self.queued = 0


class Update:
    """A session of changes to the index, which may be committed any number of times. `updating` opens one."""

    def __init__(self, folder: Path) -> None:
        snapshot = generations.open_current(folder)
        self._folder = folder
        self._base = snapshot.generation if snapshot else None
        self._draft: _Draft | None = None
        self.round = self._base.round if self._base else 0

    def clear(self) -> None:
        """Starts again from an empty index, which replaces the old one at the next commit."""
        self.close()
        self._base = None

    def put(self, page: IndexedPage) -> None:
        """Adds a page, replacing any with the same URL."""
        fields = searched_fields(page)
        document = to_document(page, fields)
        with self._changing(len(page.text) + sum(map(len, page.anchors))) as draft:
            draft.writer.delete_documents_by_term("id", id_of(page.url))
            draft.writer.add_document(document)
            for value in flatten(fields.values()):
                new = draft.vocabulary.add(value.words(), stemmed_as(page.language))
                draft.queued += new * _CHARACTERS_PER_NEW_WORD

    def remove(self, url: str) -> None:
        """Removes a page, if the index has it."""
        with self._changing(0) as draft:
            draft.writer.delete_documents_by_term("id", id_of(url))

    def commit(self, round: int) -> None:
        """Publishes the changes as a new generation, which holds the rounds up to `round`."""
        with failures_named(self._folder):
            draft = self._drafted()
            draft.flush()
            draft.writer.wait_merging_threads()
            self._base = generations.publish(draft.path, round, self._base)
        self._draft, self.round = None, round
        generations.sweep(self._folder)

    @contextmanager
    def _changing(self, characters: int) -> Iterator[_Draft]:
        with failures_named(self._folder):
            draft = self._drafted()
            yield draft
            draft.queued += characters + _CHARACTERS_PER_CHANGE
            if draft.queued > _BATCH_CHARACTERS:
                draft.flush()

    def _drafted(self) -> _Draft:
        if not self._draft:
            path, index, forms = generations.start(self._folder, self._base)
            self._draft = _Draft(path, index.writer(_HEAP_BYTES, num_threads=1), forms)
        return self._draft

    def close(self) -> None:
        """Drops what is not committed."""
        if self._draft:
            # A writer that has failed fails again here, which would hide the first error.
            with suppress(StorageError, RuntimeError), failures_named(self._folder):
                self._draft.writer.wait_merging_threads()
        self._draft = None
        generations.sweep(self._folder)


@contextmanager
def updating(folder: Path) -> Iterator[Update]:
    """Locks the index, waiting for any other update, and yields an Update. What is not committed is dropped."""
    with ExitStack() as stack:
        with failures_named(folder):
            folder.mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / "update.lock")
            try:
                stack.enter_context(lock.acquire(_QUIET_SECONDS))
            except Timeout:
                log.warning("Waiting for another process, perhaps a suspended one, to update the index in %s", folder)
                stack.enter_context(lock)
        generations.sweep(folder)
        update = Update(folder)
        stack.callback(update.close)
        yield update
