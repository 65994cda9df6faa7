import json
import os
from pathlib import Path

import pytest

import zoo
from zoo.reports.compact import compact_report, get_sentence_counts

ALL_COLUMNS = ("lemmas", "upos", "xpos", "feats", "heads", "deprels")


@pytest.mark.parametrize("columns", [("upos",), ("ner",), ALL_COLUMNS])
def test_primary_column_keeps_sentence_counts(make_report, columns):
    full = make_report(columns=columns)
    compact = json.loads(json.dumps(compact_report(full)))
    for split in "dev", "test":
        for column in columns:
            before, after = full["scores"][split][column], compact["scores"][split][column]
            assert after["score"] == pytest.approx(before["score"], abs=1e-4)
            if column == columns[-1]:
                assert get_sentence_counts(after).tolist() == list(before["sentences"].values())
            else:
                assert get_sentence_counts(after) is None


def test_packed_counts_of_format_1_reproduce_the_score():
    report = zoo.Report.load(Path(__file__).parents[1] / "formats/reports-1/crf-seed1.json")
    result = report["scores"]["test"]["ner"]
    assert "packed_sentences" in result
    correct, predicted, gold = get_sentence_counts(result).sum(axis=1)
    assert 200 * correct / (predicted + gold) == pytest.approx(result["f1"], abs=1e-4)


def test_settings_are_not_rounded(make_report):
    assert compact_report(make_report(options={"decay": 1e-7}))["options"] == {"decay": 1e-7}


@pytest.mark.skipif("ZOO_DATA" not in os.environ, reason="needs the corpora")
@pytest.mark.parametrize(
    "name, columns, limit",
    [
        ("ud-english-ewt", ("xpos",), 60_000),
        ("conll2003", ("ner",), 60_000),
        ("ud-english-ewt", ALL_COLUMNS, 70_000),
    ],
)
def test_report_size_on_real_corpora(make_report, tmp_path, name, columns, limit):
    report = make_report(error_rate=0.05, columns=columns, corpus=zoo.load_corpus(name))
    compact_report(report).save(tmp_path / "report.json")
    assert (tmp_path / "report.json").stat().st_size < limit
