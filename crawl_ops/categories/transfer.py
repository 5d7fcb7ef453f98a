"""Fits a model that carries over to other languages, by way of a pretrained model's embeddings.

The support vector machine learns weights for the pieces in the examples, the *anchors*. Every piece of the pretrained
vocabulary then takes its weights from the anchors that are close to it in meaning, such as its translations. What comes
out is a plain linear model, which needs no embeddings to run.
"""

import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crawl_ops.categories.fitting import feature_matrix, languages_of, svm_weights
from crawl_ops.categories.model import Model
from crawl_ops.categories.model_file import Parameters
from crawl_ops.categories.pieces import LONGEST, code_points
from crawl_ops.categories.pretrained import Embeddings
from crawl_ops.categories.terms import PieceReader, Sample
from crawl_ops.errors import InputError
from crawl_ops.text import printable

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_MOST_ANCHORS = 12_000
_RELATED, _CLOSE = 2.75, 4.0
"""Cosines, in standard deviations of that between two unrelated vectors."""
_MOST_CLOSENESS = 0.3
"""So that a piece counts for no more as itself than as a good translation."""
_COMMON = 5e-5
"""The frequency at which a piece matters half, as in Arora, Liang and Ma's smooth inverse frequency (2017)."""
_ACCIDENTAL, _DISTINCTIVE = 4, 14
"""The surprise of a piece's letters, in nats, below which it is not believed, and above which it is in full."""
_BACKGROUND = 1.35
"""Makes up for the few and unlike examples of text on no topic."""
_VERBATIM = 0.5
_ROWS_AT_ONCE = 256


class Transfer:
    """Fits models to some or all of `samples`. Making one takes about half a minute, and each fit then little."""

    def __init__(self, embeddings: Embeddings, samples: Sequence[Sample], background: Sequence[Sample] = ()) -> None:
        """`background` is text that belongs to no category. Raises InputError if the embeddings fit no sample."""
        from sklearn.preprocessing import normalize

        self._name, pieces, frequencies, vectors = embeddings
        self._vocabulary, self._background, examples = "\n".join(pieces), background, (*samples, *background)
        self._terms = dict(zip(examples, PieceReader(self._vocabulary).read(examples), strict=True))
        if sum(self._terms[sample].is_readable for sample in samples) < len(samples) / 2:
            raise InputError(f"pretrained: {printable(self._name)} knows too few words of most of the examples")
        uses = np.bincount(np.concatenate([terms.places for terms in self._terms.values()]))
        self._anchors = np.argsort(-uses, kind="stable")[: min(np.count_nonzero(uses), _MOST_ANCHORS)]
        # The mean of an anchor's translations has its meaning, and less of its own language.
        meanings = normalize(_closeness(vectors, vectors[self._anchors], _CLOSE).T @ vectors)
        closeness = _closeness(vectors, meanings, _RELATED)
        # A piece that is close to many anchors is vague, rather than that much stronger.
        totals = np.maximum(np.asarray(closeness.sum(axis=1)), 2)
        self._closeness = closeness.multiply(1 / np.sqrt(totals)).tocsr()
        self._frequencies, self._rarity = frequencies, _COMMON / (_COMMON + frequencies)
        names = [unicodedata.name(piece[-1], "?").split()[0] for piece in pieces]
        self._scripts = np.unique(names, return_inverse=True)[1]
        self._reliability = _reliability(pieces, frequencies, self._scripts)

    def fit(self, samples: Sequence[Sample], targets: NDArray[np.intp], categories: tuple[str, ...]) -> Model:
        """Does as `fitting.fit`, with the pretrained model's pieces for terms."""
        count, anchors = len(categories), self._anchors
        examples = [self._terms[sample] for sample in (*samples, *self._background)]
        targets = np.append(targets, np.full(len(self._background), count))
        uses = feature_matrix(examples, self._rarity)[:, anchors] > 0
        importance = self._importance(uses, targets, count)
        matrix = feature_matrix(examples, importance)
        learnt = svm_weights(matrix[:, anchors].multiply(self._reliability[anchors]).tocsr(), targets, count + 1)
        learnt = (learnt - learnt[:, :count].mean(axis=1, keepdims=True)) * self._reliability[anchors, None]
        learnt[:, count] *= _BACKGROUND if self._background else 0
        weights = self._centred(self._closeness @ learnt.astype(np.float32), importance) * self._reliability[:, None]
        # Words that only the background has also count as they are, or "lorem ipsum dolor" would be about pain.
        weights[anchors, count] += learnt[:, count] * _VERBATIM * (uses[: len(samples)].getnnz(axis=0) == 0)
        # Back to the size of the machine's margins, which calibration expects.
        weights *= np.linalg.norm(matrix[:, anchors] @ learnt) / (np.linalg.norm(matrix @ weights) or 1)
        arrays = importance.astype(np.float16), weights.astype(np.float16)
        return Model(Parameters(categories, languages_of(samples), self._vocabulary, *arrays, self._name))

    def _importance(self, uses: "csr_matrix", targets: NDArray[np.intp], categories: int) -> NDArray[np.float32]:
        """A piece matters as much as it is rare, and its anchors are commoner in one category than in the rest."""
        counts = uses.T @ np.eye(targets.max() + 1)[targets] * self._rarity[self._anchors, None]
        counts *= counts.sum(axis=0).mean() / np.maximum(counts.sum(axis=0), 1)
        near = self._closeness @ counts.astype(np.float32) + 0.1
        return np.asarray(self._rarity * np.log(near[:, :categories].max(axis=1) / near.mean(axis=1) + 0.1).clip(0))

    def _centred(self, weights: NDArray[np.float32], importance: NDArray[np.float32]) -> NDArray[np.float32]:
        """Takes off each script's mean in running text, so that being written in it speaks for no category."""
        shares = self._frequencies * importance * self._reliability
        totals = np.bincount(self._scripts, shares) + 20 * shares.mean() + 1e-30
        means = np.stack([np.bincount(self._scripts, shares * column) / totals for column in weights.T], axis=1)
        return np.asarray(weights - means.astype(np.float32)[self._scripts])


def _closeness(vectors: NDArray[np.float32], anchors: NDArray[np.float32], deviations: float) -> "csr_matrix":
    """Returns by how much each vector's cosine with each anchor passes that many standard deviations."""
    from scipy.sparse import csr_matrix, vstack

    least, columns, parts = min(deviations / vectors.shape[1] ** 0.5, 0.5), anchors.T.copy(), []
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        cosines = vectors[start : start + _ROWS_AT_ONCE] @ columns
        close = np.flatnonzero(cosines > least)
        excess = np.minimum(cosines.take(close) - least, _MOST_CLOSENESS)
        parts.append(csr_matrix((excess, np.divmod(close, len(anchors))), cosines.shape))
    return vstack(parts, "csr")


def _reliability(
    pieces: Sequence[str], frequencies: NDArray[np.float32], scripts: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Returns from 0 to 1 for each piece. Two Latin letters turn up in any word, but one Chinese character does not."""
    codes = code_points(pieces)
    is_letter = codes > ord(" ")
    of_letter = np.bincount(codes.ravel(), np.repeat(frequencies, LONGEST))
    of_script = np.bincount(scripts, frequencies * is_letter.sum(axis=1))
    surprise = (np.log(of_script[scripts, None] / of_letter[codes]) * is_letter).sum(axis=1)
    surprise += 2 * (codes[:, 0] == ord(" "))
    return np.asarray(((surprise - _ACCIDENTAL) / (_DISTINCTIVE - _ACCIDENTAL)).clip(0, 1), np.float32)
