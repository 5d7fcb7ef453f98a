"""One crawl's files and tables."""

import re
import secrets
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any, Self

import msgspec

from crawl_ops.errors import CrawlError, InputError, NoHardLinks, NoRoom, StorageError
from crawl_ops.settings.model import NAME_PATTERN, Settings
from crawl_ops.storage.files.folder import Folder
from crawl_ops.storage.files.local import LocalFiles
from crawl_ops.storage.records.rounds import FORMAT, Identity, Revision
from crawl_ops.storage.records.totals import Totals
from crawl_ops.storage.segment import Segment
from crawl_ops.storage.series import Series
from crawl_ops.storage.store import Store
from crawl_ops.text import first_few, printable

IDENTITY = "crawl.json"
REBUILDS = "rebuilds"
"""Each file names the tables that replaced the ones before. HBase's tombstones forbid filling the same ones again."""
LEASES = "politeness"
"""The store's folder in which all its crawls share their hosts."""
_DELETING = "deleting.json"


class Deleted(CrawlError):
    """The crawl was deleted while this process worked on it."""


class Crawl(Folder):
    """An open crawl: its files, tables, revisions and segments.

    Leaving its context closes the tables. Its files are under `crawls/NAME/ID`, so that a late worker of a deleted
    crawl cannot write into a namesake.
    """

    def __init__(self, store: Store, name: str, expected_id: str | None = None, to_delete: bool = False) -> None:
        """Opens a crawl.

        Raises InputError if there is none of this name, and CrawlError if it is partly deleted. Work that has begun
        passes the id that it belongs to, and gets a StorageError if that crawl is not there.
        """
        self.name, self._named = name, named_folder(store, name)
        identity = _identity(self._named)
        if expected_id and (identity is None or identity.id != expected_id):
            raise StorageError(
                f"the crawl {name} that this work belongs to is not in {store.files.address('crawls')}: it was "
                "deleted, or this worker sees another store than the one that started it"
            )
        if identity is None:
            others = crawl_names(store)
            advice = f"; it holds {first_few(others, 10)}" if others else ""
            raise InputError(f"there is no crawl named {name} in {store.files.address('crawls')}{advice}")
        super().__init__(store.files, self._named.locate(identity.id))
        if not to_delete and self.has(_DELETING):
            if expected_id:
                raise Deleted(f"the crawl {name} was deleted meanwhile")
            raise CrawlError(f"the crawl {name} is partly deleted: complete that with `crawl-ops delete {name}`")
        self.store, self.id = store, identity.id
        self.tables_id = self._newest_tables()
        self.tables = store.tables(self.tables_id)
        folder = Folder(self.files, self.path)
        self.revisions, self.plans = Series(folder, "revisions", ".json"), Series(folder, "segments", "/plan.json")

    @classmethod
    def exists(cls, store: Store, name: str) -> bool:
        """Whether the store has a crawl of this name. Raises InputError if the name is not valid."""
        return named_folder(store, name).has(IDENTITY)

    @classmethod
    def create(cls, store: Store, name: str) -> Self:
        """Creates a crawl and opens it. Of two who create a crawl at once, both get the same one."""
        identity = new_identity()
        with closing(store.tables(identity.id)) as tables:
            try:
                tables.create()
                is_first = named_folder(store, name).commit(IDENTITY, identity)
            except (NoRoom, NoHardLinks):
                tables.drop()
                raise
            if not is_first:
                tables.drop()
        return cls(store, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.tables.close()
        if isinstance(error, StorageError | FileNotFoundError | Deleted) and self._seems_deleted():
            self.files.delete(self.path)
            self.store.drop_counters(self.id)
            _clear_unused_board(self.store)
            raise Deleted(f"the crawl {self.name} was deleted meanwhile") from None

    def follow_rebuild(self) -> None:
        """Turns to the tables of a rebuild that has ended since this was opened."""
        if (newest := self._newest_tables()) != self.tables_id:
            self.tables.close()
            self.tables_id, self.tables = newest, self.store.tables(newest)

    def _newest_tables(self) -> str:
        numbers = self.numbers(REBUILDS)
        return self.load(f"{REBUILDS}/{numbers[-1]:08}.json", str) if numbers else self.id

    def check_not_deleted(self) -> None:
        """Raises Deleted if the crawl has been deleted since it was opened."""
        identity = _identity(self._named)
        if identity is None or identity.id != self.id:
            raise Deleted

    def has_lost_tables(self) -> bool:
        """Whether a deletion or a rebuild has given up the tables that this has open, and with them their index."""
        return self.has(_DELETING) or self._seems_deleted() or self._newest_tables() != self.tables_id

    def _seems_deleted(self) -> bool:
        try:
            self.check_not_deleted()
        except CrawlError as error:
            return isinstance(error, Deleted)
        return False

    def erase(self) -> None:
        """Deletes the crawl's tables, index, counters and files.

        Raises CrawlError if its tables are out of reach. The files go last, so that an interrupted deletion can be
        repeated.
        """
        if not self.has(_DELETING) and not isinstance(self.files, LocalFiles):
            try:
                self.tables.get("roots", ["any"])
            except StorageError as error:
                raise CrawlError(
                    f"{error}. Nothing was deleted, as its rows would be left behind. If they are lost already, "
                    f"remove {self.files.address(self._named.path)} by hand"
                ) from None
        self.mark(_DELETING)
        self.tables.drop()
        self.store.drop_index(self.tables_id)
        self.store.drop_counters(self.id)
        # A folder on disk goes file by file, so the marker must outlast the others.
        for inner in self.files.list(self.path):
            if inner != _DELETING:
                self.delete(inner)
        self._named.delete(IDENTITY)
        self.files.delete(self._named.path)
        _clear_unused_board(self.store)

    def revision(self, number: int) -> Revision:
        """Returns a revision. Raises StorageError if it is missing."""
        return self.load(self.revisions.name(number), Revision)

    def find_revision(self, number: int) -> Revision | None:
        """Returns a revision, or None if there is none of this number."""
        return self.find(self.revisions.name(number), Revision)

    def last_revision(self) -> Revision | None:
        """Returns the newest revision, if there is any."""
        return self.revision(number) if (number := self.revisions.newest()) else None

    def last_asked(self) -> int:
        """Returns the number of the newest revision that a user asked for, and not a schedule; or 0."""
        number = self.revisions.newest()
        while number and (revision := self.revision(number)).revisit == "scheduled":
            number = revision.last_asked or number - 1
        return number

    def newest_settings(self) -> Settings:
        """Returns the settings of the newest revision, which no round may have put in force yet."""
        return self.settings_of(self.last_revision())

    def settings_of(self, revision: Revision | None) -> Settings:
        """Returns the settings that a revision asks for, or with none the defaults."""
        values = revision.settings if revision else {}
        if revision and self._is_off_by_old_default(revision):
            values = values | {"revisit": values["revisit"] | {"enabled": None}}
        return Settings.model_validate(values)

    def _is_off_by_old_default(self, revision: Revision) -> bool:
        """Releases with no `revisit.grace` stored `revisit.enabled: false` unasked, so only a change to it counts."""
        revisit = revision.settings.get("revisit", {})
        if "grace" in revisit or revisit.get("enabled") is not False:
            return False
        earlier = map(self.revision, range(revision.number - 1, 0, -1))
        return not (revisit.get("schedule") and any(each.settings["revisit"]["enabled"] for each in earlier))

    def add_revision(self, revision: Revision) -> bool:
        """Commits a revision. Returns False if its number is taken."""
        return self.revisions.add(revision.number, revision)

    def segment(self, number: int) -> Segment:
        """Returns the folder of a round, which need not have been opened."""
        return Segment(self, f"segments/{number:08}", number)

    def segments(self, newest_first: bool = False) -> Iterator[Segment]:
        """Yields the segments of the rounds that have been opened, in order."""
        numbers = self.plans.descending()
        for number in numbers if newest_first else reversed(numbers):
            if (segment := self.segment(number)).has("plan.json"):
                yield segment

    def last_segment(self) -> Segment | None:
        """Returns the segment of the newest round that has been opened, if any."""
        return self.segment(number) if (number := self.plans.newest()) else None

    def totals(self, segment: Segment | None) -> Totals:
        """Returns the counts after a round, or before it while it is open. With no round they are all zero."""
        if segment is None:
            return Totals()
        done = segment.done()
        return done.totals if done else segment.plan.totals


def _clear_unused_board(store: Store) -> None:
    """Empties the lease board once the last crawl is gone. Until then, the waits that any crawl heard of still hold."""
    # Listed first, so that the notices of a crawl that is created meanwhile are spared.
    names = store.files.list(LEASES)
    if not crawl_names(store):
        for name in names:
            store.files.delete(f"{LEASES}/{name}")


def new_identity() -> Identity:
    """Returns the identity of a crawl that is created now, in the current format."""
    return Identity(FORMAT, new_id(), time.time())


def new_id() -> str:
    """Returns a random id for a crawl or a set of tables: eight hexadecimal digits."""
    return secrets.token_hex(4)


def named_folder(store: Store, name: str) -> Folder:
    """Returns the folder `crawls/NAME`. Raises InputError if the name is not valid."""
    return Folder(store.files, f"crawls/{checked_name(name)}")


def _identity(named: Folder) -> Identity | None:
    fields = named.find(IDENTITY, dict[str, Any])
    if fields and fields["format"] > FORMAT:
        raise CrawlError(
            f"{named.files.address(named.path)} is stored in format {fields['format']}, and this release reads "
            f"formats up to {FORMAT}: upgrade crawl-ops"
        )
    return msgspec.convert(fields, Identity) if fields else None


def crawl_names(store: Store) -> list[str]:
    """Returns the names of the store's crawls, sorted."""
    return [name for name in store.files.list("crawls") if store.files.exists(f"crawls/{name}/{IDENTITY}")]


def checked_name(name: object) -> str:
    """Returns `name` if a crawl may have it, and otherwise raises InputError."""
    if not isinstance(name, str) or not re.fullmatch(NAME_PATTERN, name) or ".." in name:
        raise InputError(
            "name: expected up to 100 letters, digits, dots, dashes and underscores, starting with a letter or digit "
            f"(got {printable(repr(name))})"
        )
    return name
