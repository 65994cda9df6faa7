import keras
import numpy as np
import pytest
from keras import layers, ops

from tests.networks import (
    BATCH,
    INPUT_SPECS,
    MASK,
    WIDTH,
    build_network,
    build_outputs,
    connect_outputs,
    predict_scores,
    predict_unpadded,
)
from zoo import blocks
from zoo.export import KerasEngine, reads_padding


@keras.saving.register_keras_serializable("tests")
class ReadNextWord(layers.Dense):
    def call(self, inputs):
        return super().call(ops.pad(inputs[:, 1:], ((0, 0), (0, 1), (0, 0))))


def convolve(states):
    return layers.Conv1D(WIDTH, 3, padding="same")(states)


def run_forwards(states):
    return layers.SimpleRNN(WIDTH, return_sequences=True)(states)


def run_backwards(states):
    return layers.SimpleRNN(WIDTH, return_sequences=True, go_backwards=True)(states)


def run_both_directions(states):
    return layers.Bidirectional(layers.GRU(WIDTH // 2, return_sequences=True))(states)


def attend(states):
    return layers.MultiHeadAttention(2, 4)(states, states)


def apply_shared_layer_twice(states):
    shared = layers.Conv1D(WIDTH, 3, padding="same")
    return shared(shared(states))


ENCODERS = {
    "stacked_convolutions": lambda x: convolve(convolve(x)),
    "stacked_bidirectional": lambda x: run_both_directions(run_both_directions(x)),
    "simple_rnn": lambda x: convolve(run_forwards(x)),
    "go_backwards": run_backwards,
    "go_backwards_then_flip": lambda x: x + ops.flip(run_backwards(x), 1),
    "go_backwards_dense_slice": lambda x: layers.Dense(4)(run_backwards(x))[:, ::-1],
    "attention_deletes_input_mask": lambda x: blocks.join([attend(x), blocks.Window(1)(x)]),
    "attention_after_operator": lambda x: attend(x + attend(x)),
    "operations": lambda x: blocks.Window(1)(ops.cumsum(ops.exp(x * 0.1), axis=1)),
    "concatenate": lambda x: blocks.Window(1)(layers.Concatenate()([x, convolve(x)])),
    "subclass": lambda x: ReadNextWord(4)(x),
    "shared_layer": apply_shared_layer_twice,
    "masked_pooling": lambda x: x * layers.GlobalAveragePooling1D(keepdims=True)(convolve(x)),
    "time_distributed": lambda x: convolve(layers.TimeDistributed(layers.Dense(4))(x)),
}


@pytest.mark.filterwarnings("error:.*does not support masking")
@pytest.mark.parametrize("name", ENCODERS)
def test_padding_on_either_side_changes_no_score_or_loss(name):
    network = build_network(ENCODERS[name])
    expected = predict_unpadded(network)
    for words in (BATCH["words"], np.array([np.roll(r, (r == 0).sum()) for r in BATCH["words"]])):
        scores = network(BATCH | {"words": words})["upos"]
        np.testing.assert_allclose(np.array(scores)[words > 0], expected, atol=1e-5)
        # The padding's label is a valid class, so only the mask can exclude it.
        loss = blocks.MaskedCrossentropy()(np.zeros_like(words), scores)
        assert float(loss) == pytest.approx(-np.log(expected[:, 0]).mean(), abs=1e-5)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize("name", ENCODERS)
def test_unpadded_scores_equal_those_of_the_original_graph(name):
    outputs = build_outputs(ENCODERS[name])
    original, masked = connect_outputs(outputs), connect_outputs(blocks.mask_padding(outputs))
    words = BATCH["words"][:1]
    np.testing.assert_allclose(
        predict_scores(masked, words), predict_scores(original, words), atol=1e-6
    )


def test_graph_of_blocks_is_unchanged():
    def encode(words):
        states = blocks.join([words, blocks.recurrent(words, "gru", 4, backwards=True)])
        return blocks.self_attention(blocks.convolutional(blocks.Window(1)(states), 8), 8)

    outputs = build_outputs(encode)
    assert blocks.mask_padding(outputs)["upos"].scores is outputs["upos"].scores


def test_tensor_of_another_length_is_not_masked():
    def encode(words):
        padded = layers.ZeroPadding1D(1)(words)
        return layers.Conv1D(4, 3)(ops.tanh(padded))

    network = build_network(encode)
    np.testing.assert_allclose(predict_scores(network)[MASK], predict_unpadded(network), atol=1e-5)


def test_time_distributed_works_with_a_dynamic_time_axis():
    network = build_network(ENCODERS["time_distributed"])
    engine = KerasEngine(network, INPUT_SPECS)
    scores = engine.run("sentences", BATCH | engine.run("words", BATCH))["upos"]
    np.testing.assert_allclose(scores[MASK], predict_unpadded(network), atol=1e-5)


@pytest.mark.parametrize("wrap", [lambda layer: layer, layers.TimeDistributed])
def test_batch_normalization_statistics_exclude_padding(wrap):
    normalization = layers.BatchNormalization(momentum=0)
    build_network(lambda x: wrap(normalization)(x + 1.0))(BATCH, training=True)
    expected = BATCH["vectors"][BATCH["words"][MASK]].mean(0) + 1
    np.testing.assert_allclose(normalization.moving_mean, expected, atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
def test_rebuilt_graph_survives_save_and_load(tmp_path):
    network = build_network(lambda x: apply_shared_layer_twice(x + run_backwards(attend(x) * 2.0)))
    network.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(predict_scores(loaded)[MASK], predict_unpadded(network), atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*does not support masking")
@pytest.mark.parametrize(
    ("encode", "expected"),
    [
        (lambda x: x - ops.mean(x, axis=1, keepdims=True), True),
        (lambda x: x + layers.GlobalMaxPooling1D(keepdims=True)(x), True),
        (lambda x: keras.Sequential([layers.Dense(4), layers.Conv1D(4, 3, 1, "same")])(x), True),
        (lambda x: x + ops.sum(x, axis=1, keepdims=True), False),
        (ENCODERS["stacked_convolutions"], False),
    ],
)
def test_reads_padding_detects_remaining_dependence_in_an_unpadded_batch(encode, expected):
    batch = BATCH | {"words": BATCH["words"][:1]}
    assert reads_padding(build_network(encode), INPUT_SPECS, batch) is expected
