"""The result row, and measurements that several sections share."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from benchmarks.timing import pin_to_cores, run_process, time_candidates

# A row with this reference shows how a cost grows.
TENTH_SIZE = "zoo on a tenth of the size"
SPACY_PIPELINE = "spaCy `en_core_web_sm`"
# spaCy's two CPU configurations, trained on the corpus of the row.
SPACY_EFFICIENCY, SPACY_ACCURACY = "spaCy, efficiency", "spaCy, accuracy"


class Row(NamedTuple):
    """`value` against `reference_value`. Higher is better for rates and %, lower for the rest."""

    description: str
    unit: str
    value: float
    reference_name: str = ""
    reference_value: float | None = None


def consume_iterator(results: Iterable[Any]) -> None:
    deque(results, maxlen=0)


def measure_throughput(
    candidates: Mapping[str, Callable[[], Iterable[Any]]],
    references: Mapping[str, Callable[[], Iterable[Any]]],
    item_count: int,
    unit: str = "words/s",
) -> Iterator[Row]:
    """Yield a row for each reference and candidate. All are interleaved on one core."""
    functions = {**candidates, **references}
    with pin_to_cores(1):
        seconds = time_candidates(
            {name: lambda each=each: consume_iterator(each()) for name, each in functions.items()},
            rounds=5,
        )
    rates = {name: item_count / each for name, each in seconds.items()}
    for reference_name, name in product(references, candidates):
        yield Row(name, unit, rates[name], reference_name, rates[reference_name])


def measure_startup(
    description: str, arguments: Sequence[str | Path], excluded_components: Sequence[str] = ()
) -> Row:
    """Time a new process up to its result for one sentence."""
    spacy_program = (
        f"import spacy, sys; nlp = spacy.load('en_core_web_sm', exclude={excluded_components});"
        "print([word.tag_ for word in nlp(open(sys.argv[1]).read())])"
    )
    with TemporaryDirectory() as directory:
        file = Path(directory, "one.txt")
        file.write_text("Ada Lovelace wrote the notes in London .\n")
        seconds = time_candidates(
            {
                "zoo": lambda: run_process("zoo", "annotate", *arguments, file),
                "peer": lambda: run_process("python", "-c", spacy_program, file),
            },
            rounds=5,
        )
    return Row(description, "s", seconds["zoo"], SPACY_PIPELINE, seconds["peer"])
