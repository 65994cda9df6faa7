"""Expands a command's paths into input files, without the command's own outputs."""

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from zoo.corpora.formats.discovery import find_data_files
from zoo.errors import ZooError
from zoo.inference.result_record import ResultRecord
from zoo.utils.filesystem import check_not_redirected, get_file_identity, get_stream_identity


class InputFile(NamedTuple):
    """`path` may be `"-"`. `relative_path` starts below the directory that the user named."""

    path: str
    relative_path: Path


@dataclass
class InputFiles:
    """`skipped` are the visible files in input directories that are not data, such as a README."""

    files: list[InputFile] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)


def find_input_files(
    paths: Iterable[str],
    output_directory: Path | None = None,
    on_error: Callable[[ZooError], None] | None = None,
) -> InputFiles:
    """List the files that `paths` name, searching directories.

    Args:
        paths: Files, directories, or `"-"` for standard input.
        output_directory: Where the command writes results. If it is inside an input directory,
            nothing in it is an input.
        on_error: Receives the error for a directory without data files. By default it is raised.

    Raises:
        ZooError: If the shell has redirected standard output to an input.
    """
    inputs = InputFiles()
    for path in paths:
        if path == "-" or not Path(path).expanduser().is_dir():
            inputs.files.append(InputFile(path, Path(Path(path).name)))
            continue
        try:
            _add_directory(inputs, Path(path).expanduser(), output_directory)
        except ZooError as error:
            if on_error is None:
                raise
            on_error(error)
    check_not_redirected(file.path for file in inputs.files)
    return inputs


def exclude_results(files: list[InputFile], output_directory: Path | None) -> list[InputFile]:
    """Drop the results of an earlier run over the same inputs.

    Other results stay, since one model's output may be another's input.
    """
    input_paths = {Path(file.path).expanduser().resolve() for file in files}

    def is_own_result(path: Path) -> bool:
        if (record := ResultRecord.read(path)) is None:
            return False
        is_in_output = output_directory and output_directory.resolve() in path.resolve().parents
        return record.input_path in input_paths or bool(is_in_output)

    return [file for file in files if not is_own_result(Path(file.path).expanduser())]


def _add_directory(inputs: InputFiles, directory: Path, output_directory: Path | None) -> None:
    data_files, other_files = find_data_files(directory)
    inputs.skipped += [
        path
        for path in other_files
        if not any(part.startswith(".") for part in path.relative_to(directory).parts)
    ]
    output_identities = {get_stream_identity(stream) for stream in (sys.stdout, sys.stderr)} - {
        None
    }
    for path in data_files:
        # The shell creates `> DIR/result` empty, before the command starts.
        if get_file_identity(path) in output_identities and not path.stat().st_size:
            continue
        if output_directory and _is_nested(directory, output_directory, path):
            if ResultRecord.read(path) is None:
                inputs.skipped.append(path)
        else:
            inputs.files.append(InputFile(str(path), path.relative_to(directory)))


def _is_nested(outer: Path, middle: Path, inner: Path) -> bool:
    return (
        outer.resolve() in middle.resolve().parents and middle.resolve() in inner.resolve().parents
    )
