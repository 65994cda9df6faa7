import random
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

import zoo
from zoo import Sentence
from zoo.scoring import score


def remove_labels(sentences, columns, probability):
    generator = random.Random(0)
    copies = [replace(sentence) for sentence in sentences]
    for sentence in copies:
        for column in columns:
            missing = None if column == "heads" else "_"
            values = getattr(sentence, column)
            setattr(
                sentence,
                column,
                [missing if generator.random() < probability else value for value in values],
            )
    return copies


def create_stub_model(predicted, *columns):
    return SimpleNamespace(columns=columns, predict=lambda sentences: predicted)


@pytest.mark.parametrize(
    "columns", [["upos"], ["feats"], ["lemmas"], ["deprels"], ["heads"], ["heads", "deprels"]]
)
@pytest.mark.parametrize("missing_rate", [0, 0.6])
def test_errors_match_scorer_counts(sample, corrupt_labels, columns, missing_rate):
    predicted = corrupt_labels(sample.train, columns, 0.2, seed=0)
    labelled = remove_labels(sample.train, columns, missing_rate)
    analysis = zoo.analyze_errors(create_stub_model(predicted, *columns), labelled)
    counts = score(labelled, predicted, columns)[columns[-1]]["sentences"]
    expected = [
        gold - correct for gold, correct in zip(counts["gold"], counts["correct"], strict=True)
    ]
    assert [len(errors) for _, errors in analysis.sentences] == expected


def test_span_errors_are_categorized():
    words = list("abcdefghi")
    gold = Sentence(words, ner=["B-A", "I-A", "O", "B-B", "O", "B-C", "O", "O", "B-E"])
    predicted = Sentence(words, ner=["B-A", "O", "O", "B-C", "O", "O", "O", "B-D", "B-E"])
    analysis = zoo.analyze_errors(create_stub_model([predicted], "ner"), [gold])
    confusions = [("A", "A, other ends"), ("B", "C"), ("C", "(none)"), ("(none)", "D")]
    assert analysis.confusions == Counter(confusions)
    assert "[a] A" in repr(analysis)
    [(_, errors)] = analysis.sentences
    categories = ["wrong boundary", "wrong type", "missed", "spurious"]
    assert [error.category for error in errors] == categories
    assert analysis.categories == Counter(categories)


@pytest.mark.parametrize(
    "columns", [["upos"], ["lemmas"], ["ner"], ["heads"], ["heads", "deprels"]]
)
def test_text_false_hides_all_words(corrupt_labels, columns):
    words = [f"secret{number}" for number in range(4)]
    tags = {"upos": list("ABCD"), "deprels": list("abcd"), "ner": ["B-X", "O", "B-Y", "O"]}
    gold = [Sentence(words, lemmas=words, heads=[0, 1, 1, 3], **tags)] * 9
    model = create_stub_model(corrupt_labels(gold, columns, 0.5, seed=0), *columns)
    assert "secret" in repr(zoo.analyze_errors(model, gold))
    analysis = zoo.analyze_errors(model, gold, text=False)
    assert "Predicted" in repr(analysis)
    assert "secret" not in repr(analysis) + analysis._repr_html_()


def test_comparison_appends_error_analysis(experiment, tmp_path):
    gold, predicted = Sentence(["<i>"], upos=["X"]), Sentence(["<i>"], upos=["SYM"])
    errors = zoo.analyze_errors(create_stub_model([predicted], "upos"), [gold])
    assert "&lt;i&gt;" in errors._repr_html_() and "<i>" not in errors._repr_html_()
    zoo.compare(experiment).save(tmp_path / "a.md", errors=errors)
    assert r"| 1 | \<i\> | X | SYM |" in (tmp_path / "a.md").read_text()
    with pytest.raises(zoo.ZooError, match="End its name"):
        zoo.compare(experiment).save(tmp_path / "a.csv", errors=errors)


def test_gold_without_the_column_is_rejected():
    model = create_stub_model([Sentence(["a"], ner=["O"])], "ner")
    with pytest.raises(zoo.ZooError, match="predicts ner, and the gold data has none"):
        zoo.analyze_errors(model, [Sentence(["a"], upos=["X"])])


def test_spans_on_unlabelled_words_are_not_errors():
    gold = Sentence(list("abcd"), ner=["_", "_", "O", "B-A"])
    predicted = Sentence(list("abcd"), ner=["B-A", "I-A", "B-B", "B-A"])
    analysis = zoo.analyze_errors(create_stub_model([predicted], "ner"), [gold])
    assert analysis.confusions == {("(none)", "B"): 1}


def test_confident_disagreements_come_first():
    words = ["unsure", "x", "certain", "x", "likely", "long"]
    gold = Sentence(words, ner=["B-A", "O", "B-A", "O", "B-A", "O"])
    predicted = Sentence(
        words,
        ner=["B-B", "O", "O", "O", "B-A", "I-A"],
        confidences={"ner": [0.4, 1, 0.999, 1, 1, 0.8]},
    )
    analysis = zoo.analyze_errors(create_stub_model([predicted], "ner"), [gold])
    ranked = [(error.text, error.confidence) for _, error in analysis.confident_errors]
    assert ranked == [("certain", 0.999), ("likely", 0.8), ("unsure", 0.4)]
    text = repr(analysis)
    assert text.index("[certain]") < text.index("[unsure]") < text.index("Fraction")


def test_calibration_is_reported_and_plotted(tmp_path):
    gold = Sentence(list("ab"), ner=["B-A", "O"])
    predicted = Sentence(list("ab"), ner=["B-A", "B-A"], confidences={"ner": [0.9, 0.3]})
    analysis = zoo.analyze_errors(create_stub_model([predicted], "ner"), [gold], text=False)
    assert "(ECE) of the 2 predicted spans: 0.200" in repr(analysis)
    [axes] = analysis.plot_reliability().figure.axes
    assert axes.lines[0].get_xydata().tolist() == [[0.3, 0], [0.9, 1]]
    analysis.save(tmp_path / "errors.html")
    assert 'alt="reliability"' in (tmp_path / "errors.html").read_text("utf-8")
    with pytest.raises(zoo.ZooError, match="No prediction of ner has a confidence"):
        zoo.analyze_errors(create_stub_model([gold], "ner"), [gold]).plot_reliability()


@pytest.mark.parametrize("is_path", [True, False])
def test_save_rejects_the_gold_file(experiment, tmp_path, monkeypatch, is_path):
    monkeypatch.chdir(tmp_path)
    path, contents = tmp_path / "gold.md", "1\tHi\t_\tINTJ\t_\t_\t_\t_\t_\t_\n\n"
    path.write_text(contents)
    model = create_stub_model([Sentence(["Hi"], upos=["X"])], "upos")
    errors = zoo.analyze_errors(model, "gold.md" if is_path else zoo.read("gold.md"))
    monkeypatch.chdir(experiment)
    with pytest.raises(zoo.ZooError, match="is also the input"):
        errors.save(path)
    with pytest.raises(zoo.ZooError, match="is also the input"):
        zoo.compare(experiment).save(path, errors=errors)
    assert path.read_text() == contents
