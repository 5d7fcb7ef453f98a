"""What generate lists, and what fetch brings back."""

from typing import Literal

import msgspec

NOT_MODIFIED = 304
CHECKED = "check_links"
"""The `setting` of a URL that was only tried, and answered well. Its status is `skipped`."""
Status = Literal["unfetched", "fetched", "redirect", "gone", "failed", "blocked", "skipped"]
Obstacle = Literal["", "challenge", "shell", "trap", "unrendered"]
UNFILLED: tuple[Obstacle, ...] = ("shell", "unrendered")
"""A page that scripts left blank, and one that has content but lacks some or all of what they add."""
NO_BROWSER = "CRAWL_OPS_BROWSER"
"""Stands as the setting behind a page that is not rendered for want of a browser."""
Mark = Literal["working", "released", "ended"]


class Record(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Where a response is archived."""

    file: str
    """Relative to the crawl's folder."""
    offset: int
    length: int


class Validators(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a conditional request sends, and what its 304 then refers to."""

    etag: str
    last_modified: str
    payload_digest: str = ""
    """The `WARC-Payload-Digest` of the response that gave them. Rows of format 1 have none."""
    captured_at: float = 0
    """When that response was captured. Generate fills it in."""


class Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """A URL to fetch, or one that a page points to."""

    url: str
    depth: int
    cash: float
    via: str = ""
    """A page that links to it."""
    hops: int = 0
    """Redirects in a row that led here."""
    seed: bool = False
    """A seed, or where one redirects to."""
    tries: int = 0
    free: bool = False
    """It counts against no page limit: it is a revisit, or a listing."""
    validators: Validators | None = None
    request: str = ""
    """What to ask for, if that is not `url`."""
    rank: float = 0
    """The PageRank that has flowed to it, if the ordering uses that."""
    promise: float = 0
    """How well its best link matches the topic, from 0 to 1."""
    anchor: str = ""
    """The anchor text of that link."""
    obstacle: Obstacle = ""
    """What its last response was, if not an ordinary page."""
    trapped: bool = False
    """Only the dead ends of traps link to it."""
    spelling: str = ""
    """As a link wrote it, if that has doubled slashes. It is asked for when the site does not serve the normal form."""
    deferred: bool = False
    """Only pages that may be part of a trap link to it, so it is fetched last."""
    defers_links: bool = False
    """Its response may be part of a trap."""
    logs_out: bool = False
    """The text of a link to it says that it logs out."""
    is_asset: bool = False
    """Pages only load it, as an image, a script or a style."""
    is_check: bool = False
    """It is only to be tried, as `check_links` asks."""

    @property
    def address(self) -> str:
        """The address to request."""
        return self.request or self.url

    def absorb(self, other: "Entry") -> None:
        """Merges in another entry for the same URL: cash and rank add up, and the shorter path and better link win."""
        self.cash += other.cash
        if other.depth < self.depth:
            self.depth, self.via = other.depth, other.via
        if other.hops < self.hops:
            self.hops = other.hops
        self.seed |= other.seed
        self.logs_out |= other.logs_out
        self.is_asset &= other.is_asset
        self.spelling = self.spelling or other.spelling
        self.deferred &= other.deferred
        self.trapped &= other.trapped
        self.rank += other.rank
        if other.promise or other.anchor:
            self.promise, self.anchor = max((self.promise, self.anchor), (other.promise, other.anchor))


class Allowance(msgspec.Struct, array_like=True):
    """What a host or a partition may do in a round."""

    urls: int
    pages: int


class HostList(msgspec.Struct):
    """The URLs that one host is to be asked for in a round."""

    host: str
    entries: list[Entry]
    allowance: Allowance
    group: str = ""
    """Hosts with the same one share a delay, and so a partition."""


class FetchList(msgspec.Struct):
    """One partition's work in a round, by host."""

    hosts: list[HostList]
    allowance: Allowance
    cutoff: int | None = None
    """A link that fetch finds must have this priority or a better one, or else URLs in the queues deserve its place."""


class Outcome(msgspec.Struct, array_like=True, gc=False):
    """How the fetch of one URL ended, and where its response is archived."""

    entry: Entry
    status: Status
    reason: str
    at: float
    setting: str = ""
    """The setting behind a refusal. When it changes, the URL gets another chance."""
    http_status: int | None = None
    target: str | None = None
    """Where a redirect leads, in normal form."""
    size: int = 0
    record: Record | None = None
    validators: Validators | None = None
    server_time: float | None = None
    """By the server's clock, a moment no later than the start of the request."""
    target_spelling: str = ""
    """The target as the redirect wrote it, if that has doubled slashes."""
    is_rendered: bool = False
    """Its record is the page as a browser showed it."""
    unloaded: list[int] = []
    """Hashes of the addresses of the data and code that the rendered page asked for and did not get."""
    opt_out_headers: list[tuple[str, str]] = []
    """The headers of a 304 that can hold an opt-out from AI use, which parse never sees."""

    @property
    def was_requested(self) -> bool:
        """Whether a request was made for it, answered or not."""
        return bool(self.http_status) or self.status == "failed"

    @property
    def has_body(self) -> bool:
        """Whether it brought a page, which a 304 does not."""
        return self.status == "fetched" and self.http_status != NOT_MODIFIED


class HostClock(msgspec.Struct, array_like=True):
    """What politeness must remember between rounds. Times are seconds since the epoch."""

    last_end: float = 0
    retry_after: float = 0
    crawl_delays: dict[str, float] = {}
    """The Crawl-delay of each of the host's origins that asks for one."""
    strain: float = 0
    """How much it has lately failed or been slow, which sets its backoff."""
    usual_seconds: float = 0
    """A moving average of the time that its answers take."""

    @property
    def crawl_delay(self) -> float:
        """The longest Crawl-delay of the host's origins, or 0."""
        return max(self.crawl_delays.values()) if self.crawl_delays else 0

    def asked_until(self, own_delay: float) -> float:
        """Returns the end of any wait that the host asks for beyond the crawl's own delay, or 0."""
        return max(self.retry_after, self.last_end + self.crawl_delay if self.crawl_delay > own_delay else 0)


class RobotsFile(msgspec.Struct, array_like=True):
    """A row of `robots`: an origin's robots.txt. The body is empty if it has none."""

    fetched_at: float
    body: bytes
    missed_since: float = 0
    """Since when the site has given a notice in its place, so that these are its last known rules."""


class TrapMemory(msgspec.Struct, array_like=True):
    """Digests of what a host has shown lately."""

    sayings: dict[int, bytearray] = {}
    pages: dict[int, bytearray] = {}
    strikes: dict[bytes, int] = {}
    idle: dict[bytes, bytes] = {}
    """The content of the last URLs that said nothing new."""
    doubts: int = 0
    """The pages that were new only in a few figures, since the last that was plainly new."""


class Fetched(msgspec.Struct):
    """What a partition, or a stretch of its work, brought back."""

    outcomes: list[Outcome] = []
    clocks: dict[str, HostClock] = {}
    robots: dict[str, RobotsFile] = {}
    troubles: dict[str, str] = {}
    """The origins whose robots.txt could not be had, and why."""
    traps: dict[str, TrapMemory] = {}
    cookie_pages: dict[str, dict[str, str]] = {}
    """`Site.cookie_pages`, for the origins where that has grown."""
    no_browser: str = ""
    """Why pages that needed a browser had none, and what to do about it."""
    cached: dict[str, Record] = {}
    """Where the pages that fetch has parsed are kept, by URL. Only the fetch logs hold these."""

    def extend(self, later: "Fetched") -> None:
        """Adds a later stretch of work, whose values win where both have one."""
        self.outcomes += later.outcomes
        self.clocks |= later.clocks
        self.robots |= later.robots
        self.troubles |= later.troubles
        self.cached |= later.cached
        self.traps |= later.traps
        self.no_browser = later.no_browser or self.no_browser
        self.cookie_pages |= later.cookie_pages


class LogHead(msgspec.Struct):
    """The start of a fetch log: who wrote it, and what was fetched since the last. Its WARC records follow."""

    mark: Mark
    machine: str
    pid: int
    pages: int
    """The pages fetched in this log and all before it."""
    warc_bytes: int
    fetched: Fetched
    waiting: int = 0
    """About how many more URLs the partition knows of."""
