"""The files that a command reads, kept apart from those that it writes."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import chain
from pathlib import Path

import zoo
from zoo.corpora import Document, ReadOptions
from zoo.datasets.reading import DEFAULT_TOKENIZER
from zoo.errors import ZooError
from zoo.inference.batch_inputs import find_input_files
from zoo.utils.filesystem import check_not_input


def choose_tokenizer(tokenizer: str | None, model: str | None = None) -> str:
    """Return `--tokenizer`, else the tokenizer that the saved `model` runs, else the default."""
    if tokenizer is None and model is not None:
        from zoo.inference.loading import find_tokenizer_directory, is_preset

        if not is_preset(model) and (directory := find_tokenizer_directory(model)):
            return str(directory)
    return tokenizer or DEFAULT_TOKENIZER


def read_documents(
    paths: Iterable[str], read_options: ReadOptions, tokenizer: str
) -> Iterator[Document]:
    """Stream the documents of files, directories and standard input (`"-"`)."""
    options = asdict(read_options) | {"tokenizer": tokenizer}
    files = [file.path for file in find_input_files(paths).files]
    return chain.from_iterable(zoo.read_documents(file, **options) for file in files)


def check_report_path(out: Path, model: str, gold_path: str) -> None:
    """Reject an `--out` that is an input, or that the same command would read on its next run."""
    from zoo.inference.loading import list_loaded_files

    gold_files = [file.path for file in find_input_files([gold_path]).files]
    check_not_input(out, [*gold_files, *list_loaded_files(model)])
    if Path(gold_path).expanduser().resolve() in out.expanduser().resolve().parents:
        raise ZooError(
            f"--out {out} is inside the input directory {gold_path}, so the next run would read "
            "it. Choose another output path"
        )
