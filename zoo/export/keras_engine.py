"""Runs a network's stages on Keras, for networks that cannot be exported."""

from collections.abc import Callable, Mapping, Sequence
from threading import Lock
from typing import Any

import keras
import numpy as np

from zoo.blocks.base import Tensor
from zoo.export.partition import Stage, partition_network
from zoo.features.base import Arrays, InputSpec


class KerasEngine:
    """An `Engine` that reads the network's current weights. Threads may share it.

    Args:
        network: A functional model with dict inputs and outputs.
        input_specs: The spec of each input, by name.

    Raises:
        ZooError: If the network has an input that `input_specs` lacks.

    >>> words = keras.Input((None,), dtype="int32", name="words")
    >>> network = keras.Model({"words": words}, {"upos": keras.layers.Embedding(9, 4)(words)})
    >>> engine = KerasEngine(network, {"words": InputSpec("words", (), "int32")})
    >>> engine.run("sentences", {"words": np.array([[1, 2, 3]])})["upos"].shape
    (1, 3, 4)
    """

    def __init__(self, network: keras.Model, input_specs: Mapping[str, InputSpec]) -> None:
        self._arguments = network, dict(input_specs)
        self._stages = partition_network(network, input_specs)
        self._functions: dict[str, Callable[..., dict[str, Tensor]]] = {}
        self._lock = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the network, from which the other process traces its own functions."""
        return type(self), self._arguments

    def get_input_names(self, stage: str) -> Sequence[str]:
        """The names of the arrays that `stage` reads."""
        return list(self._stages[stage].inputs)

    def run(self, stage: str, arrays: Arrays) -> Arrays:
        """Run a stage on those of `arrays` that it reads."""
        with self._lock:
            if stage not in self._functions:
                self._functions[stage] = _compile_stage(self._stages[stage])
        inputs = [
            keras.ops.convert_to_tensor(np.asarray(arrays[name], tensor.dtype))
            for name, tensor in self._stages[stage].inputs.items()
        ]
        outputs = self._functions[stage](*inputs) | self._stages[stage].decoder_weights
        return {name: np.array(keras.ops.convert_to_numpy(each)) for name, each in outputs.items()}


def _compile_stage(stage: Stage) -> Callable[..., dict[str, Tensor]]:
    subgraph = keras.Function(list(stage.inputs.values()), dict(stage.outputs))

    def run_stage(*inputs: Tensor) -> Any:
        return subgraph(list(inputs))

    if keras.backend.backend() != "tensorflow":  # JAX would compile again for each shape.
        return run_stage

    import tensorflow as tf

    signature = [tf.TensorSpec(tensor.shape, tensor.dtype) for tensor in stage.inputs.values()]
    return tf.function(run_stage).get_concrete_function(*signature)
