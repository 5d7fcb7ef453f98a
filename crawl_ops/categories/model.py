"""A linear classifier of weighted words. It needs only numpy to run, since scikit-learn takes seconds to import."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawl_ops.bundled import bundled
from crawl_ops.categories.model_file import Parameters, pack, unpack
from crawl_ops.categories.pieces import letters
from crawl_ops.categories.terms import PieceReader, Sample, StemReader, Terms
from crawl_ops.memo import Memo

__all__ = ["BUILT_IN", "UNKNOWN", "Model", "Prediction", "Sample", "features", "predictions", "probabilities"]

BUILT_IN = bundled("include") / "topics" / "model.npz"
UNKNOWN = "unknown"
_LEAST_CONFIDENCE = 0.25
UNFAMILIAR_IMPORTANCE = 1.0
_KEYWORD_SHARE = 0.01
_LEAST_STRENGTH = 0.25
"""As a share of the weakest keyword's evidence. Below it a piece is noise."""
_DOUBT = 25.0
"""Every page is read as if it had this many more unfamiliar terms."""


class Prediction(NamedTuple):
    """The category that a model gives a page, and how sure it is."""

    category: str
    confidence: float
    """The category's probability, or 0 for `unknown`."""


class Model:
    """A trained classifier, which gives each page one of `categories`, or `unknown`."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters = parameters
        self.categories = parameters.categories
        vocabulary = parameters.vocabulary
        self.reader = PieceReader(vocabulary) if parameters.pretrained else StemReader(vocabulary, parameters.languages)
        # The last place stands for every term that the model has not met.
        self._importance = np.append(parameters.importance, UNFAMILIAR_IMPORTANCE).astype(np.float32)

    @staticmethod
    @cache
    def built_in() -> "Model":
        """Returns the model that ships with the package, loaded once."""
        return Model.from_bytes(BUILT_IN.read_bytes())

    @staticmethod
    def from_bytes(data: bytes) -> "Model":
        """Loads a model file's content. Raises InputError if it is damaged or in another format."""
        return Model(unpack(data))

    def to_bytes(self) -> bytes:
        """Returns the content of the model's file."""
        return pack(self.parameters)

    def scaled(self, factor: float) -> "Model":
        """Returns a copy with its weights multiplied. Above 1 it is surer."""
        return Model(self.parameters._replace(weights=(self.parameters.weights * factor).astype(np.float16)))

    def classify(self, samples: Sequence[Sample]) -> list[Prediction]:
        """Returns each sample's category and confidence, in order."""
        return predictions(self.margins(samples), self.categories)

    def scores(self, samples: Sequence[Sample]) -> NDArray[np.float64]:
        """Returns a row for each sample, with the probability of each category: all equal if it cannot be read."""
        return probabilities(self.margins(samples))

    def keywords(self, column: int, most: int) -> list[str]:
        """Returns the stems that speak most for the category at index `column`."""
        vocabulary = self.parameters.vocabulary.split("\n")
        order = np.argsort(-self.parameters.weights[:, column], kind="stable")
        return [vocabulary[place] for place in order if not vocabulary[place].startswith("^")][:most]

    def keyword_counter(self, column: int) -> Callable[[str], float]:
        """Returns a function that counts a phrase's pieces, in any language, that speak for the category at `column`.

        With no such keyword, its strongest piece counts as a fraction: in Vietnamese, say, a piece is half a word.
        """
        reader = self.reader
        assert isinstance(reader, PieceReader), "a model of stems has `keywords` instead"
        evidence = np.pad(self.parameters.weights[:, column], (0, 1)) * self._importance
        strength = evidence / max(min(np.quantile(evidence, 1 - _KEYWORD_SHARE), evidence.max() / 2), 1e-9)

        def in_word(word: str) -> list[int]:
            (places,) = reader.finder.find([word])
            return list(places[strength[places] >= _LEAST_STRENGTH])

        known = Memo(in_word)

        def count(phrase: str) -> float:
            found = [strength[place] for place in {place for word in letters(phrase).split() for place in known[word]}]
            return float(sum(each >= 1 for each in found) or max(found, default=0) / 2)

        return count

    def margins(self, samples: Sequence[Sample]) -> NDArray[np.float64]:
        """Returns a row of raw scores for each sample, by category: all zero if it is too short or unfamiliar.

        They are also zero if it is more like the text on no topic that the model was shown than like any category.
        """
        weights = self.parameters.weights
        margins = np.zeros((len(samples), weights.shape[1]))
        for row, terms in zip(margins, self.reader.read(samples), strict=True):
            if terms.is_readable:
                values = features(terms, self._importance) * (terms.places < len(weights))
                row[:] = values @ weights.take(terms.places, axis=0, mode="clip").astype(np.float32)
        if self.parameters.pretrained:
            return np.where(margins.argmax(axis=1, keepdims=True) == len(self.categories), 0, margins[:, :-1])
        return margins


def features(terms: Terms, importance: NDArray[np.float32]) -> NDArray[np.float32]:
    """Returns the value of each of a page's terms.

    Unfamiliar terms add to the length that the values are divided by, so the less of a page the model knows, the
    nearer it stays to an even guess.
    """
    values = (1 + np.log(terms.counts)) * importance[terms.places]
    return np.asarray(values / np.sqrt(values @ values + _DOUBT))


def probabilities(margins: NDArray[np.float64]) -> NDArray[np.float64]:
    """Turns each row of margins into probabilities, by softmax."""
    odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def predictions(margins: NDArray[np.float64], categories: Sequence[str]) -> list[Prediction]:
    """Picks each row's likeliest category, or `unknown` if that is unlikely or hardly better than an even guess."""
    enough = max(_LEAST_CONFIDENCE, 1 / len(categories) + 0.05)
    return [
        Prediction(categories[row.argmax()], float(row.max())) if row.max() >= enough else Prediction(UNKNOWN, 0.0)
        for row in probabilities(margins)
    ]
