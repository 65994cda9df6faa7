"""Seeded property tests: write then read, and readers on arbitrary bytes."""

from itertools import chain
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from zoo import read
from zoo.corpora import READ_FORMATS, ReadOptions, Sentence, convert, parse_documents, write
from zoo.errors import ZooError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=50)
CASES = [
    path.read_bytes() for path in sorted((Path(__file__).parents[2] / "cases").rglob("[a-z]*.*"))
]

TEXT_FORMATS = [name for name in READ_FORMATS if name not in ("docbin", "excel", "parquet")]

AMBIGUOUS_WORDS = [
    "#",
    "_",
    "1",
    "2",
    "O",
    "B-X",
    "a b",
    "a/B",
    '"',
    "word",
    "tag",
    "\xa0",
    "a\u2028b",
]
words = st.sampled_from(AMBIGUOUS_WORDS) | st.text(
    st.characters(categories="LMNPS"), min_size=1, max_size=4
)
labels = words.filter(lambda label: label != "_")
span_tags = st.sampled_from(["O", "B-NP", "I-NP", "B-a-b", "I-a-b"])
SYNTAX_STRINGS = [
    "a",
    " ",
    "\t",
    "\n",
    "\r",
    "\0",
    "\ufeff",
    "#",
    "-DOCSTART-",
    "# columns = tokens",
]
syntax_words = st.lists(st.sampled_from(SYNTAX_STRINGS), max_size=2).map("".join)


@st.composite
def draw_sentences(draw, words=words):
    names = draw(st.sets(st.sampled_from(["lemmas", "upos", "xpos", "heads", "chunks", "ner"])))
    if names - {"chunks", "ner"}:
        names.add("feats")
    sentences = []
    for word_count in draw(st.lists(st.integers(1, 4), min_size=1, max_size=3)):
        strategies = {
            "tokens": words,
            "heads": st.integers(0, word_count),
            "feats": labels | st.just("_"),
        }
        columns = {}
        for name in ["tokens", *sorted(names)]:
            is_span = name in ("chunks", "ner")
            strategy = span_tags if is_span else strategies.get(name, labels)
            values = draw(st.lists(strategy, min_size=word_count, max_size=word_count))
            columns[name] = convert(values, "iob2") if is_span else values
        sentences.append(Sentence(**columns))
    if "feats" in names:  # a file in which no word has features has no such column
        sentences[-1].feats[0] = "Case=Nom"
    return sentences


def list_columns(sentences):
    return [(sentence.tokens, sentence.annotation) for sentence in sentences]


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.mark.parametrize("format", ["conllu", "conll", "jsonl"])
@seeded
@given(sentences=draw_sentences())
def test_write_then_read(directory, format, sentences):
    write(sentences, directory / f"a.{format}")
    assert list_columns(read(directory / f"a.{format}")) == list_columns(sentences)


@pytest.mark.parametrize("format", ["conllu", "conll", "jsonl"])
@seeded
@given(sentences=draw_sentences(syntax_words))
def test_any_word_round_trips_or_is_rejected(directory, format, sentences):
    try:
        write(sentences, directory / f"a.{format}")
    except ZooError as error:
        assert "The sentence" in str(error)
    else:
        assert list_columns(read(directory / f"a.{format}")) == list_columns(sentences)


@st.composite
def draw_corrupt_files(draw):
    data = draw(st.sampled_from(CASES))
    pieces = st.sampled_from([bytes([byte]) for byte in b'\t\n\r ,;"#_/1-[{']) | st.binary(
        max_size=2
    )
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(pieces) + data[start + draw(st.integers(0, 9)) :]
    return data


@settings(seeded, max_examples=60)
@given(data=st.binary() | draw_corrupt_files())
def test_any_bytes_give_sentences_or_a_zoo_error(directory, data):
    (directory / "data").write_bytes(data)
    for format in [None, *TEXT_FORMATS]:
        try:
            for sentence in chain.from_iterable(
                parse_documents(directory / "data", ReadOptions(format=format))
            ):
                assert sentence.tokens and all(sentence.tokens)
                assert all(len(column) == len(sentence) for column in sentence.annotation.values())
        except ZooError as error:
            assert "\n" not in str(error)
