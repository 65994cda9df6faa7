"""Export rules for recurrent layers, which use ONNX Runtime's fused kernels."""

from collections.abc import Sequence

import numpy as np
from keras import activations, layers

from zoo.blocks.rnn import GRU, LSTM, Bidirectional
from zoo.export.onnx_graph import Graph, Value, quantize_columns
from zoo.export.registry import ExportError, check_settings, export_rule

# The index of each of ONNX's gates in Keras's order.
_LSTM_GATE_INDICES = [0, 3, 1, 2]
_SATURATING_BIAS = 20.0
_RNN_TYPES = (layers.LSTM, layers.GRU, layers.SimpleRNN, LSTM, GRU)
_MERGE_OPERATORS = {"sum": "Add", "mul": "Mul", "ave": "Mean"}


@export_rule.register
def _convert_unidirectional(
    layer: layers.LSTM | layers.GRU | layers.SimpleRNN | LSTM | GRU, graph: Graph, words: Value
) -> Value:
    states, _ = convert_rnn(graph, [layer], words, graph.get_lengths())
    return graph.reverse_axis(states, 1) if layer.go_backwards else states


@export_rule.register
def _convert_bidirectional(
    layer: layers.Bidirectional | Bidirectional, graph: Graph, words: Value
) -> Value:
    forward, backward = layer.forward_layer, layer.backward_layer
    if type(forward) not in _RNN_TYPES or type(backward) is not type(forward):
        raise ExportError(
            f"ONNX export of layer {layer.name!r} requires two LSTM, GRU or SimpleRNN layers. "
            f"Received: {type(forward).__name__} and {type(backward).__name__}"
        )
    check_settings(backward, units=forward.units, go_backwards=True)
    states, _ = convert_rnn(graph, [forward, backward], words, graph.get_lengths())
    if layer.merge_mode not in _MERGE_OPERATORS:
        check_settings(layer, merge_mode="concat")
        return states
    directions = graph.add_node("Split", states, output_count=2, axis=-1, num_outputs=2)
    return graph.op(_MERGE_OPERATORS[layer.merge_mode], *directions, bound=2)


def convert_rnn(
    graph: Graph, directions: Sequence[layers.RNN], words: Value, lengths: Value
) -> tuple[Value, Value]:
    """Run one layer, or a forward and a backward one, over `(batch, words, width)`.

    Returns:
        All outputs `(batch, words, units)` in word order, and the final ones `(batch, units)`.
    """
    for layer in directions:
        check_settings(layer, activation=activations.tanh, recurrent_activation=activations.sigmoid)
        check_settings(layer, use_bias=True, reset_after=True, stateful=False)
        check_settings(layer, return_sequences=True, return_state=False)
    first = directions[0]
    direction = (
        "bidirectional" if directions[1:] else "reverse" if first.go_backwards else "forward"
    )
    weights = [
        np.stack(parts) for parts in zip(*(each.get_weights() for each in directions), strict=True)
    ]
    if isinstance(first, layers.GRU):
        add_kernel = _add_gru
    elif isinstance(first, layers.SimpleRNN):
        add_kernel = _add_simple_rnn
    else:
        add_kernel = _add_int8_lstm if graph.quantize and np.isfinite(words.bound) else _add_lstm
    steps = graph.op("Transpose", words, perm=[1, 0, 2])
    states, final = add_kernel(graph, steps, lengths, weights, direction)
    if add_kernel is _add_int8_lstm:
        states, final = (graph.slice_axis(value, -1, 0, first.units) for value in (states, final))
    states = graph.op("Reshape", graph.op("Transpose", states, perm=[2, 0, 1, 3]), [0, 0, -1])
    return states, graph.op("Reshape", graph.op("Transpose", final, perm=[1, 0, 2]), [0, -1])


def _add_simple_rnn(
    graph: Graph, steps: Value, lengths: Value, weights: list[np.ndarray], direction: str
) -> list[Value]:
    kernel, recurrent, bias = weights
    inputs = steps, kernel.mT, recurrent.mT, np.hstack([bias, 0 * bias]), lengths
    settings = {"hidden_size": recurrent.shape[1], "direction": direction}
    return graph.add_node("RNN", *inputs, output_count=2, bound=1, **settings)


def _add_gru(
    graph: Graph, steps: Value, lengths: Value, weights: list[np.ndarray], direction: str
) -> list[Value]:
    kernel, recurrent, bias = weights
    inputs = steps, kernel.mT, recurrent.mT, bias.reshape(len(bias), -1), lengths
    settings = {"hidden_size": recurrent.shape[1], "direction": direction, "linear_before_reset": 1}
    return graph.add_node("GRU", *inputs, output_count=2, bound=1, **settings)


def _add_lstm(
    graph: Graph, steps: Value, lengths: Value, weights: list[np.ndarray], direction: str
) -> list[Value]:
    kernel, recurrent, bias = (_merge_gates(_split_gates(array)) for array in weights)
    inputs = steps, kernel.mT, recurrent.mT, np.hstack([bias, 0 * bias]), lengths
    settings = {"hidden_size": recurrent.shape[1], "direction": direction}
    return graph.add_node("LSTM", *inputs, output_count=2, bound=1, **settings)


def _add_int8_lstm(
    graph: Graph, steps: Value, lengths: Value, weights: list[np.ndarray], direction: str
) -> list[Value]:
    """The dynamically quantized kernel, with sentinels that fix its scales.

    The kernel takes its scales from the minimum and maximum of the whole batch, which would make a
    sentence's result depend on the others. So the inputs get two sentinel columns, at minus and
    plus their bound. The state gets two sentinel units with saturated gates, which fall and rise
    as fast as any unit can. All four have zero weights.
    """
    kernel, recurrent, bias = (
        _append_range_sentinels(_split_gates(array), axis=-1) for array in weights
    )
    bias[..., -2:] = _SATURATING_BIAS
    bias[..., 3, -1] = -_SATURATING_BIAS
    bias = _merge_gates(bias)
    (kernel, kernel_scales), (recurrent, recurrent_scales) = (
        quantize_columns(_append_range_sentinels(_merge_gates(array), axis=1))
        for array in (kernel, recurrent)
    )

    limits = np.array([-steps.bound, steps.bound], np.float32)
    shape = graph.op("Concat", graph.op("Shape", steps, end=2), [2], axis=0)
    clipped = graph.op("Clip", steps, *limits)
    extended = graph.op("Concat", clipped, graph.op("Expand", limits, shape), axis=2)

    zero_points = np.zeros(kernel_scales.shape, np.int8)
    inputs = extended, kernel, recurrent, np.hstack([bias, 0 * bias]), lengths, None, None, None
    scales = kernel_scales, zero_points, recurrent_scales, zero_points
    settings = {
        "hidden_size": recurrent.shape[1],
        "direction": direction,
        "domain": "com.microsoft",
    }
    return graph.add_node(
        "DynamicQuantizeLSTM", *inputs, *scales, output_count=2, bound=1, **settings
    )


def _split_gates(array: np.ndarray) -> np.ndarray:
    """`(..., 4 * units)` in Keras's order to `(..., 4, units)` in ONNX's."""
    return array.reshape(*array.shape[:-1], 4, -1)[..., _LSTM_GATE_INDICES, :]


def _merge_gates(array: np.ndarray) -> np.ndarray:
    return array.reshape(*array.shape[:-2], -1)


def _append_range_sentinels(array: np.ndarray, axis: int) -> np.ndarray:
    pad_widths = [(0, 0)] * array.ndim
    pad_widths[axis] = (0, 2)
    return np.pad(array, pad_widths)
