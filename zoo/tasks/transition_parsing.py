"""Dependency trees, built one arc-standard move at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zoo.corpora import Sentence
from zoo.decoding.spanning_tree import projectivize
from zoo.decoding.transitions import (
    RELATION_FEATURES,
    RIGHT_ARC,
    SHIFT,
    WORD_FEATURES,
    Configurations,
)
from zoo.features.base import InputSpec
from zoo.features.batching import IGNORED, Ragged, bucket_by_length
from zoo.tasks.base import Batch, declare_decoder_input
from zoo.tasks.graph_parsing import ParsingTask

_ORACLE_BATCH_WORDS = 20_000


@dataclass
class TransitionParsingTask(ParsingTask):
    """Class 0 is SHIFT. Then come a LEFT_ARC and a RIGHT_ARC for each relation."""

    kind = "transition_parsing"

    @property
    def class_count(self) -> int:
        return 1 + 2 * max(1, len(self.labels))

    @property
    def input_specs(self) -> tuple[InputSpec, ...]:
        return (
            declare_decoder_input("word_slots", len(WORD_FEATURES)),
            declare_decoder_input("relation_slots", len(RELATION_FEATURES)),
        )

    def encode_targets(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        """The features and the oracle's class at each of a sentence's 2n steps.

        The oracle needs a complete tree, so the moves of any other sentence are `IGNORED`.
        """
        heads = Ragged.from_rows(list(map(_get_oracle_heads, sentences)))
        relations = self.encode_arcs(sentences)[1]
        steps: dict[str, list] = {
            name: [None] * len(sentences) for name in ("word_slots", "relation_slots", "moves")
        }
        for rows in bucket_by_length(heads.lengths, _ORACLE_BATCH_WORDS):
            lengths = heads.lengths[rows]
            oracle_arrays = self._follow_oracle(lengths, heads.pad(rows, 0), relations.pad(rows, 0))
            for by_sentence, array in zip(steps.values(), oracle_arrays, strict=True):
                for row, length, values in zip(rows, lengths, array, strict=True):
                    by_sentence[row] = values[: 2 * length]
        for row, sentence in enumerate(sentences):
            if not has_complete_tree(sentence):
                steps["moves"][row] = np.full_like(steps["moves"][row], IGNORED)
        return {name: Ragged.from_rows(by_sentence) for name, by_sentence in steps.items()}

    def _follow_oracle(
        self, lengths: np.ndarray, heads: np.ndarray, gold_relations: np.ndarray
    ) -> list[np.ndarray]:
        if not self.labelled:
            gold_relations = np.zeros_like(gold_relations)
        state = Configurations(lengths)
        steps = []
        while state.n_unfinished:
            moves, relations = state.oracle(heads, gold_relations)
            arc_classes = np.where(relations == IGNORED, IGNORED, moves + 2 * relations)
            step = (*state.features(), np.where(moves == SHIFT, 0, arc_classes))
            steps.append([np.resize(part, (len(lengths), *part.shape[1:])) for part in step])
            state.apply(moves, relations)
        return [np.stack(parts, axis=1) for parts in zip(*steps, strict=True)]

    def annotate(self, batch: Batch) -> None:
        """Advance all unfinished sentences with one network call a step."""
        moves, relations = self._classes
        inputs = batch.get_stage_inputs("moves")
        state = Configurations(batch.lengths)
        while count := state.n_unfinished:
            word_slots, relation_slots = state.features()
            arrays = {name: array[:count] for name, array in inputs.items()}
            arrays.update(word_slots=word_slots[:, None], relation_slots=relation_slots[:, None])
            scores = batch.engine.run("moves", arrays)["moves"][:, 0]
            best = (scores + self._penalties[state.legal() @ (1, 2, 4)]).argmax(-1)
            state.apply(moves[best], relations[best])
        self.set_trees(batch, state.heads, state.relations)

    @cached_property
    def _classes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's move and relation."""
        arcs = np.arange(self.class_count - 1)
        return np.append(SHIFT, 1 + arcs % 2), np.append(IGNORED, arcs // 2)

    @cached_property
    def _penalties(self) -> np.ndarray:
        """`(8, classes)`, to add to probabilities: a row for each set of legal moves, as bits."""
        moves, relations = self._classes
        legal_sets = np.arange(8)[:, None]
        penalties = np.where(legal_sets >> moves & 1, 0, -8).astype(np.float32)
        if self.labelled:
            # Only the arc from the root is a RIGHT_ARC with no alternative.
            is_inner = (legal_sets != 1 << RIGHT_ARC).astype(int)
            penalties[:, 1:] += self.label_penalties[is_inner, relations[1:]]
        return penalties


def has_complete_tree(sentence: Sentence) -> bool:
    return sentence.heads is not None and None not in sentence.heads


def _get_oracle_heads(sentence: Sentence) -> list[int]:
    """The projectivized tree or, in place of an incomplete one, a chain."""
    heads = [head for head in sentence.heads or () if head is not None]
    return projectivize(heads) if len(heads) == len(sentence) else list(range(len(sentence)))
