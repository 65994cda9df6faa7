"""Small networks around an encoder function, for the tests of blocks and export rules."""

import keras
import numpy as np

from zoo import blocks
from zoo.blocks.embeddings import GatherWords
from zoo.blocks.graph import find_model_inputs
from zoo.features.base import WORDS_SPEC, InputSpec, Level

WIDTH = 8
INPUT_SPECS = {
    "words": WORDS_SPEC,
    "vectors": InputSpec("vectors", (WIDTH,), level=Level.WORD_TYPE, bound=4),
}
BATCH = {
    "words": np.array([[1, 2, 3, 4, 5, 6], [7, 8, 2, 0, 0, 0], [9, 0, 0, 0, 0, 0]], np.int32),
    "vectors": np.random.default_rng(0).normal(size=(10, WIDTH)).astype(np.float32),
}
MASK = BATCH["words"] > 0


def build_outputs(encode, class_count=5):
    words = keras.Input((None,), dtype="int32", name="words")
    vectors = keras.Input((WIDTH,), name="vectors")
    with blocks.ignore_mask_warnings():
        states = encode(GatherWords(name="embedded")([vectors, words]))
    return blocks.classify(states, "upos", class_count)


def connect_outputs(outputs):
    scores = {name: output.scores for name, output in outputs.items()}
    return keras.Model(find_model_inputs(scores.values()), scores)


def build_network(encode, class_count=5):
    """A tagger with random weights: a zero bias would hide padding and wrong rules."""
    network = connect_outputs(blocks.mask_padding(build_outputs(encode, class_count)))
    rng = np.random.default_rng(0)
    for weights in network.trainable_weights:
        weights.assign(rng.normal(scale=0.3, size=weights.shape))
    return network


def predict_scores(network, words=BATCH["words"]):
    return np.array(network(BATCH | {"words": words})["upos"])


def predict_unpadded(network):
    """The scores of all words of `BATCH`, computed one sentence at a time."""
    return np.concatenate(
        [predict_scores(network, row[None, row > 0])[0] for row in BATCH["words"]]
    )
