"""A backbone model against `transformers` on PyTorch, in CPU time on one thread.

`TRANSFORMERS_PYTHON` is an interpreter that has `torch` and `transformers`; by default, this one.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import zoo
from benchmarks import fixtures
from benchmarks.measurements import Row
from benchmarks.timing import pin_to_cores

BACKBONE = "FacebookAI/roberta-base"
# The peer is not trained to convergence, so its number of epochs is an assumption.
FINE_TUNING_EPOCHS = 10
_PEER_SCRIPT = Path(__file__).with_name("transformers_peer.py")


def benchmark_backbones() -> Iterator[Row]:
    with pin_to_cores(1):
        yield measure_prediction()
        yield estimate_training()


def measure_prediction() -> Row:
    """The zoo decodes all columns and trees; the peer has only one linear tagging head."""
    sentences = fixtures.load_test_words(fixtures.EWT)[::4]
    model = fixtures.BriefModel("joint", options={"backbone": BACKBONE, "vectors": None}, stride=40)
    predictor = zoo.load(fixtures.prepare_model(model), threads=1)
    predictor.predict(sentences[:2])
    start = time.process_time()
    predictor.predict(sentences)
    seconds = time.process_time() - start
    return Row(
        "Prediction, `joint` on roberta-base",
        "words/s",
        count_words(sentences) / seconds,
        "transformers, tagging only",
        count_words(sentences) / time_peer("predict", sentences),
    )


def estimate_training() -> Row:
    """Extrapolate the zoo's states and epochs, and the peer's steps, from samples of EWT."""
    import keras

    from zoo.models.dataset import precompute_features
    from zoo.models.optimizers import count_epochs

    corpus = fixtures.load_corpus(fixtures.EWT)
    train_words, sample = count_words(corpus.train), corpus.train[::40]
    model = zoo.build_model("joint", corpus, backbone=BACKBONE)
    epoch_ends: list[float] = []
    timer = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: epoch_ends.append(time.process_time())
    )
    with TemporaryDirectory() as cache, patch.dict(os.environ, ZOO_CACHE=cache):
        start = time.process_time()
        precompute_features(model.config, sample, verbose=False)
        state_seconds = (time.process_time() - start) / count_words(sample)
        # Repeating the sample gives batches of the full size, and the real share of dev words.
        model.fit(sample * 10, validation_data=sample, epochs=2, callbacks=[timer], verbose=0)
    state_seconds *= count_words([*corpus.train, *corpus.dev, *corpus.test])
    epoch_seconds = (epoch_ends[1] - epoch_ends[0]) * train_words / count_words(sample * 10)
    epoch_seconds *= count_epochs(model.config.options, train_words)

    peer_sample = [sentence.tokens for sentence in corpus.train[::100]]
    peer_epoch_seconds = time_peer("train", peer_sample) * train_words / count_words(peer_sample)
    return Row(
        "Training on EWT with an empty cache, extrapolated",
        "min",
        (state_seconds + epoch_seconds) / 60,
        f"transformers, full fine-tuning for {FINE_TUNING_EPOCHS} epochs, extrapolated",
        FINE_TUNING_EPOCHS * peer_epoch_seconds / 60,
    )


def time_peer(mode: str, sentences: list[list[str]]) -> float:
    command = [os.environ.get("TRANSFORMERS_PYTHON", sys.executable), _PEER_SCRIPT, mode, BACKBONE]
    result = subprocess.run(command, input=json.dumps(sentences), capture_output=True, text=True)
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2]
        raise zoo.ZooError(f"{_PEER_SCRIPT.name} failed ({reason}). Set TRANSFORMERS_PYTHON")
    return float(result.stdout)


def count_words(sentences: Sequence[Sequence[object] | zoo.Sentence]) -> int:
    return sum(map(len, sentences))
