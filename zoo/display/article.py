"""A format-independent document of headings, notes, tables and plots."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from zoo.display.page import encode_png
from zoo.display.tables import Table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Heading(str):
    """A section title. A plain string in an `Article` is a note."""


@dataclass(repr=False)
class Plot:
    """A matplotlib figure that Jupyter displays without pyplot."""

    figure: "Figure"
    description: str

    def __repr__(self) -> str:
        return f"<Plot: {self.description}>"

    def _repr_png_(self) -> bytes:
        return encode_png(self.figure, dpi=90)


Block = Heading | str | Table | Plot


@dataclass
class Article:
    """A titled sequence of blocks, for `zoo.display.renderers`. Its text is never markup."""

    title: str
    blocks: list[Block]
