import re
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from zoo.errors import ZooError
from zoo.utils.imports import (
    TRAINING_PACKAGES,
    explain_missing_packages,
    import_optional,
    require_keras,
)


@pytest.mark.parametrize(
    ("extra", "command"), [("formats", 'pip install ".[formats]"'), (None, "pip install absent")]
)
def test_a_missing_module_names_the_installation_command(monkeypatch, extra, command):
    monkeypatch.setitem(sys.modules, "absent", None)
    with pytest.raises(ZooError, match="absent is required but is not installed") as error:
        import_optional("absent.submodule", extra)
    assert str(error.value).endswith(command)


def test_an_installed_module_that_fails_to_import_reports_the_cause(tmp_path, monkeypatch):
    (tmp_path / "installed.py").write_text("import absent_dependency")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ZooError, match=r"installed .* cannot be imported .*absent_dependency"):
        import_optional("installed")


def test_training_packages_match_the_requirements_file():
    text = (Path(__file__).parents[2] / "requirements/training.txt").read_text("utf-8")
    distributions = packages_distributions()
    names = {distributions[package][0].lower() for package in TRAINING_PACKAGES}
    assert names == set(re.findall(r"^[\w-]+", text, re.MULTILINE))


@pytest.mark.parametrize(
    ("module", "remedy"),
    [
        ("matplotlib.figure", "pip install ."),
        ("tensorflow", "KERAS_BACKEND=jax)"),
        ("jax", "pip install jax"),
    ],
)
def test_a_missing_training_package_names_the_remedy(module, remedy):
    with pytest.raises(ZooError) as error, explain_missing_packages():
        raise ModuleNotFoundError(name=module)
    assert str(error.value).endswith(remedy)


def test_other_import_errors_propagate():
    with pytest.raises(ModuleNotFoundError), explain_missing_packages():
        import zoo.absent  # noqa: F401


def test_require_keras_does_not_require_tensorflow(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    assert require_keras(abs)(-1) == 1
    monkeypatch.setitem(sys.modules, "keras", None)
    with pytest.raises(ZooError, match="keras is required"):
        require_keras(abs)(-1)
