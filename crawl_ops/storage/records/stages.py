"""What each stage of a round reports in its segment. `rounds.handoffs` names their files."""

import msgspec

from crawl_ops.storage.records.crawl_db import Outage
from crawl_ops.storage.records.fetching import Entry, FetchList, Record
from crawl_ops.storage.records.links import Unfollowed
from crawl_ops.storage.records.totals import Learnt, Revisit, Spending, Tally


class SearchAnswer(msgspec.Struct):
    """The pages that reverse search says link to a site, or why it could not be asked."""

    urls: list[str] = []
    failure: str = ""


class Injected(msgspec.Struct):
    """What inject queued and counted, and how far any revisit has come."""

    batches: int = 0
    queued: int = 0
    new_roots: int = 0
    tally: Tally = msgspec.field(default_factory=Tally)
    revisit: Revisit | None = None
    spent: Spending | None = None
    learnt: Learnt = Learnt()
    captured: list[float] = []
    """The first and last times of the responses that a prune has copied here."""


class FetchLists(msgspec.Struct):
    """Generate's list for each partition, all in one file so that two attempts can never mix their partitions."""

    parts: list[FetchList]


class Mention(msgspec.Struct, array_like=True, gc=False):
    """What a sitemap, a feed or an update page says of one URL. Its date is as in a listing's `Entry`."""

    url: str
    changed: bool
    """It is on an update page."""
    vouches: bool
    """It is in a sitemap that was read without fault, where an old date means that it has not changed."""
    modified: float | None
    uncertainty: float


class Share(msgspec.Struct):
    """The links and mentions that one partition found for the hosts of one partition of update."""

    entries: list[Entry] = []
    mentions: list[Mention] = []
    unfollowed: dict[str, Unfollowed] = {}


class Reading(msgspec.Struct):
    """How the reading of one sitemap, feed or update page went."""

    problem: str = ""
    unread: int = 0
    """The number, from 1, of the first entry that was left unread."""
    is_listing: bool = False
    """It listed something, or was well formed."""


class SiteVerdict(msgspec.Struct):
    """What update is to do about one site. Outcomes that it does not name are believed."""

    outage: Outage | None = None
    confirmed_at: float = 0
    held: dict[str, str] = {}
    """The pages that keep their copies, each with its answer in words."""
    ask_again: list[str] = []
    witnesses: list[str] = []
    put_back: list[str] = []
    """URLs with no copy, which stay queued as if they had not been asked for."""
    dubious: list[str] = []
    """Harmful answers that are believed."""
    is_put_off: bool = False

    @property
    def unbelieved(self) -> set[str]:
        """The URLs whose outcomes update is not to take at their word."""
        return {*self.held, *self.put_back}


class Loss(msgspec.Struct, array_like=True, frozen=True):
    """A stored response that can no longer be read."""

    record: Record
    state: str
    """The state of its file: missing, cut short or damaged."""

    @property
    def reason(self) -> str:
        """The loss in words, as a URL's reason."""
        return f"its stored response is lost, as {self.record.file} is {self.state}"


class Found(msgspec.Struct):
    """What parse found in one partition. `by_owner` holds a packed `Share` for each partition of update."""

    pages: int
    links: int
    seeds: list[str]
    """Where seeds redirect to. These widen the scope, so every part needs them."""
    readings: dict[str, Reading]
    by_owner: list[msgspec.Raw]
    verdicts: dict[str, SiteVerdict] = {}


class Classified(msgspec.Struct):
    """The number of a partition's pages in each category and each language."""

    categories: dict[str, int]
    languages: dict[str, int]


class Stored(msgspec.Struct, array_like=True, gc=False):
    """A version of a page that update is to write to `pages`."""

    record: Record
    at: float
    differs: bool
    """Whether it differs from the version that it replaces."""
    is_new: bool
    """It has no row yet, so there is nothing for an empty cell to clear."""


class Decision(msgspec.Struct):
    """Which of a partition's pages update stores, removes and links anew."""

    stored: dict[str, Stored] = {}
    removed: list[str] = []
    relinked: list[str] = []
    """The pages that have other links than before."""
    unlinked: list[str] = []
    """Those that have none any more."""
    changes: dict[str, int] = {}
    """The number of changed pages, by kind of change."""
    opted: list[str] = []
    """The pages that have other opt-outs from AI use than before, even if nothing else of them has changed."""


class Updated(msgspec.Struct):
    """What update counted in one partition, which finish adds up."""

    outcomes: int
    """The number of outcomes of URLs that are no revisits."""
    requests: int
    fetched: int
    bytes: int
    captured: tuple[float, float] | None
    queued: int
    tally: Tally
    improved: list[str]
    changes: dict[str, int]
    answered: list[str] = []
    """The first sites whose answers were believed."""
    maybe_dead: list[str] | None = None
    """The URLs that may have died or come back to life. None in format 1."""


class Linked(msgspec.Struct):
    """How many URLs the links stage changed the inlinks of, and which pages must be indexed again for it."""

    targets: int
    touched: list[str]
    dead: list[str] = []
    """In a partition's record, those of its targets that are in the index of dead addresses."""


class Deduplicated(msgspec.Struct):
    """What dedup found, and which pages must be indexed again for it."""

    copies: int
    """The pages that were found to be copies, or to have another original."""
    touched: list[str]
    tally: Tally


class IndexUpdate(msgspec.Struct):
    """The pages that a round makes the search index read again, or `everything`."""

    urls: list[str]
    everything: bool = False
