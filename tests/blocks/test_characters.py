import keras
import numpy as np
import pytest

from zoo.blocks.characters import AffixLSTM
from zoo.features.lexical import AFFIX_LENGTH


def encode_with_keras(layer, embeddings, ids):
    reference = keras.layers.LSTM(layer.cell.units)
    reference.build((None, None, embeddings.shape[1]))
    reference.set_weights(layer.get_weights())
    return np.asarray(reference(embeddings[ids][None]))[0]


@pytest.mark.parametrize("padding", ["pre", "post"])
@pytest.mark.parametrize("width", [3, 20])
def test_affix_lstm_equals_keras_lstms_over_each_end_of_a_word(padding, width):
    rng = np.random.default_rng(1)
    lengths = [length for length in (1, 3, AFFIX_LENGTH, AFFIX_LENGTH + 1, 20) if length <= width]
    words = [rng.integers(1, 30, length) for length in lengths]
    layer = AffixLSTM(30, 4, 5)

    encoded = np.asarray(layer(keras.utils.pad_sequences([*words, []], width, padding=padding)))

    embeddings = np.asarray(layer.embeddings)
    for word, actual in zip(words, encoded[:-1], strict=True):
        prefix = encode_with_keras(layer.prefix_layer, embeddings, word[:AFFIX_LENGTH][::-1])
        suffix = encode_with_keras(layer.suffix_layer, embeddings, word[-AFFIX_LENGTH:])
        np.testing.assert_allclose(actual, np.concatenate([prefix, suffix]), atol=1e-6)
    assert not encoded[-1].any()
