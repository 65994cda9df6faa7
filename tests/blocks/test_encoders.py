import keras
import numpy as np
import pytest

from tests.networks import BATCH, MASK, WIDTH, build_network, predict_scores, predict_unpadded
from zoo import blocks
from zoo.blocks.convolution import MaskedConv1D
from zoo.blocks.rotary import compute_rotary_frequencies
from zoo.blocks.transformer import RotarySelfAttention

WORDS = np.random.default_rng(0).normal(size=(2, 7, WIDTH)).astype("float32")


def randomize_weights(layer):
    layer.build(WORDS.shape)
    rng = np.random.default_rng(1)
    layer.set_weights([rng.normal(scale=0.5, size=each.shape) for each in layer.weights])
    return layer


@pytest.mark.filterwarnings("ignore:You are using a softmax")
@pytest.mark.parametrize("encoder", [blocks.convolutional, blocks.self_attention])
@pytest.mark.parametrize("units", [3, WIDTH])
def test_encoder_ignores_padding_and_depends_on_word_order(encoder, units):
    network = build_network(lambda words: encoder(words, units, dropout_rate=0.5))
    scores = predict_scores(network)
    np.testing.assert_allclose(scores[MASK], predict_unpadded(network), atol=1e-5)
    reversed_scores = predict_scores(network, BATCH["words"][:1, ::-1])
    assert np.abs(reversed_scores[0, ::-1] - scores[0]).max() > 1e-4


@pytest.mark.parametrize(("kernel_size", "dilation_rate"), [(3, 1), (2, 3), (4, 4)])
def test_masked_convolution_equals_keras(kernel_size, dilation_rate):
    settings = {"padding": "same", "dilation_rate": dilation_rate, "activation": "relu"}
    actual, expected = (
        randomize_weights(layer_type(5, kernel_size, **settings))(WORDS)
        for layer_type in (MaskedConv1D, keras.layers.Conv1D)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-5)


def test_attention_equals_complex_number_reference_within_each_segment():
    layer = randomize_weights(RotarySelfAttention(heads=2, segment_length=4))
    kernel, bias, output_kernel = layer.get_weights()

    def rotate(vectors):
        angles = np.arange(len(vectors))[:, None, None] * compute_rotary_frequencies(4)
        return (vectors[..., :2] + 1j * vectors[..., 2:]) * np.exp(1j * angles)

    def attend(words):
        queries, keys, values = (words @ kernel + bias).reshape(-1, 3, 2, 4).swapaxes(0, 1)
        weights = np.exp(np.einsum("qhd,khd->qhk", rotate(queries), rotate(keys).conj()).real / 2)
        attended = np.einsum("qhk,khd->qhd", weights / weights.sum(-1, keepdims=True), values)
        return attended.reshape(-1, WIDTH) @ output_kernel

    expected = [np.concatenate([attend(words[:4]), attend(words[4:])]) for words in WORDS]
    np.testing.assert_allclose(layer(WORDS), expected, atol=1e-4)
