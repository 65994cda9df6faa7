import gzip
import random
import tracemalloc
import unicodedata
from contextlib import ExitStack
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import zoo
from zoo import Sentence
from zoo.cli.app import app
from zoo.corpora.sentence import Token
from zoo.inference.presets import get_presets_directory
from zoo.training.distillation import labelling, shards
from zoo.training.distillation.exclusion import HeldOutIndex
from zoo.training.distillation.labelling import add_teacher_columns, label_text, read_text
from zoo.training.distillation.shards import Shards, sample_corpus
from zoo.training.distillation.student import StudentSettings, choose_columns, count_student_epochs
from zoo.training.distillation.teachers import load_teacher

NO_SENTENCES = HeldOutIndex([])
TINY = {"epochs": 2, "units": 8, "width": 16, "word_width": 8}


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch, tmp_path):
    monkeypatch.setenv("ZOO_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(labelling, "CHUNK_WORDS", 100)
    monkeypatch.setattr(shards, "SHARD_WORDS", 500)


@pytest.fixture
def predicted_sentences(monkeypatch):
    """The sentences that any model has been asked to label."""
    sentences, stream = [], zoo.Predictor.stream

    def record_sentences(self, inputs):
        inputs = list(inputs)
        sentences.extend(inputs if self.columns else ())
        return stream(self, inputs)

    monkeypatch.setattr(zoo.Predictor, "stream", record_sentences)
    return sentences


def load_teachers(*names):
    return [load_teacher(name, 1, ExitStack()) for name in names]


def create_settings(type, **options):
    return StudentSettings(type, options, None, 1, False)


def split(text):
    return Sentence(text.split())


def get_tokens(sentences):
    return [sentence.tokens for sentence in sentences]


@pytest.mark.parametrize(
    "text, is_excluded",
    [
        ("I do n't like the well - known café -LRB- yet -RRB- , said the old man from Rome", True),
        ("i don’t like the well-known CAFÉ (yet), said the old man from Rome.", True),
        (unicodedata.normalize("NFD", "I don't like the well-known café"), True),
        ("said the old man from Rome", True),
        ("Well . The results arrived today . Good news", True),
        ("( yet ) , said the old man from Rome", True),
        ("Nobody would like the well-known café yet , said the old man from Rome", True),
        ("Thanks !", True),
        ("Vengo del mar", True),
        ("* * *", True),
        ("Thanks for the fish", False),
        ("the old man", False),
        ("The results arrived yesterday", False),
        ("---", False),
    ],
)
def test_held_out_sentences_match_in_any_tokenization(text, is_excluded):
    held_out = [
        split("I do n't like the well - known café ( yet ) , said the old man from Rome ."),
        split("The results arrived today ."),
        split("Thanks ."),
        split("***"),
        Sentence(["Vengo", "de", "el", "mar"], multiword_tokens=[Token("del", 1, 3)]),
    ]
    assert (split(text) in HeldOutIndex(held_out)) == is_excluded


def test_randomly_retokenized_sentences_are_excluded(sample):
    index, generator = HeldOutIndex(sample.dev), random.Random(0)
    for sentence in sample.dev:
        characters = "".join(sentence.tokens)
        assert split("".join(c + " " * (generator.random() < 0.2) for c in characters)) in index
    assert sum(sentence in index for sentence in sample.train) <= 3


def test_raw_text_is_tokenized_and_tokenized_text_is_not(tmp_path):
    teachers = load_teachers(get_presets_directory() / "en-pos")  # It has no tokenizer.
    text = "I don't know. Ask New-York.\n"
    (tmp_path / "raw.txt").write_text(text)
    (tmp_path / "split.words.gz").write_bytes(gzip.compress(text.encode()))
    zoo.write([Sentence(["don't", "a b"], upos=["X", "X"])], tmp_path / "gold.conllu")

    def read_tokens(source, **options):
        return get_tokens(read_text([source], teachers, None, options))

    assert read_tokens(tmp_path / "raw.txt")[0] == ["I", "do", "n't", "know", "."]
    assert read_tokens(tmp_path / "raw.txt", format="words") == [text.split()]
    assert read_tokens(tmp_path / "split.words.gz") == [text.split()]
    assert read_tokens(tmp_path / "gold.conllu") == [["don't", "a b"]]
    assert read_tokens(["don't", "go."]) == [["don't", "go."]]


def test_word_limit_applies_to_each_path(tmp_path):
    (tmp_path / "a.txt").write_text("a b\n" * 10)
    paths = [tmp_path / "a.txt"] * 2
    assert len(list(read_text(paths, load_teachers("en-pos"), 4, {"format": "words"}))) == 4


def test_shards_hold_every_teachers_labels_once(sample):
    overlong = Sentence(["word"] * 201)
    sentences = [*sample.train[:150], *sample.dev, overlong]
    text = label_text(sentences, load_teachers("en-pos", "en-ner"), HeldOutIndex(sample.dev))
    assert (text.excluded_sentence_count, text.overlong_sentence_count) == (len(sample.dev), 1)
    all_shards = list(Shards(text, ["upos", "ner"]))
    sizes = [sum(map(len, shard)) for shard in all_shards]
    assert len(sizes) == 3
    assert max(sizes) - min(sizes) < 200

    def sort_labels(sentences):
        return sorted((each.tokens, each.upos, each.ner, each.heads) for each in sentences)

    words = get_tokens(sample.train[:150])
    expected = zoo.load("en-ner").predict(zoo.load("en-pos").predict(words))
    assert sort_labels(each for shard in all_shards for each in shard) == sort_labels(expected)


def test_labelling_resumes_from_the_cache(sample, predicted_sentences):
    def interrupt():
        yield from sample.train[:100]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        label_text(interrupt(), load_teachers("en-pos"), NO_SENTENCES)
    assert 80 < len(predicted_sentences) <= 100
    text = label_text(sample.train, load_teachers("en-pos"), NO_SENTENCES)
    assert get_tokens(predicted_sentences) == get_tokens(sample.train)

    predicted_sentences.clear()
    text.chunks[0][0].write_bytes(text.chunks[0][0].read_bytes()[:-20])
    assert label_text(sample.train, load_teachers("en-pos"), NO_SENTENCES) == text
    assert 0 < len(predicted_sentences) < 20  # Only the truncated chunk.


def test_cache_is_specific_to_the_teachers_contents(sample, tmp_path):
    def label_with(preset):
        zoo.chain(preset, out=tmp_path / "teacher", overwrite=True)
        return label_text(sample.dev, load_teachers(tmp_path / "teacher"), NO_SENTENCES)

    tagged, recognized = label_with("en-pos"), label_with("en-ner")
    assert tagged.checksum != recognized.checksum
    assert Shards(recognized, ["ner"])[0][0].ner is not None


def test_memory_does_not_grow_with_the_text(sample):
    teachers = load_teachers("en-pos")

    def measure_peak_bytes(repeat_count):
        sentences = (split(each.text) for _ in range(repeat_count) for each in sample.train[:50])
        tracemalloc.start()
        for _ in Shards(label_text(sentences, teachers, NO_SENTENCES), ["upos"]):
            pass
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak_bytes

    measure_peak_bytes(4)  # Fills the predictor's own caches.
    assert measure_peak_bytes(24) < 1.5 * measure_peak_bytes(4)


def test_dev_sample_is_not_in_the_training_data(sample):
    text = label_text(sample.train[:60] * 3, load_teachers("en-pos"), NO_SENTENCES)
    corpus, remaining = sample_corpus(Shards(text, ["upos"]), "model-labelled")
    training_tokens = get_tokens([*corpus.train, *(each for shard in remaining for each in shard)])
    assert corpus.dev
    assert not any(sentence.tokens in training_tokens for sentence in corpus.dev)


def test_added_relations_are_masked_where_the_teachers_head_differs():
    gold = Sentence(["She", "reads", "maps"], heads=[2, 0, 1])
    [result] = add_teacher_columns([gold], load_teachers("en-parser"), ["deprels"])
    assert (result.heads, result.deprels) == ([2, 0, 1], ["nsubj", "root", "_"])
    assert gold.deprels is None


def test_single_column_student_learns_its_teachers_column(sample):
    settings, columns = choose_columns(create_settings("gru"), load_teachers("en-ner"), sample)
    assert (settings.options, columns) == ({"target": "ner"}, ["ner"])


def test_default_epochs_cover_every_shard(sample):
    text = labelling.LabelledText([[]] * 1000, word_count=1000 * shards.SHARD_WORDS)
    options = create_settings("joint", base_epochs=1).resolve_options()
    assert count_student_epochs(options, sample, Shards(text, ["upos"])) == 1000


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"teachers": []}, "at least one model"),
        ({"teachers": "en-tokenizer"}, "at least one model"),
        ({"teachers": [3]}, "A teacher is"),
        ({"teachers": ["en-pos", "en-ner"], "type": "gru"}, "joint learns every column"),
        ({"type": "gru", "target": "ner"}, "learns ner, which no teacher predicts"),
        ({"type": "tokenizer"}, "learns no column"),
        ({"text": "This is text, not a path. " * 20}, "text takes paths"),
        ({"text": []}, "no sentence to label"),
        ({"text": ".", "out": "student"}, "would be read as text"),
        ({"out": "."}, "not empty"),
        ({"unit": 3}, "Did you mean 'units'"),
        ({"seed": -1}, "seed must be"),
        ({"vectors": "missing.txt"}, "missing.txt"),
        ({"word_limit": 0}, "word_limit"),
        ({"resume": True}, "same `out`"),
        ({"baseline": "en-pos"}, "needs a corpus"),
        ({"corpus": "sample", "baseline": {"data": {}}}, "other dev or test data"),
    ],
)
def test_invalid_arguments_fail_before_labelling(
    arguments, message, predicted_sentences, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("Dogs bark.")
    with pytest.raises(zoo.ZooError, match=message):
        zoo.distill_model(**{"teachers": "en-pos", "text": "text.txt"} | arguments)
    assert not predicted_sentences


def test_student_never_replaces_its_teacher(tmp_path):
    zoo.chain("en-pos", out=tmp_path / "teacher")
    with pytest.raises(zoo.ZooError, match="input"):
        zoo.distill_model(tmp_path / "teacher", [["a"]], out=tmp_path / "teacher", overwrite=True)


def test_student_without_gold_data_learns_from_the_teacher(sample, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_WORDS", 1500)
    words = get_tokens(sample.train)
    teacher = zoo.load("en-pos")
    run = zoo.distill_model(teacher, words, type="window", epochs=6, verbose=False)
    comparison = run.report["distillation"]
    assert (comparison["has_gold_scores"], comparison["baseline"]) == (False, None)
    assert comparison["teachers"][0]["scores"]["dev"]["upos"] == 100
    assert run.predictor.evaluate(sample.test)["upos"]["accuracy"] > 70


def test_command_compares_student_with_teachers_and_baseline(sample, tmp_path):
    arguments = ["distill", "en-pos", "en-ner", "--text", tmp_path / "text.txt"]
    for name, sentences in replace(sample, train=sample.train[:10]).splits.items():
        path = tmp_path / f"{name}.conllu"
        zoo.write([Sentence(each.tokens, upos=each.upos) for each in sentences], path)
        arguments += [f"--{name}", path]
    paragraphs = [each.text for each in (*sample.train[10:110], *sample.dev, *sample.test)]
    (tmp_path / "text.txt").write_text("\n\n".join(paragraphs), "utf-8")
    arguments += [f"--set={name}={value}" for name, value in TINY.items()]
    arguments += ["--set=layers=1", "--out", tmp_path / "student"]
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)

    student = zoo.load(tmp_path / "student")
    assert student.columns == ("upos", "ner")
    assert student("Don't go.")[0].tokens == ["Do", "n't", "go", "."]
    report = zoo.Report.load(tmp_path / "student/report.json")
    comparison = report["distillation"]
    assert report["extra_data"]
    assert comparison["model_labelled_columns"] == ["ner"]
    assert comparison["text"]["excluded_sentence_count"] >= len(sample.dev) + len(sample.test)
    for model, measurement in [
        (zoo.load("en-pos"), comparison["teachers"][0]),
        (student, comparison["student"]),
    ]:
        expected = model.evaluate(sample.test)["upos"]["score"]
        assert measurement["scores"]["test"] == {"upos": pytest.approx(expected, abs=1e-3)}
        assert f"{expected:.2f}" in result.stdout
        assert measurement["words_per_second"] > 0
    assert comparison["baseline"]["scores"].keys() == {"dev", "test"}
    assert result.stdout.count("gold-only baseline") == 2
    assert not list((tmp_path / "cache/distillation").glob("baseline-*"))
