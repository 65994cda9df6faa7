"""Upgrading a checkpoint of format 1."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from zoo.corpora import Sentence
from zoo.features.vocabulary import Vocabulary
from zoo.models.model import ZooModel
from zoo.training.checkpoint import TrainingState


def migrate_format_1(
    state: TrainingState, model: ZooModel, sentences: Sequence[Sentence]
) -> TrainingState:
    """The state for `model`, which was built from the training `sentences`."""
    variables = list(state.variables)
    if model.config.options.schedule != "constant":
        # A scheduled optimizer had no variable for its learning rate, which follows the step.
        variables.insert(
            len(model.variables) + 1, np.array(model.config.options.learning_rate, "f4")
        )
    featurizer = model.config.lexical_featurizer
    if "word_ids" not in featurizer.vocabularies:
        return replace(state, variables=variables)

    # Tokenizers, and models with no spelling features, had a row for every training word.
    examples = model.config.tasks[0].create_vocabulary_examples(sentences)
    word_counts = Counter(chain.from_iterable(example.tokens for example in examples))
    entries = featurizer.count_entries("word_ids", word_counts).most_common()
    previous = Vocabulary(entry for entry, _ in entries)
    rows = [0, 1, *previous.look_up(featurizer.vocabularies["word_ids"].ids)]
    shape = len(previous), model.get_layer("word_embedding").output_dim
    variables, best_weights = (
        [array[rows] if array.shape == shape else array for array in arrays]
        for arrays in (variables, state.best_weights)
    )
    return replace(state, variables=variables, best_weights=best_weights)
