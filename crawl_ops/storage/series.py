"""Records that are numbered from 1 with no gaps, as a crawl's revisions and its rounds' plans are."""

from contextlib import suppress

from crawl_ops.errors import NoRoom
from crawl_ops.storage.files.folder import Folder


class Series:
    """Finds the newest record in a subfolder without listing it, which would cost more with every round.

    An empty file under `newest/` is named after the last number. It is only a place to start looking, so it may lag
    behind or be missing.
    """

    def __init__(self, folder: Folder, subfolder: str, ending: str) -> None:
        self._folder, self._subfolder, self._ending = folder, subfolder, ending
        self._marks = f"newest/{subfolder}"

    def name(self, number: int) -> str:
        """Returns the path of a record in the folder."""
        return f"{self._subfolder}/{number:08}{self._ending}"

    def newest(self) -> int:
        """Returns the highest number that has a record, or 0."""
        number = max(self._folder.numbers(self._marks), default=0)
        if not (number and self._has(number)):
            number = next(filter(self._has, reversed(self._folder.numbers(self._subfolder))), 0)
        while self._has(number + 1):
            number += 1
        return number

    def descending(self, before: int | None = None) -> range:
        """Returns all the numbers, or those below `before`, newest first."""
        return range(self.newest() if before is None else min(self.newest(), before - 1), 0, -1)

    def add(self, number: int, record: object) -> bool:
        """Commits a record. Returns False if its number is taken."""
        if not self._folder.commit(self.name(number), record):
            return False
        with suppress(NoRoom):
            self._folder.mark(f"{self._marks}/{number:08}")
            for older in self._folder.numbers(self._marks)[:-1]:
                self._folder.delete(f"{self._marks}/{older:08}")
        return True

    def _has(self, number: int) -> bool:
        return self._folder.has(self.name(number))
