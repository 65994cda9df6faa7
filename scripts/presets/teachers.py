"""Train the two teachers, on a frozen RoBERTa. A rerun resumes.

python -m scripts.presets.teachers
"""

from collections.abc import Sequence

import zoo
from scripts.presets.entity_corpus import (
    ENTITY_CORPORA,
    load_source_sentences,
    merge_entity_corpora,
)
from scripts.presets.paths import ENTITY_TEACHER, SYNTAX_TEACHER
from zoo.corpora import Sentence
from zoo.inference.serialization import is_model_directory
from zoo.models.dataset import precompute_features

BACKBONE = "FacebookAI/roberta-base"
TREEBANK = "ud-english-ewt"


def cache_states(teacher: zoo.Predictor, sentences: Sequence[Sentence]) -> None:
    """Make `teacher` read the backbone's states from the cache, which both teachers share."""
    precompute_features(teacher.parts[0].config, sentences, verbose=True)


def train_syntax_teacher() -> None:
    """The run of experiments/backbone-joint.toml."""
    corpus = zoo.load_corpus(TREEBANK)
    model = zoo.build_model("joint", corpus, backbone=BACKBONE)
    zoo.train(model, corpus, out=SYNTAX_TEACHER, resume=True)


def train_entity_teacher() -> None:
    tagger = zoo.load(SYNTAX_TEACHER)
    cache_states(tagger, [each for name in ENTITY_CORPORA for each in load_source_sentences(name)])
    corpus = merge_entity_corpora(tagger.predict)
    model = zoo.build_model("char-word", corpus, vectors="en", backbone=BACKBONE, crf=True)
    zoo.train(model, corpus, out=ENTITY_TEACHER, resume=True)


if __name__ == "__main__":
    if not is_model_directory(SYNTAX_TEACHER):
        train_syntax_teacher()
    if not is_model_directory(ENTITY_TEACHER):
        train_entity_teacher()
