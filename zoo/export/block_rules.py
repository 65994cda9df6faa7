"""Export rules for the layers of `zoo.blocks`."""

from typing import Any

import numpy as np
from onnx import TensorProto

from zoo.blocks.base import MASKED_SCORE
from zoo.blocks.biaffine import Biaffine, GatherHeads
from zoo.blocks.characters import Affixes, AffixLSTM, CharCNN, CharLSTM
from zoo.blocks.convolution import MaskedConv1D
from zoo.blocks.crf import CRF
from zoo.blocks.embeddings import GatherWords, MaskPadding
from zoo.blocks.encoders import Reverse, Window
from zoo.blocks.features import FlattenFeatures
from zoo.blocks.feedforward import LabelSlots, SlotProjection, SumBiasActivation, SumSlots
from zoo.blocks.language_model import AuxiliaryLanguageModel
from zoo.blocks.masking import AlignReversed, ZeroPadding
from zoo.blocks.rnn import LSTM
from zoo.blocks.rotary import compute_rotary_frequencies
from zoo.blocks.transformer import RotarySelfAttention
from zoo.export.activations import apply_activation
from zoo.export.onnx_graph import Graph, Value
from zoo.export.registry import export_rule
from zoo.export.rnn import convert_rnn
from zoo.export.rules import compute_attention, convert_conv1d
from zoo.features.lexical import AFFIX_LENGTH


@export_rule.register
def _convert_gather_words(layer: GatherWords, graph: Graph, vectors: Value, ids: Value) -> Value:
    return graph.op("Gather", vectors, ids)


@export_rule.register
def _convert_pass_through(
    layer: MaskPadding | AuxiliaryLanguageModel, graph: Graph, states: Value, unused: Value
) -> Value:
    return states


@export_rule.register
def _convert_zero_padding(layer: ZeroPadding, graph: Graph, states: Value, ids: Value) -> Value:
    feature_axes = list(range(2, len(layer.output.shape)))
    mask = graph.op("Unsqueeze", graph.op("Cast", ids, to=TensorProto.BOOL), feature_axes)
    return graph.op("Where", mask, states, 0.0, bound=states.bound)


@export_rule.register
def _convert_align_reversed(layer: AlignReversed, graph: Graph, states: Value, ids: Value) -> Value:
    lengths = graph.op("Cast", graph.get_lengths(), to=TensorProto.INT64)
    states = graph.reverse_axis(states, 1)
    return graph.op("ReverseSequence", states, lengths, batch_axis=0, time_axis=1)


@export_rule.register
def _convert_flatten_features(layer: FlattenFeatures, graph: Graph, features: Value) -> Value:
    floats = graph.op("Cast", features, to=TensorProto.FLOAT, bound=features.bound)
    return graph.op("Reshape", floats, [0] * layer.batch_rank + [layer.width])


@export_rule.register
def _convert_affixes(layer: Affixes, graph: Graph, ids: Value) -> Value:
    return graph.op("Reshape", graph.lookup_embeddings(layer.embeddings, ids), [0, -1])


@export_rule.register
def _convert_char_cnn(layer: CharCNN, graph: Graph, ids: Value) -> Value:
    chars = graph.lookup_embeddings(layer.embeddings, ids)
    shifted = [graph.slice_axis(chars, 1, start, start - 2 or None) for start in range(3)]
    features = graph.op("MatMul", graph.op("Concat", *shifted, axis=2), layer.kernel)
    mask = graph.op("Cast", graph.op("Sign", graph.slice_axis(ids, 1, 2)), to=TensorProto.FLOAT)
    features = graph.op("Mul", features, graph.op("Unsqueeze", mask, [2]))
    pooled = graph.op("Relu", graph.op("ReduceMax", features, [1], keepdims=0))
    return graph.op("Tanh", graph.op("Add", pooled, layer.bias), bound=1)


@export_rule.register
def _convert_char_lstm(layer: CharLSTM, graph: Graph, ids: Value) -> Value:
    directions = [layer.forward_layer, layer.backward_layer]
    return _encode_characters(graph, directions, layer.embeddings, ids)


@export_rule.register
def _convert_affix_lstm(layer: AffixLSTM, graph: Graph, ids: Value) -> Value:
    lengths = graph.op("Cast", _count_characters(graph, ids), to=TensorProto.INT64)
    reversed_ids = graph.op("ReverseSequence", ids, lengths, batch_axis=0, time_axis=1)
    states = [
        _encode_characters(
            graph, [rnn], layer.embeddings, graph.slice_axis(row, 1, 0, AFFIX_LENGTH)
        )
        for rnn, row in ((layer.prefix_layer, ids), (layer.suffix_layer, reversed_ids))
    ]
    return graph.op("Concat", *states, axis=1)


def _encode_characters(graph: Graph, directions: list[LSTM], embeddings: Any, ids: Value) -> Value:
    chars = graph.lookup_embeddings(embeddings, ids)
    return convert_rnn(graph, directions, chars, _count_characters(graph, ids))[1]


def _count_characters(graph: Graph, ids: Value) -> Value:
    return graph.op("ReduceSum", graph.op("Sign", ids), [1], keepdims=0)


@export_rule.register
def _convert_reverse(layer: Reverse, graph: Graph, words: Value) -> Value:
    return graph.reverse_axis(words, 1)


@export_rule.register
def _convert_window(layer: Window, graph: Graph, words: Value) -> Value:
    reach = layer.reach
    starts, ends = (
        _repeat_for_batch(graph, np.tile(np.asarray(vector), (reach, 1)), words)
        for vector in (layer.start, layer.end)
    )
    padded = graph.op("Concat", starts, _fill_padding(graph, words, layer.end), ends, axis=1)
    shifted = [
        graph.slice_axis(padded, 1, start, start - 2 * reach or None)
        for start in range(2 * reach + 1)
    ]
    return graph.op("Concat", *shifted, axis=2)


@export_rule.register
def _convert_masked_conv1d(layer: MaskedConv1D, graph: Graph, words: Value) -> Value:
    return convert_conv1d(layer, graph, _fill_padding(graph, words, 0.0))


@export_rule.register
def _convert_self_attention(layer: RotarySelfAttention, graph: Graph, words: Value) -> Value:
    length = graph.get_axis_size(words, 1)
    segment_length = graph.op("Min", length, [layer.segment_length])
    pad_width = graph.op("Mod", graph.op("Neg", length), segment_length)
    padding = graph.op("Concat", [0, 0, 0, 0], pad_width, [0], axis=0)
    padded = graph.op("Pad", graph.project(words, layer.kernel, layer.bias), padding)

    mask_shape = graph.op("Concat", [-1, 1, 1], segment_length, axis=0)
    mask = graph.op("Reshape", graph.build_padding_mask(padded), mask_shape)
    shape = graph.op("Concat", [-1], segment_length, [3 * layer.heads, layer.head_width], axis=0)
    heads = graph.op("Transpose", graph.op("Reshape", padded, shape), perm=[0, 2, 1, 3])
    queries, keys, values = graph.add_node("Split", heads, output_count=3, axis=1, num_outputs=3)
    queries = graph.op("Mul", queries, layer.head_width**-0.5)
    queries, keys = _apply_rotary_embedding(graph, [queries, keys], 2, layer.head_width)
    attended = compute_attention(graph, queries, keys, values, mask)

    shape = graph.op("Concat", graph.op("Shape", padded, end=2), [-1], axis=0)
    attended = graph.op("Slice", graph.op("Reshape", attended, shape), [0], length, [1])
    return graph.project(attended, layer.output_kernel)


@export_rule.register
def _convert_slot_projection(layer: SlotProjection, graph: Graph, words: Value) -> Value:
    return graph.project(_prepend_rows(graph, layer.symbols, words), layer.kernel)


@export_rule.register
def _convert_sum_slots(layer: SumSlots, graph: Graph, projected: Value, indices: Value) -> Value:
    slot_count = np.int32(layer.slot_count)
    rows = graph.op("Reshape", projected, [0, -1, layer.units])
    offsets = slot_count + np.arange(slot_count, dtype=np.int32)
    row_indices = graph.op("Add", graph.op("Mul", indices, slot_count), offsets)
    return graph.op("ReduceSum", _batch_gather(graph, rows, row_indices), [2], keepdims=0)


@export_rule.register
def _convert_label_slots(layer: LabelSlots, graph: Graph, labels: Value) -> Value:
    embedded = graph.lookup_embeddings(layer.embeddings, graph.op("Add", labels, np.int32(1)))
    return graph.project(graph.op("Reshape", embedded, [0, 0, -1]), layer.kernel)


@export_rule.register
def _convert_sum_bias_activation(layer: SumBiasActivation, graph: Graph, *parts: Value) -> Value:
    return apply_activation(graph, layer.activation, graph.op("Sum", *parts, layer.bias))


@export_rule.register
def _convert_crf(layer: CRF, graph: Graph, states: Value) -> Value:
    return graph.project(states, layer.kernel, layer.bias)


@export_rule.register
def _convert_biaffine(layer: Biaffine, graph: Graph, dependents: Value, heads: Value) -> Value:
    kernel, bias = (np.asarray(weights) * layer.scale for weights in (layer.kernel, layer.bias))
    queries = graph.project(dependents, kernel, bias)
    queries, keys = _apply_rotary_embedding(graph, [queries, heads], 1, len(kernel))
    arcs = graph.op("MatMul", queries, graph.op("Transpose", keys, perm=[0, 2, 1]))
    mask = graph.op("Unsqueeze", graph.build_padding_mask(heads), [1])
    arcs = graph.op("Where", mask, arcs, MASKED_SCORE)
    return graph.op("Concat", graph.project(dependents, layer.root), arcs, axis=-1)


@export_rule.register
def _convert_gather_heads(layer: GatherHeads, graph: Graph, words: Value, heads: Value) -> Value:
    rows = _prepend_rows(graph, layer.root, words)
    return _batch_gather(graph, rows, graph.op("Max", heads, np.int32(0)))


def _apply_rotary_embedding(
    graph: Graph, tensors: list[Value], time_axis: int, width: int
) -> list[Value]:
    positions = graph.op("Cast", graph.build_positions(tensors[0], time_axis), to=TensorProto.FLOAT)
    frequencies = compute_rotary_frequencies(width)
    angles = graph.op("Mul", graph.op("Unsqueeze", positions, [1]), frequencies)
    cos, sin = graph.op("Cos", angles), graph.op("Sin", angles)

    def rotate_pairs(vectors: Value) -> Value:
        x, y = graph.add_node("Split", vectors, output_count=2, axis=-1, num_outputs=2)
        first = graph.op("Sub", graph.op("Mul", x, cos), graph.op("Mul", y, sin))
        second = graph.op("Add", graph.op("Mul", x, sin), graph.op("Mul", y, cos))
        return graph.op("Concat", first, second, axis=-1)

    return [rotate_pairs(tensor) for tensor in tensors]


def _fill_padding(graph: Graph, words: Value, fill_value: Any) -> Value:
    mask = graph.op("Unsqueeze", graph.build_padding_mask(words), [2])
    return graph.op("Where", mask, words, fill_value)


def _repeat_for_batch(graph: Graph, rows: Any, words: Value) -> Value:
    shape = graph.op("Concat", graph.get_axis_size(words, 0), [1, 1], axis=0)
    return graph.op("Expand", rows, shape)


def _prepend_rows(graph: Graph, rows: Any, words: Value) -> Value:
    return graph.op("Concat", _repeat_for_batch(graph, rows, words), words, axis=1)


def _batch_gather(graph: Graph, rows: Value, indices: Value) -> Value:
    indices = graph.op("Unsqueeze", graph.op("Cast", indices, to=TensorProto.INT64), [-1])
    return graph.op("GatherND", rows, indices, batch_dims=1)
