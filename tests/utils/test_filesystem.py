import os
import stat
from pathlib import Path

import pytest

from zoo.errors import ZooError
from zoo.utils.filesystem import check_not_input, write_atomically


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("file").write_text("old")


def write_text(destination, text):
    with write_atomically(Path(destination)) as path:
        path.write_text(text)


@pytest.mark.parametrize(
    "output", ["file", "./file", "~/file", "sub/../file", "symlink", "hardlink", "linked/file"]
)
def test_an_input_is_rejected_as_output_by_any_path(output, tmp_path):
    Path("sub").mkdir()
    Path("symlink").symlink_to("file")
    Path("hardlink").hardlink_to("file")
    Path("linked").symlink_to(".")
    with pytest.raises(ZooError, match="is also the input"):
        check_not_input(output, ["missing", tmp_path / "file"])


def test_only_the_same_stored_file_is_rejected():
    Path("copy").write_text("old")
    for output in ("copy", "missing", os.devnull):
        assert check_not_input(output, ["file", "missing", ".", os.devnull]) is None


def test_a_failed_write_keeps_the_old_file_and_leaves_no_temporary_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), write_atomically(Path("file")) as path:
        path.write_text("partial")
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}


@pytest.mark.parametrize("target", ["file", "new/file"])
def test_a_symbolic_link_is_written_through(target):
    Path("link").symlink_to(target)
    write_text("link", "new")
    assert Path("link").is_symlink()
    assert Path(target).read_text() == "new"


def test_a_pipe_is_written_through():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_text("pipe", "new")
        assert reader.read() == "new"
    assert Path("pipe").is_fifo()


def test_a_descriptor_path_writes_to_the_open_file():
    with Path("file").open() as file:
        write_text(f"/dev/fd/{file.fileno()}", "new")
        assert file.read() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_replaced_file_keeps_its_permissions(mode):
    Path("file").chmod(mode)
    write_text("file", "new")
    assert stat.S_IMODE(Path("file").stat().st_mode) == mode


def test_a_new_file_gets_default_permissions(monkeypatch):
    """On Windows, `mkdir` with mode 0o700, as in `mkdtemp`, sets an ACL that files inherit."""
    modes, mkdir = [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, mode: (modes.append(mode), mkdir(path, mode)))
    write_text("new", "new")
    assert modes == [0o777]
    assert Path("new").stat().st_mode == Path("file").stat().st_mode


def test_a_name_of_maximum_length_is_written():
    write_text("n" * 255, "new")
    assert Path("n" * 255).read_text() == "new"


@pytest.mark.parametrize(("destination", "culprit"), [("file/new", "file"), ("sub", "sub")])
def test_an_error_names_the_users_path(destination, culprit):
    Path("sub").mkdir()
    with pytest.raises(OSError, match=f"{culprit}'$"):
        write_text(destination, "new")
