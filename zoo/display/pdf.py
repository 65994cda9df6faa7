"""Rendering an article as A4 pages with ReportLab's Platypus."""

from collections.abc import Iterator, Sequence
from io import BytesIO

from matplotlib.figure import Figure
from matplotlib.text import Text
from pypdf import PdfReader, PdfWriter, Transformation
from reportlab import platypus
from reportlab.lib.pagesizes import A4

from zoo.display.article import Article, Block, Heading, Plot
from zoo.display.fonts import escape_missing_characters, restore_missing_characters
from zoo.display.pdf_text import (
    TextLine,
    TextStyle,
    draw_text_layer,
    is_plain_text,
    measure_text,
    wrap_text,
)
from zoo.display.tables import Table
from zoo.display.text import escape_control_characters

# Lengths are in points.
_MARGIN, _FRAME_PADDING, _BLOCK_SPACING, _CELL_PADDING = 34, 6, 10, 3
_FRAME_WIDTH, _FRAME_HEIGHT = (length - 2 * (_MARGIN + _FRAME_PADDING) for length in A4)
_HEADING_STYLE, _CAPTION_STYLE = TextStyle(12, is_bold=True), TextStyle(9, is_bold=True)
_NOTE_STYLE = TextStyle(8, gray=0.25)
_TABLE_FONT_SIZES = (8, 7.5, 7, 6.5, 6)
_MAX_PLOT_SCALE = 0.8
_MISSING_FONT_NOTE = (
    "Characters that no installed font has are drawn as their code points, and can still be "
    "searched and copied. To draw them, install a font for their script, such as Noto."
)


def render_pdf(article: Article) -> bytes:
    """Return the contents of a PDF file with searchable text and vector plots."""
    story = [flowable for block in article.blocks for flowable in _create_flowables(block)]
    if any(map(_has_missing_characters, article.blocks)):
        story += _create_flowables(_MISSING_FONT_NOTE)
    plots = [flowable for flowable in story if isinstance(flowable, _PlotPlaceholder)]

    stream = BytesIO()
    margins = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
    template = platypus.SimpleDocTemplate(stream, pagesize=A4, invariant=True, **margins)
    template.build(story[:-1])  # A final spacer could start an empty page.

    writer = PdfWriter(clone_from=stream)
    for plot in plots:
        plot.merge_into(writer)
    for page in writer.pages:
        page.compress_content_streams()
    writer.metadata = {"/Title": escape_control_characters(article.title)}
    writer.write(output := BytesIO())
    return output.getvalue()


class _PlotPlaceholder(platypus.Flowable):
    """Reserves space for a figure, whose own PDF page is merged in after the layout."""

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        width, height = figure.get_size_inches() * 72
        self.scale = min(_MAX_PLOT_SCALE, _FRAME_WIDTH / width, _FRAME_HEIGHT / height)
        self.width, self.height = width * self.scale, height * self.scale

    def draw(self) -> None:
        self.page_index = self.canv.getPageNumber() - 1
        self.origin = self.canv.absolutePosition(0, 0)
        # Labels in other scripts are shaped or escaped in the figure, so they need a text layer.
        labels = (restore_missing_characters(each.get_text()) for each in self.figure.findobj(Text))
        if labels_to_add := [each for each in labels if not is_plain_text(each, _NOTE_STYLE)]:
            text = escape_control_characters(" ".join(labels_to_add))
            draw_text_layer(self.canv, text, _NOTE_STYLE.size, self.width)

    def merge_into(self, writer: PdfWriter) -> None:
        self.figure.savefig(stream := BytesIO(), format="pdf", transparent=True)
        transformation = Transformation().scale(self.scale).translate(*self.origin)
        page = writer.pages[self.page_index]
        page.merge_transformed_page(PdfReader(stream).pages[0], transformation)


def _create_flowables(block: Block) -> Iterator[platypus.Flowable]:
    match block:
        case Heading():
            yield platypus.CondPageBreak(10 * _HEADING_STYLE.size)
            yield from _wrap_paragraph(block, _HEADING_STYLE)
        case str():
            yield from _wrap_paragraph(block, _NOTE_STYLE)
        case Table():
            yield platypus.CondPageBreak(7 * _CAPTION_STYLE.size)
            yield from _wrap_paragraph(block.title, _CAPTION_STYLE) if block.title else ()
            yield _create_table(block)
        case Plot():
            yield _PlotPlaceholder(block.figure)
    yield platypus.Spacer(0, _BLOCK_SPACING)


def _wrap_paragraph(text: str, style: TextStyle) -> list[TextLine]:
    return wrap_text(escape_control_characters(text), style, _FRAME_WIDTH)


def _create_table(table: Table) -> platypus.Table:
    """Fit `table` to the page: reduce the font size first, then wrap the widest columns."""
    columns = table.format_columns()
    available_width = _FRAME_WIDTH - 2 * _CELL_PADDING * len(columns)
    for size in _TABLE_FONT_SIZES:
        styled_columns = [
            [(text, TextStyle(size, row == 0, 0, is_right)) for row, text in enumerate(texts)]
            for texts, is_right in columns
        ]
        widths = [max(measure_text(*cell) for cell in cells) for cells in styled_columns]
        if sum(widths) <= available_width:
            break
    widths = _limit_widths(widths, available_width)
    wrapped_columns = [
        [wrap_text(text, style, width) for text, style in cells]
        for cells, width in zip(styled_columns, widths, strict=True)
    ]
    commands = [
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("LINEBELOW", (0, 0), (-1, 0), 0.5, "black"),
        ("LINEBELOW", (0, 1), (-1, -1), 0.25, "lightgrey"),
        *((f"{side}PADDING", (0, 0), (-1, -1), _CELL_PADDING) for side in ("LEFT", "RIGHT")),
        *((f"{side}PADDING", (0, 0), (-1, -1), 1) for side in ("TOP", "BOTTOM")),
        *(
            ("ALIGN", (index, 0), (index, -1), "RIGHT")
            for index, column in enumerate(columns)
            if column.is_right_aligned
        ),
    ]
    return platypus.Table(
        [list(row) for row in zip(*wrapped_columns, strict=True)],
        colWidths=[width + 2 * _CELL_PADDING for width in widths],
        style=commands,
        repeatRows=1,
        splitInRow=1,
        hAlign="LEFT",
    )


def _limit_widths(widths: Sequence[float], total_width: float) -> list[float]:
    """Cap `widths` at the largest limit that keeps their sum within `total_width`."""
    for index, width in enumerate(sorted(widths)):
        limit = total_width / (len(widths) - index)
        if width > limit:
            break
        total_width -= width
    return [min(width, limit) for width in widths]


def _has_missing_characters(block: Block) -> bool:
    text = escape_control_characters(block if isinstance(block, str) else repr(block))
    return escape_missing_characters(text) != text
