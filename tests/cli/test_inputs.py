"""No command writes over one of its inputs, or reads its own output."""

import shutil
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from zoo.cli.app import app

GOLD = (files("zoo_sample") / "dev.conllu").read_bytes()


@pytest.fixture(autouse=True)
def gold_files(working_directory):
    Path("data").mkdir()
    for name in ("gold.md", "data/gold.conllu", "new.checkpoint.h5"):
        Path(name).write_bytes(GOLD)
    Path("link.md").symlink_to("gold.md")


def read_all_files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "errors tagger gold.md --out gold.md",
        "errors tagger ./gold.md --out link.md",
        "errors tagger data --out data/errors.md",
        "compare tagger --split dev --errors tagger gold.md --out link.md",
        "chain tagger --out tagger --overwrite",
        "chain en-tokenizer tagger --out data/../tagger --overwrite",
        "train gru --train new.checkpoint.h5 --out new --overwrite",
        "train gru --corpus sample --vectors tagger/vectors.h5 --out tagger --overwrite",
    ],
)
def test_an_output_that_is_an_input_is_rejected(run_zoo, command):
    expected = read_all_files()
    assert "input" in run_zoo(*command.split(), exit_code=1).stderr
    assert read_all_files() == expected


def run_redirected(command, monkeypatch, stdout_path, mode):
    """Run a command as the shell does for `< gold.md >> stdout_path`; return its exit status."""
    with (
        Path(stdout_path).open(mode) as stdout,
        Path("gold.md").open() as stdin,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stdout", stdout)
        patch.setattr(sys, "stdin", stdin)
        patch.setattr("gc.set_threshold", lambda *_: None)
        return app(command.split(), standalone_mode=False) or 0


@pytest.mark.parametrize(
    ("command", "stdout_path"),
    [
        ("annotate tagger gold.md", "link.md"),
        ("annotate tagger", "gold.md"),
        ("annotate tagger data", "data/gold.conllu"),
        ("annotate tagger data --gazetteer gold.md", "gold.md"),
        ("annotate tagger data", "tagger/config.json"),
        ("convert gold.md", "gold.md"),
        ("evaluate tagger gold.md", "gold.md"),
        ("errors tagger gold.md", "gold.md"),
        ("compare tagger", "tagger/report.json"),
        ("train gru --train gold.md", "gold.md"),
    ],
)
def test_redirection_to_an_input_is_rejected(monkeypatch, capsys, command, stdout_path):
    expected = read_all_files()
    assert run_redirected(command, monkeypatch, stdout_path, "a") == 1
    assert "Standard output is redirected" in capsys.readouterr().err
    assert read_all_files() == expected


@pytest.mark.parametrize("command", ["annotate tagger data", "convert data"])
def test_redirection_into_an_input_directory_is_not_read(run_zoo, monkeypatch, command):
    shutil.copy("gold.md", "data/more.conllu")
    expected = run_zoo(*command.split()).stdout
    for _ in range(2):
        assert run_redirected(command, monkeypatch, "data/result.conllu", "w") == 0
        assert Path("data/result.conllu").read_text() == expected
