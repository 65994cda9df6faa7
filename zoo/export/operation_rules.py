"""Export rules for `keras.ops` functions and operators on symbolic tensors, such as `x + y`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import activations, ops

from zoo.blocks.graph import get_operation_type
from zoo.blocks.masking import FLIP_TYPE, GET_ITEM_TYPE
from zoo.export.activations import apply_activation
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import ExportError, check_settings, export_rule

_BINARY_OPERATORS = {
    ops.add: "Add",
    ops.subtract: "Sub",
    ops.multiply: "Mul",
    ops.divide: "Div",
    ops.true_divide: "Div",
    ops.power: "Pow",
    ops.maximum: "Max",
    ops.minimum: "Min",
}
_UNARY_OPERATORS = {
    ops.negative: "Neg",
    ops.absolute: "Abs",
    ops.exp: "Exp",
    ops.log: "Log",
    ops.sqrt: "Sqrt",
    ops.stop_gradient: "Identity",
}
_ACTIVATIONS = ("relu", "relu6", "selu", "sigmoid", "silu", "softplus", "softsign", "tanh")
_MAX_INDEX = 2**31


def _register_operation(function: Callable[..., Any]) -> Callable[..., Any]:
    return export_rule.register(get_operation_type(function))


def _convert_elementwise(
    operator: str, operation: keras.Operation, graph: Graph, *operands: Any
) -> Value:
    values = [each if isinstance(each, Value) else np.asarray(each, "float32") for each in operands]
    return graph.op(operator, *values)


def _convert_activation(
    name: str, operation: keras.Operation, graph: Graph, inputs: Value
) -> Value:
    return apply_activation(graph, activations.get(name), inputs)


for _operand_count, _operators in ((1, _UNARY_OPERATORS), (2, _BINARY_OPERATORS)):
    for _function, _operator in _operators.items():
        _type = get_operation_type(_function, _operand_count)
        export_rule.register(_type, partial(_convert_elementwise, _operator))
for _name in _ACTIVATIONS:
    _register_operation(getattr(ops, _name))(partial(_convert_activation, _name))


@_register_operation(activations.relu)
def _convert_relu(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    check_settings(operation, negative_slope=0, max_value=None, threshold=0)
    return graph.op("Relu", inputs)


@_register_operation(ops.leaky_relu)
def _convert_leaky_relu(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    return graph.op("LeakyRelu", inputs, alpha=float(operation.negative_slope))


@_register_operation(ops.elu)
def _convert_elu(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    return graph.op("Elu", inputs, alpha=float(operation.alpha))


@_register_operation(ops.gelu)
def _convert_gelu(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    return graph.op("Gelu", inputs, approximate="tanh" if operation.approximate else "none")


@_register_operation(ops.softmax)
def _convert_softmax(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    check_settings(operation, axis=-1)
    return graph.op("Softmax", inputs, bound=1)


@_register_operation(ops.square)
def _convert_square(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    return graph.op("Mul", inputs, inputs)


@_register_operation(lambda x: ops.concatenate([x, x]))
def _convert_concatenate(operation: keras.Operation, graph: Graph, parts: list[Value]) -> Value:
    return graph.op("Concat", *parts, axis=operation.axis)


@export_rule.register(FLIP_TYPE)
def _convert_flip(operation: keras.Operation, graph: Graph, inputs: Value) -> Value:
    return graph.reverse_axis(inputs, operation.axis)


@export_rule.register(GET_ITEM_TYPE)
def _convert_get_item(operation: keras.Operation, graph: Graph, inputs: Value, key: Any) -> Value:
    keys = list(key) if isinstance(key, tuple) else [key]
    axis = 0
    for index, part in enumerate(keys):
        if part is Ellipsis:
            axis = index - len(keys)
        elif not isinstance(part, slice):
            raise ExportError(f"ONNX export of indexing supports only slices. Received: key={key}")
        elif part != slice(None):
            step = part.step or 1
            start = (0 if step > 0 else -1) if part.start is None else part.start
            stop = int(np.sign(step)) * _MAX_INDEX if part.stop is None else part.stop
            inputs = graph.op("Slice", inputs, [start], [stop], [axis], [step])
        axis += 1
    return inputs
