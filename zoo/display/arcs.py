"""A dependency tree as SVG.

Overlapping arcs are drawn at different levels. Each label is in the gap beside its dependent, which
has no vertical segment, so no line crosses a label, even in a non-projective tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import bidirectional

from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.display.text import count_cells, escape_control_characters, escape_html

# In pixels. The font is monospace, so that a text's width is known without a browser.
_WORD_SIZE, _LABEL_SIZE = 14, 11
_CELL_EMS = 0.62
_LEVEL_HEIGHT, _LINE_HEIGHT = 20, 18
_ARC_SPACING, _CORNER_RADIUS, _MARGIN = 6, 5, 6


@dataclass
class _Arc:
    """Word indices are 0-based. The root's arc has `head == dependent`."""

    head: int
    dependent: int
    label: str
    level: int = 0


def draw_arcs(sentence: Sentence) -> str:
    """Return the words with their tags below and their arcs above. Missing labels are omitted."""
    labels = _blank_missing_labels(sentence.deprels) or [""] * len(sentence)
    arcs = [
        _Arc(head - 1 if head else word, word, labels[word] if head else labels[word] or "root")
        for word, head in enumerate(sentence.heads or ())
        if head is not None and 0 <= head <= len(sentence) and head != word + 1
    ]
    level_count = _assign_levels(arcs, len(sentence))
    ends = _sort_endpoints(arcs, len(sentence))
    tags = _blank_missing_labels(sentence.upos) or _blank_missing_labels(sentence.xpos)
    centers, total_width = _compute_word_centers(sentence.tokens, tags, ends)

    is_mirrored = is_right_to_left(sentence.tokens)
    direction = -1 if is_mirrored else 1
    if is_mirrored:
        centers = [total_width - center for center in centers]
    end_xs = {
        (word, arc.dependent): center
        + direction * (2 * index + 1 - len(word_arcs)) * _ARC_SPACING // 2
        for word, (center, word_arcs) in enumerate(zip(centers, ends, strict=True))
        for index, arc in enumerate(word_arcs)
    }

    base_y = (level_count + 1) * _LEVEL_HEIGHT
    parts = []
    for arc in arcs:
        start, end = end_xs[arc.head, arc.dependent], end_xs[arc.dependent, arc.dependent]
        side = (start > end) - (start < end)
        label_offset = (
            _compute_clearance(ends[arc.dependent]) + _measure_text(arc.label, _LABEL_SIZE) // 2
        )
        label_x = centers[arc.dependent] + side * label_offset if side else end
        parts.append(_draw_arc(arc, start, end, label_x, base_y))
    baseline = base_y + _LINE_HEIGHT
    parts.append(f'<g class="words" fill="currentColor" font-size="{_WORD_SIZE}">')
    parts += _draw_text_row(sentence.tokens, centers, baseline)
    if tags:
        baseline += _LINE_HEIGHT
        parts.append('</g><g class="tags" fill="currentColor" opacity=".75">')
        parts += _draw_text_row(tags, centers, baseline)
    return (
        f'<div class="scroll" dir="{"rtl" if is_mirrored else "ltr"}">'
        f'<svg width="{total_width}" height="{baseline + _MARGIN}" role="img" '
        f'aria-label="Dependency tree" font-family="ui-monospace,Menlo,Consolas,monospace" '
        f'font-size="{_LABEL_SIZE}" text-anchor="middle">{"".join(parts)}</g></svg></div>'
    )


def is_right_to_left(words: Sequence[str]) -> bool:
    """Return whether more words start with a right-to-left than with a left-to-right letter."""
    bidi_classes = [bidirectional(word[0]) for word in words if word]
    return bidi_classes.count("R") + bidi_classes.count("AL") > bidi_classes.count("L")


def _blank_missing_labels(labels: Sequence[str] | None) -> list[str] | None:
    """Return `labels` with "" for each missing one, or `None` if all are missing."""
    blanked = ["" if label == MISSING_LABEL else label for label in labels or ()]
    return blanked if any(blanked) else None


def _assign_levels(arcs: list[_Arc], word_count: int) -> int:
    """Put each arc above the shorter ones that it overlaps. Return the number of levels."""
    heights = [0] * word_count  # of the gap after each word
    roots = []
    for arc in sorted(arcs, key=lambda arc: abs(arc.head - arc.dependent)):
        first, last = sorted((arc.head, arc.dependent))
        if first == last:
            roots.append(arc)
        else:
            arc.level = max(heights[first:last]) + 1
            heights[first:last] = [arc.level] * (last - first)
    level_count = max(heights) + 1
    for arc in roots:
        arc.level = level_count
    return level_count


def _sort_endpoints(arcs: list[_Arc], word_count: int) -> list[list[_Arc]]:
    """Return the arcs that start or end at each word, in reading order, the highest innermost."""
    before: list[list[_Arc]] = [[] for _ in range(word_count)]
    after: list[list[_Arc]] = [[] for _ in range(word_count)]
    for arc in sorted(arcs, key=lambda arc: arc.level):
        before[max(arc.head, arc.dependent)].append(arc)
        if arc.head != arc.dependent:
            after[min(arc.head, arc.dependent)].append(arc)
    return [left + right[::-1] for left, right in zip(before, after, strict=True)]


def _compute_word_centers(
    words: Sequence[str], tags: Sequence[str] | None, ends: list[list[_Arc]]
) -> tuple[list[int], int]:
    """Return each word's center and the total width, such that no two texts overlap."""
    half_widths = [_measure_text(word, _WORD_SIZE) // 2 for word in words]
    gaps = [0] * len(words)  # the widest label before each word
    for word, word_arcs in enumerate(ends):
        if tags:
            half_widths[word] = max(half_widths[word], _measure_text(tags[word], _LABEL_SIZE) // 2)
        for arc in word_arcs:
            if arc.dependent != word:
                continue
            label_width = _measure_text(arc.label, _LABEL_SIZE)
            if arc.head == word:
                half_widths[word] = max(
                    half_widths[word], label_width // 2 + _compute_clearance(word_arcs)
                )
            else:
                gap = word + (arc.head > word)
                gaps[gap] = max(gaps[gap], label_width)

    centers = [max(half_widths[0], _compute_clearance(ends[0])) + _MARGIN]
    for word in range(1, len(words)):
        word_distance = half_widths[word - 1] + 2 * _MARGIN + half_widths[word]
        arc_distance = (
            _compute_clearance(ends[word - 1]) + gaps[word] + _compute_clearance(ends[word])
        )
        centers.append(centers[-1] + max(word_distance, arc_distance))
    return centers, centers[-1] + max(half_widths[-1], _compute_clearance(ends[-1])) + _MARGIN


def _compute_clearance(ends: list[_Arc]) -> int:
    """Return the minimum distance from a word's center to a label, given its arcs' endpoints."""
    return (len(ends) + 1) * _ARC_SPACING // 2


def _measure_text(text: str, size: int) -> int:
    text = escape_control_characters(text)
    # Many vowel signs have a width, although they count as zero cells.
    return round(max(count_cells(text), len(text)) * size * _CELL_EMS)


def _draw_arc(arc: _Arc, start: int, end: int, label_x: int, base_y: int) -> str:
    top = base_y - arc.level * _LEVEL_HEIGHT
    path = f"M{end} {top}"
    if start != end:
        corner_dx = _CORNER_RADIUS if start < end else -_CORNER_RADIUS
        path = (
            f"M{start} {base_y}V{top + _CORNER_RADIUS}"
            f"q0 {-_CORNER_RADIUS} {corner_dx} {-_CORNER_RADIUS}"
            f"H{end - corner_dx}q{corner_dx} 0 {corner_dx} {_CORNER_RADIUS}"
        )
    return (
        f'<g class="arc" fill="currentColor"><path d="{path}V{base_y}m-3 -6l3 6l3 -6" fill="none" '
        f'stroke="currentColor" opacity=".65"/>'
        f'<text x="{label_x}" y="{top - 4}">{escape_html(arc.label)}</text></g>'
    )


def _draw_text_row(texts: Sequence[str], centers: list[int], y: int) -> list[str]:
    pairs = zip(texts, centers, strict=True)
    return [f'<text x="{x}" y="{y}">{escape_html(text)}</text>' for text, x in pairs]
