"""Training speed with length-bucketed batches, and with batches of 32 padded to 100 words."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle

import numpy as np

import zoo
from benchmarks import fixtures
from benchmarks.measurements import Row
from benchmarks.timing import pin_to_cores, time_candidates
from zoo.features.base import Arrays
from zoo.features.batching import IGNORED
from zoo.models.data_adapter import open_dataset
from zoo.models.dataset import EncodedSentences, TrainingDataset

BATCH_SIZE, PADDED_LENGTH, PADDED_BATCH_COUNT = 32, 100, 30


def benchmark_padding() -> Iterator[Row]:
    corpus = fixtures.load_corpus(fixtures.EWT)
    model = zoo.build_model("bilstm", corpus, vectors="en")
    sentences = [sentence for sentence in corpus.train if len(sentence) <= PADDED_LENGTH]
    bucketed = TrainingDataset(model.config, sentences, seed=1)
    encoded = EncodedSentences(model.config, sentences, is_training=True)
    rng = np.random.default_rng(1)
    rows = rng.permutation(len(sentences))[: PADDED_BATCH_COUNT * BATCH_SIZE]

    def iterate_padded_batches() -> Iterator[Arrays]:
        for batch in map(encoded.create_batch, cycle(rows.reshape(-1, BATCH_SIZE))):
            widths = (0, 0), (0, PADDED_LENGTH - batch["words"].shape[1])
            batch["words"] = np.pad(batch["words"], widths)
            yield batch | {"upos": np.pad(batch["upos"], widths, constant_values=IGNORED)}

    fit = partial(model.fit, shuffle=False, verbose=0)
    with (
        pin_to_cores(1),
        open_dataset(model, bucketed.iterate_batches, bucketed.limits) as bucketed_dataset,
        open_dataset(model, iterate_padded_batches, bucketed.limits) as padded_dataset,
    ):
        fit(padded_dataset, steps_per_epoch=2)  # Traces the training step.
        seconds = time_candidates(
            {
                "zoo": partial(fit, bucketed_dataset, steps_per_epoch=bucketed.batch_count),
                "padded": partial(fit, padded_dataset, steps_per_epoch=PADDED_BATCH_COUNT),
            }
        )
    yield Row(
        "Training `bilstm` on EWT, one core",
        "words/s",
        sum(map(len, sentences)) / seconds["zoo"],
        f"the same model, padded to {PADDED_LENGTH} in batches of {BATCH_SIZE}",
        sum(len(sentences[row]) for row in rows) / seconds["padded"],
    )
