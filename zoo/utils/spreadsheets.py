"""Keeping text as text when a spreadsheet opens a CSV file."""

import re

_FORMULA_START = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def escape_csv_formula(cell: object) -> object:
    """Prefix an apostrophe to text that a spreadsheet would evaluate as a formula.

    >>> escape_csv_formula("=1+1"), escape_csv_formula("-5")
    ("'=1+1", '-5')
    """
    if not isinstance(cell, str) or _NEGATIVE_NUMBER.fullmatch(cell):
        return cell
    return f"'{cell}" if _FORMULA_START.match(cell) else cell
