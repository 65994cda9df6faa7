import json
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from tests.backbone_fixtures import FAMILIES, WIDTH, compute_reference_states, write_checkpoint
from zoo import Sentence, ZooError
from zoo.features.backbone import BackboneFeaturizer
from zoo.features.backbone.featurizer import FIRST_WORD_ID
from zoo.features.backbone.runtime import create_session
from zoo.features.subwords import SubwordTokenizer

LONG_SENTENCE = Sentence(
    ["the", "\u200b", "x" * 150, *["the", "cat", "sat", "on", "a", "mat"] * 12]
)


@pytest.fixture(scope="module")
def load_featurizer(tmp_path_factory):
    @cache
    def load(family="bert", **options):
        directory = write_checkpoint(tmp_path_factory.mktemp(family), family)
        return BackboneFeaturizer.from_pretrained(directory, **options)

    return load


def encode_word_states(featurizer, sentences):
    return featurizer.encode_sentences(sentences)["backbone_states"].values


def tokenize_words(featurizer, words):
    tokenizer_json = featurizer.assets["backbone-tokenizer.json"].decode()
    return SubwordTokenizer(tokenizer_json, featurizer.transformer.window_size).tokenize_words(
        words
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_subword_states_match_the_reference_in_every_window(load_featurizer, family):
    featurizer = load_featurizer(family, quantize=False, trainable_layers=1)
    windows = tokenize_words(featurizer, LONG_SENTENCE.tokens)
    expected = [compute_reference_states(family, ids)[3] for ids in windows.subword_ids]
    encoded = featurizer.encode_sentences([LONG_SENTENCE])
    assert len(expected) > 4
    np.testing.assert_allclose(encoded["subword_states"].values, np.vstack(expected), atol=0.02)
    word_indices = encoded["subword_words"].values - FIRST_WORD_ID
    np.testing.assert_array_equal(word_indices, windows.word_indices.ravel())


@pytest.mark.parametrize(("quantize", "min_correlation"), [(False, 0.999), (True, 0.98)])
@pytest.mark.parametrize("family", FAMILIES)
def test_word_states_are_standardized_means_of_reference_states(
    load_featurizer, family, quantize, min_correlation
):
    featurizer = load_featurizer(family, quantize=quantize)
    ids, indices = tokenize_words(featurizer, LONG_SENTENCE.tokens)
    states = np.stack([compute_reference_states(family, row)[1:].swapaxes(0, 1) for row in ids])
    expected = np.stack([states[indices == word].mean(0) for word in range(len(LONG_SENTENCE))])
    actual = encode_word_states(featurizer, [LONG_SENTENCE])
    assert actual.shape == expected.shape == (len(LONG_SENTENCE), 4, WIDTH)
    for channel in np.ndindex(4, WIDTH):
        correlation = np.corrcoef(actual[:, *channel], expected[:, *channel])[0, 1]
        assert correlation > min_correlation


def test_backbone_layers_keeps_the_lowest_layers(load_featurizer):
    lowest = encode_word_states(load_featurizer(backbone_layers=2), [LONG_SENTENCE])
    np.testing.assert_array_equal(
        lowest, encode_word_states(load_featurizer(), [LONG_SENTENCE])[:, :2]
    )


def test_states_do_not_depend_on_batch_or_thread(load_featurizer, sample):
    featurizer, sentences = load_featurizer(), [*sample.dev[:40], LONG_SENTENCE, Sentence([])]
    with ThreadPoolExecutor(4) as executor:
        single = list(executor.map(lambda each: encode_word_states(featurizer, [each]), sentences))
    np.testing.assert_array_equal(encode_word_states(featurizer, sentences), np.concatenate(single))


def test_only_an_entirely_upper_case_sentence_is_recased(load_featurizer):
    def encode(text):
        return encode_word_states(load_featurizer(), [Sentence(text.split())]).tolist()

    assert encode("JAPAN WIN 2") == encode("Japan Win 2")
    assert encode("JAPAN win 2") != encode("Japan win 2")


@pytest.mark.parametrize("options", [{}, {"quantize": False}, {"trainable_layers": 4}])
def test_saved_and_pickled_copies_do_not_need_the_checkpoint(tmp_path, options):
    checkpoint = write_checkpoint(tmp_path / "checkpoint", "roberta")
    featurizer = BackboneFeaturizer.from_pretrained(checkpoint, **options)
    expected = encode_word_states(featurizer, [LONG_SENTENCE])
    featurizer.precompute_features([LONG_SENTENCE], verbose=False)
    shutil.rmtree(checkpoint)
    featurizer.save_assets(tmp_path)
    config = json.loads(json.dumps(featurizer.get_config()))
    assert (config["name"], config["license"]) == (str(checkpoint), "apache-2.0")
    assert len(config["revision"]) == 64
    for copy in (
        BackboneFeaturizer.from_config(config, tmp_path),
        pickle.loads(pickle.dumps(featurizer)),
    ):
        assert copy.assets == featurizer.assets
        np.testing.assert_array_equal(encode_word_states(copy, [LONG_SENTENCE]), expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone_layers": 5}, "backbone_layers must be from 1 to 4"),
        ({"backbone_layers": 0}, "backbone_layers must be from 1 to 4"),
        ({"backbone_layers": 2, "trainable_layers": 3}, "trainable_layers must be from 0 to 2"),
    ],
)
def test_layer_counts_are_validated(load_featurizer, options, message):
    with pytest.raises(ZooError, match=message):
        load_featurizer(**options)


@pytest.mark.slow
@pytest.mark.parametrize(("quantize", "tolerance"), [(False, 1e-3), (True, 0.08)])
def test_minilm_states_match_an_independent_onnx_export(quantize, tolerance):
    import onnxruntime
    from huggingface_hub import hf_hub_download

    name = "sentence-transformers/all-MiniLM-L6-v2"
    featurizer = BackboneFeaturizer.from_pretrained(name, quantize=quantize)
    assert (featurizer.license, len(featurizer.revision)) == ("apache-2.0", 40)
    ids, _ = tokenize_words(
        featurizer, ["Hello", "world", ",", "tokenization", "is", "unglamorous", "."]
    )
    assert ids[0, :3].tolist() == [101, 7592, 2088]
    reference = onnxruntime.InferenceSession(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    )
    ones = np.ones(ids.shape, np.int64)
    inputs = {"input_ids": ids * ones, "attention_mask": ones, "token_type_ids": 0 * ones}
    [expected] = reference.run(["last_hidden_state"], inputs)
    session = create_session(featurizer.assets["backbone.onnx"])
    [actual] = session.run(["last_states"], {"subword_ids": ids})
    assert np.linalg.norm(actual - expected) / np.linalg.norm(expected) < tolerance
