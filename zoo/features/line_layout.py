"""Distinguishes the line ends of lists, headings and signatures from those of wrapped prose.

The layout of a paragraph gives each line end a threshold: a sentence ends there if the model's
probability of that reaches it.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

import regex

from zoo.features.token_patterns import UNSPACED

ALWAYS, LIKELY, POSSIBLE, DEFAULT_THRESHOLD, NEVER = 0.0, 0.002, 0.1, 0.5, 2.0

LINE_END = re.compile(r"\r\n|[\n\r\v\x85\u2028]")
_LINE = re.compile(r"\S[^\n\r\v\f\x85\u2028\u2029]*")
_LIST_MARKER = re.compile(
    r"(?P<bullet>[•◦‣⁃▪▫■□●○◆◇►▶▸➤➢→✓✔✅☐☑☒・\uf0a7\uf0b7]|#{1,6}(?=\s)|\[[ xX]\](?=\s))"
    r"|(?P<dash>[-*+–—·])(?=\s)"
    r"|(?P<emoji>[\u2600-\u27bf\u2b50\U0001f1e6-\U0001faff][^\s\w]{0,9})(?=\s)"
    r"|[(\[（]?(?P<number>\d{1,3}|[一二三四五六七八九十]{1,3})(?:\.\d{1,2}){0,3}"
    r"(?:[.)\]](?=\s|[^\x00-\x7f])|[、．）])"
    r"|\(?(?P<letter>[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})[.)](?=\s)"
)
_QUOTE_PREFIX = re.compile(r">(?: ?>)*")
# A Markdown heading, a horizontal rule, a table row or a code fence.
_STANDALONE_LINE = re.compile(r"#{1,6}\s|(?:[-=_*~] ?){2,}$|\|.*\|$|```")
# The name of a field or of a speaker, as in "Subject: Lunch".
_FIELD_NAME = re.compile(r"[^\W\d_][\w.-]*(?: [\w.-]+)?:\s|[^\t]{1,30}\t")
_FIRST_WORD = re.compile(r"[>\s]*[\"'“‘(\[]*([^\W\d_][^\s\d@/.:]*)\W*(?:\s|$)")
_FINAL_PUNCTUATION, _CLOSING_MARKS = tuple(".!?…。！？؟।"), "\"'”’»)]」』）"

# No unspaced script is in the excluded ranges, which cover most other text.
_UNSPACED_HINT = re.compile(r"[^\x00-\u0dff\u1e00-\u2e7f\ufe00-\ufe0f\U0001f000-\U0001faff]")

# A line is short below this fraction of the paragraph's width.
_SHORT_LINE_FRACTION = 0.7
# The assumed minimum width of a paragraph that shows no sign of wrapping.
_MIN_WIDTH = 40
# The maximum word count of a greeting, a closing or an unmarked list item in lower case.
_MAX_LABEL_WORDS = 4
# In an unspaced script: the longest plausible wrapped line, and the longest unmarked list item.
_MAX_UNSPACED_WIDTH, _MAX_UNSPACED_ITEM_LENGTH = 40, 8


class _Line(NamedTuple):
    """A line without its surrounding whitespace, which starts at the offset `start`."""

    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)


@lru_cache(maxsize=256)
def ends_paragraph(space: str) -> bool:
    """Return whether the whitespace `space` has a blank line or a page or paragraph separator."""
    return len(LINE_END.findall(space)) > 1 or "\f" in space or "\u2029" in space


def find_sentence_thresholds(text: str) -> Iterator[tuple[int, float]]:
    r"""Yield a character's offset, and the threshold for a sentence end after that character.

    Other positions have `DEFAULT_THRESHOLD`. Wraps in unspaced scripts must have been removed.

    >>> list(find_sentence_thresholds("Fruit\n1. Pears")) == [(7, NEVER), (4, ALWAYS)]
    True
    """
    for lines in _iterate_paragraphs(text):
        markers = _find_list_markers(lines)
        for line, marker in zip(lines, markers, strict=True):
            if prefix := marker or _QUOTE_PREFIX.match(line.text):
                yield line.start + prefix.end() - 1, NEVER
        if len(lines) > 1:
            paragraph = _Paragraph([line.text for line in lines])
            for index, line in enumerate(lines[:-1]):
                threshold = ALWAYS if markers[index + 1] else paragraph.get_threshold(index)
                if threshold != DEFAULT_THRESHOLD:
                    yield line.end - 1, threshold


def find_unspaced_wraps(text: str) -> Iterator[tuple[int, int]]:
    """Yield the spans of the line ends that only wrap text in a script without spaces."""
    if not _UNSPACED_HINT.search(text):
        return
    for lines in _iterate_paragraphs(text):
        pairs = [
            (index, line, following)
            for index, (line, following) in enumerate(pairwise(lines))
            if _is_unspaced_line_end(line.text, following.text)
        ]
        if not pairs:
            continue
        markers = _find_list_markers(lines)
        is_list = len(lines) > 2 and all(
            len(line.text) <= _MAX_UNSPACED_ITEM_LENGTH and line.text.isalpha()
            for line in lines[1:]
        )
        for index, line, following in pairs:
            is_heading = len(following.text) > max(_MAX_UNSPACED_WIDTH, 2 * len(line.text))
            is_heading &= _has_final_punctuation(following.text)
            is_heading |= bool(_STANDALONE_LINE.match(line.text))
            if not (is_list or is_heading or markers[index + 1]):
                yield line.end, following.start


class _Paragraph:
    """The evidence that two or more consecutive lines give about their line ends."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._words = [line.split() for line in lines]
        initials = [match[1][0] if (match := _FIRST_WORD.match(line)) else "" for line in lines]
        self._starts_lower = [initial.islower() for initial in initials]
        is_terminated = _has_final_punctuation(lines[-1])
        # A full line that stops in mid-sentence shows the width. Caseless scripts count too.
        widths = sorted(
            len(line)
            for index, line in enumerate(lines[:-1])
            if line[-1] not in ".!?,:"
            and initials[index + 1]
            and not initials[index + 1].isupper()
            and (is_terminated or len(self._words[index]) > _MAX_LABEL_WORDS)
            and not self._has_room(index, len(lines[index + 1]) * _SHORT_LINE_FRACTION)
        )
        self._is_wrapped = bool(widths)
        self._width = widths[len(widths) // 2] if widths else max(_MIN_WIDTH, *map(len, lines))
        self._is_list = (
            len(lines) > 2
            and not (widths or any(map(_has_final_punctuation, lines)))
            and (not any(self._starts_lower[1:]) or max(map(len, self._words)) <= _MAX_LABEL_WORDS)
        )

    def get_threshold(self, index: int) -> float:
        """Return the threshold for a sentence end after the line at `index`."""
        line, following = self._lines[index : index + 2]
        if (
            self._is_list
            or _STANDALONE_LINE.match(line)
            or _STANDALONE_LINE.match(following)
            or (_FIELD_NAME.match(line) and _FIELD_NAME.match(following))
            or _is_unspaced_line_end(line, following)
        ):
            return ALWAYS
        is_short = self._is_short(line)
        if self._is_wrapped and not (is_short and self._has_room(index, self._width)):
            return DEFAULT_THRESHOLD
        if not is_short:
            return DEFAULT_THRESHOLD if self._starts_lower[index + 1] else POSSIBLE
        words = self._words[index]
        is_label = len(words) <= _MAX_LABEL_WORDS and line[-1] in ",:"
        if self._starts_lower[index + 1]:
            return ALWAYS if is_label and index == 0 else POSSIBLE
        is_title = len(words) <= 2 or not any(word[0].islower() for word in words)
        if is_label or is_title or line[-1] in ":!?":
            return ALWAYS
        # A heading does not follow a full line that stops in mid-sentence.
        previous = self._lines[index - 1] if index else ""
        is_continuation = previous[-1:].isalpha() and not self._is_short(previous)
        return POSSIBLE if is_continuation else LIKELY

    def _is_short(self, line: str) -> bool:
        return len(line) < self._width * _SHORT_LINE_FRACTION

    def _has_room(self, index: int, width: float) -> bool:
        """Return whether the next line's first word would fit on the line at `index`."""
        return len(self._lines[index]) + 1 + len(self._words[index + 1][0]) <= width


def _has_final_punctuation(line: str) -> bool:
    return line.rstrip(_CLOSING_MARKS).endswith(_FINAL_PUNCTUATION)


def _iterate_paragraphs(text: str) -> Iterator[list[_Line]]:
    lines: list[_Line] = []
    for match in _LINE.finditer(text):
        if lines and ends_paragraph(text[lines[-1].end : match.start()]):
            yield lines
            lines = []
        lines.append(_Line(match[0].rstrip(), match.start()))
    if lines:
        yield lines


def _find_list_markers(lines: list[_Line]) -> list[re.Match[str] | None]:
    """Return each line's list marker.

    Wrapping can also put a dash, a number or an initial at the start of a line. It counts as a
    marker only at the start of the paragraph, after an introduction, or with a matching one.
    """
    matches = [_LIST_MARKER.match(line.text) for line in lines]
    if not any(matches):
        return matches
    candidates = [(index, match) for index, match in enumerate(matches) if match]
    confirmed = {
        index
        for index, match in candidates
        if index == 0 or match["bullet"] or _introduces_list(lines[index - 1].text)
    }
    previous_by_kind: dict[str | None, tuple[int, re.Match[str]]] = {}
    for index, match in candidates:
        kind = match["dash"] or match.lastgroup
        if (previous := previous_by_kind.get(kind)) and _is_next_marker(previous[1], match):
            confirmed.update((previous[0], index))
        previous_by_kind[kind] = index, match
    return [match if index in confirmed else None for index, match in enumerate(matches)]


def _introduces_list(line: str) -> bool:
    return line.endswith((":", "：")) or (len(line.split()) <= 2 and line[0].isupper())


def _is_next_marker(previous: re.Match[str], marker: re.Match[str]) -> bool:
    """Return whether `marker` can follow `previous`, which is of the same kind, in one list."""
    first, second = (each["number"] or each["letter"] or "" for each in (previous, marker))
    if first.isdecimal() and second.isdecimal():
        return abs(int(second) - int(first)) <= 1
    if marker["letter"] and len(first + second) == 2:
        return ord(second) - ord(first) == 1
    return True


def _is_unspaced_line_end(line: str, following: str) -> bool:
    """Return whether the line end touches an unspaced script, or a number or quote in one."""
    left, right = line[-8:], following[:8]
    if (left + right).isascii():
        return False
    pattern = _compile_unspaced_pattern()
    return bool(pattern.match(left[::-1]) or pattern.match(right))


@cache
def _compile_unspaced_pattern() -> regex.Pattern[str]:
    return regex.compile(rf"[\d.%“”‘’…—]*[{UNSPACED}\u3001-\u303f\u30fc\uff01-\uff60]")
