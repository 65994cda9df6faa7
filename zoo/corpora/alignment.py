"""The mapping of character spans to tokens. No part of a span ever becomes `O`."""

import logging
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from zoo.corpora.columns import MISSING_LABEL
from zoo.corpora.document import CharacterSpan, Document
from zoo.corpora.sentence import Sentence

logger = logging.getLogger("zoo")

_MAX_EXAMPLES = 3
_MISALIGNED = "start or end inside a token, which was split"
_OVERLAPPING = "overlap another span, which was kept; their remaining words are masked"
_UNCOVERED = "cover no token"


@dataclass
class AlignmentReport:
    """How many spans did not fit the tokens, with examples, for each cause."""

    span_count: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def add(self, cause: str, span: CharacterSpan, text: str) -> None:
        """Count `span` of `text` under `cause`."""
        self.counts[cause] += 1
        if self.counts[cause] <= _MAX_EXAMPLES:
            start, end, span_type = span
            context = (
                f"{text[max(0, start - 15) : start]}[{text[start:end][:40]}]{text[end : end + 15]}"
            )
            self.examples.setdefault(cause, []).append(f"{context!r} ({span_type!r})")

    def log(self, name: str) -> None:
        """Log a warning about the input `name` for each cause."""
        for cause, count in self.counts.items():
            examples = ", ".join(self.examples[cause])
            logger.warning(
                "%s: %d of %d spans %s: %s", name, count, self.span_count, cause, examples
            )


def align_spans(document: Document, report: AlignmentReport | None = None) -> None:
    """Set the `ner` tags of a tokenized document from its `spans`, in place.

    Whitespace at a span's edges is ignored. A token that contains an edge is split there, and
    sentences that a span crosses are merged. Of overlapping spans the longest is tagged, and the
    remaining words of the others are masked. A sentence that is split or merged keeps only its
    words and entities.

    Args:
        document: A document with `text` and `spans`, whose sentences have `offsets`.
        report: Where to count the spans that did not fit.

    >>> sentence = Sentence(["pro-Paris", "vote"], offsets=[(0, 9), (10, 14)])
    >>> document = Document([sentence], "pro-Paris vote", spans=[(4, 9, "LOC")])
    >>> align_spans(document)
    >>> document[0]
    Sentence(['pro-', 'Paris', 'vote'], ner=['O', 'B-LOC', 'O'])
    """
    report = AlignmentReport() if report is None else report
    text = document.text or ""
    spans = {_strip_whitespace(span, text) for span in document.spans or ()}
    report.span_count += len(spans)
    for span in sorted(span for span in spans if span.start_char == span.end_char):
        report.add(_UNCOVERED, span, text)
        spans.remove(span)
    retained, dropped = _resolve_overlaps(sorted(spans), len(text))

    starts, ends = _list_word_edges(document)
    inner_edges = set()
    for span in retained:
        edges = {e for e in span[:2] if bisect_left(starts, e) > bisect_right(ends, e)}
        if edges:
            report.add(_MISALIGNED, span, text)
        inner_edges |= edges
    sentences = _merge_crossed_sentences(document, retained)
    sorted_edges = sorted(inner_edges)
    document[:] = [_split_tokens(sentence, sorted_edges, text) for sentence in sentences]

    starts, ends = _list_word_edges(document)
    tags = ["O"] * len(starts)
    for span in dropped:
        report.add(_OVERLAPPING, span, text)
        first, end = bisect_right(ends, span.start_char), bisect_left(starts, span.end_char)
        tags[first:end] = [MISSING_LABEL] * (end - first)
    for span in retained:
        first, end = bisect_right(ends, span.start_char), bisect_left(starts, span.end_char)
        suffix = f"-{span.type}" if span.type else ""
        if first < end:
            tags[first:end] = [f"B{suffix}"] + [f"I{suffix}"] * (end - first - 1)
        else:
            report.add(_UNCOVERED, span, text)
    first = 0
    for sentence in document:
        sentence.ner, first = tags[first : first + len(sentence)], first + len(sentence)


def _list_word_edges(sentences: Sequence[Sentence]) -> tuple[list[int], list[int]]:
    offsets = [pair for sentence in sentences for pair in sentence.offsets or ()]
    return [start for start, _ in offsets], [end for _, end in offsets]


def _strip_whitespace(span: CharacterSpan, text: str) -> CharacterSpan:
    covered = text[span.start_char : span.end_char]
    start = span.start_char + len(covered) - len(covered.lstrip())
    return CharacterSpan(start, start + len(covered.strip()), span.type)


def _resolve_overlaps(
    spans: Sequence[CharacterSpan], text_length: int
) -> tuple[list[CharacterSpan], list[CharacterSpan]]:
    """Return the spans to tag, preferring longer and then earlier ones, and the others."""
    is_covered = bytearray(text_length)
    retained, dropped = [], []
    for span in sorted(spans, key=lambda span: span.start_char - span.end_char):
        start, end, _ = span
        if 1 in is_covered[start:end]:
            dropped.append(span)
        else:
            is_covered[start:end] = b"\1" * (end - start)
            retained.append(span)
    return sorted(retained), sorted(dropped)


def _merge_crossed_sentences(
    sentences: Sequence[Sentence], spans: Sequence[CharacterSpan]
) -> list[Sentence]:
    span_ends = [span.end_char for span in spans]
    merged: list[Sentence] = []
    for sentence in sentences:
        assert sentence.offsets
        index = bisect_right(span_ends, start := sentence.offsets[0][0])
        if not merged or index == len(spans) or spans[index].start_char >= start:
            merged.append(sentence)
            continue
        previous = merged.pop()
        shift = len(previous)
        tokens = [
            t._replace(start=t.start + shift, end=t.end + shift) for t in sentence.multiword_tokens
        ]
        merged.append(
            _rebuild_sentence(
                previous,
                tokens=previous.tokens + sentence.tokens,
                offsets=(previous.offsets or []) + sentence.offsets,
                space_after=previous.spaces + sentence.spaces,
                multiword_tokens=(*previous.multiword_tokens, *tokens),
            )
        )
    return merged


def _split_tokens(sentence: Sentence, edges: Sequence[int], text: str) -> Sentence:
    """Split the words of `sentence` at the sorted character offsets `edges`."""
    assert sentence.offsets
    if bisect_right(edges, sentence.offsets[0][0]) >= bisect_left(edges, sentence.offsets[-1][1]):
        return sentence
    words: list[str] = []
    offsets: list[tuple[int, int]] = []
    spaces: list[str] = []
    multiword_tokens = []
    old_spaces = sentence.spaces
    for token in sentence.surface_tokens:
        old_offsets = sentence.offsets[token.start : token.end]
        start, end = old_offsets[0][0], old_offsets[-1][1]
        if inner_edges := edges[bisect_right(edges, start) : bisect_left(edges, end)]:
            # A word may contain spaces, which belong to neither part.
            parts = [CharacterSpan(*pair, "") for pair in pairwise([start, *inner_edges, end])]
            pairs = [_strip_whitespace(part, text)[:2] for part in parts]
            pairs = [(first, last) for first, last in pairs if first < last]
            words += [text[first:last] for first, last in pairs]
            offsets += pairs
            spaces += [text[last:first] for (_, last), (first, _) in pairwise(pairs)]
            spaces.append(old_spaces[token.end - 1])
            continue
        if len(old_offsets) > 1:
            multiword_tokens.append(
                token._replace(start=len(words), end=len(words) + len(old_offsets))
            )
        words += sentence.tokens[token.start : token.end]
        offsets += old_offsets
        spaces += old_spaces[token.start : token.end]
    return _rebuild_sentence(
        sentence,
        tokens=words,
        offsets=offsets,
        space_after=spaces,
        multiword_tokens=tuple(multiword_tokens),
    )


def _rebuild_sentence(sentence: Sentence, **fields: Any) -> Sentence:
    """Return a sentence of other words at the position of `sentence`."""
    return Sentence(
        **fields,
        space_before=sentence.space_before,
        starts_paragraph=sentence.starts_paragraph,
        starts_document=sentence.starts_document,
        origin=sentence.origin,
    )
