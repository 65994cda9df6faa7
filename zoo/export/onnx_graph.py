"""Builds an ONNX graph node by node."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

# The size limit of a protocol buffer, less a margin for the nodes.
MAX_GRAPH_BYTES = 2_100_000_000
_OPSETS = {"": 20, "com.microsoft": 1}
_IR_VERSION = 9
_ZERO_POINT = np.uint8(128)
# These operators only move values, so a bound on their inputs is a bound on their outputs.
_BOUND_PRESERVING_OPERATORS = {
    "Concat",
    "Gather",
    "Identity",
    "Pad",
    "Reshape",
    "ReverseSequence",
    "Slice",
    "Transpose",
}


@dataclass(frozen=True)
class Value:
    """A tensor of a `Graph`. An int8 LSTM clips its input to the interval `[-bound, bound]`."""

    name: str
    bound: float = np.inf


class Graph:
    """One stage of a network. With `quantize`, products with weights are computed in int8."""

    def __init__(self, name: str, quantize: bool) -> None:
        self.name, self.quantize = name, quantize
        self.constant_bytes = 0
        self._graph = helper.make_graph([], name, [], [])
        self._input_names: set[str] = set()
        self._quantized: dict[Value, tuple[Value, Value | float]] = {}

    def add_input(self, value: Value, dtype: Any = np.float32) -> Value:
        """Declare `value` as an input, unless it is one already."""
        if value.name not in self._input_names:
            self._input_names.add(value.name)
            self._graph.input.append(_make_value_info(value.name, dtype))
        return value

    def add_output(self, value: Any, name: str, dtype: Any = np.float32) -> None:
        """Declare a value or a constant as the output `name`."""
        self._graph.node.append(helper.make_node("Identity", [self._resolve_name(value)], [name]))
        self._graph.output.append(_make_value_info(name, dtype))

    def op(self, kind: str, *inputs: Any, bound: float = np.inf, **attributes: Any) -> Value:
        """Add a node with one output.

        Args:
            kind: The ONNX operator, of opset 20.
            *inputs: Values, constants (arrays, variables, lists, scalars), or `None` to omit one.
            bound: A bound on the output's absolute values, if one is known.
            **attributes: The operator's attributes.

        Returns:
            The node's output.

        >>> graph = Graph("sentences", quantize=False)
        >>> graph.op("Tanh", graph.add_input(Value("states")), bound=1).bound
        1
        """
        return self.add_node(kind, *inputs, bound=bound, **attributes)[0]

    def add_node(
        self,
        kind: str,
        *inputs: Any,
        output_count: int = 1,
        bound: float = np.inf,
        **attributes: Any,
    ) -> list[Value]:
        """As `op`, for an operator with `output_count` outputs."""
        names = [f"{self.name}/{len(self._graph.node)}.{index}" for index in range(output_count)]
        input_names = [self._resolve_name(value) for value in inputs]
        self._graph.node.append(helper.make_node(kind, input_names, names, **attributes))
        if kind in _BOUND_PRESERVING_OPERATORS:
            bound = max(map(_get_bound, inputs if kind == "Concat" else inputs[:1]))
        return [Value(name, bound) for name in names]

    def slice_axis(self, value: Value, axis: int, start: int, stop: int | None = None) -> Value:
        """`value[start:stop]` along `axis`."""
        return self.op("Slice", value, [start], [2**31 if stop is None else stop], [axis])

    def reverse_axis(self, value: Value, axis: int) -> Value:
        """`value[::-1]` along `axis`."""
        return self.op("Slice", value, [-1], [-(2**31)], [axis], [-1])

    def get_axis_size(self, value: Value, axis: int) -> Value:
        """The size of `axis`, with shape `(1,)`."""
        return self.op("Shape", value, start=axis, end=axis + 1)

    def build_positions(self, value: Value, axis: int) -> Value:
        """0, 1, 2... up to the size of `axis`."""
        return self.op("Range", 0, self.op("Squeeze", self.get_axis_size(value, axis)), 1)

    def get_lengths(self) -> Value:
        """`(batch,)`: the number of words in each sentence."""
        return self.add_input(Value("lengths"), np.int32)

    def build_padding_mask(self, words: Value) -> Value:
        """`(batch, words)`: true for a word, false for padding."""
        lengths = self.op("Cast", self.get_lengths(), to=onnx.TensorProto.INT64)
        return self.op("Less", self.build_positions(words, 1), self.op("Unsqueeze", lengths, [1]))

    def lookup_embeddings(self, table: Any, ids: Value) -> Value:
        """Rows of an embedding table, which is stored as float16 with `quantize`."""
        if not self.quantize:
            return self.op("Gather", table, ids)
        rows = self.op("Gather", np.asarray(table).astype(np.float16), ids)
        return self.op("Cast", rows, to=onnx.TensorProto.FLOAT, bound=rows.bound)

    def project(self, inputs: Value, kernel: Any, bias: Any = None) -> Value:
        """`inputs @ kernel + bias`."""
        if not self.quantize:
            product = self.op("MatMul", inputs, kernel)
            return product if bias is None else self.op("Add", product, bias)
        codes, input_scales = self._quantize_rows(inputs)
        weights, scales = quantize_columns(np.asarray(kernel))
        multiply = partial(self.op, "MatMulIntegerToFloat", codes, weights, domain="com.microsoft")
        if not isinstance(input_scales, Value):  # The kernel applies a constant scale and the bias.
            return multiply(input_scales, scales, _ZERO_POINT, None, bias)
        product = self.op("Mul", multiply(1.0, scales, _ZERO_POINT), input_scales)
        return product if bias is None else self.op("Add", product, bias)

    def serialize(self) -> bytes:
        opsets = [helper.make_opsetid(*opset) for opset in _OPSETS.items()]
        model = helper.make_model(self._graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return model.SerializeToString()

    def _quantize_rows(self, inputs: Value) -> tuple[Value, Value | float]:
        """Uint8 codes and their scales, which do not depend on the other rows of the batch.

        The output of a saturating activation has a constant scale. Other rows each get their own.
        """
        if inputs in self._quantized:
            return self._quantized[inputs]
        scales: Value | float = 1 / 127
        if inputs.bound == 1:
            codes = self.op("QuantizeLinear", inputs, scales, _ZERO_POINT)
        else:
            maxima = self.op("ReduceMax", self.op("Abs", inputs), [-1])
            scales = self.op("Mul", self.op("Max", maxima, 1e-9), scales)
            codes = self.op("QuantizeLinear", self.op("Div", inputs, scales), 1.0, _ZERO_POINT)
        self._quantized[inputs] = codes, scales
        return codes, scales

    def _resolve_name(self, value: Any) -> str:
        """The name of a node's input. A constant is added to the graph as an initializer."""
        if value is None:
            return ""
        if isinstance(value, Value):
            return value.name
        array = np.asarray(value)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        name = f"{self.name}/constant{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        self.constant_bytes += array.nbytes
        return name


def quantize_columns(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Int8 weights `(..., n, m)` and their scales `(..., m)`.

    The range is ±63, because sums of larger weights saturate on CPUs with AVX2 but no VNNI.
    """
    scales = np.maximum(np.abs(kernel).max(axis=-2), 1e-9).astype(np.float32) / 63
    return np.rint(kernel / scales[..., None, :]).astype(np.int8), scales


def _get_bound(value: Value | Sequence) -> float:
    return value.bound if isinstance(value, Value) else float(np.abs(np.asarray(value)).max())


def _make_value_info(name: str, dtype: Any) -> onnx.ValueInfoProto:
    # Graphs compute in float32, also for a network with a mixed-precision policy.
    dtype = np.float32 if "float" in str(dtype) else dtype
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), None
    )
