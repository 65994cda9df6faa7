"""Peak memory of commands. It does not depend on the machine's load."""

import csv
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import fixtures
from benchmarks.fixtures import CONLL, EWT
from benchmarks.measurements import TENTH_SIZE, Row
from benchmarks.timing import run_process
from zoo.corpora import join_raw_text

_LINE_BYTES, _ROW_COUNT = 10_000_000, 100_000
_TRAINING_RUNS = (
    ("bilstm", EWT),
    ("char-word", CONLL, "--set", "crf=true"),
    ("transition-parser", EWT),
    ("joint", EWT),
)


def benchmark_prediction_memory() -> Iterator[Row]:
    sentences = fixtures.load_corpus(EWT).train
    line = join_raw_text(sentences).replace("\n\n", " ") + " "
    with TemporaryDirectory() as directory:

        def measure_line(length: int) -> float:
            path = Path(directory, "text.txt")
            path.write_text((line * (1 + length // len(line)))[:length], "utf-8")
            return run_process("zoo", "annotate", "en", path).megabytes

        def measure_rows(row_count: int) -> float:
            path, texts = Path(directory, "rows.csv"), cycle([each.text for each in sentences])
            with path.open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("id", "text"), *enumerate(islice(texts, row_count))])
            return run_process("zoo", "annotate", "en", path, "--to", "documents").megabytes

        workloads = {
            f"`zoo annotate en` on one line of {_LINE_BYTES / 1e6:g} MB": (
                measure_line,
                _LINE_BYTES,
            ),
            f"`zoo annotate en --to documents` on {_ROW_COUNT:,} rows": (measure_rows, _ROW_COUNT),
        }
        for description, (measure, size) in workloads.items():
            yield Row(description, "MB", measure(size), TENTH_SIZE, measure(size // 10))


def benchmark_training_memory() -> Iterator[Row]:
    """Measure one epoch, which includes every batch shape, then scoring and saving."""
    for type, corpus, *options in _TRAINING_RUNS:
        data = "--corpus", corpus, "--vectors", fixtures.get_vectors_path()
        with TemporaryDirectory() as directory:
            arguments = type, *data, *options, "--epochs", "1", "--out", directory
            usage = run_process("zoo", "train", *arguments)
        yield Row(f"`{type}` on `{corpus}`", "MB", usage.megabytes)
