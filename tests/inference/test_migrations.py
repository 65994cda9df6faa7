"""Models of format 1, against what that release predicted."""

import json
import shutil
from pathlib import Path

import pytest

import zoo
from zoo.inference.migrations import migrate_format_1
from zoo.tasks import LemmatizationTask

MODELS = Path(__file__).parents[1] / "formats/1/models"


@pytest.mark.parametrize("name", sorted(path.name for path in MODELS.iterdir()))
def test_predictions_are_unchanged_before_and_after_a_copy_to_format_2(name, sample, tmp_path):
    expected = list(zoo.read(MODELS.parent / f"predictions/{name}.jsonl", format="jsonl"))
    for predictor in zoo.load(MODELS / name), zoo.chain(MODELS / name, out=tmp_path / "copy"):
        if name == "tokenizer":
            actual = predictor(" ".join(sentence.text for sentence in sample.test[:3]))
        else:
            actual = predictor.predict([sentence.tokens for sentence in expected])
        assert [each.tokens for each in actual] == [each.tokens for each in expected]
        for column in predictor.columns:
            assert [getattr(s, column) for s in actual] == [getattr(s, column) for s in expected]
    assert "known_words" not in (tmp_path / "copy/1/config.json").read_text("utf-8")


def test_oov_scores_are_those_of_the_saved_report(sample):
    expected = zoo.Report.load(MODELS / "bilstm/report.json")["scores"]["dev"]["upos"]
    actual = zoo.load(MODELS / "bilstm").evaluate(sample.dev[:8])["upos"]
    assert actual["unseen_accuracy"] == expected["unseen_accuracy"]


def test_saved_lemma_rules_never_give_another_words_text():
    saved = json.loads((MODELS / "gru/config.json").read_bytes())
    rules = {
        "address": "keep\t0\t\t0\tLeigh@ECT",
        "number": "lower\t2\t1\t0\t",
        "irregular": "lower\t0\t\t4\tgo",
        "plural": "lower\t0\t\t3\ty",
    }
    saved["known_words"] += ["went", "go", "Bill", "kim@example.com"]
    saved["features"]["vocabularies"]["word_ids"] += ["went", "kim@example.com"]
    exceptions = {"Billy": "BillyDorsey@ENRON", "mice": "mouse"}
    saved["tasks"][0] |= {"labels": [*rules.values()], "exceptions": exceptions}
    migrated = migrate_format_1(saved)
    assert "@" not in json.dumps(migrated)

    fields = migrated["tasks"][0]
    del fields["kind"]
    assert fields["exceptions"] == {"mice": "mouse"}
    lemmatize_word = LemmatizationTask(**fields)._lemmatize_word
    for word, rule, expected in [
        ("Kim", "address", "Kim"),
        ("5,000", "number", "5,000"),
        ("Went", "irregular", "go"),
        ("Zorp", "irregular", "Zorp"),
        ("ponies", "plural", "pony"),
        ("mice", "plural", "mouse"),
    ]:
        assert lemmatize_word(word, [*rules].index(rule)) == expected


def test_model_files_may_be_symlinks_as_in_a_hub_cache(tmp_path, sample):
    blobs = shutil.copytree(MODELS / "bilstm", tmp_path / "blobs")
    (snapshot := tmp_path / "snapshot").mkdir()
    for path in blobs.iterdir():
        (snapshot / path.name).symlink_to(f"../blobs/{path.name}")
    assert zoo.load(snapshot).predict(sample.dev) == zoo.load(blobs).predict(sample.dev)
    assert zoo.load_keras(snapshot).predict(sample.dev) == zoo.load(blobs).predict(sample.dev)
