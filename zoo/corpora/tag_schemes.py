"""Tag schemes for spans. Every conversion goes through (start, end, type)."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from sys import intern

from zoo.corpora.columns import MISSING_LABEL
from zoo.errors import ZooError, make_unknown_name_error

# The prefixes of a span's first, inner and last word, and of a span of one word.
SCHEMES = {"iob1": "IIII", "iob2": "BIIB", "bioes": "BIES", "bmes": "BMES", "bilou": "BILU"}
_SPAN_TAG = re.compile("O|[BIMELSU](-.+)?")


def is_span_tag(tag: str) -> bool:
    """Return whether some scheme has this tag. A prefix alone marks a span that has no type."""
    return _SPAN_TAG.fullmatch(tag) is not None


@lru_cache(maxsize=4096)
def _parse_tag(tag: str) -> tuple[bool, bool, str]:
    """Return whether `tag` must open a span, whether it must close one, and the span's type."""
    if not is_span_tag(tag):
        raise ZooError(f"{tag[:40]!r} is not a span tag such as O, B-PER or I-PER")
    return tag[0] in "BSU", tag[0] in "ELSU", tag[2:]


def to_spans(tags: Iterable[str]) -> list[tuple[int, int, str]]:
    """Return `(start, end, type)` for each span of IOB1, IOB2, BIOES, BMES or BILOU tags.

    An inner tag that continues no span opens one. A word with a missing label is in no span.

    >>> to_spans(["B-PER", "I-PER", "O", "S-LOC"])
    [(0, 2, 'PER'), (3, 4, 'LOC')]
    """
    spans: list[tuple[int, int, str]] = []
    open_until = -1
    for index, tag in enumerate(tags):
        if tag == "O" or tag == MISSING_LABEL:
            continue
        opens, closes, span_type = _parse_tag(tag)
        if index == open_until and not opens and span_type == spans[-1][2]:
            spans[-1] = (spans[-1][0], index + 1, span_type)
        else:
            spans.append((index, index + 1, span_type))
        open_until = -1 if closes else index + 1
    return spans


def from_spans(
    spans: Iterable[tuple[int, int, str]], length: int, scheme: str = "iob2"
) -> list[str]:
    """Return the tags that encode `spans`, whose ends are exclusive, over `length` words.

    >>> from_spans([(1, 3, "LOC")], 3)
    ['O', 'B-LOC', 'I-LOC']
    """
    if scheme not in SCHEMES:
        raise make_unknown_name_error("tag scheme", scheme, SCHEMES)
    first, inner, last, single = tuple(SCHEMES[scheme])
    tags = ["O"] * length
    previous_end, previous_type = 0, None
    for start, end, span_type in sorted(spans):
        if not previous_end <= start < end <= length:
            raise ZooError(f"The span {start}:{end} overlaps another or is not in {length} words")
        suffix = f"-{span_type}" if span_type else ""
        if end - start == 1:
            tags[start] = intern(single + suffix)
        else:
            tags[start:end] = [intern(inner + suffix)] * (end - start)
            tags[start], tags[end - 1] = intern(first + suffix), intern(last + suffix)
        if scheme == "iob1" and (start, span_type) == (previous_end, previous_type):
            tags[start] = "B" + suffix
        previous_end, previous_type = end, span_type
    return tags


def convert(tags: Sequence[str], scheme: str) -> list[str]:
    """Return the same spans in another scheme. Missing labels stay missing.

    >>> convert(["I-PER", "I-PER", "_", "O"], "bioes")
    ['B-PER', 'E-PER', '_', 'O']
    """
    converted = from_spans(to_spans(tags), len(tags), scheme)
    if MISSING_LABEL not in tags:
        return converted
    return [old if old == MISSING_LABEL else new for old, new in zip(tags, converted, strict=True)]
