"""One round's folder. Committing `plan.json` opens the round, and `done.json` closes it."""

from functools import cached_property

from crawl_ops.errors import CrawlError, Pruned
from crawl_ops.settings.model import Settings
from crawl_ops.storage.files.folder import Folder, T
from crawl_ops.storage.files.packed import PackedFiles
from crawl_ops.storage.records.rounds import Done, Plan, PruneMark

PREPARED = "segments/prepared"
PRUNED = "pruned.json"
PRUNING = "pruning.json"
LASTING = ("plan.json", "done.json", PRUNED, PRUNING)
"""The files that are never packed, and that a prune leaves."""


class Segment(Folder):
    """The files of one round. A job's prepared folder has the same layout up to `update`, and the number 0."""

    def __init__(self, root: Folder, name: str, number: int = 0) -> None:
        self._packed = PackedFiles(root.files, root.locate(name), loose=(*LASTING, "warc", "logs"))
        super().__init__(self._packed, root.locate(name))
        self.root, self.name, self.number = root, name, number

    @cached_property
    def content(self) -> "Segment":
        """The folder of this round's lists, outcomes and parsed pages: its job's prepared one, or else its own."""
        job = self.plan.job
        prepared = Segment(self.root, job.prepared, self.number) if job and job.prepared else None
        # A job that lost its folder to a prune is an empty round, and not one that can never close.
        return prepared if prepared and not prepared.has(PRUNED) else self

    @cached_property
    def plan(self) -> Plan:
        """What the round was opened to do. Raises StorageError if it has not been opened."""
        return self.load("plan.json", Plan)

    @cached_property
    def settings(self) -> Settings:
        """The settings in force in this round."""
        return Settings.model_validate(self.plan.settings)

    @cached_property
    def only_archives(self) -> bool:
        """Whether the round stores pages without analysing them. A replay always analyses."""
        return self.settings.archive_only and self.plan.kind != "replay"

    def done(self) -> Done | None:
        """Returns how the round ended, or None while it is open."""
        return self.find("done.json", Done)

    def pack(self) -> None:
        """Moves the round's small files into one, where they are still found by name. Every stage must have ended.

        What users read in place stays: WARC files, and Parquet files that have rows.
        """
        self._packed.pack(lambda name, content: not name.endswith(".parquet") or _has_no_rows(content))

    def check_not_pruned(self) -> None:
        """Raises Pruned if the round has been pruned, or CrawlError if this is a job that was pruned unapplied."""
        if mark := self.find(PRUNED, PruneMark):
            if mark.abandoned:
                raise CrawlError(f"{self.name} was left unapplied for over a week, and pruned: start the job again")
            raise Pruned(f"{self.name} was finished, and then pruned in round {mark.by_round}: nothing is left to do")

    def output_of(self, stage: str, inner: str, kind: type[T]) -> T:
        """Returns the record of an earlier `stage`, or raises CrawlError, which names that stage.

        The file is missing when a DAG is wired wrongly, or a task was marked a success.
        """
        if (record := self.find(inner, kind)) is None:
            self.check_not_pruned()
            raise CrawlError(f"{stage} has not finished in round {self.number}, and must run first")
        return record


def _has_no_rows(parquet: bytes) -> bool:
    """Whether the file has only its footer, the footer's length, and four magic bytes at each end."""
    return len(parquet) == int.from_bytes(parquet[-8:-4], "little") + 12
