"""Compiles a checkpoint's embeddings and frozen layers to one ONNX graph.

Dynamic int8 quantization with one scale for each tensor damages RoBERTa, whose activations have a
few very large channels. Here each channel is centered and rescaled first (SmoothQuant, Xiao et al.
2023), and each subword then gets its own scale, which also makes it independent of its batch.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from zoo.errors import ZooError
from zoo.features.backbone.checkpoint import Checkpoint
from zoo.features.backbone.runtime import create_session
from zoo.features.backbone.transformer import (
    PROJECTIONS,
    TransformerConfig,
    Weights,
    add_float_projection,
    add_transformer_layer,
)
from zoo.features.subwords import NO_WORD, SubwordTokenizer

_CALIBRATION_TEXT = Path(__file__).with_name("calibration.txt")
# Sums of products with larger weights saturate on processors that have AVX2 but no VNNI.
_MAX_WEIGHT_CODE = 63
_MIN_SCALE = 1e-9


class Moments(NamedTuple):
    """The mean and standard deviation of each channel."""

    mean: np.ndarray
    stddev: np.ndarray

    @classmethod
    def from_rows(cls, rows: np.ndarray) -> "Moments":
        return cls(rows.mean(axis=0), np.maximum(rows.std(axis=0), _MIN_SCALE))


class _GraphBuilder:
    """Builds an ONNX model node by node. A value is the name of a node's output."""

    def __init__(self, input_name: str, input_type: int) -> None:
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        inputs = [helper.make_tensor_value_info(input_name, input_type, None)]
        graph = helper.make_graph([], "backbone", inputs, [])
        self._model = helper.make_model(graph, opset_imports=opsets, ir_version=9)

    def op(self, kind: str, /, *inputs: Any, **attributes: Any) -> str:
        output = f"value{len(self._model.graph.node)}"
        names = [self._get_name(value) for value in inputs]
        self._model.graph.node.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def serialize(self, outputs: Mapping[str, str]) -> bytes:
        for name, value in outputs.items():
            self._model.graph.node.append(helper.make_node("Identity", [value], [name]))
            declaration = helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            self._model.graph.output.append(declaration)
        return self._model.SerializeToString()

    def _get_name(self, value: Any) -> str:
        if value is None or isinstance(value, str):
            return value or ""
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        name = f"constant{len(self._model.graph.initializer)}"
        self._model.graph.initializer.append(numpy_helper.from_array(array, name))
        return name


def compile_frozen_graph(
    checkpoint: Checkpoint,
    tokenizer: SubwordTokenizer,
    layer_groups: Sequence[Sequence[int]],
    layer_count: int,
    quantize: bool,
) -> tuple[bytes, Moments]:
    """Build the graph, calibrating it layer by layer on a fixed text.

    Args:
        checkpoint: The pretrained weights.
        tokenizer: The checkpoint's tokenizer.
        layer_groups: The frozen layers by number, in groups to average. 0 is the embeddings.
        layer_count: The number of layers kept, frozen and trainable.
        quantize: Whether to store weights and multiply matrices in int8.

    Returns:
        A serialized model from `subword_ids` `(batch, subwords)`, without padding, to `last_states`
        `(batch, subwords, width)` and to `group_states` `(batch, subwords, groups, width)`: the
        mean of each group's layers, with each channel standardized. Also the moments of the
        states of the top layer kept.

    Raises:
        ZooError: The checkpoint lacks a tensor, or does not match the tokenizer.
    """
    config = checkpoint.config
    lines = _CALIBRATION_TEXT.read_text("utf-8").splitlines()
    samples = [tokenizer.tokenize_words(line.split()) for line in lines]
    is_word = np.concatenate([sample.word_indices.ravel() != NO_WORD for sample in samples])

    graph = _GraphBuilder("subword_ids", TensorProto.INT32)
    embeddings = checkpoint.read_embeddings()
    if tokenizer.vocabulary_size > len(embeddings["subwords"]):
        raise ZooError(
            f"Backbone {checkpoint.name!r} has {tokenizer.vocabulary_size} tokens in its "
            f"tokenizer.json, but only {len(embeddings['subwords'])} embeddings"
        )
    states = [_add_embeddings(graph, embeddings, config, quantize)]
    sample_states = [_embed_samples(embeddings, [sample.subword_ids for sample in samples], config)]
    del embeddings
    for index in range(layer_count):
        weights = checkpoint.read_layer(index)
        sample_outputs, moments = _calibrate_layer(weights, config, sample_states[-1])
        sample_states.append(sample_outputs)
        project = (
            partial(_add_int8_projection, graph, weights, moments)
            if quantize
            else partial(add_float_projection, graph, weights)
        )
        if index < layer_groups[-1][-1]:
            states.append(add_transformer_layer(graph, states[-1], weights, config, project))

    def measure_word_moments(layers: Sequence[int]) -> Moments:
        total = sum(_stack_rows(sample_states[layer]) for layer in layers)
        return Moments.from_rows(np.asarray(total)[is_word])

    groups = []
    for layers in layer_groups:
        mean, stddev = measure_word_moments(layers)
        total = graph.op("Sum", *(states[layer] for layer in layers))
        standardized = graph.op("Mul", graph.op("Sub", total, mean), 1 / stddev)
        groups.append(graph.op("Unsqueeze", standardized, [2]))
    outputs = {"group_states": graph.op("Concat", *groups, axis=2), "last_states": states[-1]}
    return graph.serialize(outputs), measure_word_moments([layer_count])


def _add_embeddings(
    graph: _GraphBuilder, embeddings: Weights, config: TransformerConfig, quantize: bool
) -> str:
    table = embeddings["subwords"]
    if quantize:
        codes, scales = _quantize_rows(table, 127)
        rows = graph.op("Cast", graph.op("Gather", codes, "subword_ids"), to=TensorProto.FLOAT)
        rows = graph.op("Mul", rows, graph.op("Gather", scales[:, None], "subword_ids"))
    else:
        # In float32, XLM-RoBERTa large would exceed the 2 GB limit of an ONNX file.
        rows = graph.op("Gather", table.astype(np.float16), "subword_ids")
        rows = graph.op("Cast", rows, to=TensorProto.FLOAT)
    length = graph.op("Shape", "subword_ids", start=1)
    total = graph.op("Add", rows, graph.op("Slice", embeddings["positions"], [0], length))
    affine = embeddings["norm.weight"], embeddings["norm.bias"]
    return graph.op("LayerNormalization", total, *affine, epsilon=config.epsilon)


def _embed_samples(
    embeddings: Weights, samples: Sequence[np.ndarray], config: TransformerConfig
) -> list[np.ndarray]:
    """Run the embeddings on `samples`, with a table of only the rows that they use."""
    used_ids = np.unique(np.concatenate(samples, axis=None))
    graph = _GraphBuilder("subword_ids", TensorProto.INT32)
    reduced = {**embeddings, "subwords": embeddings["subwords"][used_ids]}
    states = _add_embeddings(graph, reduced, config, quantize=False)
    session = create_session(graph.serialize({"states": states}))
    return [
        session.run(None, {"subword_ids": used_ids.searchsorted(ids).astype(np.int32)})[0]
        for ids in samples
    ]


def _calibrate_layer(
    weights: Weights, config: TransformerConfig, samples: Sequence[np.ndarray]
) -> tuple[list[np.ndarray], dict[str, Moments]]:
    """Run a layer in float32. Return its outputs, and the moments of each projection's inputs."""
    graph = _GraphBuilder("states", TensorProto.FLOAT)
    projection_inputs = {}

    def project(inputs: str, name: str) -> str:
        projection_inputs[name] = inputs
        return add_float_projection(graph, weights, inputs, name)

    outputs = add_transformer_layer(graph, "states", weights, config, project)
    session = create_session(graph.serialize({"outputs": outputs, **projection_inputs}))
    results = [session.run(["outputs", *PROJECTIONS], {"states": states}) for states in samples]
    sample_outputs, *sample_inputs = zip(*results, strict=True)
    moments = [Moments.from_rows(_stack_rows(inputs)) for inputs in sample_inputs]
    return list(sample_outputs), dict(zip(PROJECTIONS, moments, strict=True))


def _add_int8_projection(
    graph: _GraphBuilder, weights: Weights, moments: Mapping[str, Moments], inputs: str, name: str
) -> str:
    kernel, (mean, stddev) = weights[f"{name}.weight"], moments[name]
    # Split each channel's range evenly between activations and weights. The floor on `stddev`
    # protects the channels that the calibration text does not activate.
    kernel_norms = np.maximum(np.linalg.norm(kernel, axis=1), _MIN_SCALE)
    smoothing = np.sqrt((stddev + stddev.mean() / 2) / kernel_norms)
    kernel_codes, kernel_scales = _quantize_rows(kernel.T * smoothing, _MAX_WEIGHT_CODE)

    smoothed = graph.op("Mul", graph.op("Sub", inputs, mean), 1 / smoothing)
    maxima = graph.op("ReduceMax", graph.op("Abs", smoothed), [-1])
    row_scales = graph.op("Mul", graph.op("Max", maxima, _MIN_SCALE), 1 / 127)
    zero_point = np.uint8(128)
    codes = graph.op("QuantizeLinear", graph.op("Div", smoothed, row_scales), 1.0, zero_point)
    arguments = codes, kernel_codes.T, 1.0, kernel_scales, zero_point
    product = graph.op("MatMulIntegerToFloat", *arguments, domain="com.microsoft")
    bias = weights[f"{name}.bias"] + np.einsum("i,ij->j", mean, kernel)
    return graph.op("Add", graph.op("Mul", product, row_scales), bias)


def _quantize_rows(matrix: np.ndarray, max_code: int) -> tuple[np.ndarray, np.ndarray]:
    """Return int8 codes and a scale for each row, without a float copy of a large `matrix`."""
    maxima = np.maximum(matrix.max(axis=1), -matrix.min(axis=1))
    scales = np.maximum(maxima, _MIN_SCALE) / max_code
    codes = np.empty(matrix.shape, np.int8)
    for start in range(0, len(matrix), 1024):
        rows = slice(start, start + 1024)
        codes[rows] = np.rint(matrix[rows] / scales[rows, None])
    return codes, scales


def _stack_rows(arrays: Sequence[np.ndarray]) -> np.ndarray:
    return np.concatenate([array.reshape(-1, array.shape[-1]) for array in arrays])
