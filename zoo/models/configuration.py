"""From a type, options and data to a `ModelConfig`. This needs no Keras, so errors come quickly."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from zoo.architectures.registry import Architecture
from zoo.config import ModelConfig
from zoo.corpora import COLUMNS, SPAN_COLUMNS, Corpus
from zoo.datasets.catalog import CORPORA
from zoo.errors import ZooError
from zoo.features.base import Featurizer
from zoo.features.lexical import LexicalFeaturizer
from zoo.features.token_ids import TokenIdFeaturizer
from zoo.features.vectors.loading import load_vectors
from zoo.features.vectors.table import VectorTable
from zoo.features.vocabulary import Vocabulary
from zoo.inference.presets import PRESET_VECTORS, load_preset_vectors
from zoo.options import Options, TargetOptions
from zoo.tasks import TransitionParsingTask
from zoo.tasks.transition_parsing import has_complete_tree
from zoo.utils.filesystem import PathLike

logger = logging.getLogger("zoo")


def configure_for_corpus(
    architecture: Architecture,
    options: Options,
    corpus: Corpus,
    vectors: PathLike | None,
    featurizers: Sequence[Featurizer],
) -> ModelConfig:
    """Vocabularies and labels come from the training split alone."""
    check_training_split(corpus)
    if not all(isinstance(featurizer, Featurizer) for featurizer in featurizers):
        raise ZooError(f"featurizers must be zoo.Featurizer instances, not {featurizers!r:.60}")
    options = apply_default_target(options, corpus)
    tasks = tuple(architecture.tasks(corpus.columns, options))
    if not tasks:
        raise ZooError(f"{corpus.train[0].location}: the training data has words but no labels")
    if options.backbone and not tasks[0].columns:
        raise ZooError("A tokenizer takes no backbone: it reads characters, not words")
    config = ModelConfig(architecture.name, options, (), tasks)
    check_corpus(config, corpus)
    lexical = _create_lexical_featurizer(options, vectors, corpus)
    config = replace(config, featurizers=(lexical, *_load_backbones(options), *featurizers))
    config = config.extend_vocabulary(corpus.train)
    [task, *other_tasks] = config.tasks
    if not other_tasks and task.labels == ["O"]:
        raise ZooError(
            f"{corpus.train[0].location}: the only label of {task.columns[0]} in the training "
            "data is O, so there is nothing to learn"
        )
    return config


def configure_for_arrays(
    architecture: Architecture,
    options: Options,
    n_words: int | None,
    n_labels: int | None,
    n_chars: int | None,
    embedding_matrix: Any,
) -> ModelConfig:
    """Sizes replace vocabularies, and each label is its own id."""
    for name, size in {"n_words": n_words, "n_labels": n_labels, "n_chars": n_chars}.items():
        if size is not None and not (isinstance(size, int | np.integer) and size > 0):
            raise ZooError(f"{name} must be a positive integer, not {size!r}")
    matrix = None if embedding_matrix is None else np.asarray(embedding_matrix, np.float32)
    if matrix is not None and (matrix.ndim != 2 or n_words not in (None, len(matrix))):
        raise ZooError(
            f"embedding_matrix needs a row for each word id; its shape is {matrix.shape}"
        )
    if options.backbone:
        raise ZooError("backbone needs a corpus: it reads text, not word ids")
    if n_chars is None:
        n_chars = 128 if options.reads_characters else 0
    featurizer = TokenIdFeaturizer(int(n_words or 10_000), int(n_chars), matrix)
    labels = [str(index) for index in range(n_labels or 17)]
    columns = [column for column in COLUMNS if column != "chunks"]
    tasks = tuple(replace(task, labels=labels) for task in architecture.tasks(columns, options))
    return ModelConfig(architecture.name, options, (featurizer,), tasks)


def apply_default_target(options: Options, corpus: Corpus) -> Options:
    """A named corpus of entities or chunks is for those; its other tags are by-products."""
    target = CORPORA[corpus.name].target if corpus.name in CORPORA else None
    if isinstance(options, TargetOptions) and options.target is None and target in SPAN_COLUMNS:
        return replace(options, target=target)
    return options


def check_training_split(corpus: Corpus) -> None:
    if not isinstance(corpus, Corpus):
        raise ZooError(f"Expected a corpus from zoo.load_corpus, not {corpus!r:.60}")
    if not corpus.train:
        raise ZooError(f"The corpus {corpus.name} has no training split: it is for evaluation")


def check_corpus(config: ModelConfig, corpus: Corpus, is_trained: bool = False) -> None:
    """Raise now for what would otherwise fail after training.

    A trained model needs only one of its columns.
    """
    labelled_columns = [column for column in config.columns if column in corpus.columns]
    for column in (is_trained and labelled_columns) or config.columns:
        corpus.require(column, everywhere=len(config.tasks) == 1)
    needs_trees = config.get_tasks(TransitionParsingTask) and "heads" in corpus.columns
    if needs_trees and not any(map(has_complete_tree, corpus.train)):
        raise ZooError(
            f"{corpus.train[0].location}: the training data has no complete tree, which a "
            "transition parser needs. The type joint learns from partial trees"
        )
    config.check_lengths([*corpus.train, *corpus.dev, *corpus.test])


def _create_lexical_featurizer(
    options: Options, vectors: PathLike | None, corpus: Corpus
) -> LexicalFeaturizer:
    has_spelling = options.spelling != "none"
    inputs = {
        "word_ids": options.word_width > 0 if has_spelling else vectors is None,
        "shapes": options.shape and has_spelling,
        "affixes": options.spelling == "affixes",
        "chars": options.reads_characters,
    }
    featurizer = LexicalFeaturizer(
        {name: Vocabulary() for name, is_used in inputs.items() if is_used},
        vector_seed=None if has_spelling else 0,
        **options.get_featurizer_settings(),
    )
    if vectors is None:
        return featurizer
    return replace(featurizer, table=_load_table(vectors, corpus, options, featurizer.max_words))


def _load_table(
    vectors: PathLike, corpus: Corpus, options: Options, max_words: int | None
) -> VectorTable:
    words = list(chain.from_iterable(sentence.tokens for sentence in corpus.train))
    if vectors == PRESET_VECTORS:
        table = load_preset_vectors()
    else:
        table = VectorTable.select(
            load_vectors(vectors), options.n_vectors, set(words), options.vector_bits
        )
    if max_words:
        table = table.select_words([word for word, _ in Counter(words).most_common(max_words)])
    coverage = table.compute_coverage(words)
    logger.info("The vectors cover %.1f%% of the training words", coverage)
    return table


def _load_backbones(options: Options) -> list[Featurizer]:
    if options.backbone is None:
        if options.backbone_layers or options.trainable_layers:
            raise ZooError("backbone_layers and trainable_layers need a backbone")
        return []
    from zoo.features.backbone import BackboneFeaturizer

    backbone = BackboneFeaturizer.from_pretrained(
        options.backbone,
        backbone_layers=options.backbone_layers,
        trainable_layers=options.trainable_layers,
        quantize=options.quantize,
    )
    return [backbone]
