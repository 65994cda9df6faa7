"""Tokenization and sentence segmentation, learned as tags on the segments of a text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, pairwise
from typing import Self

import numpy as np

from zoo.corpora import Sentence
from zoo.corpora.raw_text import group_paragraphs
from zoo.corpora.sentence import Token
from zoo.features.batching import Ragged
from zoo.features.pretokenizer import normalize_segment, pretokenize_text
from zoo.features.visible_text import remove_invisible_characters
from zoo.tasks.base import Batch, Task

# The boundary after a segment.
NO_BOUNDARY, TOKEN, SENTENCE = range(3)
# Split labels: a token is one word, or its words are in `expansions`. Any other label lists the
# lengths of the prefixes, then "|" if there are any, then the lengths of the suffixes: "3" splits
# "don't" into "do" and "n't", and "1 1|" splits two letters off the start of a token.
NO_SPLIT, LOOK_UP = "whole", "look up"
_TRAINING_SEGMENTS = 80


@dataclass(slots=True)
class SegmentSequence(Sentence):
    """A network input whose `tokens` are segments. `splits` apply at a token's last segment.

    `ends` and `splits` have labels in training, and rows of probabilities after prediction.
    """

    ends: Sequence[int] | np.ndarray = ()
    splits: Sequence[str] | np.ndarray = ()


@dataclass
class TokenizationTask(Task):
    """`labels` are split labels. `expansions` has the words of fused tokens like French "du"."""

    kind = "tokenization"

    expansions: dict[str, list[str]] = field(default_factory=dict)
    has_spaces_in_words: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def create_examples(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        """Return the text twice: by paragraph, and concatenated without paragraph breaks."""
        texts = [self._label_segments(paragraph) for paragraph in group_paragraphs(sentences)]
        concatenated = SegmentSequence(
            [item for text in texts for item in text.tokens],
            ends=[item for text in texts for item in text.ends],
            splits=[item for text in texts for item in text.splits],
        )
        return [window for text in (*texts, concatenated) for window in _split_into_windows(text)]

    def create_vocabulary_examples(self, sentences: Sequence[Sentence]) -> Sequence[Sentence]:
        return [self._label_segments(paragraph) for paragraph in group_paragraphs(sentences)]

    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        has_spaces = self.has_spaces_in_words
        candidates_by_words: dict[tuple[str, ...], list[str]] = {}
        expansion_counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
        for sentence in sentences:
            for token in sentence.surface_tokens:
                has_spaces |= len(token.form.split()) > 1
                if token.end - token.start > 1:
                    words = sentence.tokens[token.start : token.end]
                    candidates = _list_split_labels(token, sentence)
                    candidates_by_words[token.form, *words] = candidates
                    if candidates == [LOOK_UP]:
                        expansion_counts[token.form.lower()][tuple(map(str.lower, words))] += 1
        most_frequent = {
            form: list(counts.most_common(1)[0][0]) for form, counts in expansion_counts.items()
        }
        return replace(
            self,
            labels=self._select_labels(list(candidates_by_words.values())),
            expansions=self.expansions | most_frequent,
            has_spaces_in_words=has_spaces,
        )

    def encode_targets(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        sequences = [sequence for sequence in sentences if isinstance(sequence, SegmentSequence)]
        return {
            "ends": Ragged.from_rows([np.asarray(sequence.ends) for sequence in sequences]),
            "splits": self._encode_labels(sequences, lambda sequence: sequence.splits),
        }

    def annotate(self, batch: Batch) -> None:
        batch.set_column("ends", batch.arrays["ends"])
        batch.set_column("splits", batch.arrays["splits"])

    def split_token(self, form: str, split: str) -> list[str]:
        """Return the words of the token `form`; one word if `split` does not apply to it."""
        if split == NO_SPLIT or len(form.split()) > 1:
            return [form]
        if split == LOOK_UP:
            first, *others = self.expansions.get(form.lower(), [form])
            if form.isupper() and len(form) > 1:
                return [word.upper() for word in (first, *others)]
            return [first[0].upper() + first[1:] if form[0].isupper() else first, *others]
        prefixes, _, suffixes = split.rpartition("|")
        prefix_lengths, suffix_lengths = (
            [*map(int, each.split())] for each in (prefixes, suffixes)
        )
        if (stem_length := len(form) - sum(prefix_lengths) - sum(suffix_lengths)) < 1:
            return [form]
        limits = accumulate([0, *prefix_lengths, stem_length, *suffix_lengths])
        return [form[start:end] for start, end in pairwise(limits)]

    def _select_labels(self, candidate_lists: list[list[str]]) -> list[str]:
        """Return `labels`, extended to have one of the candidates of each multiword token type.

        A label that fits more types comes first. So the stem, whose length varies, is left out of
        the label whether the language attaches prefixes, suffixes or both.
        """
        labels = self._append_labels([NO_SPLIT])
        remaining = [each for each in candidate_lists if set(each).isdisjoint(labels)]
        while remaining:
            [(label, _)] = Counter(chain.from_iterable(remaining)).most_common(1)
            labels.append(label)
            remaining = [each for each in remaining if label not in each]
        return labels

    def _get_split_label(self, token: Token, sentence: Sentence) -> str:
        """Return the first of `labels` that fits `token`, or else an empty string."""
        if token.end - token.start == 1:
            return NO_SPLIT
        candidates = _list_split_labels(token, sentence)
        return next((label for label in self.labels if label in candidates), "")

    def _label_segments(self, paragraph: list[Sentence]) -> SegmentSequence:
        """Return the segments of `paragraph` with their gold labels."""
        texts, length, labels = [], 0, {}
        for sentence in paragraph:
            spaces, word_count = sentence.spaces, len(sentence)
            for token in sentence.surface_tokens:
                form = remove_invisible_characters(token.form).strip()
                texts.append(form + " " * bool(spaces[token.end - 1] and (form or length)))
                length += len(texts[-1])
                labels[length] = (
                    SENTENCE if token.end == word_count else TOKEN,
                    self._get_split_label(token, sentence),
                )
        segments = pretokenize_text("".join(texts))
        targets = [labels.get(end, (NO_BOUNDARY, "")) for end in accumulate(map(len, segments))]
        if segments:
            segments[-1] += " "
        return SegmentSequence(
            [*map(normalize_segment, segments)],
            ends=[end for end, _ in targets],
            splits=[split for _, split in targets],
        )


def _list_split_labels(token: Token, sentence: Sentence) -> list[str]:
    """Return the labels that split the multiword token `token`: one for each word as the stem."""
    words = sentence.tokens[token.start : token.end]
    if "".join(words) != token.form:
        return [LOOK_UP]
    lengths = [str(len(remove_invisible_characters(word))) for word in words]
    return [
        f"{' '.join(lengths[:stem])}|{' '.join(lengths[stem + 1 :])}".removeprefix("|")
        for stem in range(len(words))
    ]


def _split_into_windows(text: SegmentSequence) -> Iterator[SegmentSequence]:
    """Yield consecutive training examples of at most `_TRAINING_SEGMENTS` segments."""
    for start in range(0, len(text), _TRAINING_SEGMENTS):
        window = slice(start, start + _TRAINING_SEGMENTS)
        yield SegmentSequence(
            text.tokens[window], ends=text.ends[window], splits=text.splits[window]
        )
