"""Converts the stages of a network to ONNX graphs."""

import inspect
import math
from collections.abc import Mapping

import keras

from zoo.blocks.graph import Call
from zoo.export.onnx_graph import MAX_GRAPH_BYTES, Graph, Value
from zoo.export.partition import partition_network
from zoo.export.registry import ExportError, export_rule
from zoo.features.base import InputSpec


def export_network(
    network: keras.Model, input_specs: Mapping[str, InputSpec], *, quantize: bool
) -> dict[str, bytes]:
    """Convert a network to ONNX. `verify_export` checks the result.

    Args:
        network: A functional model with dict inputs and outputs.
        input_specs: The spec of each input, by name.
        quantize: Whether products with weights are computed in int8.

    Returns:
        A serialized ONNX model for each stage, in execution order.

    Raises:
        ExportError: If a layer has no export rule, or a setting that its rule does not support.
        ZooError: If the network has an input that `input_specs` lacks.

    >>> words = keras.Input((None,), dtype="int32", name="words")
    >>> network = keras.Model({"words": words}, {"upos": keras.layers.Embedding(9, 4)(words)})
    >>> list(export_network(network, {"words": InputSpec("words", (), "int32")}, quantize=True))
    ['sentences']
    """
    graphs = {}
    bounds = {name: spec.bound for name, spec in input_specs.items()}
    for stage_name, stage in partition_network(network, input_specs).items():
        graph = Graph(stage_name, quantize)
        values = {
            id(tensor): graph.add_input(Value(name, bounds.get(name, math.inf)), tensor.dtype)
            for name, tensor in stage.inputs.items()
        }
        for call in stage.calls:
            values |= _convert_call(call, graph, values)
        for name, tensor in stage.outputs.items():
            graph.add_output(values[id(tensor)], name, tensor.dtype)
            bounds[name] = values[id(tensor)].bound
        for name, weights in stage.decoder_weights.items():
            graph.add_output(weights, name)
        if graph.constant_bytes > MAX_GRAPH_BYTES:
            raise ExportError(f"The weights of stage {stage_name!r} exceed ONNX's limit of 2 GB")
        graphs[stage_name] = graph.serialize()
    return graphs


def _convert_call(call: Call, graph: Graph, values: Mapping[int, Value]) -> dict[int, Value]:
    """Convert one call. `values` and the result are keyed by the `id` of a symbolic tensor."""
    args, kwargs = call.map_arguments(lambda tensor: values[id(tensor)])
    # Binding makes `layer(query=x, value=y)` the same as `layer(x, y)`.
    bound = inspect.signature(call.layer.call).bind_partial(*args, **kwargs)
    if isinstance(call.layer, keras.Layer):
        inputs = [value for value in keras.tree.flatten(bound.args) if isinstance(value, Value)]
    else:  # An operation's operands may be constants.
        inputs = list(bound.args)
    try:
        results = keras.tree.flatten(export_rule(call.layer, graph, *inputs, **bound.kwargs))
    except ExportError:
        raise
    except Exception as error:  # A failing rule must not prevent a model from being saved.
        raise ExportError(f"The export rule of {call.layer.name!r} raised {error!r}") from error
    if len(results) != len(call.outputs) or not all(isinstance(each, Value) for each in results):
        raise ExportError(
            f"The export rule of {call.layer.name!r} must return {len(call.outputs)} Value(s). "
            f"Received: {results}"
        )
    return dict(zip(map(id, call.outputs), results, strict=True))
