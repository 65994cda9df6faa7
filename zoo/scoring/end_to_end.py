"""Scores for predictions from raw text, whose words may differ from the gold words.

As in the CoNLL 2018 shared task, each score is an F1 in which an unaligned word is an error.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from zoo.corpora import SPAN_COLUMNS, Sentence, to_spans
from zoo.scoring.keys import get_comparison_keys, mask_span_tags
from zoo.scoring.metrics import Scores, compute_f_scores
from zoo.scoring.word_alignment import Word, align_words, index_words

# What is compared (a token, a labelled word, a span), mapped to its start offset.
_Units = dict[Hashable, int]
_ROOT_ID = "root"


@dataclass
class _IndexedCorpus:
    """The gold or the predicted sentences. Aligned words have equal `word_ids`."""

    sentences: Sequence[Sentence]
    words: list[Word]
    word_ids: list[int]

    def iterate_slices(self) -> Iterator[tuple[Sentence, slice]]:
        """Yield each sentence with its slice of `words`."""
        limits = pairwise(accumulate(map(len, self.sentences), initial=0))
        return ((each, slice(*pair)) for each, pair in zip(self.sentences, limits, strict=True))

    def collect_boundaries(self) -> dict[str, _Units]:
        """Return the units of the tokenization scores."""
        sentence_words = [self.words[indices] for _, indices in self.iterate_slices()]
        return {
            "tokens": {(word.start, word.end): word.start for word in self.words},
            "sentences": {(w[0].start, w[-1].end): w[0].start for w in sentence_words},
            "words": dict(zip(self.word_ids, (word.start for word in self.words), strict=True)),
        }

    def collect_labels(self, column: str, label_mask: list[bool], with_heads: bool) -> _Units:
        """Return the units of `column` at the words where `label_mask` is true."""
        units: _Units = {}
        for sentence, indices in self.iterate_slices():
            words, ids, mask = self.words[indices], self.word_ids[indices], label_mask[indices]
            if column in SPAN_COLUMNS:
                tags = getattr(mask_span_tags(sentence, column, mask), column) or ()
                for start, end, span_type in to_spans(tags):
                    units[ids[start], ids[end - 1], span_type] = words[start].start
                continue
            heads = None
            if with_heads and sentence.heads:
                head_ids = [_ROOT_ID, *ids]
                heads = [None if head is None else head_ids[head] for head in sentence.heads]
            keys = get_comparison_keys(sentence, column, heads)
            for word, word_id, key, has_label in zip(words, ids, keys, mask, strict=True):
                if has_label:
                    units[word_id, key] = word.start
        return units


def score_raw_text(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], columns: Iterable[str]
) -> dict[str, Scores]:
    """Return F1 for `tokens`, `sentences`, `words` and each of `columns` with a gold label."""
    gold, predicted = ([each for each in side if each.tokens] for side in (gold, predicted))
    gold_words, predicted_words = index_words(gold), index_words(predicted)
    expected = _IndexedCorpus(gold, gold_words, [word.id for word in gold_words])
    actual = _IndexedCorpus(predicted, predicted_words, [-1 - word.id for word in predicted_words])
    for gold_word, predicted_word in align_words(gold_words, predicted_words):
        actual.word_ids[predicted_word.id] = gold_word.id
    # An unaligned word is masked if the gold word at its start offset is.
    gold_starts = [word.start for word in gold_words]
    nearest_gold_ids = [
        word_id if word_id >= 0 else bisect_right(gold_starts, word.start) - 1
        for word_id, word in zip(actual.word_ids, predicted_words, strict=True)
    ]

    gold_units, predicted_units = expected.collect_boundaries(), actual.collect_boundaries()
    columns = list(columns)
    with_heads = "heads" in columns
    for column in columns:
        mask = [flag for sentence in gold for flag in _get_mask(sentence, column, with_heads)]
        if any(mask):
            gold_units[column] = expected.collect_labels(column, mask, with_heads)
            predicted_mask = [mask[word_id] for word_id in nearest_gold_ids]
            predicted_units[column] = actual.collect_labels(column, predicted_mask, with_heads)
    sentence_starts = [gold_starts[indices.start] for _, indices in expected.iterate_slices()]
    return {
        name: _score_units(units, predicted_units[name], sentence_starts)
        for name, units in gold_units.items()
    }


def _get_mask(gold: Sentence, column: str, with_heads: bool) -> list[bool]:
    heads = (gold.heads or [None] * len(gold)) if with_heads else None
    return [key is not None for key in get_comparison_keys(gold, column, heads)]


def _score_units(gold: _Units, predicted: _Units, sentence_starts: list[int]) -> Scores:
    def count_by_sentence(offsets: Iterable[int]) -> list[int]:
        indices = np.searchsorted(sentence_starts, list(offsets), side="right") - 1
        return np.bincount(indices, minlength=len(sentence_starts)).tolist()

    counts = {
        "correct": count_by_sentence(start for unit, start in gold.items() if unit in predicted),
        "predicted": count_by_sentence(predicted.values()),
        "gold": count_by_sentence(gold.values()),
    }
    totals = compute_f_scores(*map(sum, counts.values()))
    return {"metric": "f1", "score": totals["f1"], **totals, "sentences": counts}
