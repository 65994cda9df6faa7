import json
import random
import subprocess
import sysconfig
from dataclasses import replace
from itertools import compress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from seqeval import metrics as seqeval
from sklearn import metrics as sklearn

from zoo.corpora import COLUMNS, Sentence
from zoo.errors import ZooError
from zoo.scoring import Scorer, headline, score
from zoo.scoring.keys import UNIVERSAL_FEATURES

SPAN_TAGS = ["O", "O", "B-PER", "I-PER", "B-work-of-art", "I-work-of-art"]
FEATURES = sorted([*UNIVERSAL_FEATURES, "Typo", "Style", "ExtPos", "NumForm", "Number[psor]"])
LABELS = {
    "lemmas": ["secret", "hidden"],
    "upos": ["NOUN", "VERB", "PUNCT"],
    "xpos": ["NN", "PRP$", "-LRB-", ",", "``"],
    "feats": ["_"] * 30 + [f"{name}=X" for name in FEATURES] + ["Case=X|Typo=X", "Typo=X|Case=X"],
    "deprels": ["nsubj", "nsubj:pass", "obl", "obl:tmod", "punct"],
    "chunks": SPAN_TAGS,
    "ner": SPAN_TAGS,
}


def annotate_randomly(tokens, rng):
    order = rng.sample(range(1, len(tokens) + 1), len(tokens))
    heads = {word: rng.choice(order[:n] or [0]) for n, word in enumerate(order)}
    columns = {name: rng.choices(labels, k=len(tokens)) for name, labels in LABELS.items()}
    return Sentence(tokens, heads=[heads[word] for word in sorted(heads)], **columns)


@pytest.fixture(scope="module")
def pair():
    rng = random.Random(0)
    texts = [rng.choices(["secret", "hidden"], k=rng.randint(1, 12)) for _ in range(300)]
    gold, predicted = ([annotate_randomly(tokens, rng) for tokens in texts] for _ in range(2))
    gold[0].xpos[0], predicted[1].xpos[0] = "ONLY-GOLD", "ONLY-PREDICTED"
    return gold, predicted


def flatten_column(sentences, column):
    return [value for sentence in sentences for value in getattr(sentence, column)]


def assert_rows_equal(rows, report):
    assert rows.keys() == {name for name in report if not name.endswith(("avg", "accuracy"))}
    for name, row in rows.items():
        expected = [100 * report[name][key] for key in ("precision", "recall", "f1-score")]
        assert list(row.values()) == pytest.approx([*expected, report[name]["support"]])


@pytest.mark.parametrize(
    ("column", "punctuation"),
    [("upos", {"PUNCT"}), ("xpos", {"-LRB-", ",", "``"}), ("feats", set()), ("deprels", {"punct"})],
)
def test_tags_equal_scikit_learn(pair, column, punctuation):
    result = score(*pair, [column], known_words={"secret"})[column]
    gold, predicted = (flatten_column(sentences, column) for sentences in pair)
    report = sklearn.classification_report(gold, predicted, output_dict=True, zero_division=0)
    labels = list(result["labels"])
    words = [label for label in labels if label not in punctuation]
    is_oov = [word != "secret" for word in flatten_column(pair[0], "tokens")]
    expected = {
        "accuracy": report["accuracy"],
        "unseen_accuracy": sklearn.accuracy_score(gold, predicted, sample_weight=is_oov),
        "macro_f1": report["macro avg"]["f1-score"],
        "macro_f1_no_punctuation": sklearn.f1_score(gold, predicted, labels=words, average="macro"),
    }
    assert {name: result[name] / 100 for name in expected} == pytest.approx(expected)
    assert_rows_equal(result["labels"], report)
    confusion = [[result["confusion"].get(a, {}).get(b, 0) for b in labels] for a in labels]
    assert confusion == sklearn.confusion_matrix(gold, predicted, labels=labels).tolist()


tag_pairs = st.tuples(st.sampled_from(SPAN_TAGS), st.sampled_from(SPAN_TAGS))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(tag_pairs, min_size=1, max_size=8), max_size=6))
def test_spans_equal_seqeval(rows):
    rows = [[("B-PER", "O")], *rows]  # seqeval cannot report on no spans at all
    tags = [[[pair[side] for pair in row] for row in rows] for side in (0, 1)]
    gold, predicted = ([Sentence(row, ner=row) for row in side] for side in tags)
    result = score(gold, predicted, ["ner"])["ner"]
    report = seqeval.classification_report(*tags, output_dict=True, zero_division=0)
    assert_rows_equal(result["types"], report)
    actual = [result[name] / 100 for name in ("precision", "recall", "score", "accuracy")]
    expected = [report["micro avg"][name] for name in ("precision", "recall", "f1-score")]
    assert actual == pytest.approx([*expected, seqeval.accuracy_score(*tags)])


def test_counts_equal_the_official_scorer(pair, tmp_path):
    metrics = {"Lemmas": "lemmas", "UPOS": "upos", "XPOS": "xpos", "UFeats": "feats"}
    metrics |= {"UAS": "heads", "LAS": "deprels"}
    paths = [tmp_path / "gold.conllu", tmp_path / "predicted.conllu"]
    for path, sentences in zip(paths, pair, strict=True):
        with path.open("w") as file:
            for sentence in sentences:
                columns = [getattr(sentence, name) for name in ("tokens", *metrics.values())]
                for number, row in enumerate(zip(*columns, strict=True), 1):
                    print(number, *row, "_", "_", sep="\t", file=file)
                print(file=file)
    command = [Path(sysconfig.get_path("scripts"), "udeval"), "--counts", *paths]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = {name.strip(): cells for name, *cells in (row.split("|") for row in table.split("\n"))}
    scores = score(*pair, metrics.values())
    for metric, column in metrics.items():
        correct, gold = map(int, rows[metric][:2])
        assert scores[column]["score"] == pytest.approx(100 * correct / gold), metric


def test_attachment_breakdowns():
    tokens = list("abcdefgh.")
    gold = Sentence(tokens, heads=[0] + [1] * 8, deprels=["root", *["obl:tmod"] * 7, "punct"])
    predicted = Sentence(
        tokens, heads=[0, 1, 2, 1, 1, 1, 2, 1, 2], deprels=["root", "obj", *["obl"] * 6, "punct"]
    )
    heads, deprels = score([gold], [predicted], ["heads", "deprels"]).values()
    assert (heads["uas"], heads["uas_no_punctuation"]) == pytest.approx((600 / 9, 600 / 8))
    assert (deprels["las"], deprels["las_no_punctuation"]) == pytest.approx((500 / 9, 500 / 8))
    by_length = {name: tuple(row.values()) for name, row in heads["arc_lengths"].items()}
    assert by_length == {
        "root": (100, 1),
        "1": (100, 1),
        "2": (0, 1),
        "3-6": (75, 4),
        "7+": (50, 2),
    }
    assert deprels["relations"]["obl"] == pytest.approx(
        {"precision": 400 / 6, "recall": 400 / 7, "f1": 800 / 13, "support": 7}
    )
    words_alone = replace(gold, deprels=None)
    assert score([words_alone], [predicted], ["heads"])["heads"]["uas_no_punctuation"] == 75


def test_results_are_json_without_corpus_text_and_match_sentence_counts(pair):
    scores = score(*pair, COLUMNS, known_words={"secret"})
    text = json.dumps(scores, allow_nan=False)
    assert json.loads(text) == scores
    assert "secret" not in text
    for result in scores.values():
        correct, predicted, gold = result["sentences"].values()
        assert len(correct) == len(predicted) == len(gold) == len(pair[0])
        expected = 200 * sum(correct) / (sum(predicted) + sum(gold))
        assert result["score"] == result[result["metric"]] == pytest.approx(expected)


def test_chunked_scoring_equals_single_call(pair):
    gold, predicted = pair
    scorer = Scorer(COLUMNS)
    scorer.add(gold[:100], predicted[:100])
    early = scorer.result()
    scorer.add(gold[100:], predicted[100:])
    assert scorer.result() == score(gold, predicted, COLUMNS)
    assert early == score(gold[:100], predicted[:100], COLUMNS)
    assert early["upos"]["unseen_accuracy"] is None


def test_sentence_without_gold_column_is_masked():
    gold = [Sentence(["a"], upos=["X"]), Sentence(["b"])]
    predicted = [Sentence([word], upos=["X"], ner=["O"]) for word in "ab"]
    scores = score(gold, predicted, ["upos", "ner"])
    assert list(scores) == ["upos"]
    assert scores["upos"]["sentences"] == {"correct": [1], "predicted": [1], "gold": [1]}


@pytest.mark.parametrize("column", ["lemmas", "upos", "xpos", "deprels"])
def test_missing_labels_score_as_if_their_words_were_removed(pair, column):
    rng = random.Random(1)
    partial_gold, filtered = [], ([], [])
    for sentences in zip(*pair, strict=True):
        mask = [rng.random() < 0.6 for _ in sentences[0].tokens]
        labels = zip(getattr(sentences[0], column), mask, strict=True)
        partial_gold.append(replace(sentences[0], **{column: [v if m else "_" for v, m in labels]}))
        for sentence, results in zip(sentences, filtered, strict=True):
            names = ("tokens", column)
            results.append(
                Sentence(**{n: list(compress(getattr(sentence, n), mask)) for n in names})
            )
    expected = score(*filtered, [column], known_words={"secret"})
    assert score(partial_gold, pair[1], [column], known_words={"secret"}) == expected


def test_missing_heads_and_relations_count_in_no_attachment_score():
    gold = Sentence(list("abcd"), heads=[0, None, 1, 1], deprels=["root", "obj", "_", "obl"])
    predicted = Sentence(list("abcd"), heads=[0, 1, 1, 3], deprels=["root", "obj", "obj", "obl"])
    heads, deprels = score([gold], [predicted], ["heads", "deprels"]).values()
    assert heads["uas"] == heads["uas_no_punctuation"] == pytest.approx(200 / 3)
    assert [row["support"] for row in heads["arc_lengths"].values()] == [1, 0, 1, 1, 0]
    assert deprels["las"] == deprels["las_no_punctuation"] == 50
    assert list(deprels["relations"]) == ["obl", "root"]


@pytest.mark.parametrize(
    ("gold_tags", "predicted_tags", "expected_counts"),
    [
        ("_ _ O", "B-X I-X O", [0, 0, 0]),
        ("_ O O", "B-X I-X O", [0, 1, 0]),
        ("B-X _ O", "B-X I-X O", [1, 1, 1]),
        ("O O O", "O B-X O", [0, 1, 0]),
    ],
)
def test_spans_are_judged_on_labelled_words(gold_tags, predicted_tags, expected_counts):
    gold, predicted = (Sentence(list("abc"), ner=t.split()) for t in (gold_tags, predicted_tags))
    counts = score([gold], [predicted], ["ner"])["ner"]["sentences"]
    assert list(map(sum, counts.values())) == expected_counts


def test_length_mismatches_are_rejected():
    gold = [Sentence(["a", "b"], upos=["X", "X"], origin=("dev.conllu", 7))]
    with pytest.raises(ZooError, match="1 gold sentences, but 0"):
        score(gold, [], ["upos"])
    with pytest.raises(ZooError, match=r"dev\.conllu, line 7: 2 gold upos, but 0"):
        score(gold, [Sentence(["a", "b"])], ["upos"])
    with pytest.raises(ZooError, match="Did you mean 'upos'"):
        score(gold, gold, ["upso"])
    with pytest.raises(ZooError, match="Nothing to score"):
        headline(score(gold, gold, ["ner"]))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"upos": 90, "ner": 70}, 80),
        ({"upos": 90, "xpos": 90, "deprels": 60}, 80),
        ({"heads": 70}, 70),
        ({"heads": 70, "deprels": 60}, 60),
        ({"upos": 100, "lemmas": 80, "heads": 70}, 80),
        ({"upos": 100, "lemmas": 80, "heads": 70, "deprels": 60}, 75),
    ],
)
def test_headline_weights_tree_as_half(values, expected):
    assert headline({column: {"score": value} for column, value in values.items()}) == expected
