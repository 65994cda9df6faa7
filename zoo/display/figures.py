"""Helpers that all plots share. Figures are not registered with pyplot."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy import arange, ndarray

from zoo.display.fonts import escape_missing_characters, select_families
from zoo.display.text import escape_control_characters

_MAX_LABEL_LENGTH = 40


def create_figure(width: float, height: float) -> tuple[Figure, Axes]:
    """Return a figure of this size in inches, and its single axes."""
    figure = Figure(figsize=(width, height), layout="constrained")
    axes = figure.subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def format_label(text: str, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Truncate a user's `text`, and escape the characters that cannot be drawn."""
    truncated = text if len(text) <= max_length else text[:max_length] + "…"
    return escape_missing_characters(escape_control_characters(truncated))


def set_literal_text(texts: Iterable[Text]) -> None:
    """Disable mathtext in `texts`, and select fonts for their characters."""
    for text in texts:
        text.set(parse_math=False, fontfamily=select_families(text.get_text()))


def set_title(axes: Axes, title: str) -> None:
    label = format_label(title, max_length=len(title))
    set_literal_text([axes.set_title(label, loc="left", fontsize="medium")])


def add_legend(figure: Figure, axes: Axes, names: Iterable[str]) -> None:
    """Name the lines of `axes` in a legend to the right of the plot."""
    labels = list(map(format_label, names))
    legend = figure.legend(axes.lines, labels, loc="outside right upper", frameon=False, fontsize=8)
    set_literal_text(legend.get_texts())


def draw_heatmap(
    axes: Axes, values: ndarray, rows: list[str], columns: list[str], colors: str, norm: Normalize
) -> None:
    """Draw `values[row, column]` at `(column, row)`. Labels come from `format_label`."""
    # Unlike `imshow`, a mesh stays a vector graphic in a PDF.
    column_edges, row_edges = arange(len(columns) + 1) - 0.5, arange(len(rows) + 1) - 0.5
    axes.pcolormesh(column_edges, row_edges, values, cmap=colors, norm=norm)
    axes.invert_yaxis()
    axes.set_xticks(range(len(columns)), columns, rotation=90, size=8)
    axes.set_yticks(range(len(rows)), rows, size=8)
    set_literal_text([*axes.get_xticklabels(), *axes.get_yticklabels()])


def annotate_cell(axes: Axes, row: int, column: int, text: str, color: str) -> None:
    axes.text(column, row, text, color=color, size=7, ha="center", va="center", in_layout=False)
