import re
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import zoo
from zoo import ZooError
from zoo.corpora.raw_text import join_raw_text
from zoo.features.visible_text import VisibleText
from zoo.inference import tokenizer

IRREGULAR_TEXT = (
    "  “Don’t,” she said.\r\nIt's at https://example.org/a?b=1|2 👩‍👩‍👧!\r\n\r\n\tA\u00a0new\u2028"
    "paragraph # with _ signs\x0cand\x1fcontrols \\n\n"
)


@pytest.fixture(scope="module")
def pipeline():
    return zoo.load("en")


def restore_text(conllu):
    """Return the text that the MISC attributes encode, following the CoNLL-U specification."""
    text, remaining_words = "", 0
    for cells in (line.split("\t") for line in conllu.split("\n") if line[:1].isdigit()):
        if remaining_words:
            remaining_words -= 1
            continue
        first, _, last = cells[0].partition("-")
        remaining_words = int(last) - int(first) + 1 if last else 0
        misc = dict(pair.split("=") for pair in cells[9].split("|") if pair != "_")
        before, after = (
            spaces.replace(r"\s", " ").encode().decode("unicode_escape")
            for spaces in (misc.get("SpacesBefore", ""), misc.get("SpacesAfter", " "))
        )
        text += before + cells[1] + ("" if "SpaceAfter" in misc else after)
    return text


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    text=st.text().filter(lambda text: "\0" not in text)
    | st.text("ab .'\n\r")
    | st.just(IRREGULAR_TEXT)
)
def test_conllu_output_restores_exact_text(pipeline, text):
    document = pipeline(text)
    assert document.text == text
    assert restore_text(document.to_conllu()) == (
        text if VisibleText.from_source(text).text.strip() else ""
    )
    for sentence in document:
        assert [text[start:end] for start, end in sentence.offsets] == sentence.tokens


def test_nul_is_annotated_but_rejected_by_conllu_writer(pipeline):
    document = pipeline("\0")
    assert document.to_dict()["sentences"][0]["tokens"] == ["\0"]
    with pytest.raises(ZooError, match="NUL"):
        document.to_conllu()


def test_output_passes_udvalidate(pipeline, sample, validate):
    validate(
        pipeline(
            IRREGULAR_TEXT
            + "\u200bWe\u200b left \u200b Os\xadlo\u200e. "
            + join_raw_text(sample.test)
        ).to_conllu()
    )


def test_tokens_are_invariant_to_line_wrapping(pipeline, sample):
    text = join_raw_text(sample.test)
    wrapped = re.sub(r"(.{30,}?) ", "\\1\n", text).replace("\n", "\r\n")
    assert [each.tokens for each in pipeline(wrapped)] == [each.tokens for each in pipeline(text)]


def test_by_line_splits_only_at_line_ends(pipeline):
    document = pipeline("It rained. We left.\nA headline\n\nDone.", by_line=True)
    assert [each.text for each in document] == ["It rained. We left.", "A headline", "Done."]


def test_streamed_text_is_invariant_to_chunk_boundaries(pipeline, sample, monkeypatch):
    monkeypatch.setattr(tokenizer, "BLOCK_CHARACTERS", 500)
    text = " " * 1200 + join_raw_text(sample.dev) + "\n" * 1200 + "The end."
    expected = pipeline(text)
    assert restore_text(expected.to_conllu()) == text
    assert all(text[slice(*each.offsets[-1])] == each.tokens[-1] for each in expected)
    actual = zoo.Document(pipeline.stream_text(re.findall("(?s).{1,77}", text)))
    assert actual.to_conllu() == expected.to_conllu()
    assert [each.offsets for each in actual] == [each.offsets for each in expected]


@pytest.mark.parametrize("text", ["word " * 3000, "a" * 50_000, "a1" * 20_000], ids=len)
def test_tokenizer_splits_at_max_sentence_tokens(text):
    document = zoo.load("en-tokenizer")(text)
    assert restore_text(document.to_conllu()) == text
    assert max(len(each.surface_tokens) for each in document) <= tokenizer.MAX_SENTENCE_TOKENS
    assert max(len(word) for each in document for word in each.tokens) <= 10_000


def test_raw_scores_equal_the_official_scorers(pipeline, sample, python, tmp_path):
    gold = sample.train + sample.dev
    zoo.write(gold, tmp_path / "gold.conllu")
    zoo.write(pipeline(join_raw_text(gold)), tmp_path / "predicted.conllu")
    scorer = Path(sys.executable).with_name("udeval")
    table = python(scorer, "-v", tmp_path / "gold.conllu", tmp_path / "predicted.conllu").stdout
    official = {
        row[0].strip(): row[3] for line in table.splitlines() if len(row := line.split("|")) > 3
    }
    scores = pipeline.evaluate(gold, raw=True)
    names = {"feats": "UFeats", "heads": "UAS", "deprels": "LAS", "upos": "UPOS", "xpos": "XPOS"}
    assert scores["words"]["score"] < 100
    for column in scores.keys() - {"ner"}:
        expected = float(official[names.get(column, column.title())])
        assert scores[column]["score"] == pytest.approx(expected, abs=0.006), column


def test_pipeline_directory_is_relocatable(tmp_path):
    original = zoo.chain("en-pos", out=tmp_path / "original")
    directory = shutil.move(tmp_path / "original", tmp_path / "moved")
    assert zoo.load(directory)("Ada wrote. We read.") == original("Ada wrote. We read.")
    assert zoo.load_keras(directory / "2").name == original.annotators[0].config.type


def test_raw_text_without_tokenizer_raises_with_remedy(pipeline):
    with pytest.raises(ZooError, match=r"no tokenizer.*--format words.*zoo chain"):
        zoo.Predictor(pipeline.annotators)("Some text.")


@pytest.mark.slow
def test_tokenizer_trains_without_multiword_tokens():
    words = ["老师", "明天", "在", "公园", "看", "报纸", "。"]
    sentences = [zoo.Sentence(words, space_after=[""] * len(words)) for _ in range(150)]
    corpus = zoo.Corpus("chinese", sentences, sentences[:3])
    model = zoo.build_model("tokenizer", corpus, epochs=2, batch_words=160, learning_rate=0.01)
    document = zoo.train(model, corpus, verbose=False).predictor("".join(words) * 2)
    assert [sentence.tokens for sentence in document] == [words, words]


def test_transcript_with_tabs_is_read_as_raw_text(pipeline, tmp_path):
    (tmp_path / "talk.txt").write_text(text := "Q:\tWhat time is it?\nA:\tNoon.\n")
    assert list(pipeline.stream_file(tmp_path / "talk.txt")) == pipeline(text)
