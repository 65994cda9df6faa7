r"""Font fallback for users' text in plots and PDFs.

matplotlib bundles DejaVu Sans. Other characters come from any installed font, and a character
that no font has is drawn as its escape sequence, such as `\u5317`.
"""

import re
from contextlib import suppress
from functools import cache

from matplotlib.font_manager import FontEntry, findSystemFonts, fontManager
from matplotlib.ft2font import FT2Font

DEFAULT_FAMILY = "DejaVu Sans"

_ESCAPE_PATTERN = re.compile(r"\\u[0-9a-f]{4}|\\U00(?:0[0-9a-f]|10)[0-9a-f]{4}")
# These fonts map characters to placeholder boxes, or to color glyphs that have no outline.
_EXCLUDED_FAMILY_PATTERN = re.compile("Last ?Resort|Colou?r|Blank")
_REGULAR_WEIGHT = 400


def escape_missing_characters(text: str) -> str:
    """Replace each character that no installed font has with its escape sequence."""
    return "".join(
        character if _find_family(character) else character.encode("unicode_escape").decode()
        for character in text
    )


def restore_missing_characters(text: str) -> str:
    """Invert `escape_missing_characters`."""
    return _ESCAPE_PATTERN.sub(lambda match: chr(int(match[0][2:], 16)), text)


def select_families(text: str) -> list[str]:
    """Return the font families that cover `text`, in fallback order."""
    return list(dict.fromkeys([DEFAULT_FAMILY, *filter(None, map(_find_family, text))]))


@cache
def _find_family(character: str) -> str | None:
    if character.isascii():
        return DEFAULT_FAMILY
    fonts = _list_fonts()
    return next((font.name for font in fonts if ord(character) in _read_code_points(font)), None)


@cache
def _list_fonts() -> list[FontEntry]:
    """Return the regular face of each family: the default family first, then sans-serif ones."""
    # matplotlib's font cache lacks the fonts that were installed after it was built.
    for path in sorted(set(findSystemFonts()) - {font.fname for font in fontManager.ttflist}):
        with suppress(OSError, RuntimeError):
            fontManager.addfont(path)

    def get_priority(font: FontEntry) -> tuple[object, ...]:
        is_regular = (font.style, font.weight, font.stretch) == (
            "normal",
            _REGULAR_WEIGHT,
            "normal",
        )
        return font.name != DEFAULT_FAMILY, "Sans" not in font.name, font.name, not is_regular

    fonts: dict[str, FontEntry] = {}
    for font in sorted(fontManager.ttflist, key=get_priority):
        if not _EXCLUDED_FAMILY_PATTERN.search(font.name):
            fonts.setdefault(font.name, font)
    return list(fonts.values())


@cache
def _read_code_points(font: FontEntry) -> frozenset[int]:
    try:
        return frozenset(FT2Font(font.fname, face_index=font.index).get_charmap())
    except (OSError, RuntimeError):  # The font was uninstalled after matplotlib cached it.
        return frozenset()
