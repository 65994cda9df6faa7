"""Lines of PDF text in any script.

ReportLab draws one font at a time, with no shaping or bidirectional reordering. A line that needs
them is drawn as glyph outlines that matplotlib has shaped, under an invisible layer of the real
characters for search, selection and extraction.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import regex
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.textpath import text_to_path
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import FILL_NON_ZERO, Canvas
from reportlab.platypus import Flowable

from zoo.display.fonts import escape_missing_characters, select_families

_FONT_DIRECTORY = Path(matplotlib.get_data_path(), "fonts", "ttf")
_LINE_SPACING = 1.4
_INVISIBLE_RENDER_MODE = 3
# The blocks of Latin, Greek, Cyrillic, punctuation and symbols, which need no shaping.
_UNSHAPED_PATTERN = regex.compile("[\x20-\u058f\u1d00-\u2bff]*")
_RIGHT_TO_LEFT = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]"
_RIGHT_TO_LEFT_RUN_PATTERN = regex.compile(
    rf"{_RIGHT_TO_LEFT}(?:[\p{{M}}\p{{P}}\p{{Cf}} ]*{_RIGHT_TO_LEFT})*\p{{M}}*"
)


class TextStyle(NamedTuple):
    size: float  # In points.
    is_bold: bool = False
    gray: float = 0.0
    is_right_aligned: bool = False


class TextLine(Flowable):
    """One line of literal text."""

    def __init__(self, text: str, style: TextStyle) -> None:
        super().__init__()
        self.text, self.style = text, style
        self.width, self.height = measure_text(text, style), style.size * _LINE_SPACING
        self.hAlign = "RIGHT" if style.is_right_aligned else "LEFT"

    def draw(self) -> None:
        canvas, style = self.canv, self.style
        canvas.translate(0, 0.4 * style.size)
        canvas.setFillGray(style.gray)
        if is_plain_text(self.text, style):
            canvas.setFont(_load_font(style.is_bold).fontName, style.size)
            canvas.drawString(0, 0, self.text)
        else:
            draw_text_layer(canvas, self.text, style.size, self.width)
            _draw_outlines(canvas, self.text, style.size)


def is_plain_text(text: str, style: TextStyle) -> bool:
    """Return whether ReportLab can draw `text` itself."""
    glyphs = _load_font(style.is_bold).face.charToGlyph
    return bool(_UNSHAPED_PATTERN.fullmatch(text)) and all(ord(each) in glyphs for each in text)


@lru_cache(maxsize=4096)
def measure_text(text: str, style: TextStyle) -> float:
    """Return the width of `text` in points."""
    if is_plain_text(text, style):
        return _load_font(style.is_bold).stringWidth(text, style.size)
    drawable = escape_missing_characters(text)
    font = FontProperties(family=select_families(drawable), size=style.size)
    return text_to_path.get_text_width_height_descent(drawable, font, ismath=False)[0]


def wrap_text(text: str, style: TextStyle, max_width: float) -> list[TextLine]:
    """Break `text` into lines at spaces, and inside a word only if it is wider than a line."""
    if measure_text(text, style) <= max_width:
        return [TextLine(text, style)]
    lines, line_width = [""], 0.0
    for piece in _split_text(text, style, max_width):
        width = measure_text(piece, style)
        if line_width + width > max_width and lines[-1] and piece != " ":
            lines.append("")
            line_width = 0.0
        lines[-1] += piece
        line_width += width
    return [TextLine(line.rstrip(" "), style) for line in lines]


def draw_text_layer(canvas: Canvas, text: str, size: float, width: float) -> None:
    """Write `text` invisibly at the origin, stretched to `width`."""
    font = _load_text_layer_font()
    font.add_characters(text)
    # PDF readers expect right-to-left runs in visual order.
    visual_text = _RIGHT_TO_LEFT_RUN_PATTERN.sub(lambda run: run[0][::-1], text)
    layer = canvas.beginText()
    layer.setFont(font.fontName, size)
    layer.setTextRenderMode(_INVISIBLE_RENDER_MODE)
    layer.setHorizScale(100 * max(width, 1) / max(font.stringWidth(text, size), 1))
    layer.textOut(visual_text)
    canvas.saveState()
    canvas.drawText(layer)
    canvas.restoreState()


class _TextLayerFont(TTFont):
    """A font that encodes any character, since its glyphs are never visible."""

    def add_characters(self, text: str) -> None:
        glyphs = self.face.charToGlyph
        for character in text:
            glyphs.setdefault(ord(character), glyphs[ord(" ")])

    def addObjects(self, doc: Any) -> None:
        # ReportLab writes these integers to the ToUnicode map, which requires UTF-16.
        for subset in self.state[doc].subsets:
            subset[:] = [int.from_bytes(chr(code).encode("utf-16-be")) for code in subset]
        super().addObjects(doc)


@cache
def _load_font(is_bold: bool) -> TTFont:
    name = "DejaVuSans-Bold" if is_bold else "DejaVuSans"
    registerFont(font := TTFont(f"zoo-{name}", _FONT_DIRECTORY / f"{name}.ttf"))
    return font


@cache
def _load_text_layer_font() -> _TextLayerFont:
    # ReportLab registers one font for each face, so this one needs a file of its own.
    registerFont(font := _TextLayerFont("zoo-text-layer", _FONT_DIRECTORY / "DejaVuSansMono.ttf"))
    return font


def _split_text(text: str, style: TextStyle, max_width: float) -> Iterator[str]:
    """Yield spaces and words, and the grapheme clusters of a word wider than `max_width`."""
    for word in regex.findall(" |[^ ]+", text):
        yield from [word] if measure_text(word, style) <= max_width else regex.findall(r"\X", word)


def _draw_outlines(canvas: Canvas, text: str, size: float) -> None:
    drawable = escape_missing_characters(text)
    font = FontProperties(family=select_families(drawable))
    vertices, codes = text_to_path.get_text_path(font, drawable, ismath=False)
    if not len(vertices):
        return
    path = canvas.beginPath()
    segments: Iterator[Any] = Outline(vertices, codes).iter_bezier()
    for curve, code in segments:
        points = curve.control_points
        if code == Outline.MOVETO:
            path.moveTo(*points[0])
        elif code == Outline.CURVE3:  # PDF has only cubic curves.
            start, control, end = points
            path.curveTo(*(start + 2 * control) / 3, *(end + 2 * control) / 3, *end)
        elif code == Outline.CURVE4:
            path.curveTo(*points[1:].flat)
        else:
            path.lineTo(*points[-1])
    canvas.scale(size / text_to_path.FONT_SCALE, size / text_to_path.FONT_SCALE)
    canvas.drawPath(path, stroke=0, fill=1, fillMode=FILL_NON_ZERO)
