import keras
import numpy as np
import pytest

from zoo import blocks
from zoo.blocks.characters import Affixes, AffixLSTM, CharCNN, CharLSTM
from zoo.blocks.embeddings import GatherWords, MaskPadding
from zoo.blocks.features import FlattenFeatures
from zoo.blocks.graph import find_model_inputs
from zoo.tasks import GraphParsingTask, TaggingTask

LOAD_SCRIPT = """
import sys, numpy as np, zoo.blocks.masking, keras
model, arrays = keras.models.load_model(sys.argv[1]), dict(np.load(sys.argv[2]))
for name, scores in model({name: arrays[name] for name in model.input}).items():
    np.testing.assert_allclose(scores, arrays[name], atol=1e-5)
    print(name, float(model.loss[name](np.zeros((2, 3), "int32"), scores)))
"""


def build_outputs_with_every_layer():
    ids = keras.Input((None,), dtype="int32", name="words")
    chars = keras.Input((4,), dtype="int32", name="chars")
    encoders = [Affixes(3, 2), FlattenFeatures(1)]
    encoders += [layer_type(3, 2, 2) for layer_type in (CharCNN, CharLSTM, AffixLSTM)]
    words = GatherWords()([blocks.join([encoder(chars) for encoder in encoders]), ids])
    words = MaskPadding()([words, ids])
    states = blocks.AuxiliaryLanguageModel(0.1)([blocks.recurrent(words, "lstm", 2), words])
    states = blocks.recurrent(blocks.Window(1)(states), "gru", 4, backwards=True)
    states = blocks.self_attention(blocks.convolutional(states, 4, layers=2), 4, layers=1, heads=2)
    states = keras.layers.TimeDistributed(keras.layers.Dense(4))(states[:, ::-1] * 2.0)
    parts = [blocks.word_slots(states, 2, 4), blocks.label_slots("labels", 2, 3, 4, 2)]
    return blocks.mask_padding(
        blocks.tagging_head(states, TaggingTask("ner", "crf", labels=["a", "b"]), has_context=True)
        | blocks.biaffine_head(states, GraphParsingTask(labels=["root"]), 4, 0.1)
        | blocks.classify(blocks.hidden_layer(parts, "logistic", 0.2), "moves", 3)
    )


@pytest.mark.slow
def test_every_layer_and_loss_loads_in_a_fresh_process(python, tmp_path):
    outputs = build_outputs_with_every_layer()
    scores = {name: output.scores for name, output in outputs.items()}
    model = keras.Model(find_model_inputs(scores.values()), scores)
    model.compile("sgd", {name: output.loss for name, output in outputs.items()})
    layer_types = {type(layer) for layer in model._flatten_layers()}
    for name, registered in keras.saving.get_custom_objects().items():
        is_block = name.startswith("zoo>") and registered.__module__.startswith("zoo.blocks.")
        if is_block and "backbone" not in registered.__module__ and hasattr(registered, "build"):
            assert registered in layer_types

    rng = np.random.default_rng(0)
    model.set_weights([rng.normal(scale=0.5, size=weights.shape) for weights in model.weights])
    words, slots = np.array([[1, 2, 1], [2, 1, 0]]), rng.integers(-1, 3, size=(2, 3, 2))
    batch = {"words": words, "chosen_heads": words, "word_slots": slots, "labels": slots}
    batch["chars"] = rng.integers(1, 3, size=(3, 4))
    expected = model(batch)
    model.save(tmp_path / "model.keras")
    np.savez(tmp_path / "arrays.npz", **batch, **expected)

    output = python("-c", LOAD_SCRIPT, tmp_path / "model.keras", tmp_path / "arrays.npz").stdout
    losses = dict(map(str.split, output.splitlines()))
    for name, loss in model.loss.items():
        assert np.isclose(float(losses[name]), loss(0 * words, expected[name]), atol=1e-5)
