"""A corpus: training, development and test sentences."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from zoo.corpora.columns import COLUMNS, has_labels
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError, make_unknown_name_error


@dataclass(repr=False)
class Corpus:
    """Three lists of sentences, of which `test` may be empty.

    `tokenizer` is the preset or model directory that tokenized a corpus of character offsets.
    """

    name: str
    train: list[Sentence]
    dev: list[Sentence]
    test: list[Sentence] = field(default_factory=list)
    dev_is_held_out: bool = False
    tokenizer: str | None = None

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name} {len(sentences):,}" for name, sentences in self.splits.items())
        return f"<Corpus {self.name}: {sizes} sentences; {', '.join(('tokens', *self.columns))}>"

    @property
    def splits(self) -> dict[str, list[Sentence]]:
        """The three lists by name."""
        return {"train": self.train, "dev": self.dev, "test": self.test}

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The columns in which the training set (or else the dev set) has a label."""
        return _find_labelled_columns(self.train or self.dev or self.test)

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each split's words and columns, independent of the file format."""
        return {name: _compute_checksum(sentences) for name, sentences in self.splits.items()}

    def subset(self, sentence_count: int) -> "Corpus":
        """Return the first `sentence_count` sentences of each split, for a quick run."""
        first = slice(sentence_count)
        return replace(self, train=self.train[first], dev=self.dev[first], test=self.test[first])

    def require(self, column: str, everywhere: bool = True) -> None:
        """Raise `ZooError` if a non-empty split has no label at all in `column`.

        With `everywhere=False`, only the training split is checked.
        """
        if column not in COLUMNS:
            raise make_unknown_name_error("column", column, COLUMNS)
        if not self.train:
            raise ZooError(f"The corpus {self.name} has no training split: it is for evaluation")
        if column not in self.columns:
            raise _make_missing_column_error("training", column, self.train)
        for name, sentences in self.splits.items() if everywhere else ():
            if sentences and not any(any(each.get_label_mask(column)) for each in sentences):
                raise _make_missing_column_error(name, column, sentences)


def _make_missing_column_error(split: str, column: str, sentences: Sequence[Sentence]) -> ZooError:
    columns = ", ".join(("tokens", *_find_labelled_columns(sentences)))
    return ZooError(f"{sentences[0].location}: the {split} data has no {column}. It has: {columns}")


def _find_labelled_columns(sentences: Sequence[Sentence]) -> tuple[str, ...]:
    return tuple(
        column
        for column in COLUMNS
        if any(has_labels(column, getattr(sentence, column)) for sentence in sentences)
    )


def _compute_checksum(sentences: Sequence[Sentence]) -> str:
    digest = hashlib.sha256()
    columns = ("tokens", *_find_labelled_columns(sentences))
    digest.update(json.dumps(columns).encode())
    for sentence in sentences:
        digest.update(json.dumps([getattr(sentence, name) for name in columns]).encode())
    return digest.hexdigest()
