"""Label text with the teachers, and add entities to the treebank. A rerun resumes.

python -m scripts.presets.labelling
"""

import gzip
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import zoo
from scripts.presets.entity_corpus import ENTITY_CORPORA, load_source_sentences
from scripts.presets.paths import (
    ENTITY_TEACHER,
    LABELLED_DIRECTORY,
    SYNTAX_TEACHER,
    get_labelled_path,
)
from scripts.presets.teachers import TREEBANK, cache_states
from zoo.corpora import COLUMNS, Sentence
from zoo.training.distillation.exclusion import HeldOutIndex
from zoo.training.distillation.labelling import add_teacher_columns, label_text, read_text
from zoo.training.distillation.teachers import Teacher, load_teacher, read_chunk

# The files in ZOO_DATA/text, and the most words to read from each.
WORD_LIMITS = {
    "news.txt.gz": None,
    "wikipedia.txt.gz": 550_000,
    "masc.words.gz": 380_000,
    "state-of-the-union.txt.gz": 20_000,
}
# A longer sentence is nearly always a list, or two sentences that were not split.
_MAX_SENTENCE_WORDS = 100
# Hyphenated names are too rare in that text, so the rest of Wikipedia supplies more.
_HYPHENATED_NAME = re.compile(r"\b[A-Z][a-z]{2,}-[A-Z][a-z]{2,}")
_HYPHENATED_SENTENCE_COUNT, _MAX_HYPHENATED_SENTENCE_WORDS = 3000, 26


def iterate_hyphenated_sentences() -> Iterator[Sentence]:
    with gzip.open(
        Path(os.environ["ZOO_DATA"], "text/wikipedia.txt.gz"), "rt", encoding="utf-8"
    ) as lines:
        paragraphs = (f"{line}\n" for line in lines if _HYPHENATED_NAME.search(line))
        for sentence in zoo.load("en-tokenizer").stream_text(paragraphs):
            is_short = len(sentence) <= _MAX_HYPHENATED_SENTENCE_WORDS
            if is_short and _HYPHENATED_NAME.search(sentence.text):
                yield sentence


def read_unlabelled_text(teachers: list[Teacher]) -> list[Sentence]:
    """The text files, and the entity corpora, whose missing labels the teacher then fills in."""
    sentences = [each for name in ENTITY_CORPORA for each in load_source_sentences(name)]
    for name, word_limit in WORD_LIMITS.items():
        path = Path(os.environ["ZOO_DATA"], "text", name)
        sentences += read_text([path], teachers, word_limit, {})
    sentences += islice(iterate_hyphenated_sentences(), _HYPHENATED_SENTENCE_COUNT)
    distinct = dict.fromkeys(tuple(sentence.tokens) for sentence in sentences)
    return [Sentence(list(words)) for words in distinct if len(words) <= _MAX_SENTENCE_WORDS]


def index_held_out_sentences() -> HeldOutIndex:
    """Every sentence that a preset is scored on."""
    sentences = [each for name in ENTITY_CORPORA for each in zoo.load_corpus(name).test]
    for corpus in map(zoo.load_corpus, (TREEBANK, "ud-english-gum")):
        sentences += [*corpus.dev, *corpus.test]
    return HeldOutIndex(sentences)


def write_labelled_files(teachers: list[Teacher]) -> None:
    treebank, text = zoo.load_corpus(TREEBANK), read_unlabelled_text(teachers)
    for teacher in teachers:
        cache_states(teacher.predictor, [*treebank.train, *treebank.dev, *text])
    LABELLED_DIRECTORY.mkdir(exist_ok=True)
    for split in "train", "dev":
        sentences = add_teacher_columns(treebank.splits[split], teachers[1:], ["ner"])
        zoo.write(sentences, get_labelled_path(split))
    chunks = label_text(text, teachers, index_held_out_sentences()).chunks
    sentences = [sentence for paths in chunks for sentence in read_chunk(paths, COLUMNS)]
    zoo.write(sentences, get_labelled_path("text"))


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO)
    with ExitStack() as exit_stack:
        directories = SYNTAX_TEACHER, ENTITY_TEACHER
        write_labelled_files([load_teacher(each, None, exit_stack) for each in directories])
