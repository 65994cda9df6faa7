"""Partitions a network into stages by the inputs that each tensor depends on.

- `words` depends on word types alone, so it runs once for each word type.
- `sentences` depends on tokens or subwords, and runs once for each batch.
- An output that depends on a decoder's decisions has a stage of its own name, run at each step.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import keras

from zoo.blocks.base import Tensor
from zoo.blocks.crf import CRF
from zoo.blocks.graph import Call, get_source_layer, get_tensor_name, list_calls
from zoo.errors import ZooError
from zoo.features.base import InputSpec, Level
from zoo.tasks.tagging import CRF_WEIGHTS

_SHARED_STAGES = ("words", "sentences")
_STAGE_INDICES = {Level.WORD_TYPE: 0, Level.TOKEN: 1, Level.SUBWORD: 1, Level.DECODER_STEP: 2}


@dataclass
class Stage:
    """A subgraph of a network.

    Attributes:
        inputs: Network inputs and outputs of earlier stages, by name.
        outputs: Network outputs and inputs of later stages, by name.
        calls: The layer calls between them, in topological order.
    """

    inputs: dict[str, Tensor] = field(default_factory=dict)
    outputs: dict[str, Tensor] = field(default_factory=dict)
    calls: list[Call] = field(default_factory=list)

    @property
    def decoder_weights(self) -> dict[str, keras.Variable]:
        """Weights that the stage also outputs, because a task's decoder needs them."""
        return {
            f"{call.layer.name}.{name}": getattr(call.layer, name)
            for call in self.calls
            if isinstance(call.layer, CRF)
            for name in CRF_WEIGHTS
        }


def partition_network(
    network: keras.Model, input_specs: Mapping[str, InputSpec]
) -> dict[str, Stage]:
    """The stages of a functional model with dict inputs and outputs, in execution order.

    Raises:
        ZooError: If the network has an input that `input_specs` lacks.
    """
    indices = _compute_stage_indices(network, input_specs)
    stages = {name: Stage() for name in (*_SHARED_STAGES, *network.output)}
    for output_name, output in network.output.items():
        names = (*_SHARED_STAGES, output_name)
        stages[names[indices[id(output)]]].outputs[output_name] = output
        for call in list_calls([output]):
            index = indices[id(call.outputs[0])]
            stage = stages[names[index]]
            if call in stage.calls:
                continue
            stage.calls.append(call)
            for tensor in call.inputs:
                name, source_index = get_tensor_name(tensor), indices[id(tensor)]
                is_input = isinstance(get_source_layer(tensor), keras.layers.InputLayer)
                if is_input:
                    stages[names[index if source_index else 0]].inputs[name] = tensor
                # Only the `words` stage is given the word types' inputs, so it passes them on.
                if source_index < index and not (is_input and source_index):
                    name = f"{name}/{names[source_index]}"
                    stages[names[source_index]].outputs[name] = stage.inputs[name] = tensor
    return {name: stage for name, stage in stages.items() if stage.outputs}


def _compute_stage_indices(
    network: keras.Model, input_specs: Mapping[str, InputSpec]
) -> dict[int, int]:
    """For the `id` of each tensor, the latest stage among the inputs that it depends on."""
    indices = {}
    for name, tensor in network.input.items():
        if name not in input_specs:
            raise ZooError(
                f"The network has an input {name!r} that no Featurizer or Task declares in its "
                f"input_specs. Declared inputs: {', '.join(input_specs)}"
            )
        indices[id(tensor)] = _STAGE_INDICES[input_specs[name].level]
    for call in list_calls(network.output.values()):
        index = max(indices[id(tensor)] for tensor in call.inputs)
        indices.update(dict.fromkeys(map(id, call.outputs), index))
    return indices
