"""Escaping and measuring users' text for terminals and HTML."""

import html
import re

from rich.cells import cell_len

# Control characters, line separators, bidirectional overrides and lone surrogates.
_UNSAFE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    r"""Replace each character that would control the display with its Python escape sequence.

    >>> print(escape_control_characters("\x1b[2J"))
    \x1b[2J
    """
    if text.isprintable():
        return text
    return _UNSAFE_PATTERN.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape_control_characters_in_cells(text: str) -> str:
    """Like `escape_control_characters`, but keep tabs and newlines."""
    return re.sub("[^\t\n]+", lambda cell: escape_control_characters(cell[0]), text)


def escape_html(text: str) -> str:
    """Escape `text` for an HTML element or a quoted attribute."""
    return html.escape(escape_control_characters(text))


def count_cells(text: str) -> int:
    """Return the width of printable `text` in terminal cells. A wide character takes two."""
    return len(text) if text.isascii() else cell_len(text)
