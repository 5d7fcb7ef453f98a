"""The files that each stage of a round hands to the later ones, by name and type."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

import msgspec

from crawl_ops.storage.fetch_log import RESULTS
from crawl_ops.storage.records.duplicates import Signed
from crawl_ops.storage.records.fetching import Fetched, FetchList
from crawl_ops.storage.records.links import LinkChange
from crawl_ops.storage.records.stages import (
    Classified,
    Decision,
    Deduplicated,
    FetchLists,
    Found,
    IndexUpdate,
    Injected,
    Linked,
    Updated,
)
from crawl_ops.storage.segment import Segment

T = TypeVar("T")


@dataclass(frozen=True)
class Handoff(Generic[T]):
    """A record that a stage commits once to its segment. A stage that is mapped over partitions passes `part`."""

    stage: str
    name: str
    kind: type[T]
    is_prepared: bool = False
    """A job works it out beforehand, so it is in the job's prepared folder."""

    def exists(self, segment: Segment, part: int | None = None) -> bool:
        """Whether the stage has committed it."""
        return self._folder(segment).has(self._file(part))

    def parts_done(self, segment: Segment) -> int:
        """Returns the number of partitions that have committed it."""
        return len(self._folder(segment).numbers(self.name))

    def find(self, segment: Segment, part: int | None = None) -> T | None:
        """Returns the record, or None if it is not committed."""
        return self._folder(segment).find(self._file(part), self.kind)

    def read(self, segment: Segment, part: int | None = None) -> T:
        """Returns the record. Raises CrawlError, which names the stage, if that has not finished."""
        stage = self.stage if part is None else f"{self.stage} of partition {part}"
        return self._folder(segment).output_of(stage, self._file(part), self.kind)

    def commit(self, segment: Segment, record: T, part: int | None = None) -> T:
        """Commits the record and returns it, or returns the one that another attempt committed first."""
        return record if self._folder(segment).commit(self._file(part), record) else self.read(segment, part)

    def once(self, segment: Segment, work_out: Callable[[], T], part: int | None = None) -> T:
        """Returns the committed record, which `work_out` makes if there is none yet."""
        found = self.find(segment, part)
        return self.commit(segment, work_out(), part) if found is None else found

    def _folder(self, segment: Segment) -> Segment:
        return segment.content if self.is_prepared else segment

    def _file(self, part: int | None) -> str:
        return self.name if part is None else f"{self.name}/{part:04}"


INJECTED = Handoff("inject", "injected.json", Injected)
FETCH_LISTS = Handoff("generate", "lists", FetchLists, is_prepared=True)
FETCHED = Handoff("fetch", RESULTS, Fetched, is_prepared=True)
"""Its outcomes point into the partition's WARC files."""
FOUND = Handoff("parse", "found", Found, is_prepared=True)
"""The pages themselves are in the partition's Parquet files, as are their categories."""
CLASSIFIED = Handoff("classify", "classified", Classified, is_prepared=True)
DECIDED = Handoff("update", "decided", Decision)
_LinkChanges = list[msgspec.Raw] | dict[str, LinkChange]
LINK_CHANGES = Handoff("update", "link-changes", cast("type[_LinkChanges]", _LinkChanges))
"""A packed `dict[str, LinkChange]` for each partition of links. Format 1 has one such dict for all."""
SIGNED = Handoff("update", "signed", Signed)
"""Only a partition that stores or removes pages has one."""
UPDATED = Handoff("update", "updated", Updated)
INLINKED = Handoff("links", "inlinked", Linked)
"""A partition with nothing to do has none, and the same goes for the next."""
MATCHED = Handoff("dedup", "matched", list[str])
LINKED = Handoff("links", "linked", Linked)
DEDUPLICATED = Handoff("dedup", "deduplicated", Deduplicated)
INDEXED = Handoff("index", "index-update", IndexUpdate)


def fetch_lists(segment: Segment) -> list[FetchList]:
    """Returns the round's fetch list for each partition."""
    return FETCH_LISTS.read(segment).parts


def updates(segment: Segment) -> list[Updated]:
    """Returns what update reported for each partition. Raises CrawlError if one has not finished."""
    return [UPDATED.read(segment, part) for part in range(len(fetch_lists(segment)))]
