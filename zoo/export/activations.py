"""Export rules for activation functions, and the layers that apply them."""

from collections.abc import Callable
from typing import Any

from keras import activations, layers

from zoo.blocks.heads import single_class_softmax
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import ExportError, check_settings, export_rule

# For each function: the ONNX operator, and its attributes and output bound.
_OPERATORS: dict[Callable[..., Any], tuple[str, dict[str, Any]]] = {
    activations.linear: ("Identity", {}),
    activations.relu: ("Relu", {}),
    activations.leaky_relu: ("LeakyRelu", {"alpha": 0.2}),
    activations.elu: ("Elu", {}),
    activations.selu: ("Selu", {}),
    activations.gelu: ("Gelu", {}),
    activations.mish: ("Mish", {}),
    activations.softplus: ("Softplus", {}),
    activations.exponential: ("Exp", {}),
    activations.hard_silu: ("HardSwish", {}),
    activations.log_softmax: ("LogSoftmax", {}),
    activations.tanh: ("Tanh", {"bound": 1}),
    activations.sigmoid: ("Sigmoid", {"bound": 1}),
    activations.hard_sigmoid: ("HardSigmoid", {"bound": 1, "alpha": 1 / 6}),
    activations.softsign: ("Softsign", {"bound": 1}),
    activations.softmax: ("Softmax", {"bound": 1}),
    single_class_softmax: ("Softmax", {"bound": 1}),
}


def apply_activation(graph: Graph, activation: Callable[..., Any], inputs: Value) -> Value:
    """Apply a function of `keras.activations`, with its default arguments."""
    if activation is activations.silu:
        return graph.op("Mul", inputs, graph.op("Sigmoid", inputs))
    if activation is activations.relu6:
        return graph.op("Clip", inputs, 0.0, 6.0, bound=6)
    if activation not in _OPERATORS:
        name = getattr(activation, "__name__", activation)
        raise ExportError(f"There is no ONNX export rule for the activation {name!r}")
    operator, attributes = _OPERATORS[activation]
    return graph.op(operator, inputs, **attributes)


@export_rule.register
def _convert_activation(layer: layers.Activation, graph: Graph, inputs: Value) -> Value:
    return apply_activation(graph, layer.activation, inputs)


@export_rule.register
def _convert_relu(layer: layers.ReLU, graph: Graph, inputs: Value) -> Value:
    check_settings(layer, threshold=0)
    outputs = graph.op("LeakyRelu", inputs, alpha=float(layer.negative_slope))
    return outputs if layer.max_value is None else graph.op("Min", outputs, float(layer.max_value))


@export_rule.register
def _convert_leaky_relu(layer: layers.LeakyReLU, graph: Graph, inputs: Value) -> Value:
    return graph.op("LeakyRelu", inputs, alpha=float(layer.negative_slope))


@export_rule.register
def _convert_prelu(layer: layers.PReLU, graph: Graph, inputs: Value) -> Value:
    return graph.op("PRelu", inputs, layer.alpha)


@export_rule.register
def _convert_elu(layer: layers.ELU, graph: Graph, inputs: Value) -> Value:
    return graph.op("Elu", inputs, alpha=float(layer.alpha))


@export_rule.register
def _convert_softmax(layer: layers.Softmax, graph: Graph, inputs: Value) -> Value:
    check_settings(layer, axis=-1)
    return graph.op("Softmax", inputs, bound=1)
