"""Output layers, each with its loss."""

from typing import NamedTuple

import keras
from keras import layers, ops

from zoo.blocks.base import Tensor, serializable
from zoo.blocks.biaffine import Biaffine, GatherHeads
from zoo.blocks.crf import CRF, CRFLoss
from zoo.blocks.encoders import dense, dropout
from zoo.blocks.feedforward import hidden_layer
from zoo.blocks.losses import MaskedCrossentropy
from zoo.config import ModelConfig
from zoo.options import TaggerOptions
from zoo.tasks import GraphParsingTask, TaggingTask


class Output(NamedTuple):
    """One output of a network, with its loss and that loss's weight."""

    scores: Tensor
    loss: keras.losses.Loss
    weight: float = 1.0


# Keyed by column, so several heads are combined with `|`.
Outputs = dict[str, Output]


def classify(states: Tensor, name: str, class_count: int, weight: float = 1.0) -> Outputs:
    """A softmax at each step, trained by cross-entropy.

    Args:
        states: `(batch, steps, width)`.
        name: The output's name, which is that of a task's target.
        class_count: The number of classes.
        weight: The weight of the loss.

    Returns:
        One output, of probabilities `(batch, steps, class_count)`.

    >>> classify(keras.Input((None, 8)), "upos", 17)["upos"].scores.shape
    (None, None, 17)
    """
    activation = "softmax" if class_count > 1 else single_class_softmax
    probabilities = layers.Dense(class_count, activation, name=name)(states)
    return {name: Output(probabilities, MaskedCrossentropy(), weight)}


@serializable
def single_class_softmax(logits: Tensor) -> Tensor:
    """All ones, without the warning of `ops.softmax`. The gradient is 0 rather than undefined."""
    return ops.exp(logits - logits)


def tagging_head(
    states: Tensor, task: TaggingTask, weight: float = 1.0, *, has_context: bool = False
) -> Outputs:
    """A softmax or a CRF over a task's labels, as `task.decoder` says.

    Args:
        states: `(batch, words, width)`.
        task: The task, with its labels.
        weight: The weight of the loss.
        has_context: Whether `states` include words of the neighbouring sentences.

    Returns:
        One output, named as the task's column.

    >>> list(tagging_head(keras.Input((None, 8)), TaggingTask("upos", labels=["NOUN", "VERB"])))
    ['upos']
    """
    if task.decoder != "crf":
        return classify(states, task.column, len(task.labels), weight)
    crf = CRF(len(task.labels), name=task.column)
    return {task.column: Output(crf(states), CRFLoss(crf, has_context=has_context), weight)}


def tag(states: Tensor, config: ModelConfig, options: TaggerOptions) -> Outputs:
    """A tagger's layers after the encoder: batch normalization, dropout, dense layers and head.

    Args:
        states: The encoder's output, `(batch, words, width)`.
        config: The model's config, whose first tagging task is used.
        options: The architecture's options, which select the layers.

    Returns:
        One output, named as the task's column.

    >>> @zoo.register("unigram")
    ... def unigram(config, options):
    ...     return tag(zoo.blocks.embed(config, options), config, options)
    """
    if options.batch_norm:
        states = layers.BatchNormalization(momentum=0.9)(states)
    states = dropout(states, options.dropout)
    for _ in range(options.head_layers):
        states = dropout(dense(states, options.units), options.dropout / 2)
    task = config.get_tasks(TaggingTask)[0]
    return tagging_head(states, task, has_context=options.context > 0)


def biaffine_head(states: Tensor, task: GraphParsingTask, width: int, rate: float) -> Outputs:
    """A graph-based parser's arc and relation scores (Dozat and Manning 2017).

    Args:
        states: `(batch, words, width)`.
        task: The task, with its relation labels.
        width: The width of the hidden layers. It must be even.
        rate: Their dropout rate.

    Returns:
        The output `heads` and, if the task is labelled, `deprels` for the input `chosen_heads`.

    >>> task = GraphParsingTask(labels=["nsubj", "root"])
    >>> list(biaffine_head(keras.Input((None, 8)), task, 16, 0.1))
    ['heads', 'deprels']
    """
    dependents = dropout(dense(states, width, name="as_dependent"), rate)
    heads = dropout(dense(states, width, name="as_head"), rate)
    arcs = Biaffine(name="heads")([dependents, heads])
    outputs = {"heads": Output(arcs, MaskedCrossentropy(from_logits=True))}
    if not task.labelled:
        return outputs
    head_indices = keras.Input((None,), dtype="int32", name="chosen_heads")
    dependents = dense(states, width, None, use_bias=False, name="relation_dependent")
    heads = dense(states, width, None, use_bias=False, name="relation_head")
    pairs = dropout(hidden_layer([dependents, GatherHeads()([heads, head_indices])]), rate)
    return outputs | classify(pairs, "deprels", len(task.labels))
