"""The BERT-family encoder layer: its hyperparameters, its weights and its ONNX form."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

# A layer's parts. Each has the arrays `PART.weight` and `PART.bias`; kernels are (inputs, outputs).
PROJECTIONS = ("query_key_value", "attention_output", "intermediate", "output")
Weights = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class TransformerConfig:
    """The hyperparameters in which the supported families differ."""

    width: int
    layer_count: int
    head_count: int
    epsilon: float
    window_size: int


class NodeWriter(Protocol):
    """An ONNX graph under construction."""

    def op(self, kind: str, /, *inputs: Any, **attributes: Any) -> Any:
        """Add a node and return its output. An input is an output, an array, a list or `None`."""


def add_transformer_layer(
    graph: NodeWriter,
    states: Any,
    weights: Weights,
    config: TransformerConfig,
    project: Callable[[Any, str], Any],
    padding_mask: Any = None,
) -> Any:
    """Add one post-normalization encoder layer (Devlin et al. 2019) to `graph`.

    Args:
        graph: The graph to extend.
        states: `(batch, subwords, width)`.
        weights: The layer's weights.
        config: The layer's hyperparameters.
        project: Applies the named member of `PROJECTIONS` to a value, in float32 or in int8.
        padding_mask: `(batch, subwords)` int32, with 0 for padding.

    Returns:
        The output states, of the same shape as `states`.
    """

    def add_and_normalize(residual: Any, update: Any, name: str) -> Any:
        total = graph.op("Add", residual, update)
        affine = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return graph.op("LayerNormalization", total, *affine, epsilon=config.epsilon)

    fused = project(states, "query_key_value")
    query_key_value = (
        graph.op("Slice", fused, [start], [start + config.width], [2])
        for start in range(0, 3 * config.width, config.width)
    )
    attended = graph.op(
        "MultiHeadAttention",
        *query_key_value,
        None,
        padding_mask,
        num_heads=config.head_count,
        domain="com.microsoft",
    )
    states = add_and_normalize(states, project(attended, "attention_output"), "attention_norm")
    hidden = graph.op("Gelu", project(states, "intermediate"))
    return add_and_normalize(states, project(hidden, "output"), "output_norm")


def add_float_projection(graph: NodeWriter, weights: Weights, inputs: Any, name: str) -> Any:
    """Add the projection `name` in float32."""
    product = graph.op("MatMul", inputs, weights[f"{name}.weight"])
    return graph.op("Add", product, weights[f"{name}.bias"])
