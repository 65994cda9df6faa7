"""Splits raw text into sentences and words, with their character offsets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, filterfalse, pairwise

import numpy as np

from zoo.corpora import Document, Sentence, Token
from zoo.corpora.document import merge_parts
from zoo.corpora.raw_text import compute_word_offsets, move_to_source
from zoo.features.context import ContextWindow
from zoo.features.line_layout import (
    ALWAYS,
    DEFAULT_THRESHOLD,
    LINE_END,
    NEVER,
    ends_paragraph,
    find_sentence_thresholds,
)
from zoo.features.pretokenizer import is_fixed_token, normalize_segment, pretokenize_text
from zoo.features.visible_text import VisibleText
from zoo.inference.annotator import Annotator, MapFunction
from zoo.inference.gazetteer import Gazetteer
from zoo.tasks.tokenization import (
    NO_BOUNDARY,
    NO_SPLIT,
    SENTENCE,
    TOKEN,
    SegmentSequence,
    TokenizationTask,
)

# Text without predicted boundaries, such as a word list or Base64, is split at these lengths.
MAX_SENTENCE_TOKENS, MAX_TOKEN_SEGMENTS = 500, 100
# The amount of text that is tokenized at once.
BLOCK_CHARACTERS = 200_000
# A long paragraph is read in windows, which overlap so that each segment has context.
_WINDOW_SEGMENTS, _OVERLAP_SEGMENTS = 250, 25
# How many sentences a block may pass to the next one, so that it starts at the start of a line.
_MAX_REPEATED_SENTENCES = 30


class _Segments:
    """The segments of several texts, as arrays with one element for each segment.

    Whatever depends on a segment's string alone is computed once for each distinct string.
    """

    def __init__(self, texts: Sequence[str], by_line: bool) -> None:
        segments_by_text = list(map(pretokenize_text, texts))
        type_ids: dict[str, int] = defaultdict(count().__next__)
        ids = np.fromiter(map(type_ids.__getitem__, chain.from_iterable(segments_by_text)), int)
        forms = list(map(str.rstrip, type_ids))
        spaces = list(map(str.removeprefix, type_ids, forms))
        is_break = {
            space: ends_paragraph(space) or bool(by_line and LINE_END.search(space))
            for space in set(spaces)
        }
        self.forms, self.spaces = np.array(forms, object)[ids], np.array(spaces, object)[ids]
        self.inputs = np.array(list(map(normalize_segment, type_ids)), object)[ids]
        is_word = np.fromiter(map(str.isalnum, forms), bool)
        is_fixed = np.zeros(len(forms), bool)
        is_fixed[~is_word] = list(map(is_fixed_token, filterfalse(str.isalnum, forms)))
        self.is_fixed = is_fixed[ids]
        self.space_lengths = np.fromiter(map(len, spaces), int)[ids]
        # Offsets into the concatenation of all segments.
        self.limits = np.append(0, np.fromiter(map(len, type_ids), int)[ids].cumsum())

        segment_counts = np.fromiter(map(len, segments_by_text), int)
        self.text_indices = np.repeat(np.arange(len(texts)), segment_counts)
        # A text ends with its last segment, whereas its leading whitespace is in none.
        self.text_shifts = np.fromiter(map(len, texts), int) - self.limits[segment_counts.cumsum()]

        # The minimum probability of a sentence end after each segment.
        self.thresholds = np.full(len(ids), NEVER if by_line else DEFAULT_THRESHOLD)
        # A link, a hashtag or an emoji belongs to the unpunctuated words before it.
        self.thresholds[:-1][is_word[ids[:-1]] & self.is_fixed[1:]] = NEVER
        if not by_line:
            self._apply_layout(texts)
        self.thresholds[np.fromiter(map(is_break.__getitem__, spaces), bool)[ids]] = ALWAYS
        self.thresholds[segment_counts.cumsum()[segment_counts > 0] - 1] = ALWAYS
        # The model was trained on paragraphs that end with a space.
        unspaced_ends = (self.thresholds == ALWAYS) & (self.space_lengths == 0)
        self.inputs[unspaced_ends] += " "

    def _apply_layout(self, texts: Sequence[str]) -> None:
        thresholds = {
            offset - shift: threshold
            for text, shift in zip(texts, self.text_shifts.tolist(), strict=True)
            for offset, threshold in find_sentence_thresholds(text)
        }
        if thresholds:
            indices = self.limits.searchsorted(list(thresholds), "right") - 1
            self.thresholds[indices] = list(thresholds.values())


@dataclass(frozen=True)
class Tokenizer:
    """Runs a tokenizer model. A blank line always ends a sentence.

    Args:
        annotator: The model, which labels segments with boundaries.
        by_line: Whether line ends, and nothing else, end sentences.
        map_function: Applies the model to batches, possibly in parallel.
        gazetteer: Names inside which no sentence boundary is predicted.
    """

    annotator: Annotator
    by_line: bool = False
    map_function: MapFunction = map
    gazetteer: Gazetteer | None = None

    @cached_property
    def _task(self) -> TokenizationTask:
        return self.annotator.config.get_tasks(TokenizationTask)[0]

    def tokenize_texts(self, texts: Sequence[str]) -> list[list[Sentence]]:
        """Return the sentences of each text. Texts share batches but not context."""
        results = self._tokenize_blocks(
            [text if len(text) <= BLOCK_CHARACTERS else "" for text in texts]
        )
        for index, text in enumerate(texts):
            if len(text) > BLOCK_CHARACTERS:
                results[index] = next(merge_parts(self.tokenize_chunks([text])))
        return results

    def tokenize_chunks(self, chunks: Iterable[str]) -> Iterator[Document]:
        """Yield one text in consecutive parts, which do not depend on the chunk boundaries."""
        previous_space = None
        for text, sentences in self._iterate_blocks(chunks):
            if sentences and previous_space is not None:
                sentences[0].starts_document = False
                sentences[0].starts_paragraph = ends_paragraph(previous_space)
            yield Document(sentences, text, is_continuation=previous_space is not None)
            previous_space = sentences[-1].spaces[-1] if sentences else ""

    def _iterate_blocks(self, chunks: Iterable[str]) -> Iterator[tuple[str, list[Sentence]]]:
        text, start, block_size = "", 0, BLOCK_CHARACTERS
        for chunk in chunks:
            text, start = text[start:] + chunk, 0
            while len(text) - start > block_size:
                # The last two sentences lack right context, so the next block repeats them.
                [sentences] = self._tokenize_blocks([text[start : start + block_size]])
                if len(sentences) <= 2:
                    block_size *= 2
                    continue
                kept_count = _count_complete_sentences(sentences)
                offsets = sentences[kept_count].offsets
                assert offsets
                end = start + offsets[0][0]
                yield text[start:end], sentences[:kept_count]
                start, block_size = end, BLOCK_CHARACTERS
        yield text[start:], self._tokenize_blocks([text[start:]])[0]

    def _tokenize_blocks(self, texts: Sequence[str]) -> list[list[Sentence]]:
        """Tokenize `texts` as if they had no invisible characters and no wraps inside words."""
        visible = [VisibleText.from_source(text, join_lines=not self.by_line) for text in texts]
        results = self._tokenize_visible_texts([each.text for each in visible])
        for sentences, text, each in zip(results, texts, visible, strict=True):
            if sentences and each.source_offsets is not None:
                move_to_source(sentences, text, each.source_offsets.tolist())
        return results

    def _tokenize_visible_texts(self, texts: Sequence[str]) -> list[list[Sentence]]:
        """Tokenize `texts` with one pass of array operations over all their segments."""
        results: list[list[Sentence]] = [[] for _ in texts]
        if not any(map(str.strip, texts)):
            return results
        segments = _Segments(texts, self.by_line)
        ends_token, ends_sentence, split_ids = self._predict_boundaries(segments)

        # From here on, there is one element for each token.
        last_segments = np.flatnonzero(ends_token)
        first_segments = np.append(0, last_segments[:-1] + 1)
        text_indices = segments.text_indices[last_segments]
        shifts = segments.text_shifts[text_indices]
        starts = segments.limits[first_segments] + shifts
        ends = segments.limits[last_segments + 1] - segments.space_lengths[last_segments] + shifts
        offsets = list(zip(starts.tolist(), ends.tolist(), strict=True))
        forms = segments.forms[last_segments].tolist()
        spaces = segments.spaces[last_segments].tolist()
        owners = text_indices.tolist()
        for index in np.flatnonzero(first_segments < last_segments).tolist():
            start, end = offsets[index]
            forms[index] = " ".join(texts[owners[index]][start:end].split())
        split_labels = self._task.label_array[split_ids[last_segments]]
        split_labels[segments.is_fixed[last_segments]] = NO_SPLIT
        sentence_ends = self._find_sentence_ends(
            forms, ends_sentence[last_segments], segments.thresholds[last_segments] == ALWAYS
        )

        splits: dict[int, dict[int, str]] = defaultdict(dict)
        split_indices = np.flatnonzero(split_labels != NO_SPLIT)
        split_ends = sentence_ends[sentence_ends.searchsorted(split_indices, "right")]
        for index, end in zip(split_indices.tolist(), split_ends.tolist(), strict=True):
            splits[end][index] = split_labels[index]

        for start, end in pairwise([0, *sentence_ends.tolist()]):
            sentence = Sentence(
                forms[start:end], space_after=spaces[start:end], offsets=offsets[start:end]
            )
            if sentences := results[owners[start]]:
                sentence.starts_paragraph = ends_paragraph(spaces[start - 1])
            else:
                sentence.starts_document = sentence.starts_paragraph = True
                sentence.space_before = texts[owners[start]][: offsets[start][0]]
            if end in splits:
                self._expand_multiword_tokens(sentence, splits[end], start)
            sentences.append(sentence)
        return results

    def _predict_boundaries(self, segments: _Segments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return whether each segment ends a token, whether a sentence, and its split label id."""
        is_forced = segments.thresholds == ALWAYS
        ends, splits = self._run_model(
            segments.inputs.tolist(), [0, *(np.flatnonzero(is_forced) + 1).tolist()]
        )
        ends_token = (ends[:, NO_BOUNDARY] <= 0.5) | is_forced | segments.is_fixed
        ends_token[:-1] |= segments.is_fixed[1:]
        if not self._task.has_spaces_in_words:
            ends_token |= segments.space_lengths > 0
        # A threshold applies to the probability of a sentence end, given that a token ends.
        is_probable = ends[:, SENTENCE] > segments.thresholds * (ends[:, TOKEN] + ends[:, SENTENCE])
        ends_sentence = (ends_token & is_probable) | is_forced
        return _limit_run_length(ends_token, MAX_TOKEN_SEGMENTS), ends_sentence, splits.argmax(-1)

    def _run_model(
        self, segments: list[str], paragraph_limits: list[int]
    ) -> tuple[np.ndarray, np.ndarray]:
        windows = []
        for first, last in pairwise(paragraph_limits):
            for start in range(first, last, _WINDOW_SEGMENTS):
                left = max(first, start - _OVERLAP_SEGMENTS)
                end = min(last, start + _WINDOW_SEGMENTS)
                sequence = SegmentSequence(segments[left : min(last, end + _OVERLAP_SEGMENTS)])
                windows.append((sequence, slice(start - left, end - left)))
        self.annotator.annotate(
            [ContextWindow(sequence, sequence.tokens, 0) for sequence, _ in windows],
            self.map_function,
        )
        return (
            np.concatenate([sequence.ends[center] for sequence, center in windows]),
            np.concatenate([sequence.splits[center] for sequence, center in windows]),
        )

    def _find_sentence_ends(
        self, forms: list[str], is_last: np.ndarray, is_forced: np.ndarray
    ) -> np.ndarray:
        """Return the index after each sentence's last token."""
        if self.gazetteer is not None:
            limits = np.append(0, np.flatnonzero(is_forced) + 1)
            for index in np.flatnonzero(is_last & ~is_forced).tolist():
                paragraph = limits.searchsorted(index, "right")
                start, end = limits[paragraph - 1 : paragraph + 1].tolist()
                is_last[index] = not self.gazetteer.crosses_boundary(forms, start, index + 1, end)
        return np.flatnonzero(_limit_run_length(is_last, MAX_SENTENCE_TOKENS)) + 1

    def _expand_multiword_tokens(
        self, sentence: Sentence, split_labels: dict[int, str], first_index: int
    ) -> None:
        """Replace multiword tokens with their words. Token indices start at `first_index`."""
        assert sentence.space_after and sentence.offsets
        task, added_count, tokens = self._task, 0, []
        for token_index, split_label in split_labels.items():
            index = token_index - first_index + added_count
            form = sentence.tokens[index]
            if len(words := task.split_token(form, split_label)) > 1:
                tokens.append(Token(form, index, index + len(words)))
                offsets = compute_word_offsets(form, words, *sentence.offsets[index])
                sentence.tokens[index : index + 1] = words
                sentence.offsets[index : index + 1] = offsets
                sentence.space_after[index:index] = [""] * (len(words) - 1)
                added_count += len(words) - 1
        sentence.multiword_tokens = tuple(tokens)


def _count_complete_sentences(sentences: list[Sentence]) -> int:
    """Return how many sentences of a block to keep. A partial line would look like a heading."""
    counts = range(len(sentences) - 2, len(sentences) // 2, -1)[:_MAX_REPEATED_SENTENCES]
    at_line_end = (each for each in counts if LINE_END.search(sentences[each - 1].spaces[-1]))
    return next(at_line_end, len(sentences) - 2)


def _limit_run_length(is_end: np.ndarray, limit: int) -> np.ndarray:
    """Return `is_end` with an end added after every `limit` elements without one."""
    steps = np.arange(1, len(is_end) + 1)
    return (steps - np.maximum.accumulate(steps * is_end)) % limit == 0
