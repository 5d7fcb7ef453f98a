"""A model file is a numpy `.npz` archive of plain arrays, so that opening one can run no code."""

import io
import json
import re
import zipfile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawl_ops.errors import InputError

_OF_STEMS, _OF_PIECES = 1, 2
"""The formats. A model of stems is still written in the first, which every release reads."""
_LARGEST_UNPACKED = 2**29
_UNWRITABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
"""Training refuses these in a label. A category is stored with each page, where a surrogate would fail the round."""
_NOT_A_MODEL = "not a model from `crawl-ops train`, or a damaged one"


class Parameters(NamedTuple):
    """All that a model file holds."""

    categories: tuple[str, ...]
    languages: tuple[str, ...]
    """The languages of the training examples. Empty when none could be told."""
    vocabulary: str
    """The terms, one on each line. A string for each would take most of a pretrained model's memory."""
    importance: NDArray[np.float16]
    """The factor by which each term's count is scaled."""
    weights: NDArray[np.float16]
    """A row for each term, and a column for each category. With `pretrained`, a last one speaks for no category."""
    pretrained: str = ""
    """The name of the pretrained model whose word pieces are the terms. Empty if the terms are stems."""


def pack(parameters: Parameters) -> bytes:
    """Returns the content of a model file. The same parameters always give the same bytes."""
    # As JSON, since numpy pads every string of an array to the longest.
    vocabulary = parameters.vocabulary if parameters.pretrained else parameters.vocabulary.split("\n")
    names = json.dumps(
        [parameters.categories, parameters.languages, vocabulary], ensure_ascii=not parameters.pretrained
    )
    arrays = {
        "version": np.array(_OF_PIECES if parameters.pretrained else _OF_STEMS, "<i4"),
        "names": np.frombuffer(names.encode(), np.uint8),
        "importance": parameters.importance.astype("<f2"),
        "weights": parameters.weights.astype("<f2", order="C"),
    }
    if parameters.pretrained:
        arrays["pretrained"] = np.array(parameters.pretrained)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, array in arrays.items():
            entry = zipfile.ZipInfo(f"{name}.npy")
            entry.compress_type, entry.create_system = zipfile.ZIP_DEFLATED, 3
            with archive.open(entry, "w") as member:
                np.save(member, array, allow_pickle=False)
    return packed.getvalue()


def unpack(data: bytes) -> Parameters:
    """Reads a model file's content. Raises InputError if it is no model, is damaged, or is in another format."""
    try:
        parameters = _read(data)
    except InputError:
        raise
    except Exception as error:  # zipfile and numpy raise a dozen kinds for a damaged file.
        raise InputError(_NOT_A_MODEL) from error
    if not _is_consistent(parameters):
        raise InputError(_NOT_A_MODEL)
    return parameters


def _read(data: bytes) -> Parameters:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        if sum(entry.file_size for entry in arrays.zip.infolist()) > _LARGEST_UNPACKED:
            raise ValueError("too large")
        if (version := int(arrays["version"])) not in (_OF_STEMS, _OF_PIECES):
            raise InputError(f"the model has format {version}, a newer one: upgrade crawl-ops, or train it again")
        categories, languages, vocabulary = json.loads(arrays["names"].tobytes())
        vocabulary = vocabulary if isinstance(vocabulary, str) else "\n".join(vocabulary)
        pretrained = str(arrays["pretrained"]) if version == _OF_PIECES else ""
        importance, weights = arrays["importance"], arrays["weights"]
        return Parameters(tuple(categories), tuple(languages), vocabulary, importance, weights, pretrained)


def _is_consistent(parameters: Parameters) -> bool:
    categories, languages, vocabulary, importance, weights, pretrained = parameters
    terms = vocabulary.count("\n") + 1
    return (
        set(map(type, categories + languages)) == {str}
        and all(name and not _UNWRITABLE.search(name) for name in categories)
        and len(set(categories)) == len(categories) >= 2
        and all(isinstance(a, np.ndarray) and a.dtype == "<f2" and np.isfinite(a).all() for a in (importance, weights))
        and importance.shape == (terms,)
        and weights.shape == (terms, len(categories) + bool(pretrained))
    )
