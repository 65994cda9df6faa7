"""Document context: words from a sentence's neighbours."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from zoo.corpora import Sentence
from zoo.corpora.columns import get_missing_value


class ContextWindow(NamedTuple):
    """The words that the encoder reads for a sentence, whose own words begin at `start`."""

    sentence: Sentence
    words: list[str]
    start: int

    def to_sentence(self) -> Sentence:
        """The window as one sentence for featurizers. Context words have missing labels."""
        end_count = len(self.words) - self.start - len(self.sentence)
        if not self.start and not end_count:
            return self.sentence
        window = Sentence(self.words, origin=self.sentence.origin)
        for column, labels in self.sentence.annotation.items():
            missing = [get_missing_value(column)]
            setattr(window, column, missing * self.start + labels + missing * end_count)
        return window


def iterate_context_windows(
    sentences: Iterable[Sentence], context_size: int
) -> Iterator[ContextWindow]:
    """Each sentence with up to `context_size` words on each side, which is also the lookahead."""
    if not context_size:
        yield from (ContextWindow(sentence, sentence.tokens, 0) for sentence in sentences)
        return
    left: deque[str] = deque(maxlen=context_size)
    pending: deque[Sentence] = deque()

    def pop_window() -> ContextWindow:
        sentence = pending.popleft()
        right = islice(chain.from_iterable(later.tokens for later in pending), context_size)
        window = ContextWindow(sentence, [*left, *sentence.tokens, *right], len(left))
        left.extend(sentence.tokens)
        return window

    for sentence in sentences:
        if sentence.starts_document:
            while pending:
                yield pop_window()
            left.clear()
        pending.append(sentence)
        while sum(map(len, pending)) - len(pending[0]) >= context_size:
            yield pop_window()
    while pending:
        yield pop_window()
