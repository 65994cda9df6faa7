"""Runs commands in this process, on committed tiny models."""

import gc
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from zoo.cli.app import app

MODELS = Path(__file__).parents[1] / "formats/1/models"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """An empty working directory, but for the model `tagger`, which predicts UPOS."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(MODELS / "bilstm", "tagger")


@pytest.fixture
def run_zoo():
    """`run_zoo(*arguments)` asserts the exit status, and returns `stdout` and `stderr`."""

    def run(*arguments, input="", exit_code=0):
        thresholds = gc.get_threshold()
        result = CliRunner().invoke(app, list(map(str, arguments)), input, catch_exceptions=False)
        gc.set_threshold(*thresholds)
        assert result.exit_code == exit_code, result.stderr
        return result

    return run
