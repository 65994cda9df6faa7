"""Dependency trees, from the scores of all arcs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from zoo.corpora import Sentence, check_tree
from zoo.corpora.columns import MISSING_LABEL
from zoo.decoding.spanning_tree import decode_spanning_trees
from zoo.features.base import InputSpec
from zoo.features.batching import IGNORED, Ragged, unpad_rows
from zoo.tasks.base import Batch, Task, declare_decoder_input


@dataclass
class ParsingTask(Task):
    """What both parsers share. `root_labels` and `inner_labels` are relations by kind of arc."""

    max_words = 3000

    labelled: bool = True
    root_labels: list[str] = field(default_factory=list)
    inner_labels: list[str] = field(default_factory=list)

    @property
    def columns(self) -> tuple[str, ...]:
        return ("heads", "deprels") if self.labelled else ("heads",)

    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        arcs: set[tuple[bool, str]] = set()
        for sentence in sentences:
            if sentence.heads:
                check_tree(sentence)
                if self.labelled and sentence.deprels:
                    pairs = zip(sentence.heads, sentence.deprels, strict=True)
                    arcs.update((head > 0, label) for head, label in pairs if head is not None)
        root = {label for is_inner, label in arcs if not is_inner} - {MISSING_LABEL}
        inner = {label for is_inner, label in arcs if is_inner} - {MISSING_LABEL}
        return replace(
            self,
            labels=self._append_labels(root | inner),
            root_labels=sorted(root.union(self.root_labels)),
            inner_labels=sorted(inner.union(self.inner_labels)),
        )

    def clear_labels(self) -> Self:
        return replace(self, labels=[], root_labels=[], inner_labels=[])

    def encode_arcs(self, sentences: Sequence[Sentence]) -> tuple[Ragged, Ragged]:
        """Each word's head and the id of its relation. Both are `IGNORED` without a head."""
        rows = (sentence.heads or [None] * len(sentence) for sentence in sentences)
        heads = Ragged.from_rows(
            [[IGNORED if head is None else head for head in row] for row in rows]
        )
        relations = self._encode_labels(sentences, lambda sentence: sentence.deprels)
        relations.values[heads.values == IGNORED] = IGNORED
        return heads, relations

    @cached_property
    def label_penalties(self) -> np.ndarray:
        """`(2, labels)`, to add to probabilities: row 0 for arcs from the root, row 1 for others.

        It restricts each kind of arc to the relations that it had in training.
        """
        is_allowed = [
            [label in labels for label in self.labels]
            for labels in (self.root_labels, self.inner_labels)
        ]
        return np.where(is_allowed, 0, -2).astype(np.float32)

    def set_trees(self, batch: Batch, heads: np.ndarray, relations: np.ndarray | None) -> None:
        batch.set_column("heads", unpad_rows(heads, batch.lengths))
        if self.labelled:
            batch.set_column("deprels", unpad_rows(self.label_array[relations], batch.lengths))


@dataclass
class GraphParsingTask(ParsingTask):
    """Finds the best spanning tree, and then labels its arcs."""

    kind = "graph_parsing"

    @property
    def input_specs(self) -> tuple[InputSpec, ...]:
        return (declare_decoder_input("chosen_heads"),)

    def encode_targets(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        heads, relations = self.encode_arcs(sentences)
        return {"heads": heads, "chosen_heads": heads, "deprels": relations}

    def annotate(self, batch: Batch) -> None:
        heads = decode_spanning_trees(batch.arrays["heads"], batch.lengths).astype(np.int32)
        relations = None
        if self.labelled:
            scores = batch.engine.run("deprels", batch.arrays | {"chosen_heads": heads})["deprels"]
            relations = (scores + self.label_penalties[heads.clip(0, 1)]).argmax(-1)
        self.set_trees(batch, heads, relations)
