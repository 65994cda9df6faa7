"""Each export rule against Keras."""

import keras
import numpy as np
import pytest
from keras import layers, ops

from tests.networks import BATCH, INPUT_SPECS, MASK, WIDTH, build_network, predict_scores
from zoo import blocks
from zoo.blocks.transformer import RotarySelfAttention
from zoo.export import ExportError, export_network
from zoo.inference.engine import OnnxEngine

SHARED_NAMES = ["relu", "relu6", "leaky_relu", "elu", "selu", "gelu", "silu", "softplus"]
SHARED_NAMES += ["softsign", "tanh", "sigmoid", "softmax"]
ACTIVATIONS = [*SHARED_NAMES, "linear", "swish", "mish", "exponential", "log_softmax"]
ACTIVATIONS += ["hard_sigmoid", "hard_swish"]
UNARY_OPERATIONS = [*SHARED_NAMES, "negative", "abs", "exp", "square", "stop_gradient"]


def apply_each(*functions):
    """Cheap layers share a network, which keeps the number of exports low."""
    return lambda x: blocks.join([function(x) for function in functions])


def merge(layer):
    return lambda x: layer([x, layers.Dense(WIDTH)(x)])


def attend(**settings):
    return lambda x: layers.MultiHeadAttention(2, 3, **settings)(x, x)


def run_both_directions(layer_type, merge_mode):
    return lambda x: layers.Bidirectional(layer_type(4, return_sequences=True), merge_mode)(x)


ENCODERS = {
    "conv1d_same": lambda x: layers.Conv1D(6, 3, padding="same", activation="relu")(x),
    "conv1d_even_kernel": lambda x: layers.Conv1D(6, 4, padding="same", use_bias=False)(x),
    "conv1d_dilated": lambda x: layers.Conv1D(6, 2, padding="same", dilation_rate=3)(x),
    "conv1d_causal": lambda x: layers.Conv1D(6, 3, padding="causal", dilation_rate=2)(x),
    "conv1d_pointwise": lambda x: layers.Conv1D(6, 1)(x),
    "attention": attend(),
    "attention_settings": attend(value_dim=5, use_bias=False, output_shape=4, dropout=0.1),
    "attention_causal": lambda x: layers.MultiHeadAttention(2, 3)(x, x, use_causal_mask=True),
    "attention_keywords": lambda x: layers.MultiHeadAttention(2, 3)(
        key=ops.tanh(x), value=layers.Dense(5)(x), query=x
    ),
    "merge_layers": lambda x: apply_each(
        *(
            merge(getattr(layers, name)())
            for name in ("Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum")
        )
    )(x),
    "arithmetic": apply_each(
        lambda x: x + ops.tanh(x),
        lambda x: 1 - x * 2,
        lambda x: x * ops.sigmoid(x) / 3,
        lambda x: ops.divide(2.0, ops.exp(x) + 1),
        lambda x: -(x**2) + np.arange(WIDTH) / WIDTH,
        lambda x: ops.maximum(x, 0.5) - ops.minimum(x, -x),
        lambda x: ops.log(ops.sqrt(ops.abs(x) + 1)),
    ),
    "slices": lambda x: ops.concatenate([x[..., :3], x[:, :, 5:], x[..., ::-2]], axis=-1),
    "activations": lambda x: apply_each(*map(layers.Activation, ACTIVATIONS))(x),
    "activation_layers": lambda x: apply_each(
        layers.ReLU(),
        layers.ReLU(max_value=0.5, negative_slope=0.1),
        layers.LeakyReLU(0.1),
        layers.PReLU(shared_axes=[1]),
        layers.ELU(0.5),
        layers.Softmax(),
    )(x),
    "unary_operations": apply_each(
        *(getattr(ops, name) for name in UNARY_OPERATIONS),
        keras.activations.relu,
        keras.activations.gelu,
    ),
    "normalization": lambda x: apply_each(
        layers.LayerNormalization(),
        layers.LayerNormalization(center=False, scale=False),
        layers.BatchNormalization(),
    )(x),
    "wrappers": lambda x: keras.Sequential(
        [layers.TimeDistributed(layers.Dense(4)), layers.SpatialDropout1D(0.5), layers.Dense(4)]
    )(x),
    "lstm_backwards": lambda x: layers.LSTM(4, return_sequences=True, go_backwards=True)(x),
    "gru_flipped": lambda x: ops.flip(
        layers.GRU(4, return_sequences=True, go_backwards=True)(x), 1
    ),
    "bidirectional_lstm": run_both_directions(layers.LSTM, "concat"),
    "bidirectional_gru": run_both_directions(layers.GRU, "sum"),
    "bidirectional_simple_rnn": run_both_directions(layers.SimpleRNN, "ave"),
    "convolutional": lambda x: blocks.convolutional(x, 6),
    "self_attention": lambda x: blocks.self_attention(x, 10, heads=2),
    "self_attention_segments": lambda x: RotarySelfAttention(2, segment_length=4)(x),
}


def run_onnx(engine, words):
    arrays = BATCH | {"words": words, "lengths": np.count_nonzero(words, 1).astype(np.int32)}
    return engine.run("sentences", arrays | engine.run("words", arrays))["upos"]


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("name", ENCODERS)
def test_export_matches_keras_batched_and_unbatched(name):
    network = build_network(ENCODERS[name])
    expected = np.log(predict_scores(network)[MASK])
    for quantize, tolerance in ((False, 1e-5), (True, 0.03)):
        engine = OnnxEngine(export_network(network, INPUT_SPECS, quantize=quantize))
        batched = np.log(run_onnx(engine, BATCH["words"])[MASK])
        np.testing.assert_allclose(batched, expected, atol=tolerance * np.abs(expected).max())
        single = [run_onnx(engine, row[None, row > 0])[0] for row in BATCH["words"]]
        np.testing.assert_allclose(np.log(np.concatenate(single)), batched, atol=1e-4)


@pytest.mark.parametrize(
    ("encode", "message"),
    [
        (lambda x: layers.SeparableConv1D(4, 3, padding="same")(x), "no ONNX export rule for Sep"),
        (lambda x: layers.Conv1D(4, 1, groups=2)(x), "requires groups=1. Received: groups=2"),
        (lambda x: layers.Dense(4, "tanh_shrink")(x), "activation 'tanh_shrink'"),
        (lambda x: layers.GRU(4, "relu", return_sequences=True)(x), "activation='relu'"),
        (attend(sliding_window=2), "sliding_window"),
        (
            lambda x: layers.MultiHeadAttention(2, 3)(x, x, attention_mask=x[..., :1]),
            "does not support the arguments",
        ),
    ],
)
def test_unsupported_layer_raises_export_error(encode, message):
    with pytest.raises(ExportError, match=message):
        export_network(build_network(encode), INPUT_SPECS, quantize=False)
