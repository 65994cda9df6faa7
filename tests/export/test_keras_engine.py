import pickle
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pytest

from tests.networks import BATCH, INPUT_SPECS, MASK, build_network, connect_outputs, predict_scores
from zoo import ZooError, blocks
from zoo.blocks.embeddings import GatherWords
from zoo.export import KerasEngine, export_network
from zoo.features.base import InputSpec, Level
from zoo.inference.engine import OnnxEngine
from zoo.tasks import TaggingTask


def run_stages(engine, arrays, stages=("words", "sentences")):
    for stage in stages:
        arrays = arrays | engine.run(stage, arrays)
    return arrays


def test_engines_agree_on_stages_tensor_names_and_values():
    specs = INPUT_SPECS | {
        "flag": InputSpec("flag"),
        "previous": InputSpec("previous", (2,), "int32", Level.DECODER_STEP, -1),
    }
    inputs = {
        name: keras.Input(batch_shape=spec.batch_shape, dtype=spec.dtype, name=name)
        for name, spec in specs.items()
        if name != "previous"
    }
    types = blocks.dense(inputs["vectors"], 4, name="types")
    words = blocks.join([GatherWords()([types, inputs["words"]]), inputs["flag"]])
    shared = keras.layers.Dense(5, name="shared")
    states = [shared(words), shared(shared(words))]
    hidden = blocks.hidden_layer([*states, blocks.label_slots("previous", 2, 3, 5)])
    task = TaggingTask("ner", "crf", labels=["O", "B-PER"])
    network = connect_outputs(blocks.tagging_head(words, task) | blocks.classify(hidden, "upos", 3))
    rng = np.random.default_rng(0)
    batch = BATCH | {
        "flag": rng.normal(size=(3, 6, 1)).astype("float32"),
        "previous": rng.integers(-1, 3, (3, 6, 2), "int32"),
    }

    graphs = export_network(network, specs, quantize=False)
    assert list(graphs) == ["words", "sentences", "upos"]
    engines = KerasEngine(network, specs), OnnxEngine(graphs)
    for engine in engines:
        assert set(engine.get_input_names("sentences")) == {"types/words", "words", "flag"}
        expected = {"shared/sentences", "shared:2:0/sentences", "previous"}
        assert set(engine.get_input_names("upos")) == expected
    keras_arrays, onnx_arrays = (run_stages(engine, batch, graphs) for engine in engines)
    assert keras_arrays.keys() == onnx_arrays.keys() >= {"ner.transitions", "ner.start", "ner.end"}
    for name, expected in (keras_arrays | network(batch)).items():
        np.testing.assert_allclose(onnx_arrays[name], expected, atol=1e-5)
        np.testing.assert_allclose(keras_arrays[name], expected, atol=1e-5)

    network.get_layer("ner").transitions.assign([[1, 2], [3, 4]])
    assert run_stages(engines[0], batch)["ner.transitions"].tolist() == [[1, 2], [3, 4]]


def test_threads_share_one_trace_that_reads_the_current_weights():
    traced_shapes = []

    class RecordShape(keras.Layer):
        def call(self, inputs):
            traced_shapes.append(tuple(inputs.shape))
            return inputs

    network = build_network(lambda words: blocks.Window(1)(RecordShape()(words)))
    engine = KerasEngine(network, INPUT_SPECS)
    batches = [BATCH | {"words": BATCH["words"][: size % 3 + 1, :size]} for size in range(1, 7)]
    traced_shapes.clear()
    with ThreadPoolExecutor(4) as executor:
        results = list(executor.map(lambda batch: run_stages(engine, batch)["upos"], batches))
    assert traced_shapes == [(None, None, 8)]
    for batch, actual in zip(batches, results, strict=True):
        np.testing.assert_allclose(actual, predict_scores(network, batch["words"]), atol=1e-5)

    network.set_weights([0 * weights for weights in network.get_weights()])
    np.testing.assert_allclose(run_stages(engine, BATCH)["upos"], 0.2)


def test_pickled_engine_gives_the_same_scores():
    network = build_network(lambda words: keras.layers.Conv1D(4, 3, padding="same")(words))
    engine = KerasEngine(network, INPUT_SPECS)
    expected = run_stages(engine, BATCH)["upos"]
    actual = run_stages(pickle.loads(pickle.dumps(engine)), BATCH)["upos"]
    np.testing.assert_allclose(actual[MASK], expected[MASK], atol=1e-6)


def test_undeclared_input_is_an_error():
    with pytest.raises(ZooError, match="input 'vectors' that no Featurizer or Task declares"):
        KerasEngine(build_network(lambda words: words), {"words": INPUT_SPECS["words"]})
