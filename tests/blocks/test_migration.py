"""Format 1 weights against the ONNX graphs that were saved with them."""

from pathlib import Path

import keras
import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import zoo
from tests.networks import build_outputs, connect_outputs
from zoo import blocks
from zoo.blocks.migration import load_format_1_weights
from zoo.export import export_network
from zoo.inference.loading import resolve_model_directory

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1"
MODELS = [path.parent for path in sorted(FORMAT_1.glob("*/*/model.weights.h5"))]
PRESETS = ["en", "en-ner", "en-parser", "en-pos", "en-tokenizer"]


def list_weight_arrays(graph):
    """A graph's constants in a canonical order, without shapes, indices and scalars."""
    arrays = map(numpy_helper.to_array, onnx.load_from_string(graph).graph.initializer)
    weights = [array for array in arrays if array.ndim and array.dtype != np.int64]
    return sorted(weights, key=lambda array: (array.shape, array.astype(float).sum()))


@pytest.mark.parametrize("model", MODELS + PRESETS, ids=lambda model: Path(model).name)
def test_loaded_weights_export_to_the_saved_graphs(model):
    network, directory = zoo.load_keras(model), resolve_model_directory(model)
    config = network.config
    graphs = export_network(network, config.input_specs, quantize=config.options.quantize)
    assert graphs.keys() == {path.stem for path in directory.glob("*.onnx")}
    for stage, graph in graphs.items():
        expected_arrays = list_weight_arrays((directory / f"{stage}.onnx").read_bytes())
        for actual, expected in zip(list_weight_arrays(graph), expected_arrays, strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-6)


def test_inserted_masking_layers_do_not_swap_layers_of_one_class(tmp_path):
    def encode(words):
        first = keras.layers.Dense(4, name="first")(words)
        second = keras.layers.Dense(4, name="second")(words)
        return blocks.join([blocks.dropout(first, 0.1), keras.layers.LeakyReLU()(second)])

    saved = connect_outputs(build_outputs(encode))
    saved.save_weights(path := tmp_path / "model.weights.h5")
    content = path.read_bytes()
    network = connect_outputs(blocks.mask_padding(build_outputs(encode)))
    assert network.weights[0].path != saved.weights[0].path  # The order has changed.

    load_format_1_weights(network, path)
    for name in ("first", "second"):
        np.testing.assert_array_equal(network.get_layer(name).kernel, saved.get_layer(name).kernel)
    assert path.read_bytes() == content
