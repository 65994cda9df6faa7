"""Character offsets as annotation tools count them, converted to and from code points."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from zoo.corpora.document import CharacterSpan
from zoo.errors import ZooError

_ASTRAL_CHARACTER = re.compile("[\U00010000-\U0010ffff]")
_IRREGULAR_CHARACTER = re.compile("[\U00010000-\U0010ffff]|\r(?=\n)")
# Label Studio escapes the line breaks in the text that it stores with a span.
_WHITESPACE = re.compile(r"\s|\\[nr]")


class RawSpan(NamedTuple):
    """A span as a file gives it. `text` is the covered text, if the tool stores it."""

    start: int
    end: int
    type: str
    text: str | None = None


class OffsetUnit(NamedTuple):
    """How a tool counts: JavaScript counts an emoji twice, and some tools count CRLF once."""

    is_utf16: bool = False
    is_crlf_single: bool = False

    def __str__(self) -> str:
        unit = "UTF-16 units" if self.is_utf16 else "code points"
        return unit + ", CRLF as one" * self.is_crlf_single


CODE_POINTS, UTF16_UNITS = OffsetUnit(), OffsetUnit(is_utf16=True)
_UNITS = (CODE_POINTS, UTF16_UNITS, OffsetUnit(False, True), OffsetUnit(True, True))


def infer_offset_unit(
    examples: Iterable[tuple[str, Sequence[RawSpan]]], default: OffsetUnit
) -> OffsetUnit:
    """Return the unit under which the fewest spans are implausible. A tie gives `default`."""
    penalties = Counter(dict.fromkeys((default, *_UNITS), 0))
    for text, spans in examples:
        if spans and has_ambiguous_offsets(text):
            for unit in _UNITS:
                converted = _convert_spans(text, spans, unit)
                penalties[unit] += sum(_compute_penalty(text, span) for span in converted)
    return min(penalties, key=penalties.__getitem__)


def has_ambiguous_offsets(text: str) -> bool:
    """Return whether the units disagree about some offset in `text`."""
    return ("\r" in text or not text.isascii()) and bool(_IRREGULAR_CHARACTER.search(text))


def resolve_spans(text: str, spans: Sequence[RawSpan], unit: OffsetUnit) -> list[CharacterSpan]:
    """Return `spans` in code points, in order. A span's stored text overrules its offsets."""
    units = (unit, *_UNITS) if has_ambiguous_offsets(text) else (CODE_POINTS,)
    resolved = []
    for candidates in zip(*(_convert_spans(text, spans, each) for each in units), strict=True):
        span = candidates[0]
        if span.text:
            matches = (each for each in candidates if _matches_stored_text(text, each))
            span = next(matches, None) or _find_nearest_occurrence(text, span)
        if not 0 <= span.start < span.end <= len(text):
            raise ZooError(
                f"the span {span.start}:{span.end} is empty or outside the text, which has "
                f"{len(text)} characters"
            )
        resolved.append(CharacterSpan(span.start, span.end, span.type))
    return sorted(resolved)


def make_utf16_converter(text: str) -> Callable[[int], int]:
    """Return a function that converts an offset in `text` from code points to UTF-16 units."""
    positions = [match.start() for match in _ASTRAL_CHARACTER.finditer(text)]
    return lambda offset: offset + bisect_left(positions, offset)


def _convert_spans(text: str, spans: Sequence[RawSpan], unit: OffsetUnit) -> list[RawSpan]:
    # From each tool offset in `thresholds` on, code points are ahead by the next of `shifts`.
    thresholds, shifts = [], [0]
    for match in _IRREGULAR_CHARACTER.finditer(text) if unit != CODE_POINTS else ():
        if unit.is_crlf_single if match[0] == "\r" else unit.is_utf16:
            thresholds.append(match.start() - shifts[-1])
            shifts.append(shifts[-1] + (1 if match[0] == "\r" else -1))

    def convert(offset: int) -> int:
        return offset + shifts[bisect_left(thresholds, offset)]

    return [span._replace(start=convert(span.start), end=convert(span.end)) for span in spans]


def _matches_stored_text(text: str, span: RawSpan) -> bool:
    covered = text[max(span.start, 0) : span.end]
    is_equal = _WHITESPACE.sub("", covered) == _WHITESPACE.sub("", span.text or "")
    return is_equal and span.end <= len(text)


def _find_nearest_occurrence(text: str, span: RawSpan) -> RawSpan:
    stored = span.text or ""
    starts = [match.start() for match in re.finditer(re.escape(stored), text)]
    if not starts:
        raise ZooError(f"the span {span.start}:{span.end} is {stored[:40]!r}, which the text lacks")
    start = min(starts, key=lambda start: abs(start - span.start))
    return span._replace(start=start, end=start + len(stored))


def _compute_penalty(text: str, span: RawSpan) -> int:
    """Count the signs that `span` is shifted: edges inside a word or next to whitespace."""
    start, end = span.start, span.end
    if not 0 <= start < end <= len(text):
        return 10
    if span.text:
        return 10 * (not _matches_stored_text(text, span))
    splits_word = [
        0 < edge < len(text) and text[edge - 1 : edge + 1].isalnum() for edge in span[:2]
    ]
    return sum(splits_word) + text[start].isspace() + text[end - 1].isspace()
