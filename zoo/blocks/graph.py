"""Traversal of a functional model's graph. It uses Keras's private API."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import keras

from zoo.blocks.base import Tensor


@dataclass(frozen=True)
class Call:
    """One application of a layer, or of a `keras.ops` operation, to symbolic tensors."""

    _node: Any

    @property
    def layer(self) -> keras.Operation:
        return self._node.operation

    @property
    def inputs(self) -> list[Tensor]:
        return self._node.input_tensors

    @property
    def outputs(self) -> list[Tensor]:
        return self._node.outputs

    def map_arguments(self, function: Callable[[Tensor], Any]) -> tuple[tuple, dict[str, Any]]:
        """The positional and keyword arguments, with `function` applied to each tensor."""
        return self._node.arguments.convert(
            lambda value: function(value) if isinstance(value, keras.KerasTensor) else value
        )

    def replay(self, tensors: Mapping[int, Tensor], layer: keras.Operation) -> list[Tensor]:
        """The outputs of `layer` for other inputs, given by the `id` of those they replace."""
        if layer is self.layer and all(tensors[id(tensor)] is tensor for tensor in self.inputs):
            return self.outputs
        args, kwargs = self.map_arguments(lambda tensor: tensors[id(tensor)])
        return keras.tree.flatten(layer(*args, **kwargs))


def get_source_call(tensor: Tensor) -> Call:
    """The call that produced a symbolic tensor."""
    layer, node_index, _ = tensor._keras_history
    return Call(layer._inbound_nodes[node_index])


def get_source_layer(tensor: Tensor) -> keras.Operation:
    """The layer that produced a symbolic tensor."""
    return get_source_call(tensor).layer


def get_tensor_name(tensor: Tensor) -> str:
    """The source layer's name, with indices if the layer is shared or has several outputs."""
    layer, node_index, output_index = tensor._keras_history
    return f"{layer.name}:{node_index}:{output_index}" if node_index or output_index else layer.name


def get_operation_type(function: Callable[..., Tensor], operand_count: int = 1) -> type:
    """The class of the node that a `keras.ops` function adds to a graph. Keras exports none."""
    return type(get_source_layer(function(*[keras.KerasTensor((1, 2, 2))] * operand_count)))


def list_calls(tensors: Iterable[Tensor]) -> list[Call]:
    """The calls that `tensors` depend on, in topological order, without the input layers."""
    return [call for call in _sort_calls(tensors) if call.inputs]


def find_model_inputs(tensors: Iterable[Tensor]) -> dict[str, Tensor]:
    """The model inputs that `tensors` depend on, by name."""
    return {call.layer.name: call.outputs[0] for call in _sort_calls(tensors) if not call.inputs}


def _sort_calls(tensors: Iterable[Tensor]) -> list[Call]:
    """Depth-first post-order. Iterative, as a deep network would exceed the recursion limit."""
    ordered: dict[Call, None] = {}
    stack = [get_source_call(tensor) for tensor in tensors][::-1]
    while stack:
        sources = map(get_source_call, reversed(stack[-1].inputs))
        if pending := [call for call in sources if call not in ordered]:
            stack += pending
        else:
            ordered[stack.pop()] = None
    return list(ordered)
