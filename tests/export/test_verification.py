import keras
import numpy as np
import pytest
from keras import layers, ops

import zoo
from tests.networks import BATCH, INPUT_SPECS, build_network, build_outputs, connect_outputs
from zoo import blocks
from zoo.export import ExportError, export_network, verify_export

pytestmark = pytest.mark.filterwarnings("ignore:.*does not support masking")


def export_and_verify(network, quantize):
    graphs = export_network(network, INPUT_SPECS, quantize=quantize)
    verify_export(network, INPUT_SPECS, graphs, BATCH, quantize=quantize)
    return graphs


def define_negated_dense():
    """A new class for each test, as rules cannot be unregistered."""

    class NegatedDense(layers.Dense):
        def call(self, inputs):
            return -super().call(inputs)

    return NegatedDense


def test_subclass_does_not_inherit_its_base_class_rule():
    with pytest.raises(ExportError, match="no ONNX export rule for NegatedDense"):
        export_and_verify(build_network(define_negated_dense()(4)), quantize=False)


@pytest.mark.parametrize("quantize", [False, True])
def test_rule_is_registered_by_its_union_annotation(quantize):
    first_type, second_type = define_negated_dense(), define_negated_dense()

    @zoo.export_rule.register
    def convert(layer: first_type | second_type, graph: zoo.Graph, inputs: zoo.Value) -> zoo.Value:
        return graph.op("Neg", graph.project(inputs, layer.kernel, layer.bias))

    network = build_network(lambda words: second_type(4)(first_type(4)(words)))
    assert list(export_and_verify(network, quantize)) == ["words", "sentences"]


@pytest.mark.parametrize("quantize", [False, True])
@pytest.mark.parametrize(
    ("negate", "message"),
    [
        (lambda graph, value: value, "differs from the Keras output"),
        (lambda graph, value: graph.op("Mul", value, -1.02), "differs from the Keras output"),
        (lambda graph, value: graph.op("Negate", value), "ONNX Runtime cannot run"),
        (lambda graph, value: graph.negate(value), "raised AttributeError"),
        (lambda graph, value: None, "must return 1 Value"),
    ],
)
def test_wrong_rule_is_rejected(negate, message, quantize):
    layer_type = define_negated_dense()

    @zoo.export_rule.register
    def convert(layer: layer_type, graph, inputs):
        return negate(graph, graph.project(inputs, layer.kernel, layer.bias))

    with pytest.raises(ExportError, match=message):
        export_and_verify(connect_outputs(build_outputs(layer_type(4))), quantize)


def test_export_that_reads_padding_is_rejected():
    network = connect_outputs(build_outputs(layers.Conv1D(4, 3, padding="same")))
    with pytest.raises(ExportError, match="differs from the unbatched output"):
        export_and_verify(network, quantize=True)


def test_int8_graphs_of_other_weights_are_rejected():
    network = build_network(lambda words: words)
    graphs = export_network(network, INPUT_SPECS, quantize=True)
    network.set_weights([-weights for weights in network.get_weights()])
    with pytest.raises(ExportError, match="differs from the Keras output"):
        verify_export(network, INPUT_SPECS, graphs, BATCH, quantize=True)


@pytest.mark.parametrize(("units", "scale"), [(1, 0), (1, 1), (3, 8), (96, 1), (96, 8)])
def test_correct_int8_export_is_accepted_from_zero_to_saturating_weights(units, scale):
    keras.utils.set_random_seed(0)
    network = connect_outputs(
        build_outputs(lambda words: blocks.dense(blocks.recurrent(words, "lstm", units), units), 50)
    )
    network.set_weights([weights * scale for weights in network.get_weights()])
    assert export_and_verify(network, quantize=True)


def test_nan_from_a_rule_is_rejected():
    layer_type = define_negated_dense()

    @zoo.export_rule.register
    def convert(layer: layer_type, graph, inputs):
        return graph.op("Mul", graph.project(inputs, layer.kernel), np.float32("nan"))

    with pytest.raises(ExportError, match="relative error nan"):
        export_and_verify(build_network(lambda words: ops.tanh(layer_type(4)(words))), False)
