import numpy as np
import pytest
from keras import ops

from zoo.blocks import AuxiliaryLanguageModel

LENGTHS = [7, 4, 1]
MASK = np.arange(7) < np.array(LENGTHS)[:, None]


def call_layer(layer, states, words, training):
    tensors = [ops.convert_to_tensor(each) for each in (states, words)]
    return layer(tensors, mask=[ops.convert_to_tensor(MASK)] * 2, training=training)


@pytest.fixture
def inputs():
    rng = np.random.default_rng(0)
    return [rng.normal(size=(3, 7, width)).astype("float32") for width in (6, 5)]


def test_loss_matches_reference_loop_and_ignores_padding(inputs):
    states, words = inputs
    layer = AuxiliaryLanguageModel(0.5)
    call_layer(layer, states, words, training=True)

    forward_kernel, backward_kernel, target_kernel = layer.get_weights()
    targets = words @ target_kernel
    negatives = targets.reshape(21, -1)[::5][MASK.ravel()[::5]]

    def compute_loss(query, positive):
        return np.log1p(np.exp((negatives - positive) @ query).sum())

    losses = [
        compute_loss(states[row, index, :3] @ forward_kernel, targets[row, index + 1])
        + compute_loss(states[row, index + 1, 3:] @ backward_kernel, targets[row, index])
        for row, length in enumerate(LENGTHS)
        for index in range(length - 1)
    ]
    assert float(*layer.losses) == pytest.approx(0.5 * np.mean(losses), rel=1e-4)


def test_inference_returns_states_and_adds_no_loss(inputs):
    layer = AuxiliaryLanguageModel(0.5)
    np.testing.assert_array_equal(call_layer(layer, *inputs, training=False), inputs[0])
    assert layer.losses == []
