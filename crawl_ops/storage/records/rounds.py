"""The records that say what a crawl is, what was asked of it, and how each round began and ended."""

from typing import Any, Literal

import msgspec

from crawl_ops.storage.records.totals import RevisitKind, Totals

FORMAT = 2
"""The format of the crawls that this release creates. It refuses those of a later format."""
JobKind = Literal["import", "replay", "rank", "rebuild", "prune"]


class Identity(msgspec.Struct):
    """A crawl's `crawl.json`, whose commit creates the crawl."""

    format: int
    id: str
    """Tells this crawl from a deleted one of the same name."""
    created_at: float


class Job(msgspec.Struct, frozen=True, omit_defaults=True):
    """Work that needs no network, and takes a round of its own so that its writes have a place in the order."""

    kind: JobKind
    prepared: str = ""
    """The folder of what was worked out beforehand, with no lock."""
    tables_id: str = ""
    """The tables that a rebuild fills."""
    before: float = 0
    """A prune frees the rounds that are older than this."""


class Revision(msgspec.Struct, frozen=True):
    """What a user asked for of the crawl. The next round to open puts it in force."""

    number: int
    at: float
    settings: dict[str, Any]
    seed_files: list[str]
    """All the seed files that are in force."""
    named_seeds: list[str]
    """Those of them that were given this time."""
    seed_epoch: int
    """Rises when the scope must be worked out afresh: a seed was dropped, or `scope` changed."""
    model: str = ""
    """The crawl's copy of `classify.model`."""
    revisit: RevisitKind | None = None
    job: Job | None = None
    last_asked: int = 0
    """In a scheduled revisit, the last revision that a user asked for, which spares reading all those between."""


class Plan(msgspec.Struct, frozen=True):
    """A round's `plan.json`: what it is to do, and with which settings."""

    kind: Literal["crawl", "revisit"] | JobKind
    started_at: float
    seeded_by: list[int]
    """The revisions whose seeds this round injects."""
    revision: int
    """The newest revision that is in force."""
    settings: dict[str, Any]
    seed_epoch: int
    totals: Totals
    """The crawl's totals before this round."""
    model: str = ""
    """The crawl's copy of `classify.model`."""
    job: Job | None = None
    parsers: list[str] = []
    """The media types for which no URL stays blocked for want of a parser, once this round is injected."""
    new_parsers: list[str] = []
    """Those of them whose URLs this round queues again."""
    sitemap_discovery: int = 0
    """The version of the rules by which the crawl's sitemaps have been found."""


class Done(msgspec.Struct, frozen=True):
    """A round's `done.json`: what it did, and the crawl's totals after it."""

    finished_at: float
    fetched: int
    bytes: int
    idle: bool
    """The round found nothing to fetch, so another one would do the same."""
    totals: Totals
    requests: int = 0
    """The URLs asked for, not counting robots.txt or further tries."""
    changes: dict[str, int] = {}
    """The number of changed pages, by kind of change."""
    captured: tuple[float, float] | None = None
    """The first and last times of the responses that it archived."""


class PruneMark(msgspec.Struct, frozen=True):
    """Marks a folder as pruned. It is committed before anything in the folder is deleted."""

    by_round: int
    abandoned: bool = False
    """It was prepared, but never applied."""
