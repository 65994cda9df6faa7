"""`ZooModel.fit` and `ZooModel.evaluate` on sentences."""

import random
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from zoo.corpora import Corpus, Sentence
from zoo.errors import ZooError
from zoo.models import fine_tuning
from zoo.models.callbacks import ScoreDevSet, SwapAveragedWeights
from zoo.models.configuration import check_corpus
from zoo.models.data_adapter import get_strategy, open_dataset
from zoo.models.dataset import (
    BatchLimits,
    EncodedSentences,
    Shards,
    TrainingDataset,
    get_first_shard,
    precompute_features,
)
from zoo.models.optimizers import ScheduledAdam, create_schedule
from zoo.models.rehearsal import Rehearsal
from zoo.scoring import headline

if TYPE_CHECKING:
    from zoo.models.model import ZooModel

_LEARNING_RATE_CALLBACKS = keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau
_EVALUATION_BATCH_TOKENS = 2000


def fit_sentences(
    model: "ZooModel",
    sentences: Sequence[Sentence],
    validation_sentences: Sequence[Sentence],
    *,
    epochs: int,
    callbacks: list[keras.callbacks.Callback],
    seed: int | None = None,
    extra_data: Shards = (),
    batch_size: int | None = None,
    shuffle: bool = True,
    initial_epoch: int = 0,
    steps_per_epoch: int | None = None,
    validation_steps: int | None = None,
    validation_batch_size: int | None = None,
    **arguments: Any,
) -> keras.callbacks.History:
    """Run Keras's `fit` on batches of `sentences`. `arguments` are passed on to it."""
    _check_training_data(model, sentences, validation_sentences)
    seed = random.getrandbits(32) if seed is None else seed
    for split in sentences, validation_sentences:
        precompute_features(model.config, split, bool(arguments.get("verbose", True)))
    model.exporter.check_padding(sentences)

    is_fine_tuning = fine_tuning.is_fine_tuning(model, sentences)
    words = chain.from_iterable(
        each.tokens for each in chain(sentences, get_first_shard(extra_data))
    )
    model.config = replace(model.config, known_words=model.config.known_words.add_words(words))
    model.config = model.config.remove_contradicted_rules(sentences)
    training_sentences = sentences
    if is_fine_tuning and model.config.columns and model.config.options.rehearsal:
        rehearsal = Rehearsal(model, sentences, seed, epochs)
        training_sentences, extra_data = rehearsal.sentences, extra_data or rehearsal
    replica_count = get_strategy(model).num_replicas_in_sync
    dataset = TrainingDataset(
        model.config,
        training_sentences,
        seed,
        shards=extra_data,
        max_sentences=batch_size,
        shuffle=shuffle,
        replica_count=replica_count,
    )
    steps_per_epoch = steps_per_epoch or dataset.batch_count // replica_count

    with ExitStack() as stack:
        if isinstance(model.optimizer, ScheduledAdam):
            _reset_optimizer(model, initial_epoch, epochs, steps_per_epoch)
            if is_fine_tuning:
                fine_tuning.set_learning_rates(model, sentences)
            if not any(isinstance(each, _LEARNING_RATE_CALLBACKS) for each in callbacks):
                options, optimizer = model.config.options, model.optimizer
                optimizer.schedule = create_schedule(options, epochs, steps_per_epoch)
                stack.callback(_remove_schedule, model)
        if validation_sentences and validation_steps != 0:
            batches = _open_evaluation_dataset(model, validation_sentences, validation_batch_size)
            arguments["validation_data"], step_count = stack.enter_context(batches)
            arguments["validation_steps"] = min(validation_steps or step_count, step_count)

        # `BackupAndRestore` sets the first epoch when training begins.
        def iterate_batches() -> Iterator[dict[str, np.ndarray]]:
            return dataset.iterate_batches(model._initial_epoch or initial_epoch)

        model.is_trained = True
        model.untrained_columns = model.new_layers = frozenset()
        return keras.Model.fit(
            model,
            stack.enter_context(open_dataset(model, iterate_batches, dataset.limits)),
            epochs=epochs,
            initial_epoch=initial_epoch,
            steps_per_epoch=steps_per_epoch,
            callbacks=_order_callbacks(callbacks, validation_sentences, arguments),
            shuffle=False,
            **arguments,
        )


def evaluate_sentences(
    model: "ZooModel",
    sentences: Sequence[Sentence],
    *,
    batch_size: int | None = None,
    steps: int | None = None,
    **arguments: Any,
) -> tuple[dict[str, float], dict[str, float]]:
    """Keras's logs, and the scores of the decoded predictions."""
    scores = model.create_predictor(sentences).evaluate(sentences)
    with _open_evaluation_dataset(model, sentences, batch_size) as (dataset, step_count):
        steps = min(steps or step_count, step_count)
        logs = keras.Model.evaluate(model, dataset, steps=steps, return_dict=True, **arguments)
    by_column = {f"{column}_score": scores[column]["score"] for column in scores}
    logs = {"loss": logs["loss"]} | logs
    return logs, {"score": headline(scores)} | (by_column if len(scores) > 1 else {})


def _check_training_data(
    model: "ZooModel", sentences: Sequence[Sentence], validation_sentences: Sequence[Sentence]
) -> None:
    if not sentences:
        raise ZooError("The training data has no sentences")
    corpus = Corpus("given to fit", list(sentences), list(validation_sentences))
    check_corpus(model.config, corpus, model.is_trained)
    for task in model.config.tasks:
        if labels := task.find_unknown_labels(sentences):
            raise ZooError(
                f"The training data has labels that the model has no output for: {labels[:5]}. "
                "Add them with model = model.extend_vocabulary(sentences), or use zoo.train"
            )


def _reset_optimizer(
    model: "ZooModel", initial_epoch: int, epochs: int, steps_per_epoch: int
) -> None:
    """Give the default optimizer an EMA for this run's length. A continued run keeps its state."""
    previous = model.optimizer
    with get_strategy(model).scope():
        optimizer = ScheduledAdam.from_options(model.config.options, epochs * steps_per_epoch)
        if previous.is_learning_rate_assigned:
            # As a number: Keras would track the variable too, and fail to restore the state.
            optimizer.learning_rate = float(previous.learning_rate)
        optimizer.build(model.trainable_variables)
        model.replace_optimizer(optimizer)
    shapes = [[variable.shape for variable in each.variables] for each in (previous, optimizer)]
    if initial_epoch and shapes[0] == shapes[1]:
        optimizer.set_weights([variable.numpy() for variable in previous.variables])


def _remove_schedule(model: "ZooModel") -> None:
    model.optimizer.schedule = None
    model.train_function = None


def _order_callbacks(
    callbacks: list[keras.callbacks.Callback],
    validation_sentences: Sequence[Sentence],
    arguments: dict[str, Any],
) -> list[keras.callbacks.Callback]:
    """The given callbacks, after those that put the EMA weights and the dev score in place."""
    swap_types = SwapAveragedWeights, keras.callbacks.SwapEMAWeights
    first = [each for each in callbacks if isinstance(each, swap_types)] or [SwapAveragedWeights()]
    if validation_sentences:
        first.append(ScoreDevSet(validation_sentences, arguments.get("validation_freq", 1)))
    for callback in callbacks:
        # Keras infers the direction of its own metrics only.
        if str(getattr(callback, "monitor", "")).startswith("dev_") and callback.mode == "auto":
            callback.mode = "max"
    return [*first, *(each for each in callbacks if each not in first)]


@contextmanager
def _open_evaluation_dataset(
    model: "ZooModel", sentences: Sequence[Sentence], max_sentences: int | None
) -> Iterator[tuple[Any, int]]:
    """Yield an endless dataset, and the number of steps in one pass over `sentences`."""
    encoded = EncodedSentences(model.config, sentences)
    limits = BatchLimits(_EVALUATION_BATCH_TOKENS, max_sentences)
    buckets = encoded.bucket_rows(*limits)
    replica_count = get_strategy(model).num_replicas_in_sync
    step_count = -(-len(buckets) // replica_count)
    buckets = [buckets[index % len(buckets)] for index in range(step_count * replica_count)]
    with open_dataset(model, lambda: map(encoded.create_batch, cycle(buckets)), limits) as dataset:
        yield dataset, step_count
