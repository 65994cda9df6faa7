"""Entities and chunks: learned as BIOES tags, returned as well-formed IOB2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from zoo.corpora import Sentence, convert
from zoo.decoding.linear_chain import (
    build_transition_constraints,
    compute_marginals,
    decode_viterbi,
)
from zoo.features.batching import unpad_rows
from zoo.scoring.calibration import scale_confidences
from zoo.tasks.base import Batch
from zoo.tasks.tagging import TaggingTask, TransitionScores

_TO_IOB2 = {"S": "B", "E": "I"}


@dataclass
class SpanTaggingTask(TaggingTask):
    """Tags spans, and records the probability of each chosen tag.

    `temperature` and `confidence_bias` calibrate those probabilities, and change no tag.
    """

    kind = "span_tagging"

    temperature: float = 1.0
    confidence_bias: float = 0.0

    @property
    def span_types(self) -> set[str]:
        return {label[2:] for label in self.labels if label != "O"}

    def get_labels(self, sentence: Sentence) -> Sequence[str] | None:
        tags = getattr(sentence, self.column)
        return tags and convert(tags, "bioes")

    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        tags = {tag for sentence in sentences for tag in getattr(sentence, self.column) or ()}
        # All four tags of each type, so that a decoder can always close an open span.
        suffixes = {tag[1:] for tag in tags if tag[0] in "BIES"}
        labels = (prefix + suffix for suffix in suffixes for prefix in "BIES")
        return replace(self, labels=self._append_labels(["O", *labels]))

    @cached_property
    def label_array(self) -> np.ndarray:
        return np.array([_TO_IOB2.get(tag[0], tag[0]) + tag[1:] for tag in self.labels], object)

    @cached_property
    def transition_constraints(self) -> TransitionScores:
        return build_transition_constraints(self.labels)

    def annotate(self, batch: Batch) -> None:
        ids, probabilities = self.decode(batch)
        if self.decoder == "crf":
            transitions = self.get_crf_transitions(batch)
            probabilities = compute_marginals(probabilities, *transitions, batch.lengths)
        elif self.decoder == "softmax":
            self._repair_sequences(ids, probabilities, batch.lengths)
        batch.set_column(self.column, unpad_rows(self.label_array[ids], batch.lengths))
        confidences = np.take_along_axis(probabilities, ids[..., None], -1)[..., 0].clip(max=1)
        confidences = scale_confidences(confidences, self.temperature, self.confidence_bias)
        rows = unpad_rows(confidences, batch.lengths)
        for sentence, row in zip(batch.sentences, rows, strict=True):
            sentence.confidences = (sentence.confidences or {}) | {self.column: row}

    def _repair_sequences(
        self, ids: np.ndarray, probabilities: np.ndarray, lengths: np.ndarray
    ) -> None:
        """Run Viterbi on the sentences whose argmax tags are not well formed."""
        transitions, start, end = self.transition_constraints
        mask = np.arange(1, ids.shape[1]) < lengths[:, None]
        costs = np.where(mask, transitions[ids[:, :-1], ids[:, 1:]], 0).sum(1)
        rows = np.flatnonzero(costs + start[ids[:, 0]] + end[ids[np.arange(len(ids)), lengths - 1]])
        if len(rows):
            scores = np.log(probabilities[rows].clip(min=1e-30))
            ids[rows] = decode_viterbi(scores, transitions, start, end, lengths[rows])
