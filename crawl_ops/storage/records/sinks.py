"""The record of how far a sink has followed a crawl."""

import msgspec


class Sender(msgspec.Struct, frozen=True):
    """The process that is sending to a sink."""

    machine: str
    pid: int
    seen_at: float


class Cursor(msgspec.Struct, frozen=True):
    """What a sink has been sent, and how the last attempt ended."""

    round: int = 0
    """The sink has the changes of every round up to this one. With 0, every page is still to be compared."""
    comparing: int = 0
    """While every page is being compared: the round at which that began."""
    next_key: str = ""
    """The row key at which the comparison goes on."""
    resends: bool = False
    """Whether the comparison also sends the rows that the sink has already."""
    place: str = ""
    """A hash of the sink's address, without its login."""
    shape: str = ""
    """A hash of what turns a page into rows: the columns and the settings."""
    has_rows: bool = False
    """If so, a sink that is found empty has lost them."""
    rejected: dict[str, str] = {}
    """Some of the pages with a row that the sink refused, and its reason for each."""
    more_rejected: int = 0
    synced_at: float | None = None
    error: str = ""
    sender: Sender | None = None
    searchable: bool = False
    """Whether the sink is a search engine that has once been sent every row."""
