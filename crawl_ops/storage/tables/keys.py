"""Row keys. Each starts with a short hash of the host, so that load spreads and a host's rows stay together."""

import zlib
from functools import lru_cache

from crawl_ops.web.urls import host_of


def host_hash(host: str) -> int:
    """Returns a 32-bit hash of a host that is the same in every process."""
    return zlib.crc32(host.encode())


def host_key(host: str) -> str:
    """Returns the row key of a host."""
    return _hashed(host) + host


def url_key(url: str) -> str:
    """Returns the row key of a URL in normal form, or of an origin."""
    end = url.find("/", len("https://"))
    return _prefix(url[:end] if end > 0 else url) + url


@lru_cache(maxsize=30_000)
def _prefix(origin: str) -> str:
    return _hashed(host_of(origin))


def _hashed(host: str) -> str:
    return zlib.crc32(host.encode()).to_bytes(4).hex()  # `host_hash` in hexadecimal, sooner than a format gives it.


def unkey(key: str) -> str:
    """Returns a row key without its hash: the URL, origin or host."""
    return key[8:]
