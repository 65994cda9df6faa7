"""Sentences as tables in a terminal."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from zoo.corpora import Sentence
from zoo.corpora.formats.cells import check_shape
from zoo.display.sentences import build_word_table
from zoo.display.text import count_cells, escape_control_characters

_TEXT_STYLE, _HEADER_STYLE = Style(bold=True), Style(dim=True)


def print_sentences(sentences: Iterable[Sentence], console: Console) -> None:
    """Print each sentence's text and a row for each of its words, one sentence at a time.

    Args:
        sentences: Sentences with any columns.
        console: The Rich console to print to.

    Raises:
        ZooError: A column's length differs from its sentence's.

    >>> print_sentences([Sentence(["Hi"], upos=["INTJ"])], Console(color_system=None))
    Hi
    id  tokens  upos
     1  Hi      INTJ
    <BLANKLINE>
    """
    for sentence in sentences:
        # Rich's own tables measure every cell, which is far slower than prediction.
        header, *rows = [line.rstrip(" ") for line in _format_lines(sentence, console.width)]
        segments = [
            Segment(escape_control_characters(sentence.text), _TEXT_STYLE),
            Segment.line(),
            Segment(header, _HEADER_STYLE),
            Segment("\n".join(["", *rows, "\n"])),
        ]
        console.print(Segments(segments), crop=False)


def _format_lines(sentence: Sentence, screen_width: int) -> Iterator[str]:
    """`feats` is the widest column, so it comes last and wraps at `screen_width`."""
    if sentence.tokens:
        check_shape(sentence)
    lines = build_word_table(sentence, excluded_column="feats").format_lines()
    if not sentence.feats:
        yield from lines
        return
    indent = count_cells(lines[0]) + 2
    for line, feats in zip(lines, ["feats", *sentence.feats], strict=True):
        yield f"{line}  {_wrap_features(feats, indent, screen_width)}"


@lru_cache(maxsize=4096)
def _wrap_features(feats: str, indent: int, screen_width: int) -> str:
    first, *others = escape_control_characters(feats).split("|")
    lines = [first]
    for feature in others:
        if indent + count_cells(f"{lines[-1]}|{feature}") <= screen_width:
            lines[-1] += f"|{feature}"
        else:
            lines.append(feature)
    return ("\n" + " " * indent).join(lines)
