import json
import random

import pytest

from crawl_ops.categories.model import Model, Sample
from crawl_ops.cli.train import run_train
from crawl_ops.errors import InputError
from crawl_ops.jobs.train import train_from

BIRDS = ["heron", "wader", "feather", "nest", "beak", "wing", "flock", "plumage", "egg", "curlew"]
TIDES = ["ebb", "flood", "moon", "neap", "current", "estuary", "harbour", "gauge", "surge", "bore"]


def rows(label, words, count=10):
    picks = (random.Random(f"{label}{n}").sample(words, 4) for n in range(count))
    sentence = "This is what they have written about the {} and the {}, with some of the {} in their {}."
    return [{"label": label, "text": sentence.format(*pick)} for pick in picks]


@pytest.fixture
def saved(tmp_path):
    def save(examples):
        (tmp_path / "examples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in examples))
        return tmp_path / "examples.jsonl"

    return save


def categories(model, *texts):
    return [verdict.category for verdict in model.classify([Sample("", text) for text in texts])]


def test_the_command_writes_a_model_and_prints_its_measure(saved, tmp_path, capsys):
    examples = saved([*rows("007", BIRDS), {"label": "tides"}, *rows("tides", TIDES, 8), *rows("Tides", TIDES, 1)])
    run_train(examples, tmp_path / "model")
    out, err = capsys.readouterr()
    assert "Held-out accuracy: 1.000" in out
    assert [line.split() for line in out.splitlines()[-3:]] == [
        ["007", "tides", "unknown", "examples"],
        ["007", "10", "0", "0", "10"],
        ["tides", "0", "9", "0", "9"],
    ]
    assert "line 11: no text or html" in err
    assert "line 20: 'Tides' is read as 'tides'" in err
    assert {file.name for file in tmp_path.iterdir()} == {"examples.jsonl", "model"}
    model = Model.from_bytes((tmp_path / "model").read_bytes())
    assert categories(model, "a heron on its nest", "the moon and the ebb", "zob kif mup") == [
        *model.categories,
        "unknown",
    ]
    assert model.parameters.languages == ("en",)
    assert model.to_bytes() == train_from(examples, print).model.to_bytes()


def test_html_is_read_as_a_crawl_reads_it(saved):
    examples = [
        {
            "label": row["label"],
            "html": f"<meta charset=koi8-r><title>café</title><script>code</script><p>{row['text']}",
        }
        for row in rows("birds", BIRDS) + rows("tides", TIDES)
    ]
    vocabulary = set(train_from(saved(examples), pytest.fail).model.parameters.vocabulary.split())
    assert vocabulary >= {"café", "heron"}
    assert not vocabulary & {"code", "script", "title"}


def test_chinese(saved):
    texts = {
        "体育": ["足球比赛今天结束了", "球队赢得了足球冠军", "篮球比赛的冠军球队", "教练带领球队参加比赛"],
        "美食": ["这家餐厅的面条很好吃", "饺子和面条的做法", "餐厅的厨师会做饺子", "好吃的米饭做法简单"],
    }
    examples = [{"label": label, "text": text} for label in texts for text in texts[label]]
    model = train_from(saved(examples), pytest.fail).model
    assert categories(model, "明天的足球比赛", "厨师做的面条好吃") == ["体育", "美食"]


def test_accuracy_is_measured_on_what_was_not_learnt_even_with_copies(saved):
    noise = [{"label": n % 2, "text": " ".join(f"{letter}{n}" for letter in "abcdefgh")} for n in range(20)]
    trained = train_from(saved(noise * 3), pytest.fail)
    assert (trained.accuracy, trained.counts) == (0, {"0": 30, "1": 30})
    assert categories(trained.model, *(row["text"] for row in noise)) == ["0", "1"] * 10


def test_a_scarce_label_is_kept_with_a_warning(saved):
    told = []
    trained = train_from(
        saved(rows("birds", BIRDS) + rows("tides", TIDES) + rows("misc", list("wxyz"), 1)), told.append
    )
    assert trained.counts == {"birds": 10, "misc": 1, "tides": 10}
    assert told == ["Some labels have too few examples to be learnt well: 'misc' has 1"]


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        (rows("birds", BIRDS), "only one label, 'birds'"),
        (rows("birds", BIRDS) + rows("tides", TIDES, 2), "too few examples.*'tides' has 2"),
        ([{"label": n % 2, "text": "..."} for n in range(10)], "none that can be used"),
        ([{"label": n, "text": "some text"} for n in range(300)], "300 labels"),
    ],
)
def test_a_failed_training_leaves_the_old_model(saved, tmp_path, examples, message):
    (tmp_path / "model").write_text("old")
    with pytest.raises(InputError, match=message):
        run_train(saved(examples), tmp_path / "model")
    assert (tmp_path / "model").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("output", ["missing/model", ".", "examples.jsonl"])
def test_the_output_is_checked_before_the_examples_are_read(saved, tmp_path, output):
    with pytest.raises(InputError, match="cannot write"):
        run_train(saved([]), tmp_path / output)
