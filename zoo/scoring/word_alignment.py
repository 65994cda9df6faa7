"""Aligns two tokenizations of one text, as in the CoNLL 2018 shared task (Zeman et al. 2018)."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zoo.corpora import Sentence
from zoo.features.visible_text import count_visible_characters


class Word(NamedTuple):
    """`start` and `end` are the offsets of the word's token, counting only visible characters."""

    id: int
    start: int
    end: int
    form: str
    is_in_multiword_token: bool


def index_words(sentences: Iterable[Sentence]) -> list[Word]:
    """Return the words of `sentences`, numbered consecutively from 0."""
    words: list[Word] = []
    end = 0
    for sentence in sentences:
        for token in sentence.surface_tokens:
            start, end = end, end + count_visible_characters(token.form)
            for form in sentence.tokens[token.start : token.end]:
                words.append(
                    Word(len(words), start, end, form.lower(), token.end > token.start + 1)
                )
    return words


def align_words(gold_words: list[Word], predicted_words: list[Word]) -> Iterator[tuple[Word, Word]]:
    """Yield (gold, predicted) pairs: by offsets or, around multiword tokens, by form."""
    queues = gold, predicted = deque(gold_words), deque(predicted_words)
    while gold and predicted:
        if gold[0].is_in_multiword_token or predicted[0].is_in_multiword_token:
            yield from _align_by_form(*_pop_multiword_region(queues))
        elif (gold[0].start, gold[0].end) == (predicted[0].start, predicted[0].end):
            yield gold.popleft(), predicted.popleft()
        else:
            queues[_select_earliest(queues)].popleft()


def _select_earliest(queues: tuple[deque[Word], deque[Word]]) -> int:
    """Return the index of the non-empty queue whose next word starts first; gold wins a tie."""
    return min((queue[0].start, side) for side, queue in enumerate(queues) if queue)[1]


def _pop_multiword_region(queues: tuple[deque[Word], deque[Word]]) -> tuple[list[Word], list[Word]]:
    """Remove and return the words of both sides up to the end of overlapping multiword tokens."""
    leading, other = queues if queues[0][0].is_in_multiword_token else queues[::-1]
    region_end = leading[0].end
    if not other[0].is_in_multiword_token and other[0].start < leading[0].start:
        other.popleft()

    def is_in_region(word: Word) -> bool:
        return word.start < region_end if word.is_in_multiword_token else word.end <= region_end

    regions: tuple[list[Word], list[Word]] = [], []
    while any(queue and is_in_region(queue[0]) for queue in queues):
        side = _select_earliest(queues)
        regions[side].append(word := queues[side].popleft())
        if word.is_in_multiword_token:
            region_end = max(region_end, word.end)
    return regions


def _align_by_form(gold: list[Word], predicted: list[Word]) -> Iterator[tuple[Word, Word]]:
    """Yield a longest common subsequence of forms."""
    # lengths[i][j] is its length for gold[i:] and predicted[j:].
    lengths = [[0] * (len(predicted) + 1) for _ in range(len(gold) + 1)]
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(predicted))):
            is_match = gold[i].form == predicted[j].form
            lengths[i][j] = max(
                lengths[i + 1][j + 1] + is_match, lengths[i + 1][j], lengths[i][j + 1]
            )
    i = j = 0
    while lengths[i][j]:
        if gold[i].form == predicted[j].form:
            yield gold[i], predicted[j]
            i, j = i + 1, j + 1
        elif lengths[i + 1][j] == lengths[i][j]:
            i += 1
        else:
            j += 1
