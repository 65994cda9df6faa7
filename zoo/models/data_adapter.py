"""Batches in the form that Keras's trainer takes, on any backend."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

import keras
import numpy as np

from zoo.features.base import Arrays, InputSpec, Level
from zoo.features.batching import IGNORED
from zoo.models.dataset import BatchLimits

if TYPE_CHECKING:
    from zoo.models.model import ZooModel

IS_TENSORFLOW = keras.backend.backend() == "tensorflow"
if IS_TENSORFLOW:
    from zoo.models import tensorflow_adapter

Pair = tuple[Arrays, Arrays]
_MIN_PADDED_LENGTH = 4


class _SingleReplica:
    """What is needed of a `tf.distribute.Strategy`, for the other backends."""

    num_replicas_in_sync = 1
    scope = nullcontext


class _EndlessDataset(keras.utils.PyDataset):
    """Unlike a generator, it starts again whenever Keras does, as for each validation."""

    num_batches = None

    def __init__(self, iterate_pairs: Callable[[], Iterator[Pair]]) -> None:
        super().__init__()
        self._iterate_pairs = iterate_pairs

    def __getitem__(self, index: int) -> Pair:
        if index == 0:
            self._pairs = self._iterate_pairs()
        return next(self._pairs)


def get_strategy(model: keras.Model) -> Any:
    """The distribution strategy that the model was built under."""
    return model.distribute_strategy if IS_TENSORFLOW else _SingleReplica()


def open_dataset(
    model: "ZooModel", iterate_batches: Callable[[], Iterator[Arrays]], limits: BatchLimits
) -> AbstractContextManager[Any]:
    """A dataset of the model's inputs and targets, from endless batches within `limits`."""

    def iterate_pairs() -> Iterator[Pair]:
        for batch in iterate_batches():
            if not IS_TENSORFLOW and model.config.allow_padding:
                batch = pad_to_static_shape(batch, model.config.input_specs, limits)
            yield (
                {name: batch[name] for name in model.input},
                {name: batch[name] for name in model.output},
            )

    if IS_TENSORFLOW:
        return tensorflow_adapter.open_tensorflow_dataset(model, iterate_pairs)
    return nullcontext(_EndlessDataset(iterate_pairs))


def optimize_step_function(
    model: keras.Model, step: Callable[..., Any], default: Callable[..., Any]
) -> Callable[..., Any]:
    """Keras's `default` train or test function for `step`, or an equivalent that starts sooner."""
    return tensorflow_adapter.trace_step_once(model, step, default) if IS_TENSORFLOW else default


def pad_to_static_shape(
    batch: Arrays, input_specs: Mapping[str, InputSpec], limits: BatchLimits
) -> Arrays:
    """Pad to one shape for each power of two in length, since XLA compiles for every shape."""
    length = _round_length(batch["words"].shape[1])
    shortest = length // 2 + 1 if length > _MIN_PADDED_LENGTH else 1
    row_count = max(1, limits.max_tokens // shortest)
    row_count = min(row_count, limits.max_sentences or row_count)
    padded = {}
    for name, array in batch.items():
        spec = input_specs.get(name)
        if spec and spec.level is Level.WORD_TYPE:
            shape = [1 + max(limits.max_tokens, length), *array.shape[1:]]
        else:
            shape = [row_count, _round_length(array.shape[1]), *array.shape[2:]]
        padded[name] = np.full(shape, spec.pad_value if spec else IGNORED, array.dtype)
        padded[name][tuple(map(slice, array.shape))] = array
    return padded


def _round_length(length: int) -> int:
    return max(_MIN_PADDED_LENGTH, 1 << (length - 1).bit_length())
