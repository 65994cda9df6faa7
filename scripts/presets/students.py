"""Train a preset's model on the treebank and the model-labelled text. A rerun resumes.

python -m scripts.presets.students NAME
"""

import math
import random
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import zoo
from scripts.presets.mention_replacement import load_locales, replace_mentions
from scripts.presets.paths import RUNS_DIRECTORY, get_labelled_path
from scripts.presets.teachers import TREEBANK
from zoo.corpora import Corpus, Sentence

_COMMON_OPTIONS = {"vectors": "en", "word_width": 32, "char_width": 16, "batch_words": 1200}
# With this much text there is little overfitting, so dropout is lower than each type's default.
STUDENTS: dict[str, dict[str, Any]] = {
    "en": {
        "type": "joint",
        "units": 190,
        "epochs": 21,
        "recase": 0.08,
        "dropout": 0.12,
        "input_dropout": 0.15,
        "head_dropout": 0.05,
        "learning_rate": 4e-3,
        "weight_decay": 0.05,
        "span_width": 96,
        "span_weight": 3,
    },
    "en-pos": {"type": "bilstm", "epochs": 6, "recase": 0.08, "dropout": 0.15},
    "en-ner": {
        "type": "char-word",
        "spelling": "lstm",
        "epochs": 6,
        "recase": 0.2,
        "dropout": 0.2,
        "swap_names": 0.05,
        "language_model": 0,
    },
    "en-parser": {"type": "transition-parser", "epochs": 6, "recase": 0.04, "dropout": 0.1},
}
_SHARD_WORDS = 550_000
_MAX_VOCABULARY_SIZE = 14_000
_REPLACEMENT_RATE = 0.3
_CURLY_APOSTROPHE_RATE = 0.1
# Greetings, signatures and items of lists: names with little context, which prose lacks.
_SHORT_SENTENCE_WORDS, _SHORT_SENTENCE_COPIES = 6, 3
_SHORT_SENTENCE_REPLACEMENT_RATE = 0.9
# Hyphenated names are rare, so every shard has the sentences with one, up to this length.
_MAX_REPEATED_WORDS = 30


class AugmentedShards(Sequence[list[Sentence]]):
    """A shard of the text for each epoch, with newly drawn names."""

    def __init__(self, text: list[Sentence], gold: list[Sentence], epoch_count: int) -> None:
        self._text, self._epoch_count, self._locales = text, epoch_count, load_locales()
        self._stride = math.ceil(sum(map(len, text)) / _SHARD_WORDS)
        self._short_sentences = [
            sentence
            for sentence in (*gold, *text)
            if len(sentence) <= _SHORT_SENTENCE_WORDS and "B-PER" in (sentence.ner or ())
        ]
        self._hyphenated_sentences = list(filter(_has_hyphenated_name, text))

    def __len__(self) -> int:
        return self._epoch_count

    def __getitem__(self, epoch: Any) -> Any:
        rng = random.Random(range(len(self))[epoch])
        shard = self._text[epoch % self._stride :: self._stride]
        sentences = [
            *self._hyphenated_sentences,
            *(replace_mentions(each, self._locales, _REPLACEMENT_RATE, rng) for each in shard),
            *(
                replace_mentions(each, self._locales, _SHORT_SENTENCE_REPLACEMENT_RATE, rng)
                for each in self._short_sentences * _SHORT_SENTENCE_COPIES
            ),
        ]
        return [
            _curl_apostrophes(each) if rng.random() < _CURLY_APOSTROPHE_RATE else each
            for each in sentences
        ]


def _has_hyphenated_name(sentence: Sentence) -> bool:
    rows = zip(sentence.tokens, sentence.ner or (), strict=True)
    is_short = len(sentence) <= _MAX_REPEATED_WORDS
    return is_short and any(
        word == "-" and tag in ("I-PER", "I-ORG", "I-LOC") for word, tag in rows
    )


def _curl_apostrophes(sentence: Sentence) -> Sentence:
    return replace(sentence, tokens=[word.replace("'", "’") for word in sentence.tokens])


def train_student(name: str) -> None:
    options = _COMMON_OPTIONS | STUDENTS[name]
    train, dev, text = (
        list(zoo.read(get_labelled_path(split))) for split in ("train", "dev", "text")
    )
    # The treebank has no gold entities, so a model of those alone has no test set.
    test = [] if name == "en-ner" else zoo.load_corpus(TREEBANK).test
    corpus = Corpus(f"{TREEBANK} and model-labelled text", train, dev, test)
    model = zoo.build_model(options.pop("type"), corpus, **options)
    model.config = model.config.replace_lexical_settings(max_words=_MAX_VOCABULARY_SIZE)
    shards = AugmentedShards(text, train, options["epochs"])
    zoo.train(model, corpus, extra_data=shards, out=RUNS_DIRECTORY / name, resume=True)


if __name__ == "__main__":
    train_student(sys.argv[1])
