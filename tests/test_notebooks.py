"""Every notebook runs in quick mode, with its own assertions, and changes no file."""

import re
import shutil
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

from tests.backbone_fixtures import write_checkpoint

REPOSITORY = Path(__file__).parents[1]
NOTEBOOK_PATHS = sorted((REPOSITORY / "notebooks").glob("*.ipynb"))
parametrize_notebooks = pytest.mark.parametrize("path", NOTEBOOK_PATHS, ids=lambda path: path.stem)

SETUP_CELL = """
%reset -f
%cd -q {directory}
import zoo.models  # It configures TensorFlow, so it precedes Keras.
import keras

keras.config.set_max_epochs(2)
"""


@pytest.fixture(scope="module")
def kernel_manager():
    """One kernel for all notebooks, which imports TensorFlow once."""
    manager = AsyncKernelManager()
    run_sync(manager.start_kernel)()
    yield manager
    run_sync(manager.shutdown_kernel)()


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    directory = tmp_path_factory.mktemp("checkout")
    for name in "data", "experiments":
        shutil.copytree(REPOSITORY / name, directory / name)
    (directory / "notebooks").mkdir()
    return directory


@pytest.mark.slow
@parametrize_notebooks
def test_notebook_runs_without_writing_to_the_checkout(path, kernel_manager, checkout, tmp_path):
    notebook, original_files = nbformat.read(path, as_version=4), read_files(checkout)
    backbone = write_checkpoint(tmp_path / "backbone").as_posix()
    for cell in notebook.cells:
        source = cell.source.replace("QUICK = False", "QUICK = True")
        cell.source = re.sub(r"(?m)^BACKBONE = .*", f"BACKBONE = {backbone!r}", source)
    rendering_cells = [cell for cell in notebook.cells if list_rich_types(cell)]
    expected_types = list(map(list_rich_types, rendering_cells))
    setup_source = SETUP_CELL.format(directory=checkout / "notebooks")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(setup_source))
    client = NotebookClient(notebook, km=kernel_manager, timeout=600)
    client.execute()
    client.kc.stop_channels()

    assert list(map(list_rich_types, rendering_cells)) == expected_types
    assert read_files(checkout) == original_files


@parametrize_notebooks
def test_committed_notebook_is_a_complete_real_run(path):
    cells = nbformat.read(path, as_version=4).cells
    code_cells = [cell for cell in cells if cell.cell_type == "code"]
    code = "\n".join(cell.source for cell in code_cells)
    assert [cell.execution_count for cell in code_cells] == [*range(1, len(code_cells) + 1)]
    assert "QUICK = True" not in code
    assert "assert reloaded.predict(" in code and "plot_architecture(model)" in code
    for cell in cells:
        links = re.findall(r"\]\((?!\w+:)([^)#]+)", cell.source * (cell.cell_type == "markdown"))
        assert [link for link in links if not (path.parent / link).exists()] == []


def read_files(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def list_rich_types(cell):
    """Return the MIME types of the drawings and tables that the cell displays."""
    types = {name for output in cell.get("outputs", []) for name in output.get("data", {})}
    return sorted(types & {"text/html", "image/png"})
