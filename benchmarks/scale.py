"""Time and memory on synthetic corpora of a typical size, and of ten times that size."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import zoo
from benchmarks.measurements import TENTH_SIZE, Row
from benchmarks.timing import Usage, pin_to_cores, run_process

BASE_SIZES = {"word_count": 200_000, "type_count": 10_000, "label_count": 30}
_LETTERS = list("abcdefghijklmnopqrstuvwxyz")


def generate_sentences(
    word_count: int, type_count: int, label_count: int
) -> Iterator[zoo.Sentence]:
    """Yield left-branching trees of Zipf-distributed words. Each word type has one label."""
    rng = np.random.default_rng(1)
    word_types = ["".join(rng.choice(_LETTERS, size)) for size in rng.integers(4, 11, type_count)]
    weights = 1 / np.arange(1, type_count + 1) ** 0.8
    ids = rng.choice(type_count, word_count, p=weights / weights.sum())
    ends = rng.integers(3, 40, word_count).cumsum()
    for row in np.split(ids, ends[ends < word_count]):
        yield zoo.Sentence(
            [word_types[each] for each in row],
            xpos=[f"T{each}" for each in row % label_count],
            heads=[*range(2, len(row) + 1), 0],
            deprels=["dep"] * (len(row) - 1) + ["root"],
        )


def _measure_commands(factor: int) -> dict[str, Usage]:
    with TemporaryDirectory() as directory, pin_to_cores(1):
        file, tagger, parser = (
            Path(directory, name) for name in ("synthetic.conllu", "tagger", "parser")
        )
        zoo.write(
            generate_sentences(**{name: factor * size for name, size in BASE_SIZES.items()}), file
        )
        epoch = "--train", file, "--epochs", "1", "--out"
        commands: dict[str, tuple[str | Path, ...]] = {
            "An epoch of `bilstm`": ("train", "bilstm", *epoch, tagger),
            "An epoch of `joint`, `fast`": ("train", "joint", *epoch, parser, "--set", "size=fast"),
            "Evaluating that `joint` on the whole corpus": (
                "evaluate",
                parser,
                file,
                "--threads",
                "1",
            ),
        }
        return {name: run_process("zoo", *command) for name, command in commands.items()}


def benchmark_scaling() -> Iterator[Row]:
    base, large = _measure_commands(1), _measure_commands(10)
    for name in base:
        yield Row(name, "s", large[name].seconds, TENTH_SIZE, base[name].seconds)
        yield Row(
            f"{name}, peak memory", "MB", large[name].megabytes, TENTH_SIZE, base[name].megabytes
        )
