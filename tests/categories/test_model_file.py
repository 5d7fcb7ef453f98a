import io
import pickle

import numpy as np
import pytest

from crawl_ops.categories.model import Model, Sample
from crawl_ops.categories.model_file import Parameters
from crawl_ops.errors import InputError

WEIGHTS = np.array([[9, -9], [-9, 9]], np.float16)
MODEL = Model(Parameters(("007", "café"), ("en",), "spy\ntea", np.ones(2, np.float16), WEIGHTS))
DATA = MODEL.to_bytes()


def altered(**arrays):
    out = io.BytesIO()
    np.savez(out, **{**np.load(io.BytesIO(DATA)), **arrays})
    return out.getvalue()


def test_a_model_survives_saving():
    loaded, samples = Model.from_bytes(DATA), [Sample("", "a cup of tea"), Sample("", "a spy in town")]
    assert [verdict.category for verdict in loaded.classify(samples)] == ["café", "007"]
    assert loaded.classify(samples) == MODEL.classify(samples)
    assert loaded.to_bytes() == Model.from_bytes(altered()).to_bytes() == DATA


NOT_MODELS = {
    "empty": b"",
    "text": b"label,text\n",
    "cut short": DATA[:-40],
    "corrupt": DATA[:60] + bytes(20) + DATA[80:],
    "a pickle": pickle.dumps(WEIGHTS),
    "a pickle inside": altered(weights=WEIGHTS.astype(object)),
    "wrong shape": altered(weights=WEIGHTS[:1]),
    "not finite": altered(weights=WEIGHTS * np.float16("nan")),
    "a name that cannot be stored": altered(names=np.frombuffer(b'[["a", "\\ud800"], [], ["spy", "tea"]]', np.uint8)),
    "an empty name": altered(names=np.frombuffer(b'[["a", ""], [], ["spy", "tea"]]', np.uint8)),
    "names that are not text": altered(names=np.frombuffer(b'[[1, 2], [], ["spy", "tea"]]', np.uint8)),
}


@pytest.mark.parametrize("kind", NOT_MODELS)
def test_what_is_not_a_model_is_refused(kind):
    with pytest.raises(InputError, match="not a model"):
        Model.from_bytes(NOT_MODELS[kind])


def test_a_newer_format_is_named():
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        Model.from_bytes(altered(version=np.array(99)))
