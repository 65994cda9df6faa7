import keras
import numpy as np
import pytest

import zoo
from tests.networks import connect_outputs
from zoo import blocks
from zoo.config import ModelConfig
from zoo.export import export_network, verify_export
from zoo.features.base import WORDS_SPEC, Featurizer, InputSpec, Level
from zoo.features.lexical import LexicalFeaturizer
from zoo.options import Options

WORDS = np.array([[1, 2, 1], [2, 0, 0]], np.int32)


class MixedFeatures(Featurizer):
    input_specs = (
        InputSpec("length", (), "int32", Level.WORD_TYPE),
        InputSpec("flag", (), "bool"),
        InputSpec("grid", (2, 2)),
    )


class ClusterIds(Featurizer):
    input_specs = (InputSpec("cluster", (), "int32"),)


class SubwordStates(Featurizer):
    input_specs = (InputSpec("states", (4,), level=Level.SUBWORD),)


def build_embedder(featurizer):
    """A network of `embed` alone, with no lexical feature."""
    config = ModelConfig("embedder", Options(), (LexicalFeaturizer(), featurizer), tasks=())
    return connect_outputs({"embedded": blocks.Output(blocks.embed(config, Options()), None)})


@pytest.mark.parametrize("quantize", [False, True])
def test_additional_features_are_flattened_concatenated_and_exported(quantize):
    batch = {
        "words": WORDS,
        "length": np.array([0, 5, 7], np.int32),
        "flag": WORDS == 2,
        "grid": np.arange(24, dtype="float32").reshape(2, 3, 2, 2),
    }
    network = build_embedder(MixedFeatures())
    parts = batch["length"][WORDS], batch["flag"], batch["grid"].reshape(2, 3, 4)
    np.testing.assert_array_equal(network(batch)["embedded"], np.dstack(parts))
    specs = {spec.name: spec for spec in (WORDS_SPEC, *MixedFeatures.input_specs)}
    graphs = export_network(network, specs, quantize=quantize)
    verify_export(network, specs, graphs, batch, quantize=quantize)


def test_registered_function_embeds_its_featurizer_and_gets_the_padding_mask():
    embedding = keras.layers.Embedding(3, 2)

    @blocks.embed_features.register
    def embed_clusters(featurizer: ClusterIds, inputs, options):
        return embedding(inputs["cluster"])

    embedded = build_embedder(ClusterIds())({"words": WORDS, "cluster": 2 - WORDS})["embedded"]
    np.testing.assert_array_equal(embedded, np.array(embedding.embeddings)[2 - WORDS])
    np.testing.assert_array_equal(embedded._keras_mask, WORDS > 0)


def test_subword_input_without_a_registered_function_is_an_error():
    with pytest.raises(zoo.ZooError, match="SubwordStates needs a function registered"):
        build_embedder(SubwordStates())
