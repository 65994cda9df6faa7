"""Removes the characters that must not affect tokenization, and maps offsets back."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from zoo.features.line_layout import LINE_END, find_unspaced_wraps

# Soft hyphens, zero-width spaces, word joiners, byte order marks and bidirectional controls.
_INVISIBLE = r"\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff"
# Joiners and variation selectors, which belong to a preceding emoji or non-ASCII letter.
_MODIFIERS = r"\u034f\u200c\u200d\ufe00-\ufe0f"
_INVISIBLE_RUN = (
    rf"[{_INVISIBLE}{_MODIFIERS}](?:(?<=[{_INVISIBLE}])|(?<![^\s\x00-\x7f].)(?!(?<=\S.)\u20e3))"
    rf"[{_INVISIBLE}{_MODIFIERS}]*"
)
_INVISIBLE_PATTERN = re.compile(_INVISIBLE_RUN)
_BLANK_PATTERN = re.compile(rf"[\s{_INVISIBLE}{_MODIFIERS}]")
# A soft hyphen at a line end shows that the word continues on the next line.
_INVISIBLE_OR_WRAP_PATTERN = re.compile(
    rf"{_INVISIBLE_RUN}(?:(?<=\w\xad)(?:{LINE_END.pattern})[ \t]*(?=\w))?"
)


@dataclass(frozen=True)
class VisibleText:
    """`text`, and each character's offset in the source: `None` if nothing was removed."""

    text: str
    source_offsets: np.ndarray | None = None

    @classmethod
    def from_source(cls, source: str, *, join_lines: bool = True) -> Self:
        r"""Remove invisible characters and, with `join_lines`, line wraps that are no space.

        >>> visible = VisibleText.from_source("co\xadop 政\n府")
        >>> visible.text, visible.source_offsets.tolist()
        ('coop 政府', [0, 1, 3, 4, 5, 6, 8])
        """
        if source.isascii():
            return cls(source)
        pattern = _INVISIBLE_OR_WRAP_PATTERN if join_lines else _INVISIBLE_PATTERN
        visible = cls(source)._remove_spans(match.span() for match in pattern.finditer(source))
        return visible._remove_spans(find_unspaced_wraps(visible.text)) if join_lines else visible

    def _remove_spans(self, spans: Iterable[tuple[int, int]]) -> Self:
        if not (spans := list(spans)):
            return self
        is_kept, parts, previous_end = np.ones(len(self.text), bool), [], 0
        for start, end in spans:
            is_kept[start:end] = False
            parts.append(self.text[previous_end:start])
            previous_end = end
        offsets = np.flatnonzero(is_kept)
        if self.source_offsets is not None:
            offsets = self.source_offsets[offsets]
        return type(self)("".join(parts) + self.text[previous_end:], offsets)


def count_visible_characters(text: str) -> int:
    """Return the number of characters that every tokenization of `text` has in its tokens."""
    return len(text if text.isalnum() else _BLANK_PATTERN.sub("", text))


def remove_invisible_characters(text: str) -> str:
    """Return `text` without soft hyphens, zero-width characters and bidirectional controls."""
    return text if text.isascii() else _INVISIBLE_PATTERN.sub("", text)


def normalize_word(word: str) -> str:
    """Return `word` in NFC and without invisible characters, unless it has no others."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", remove_invisible_characters(word) or word)
