"""Seeding a model's weights, and carrying them over to a larger vocabulary."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from zlib import crc32

import keras
import numpy as np

from zoo.features.vocabulary import UNKNOWN

if TYPE_CHECKING:
    from zoo.models.model import ZooModel


@contextmanager
def seed_keras(seed: int) -> Iterator[None]:
    """Seed what Keras draws in the block. Python's and NumPy's generators are then restored."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    keras.utils.set_random_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def hash_weight(weight: keras.Variable) -> int:
    return crc32(weight.numpy().tobytes())


def reseed_dropout(model: keras.Model) -> None:
    """Draw new states for the model's seed generators: its variables that are not weights."""
    weight_ids = set(map(id, model.weights))
    for variable in model.variables:
        if id(variable) not in weight_ids:
            variable.assign(np.array([random.getrandbits(30), 0], variable.dtype))


def transfer_weights(
    source: "ZooModel", target: "ZooModel", skipped_layers: Collection[str]
) -> frozenset[str]:
    """Copy trained, assigned and frozen weights into a network with more words or labels.

    Returns:
        The names of the target's layers that are new, were skipped, or have more outputs.
    """
    vocabularies = source.config.lexical_featurizer.vocabularies.values()
    vocabulary_sizes = set(map(len, vocabularies))
    initial_ids = set(map(id, source.list_initial_weights()))
    target_layers = _index_layers(target)
    new_layers = {layer.name for layer in target.layers}
    for key, source_layer in _index_layers(source).items():
        target_layer = target_layers[key]
        widths = [
            [each.shape[-1:] for each in layer.weights] for layer in (source_layer, target_layer)
        ]
        if widths[0] == widths[1] and source_layer.name not in {
            *skipped_layers,
            *source.new_layers,
        }:
            new_layers.remove(target_layer.name)
        for old, new in zip(source_layer.weights, target_layer.weights, strict=True):
            if id(old) not in initial_ids and source_layer.name not in skipped_layers:
                new.assign(_resize_weight(old.numpy(), new.shape, vocabulary_sizes))
        target_layer.trainable = source_layer.trainable
    return frozenset(new_layers)


def _index_layers(model: keras.Model) -> dict[tuple[str, int], keras.Layer]:
    """Layers by name and order of creation. Keras numbers unnamed layers across all models."""
    groups: dict[str, dict[int, keras.Layer]] = defaultdict(dict)
    for layer in model.layers:
        name, _, number = layer.name.rpartition("_")
        name, number = (name, number) if number.isdigit() else (layer.name, "0")
        groups[name][int(number)] = layer
    return {
        (name, rank): layers[number]
        for name, layers in groups.items()
        for rank, number in enumerate(sorted(layers))
    }


def _resize_weight(
    weight: np.ndarray, shape: tuple[int, ...], vocabulary_sizes: Collection[int]
) -> np.ndarray:
    """Pad `weight` so that predictions do not change: new ids are numbered last.

    A new word starts as the OOV row. A new label starts as the mean of the others, so its score
    is never the highest.
    """
    if weight.shape == shape:
        return weight
    if weight.ndim == 2 and weight.shape[1] == shape[1] and len(weight) in vocabulary_sizes:
        return np.concatenate([weight, weight[[UNKNOWN] * (shape[0] - len(weight))]])
    weight = weight[tuple(map(slice, shape))]
    return np.pad(
        weight, [(0, new - old) for old, new in zip(weight.shape, shape, strict=True)], "mean"
    )
