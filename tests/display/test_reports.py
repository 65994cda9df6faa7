import base64
import re
from io import BytesIO

import pytest
from PIL import Image

from zoo.corpora import Sentence
from zoo.display.confusion import plot_confusion
from zoo.display.curves import plot_curves
from zoo.display.page import render_image
from zoo.display.scores import score_tables
from zoo.reports.report import Report
from zoo.scoring import score

MARKUP = r"<i>$\nope$"  # HTML, and a formula that matplotlib cannot draw
CURVES = {"loss": [2.0, 1.0], "dev": [40.0, 50.0], "seconds": [1.0, 2.0]}


@pytest.fixture
def scores():
    tree = {"heads": [2, 0], "deprels": ["nsubj", "root"], "ner": ["B-PER", "O"]}
    gold, predicted = (
        Sentence(["Ada", "ran"], upos=[tag, "VERB"], **tree) for tag in (MARKUP, "X")
    )
    return score([gold], [predicted], ["upos", *tree])


def test_summary_has_one_row_per_column(scores):
    (table,) = score_tables(scores)
    assert [row[:3] for row in table.rows] == [
        ["upos", "accuracy", 50],
        ["heads", "UAS", 100],
        ["deprels", "LAS", 100],
        ["ner", "F1", 100],
    ]
    assert "OOV" not in table.headers


def test_detail_adds_a_table_for_each_breakdown(scores):
    _, tags, *others = score_tables(scores, detail=True)
    assert ["VERB", 100, 100, 100, 1] in tags.rows
    assert [table.headers[0] for table in others] == ["Arc length", "Relation", "Type"]


def test_scores_from_raw_text_need_few_keys():
    result = {"metric": "f1", "score": 75.0, "precision": 60.0, "recall": 100.0, "f1": 75.0}
    (table,) = score_tables({"tokens": result}, detail=True)
    assert table.headers == ["Column", "Metric", "Score", "Precision", "Recall"]
    assert table.rows == [["tokens", "F1", 75, 60, 100]]


def test_curves_are_plotted_by_epoch():
    figure = plot_curves({MARKUP: CURVES, "_other": CURVES})
    loss, dev = (axes.lines[0].get_xydata().tolist() for axes in figure.axes)
    assert (loss, dev) == ([[1, 2], [2, 1]], [[1, 40], [2, 50]])
    assert [text.get_text() for text in figure.legends[0].get_texts()] == [MARKUP, "_other"]
    data = re.search(r'base64,(.*)"', render_image(figure, "Curves"))[1]
    assert Image.open(BytesIO(base64.b64decode(data))).format == "PNG"


def test_confusion_has_gold_in_rows():
    (axes,) = plot_confusion({"A": {"A": 5, "B": 2}}).axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["A", "B"]
    assert {text.get_position(): text.get_text() for text in axes.texts} == {
        (0, 0): "5",
        (1, 0): "2",
    }


def test_confusion_title_reports_omitted_labels():
    (axes,) = plot_confusion({str(count): {str(count): count} for count in range(1, 31)}).axes
    assert "20 of 30" in axes.get_title("left")
    assert axes.get_yticklabels()[0].get_text() == "30"


def test_report_without_test_split_renders(scores):
    report = Report(
        type="gru",
        corpus=MARKUP,
        seed=1,
        options={"units": 200},
        vectors={"name": MARKUP},
        coverage={"train": 91.5},
        n_words={"train": 10},
        versions={"zoo": "1"},
        dev_is_held_out=True,
        parameters=1000,
        curves=CURVES,
        best_epoch=2,
        training_seconds=2.0,
        words_per_second=100.0,
        scores={"dev": scores},
    )
    assert repr(report).startswith(
        f"<Report of gru on {MARKUP}, seed 1; dev: upos accuracy 50.00, "
    )
    html = report._repr_html_()
    assert html.count("<img") == 2 and "<i>" not in html
    assert all(text in html for text in ("50.00", "units", "91.50", "held out"))
