from pathlib import Path

from zoo.architectures import ARCHITECTURES
from zoo.display.options_page import render_options_page


def test_committed_options_page_is_up_to_date():
    page = (Path(__file__).parents[2] / "docs/options.md").read_text("utf-8")
    assert page == render_options_page(), "Run python -m zoo.display.options_page"


def test_types_with_the_same_options_share_one_table():
    sections = render_options_page().split("\n## ")
    [section] = [text for text in sections if "`gru`" in text.partition("\n")[0]]
    assert "`bilstm`" in section.partition("\n")[0]
    assert section.count("| Option |") == 1
    gru_units, lstm_units = (ARCHITECTURES[name].resolve({}).units for name in ("gru", "lstm"))
    assert f"| `units` | `{gru_units}` |" in section
    assert f"In `lstm`: `units={lstm_units}`" in section
