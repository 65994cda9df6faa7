"""ONNX export rules for the layers of `zoo.blocks.backbone`."""

from functools import partial

import keras
from onnx import TensorProto

from zoo.blocks.backbone import BackboneTopLayers, ScalarMix
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import export_rule
from zoo.features.backbone.featurizer import FIRST_WORD_ID
from zoo.features.backbone.transformer import add_float_projection, add_transformer_layer


@export_rule.register
def _convert_scalar_mix(layer: ScalarMix, graph: Graph, codes: Value, *top_states: Value) -> Value:
    coefficients = keras.ops.convert_to_numpy(layer.compute_coefficients()).astype("float32")
    groups = graph.op("Cast", codes, to=TensorProto.FLOAT)
    parts = [graph.op("Gather", groups, index, axis=2) for index in range(layer.group_count)]
    terms = zip([*parts, *top_states], coefficients, strict=True)
    return graph.op("Sum", *(graph.op("Mul", part, coefficient) for part, coefficient in terms))


@export_rule.register
def _convert_top_layers(
    layer: BackboneTopLayers, graph: Graph, states: Value, word_ids: Value, word_states: Value
) -> Value:
    config = layer.transformer
    length = graph.get_axis_size(word_ids, 1)
    window_size = graph.op("Min", length, [config.window_size])
    padding = graph.op("Mod", graph.op("Neg", length), window_size)
    pads = graph.op("Concat", [0], padding, axis=0)
    states, word_ids = (graph.op("Pad", value, pads, None, [1]) for value in (states, word_ids))
    window_shape = graph.op("Concat", [-1], window_size, axis=0)
    states = graph.op("Reshape", states, graph.op("Concat", window_shape, [config.width], axis=0))
    padding_mask = graph.op("Reshape", graph.op("Sign", word_ids), window_shape)
    for index in range(layer.layer_count):
        weights = layer.merge_layer_weights(index)
        # Always float32: `Graph.project` does not smooth the outlier channels of these layers.
        project = partial(add_float_projection, graph, weights)
        states = add_transformer_layer(graph, states, weights, config, project, padding_mask)
    shape = graph.op("Concat", graph.op("Shape", word_ids), [config.width], axis=0)
    states = graph.op("Reshape", states, shape)

    all_ids = graph.op("Add", graph.build_positions(word_states, 1), FIRST_WORD_ID)
    word_ids = graph.op("Unsqueeze", graph.op("Cast", word_ids, to=TensorProto.INT64), [1])
    is_member = graph.op("Equal", word_ids, graph.op("Unsqueeze", all_ids, [1]))
    membership = graph.op("Cast", is_member, to=TensorProto.FLOAT)
    counts = graph.op("Max", graph.op("ReduceSum", membership, [2]), 1.0)
    pooled = graph.op("Div", graph.op("MatMul", membership, states), counts)
    centered = graph.op("Sub", pooled, layer.pretrained["mean"])
    return graph.op("Div", centered, layer.pretrained["stddev"])
