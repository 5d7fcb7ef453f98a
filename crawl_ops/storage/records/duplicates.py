"""The rows by which pages are matched with their copies, and the changes that a round makes to them."""

import msgspec


class Subject(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What a page is about, as 32-bit hashes of words."""

    name: tuple[int, ...]
    """Its main heading, or else the main part of its title."""
    details: tuple[int, ...]
    """Other parts of its title, such as a town."""
    suffix: tuple[int, ...]
    """The part of its title that may be the site's name."""
    identifiers: tuple[int, ...]
    """The values that its text labels as a part number, a version, a location or the like."""


class Signature(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """The hashes of a page by which its exact and near copies are found."""

    digest: bytes
    """The hash of the title and the text. Empty for a page with too little text to be a copy of anything."""
    simhash: int
    """The SimHash of the text's words: 64 bits, unsigned."""
    minhash: bytes
    """The MinHash of the text's runs of three words, a byte for each hash function. Empty for a short page."""
    subject: Subject | None = None
    """None for a short page, and in format 1. Such a page is compared by its text alone."""


class Entry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A live page, in `signatures`."""

    signature: Signature
    canonical: str
    """Its canonical URL, if that is another page's."""
    since: float
    """When it was first captured as this document."""
    original: str = ""
    shelf: int = 0
    """For a copy: which of its original's shelves lists it."""
    shelves: int = 0
    """For an original: how many it has begun."""


class Arrival(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A page that is new or changed."""

    url: str
    signature: Signature
    canonical: str
    """Its canonical link in normal form, or empty."""
    at: float
    """When it was captured, in epoch seconds."""


class BandChange(msgspec.Struct, array_like=True, gc=False):
    """The bands of one partition that a page joins and leaves."""

    url: str
    since: float
    added: list[str]
    removed: list[str]


class Signed(msgspec.Struct):
    """What one partition's update leaves for dedup to do."""

    by_owner: list[msgspec.Raw]
    """A packed list of `BandChange` for each partition of dedup."""
    arrivals: list[Arrival] = []
    """The changed pages that are copies or have had copies. Their entries are not written yet."""
    gone: list[str] = []
    """The same for removed pages."""
