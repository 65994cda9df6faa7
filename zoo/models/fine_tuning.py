"""Deciding what new training data means for a trained model."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

from zoo.architectures import ARCHITECTURES
from zoo.blocks.graph import list_calls
from zoo.config import ModelConfig
from zoo.corpora import Corpus, Sentence, to_spans
from zoo.corpora.columns import MISSING_LABEL, has_labels
from zoo.features.redaction import HashedWords
from zoo.tasks import SpanTaggingTask, Task
from zoo.tasks.graph_parsing import ParsingTask

if TYPE_CHECKING:
    from zoo.models.model import ZooModel

logger = logging.getLogger("zoo")

_LEARNING_RATE_FACTOR = 0.1
# Data with this fraction of the model's training words is taken for its training set.
_MIN_SHARED_WORD_FRACTION = 0.9
_SAMPLE_SIZE = 500


def is_fine_tuning(model: "ZooModel", sentences: Sequence[Sentence]) -> bool:
    """Whether the model knows words or columns that `sentences` would let it forget."""
    columns = model.config.columns
    if not model.is_trained or (columns and model.untrained_columns.issuperset(columns)):
        return False
    known = model.config.known_words.hashes
    words = HashedWords().add_words(chain.from_iterable(each.tokens for each in sentences))
    return len(known & words.hashes) < _MIN_SHARED_WORD_FRACTION * len(known) or not all(
        any(has_labels(column, getattr(sentence, column)) for sentence in sentences)
        for column in columns
    )


def set_learning_rates(model: "ZooModel", sentences: Sequence[Sentence]) -> None:
    """Lower the default optimizer's rate, unless the user assigned it, but not for new labels.

    Layers that serve only the heads that `sentences` have no labels for do not train.
    """
    optimizer, new_layer_factor = model.optimizer, 1.0
    if not optimizer.is_learning_rate_assigned:
        optimizer.learning_rate.assign(model.config.options.learning_rate * _LEARNING_RATE_FACTOR)
        new_layer_factor = 1 / _LEARNING_RATE_FACTOR
    labelled_columns = set(Corpus("new", list(sentences), []).columns)
    outputs = [
        model.output[name]
        for task in model.config.tasks
        if not task.columns or labelled_columns.intersection(task.columns)
        for name in task.encode_targets(model.config.create_examples(sentences[:1]))
        if name in model.output
    ]
    factors = {
        id(weight): new_layer_factor if call.layer.name in model.new_layers else 1.0
        for call in list_calls(outputs)
        for weight in getattr(call.layer, "weights", ())
    }
    optimizer.rate_factors = tuple(factors.get(id(each), 0.0) for each in model.trainable_variables)


def find_replaced_columns(model: "ZooModel", sentences: Sequence[Sentence]) -> frozenset[str]:
    """The columns in which `sentences` use another tag set than the model. Each is logged."""
    if not model.is_trained:
        return frozenset()
    columns = set()
    for task in model.config.tasks:
        if not task.columns or not task.find_unknown_labels(sentences):
            continue
        column = task.columns[-1]
        if isinstance(task, SpanTaggingTask):
            is_replaced = _renames_span_types(model, task, sentences[:_SAMPLE_SIZE])
        else:
            is_replaced = _has_mostly_new_labels(task, column, sentences)
        if is_replaced:
            logger.warning("The data has another tag set for %s: it replaces the model's", column)
            columns.add(column)
    return frozenset(columns)


def add_tasks(model: "ZooModel", sentences: Sequence[Sentence]) -> ModelConfig:
    """The model's configuration, with a task for each new column that its architecture takes."""
    config = model.config
    if not (architecture := ARCHITECTURES.get(config.type)) or not architecture.is_extensible:
        return config
    columns = [*config.columns, *Corpus("new", list(sentences), []).columns]
    tasks = {task.columns[0]: task for task in architecture.tasks(columns, config.options)}
    for task in config.tasks:
        if isinstance(task, ParsingTask) and "deprels" in tasks["heads"].columns:
            task = replace(task, labelled=True)
        tasks[task.columns[0]] = task
    return replace(config, tasks=tuple(tasks.values()))


def clear_labels(config: ModelConfig, columns: frozenset[str]) -> ModelConfig:
    """A copy in which the tasks of `columns` have no labels."""
    tasks = (task.clear_labels() if columns & {*task.columns} else task for task in config.tasks)
    return replace(config, tasks=tuple(tasks))


def _has_mostly_new_labels(task: Task, column: str, sentences: Sequence[Sentence]) -> bool:
    """By distinct labels and by words: a few added tags are neither."""
    labels = [
        label
        for sentence in sentences
        for label in getattr(sentence, column) or ()
        if label != MISSING_LABEL
    ]
    known = set(task.labels)
    new_labels = [label for label in labels if label not in known]
    # A single new label is an addition, even where only its words are labelled.
    return len(set(new_labels)) > max(1, len(set(labels)) / 2) and len(new_labels) > len(labels) / 2


def _renames_span_types(
    model: "ZooModel", task: SpanTaggingTask, sentences: Sequence[Sentence]
) -> bool:
    """Whether the data gives new types to most of the spans that the model finds in it."""
    gold, predicted = (
        {
            (index, start, end): span_type
            for index, sentence in enumerate(each)
            for start, end, span_type in to_spans(getattr(sentence, task.column) or ())
        }
        for each in (sentences, model.predict(sentences))
    )
    gold_types = set(gold.values())
    renamed = [span for span in predicted.keys() & gold if gold[span] not in task.span_types]
    # The model labels some spans of an added type as well, so a single type must be a renaming
    # by its name too, as PERSON is of PER.
    is_plausible = len(gold_types - task.span_types) > 1 or any(
        new.upper().startswith(old.upper()) for new in gold_types for old in task.span_types
    )
    is_disjoint = len(gold_types & task.span_types) < len(task.span_types) / 2
    return is_plausible and is_disjoint and len(renamed) > max(len(gold), len(predicted)) / 2
