"""Export rules for Keras's position-wise layers, convolutions and attention."""

from functools import reduce

import keras
import numpy as np
from keras import layers

from zoo.blocks.base import MASKED_SCORE
from zoo.blocks.convolution import compute_kernel_offsets
from zoo.blocks.encoders import MaskedConcatenate
from zoo.blocks.time_distributed import FlatTimeDistributed
from zoo.export.activations import apply_activation
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import ExportError, check_settings, export_rule

# Normalized values are almost never more standard deviations than this from their mean.
_MAX_DEVIATIONS = 4
_MERGE_OPERATORS = {
    layers.Subtract: "Sub",
    layers.Multiply: "Mul",
    layers.Maximum: "Max",
    layers.Minimum: "Min",
}


@export_rule.register
def _convert_identity(
    layer: layers.Identity
    | layers.Dropout
    | layers.SpatialDropout1D
    | layers.AlphaDropout
    | layers.GaussianDropout
    | layers.GaussianNoise
    | layers.ActivityRegularization,
    graph: Graph,
    inputs: Value,
) -> Value:
    return inputs


@export_rule.register
def _convert_dense(layer: layers.Dense, graph: Graph, inputs: Value) -> Value:
    check_settings(layer, quantization_mode=None)
    outputs = graph.project(inputs, layer.kernel, layer.bias)
    return apply_activation(graph, layer.activation, outputs)


@export_rule.register
def _convert_embedding(layer: layers.Embedding, graph: Graph, ids: Value) -> Value:
    check_settings(layer, quantization_mode=None)
    return graph.lookup_embeddings(layer.embeddings, ids)


@export_rule.register
def _convert_time_distributed(
    layer: layers.TimeDistributed | FlatTimeDistributed, graph: Graph, inputs: Value
) -> Value:
    return export_rule(layer.layer, graph, inputs)


@export_rule.register
def _convert_sequential(model: keras.Sequential, graph: Graph, inputs: Value) -> Value:
    return reduce(lambda value, layer: export_rule(layer, graph, value), model.layers, inputs)


@export_rule.register
def _convert_concatenate(
    layer: layers.Concatenate | MaskedConcatenate, graph: Graph, *parts: Value
) -> Value:
    return graph.op("Concat", *parts, axis=layer.axis)


@export_rule.register
def _convert_add(layer: layers.Add, graph: Graph, *parts: Value) -> Value:
    return graph.op("Sum", *parts, bound=sum(part.bound for part in parts))


@export_rule.register
def _convert_average(layer: layers.Average, graph: Graph, *parts: Value) -> Value:
    return graph.op("Mul", graph.op("Sum", *parts), 1 / len(parts))


@export_rule.register
def _convert_merge(
    layer: layers.Subtract | layers.Multiply | layers.Maximum | layers.Minimum,
    graph: Graph,
    *parts: Value,
) -> Value:
    return reduce(lambda left, right: graph.op(_MERGE_OPERATORS[type(layer)], left, right), parts)


@export_rule.register
def _convert_layer_norm(layer: layers.LayerNormalization, graph: Graph, inputs: Value) -> Value:
    check_settings(layer, rms_scaling=False)
    gamma, beta = _get_scale_and_shift(layer)
    bound = _MAX_DEVIATIONS * float(np.sqrt(np.mean(gamma**2))) + float(np.abs(beta).max())
    return graph.op("LayerNormalization", inputs, gamma, beta, epsilon=layer.epsilon, bound=bound)


@export_rule.register
def _convert_batch_norm(layer: layers.BatchNormalization, graph: Graph, inputs: Value) -> Value:
    gamma, beta = _get_scale_and_shift(layer)
    scale = gamma / np.sqrt(np.asarray(layer.moving_variance) + layer.epsilon)
    shift = beta - scale * np.asarray(layer.moving_mean)
    return graph.op("Add", graph.op("Mul", inputs, scale), shift)


@export_rule.register
def convert_conv1d(layer: layers.Conv1D, graph: Graph, words: Value) -> Value:
    """As a product with the concatenated windows, which `Graph.project` can quantize."""
    check_settings(layer, strides=(1,), groups=1, data_format="channels_last")
    offsets, (left, right) = compute_kernel_offsets(layer)
    padded = graph.op("Pad", words, [0, left, 0, 0, right, 0])
    shifted = [graph.slice_axis(padded, 1, start, start - offsets[-1] or None) for start in offsets]
    kernel = np.reshape(np.asarray(layer.kernel), (-1, layer.filters))
    outputs = graph.project(graph.op("Concat", *shifted, axis=2), kernel, layer.bias)
    return apply_activation(graph, layer.activation, outputs)


@export_rule.register
def _convert_multi_head_attention(
    layer: layers.MultiHeadAttention,
    graph: Graph,
    query: Value,
    value: Value,
    key: Value | None = None,
    *,
    use_causal_mask: bool = False,
) -> Value:
    check_settings(layer, _use_gate=False, _sliding_window=None, attention_axes=(1,))

    def project_heads(inputs: Value, dense: layers.EinsumDense, scale: float = 1.0) -> Value:
        kernel = scale * np.asarray(dense.kernel)
        bias = None if dense.bias is None else scale * np.ravel(dense.bias)
        flat = graph.project(inputs, kernel.reshape(len(kernel), -1), bias)
        heads = graph.op("Reshape", flat, [0, 0, *kernel.shape[1:]])
        return graph.op("Transpose", heads, perm=[0, 2, 1, 3])

    mask = graph.op("Unsqueeze", graph.build_padding_mask(value), [1, 2])
    if use_causal_mask:
        query_positions = graph.op("Unsqueeze", graph.build_positions(query, 1), [1])
        is_earlier = graph.op("LessOrEqual", graph.build_positions(value, 1), query_positions)
        mask = graph.op("And", mask, is_earlier)
    attended = compute_attention(
        graph,
        project_heads(query, layer.query_dense, layer.key_dim**-0.5),
        project_heads(key or value, layer.key_dense),
        project_heads(value, layer.value_dense),
        mask,
    )
    kernel, bias = np.asarray(layer.output_dense.kernel), layer.output_dense.bias
    return graph.project(attended, kernel.reshape(-1, kernel.shape[-1]), bias)


def compute_attention(
    graph: Graph, queries: Value, keys: Value, values: Value, mask: Value
) -> Value:
    """Attention, from `(batch, heads, words, width)` to `(batch, words, heads * width)`."""
    scores = graph.op("MatMul", queries, graph.op("Transpose", keys, perm=[0, 1, 3, 2]))
    probabilities = graph.op("Softmax", graph.op("Where", mask, scores, MASKED_SCORE))
    attended = graph.op("Transpose", graph.op("MatMul", probabilities, values), perm=[0, 2, 1, 3])
    return graph.op("Reshape", attended, [0, 0, -1])


def _get_scale_and_shift(layer: keras.Layer) -> tuple[np.ndarray, np.ndarray]:
    """A normalization layer's `gamma` and `beta`, or their neutral values."""
    [shape] = layer.get_build_config().values()
    if np.ravel(layer.axis).tolist() not in ([-1], [len(shape) - 1]):
        raise ExportError(
            f"ONNX export of layer {layer.name!r} requires axis=-1. Received: axis={layer.axis}"
        )
    ones = np.ones(shape[-1], np.float32)
    gamma = ones if layer.gamma is None else np.asarray(layer.gamma)
    return gamma, 0 * ones if layer.beta is None else np.asarray(layer.beta)
