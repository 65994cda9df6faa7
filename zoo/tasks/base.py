"""What every task does: sentences to targets, and scores to annotations."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from zoo.corpora import Sentence
from zoo.features.base import Arrays, InputSpec, Level
from zoo.features.batching import IGNORED, Ragged


class Engine(Protocol):
    """Runs one stage of a network: `words`, `sentences`, or an output that needs decoder inputs."""

    def get_input_names(self, stage: str) -> Sequence[str]: ...

    def run(self, stage: str, arrays: Arrays) -> Arrays: ...


@dataclass
class Batch:
    """Sentences to annotate, longest first, with all that the network has computed for them."""

    sentences: list[Sentence]
    lengths: np.ndarray
    arrays: Arrays
    engine: Engine

    def set_column(self, column: str, rows: Iterable) -> None:
        for sentence, row in zip(self.sentences, rows, strict=True):
            setattr(sentence, column, row)

    def get_stage_inputs(self, stage: str) -> Arrays:
        """The arrays from earlier stages that `stage` reads."""
        names = self.engine.get_input_names(stage)
        return {name: self.arrays[name] for name in names if name in self.arrays}


@dataclass
class Task(ABC):
    """One kind of annotation. `config.json` holds its `kind` and its fields."""

    kinds: ClassVar[dict[str, type["Task"]]] = {}
    kind: ClassVar[str]
    # The maximum sentence length, for a task whose cost is superlinear in it.
    max_words: ClassVar[int | None] = None
    # Whether `annotate` reads columns that the model's other tasks set.
    reads_predictions: ClassVar[bool] = False

    labels: list[str] = field(default_factory=list, kw_only=True)

    def __init_subclass__(cls) -> None:
        cls.kind = vars(cls).get("kind", cls.__name__)
        Task.kinds[cls.kind] = cls

    def __getstate__(self) -> dict[str, Any]:
        """The fields, without cached properties."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The columns that it predicts."""

    @property
    def input_specs(self) -> tuple[InputSpec, ...]:
        """The decoder's own inputs: gold decisions in training, its own in prediction."""
        return ()

    def create_examples(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """What the network reads in training, and what `encode_targets` is then given."""
        return sentences

    def create_vocabulary_examples(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Like `create_examples`, with each text segment once, so that word counts are right."""
        return self.create_examples(sentences)

    @abstractmethod
    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        """A copy that also knows these sentences' labels, numbered after its own."""

    def remove_contradicted_rules(self, sentences: Sequence[Sentence]) -> Self:
        """A copy with no rule that would override what the network learns from `sentences`."""
        return self

    def clear_labels(self) -> Self:
        """A copy with no labels, for another tag set."""
        return replace(self, labels=[])

    def find_unknown_labels(self, sentences: Sequence[Sentence]) -> list[str]:
        """The labels of these sentences that the network has no output for."""
        return self.extend_labels(sentences).labels[len(self.labels) :]

    @abstractmethod
    def encode_targets(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        """Targets, named as the model's outputs, and gold decisions, named as its inputs."""

    @abstractmethod
    def annotate(self, batch: Batch) -> None:
        """Set this task's columns in `batch.sentences`."""

    @cached_property
    def label_array(self) -> np.ndarray:
        """The labels as an array, to be indexed by label ids."""
        return np.array(self.labels, object)

    def _append_labels(self, labels: Iterable[str]) -> list[str]:
        return [*self.labels, *sorted(set(labels).difference(self.labels))]

    def _encode_labels(
        self, sentences: Sequence[Sentence], get_labels: Callable[[Any], Sequence[str] | None]
    ) -> Ragged:
        """Label ids. A missing or unknown label is `IGNORED`."""
        ids = {label: index for index, label in enumerate(self.labels)}
        rows = (get_labels(sentence) or [""] * len(sentence) for sentence in sentences)
        values = np.array([ids.get(label, IGNORED) for row in rows for label in row], np.int32)
        return Ragged(values, np.fromiter(map(len, sentences), np.int32))


def declare_decoder_input(name: str, *shape: int) -> InputSpec:
    """The spec of an integer input with a row for each decoder step."""
    return InputSpec(name, shape, "int32", Level.DECODER_STEP, pad_value=IGNORED)
