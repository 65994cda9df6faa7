"""The zoo's recurrent layers, with hand-derived gradients, against Keras's own."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.measurements import Row
from benchmarks.timing import pin_to_cores, time_candidates
from zoo import blocks

# Cell, batch size, sequence length, input width and units, as in the default architectures.
WORKLOADS = {
    "BiLSTM of `bilstm`": ("LSTM", 30, 20, 160, 158),
    "BiGRU of `gru`": ("GRU", 30, 20, 160, 158),
    "character LSTMs of `char-word`": ("LSTM", 250, 8, 24, 32),
}
STEP_COUNT = 20


def benchmark_recurrent_layers() -> Iterator[Row]:
    """Forward and backward passes of one bidirectional layer, on batches with some padding."""
    with pin_to_cores(1):
        for name, workload in WORKLOADS.items():
            yield _measure_workload(name, *workload)


def _measure_workload(
    name: str, cell: str, batch_size: int, length: int, width: int, units: int
) -> Row:
    # After `zoo.blocks`, which sets TensorFlow's environment variables.
    import keras
    import tensorflow as tf

    from zoo.blocks.rnn import Bidirectional

    rng = np.random.default_rng(0)
    lengths = rng.integers(length - 2, length + 1, batch_size)
    inputs = tf.constant(rng.normal(size=(batch_size, length, width)), "float32")
    mask = tf.sequence_mask(lengths, length)
    signature = [tf.TensorSpec((None, None, width)), tf.TensorSpec((None, None), "bool")]

    def trace_training(rnn: keras.Layer) -> Callable[[], object]:
        layer = Bidirectional(rnn)  # Keras's wrapper, which here also propagates the mask.
        layer.build((None, None, width))

        @tf.function(input_signature=signature, autograph=False)
        def compute_gradients(inputs: tf.Tensor, mask: tf.Tensor) -> list[tf.Tensor]:
            with tf.GradientTape() as tape:
                tape.watch(inputs)
                loss = tf.reduce_sum(layer(inputs, mask=mask, training=True) ** 2)
            return tape.gradient(loss, [inputs, *layer.trainable_weights])

        with blocks.ignore_mask_warnings():
            compute_gradients(inputs, mask)
        return lambda: [compute_gradients(inputs, mask) for _ in range(STEP_COUNT)]

    seconds = time_candidates(
        {
            "zoo": trace_training(getattr(blocks, cell)(units)),
            "keras": trace_training(getattr(keras.layers, cell)(units, return_sequences=True)),
        }
    )
    zoo_rate, keras_rate = (STEP_COUNT * int(lengths.sum()) / each for each in seconds.values())
    return Row(
        f"Gradients of the {name}", "time steps/s", zoo_rate, f"`keras.layers.{cell}`", keras_rate
    )
