import numpy as np
import pytest
import tensorflow as tf

from tests.networks import BATCH, INPUT_SPECS, MASK, build_network
from zoo import blocks
from zoo.export import export_network, verify_export


def compute_loss_and_gradients(network, loss, labels):
    with tf.GradientTape() as tape:
        value = loss(labels, network(BATCH)["upos"])
    return float(value), tape.gradient(value, network.trainable_weights)


@pytest.mark.filterwarnings("error:.*softmax")
def test_single_class_head_has_zero_loss_and_exports():
    network = build_network(lambda words: words, class_count=1)
    labels = np.where(MASK, 0, -1)
    loss, gradients = compute_loss_and_gradients(network, blocks.MaskedCrossentropy(), labels)
    assert loss == 0
    assert not any(np.any(gradient) for gradient in gradients)
    assert (np.array(network(BATCH)["upos"]) == 1).all()
    graphs = export_network(network, INPUT_SPECS, quantize=True)
    verify_export(network, INPUT_SPECS, graphs, BATCH, quantize=True)


@pytest.mark.filterwarnings("ignore:.*produced by a Softmax")
@pytest.mark.parametrize("name", ["probabilities", "logits", "crf"])
def test_batch_without_labels_has_zero_loss_and_gradients(name):
    network = build_network(lambda words: words)
    is_crf = name == "crf"
    loss = blocks.CRFLoss(blocks.CRF(5)) if is_crf else blocks.MaskedCrossentropy(name == "logits")
    value, gradients = compute_loss_and_gradients(network, loss, np.full(MASK.shape, -1))
    assert value == 0
    assert not any(np.any(gradient) for gradient in gradients)


REPLICA_SCRIPT = """
import numpy as np
from zoo import blocks
from zoo.blocks.embeddings import MaskPadding
import keras, tensorflow as tf

[cpu] = tf.config.list_physical_devices("CPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

def train_step(strategy, word_ids, tags):
    with strategy.scope():
        ids = keras.Input((None,), dtype="int32")
        words = MaskPadding()([keras.layers.Embedding(9, 4)(ids), ids])
        states = blocks.AuxiliaryLanguageModel(1.0)([blocks.dense(words, 4), words])
        crf = blocks.CRF(3)
        model = keras.Model(ids, [crf(states), blocks.dense(states, 3, "softmax")])
        rng = np.random.default_rng(0)
        model.set_weights([rng.normal(size=each.shape) for each in model.weights])
        model.compile(keras.optimizers.SGD(1.0), [blocks.CRFLoss(crf), blocks.MaskedCrossentropy()])
    [loss] = model.fit(word_ids, [tags, tags], len(tags), verbose=0).history["loss"]
    return np.concatenate([[loss], *map(np.ravel, model.get_weights())])

# Each replica gets a copy of the one sentence, so the mean loss is that sentence's.
word_ids, tags = np.array([[1, 2, 3, 4, 0]]), np.array([[0, -1, 2, 1, -1]])
expected = train_step(tf.distribute.get_strategy(), word_ids, tags)
mirrored = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
actual = train_step(mirrored, word_ids.repeat(2, 0), tags.repeat(2, 0))
np.testing.assert_allclose(actual, expected, atol=1e-4)
"""


@pytest.mark.slow
def test_two_replicas_give_the_loss_and_update_of_one(python):
    assert python("-c", REPLICA_SCRIPT).returncode == 0
