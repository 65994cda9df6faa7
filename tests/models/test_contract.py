"""What every architecture must do: the registered ones, and users' own from Keras layers."""

import random
from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

import zoo
from zoo import blocks
from zoo.architectures import ARCHITECTURES
from zoo.corpora import check_tree, convert
from zoo.corpora.raw_text import join_raw_text
from zoo.export import export_network
from zoo.features.base import Level
from zoo.inference.engine import OnnxEngine
from zoo.models.dataset import EncodedSentences
from zoo.scoring import headline


class NegatedDense(layers.Dense):
    def call(self, inputs):
        return -super().call(inputs)


class SentenceMean(keras.Layer):
    """Ignores the mask, and zeros are not neutral for it."""

    def call(self, inputs):
        return inputs + keras.ops.mean(inputs, axis=1, keepdims=True)


def encode_with_convolutions(words):
    states = layers.Conv1D(32, 3, padding="same", activation="swish")(words)
    states = states * layers.Conv1D(32, 3, padding="same", activation="sigmoid")(states)
    return blocks.convolutional(states + words, 32, layers=2)


def encode_with_attention(words):
    states = words + layers.MultiHeadAttention(2, 8)(words, words)
    return blocks.self_attention(states, 32, layers=1)


def encode_with_keras_rnns(words):
    states = layers.Bidirectional(layers.LSTM(16, return_sequences=True))(words)
    return layers.Bidirectional(layers.SimpleRNN(16, return_sequences=True))(states)


# Each encoder, and whether it is exported to ONNX.
OWN_ENCODERS = {
    "own-convolutions": (encode_with_convolutions, True),
    "own-attention": (encode_with_attention, True),
    "own-keras-rnns": (encode_with_keras_rnns, True),
    "own-subclasses": (lambda words: SentenceMean()(NegatedDense(32, "tanh")(words)), False),
}
VARIANTS = [(name, {}) for name in [*ARCHITECTURES, *OWN_ENCODERS]] + [
    ("char-word", {"crf": True, "spelling": "cnn", "batch_norm": True, "embedding_layers": 1}),
    ("char-word", {"wiring": "stacked", "context": 4, "schedule": "cyclical", "recase": 0.1}),
    ("window", {"target": "ner", "activation": "logistic", "schedule": "inverse-time"}),
    ("lstm", {"target": "lemmas", "spelling": "none", "quantize": False, "epochs": 20}),
    ("transition-parser", {"features": "words"}),
]
SLOW_TYPES = {"gru", "lstm", "2-lstm", "2-dense", "tokenizer", "own-keras-rnns", "own-attention"}
SMALL = {"width": 32, "units": 32, "word_width": 16, "char_width": 8, "char_units": 16}
UNREGULARIZED = {"dropout": 0.01, "input_dropout": 0, "word_dropout": 0, "vector_dropout": 0}


@pytest.fixture(scope="module", autouse=True)
def register_own_architectures():
    for name, (encode, _) in OWN_ENCODERS.items():

        @zoo.register(name)
        def build(config, options, encode=encode):
            return blocks.tag(encode(blocks.embed(config, options)), config, options)

    yield
    for name in OWN_ENCODERS:
        del ARCHITECTURES[name]


@pytest.fixture(scope="module")
def corpus(sample):
    """Twenty sentences, repeated so that an epoch has some twenty updates."""
    sentences = [sentence for sentence in sample.train if sentence.entities][:20]
    sentences[0] = replace(sentences[0], starts_document=True)
    return zoo.Corpus("twenty", sentences * 10, sentences, sample.test)


def create_parameter(name, options):
    is_slow = options or name in SLOW_TYPES
    marks = [pytest.mark.slow] if is_slow else []
    return pytest.param((name, options), id="-".join([name, *options]), marks=marks)


@pytest.fixture(params=[create_parameter(*variant) for variant in VARIANTS], scope="module")
def run_and_directory(request, corpus, vector_file, tmp_path_factory):
    name, options = request.param
    options = SMALL | UNREGULARIZED | {"epochs": 6, "learning_rate": 0.02} | options
    if name in ("char-word", "joint", "transition-parser"):
        options["epochs"] = 10
    if name == "tokenizer":
        options |= {"batch_words": 300, "epochs": 3}
    model = zoo.build_model(name, corpus, vectors=vector_file, **options)
    directory = tmp_path_factory.mktemp("model") / name
    return zoo.train(model, corpus, out=directory, verbose=False), directory


@pytest.fixture(scope="module")
def run(run_and_directory):
    return run_and_directory[0]


@pytest.fixture(scope="module")
def batch(run, corpus):
    encoded = EncodedSentences(run.model.config, corpus.dev)
    lengths = encoded.words.lengths
    rows = np.argsort(-lengths)[:: max(1, len(lengths) // 5)]
    return encoded.create_batch(rows if run.model.config.allow_padding else rows[:1])


def select_inputs(model, batch):
    return {name: batch[name] for name in model.input}


def test_overfits_twenty_sentences(run):
    assert headline(run.report["scores"]["dev"]) == max(run.report["curves"]["dev"]) >= 97


def test_uses_onnx_runtime_unless_a_layer_has_no_export_rule(run):
    name = run.model.config.type
    assert bool(run.exported_model.graphs) == OWN_ENCODERS.get(name, (None, True))[1]
    assert run.model.config.allow_padding == (name != "own-subclasses")


def test_every_weight_gets_a_gradient(run, batch):
    model = run.model
    weights_before = model.get_weights()
    with tf.GradientTape() as tape:
        scores = model(select_inputs(model, batch), training=True)
        loss = sum(model.loss[name](batch[name], scores[name]) for name in scores)
        loss += sum(model.losses)
    model.set_weights(weights_before)
    weights = model.trainable_weights
    for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
        assert np.abs(tf.convert_to_tensor(gradient)).max() > 0, weight.path


def test_padding_does_not_change_the_loss(run, batch):
    model, specs = run.model, run.model.config.input_specs
    if not model.config.allow_padding:
        pytest.skip("its batches have no padding")
    padded = {
        name: np.pad(array, [(0, 0), (0, 3)] + [(0, 0)] * (array.ndim - 2), constant_values=value)
        for name, array in batch.items()
        if name not in specs or specs[name].level is not Level.WORD_TYPE
        for value in [0 if name == "words" else -1]
    }
    expected, actual = (model(select_inputs(model, each)) for each in (batch, batch | padded))
    for name, loss in model.loss.items():
        assert float(loss(padded[name], actual[name])) == pytest.approx(
            float(loss(batch[name], expected[name])), abs=1e-5
        )


def test_float32_export_equals_keras_and_int8_keeps_the_dev_score(run, batch, corpus):
    model = run.model
    if not run.exported_model.graphs:
        pytest.skip("it runs on the Keras engine")
    graphs = export_network(model, model.config.input_specs, quantize=False)
    engine, arrays = OnnxEngine(graphs), select_inputs(model, batch)
    arrays["lengths"] = np.count_nonzero(batch["words"], axis=1).astype(np.int32)
    for stage in graphs:
        arrays |= engine.run(stage, arrays)
    for name, scores in model(select_inputs(model, batch)).items():
        expected, actual = np.array(scores)[batch[name] >= 0], arrays[name][batch[name] >= 0]
        scale = max(1, np.abs(expected[expected > -1e8]).max())
        np.testing.assert_allclose(actual, expected, atol=1e-4 * scale)
        np.testing.assert_array_equal(actual.argmax(-1), expected.argmax(-1))
    float_scores = (
        replace(run.exported_model, graphs=graphs).create_predictor().evaluate(corpus.dev)
    )
    assert headline(run.report["scores"]["dev"]) == pytest.approx(headline(float_scores), abs=1)


def test_batched_prediction_equals_single(run, sample):
    if run.predictor.tokenizer:
        paragraphs = [join_raw_text([sentence]) for sentence in sample.test]
        single = [each.tokens for text in paragraphs for each in run.predictor(text)]
        assert [each.tokens for each in run.predictor("\n\n".join(paragraphs))] == single
        return
    # Each starts a document, so that no context is read from its neighbours.
    sentences = [
        zoo.Sentence(each.tokens, starts_document=True) for each in sample.test + sample.dev
    ]
    random.Random(0).shuffle(sentences)
    for sentence, batched in zip(sentences, run.predictor.predict(sentences), strict=True):
        [single] = run.predictor.predict([sentence])
        assert single == batched
        for column, confidences in (single.confidences or {}).items():
            assert confidences == pytest.approx(batched.confidences[column], abs=1e-4)


def test_unusual_and_long_sentences_get_well_formed_annotation(run):
    unusual = ["", " ", "\ud83d", "x" * 5000, "日本語", "#", "e\u0301"]
    long = ["Ada", "saw", "London", "and", "the", "old", "dog", "."] * 150
    sentences = [[], ["Hi"], unusual, long]
    for words, sentence in zip(sentences, run.predictor.predict(sentences), strict=True):
        assert sentence.tokens == words
        assert {name: len(values) for name, values in sentence.annotation.items()} == dict.fromkeys(
            run.predictor.columns, len(words)
        )
        if sentence.heads:
            check_tree(sentence)
            assert [label == "root" for label in sentence.deprels] == [
                not head for head in sentence.heads
            ]
        if sentence.ner:
            assert convert(sentence.ner, "iob2") == sentence.ner
            assert all(0 < entity.confidence <= 1 for entity in sentence.entities)


def test_save_load_round_trip_preserves_outputs(run_and_directory, sample, batch, tmp_path):
    run, directory = run_and_directory
    assert zoo.load(directory).evaluate(sample.test) == run.report["scores"]["test"]
    assert zoo.Report.load(directory / "report.json") == run.report
    assert {file.suffix for file in directory.glob("[!.]*")} <= {".json", ".h5", ".onnx"}
    run.model.save(tmp_path / "model.keras")
    inputs = select_inputs(run.model, batch)
    expected = run.model(inputs)
    for reloaded in map(zoo.load_keras, [directory, tmp_path / "model.keras"]):
        assert reloaded.config.tasks == run.model.config.tasks
        assert reloaded.config.options == run.model.config.options
        for name, scores in reloaded(inputs).items():
            np.testing.assert_array_equal(scores, expected[name])
