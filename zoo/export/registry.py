"""`export_rule`: how each layer type is converted to ONNX."""

import inspect
from functools import singledispatch
from typing import Any

import keras

from zoo.errors import ZooError
from zoo.export.onnx_graph import Graph, Value


class ExportError(ZooError):
    """A network cannot be converted to ONNX, or the result differs from Keras."""


class ExportRules:
    """Conversion functions by exact layer type: a subclass may compute anything else.

    `register` is that of `functools.singledispatch`, so it reads the first parameter's annotation.
    A rule receives the layer, the `Graph`, and a `Value` for each input tensor. It also receives
    the keyword arguments of the layer's call for which it has a parameter.

    >>> class Negate(keras.Layer):
    ...     def call(self, inputs):
    ...         return -inputs
    >>> @export_rule.register
    ... def convert_negate(layer: Negate, graph: Graph, inputs: Value) -> Value:
    ...     return graph.op("Neg", inputs)
    """

    def __init__(self) -> None:
        self._dispatcher = singledispatch(self.__call__)
        self.register = self._dispatcher.register

    def __call__(self, layer: keras.Operation, graph: Graph, *inputs: Any, **keywords: Any) -> Any:
        """Add the nodes that compute `layer` to `graph`, and return its output or outputs."""
        layer_type = type(layer)
        rule = self._dispatcher.registry.get(layer_type)
        if rule is None:
            raise ExportError(
                f"There is no ONNX export rule for {layer_type.__name__} (layer {layer.name!r}). "
                "Add one with @zoo.export_rule.register"
            )
        signature = inspect.signature(rule)
        keywords = {
            name: value
            for name, value in keywords.items()
            if name in signature.parameters or isinstance(value, Value)
        }
        try:
            signature.bind(layer, graph, *inputs, **keywords)
        except TypeError as error:
            raise ExportError(
                f"The ONNX export rule for {layer_type.__name__} does not support the arguments "
                f"that layer {layer.name!r} was called with: {error}"
            ) from None
        return rule(layer, graph, *inputs, **keywords)


export_rule = ExportRules()


def check_settings(layer: keras.Operation, **supported_values: Any) -> None:
    """Raise `ExportError` unless each named attribute that `layer` has is of the given value."""
    for name, supported in supported_values.items():
        actual = getattr(layer, name, supported)
        if actual != supported:
            raise ExportError(
                f"ONNX export of {type(layer).__name__} (layer {layer.name!r}) requires "
                f"{name}={getattr(supported, '__name__', supported)!r}. "
                f"Received: {name}={getattr(actual, '__name__', actual)!r}"
            )
