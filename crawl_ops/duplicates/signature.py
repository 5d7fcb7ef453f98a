"""Computes pages' signatures, and compares them to find copies. They are stored: the hashing must never change."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from simhash import Simhash
from xxhash import xxh3_64_digest, xxh3_64_hexdigest, xxh3_64_intdigest

from crawl_ops.duplicates.subject import subject_of
from crawl_ops.storage.records.duplicates import Signature
from crawl_ops.words import spaced_words

MINHASH_SIZE = 128
_FEWEST_WORDS = 10
"""Less says nothing of what a page is: it may be a picture, or a notice that scripts are needed."""
_FEWEST_WORDS_FOR_NEAR = 50
"""In a shorter text, the few words that differ are likely to be the point."""
_SHINGLE_WORDS = 3
_WINDOWS, _WINDOW_CHARACTERS = 8, 4000
_MULTIPLIERS = np.array([xxh3_64_intdigest(bytes([n])) >> 32 | 1 for n in range(MINHASH_SIZE)], np.uint32)
_MULTIPLIERS = _MULTIPLIERS.reshape(8, -1, 1)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BANDS, _BAND_SIZE = 12, 4


def sign(title: str, text: str, headings: Sequence[str] = ()) -> Signature:
    """Computes a page's exact digest, SimHash, MinHash and subject.

    A short text gets no MinHash and no subject, and a tiny one no digest.
    """
    sample = _sample(text)
    found = spaced_words(sample).split()
    may_be_near = len(found) >= _FEWEST_WORDS_FOR_NEAR
    return Signature(
        digest=_digest(title, text) if len(found) >= _FEWEST_WORDS else b"",
        simhash=_simhash(found),
        minhash=_minhash(found) if may_be_near else b"",
        subject=subject_of(title, headings, sample[:_WINDOW_CHARACTERS]) if may_be_near else None,
    )


def _sample(text: str) -> str:
    """Windows spread over a long text, since different books can start alike. A small insertion barely moves them."""
    if len(text) <= _WINDOWS * _WINDOW_CHARACTERS:
        return text
    starts = ((len(text) - _WINDOW_CHARACTERS) * n // (_WINDOWS - 1) for n in range(_WINDOWS))
    return " ".join(text[start : start + _WINDOW_CHARACTERS] for start in starts)


def _digest(title: str, text: str) -> bytes:
    return hashlib.sha256(f"{len(title)} {title}{text}".encode(errors="surrogatepass")).digest()[:16]


def _simhash(words: list[bytes]) -> int:
    # The weight is 1 + log2 of the frequency. With plain frequencies, the commonest words make all pages look alike.
    counts = Counter(words)
    weighted = zip(map(bytes.decode, counts), map(int.bit_length, counts.values()), strict=True)
    return int(Simhash(weighted, hashfunc=xxh3_64_digest).value) if counts else 0


def _minhash(words: list[bytes]) -> bytes:
    hashes = np.fromiter(map(xxh3_64_intdigest, words), np.uint64, len(words))
    shingles = np.zeros(len(hashes) - _SHINGLE_WORDS + 1, np.uint64)
    for offset in range(_SHINGLE_WORDS):
        shingles = (shingles ^ hashes[offset : offset + len(shingles)]) * _MIXER
    halves = (shingles >> np.uint64(32)).astype(np.uint32)
    # Multiplying by an odd number permutes the 32-bit integers. A few at a time stay in the processor's cache.
    least = np.concatenate([(some * halves).min(axis=1) for some in _MULTIPLIERS])
    return bytes(least.astype(np.uint8).tobytes())


class Tolerance(NamedTuple):
    """The most SimHash bits in which near-duplicates may differ, and their least Jaccard similarity."""

    simhash_distance: int
    jaccard: float


STRICT = Tolerance(simhash_distance=14, jaccard=0.72)
"""For pages that meet for the first time."""


LENIENT = Tolerance(simhash_distance=18, jaccard=0.62)
"""For pages known to be related. Two copies, each with its own advert, differ twice as much as from their original."""


def alike(one: Signature, other: Signature, tolerance: Tolerance) -> bool:
    """Says whether two signatures are of the same text, or of texts that are near-duplicates within the tolerance."""
    if one.digest and one.digest == other.digest:
        return True
    if not one.minhash or not other.minhash or (one.simhash ^ other.simhash).bit_count() > tolerance.simhash_distance:
        return False
    differences = int.from_bytes(one.minhash) ^ int.from_bytes(other.minhash)
    return differences.to_bytes(MINHASH_SIZE).count(0) >= tolerance.jaccard * MINHASH_SIZE


def bands(signature: Signature) -> list[str]:
    """Returns keys of which alike signatures almost always share one, and unrelated signatures almost never do.

    They are cut from the MinHash. Bands of the SimHash would have to be so narrow, to allow for an advert, that each
    held a fixed share of all pages. A few come from the subject, as pages with one description share all the rest.
    """
    keys = [signature.digest.hex()] if signature.digest else []
    keys += subject_bands(signature)
    if signature.minhash:
        starts = range(0, _BANDS * _BAND_SIZE, _BAND_SIZE)
        keys += [xxh3_64_hexdigest(signature.minhash[start : start + _BAND_SIZE], seed=start) for start in starts]
    return keys


def subject_bands(signature: Signature) -> list[str]:
    """Returns those of a signature's bands that come from its subject: its name, alone and with the rest."""
    if not (subject := signature.subject) or not subject.name:
        return []
    known = subject.name + subject.identifiers + subject.details
    wholes = dict.fromkeys([subject.name, known, known + subject.suffix])
    return [xxh3_64_hexdigest(np.array(whole, "<u4").tobytes(), seed=MINHASH_SIZE) for whole in wholes]
