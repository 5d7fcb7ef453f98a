"""Finds the few originals that a page might be a copy of."""

from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain

from crawl_ops.duplicates.rows import Draft, Urls
from crawl_ops.duplicates.signature import bands, subject_bands
from crawl_ops.storage.records.duplicates import Signature
from crawl_ops.storage.records.writes import Writes
from crawl_ops.storage.tables import Tables

BAND_CAPACITY = 4
"""A band that more originals share comes from a template. Later ones are found by the bands of their own words."""


class BandIndex:
    """A locality-sensitive hash index, which lists originals under each band of their signatures.

    A copy that has another name than its original is an alias. It is listed under the bands of its subject alone.
    """

    def __init__(self, tables: Tables) -> None:
        self._bands: Draft[str, Urls] = Draft(tables, "bands", Urls, str)
        self._keys = cache(bands)

    def load(self, signatures: Iterable[Signature]) -> set[str]:
        """Reads these signatures' bands, as the other methods need, and returns the candidates of them all."""
        keys = [key for signature in dict.fromkeys(signatures) for key in self._keys(signature)]
        self._bands.load(keys)
        return self._listed(keys)

    def candidates(self, signature: Signature) -> set[str]:
        """Returns the URLs of the originals and aliases that share a band with the signature."""
        return self._listed(self._keys(signature))

    def add(self, url: str, signature: Signature) -> None:
        """Lists an original under each of its bands that is not full."""
        self._list(url, self._keys(signature))

    def add_alias(self, url: str, signature: Signature) -> None:
        """Lists a copy under the bands of its subject, so that its own copies find its original."""
        self._list(url, subject_bands(signature))

    def remove_aliases(self, copies: Mapping[str, Signature]) -> None:
        """Takes any of these copies that are aliases out of their bands, which need not be loaded."""
        keys = {url: subject_bands(signature) for url, signature in copies.items()}
        self._bands.load(dict.fromkeys(chain.from_iterable(keys.values())))
        for url in keys:
            self._unlist(url, keys[url])

    def remove(self, url: str, signature: Signature) -> None:
        """Takes an original out of its bands."""
        self._unlist(url, self._keys(signature))

    def write(self, writes: Writes) -> None:
        """Adds the changed bands to `writes`."""
        self._bands.write(writes)

    def _listed(self, keys: Iterable[str]) -> set[str]:
        return {url for key in keys for url in self._bands.get(key) or ()}

    def _list(self, url: str, keys: list[str]) -> None:
        for key in keys:
            listed = self._bands.get(key) or ()
            if len(listed) < BAND_CAPACITY:
                self._bands[key] = tuple(sorted((*listed, url)))

    def _unlist(self, url: str, keys: list[str]) -> None:
        for key in keys:
            if url in (listed := self._bands.get(key) or ()):
                self._bands[key] = tuple(other for other in listed if other != url)
