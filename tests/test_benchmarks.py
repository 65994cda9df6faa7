import ast
import json
from pathlib import Path

import pytest

from benchmarks import page
from benchmarks.__main__ import SECTIONS


@pytest.mark.parametrize("name", SECTIONS)
def test_section_function_exists(name):
    """The modules are parsed, since importing them requires the `peers` extra."""
    module, function = SECTIONS[name][0].split(":")
    tree = ast.parse(Path(page.__file__).with_name(f"{module}.py").read_text("utf-8"))
    assert function in [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]


def test_committed_page_is_up_to_date():
    results = json.loads(page.RESULTS_PATH.read_text("utf-8"))
    text = (page.DOCS_DIRECTORY / "benchmarks.md").read_text("utf-8")
    assert text.partition(page.MARKER)[2] == page.render_sections(results)
