"""CPU seconds of training until spaCy's best dev score."""

import math
import time
from collections.abc import Iterator

import zoo
from benchmarks import fixtures, peers
from benchmarks.measurements import SPACY_EFFICIENCY, Row
from benchmarks.timing import pin_to_cores
from zoo.models.optimizers import count_epochs


def benchmark_parser_training() -> Iterator[Row]:
    with pin_to_cores(1):
        yield _measure_time_to_score("joint", "spacy-ewt", "dev_deprels", "LAS")


def benchmark_entity_training() -> Iterator[Row]:
    with pin_to_cores(1):
        yield _measure_time_to_score("char-word", "spacy-conll2003", "dev_score", "F1")


def _measure_time_to_score(type: str, peer_name: str, log_key: str, metric: str) -> Row:
    """Train with the default schedule, and stop after the first epoch that matches the peer."""
    import keras

    vectors = fixtures.get_vectors_path()
    peer = peers.load_spacy_result(peer_name, is_timed=True)
    corpus = fixtures.load_corpus(peers.SPACY_PEERS[peer_name].corpus)
    keras.utils.set_random_seed(1)
    model = zoo.build_model(type, corpus, vectors=vectors)

    def stop_at_peer_score(epoch: int, logs: dict[str, float]) -> None:
        model.stop_training = logs[log_key] >= peer["dev"]

    start_time = time.process_time()
    model.fit(
        corpus.train,
        validation_data=corpus.dev,
        validation_steps=0,
        epochs=count_epochs(model.config.options, sum(map(len, corpus.train))),
        callbacks=[keras.callbacks.LambdaCallback(on_epoch_end=stop_at_peer_score)],
        seed=1,
        verbose=0,
    )
    seconds = time.process_time() - start_time if model.stop_training else math.inf
    description = f"Time to a dev {metric} of {peer['dev']:.2f}"
    return Row(description, "CPU s", seconds, SPACY_EFFICIENCY, peer["seconds"])
