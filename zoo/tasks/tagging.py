"""One label for each word."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.decoding.linear_chain import decode_viterbi
from zoo.features.base import InputSpec
from zoo.features.batching import IGNORED, Ragged, unpad_rows
from zoo.tasks.base import Batch, Task, declare_decoder_input

PREVIOUS_TAG_COUNT = 2
CRF_WEIGHTS = ("transitions", "start", "end")
# Scores for (one label after another, a first label, a last label).
TransitionScores = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass
class TaggingTask(Task):
    """Tags a column.

    `decoder` is `softmax` (each word independently), `crf` (the best sequence) or `greedy` (left
    to right, conditioned on the previous tags).
    """

    kind = "tagging"

    column: str
    decoder: str = "softmax"

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def input_specs(self) -> tuple[InputSpec, ...]:
        if self.decoder != "greedy":
            return ()
        return (declare_decoder_input("previous_tags", PREVIOUS_TAG_COUNT),)

    def get_labels(self, sentence: Sentence) -> Sequence[str] | None:
        """The sentence's column as the labels that the network learns."""
        return getattr(sentence, self.column)

    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        labels = {label for sentence in sentences for label in self.get_labels(sentence) or ()}
        if self.column != "feats":  # There, `_` is a value: no features.
            labels.discard(MISSING_LABEL)
        return replace(self, labels=self._append_labels(labels))

    def encode_targets(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        tags = self._encode_labels(sentences, self.get_labels)
        if self.decoder != "greedy":
            return {self.column: tags}
        positions = np.concatenate([np.arange(length) for length in tags.lengths])
        previous = [
            np.where(positions >= distance, np.roll(tags.values, distance), IGNORED)
            for distance in range(1, PREVIOUS_TAG_COUNT + 1)
        ]
        return {self.column: tags, "previous_tags": Ragged(np.stack(previous, -1), tags.lengths)}

    def annotate(self, batch: Batch) -> None:
        ids, _ = self.decode(batch)
        batch.set_column(self.column, unpad_rows(self.label_array[ids], batch.lengths))

    def decode(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Label ids `(sentences, words)`, and the scores they were chosen by."""
        if self.decoder == "greedy":
            return self._decode_greedily(batch)
        scores = batch.arrays[self.column]
        if self.decoder == "crf":
            return decode_viterbi(scores, *self.get_crf_transitions(batch), batch.lengths), scores
        return scores.argmax(-1), scores

    @cached_property
    def transition_constraints(self) -> TransitionScores:
        """0 where a transition is allowed, and minus infinity where it is not."""
        zeros = np.zeros((len(self.labels), len(self.labels)), np.float32)
        return zeros, zeros[0], zeros[0]

    def get_crf_transitions(self, batch: Batch) -> TransitionScores:
        transitions, start, end = (
            constraints + batch.arrays[f"{self.column}.{name}"]
            for name, constraints in zip(CRF_WEIGHTS, self.transition_constraints, strict=True)
        )
        return transitions, start, end

    def _decode_greedily(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        transitions, start, end = self.transition_constraints
        constraints = np.vstack([transitions, start])  # Row -1 follows the start of the sentence.
        inputs = batch.get_stage_inputs(self.column)
        shape = len(batch.lengths), batch.lengths[0]
        ids = np.zeros(shape, np.int32)
        probabilities = np.zeros((*shape, len(self.labels)), np.float32)
        previous = np.full((shape[0], 1, PREVIOUS_TAG_COUNT), IGNORED, np.int32)
        active_counts = np.count_nonzero(batch.lengths > np.arange(shape[1] + 1)[:, None], axis=1)
        for step, count in enumerate(active_counts[:-1]):
            arrays = {name: array[:count, step : step + 1] for name, array in inputs.items()}
            arrays["previous_tags"] = previous[:count]
            probabilities[:count, step] = batch.engine.run(self.column, arrays)[self.column][:, 0]
            scores = probabilities[:count, step] + constraints[previous[:count, 0, 0]]
            scores[active_counts[step + 1] :] += end
            previous[:count, 0, 1:] = previous[:count, 0, :-1]
            previous[:count, 0, 0] = ids[:count, step] = scores.argmax(-1)
        return ids, probabilities
