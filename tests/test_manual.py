"""The manual's examples run, its links resolve, and its generated parts are current.

A page's `python` and `sh` blocks run in order, in this process, in a copy of the repository's data.
A block after the line `<!-- not run: REASON -->` is only parsed, and so is a shell block that
calls another program than `zoo`.
"""

import ast
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from benchmarks import readme
from scripts import make_api_reference
from zoo.cli.app import app

REPOSITORY = Path(__file__).parents[1]
PAGE_PATHS = sorted(
    path
    for pattern in ("*.md", "docs/**/*.md", "data/**/*.md", "weights/en*/*.md", "weights/*.md")
    for path in REPOSITORY.glob(pattern)
)
BLOCK_PATTERN = re.compile(
    r"^(?P<marker><!-- not run: .+ -->\n+)?```(?P<language>python|sh|bash)\n(?P<code>(?s:.*?))^```",
    re.MULTILINE,
)


def get_page_name(path):
    return path.relative_to(REPOSITORY).as_posix()


def find_blocks(path):
    return list(BLOCK_PATTERN.finditer(path.read_text("utf-8")))


def split_commands(code):
    commands = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
    return list(filter(None, commands))


def split_redirection(arguments):
    """Return the arguments before `> FILE`, and that file or `None`."""
    return (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, None)


def is_runnable(block):
    return not block["marker"] and (
        block["language"] == "python"
        or all(command[0] == "zoo" for command in split_commands(block["code"]))
    )


def run_command(arguments):
    arguments, output_path = split_redirection(arguments)
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, f"zoo {shlex.join(arguments)}: {result.stderr}"
    if output_path:
        Path(output_path).write_text(result.stdout, "utf-8")


def read_prose(path):
    return re.sub(r"(?ms)^```.*?^```", "", path.read_text("utf-8"))


def list_anchors(path):
    """Return the anchors that GitHub gives the headings."""
    headings = re.findall(r"(?m)^#+ (.+)", read_prose(path))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.fixture
def single_epoch():
    import keras

    keras.config.set_max_epochs(1)
    yield
    keras.config.set_max_epochs(None)


@pytest.mark.slow
@pytest.mark.usefixtures("restore_registry", "single_epoch")
@pytest.mark.filterwarnings("ignore:Limiting epochs")
@pytest.mark.parametrize(
    "path",
    [path for path in PAGE_PATHS if any(map(is_runnable, find_blocks(path)))],
    ids=get_page_name,
)
def test_examples_run(path, tmp_path, monkeypatch):
    for name in "data", "experiments":
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ZOO_DATA", raising=False)
    namespace = {"__name__": "__main__"}
    for block in filter(is_runnable, find_blocks(path)):
        if block["language"] == "python":
            # The padding gives a traceback the line numbers of the page.
            padding = "\n" * block.string.count("\n", 0, block.start("code"))
            exec(compile(padding + block["code"], path, "exec"), namespace)
        else:
            for command in split_commands(block["code"]):
                run_command(command[1:])


def test_examples_parse():
    commands = get_command(app).commands
    for block in (block for path in PAGE_PATHS for block in find_blocks(path)):
        if block["language"] == "python":
            ast.parse(block["code"])
            continue
        for program, *arguments in split_commands(block["code"]):
            if program == "zoo":
                name, *arguments = split_redirection(arguments)[0]
                commands[name].make_context(name, arguments)


def test_relative_links_resolve():
    broken_links = []
    for path in PAGE_PATHS:
        for link in re.findall(r'(?:\]\(|src=")(?!\w+:)([^)"\s]+)', read_prose(path)):
            name, _, anchor = link.partition("#")
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in list_anchors(target)):
                broken_links.append(f"{get_page_name(path)}: {link}")
    assert broken_links == []


def test_index_links_every_page():
    directory = REPOSITORY / "docs"
    links = re.findall(r"\]\(([^)#]+)", read_prose(directory / "README.md"))
    names = {path.relative_to(directory).as_posix() for path in directory.rglob("*.md")}
    assert names.difference(links) == {"README.md"}


def test_api_reference_is_up_to_date():
    page = make_api_reference.PAGE_PATH.read_text("utf-8")
    is_current = page == make_api_reference.render_api_reference()
    assert is_current, "Run python scripts/make_api_reference.py"


def test_readme_comparison_is_up_to_date():
    text = readme.README_PATH.read_text("utf-8")
    assert text == readme.replace_comparison(text), "Run python -m benchmarks.readme"
