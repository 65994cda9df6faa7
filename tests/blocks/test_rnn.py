from unittest import mock

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras.src.backend.tensorflow import rnn as keras_rnn

from zoo import blocks

CUDNN_UNITS = 2


@pytest.mark.filterwarnings("ignore:.*mask")
@pytest.mark.parametrize("cell", ["LSTM", "GRU"])
@pytest.mark.parametrize("backwards", [False, True])
def test_outputs_and_gradients_equal_those_of_keras(cell, backwards):
    rng = np.random.default_rng(0)
    words = tf.constant(rng.normal(size=(4, 5, 3)), "float32")
    mask = np.array([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]], bool)
    upstream = rng.normal(size=(4, 5, 2)).astype("float32")
    zoo_layer = getattr(blocks, cell)(2, go_backwards=backwards)
    keras_layer = getattr(keras.layers, cell)(
        2, return_sequences=True, go_backwards=backwards, zero_output_for_mask=True
    )
    zoo_layer.build(words.shape)
    keras_layer.build(words.shape)
    weights = [rng.normal(size=weight.shape) for weight in zoo_layer.weights]

    def compute_outputs_and_gradients(layer):
        layer.set_weights(weights)
        with tf.GradientTape() as tape:
            tape.watch(words)
            states = layer(words, mask=tf.constant(mask))
            loss = tf.reduce_sum(states * upstream)
        return [states, *tape.gradient(loss, [words, *layer.weights])]

    results = map(compute_outputs_and_gradients, (zoo_layer, keras_layer))
    for actual, expected in zip(*results, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-5)


@pytest.mark.parametrize("cell", ["lstm", "gru"])
def test_weight_dropout_affects_only_the_recurrence_and_only_in_training(cell):
    inputs = keras.Input((None, 3))
    model = keras.Model(inputs, blocks.recurrent(inputs, cell, 8, weight_dropout=0.5))
    words = np.random.default_rng(0).normal(size=(2, 4, 3))
    np.testing.assert_array_equal(model(words), model(words))
    changes = ~np.isclose(model(words, training=True), model(words), rtol=0, atol=1e-7)
    assert changes[..., :8].any((0, 2)).tolist() == [False, True, True, True]
    assert changes[..., 8:].any((0, 2)).tolist() == [True, True, True, False]


def emulate_cudnn(*, input, params, rnn_mode, sequence_lengths, time_major, **other_arguments):
    """`CudnnRNNV3` from cuDNN's equations and parameter layout, for zero initial states."""
    assert not time_major
    assert np.all(np.array(sequence_lengths) == input.shape[1]), "cuDNN was given a mask"
    gate_count, width, units = 4 if rnn_mode == "lstm" else 3, input.shape[2], CUDNN_UNITS
    parts = tf.split(params, [gate_count * units * size for size in (width, units, 1, 1)])
    kernel, recurrent_kernel = (tf.reshape(part, (gate_count * units, -1)) for part in parts[:2])
    state = cell_state = tf.zeros((len(input), units))
    outputs = []
    for step in tf.unstack(input, axis=1):
        x = tf.split(tf.matmul(step, kernel, transpose_b=True) + parts[2], gate_count, 1)
        h = tf.split(tf.matmul(state, recurrent_kernel, transpose_b=True) + parts[3], gate_count, 1)
        first_gate, second_gate = tf.sigmoid(x[0] + h[0]), tf.sigmoid(x[1] + h[1])
        if rnn_mode == "lstm":
            cell_state = second_gate * cell_state + first_gate * tf.tanh(x[2] + h[2])
            state = tf.sigmoid(x[3] + h[3]) * tf.tanh(cell_state)
        else:
            state = (1 - second_gate) * tf.tanh(x[2] + first_gate * h[2]) + second_gate * state
        outputs.append(state)
    return tf.stack(outputs, 1), state[:, None], cell_state[:, None], None, None


@pytest.mark.parametrize("cell", ["LSTM", "GRU"])
@pytest.mark.parametrize("backwards", [False, True])
def test_gpu_uses_cudnn_with_left_padding_empty_rows_and_weight_dropout(
    cell, backwards, monkeypatch
):
    words = tf.constant(np.random.default_rng(0).normal(size=(4, 5, 3)), "float32")
    mask = tf.constant([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0], [0, 0, 1, 1, 1], [0, 0, 0, 0, 0]]) > 0

    def run_layer():
        layer = getattr(blocks, cell)(CUDNN_UNITS, backwards, weight_dropout=0.5, seed=1)
        layer.build(words.shape)
        rng = np.random.default_rng(1)
        layer.set_weights([rng.normal(size=each.shape) for each in layer.weights])
        with tf.GradientTape() as tape:
            states = layer(words, mask=mask, training=True)
        return layer, [states, *tape.gradient(states, layer.weights)]

    _, expected = run_layer()
    cudnn = mock.Mock(side_effect=emulate_cudnn)
    monkeypatch.setattr(keras.distribution, "list_devices", lambda: ["gpu:0"])
    monkeypatch.setattr(keras_rnn, "_is_gpu_available", lambda: True)
    monkeypatch.setattr(tf.raw_ops, "CudnnRNNV3", cudnn)
    build_info = {"is_cuda_build": True, "is_rocm_build": False}
    monkeypatch.setattr(tf.sysconfig, "get_build_info", lambda: build_info)
    layer, actual = run_layer()

    assert cudnn.call_count == 1
    assert not layer.supports_jit  # XLA cannot compile the cuDNN operation.
    for actual_values, expected_values in zip(actual, expected, strict=True):
        np.testing.assert_allclose(actual_values, expected_values, atol=1e-5)
