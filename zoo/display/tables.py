"""One table type, rendered as HTML, by Rich or as plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from zoo.display.page import render_fragment
from zoo.display.text import count_cells, escape_control_characters, escape_html

if TYPE_CHECKING:
    import rich.table

Cell = str | int | float | None


class FormattedColumn(NamedTuple):
    texts: list[str]  # The header, then the cells.
    is_right_aligned: bool


@dataclass(repr=False)
class Table:
    """A table that `print`, Rich and Jupyter display. Cells are text, never markup.

    Args:
        headers: The column names.
        rows: The cells. A float gets two decimals, and `None` is blank.
        title: The caption.
        right_aligned: The headers of text columns to align right, as numeric columns are.

    >>> Table(["Label", "F1"], [["NOUN", 96.5]], title="Tags")
    Tags
    Label     F1
    NOUN   96.50
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    title: str = ""
    right_aligned: Sequence[str] = ()

    def __repr__(self) -> str:
        lines = [line.rstrip(" ") for line in self.format_lines()]
        return "\n".join([escape_control_characters(self.title), *lines] if self.title else lines)

    def __rich__(self) -> "rich.table.Table":
        import rich.box
        import rich.table
        from rich.text import Text

        title = Text(escape_control_characters(self.title), "bold") if self.title else None
        table = rich.table.Table(
            title=title, title_justify="left", box=rich.box.SIMPLE_HEAD, show_edge=False
        )
        columns = self.format_columns()
        for texts, is_right_aligned in columns:
            justify: rich.console.JustifyMethod = "right" if is_right_aligned else "left"
            table.add_column(Text(texts[0]), justify=justify, overflow="fold")
        for cells in zip(*(texts[1:] for texts, _ in columns), strict=True):
            table.add_row(*map(Text, cells))
        return table

    def _repr_html_(self) -> str:
        return render_fragment(self.to_html())

    def to_html(self) -> str:
        """Return the element alone, for `render_page` or `render_fragment`."""
        columns = []
        for (header, *texts), is_right_aligned in self.format_columns():
            attribute = ' class="number"' if is_right_aligned else ""
            cells = [f"<td{attribute}>{escape_html(text)}</td>" for text in texts]
            columns.append([f"<th{attribute}>{escape_html(header)}</th>", *cells])
        head, *body = [f"<tr>{''.join(cells)}</tr>" for cells in zip(*columns, strict=True)]
        caption = f"<caption>{escape_html(self.title)}</caption>" if self.title else ""
        table = f"<table>{caption}<thead>{head}</thead><tbody>{''.join(body)}</tbody></table>"
        return f'<div class="scroll">{table}</div>'

    def format_lines(self) -> list[str]:
        """Return the headers and each row as plain text, all padded to one width."""
        return list(map("  ".join, zip(*map(_pad_column, self.format_columns()), strict=True)))

    def format_columns(self) -> list[FormattedColumn]:
        return [
            FormattedColumn(
                list(map(_format_cell, (header, *cells))),
                header in self.right_aligned or not any(isinstance(cell, str) for cell in cells),
            )
            for header, *cells in zip(self.headers, *self.rows, strict=True)
        ]


def _format_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return escape_control_characters(cell)
    if cell is None:
        return ""
    return f"{cell:,.2f}" if isinstance(cell, float) else f"{cell:,}"


def _pad_column(column: FormattedColumn) -> list[str]:
    pad = str.rjust if column.is_right_aligned else str.ljust
    widths = list(map(count_cells, column.texts))
    max_width = max(widths)
    pairs = zip(column.texts, widths, strict=True)
    return [pad(text, len(text) + max_width - width) for text, width in pairs]
