"""Fits a linear support vector machine, on terms scaled as in Wang and Manning's NBSVM (2012)."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from crawl_ops.categories.model import UNFAMILIAR_IMPORTANCE, Model, features, probabilities
from crawl_ops.categories.model_file import Parameters
from crawl_ops.categories.terms import Sample, StemReader, Terms, stems, term_counts

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_MOST_TERMS = 50_000
_FACTORS = np.geomspace(2, 20, 50)


def fit(samples: Sequence[Sample], targets: NDArray[np.intp], categories: tuple[str, ...]) -> Model:
    """Fits a model, whose probabilities mean little until it is scaled. `targets` are indices into `categories`."""
    vocabulary, importance = _important_terms(samples, targets, len(categories))
    reader = StemReader(vocabulary, ())
    matrix = feature_matrix(reader.read(samples), np.append(importance, UNFAMILIAR_IMPORTANCE).astype(np.float32))
    weights = svm_weights(matrix[:, :-1], targets, len(categories)).astype(np.float16)
    return Model(Parameters(categories, languages_of(samples), vocabulary, importance, weights))


def feature_matrix(examples: Iterable[Terms], importance: NDArray[np.float32]) -> "csr_matrix":
    """Returns a sparse matrix with a row for each example, and a column for each entry of `importance`."""
    from scipy.sparse import csr_matrix

    places, values = zip(*((terms.places, features(terms, importance)) for terms in examples), strict=True)
    starts = np.cumsum([0, *map(len, places)])
    return csr_matrix((np.concatenate(values), np.concatenate(places), starts), (len(places), len(importance)))


def svm_weights(matrix: "csr_matrix", targets: NDArray[np.intp], categories: int) -> NDArray[np.float64]:
    """Fits the machine, and returns its weights: a row for each column of `matrix`, and a column for each category."""
    from sklearn.svm import LinearSVC

    # With no intercept, a page of unfamiliar words leans to no category.
    machine = LinearSVC(C=0.5, fit_intercept=False, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # The held-out accuracy tells a user more than they do.
        machine.fit(matrix, targets)
    found = machine.coef_ if len(machine.classes_) > 2 else np.vstack([-machine.coef_, machine.coef_])
    weights = np.zeros((matrix.shape[1], categories))
    weights[:, machine.classes_] = (found - found.mean(axis=0)).T
    return weights


def calibration_factor(margins: NDArray[np.float64], targets: NDArray[np.intp]) -> float:
    """Returns what to multiply held-out margins by for calibrated probabilities.

    As in Platt's method the labels are softened, so that a few examples, all classified right, do not make a model
    certain.
    """
    examples, categories = margins.shape
    softened = (np.eye(categories)[targets] * examples + 1) / (examples + categories)
    likelihoods = [(softened * np.log(probabilities(margins * each) + 1e-300)).sum() for each in _FACTORS]
    return float(_FACTORS[np.argmax(likelihoods)])


def _important_terms(
    samples: Sequence[Sample], targets: NDArray[np.intp], categories: int
) -> tuple[str, NDArray[np.float16]]:
    """A term matters as much as it is commoner, or rarer, in some category than in all the others."""
    by_category: list[Counter[str]] = [Counter() for _ in range(categories)]
    overall: Counter[str] = Counter()
    for sample, target in zip(samples, targets, strict=True):
        distinct = term_counts(stems(sample)).keys()
        by_category[target].update(distinct)
        overall.update(distinct)
    commonest = sorted(overall, key=lambda term: (-overall[term], term))[:_MOST_TERMS]
    vocabulary = sorted(commonest)
    inside = np.array([[1 + counts.get(term, 0) for term in vocabulary] for counts in by_category])
    outside = inside.sum(axis=0) - inside
    ratios = (inside / inside.sum(axis=1, keepdims=True)) / (outside / outside.sum(axis=1, keepdims=True))
    return "\n".join(vocabulary), np.abs(np.log(ratios)).max(axis=0).astype(np.float16)


def languages_of(samples: Sequence[Sample]) -> tuple[str, ...]:
    """Returns the samples' languages, but not one found in only a few, which is likely the identifier's mistake."""
    counts = Counter(sample.language for sample in samples if sample.language)
    return tuple(sorted(language for language, count in counts.items() if count >= min(counts.total() / 20, 200)))
