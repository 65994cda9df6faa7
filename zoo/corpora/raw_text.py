"""Conversions between tokenized sentences and running text."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise

from zoo.corpora.sentence import Sentence


def group_paragraphs(sentences: Iterable[Sentence]) -> Iterator[list[Sentence]]:
    """Group `sentences` by `starts_paragraph` and `starts_document`."""
    paragraph: list[Sentence] = []
    for sentence in sentences:
        if paragraph and (sentence.starts_document or sentence.starts_paragraph):
            yield paragraph
            paragraph = []
        paragraph.append(sentence)
    if paragraph:
        yield paragraph


def join_raw_text(sentences: Iterable[Sentence]) -> str:
    """Return running text, with a blank line between paragraphs and no sentence delimiter."""
    return "\n\n".join(
        "".join(form for sentence in paragraph for form in sentence.surface_forms).rstrip(" ")
        for paragraph in group_paragraphs(sentences)
    )


def compute_word_offsets(
    form: str, words: list[str], start: int, end: int
) -> list[tuple[int, int]]:
    """Return the offsets of the `words` of the token `form`, which covers `start:end`.

    Words that are not substrings of the token, as in French "du", share its offsets.
    """
    if len(words) > 1 and "".join(words) == form:
        return list(pairwise(accumulate(map(len, words), initial=start)))
    return [(start, end)] * len(words)


def find_offsets(sentences: Iterable[Sentence], text: str) -> list[list[tuple[int, int]]] | None:
    """Return each sentence's word offsets in `text`, or `None` if a token does not occur."""
    all_offsets, end = [], 0
    for sentence in sentences:
        offsets: list[tuple[int, int]] = []
        for token in sentence.surface_tokens:
            if (start := text.find(token.form, end)) < 0:
                return None
            end = start + len(token.form)
            words = sentence.tokens[token.start : token.end]
            offsets += compute_word_offsets(token.form, words, start, end)
        all_offsets.append(offsets)
    return all_offsets


def move_to_source(sentences: list[Sentence], source: str, source_offsets: list[int]) -> None:
    """Make `sentences`, which were found in a subsequence of `source`, refer to `source`.

    A removed character inside a token becomes part of it, unless it is whitespace. One between
    tokens becomes part of `space_after`.

    Args:
        sentences: All sentences of the subsequence, with `offsets`. They are changed in place.
        source: The whole text.
        source_offsets: For each character of the subsequence, its offset in `source`.
    """
    next_start = len(source)
    for sentence in reversed(sentences):
        assert sentence.offsets and sentence.space_after
        start, last = sentence.offsets[0][0], sentence.offsets[-1][1] - 1
        shift = source_offsets[start] - start
        if source_offsets[last] - last == shift:
            sentence.offsets = [(start + shift, end + shift) for start, end in sentence.offsets]
        else:
            _restore_removed_characters(sentence, source, source_offsets)
        sentence.space_after[-1] = source[sentence.offsets[-1][1] : next_start]
        next_start = sentence.offsets[0][0]
    sentences[0].space_before = source[:next_start]


def _restore_removed_characters(sentence: Sentence, source: str, source_offsets: list[int]) -> None:
    def slice_form(form: str, start: int, end: int) -> str:
        return (" " * (" " in form)).join(source[start:end].split())

    assert sentence.offsets and sentence.space_after
    multiword_tokens, next_start = [], 0
    for token in reversed(sentence.surface_tokens):
        indices = slice(token.start, token.end)
        words, offsets = sentence.tokens[indices], sentence.offsets[indices]
        starts = [source_offsets[start] for start, _ in offsets]
        end = source_offsets[offsets[-1][1] - 1] + 1
        if "".join(words) == token.form:
            offsets = list(pairwise([*starts, end]))
            pairs = zip(words, offsets, strict=True)
            sentence.tokens[indices] = [slice_form(word, *span) for word, span in pairs]
        else:
            offsets = [(starts[0], end)] * len(words)
        if len(words) > 1:
            multiword_tokens.append(token._replace(form=slice_form(token.form, starts[0], end)))
        sentence.offsets[indices] = offsets
        sentence.space_after[token.end - 1] = source[end:next_start]
        next_start = starts[0]
    sentence.multiword_tokens = tuple(reversed(multiword_tokens))
