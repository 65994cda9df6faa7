from io import StringIO
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len
from rich.console import Console

from zoo.display.page import render_page
from zoo.display.tables import Table
from zoo.display.text import escape_control_characters

MARKUP = "[red]<b>&:smile:"


def print_to_string(table, width=100):
    console = Console(file=StringIO(), width=width)
    console.print(table)
    return console.file.getvalue()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\x1b[2J", r"\x1b[2J"),
        ("a\tb\r\n", r"a\tb\r\n"),
        ("\x9b\x7f", r"\x9b\x7f"),
        ("\u202etxt\u2028", r"\u202etxt\u2028"),
        ("\udc80", r"\udc80"),
        ("👩\u200d🔬 10\xa0km می\u200cروم", "👩\u200d🔬 10\xa0km می\u200cروم"),
    ],
)
def test_only_control_characters_are_escaped(text, expected):
    assert escape_control_characters(text) == expected


def test_plain_text_aligns_numbers_and_formats_them():
    table = Table(["Label", "F1", "N"], [["NOUN", 96.456, 12000], ["X", None, 3]], "Tags")
    assert str(table).split("\n") == [
        "Tags",
        "Label     F1       N",
        "NOUN   96.46  12,000",
        "X                  3",
    ]


def test_wide_characters_keep_columns_aligned():
    lines = Table(["word", "n"], [["日本語", 1], ["e\u0301", 22]]).format_lines()
    assert set(map(cell_len, lines)) == {10}


@pytest.mark.parametrize("render", [str, print_to_string])
def test_markup_is_literal_in_terminal(render):
    output = render(Table([MARKUP], [[MARKUP], ["\x1b[2J"]], MARKUP))
    assert output.count(MARKUP) == 3
    assert "\x1b" not in output


def test_narrow_terminal_wraps_without_truncation():
    assert print_to_string(Table(["word"], [["x" * 50]]), width=20).count("x") == 50


def test_markup_is_escaped_in_html():
    element = ElementTree.fromstring(Table([MARKUP], [[MARKUP]], MARKUP).to_html())
    assert list(element.itertext()) == [MARKUP] * 3
    assert "<b>" not in render_page("", MARKUP)
