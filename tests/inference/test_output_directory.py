"""Saving replaces only the zoo's own files, under a lock, and survives being killed."""

import errno
import json
import os
import shutil
import stat
from itertools import count
from pathlib import Path

import psutil
import pytest

from zoo.errors import ZooError
from zoo.inference.loading import resolve_model_directories
from zoo.inference.manifest import MANIFEST
from zoo.inference.output_directory import OutputDirectory, OutputLockedError

FORMAT_1 = Path(__file__).parents[1] / "formats/1"
OLD_MODEL = {"config.json": b"old", "words.onnx": b"old", "tokenizer/config.json": b"old"}
NEW_MODEL = {"config.json": b"new", "backbone/vocabulary.txt": b"new"}
USER_FILES = {
    "notes.md": b"mine",
    ".git/HEAD": b"mine",
    "exported.onnx": b"mine",
    "tokenizer/notes.md": b"mine",
    "2/train.conllu": b"mine",
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"


def write_files(directory, files):
    for name, content in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content)


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def save_model(out, files, **options):
    with (
        OutputDirectory(out, **options).acquire_lock() as output,
        output.write_atomically() as directory,
    ):
        write_files(directory, files)


def create_old_model(out, kind):
    if kind == "manifest":
        save_model(out, OLD_MODEL)
    else:
        shutil.copytree(FORMAT_1 / kind, out)


@pytest.mark.parametrize("kind", ["manifest", "models/joint", "models/gru", "pipeline"])
def test_overwrite_replaces_only_files_that_the_zoo_wrote(out, kind):
    create_old_model(out, kind)
    write_files(out, USER_FILES)
    with pytest.raises(ZooError, match=r"finished model.*--overwrite"):
        save_model(out, NEW_MODEL)
    save_model(out, NEW_MODEL, overwrite=True)
    assert read_files(out) == NEW_MODEL | USER_FILES
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize("name", ["vectors.h5", "backbone", "backbone/vocabulary.txt"])
def test_a_name_collision_keeps_the_users_file_and_both_models(out, name):
    create_old_model(out, "models/gru")  # It has no vectors.h5 of its own.
    write_files(out, {name: b"mine"})
    expected, new_model = read_files(out), NEW_MODEL | {"vectors.h5": b"new"}
    with pytest.raises(ZooError, match=f"{name}, which the zoo did not write.*model-2"):
        save_model(out, new_model, overwrite=True)
    assert read_files(out) == expected
    assert read_files(out.with_name("model-2")) == new_model


@pytest.mark.parametrize("files", [USER_FILES, {"config.json": b'{"model_type": "bert"}'}])
def test_a_directory_without_a_model_is_rejected(out, files):
    write_files(out, files)
    with pytest.raises(ZooError, match="is not a model directory"):
        save_model(out, NEW_MODEL, overwrite=True)
    assert read_files(out) == files


def test_a_manifest_cannot_claim_files_outside_its_directory(out, tmp_path):
    save_model(out, OLD_MODEL)
    write_files(tmp_path, {"other/file": b"mine"})
    (out / "link").symlink_to(tmp_path / "other")
    names = [*OLD_MODEL, "../other/file", "link/file", str(tmp_path / "other/file")]
    (out / MANIFEST).write_text(json.dumps({"files": names}))
    save_model(out, NEW_MODEL, overwrite=True)
    assert read_files(tmp_path / "other") == {"file": b"mine"}


def test_a_linked_directory_is_written_through_and_permissions_are_kept(out, tmp_path):
    save_model(out, OLD_MODEL)
    out.chmod(0o750)
    (out / "config.json").chmod(0o600)
    (tmp_path / "link").symlink_to(out)
    save_model(tmp_path / "link", NEW_MODEL, overwrite=True)
    assert (tmp_path / "link").is_symlink()
    assert read_files(out) == NEW_MODEL
    modes = [stat.S_IMODE(path.stat().st_mode) for path in (out, out / "config.json")]
    assert modes == [0o750, 0o600]


@pytest.mark.parametrize("name", ["model/config.json", "model.checkpoint.h5"])
def test_an_input_is_never_replaced(out, tmp_path, name):
    save_model(out, OLD_MODEL)
    write_files(tmp_path, {name: b"input"})
    with pytest.raises(ZooError, match="is also the input"):
        save_model(out, NEW_MODEL, overwrite=True, inputs=[tmp_path / name])
    assert (tmp_path / name).read_bytes() == b"input"


def test_a_checkpoint_needs_resume_and_is_deleted_by_the_save(out):
    output = OutputDirectory(out)
    output.checkpoint_path.touch()
    write_files(out, {"log.csv": b"from a callback"})
    with pytest.raises(ZooError, match="--resume"):
        save_model(out, NEW_MODEL)
    with output.acquire_lock(resume=True), output.write_atomically() as directory:
        write_files(directory, NEW_MODEL)
    assert set(read_files(out)) == {"log.csv", *NEW_MODEL}
    assert not output.checkpoint_path.exists()


def test_a_second_writer_is_rejected_while_the_lock_is_held(out):
    with OutputDirectory(out).acquire_lock():
        for _ in range(2):  # A rejected writer must not release the lock.
            with pytest.raises(OutputLockedError, match="Another run"):
                save_model(out, NEW_MODEL, overwrite=True)
    save_model(out, NEW_MODEL)
    assert read_files(out) == NEW_MODEL


@pytest.mark.parametrize("error", [PermissionError(errno.EACCES, "log.csv"), TimeoutError()])
def test_an_error_raised_under_the_lock_passes_unchanged(out, error):
    with pytest.raises(OSError) as raised, OutputDirectory(out).acquire_lock():
        raise error
    assert raised.value is error


def test_a_failed_write_names_the_directory_and_keeps_the_old_model(out):
    save_model(out, OLD_MODEL)
    with (
        pytest.raises(ZooError, match=r"Cannot save to .*model: No space"),
        OutputDirectory(out, overwrite=True).acquire_lock() as output,
        output.write_atomically() as directory,
    ):
        write_files(directory, NEW_MODEL)
        raise OSError(errno.ENOSPC, "No space left on device")
    assert read_files(out) == OLD_MODEL


def test_saving_succeeds_where_open_files_cannot_be_deleted(out, monkeypatch):
    def unlink_as_on_windows(path, unlink=os.unlink, **options):
        if str(path) in {file.path for file in psutil.Process().open_files()}:
            raise PermissionError(errno.EACCES, "The file is being used by another process")
        unlink(path, **options)

    monkeypatch.setattr(os, "unlink", unlink_as_on_windows)
    save_model(out, OLD_MODEL)
    save_model(out, NEW_MODEL, overwrite=True)
    assert read_files(out) == NEW_MODEL


@pytest.mark.parametrize("kind", ["manifest", "models/joint", "pipeline"])
def test_a_kill_at_any_step_leaves_a_complete_model(out, tmp_path, monkeypatch, kind):
    """A copy taken before each rename and deletion is the state that a kill would leave."""
    create_old_model(out, kind)
    old_model = read_files(out)
    write_files(out, USER_FILES)
    snapshots, numbers = [], count()

    def add_snapshots(function):
        def call(*arguments, **options):
            snapshots.append(shutil.copytree(out, tmp_path / f"snapshot-{next(numbers)}"))
            return function(*arguments, **options)

        return call

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink"):
            patch.setattr(os, name, add_snapshots(getattr(os, name)))
        save_model(out, NEW_MODEL, overwrite=True)

    assert len(snapshots) > len(old_model)
    for snapshot in snapshots:
        if not old_model.items() <= read_files(snapshot).items():
            [loaded_directory] = resolve_model_directories(snapshot)
            assert NEW_MODEL.items() <= read_files(loaded_directory).items()
        save_model(snapshot, OLD_MODEL, overwrite=True)
        assert read_files(snapshot) == OLD_MODEL | USER_FILES


def test_a_directory_emptied_except_for_its_manifest_is_available(out):
    save_model(out, {"config.json": b"old"})
    (out / "config.json").unlink()
    save_model(out, NEW_MODEL)
    assert read_files(out) == NEW_MODEL
