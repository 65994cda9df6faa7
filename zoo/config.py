"""`ModelConfig`: everything about a model except its network. It needs no Keras."""

import builtins
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Self, TypeVar

import numpy as np

from zoo.corpora import Sentence
from zoo.errors import ZooError
from zoo.features.base import WORDS_SPEC, Arrays, Featurizer, InputSpec, Level
from zoo.features.batching import Ragged
from zoo.features.context import ContextWindow
from zoo.features.lexical import LexicalFeaturizer
from zoo.features.redaction import HashedWords
from zoo.options import Options
from zoo.tasks import Task

TaskT = TypeVar("TaskT", bound=Task)


@dataclass(frozen=True)
class ModelConfig:
    """A model's type and options, its featurizers and its tasks.

    The first featurizer is a `LexicalFeaturizer` or, for a model that takes the user's own ids, a
    `TokenIdFeaturizer`. `allow_padding` is false if a layer would mix padding into the results.
    """

    type: str
    options: Options
    featurizers: tuple[Featurizer, ...]
    tasks: tuple[Task, ...]
    known_words: HashedWords = field(default_factory=HashedWords)
    allow_padding: bool = True

    @property
    def features(self) -> Featurizer:
        return self.featurizers[0]

    @property
    def lexical_featurizer(self) -> LexicalFeaturizer:
        if not isinstance(featurizer := self.featurizers[0], LexicalFeaturizer):
            raise ZooError("This model was built without a corpus, so it has no vocabulary")
        return featurizer

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(column for task in self.tasks for column in task.columns)

    @property
    def context_size(self) -> int:
        """The number of words of document context on each side of a sentence."""
        return self.lexical_featurizer.context_size

    @cached_property
    def input_specs(self) -> dict[str, InputSpec]:
        """Every input that the network may read, by name."""
        specs = {WORDS_SPEC.name: WORDS_SPEC}
        declared = [*(each.input_specs for each in self.featurizers)]
        for spec in chain(*declared, *(task.input_specs for task in self.tasks)):
            if spec.name in specs or spec.name in (*self.columns, "lengths"):
                raise ZooError(f"The input name {spec.name!r} is already in use. Choose another")
            specs[spec.name] = spec
        return specs

    @cached_property
    def sentence_featurizers(self) -> list[Featurizer]:
        """The featurizers with inputs that depend on more than the word type."""
        return [
            featurizer
            for featurizer in self.featurizers
            if any(spec.level is not Level.WORD_TYPE for spec in featurizer.input_specs)
        ]

    @cached_property
    def decoding_order(self) -> list[Task]:
        """The tasks, with those that read other tasks' predictions last."""
        return sorted(self.tasks, key=lambda task: task.reads_predictions)

    def get_tasks(self, task_type: builtins.type[TaskT]) -> list[TaskT]:
        return [task for task in self.tasks if isinstance(task, task_type)]

    def create_examples(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """What the network reads in training: these sentences or, for a tokenizer, their text."""
        return self.tasks[0].create_examples(sentences)

    def encode_word_types(self, words: Sequence[str]) -> Arrays:
        """All `WORD_TYPE` inputs, with a row for each of `words`."""
        return {
            name: array
            for featurizer in self.featurizers
            for name, array in featurizer.encode_word_types(words).items()
        }

    def collate_batch(
        self, windows: Sequence[ContextWindow], words: Ragged, rows: np.ndarray
    ) -> Arrays:
        """The padded `TOKEN` and `SUBWORD` inputs of `rows`, for training and inference alike."""
        batch = {"words": words.pad(rows, 0)}
        for featurizer in self.sentence_featurizers:
            sentences = [windows[row].to_sentence() for row in rows.tolist()]
            for name, values in featurizer.encode_sentences(sentences).items():
                batch[name] = values.pad(np.arange(len(rows)), self.input_specs[name].pad_value)
        return batch

    def check_lengths(self, sentences: Sequence[Sentence]) -> None:
        limit = min((task.max_words for task in self.tasks if task.max_words), default=None)
        if limit and sentences and len(longest := max(sentences, key=len)) > limit:
            raise ZooError(
                f"{longest.location}: a sentence of {len(longest):,} words is over the parser's "
                f"limit of {limit:,}. Are the breaks between sentences missing?"
            )

    def extend_vocabulary(self, sentences: Sequence[Sentence]) -> Self:
        """A copy that also knows the words and labels of these training sentences."""
        text = self.tasks[0].create_vocabulary_examples(sentences)
        return replace(
            self,
            featurizers=tuple(each.extend_vocabulary(text) for each in self.featurizers),
            tasks=tuple(task.extend_labels(sentences) for task in self.tasks),
        )

    def remove_contradicted_rules(self, sentences: Sequence[Sentence]) -> Self:
        """A copy whose tasks do not override what the network learns from `sentences`."""
        tasks = (task.remove_contradicted_rules(sentences) for task in self.tasks)
        return replace(self, tasks=tuple(tasks))

    def replace_lexical_settings(self, **settings: object) -> Self:
        """A copy in which these fields of the `LexicalFeaturizer` are changed."""
        lexical = replace(self.lexical_featurizer, **settings)  # type: ignore[arg-type]
        return replace(self, featurizers=(lexical, *self.featurizers[1:]))
