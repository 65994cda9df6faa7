import json
import os
import shutil
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

import zoo
from tests.backbone_fixtures import write_checkpoint

TYPES = "bilstm gru lstm 2-lstm 2-dense window char-word transition-parser joint"
PREDICT_SCRIPT = """
import json, sys, zoo
[sentence] = zoo.load(sys.argv[1]).predict([sys.argv[2:]])
assert not {"tensorflow", "keras", "torch", "huggingface_hub"} & set(sys.modules)
print(json.dumps(sentence.ner))
"""


@pytest.fixture(scope="module")
def backbone_run(sample, tmp_path_factory):
    """A quantized entity tagger and its directory. The checkpoint no longer exists."""
    directory = tmp_path_factory.mktemp("backbone")
    checkpoint = write_checkpoint(directory / "checkpoint", "roberta")
    corpus = sample.subset(12)
    options = {"backbone_layers": 3, "trainable_layers": 1, "previous_tags": False}
    model = zoo.build_model("window", corpus, backbone=checkpoint, target="ner", **options)
    shutil.rmtree(checkpoint)
    run = zoo.train(model, corpus, epochs=12, out=directory / "model", verbose=False)
    return run, directory / "model"


@pytest.mark.parametrize("type_name", TYPES.split())
def test_every_word_level_architecture_reads_the_backbone(sample, tmp_path, type_name):
    checkpoint = write_checkpoint(tmp_path, "distilbert")
    model = zoo.build_model(type_name, sample.subset(20), backbone=checkpoint, quantize=False)
    assert "backbone_states" in model.input
    assert model.get_layer("backbone_projection").trainable_weights


def test_training_changes_the_adapters_but_not_the_pretrained_weights(backbone_run):
    model = backbone_run[0].model
    layer = model.get_layer("backbone_top_layers")
    assert all(np.abs(weight.numpy()).max() > 1e-3 for weight in layer.up.values())
    for name, expected in model.config.featurizers[1].read_top_weights().items():
        np.testing.assert_array_equal(layer.pretrained[name], expected)


def test_quantized_model_reloads_offline_without_tensorflow(backbone_run, sample, tmp_path):
    run, directory = backbone_run
    moved = shutil.copytree(directory, tmp_path / "moved")
    words = sample.dev[0].tokens
    variables = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path), "ZOO_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", PREDICT_SCRIPT, moved, *words]
    output = subprocess.check_output(command, env=os.environ | variables)
    assert json.loads(output) == run.model.predict([words])[0].ner
    assert list(tmp_path.iterdir()) == [moved]
    assert '"apache-2.0"' in (moved / "config.json").read_text()


def test_reloaded_model_reproduces_the_report(backbone_run, sample):
    run, directory = backbone_run
    scores = zoo.load(directory).evaluate(sample.subset(12).test)
    assert scores["ner"] == run.report["scores"]["test"]["ner"]
    top_layers = zoo.load_keras(directory).get_layer("backbone_top_layers")
    np.testing.assert_equal(
        top_layers.merge_layer_weights(0),
        run.model.get_layer("backbone_top_layers").merge_layer_weights(0),
    )


def test_every_word_gets_one_label_whatever_its_batch(backbone_run, sample):
    predictor = zoo.load(backbone_run[1])
    sentences = [["\u200b"], ["Ada", "x" * 600, "\u200b", "."], ["the", "cat"] * 300]
    sentences += [sentence.tokens for sentence in sample.train[:12]]
    for words, batched in zip(sentences, predictor.predict(sentences), strict=True):
        assert len(batched.ner) == len(words)
        assert batched.ner == predictor.predict([words])[0].ner


def test_entities_are_sliced_from_text_with_decomposed_accents(backbone_run, sample, tmp_path):
    body = " ".join(word for sentence in sample.train[:12] for word in sentence.tokens)
    text = unicodedata.normalize("NFD", f"Café Zoë . {body.replace('a', 'á', 30)}")
    zoo.chain("en-tokenizer", backbone_run[1], out=tmp_path / "chain")
    entities = zoo.load(tmp_path / "chain")(text).entities
    assert entities
    for entity in entities:
        assert entity.text == text[entity.start_char : entity.end_char]


@pytest.mark.parametrize("file_name", ["backbone.onnx", "backbone-tokenizer.json"])
def test_truncated_asset_gives_a_one_line_error(backbone_run, tmp_path, file_name):
    directory = shutil.copytree(backbone_run[1], tmp_path / "model")
    os.truncate(directory / file_name, 100)
    with pytest.raises(zoo.ZooError, match="backbone") as error:
        zoo.load(directory)
    assert "\n" not in str(error.value)
