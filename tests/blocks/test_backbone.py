import keras
import numpy as np
import pytest

from tests.backbone_fixtures import compute_reference_states, write_checkpoint
from zoo import Sentence
from zoo.blocks.features import embed_features
from zoo.export import export_network
from zoo.features.backbone import BackboneFeaturizer
from zoo.features.subwords import SubwordTokenizer, pool_subwords
from zoo.inference.engine import OnnxEngine
from zoo.options import Options

SHORT, MEDIUM = Sentence(["the", "\u200b"]), Sentence(["the", "cat", "sleeps"])
LONG = Sentence(["x" * 100, *["the", "cat", "sat", "on", "a", "mat"] * 5])


@pytest.fixture(scope="module")
def featurizer(tmp_path_factory):
    directory = write_checkpoint(tmp_path_factory.mktemp("roberta"), "roberta")
    return BackboneFeaturizer.from_pretrained(directory, trainable_layers=2, quantize=False)


def build_network(featurizer):
    inputs = {
        spec.name: keras.Input(batch_shape=spec.batch_shape, dtype=spec.dtype, name=spec.name)
        for spec in featurizer.input_specs
    }
    return keras.Model(inputs, {"vectors": embed_features(featurizer, inputs, Options())})


def collate_batch(featurizer, sentences):
    encoded = featurizer.encode_sentences(sentences)
    return {name: rows.pad(np.arange(len(sentences)), 0) for name, rows in encoded.items()}


@pytest.mark.parametrize("sentences", [[SHORT, MEDIUM], [MEDIUM, LONG]])
def test_untrained_top_layers_match_the_reference(featurizer, sentences):
    layer, batch = (
        build_network(featurizer).get_layer("backbone_top_layers"),
        collate_batch(featurizer, sentences),
    )
    standardized = layer(
        [batch["subword_states"], batch["subword_words"], batch["backbone_states"]]
    )
    weights = featurizer.read_top_weights()
    actual = np.asarray(standardized) * weights["stddev"] + weights["mean"]
    tokenizer_json = featurizer.assets["backbone-tokenizer.json"].decode()
    tokenizer = SubwordTokenizer(tokenizer_json, featurizer.transformer.window_size)
    for row, sentence in zip(actual, sentences, strict=True):
        ids, word_indices = tokenizer.tokenize_words(sentence.tokens)
        states = np.stack([compute_reference_states("roberta", window)[-1] for window in ids])
        np.testing.assert_allclose(
            row[: len(sentence)], pool_subwords(states, word_indices), atol=0.02
        )


def test_trained_adapters_survive_export_and_keras_saving(featurizer, tmp_path):
    network, rng = build_network(featurizer), np.random.default_rng(0)
    for weight in network.trainable_weights:
        weight.assign(weight + rng.normal(0, 0.2, weight.shape))
    specs = {spec.name: spec for spec in featurizer.input_specs}
    engine = OnnxEngine(export_network(network, specs, quantize=False))
    network.save(tmp_path / "network.keras")
    loaded = keras.models.load_model(tmp_path / "network.keras")
    for sentences in [SHORT, MEDIUM], [MEDIUM, LONG]:
        batch = collate_batch(featurizer, sentences)
        expected = np.asarray(network(batch)["vectors"])
        np.testing.assert_allclose(engine.run("sentences", batch)["vectors"], expected, atol=1e-3)
        np.testing.assert_array_equal(loaded(batch)["vectors"], expected)
