"""Fine-tuning a pipeline: each part on its own columns."""

import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

from zoo.corpora import Corpus
from zoo.errors import ZooError
from zoo.inference.loading import (
    chain,
    is_preset,
    is_saved,
    list_loaded_files,
    resolve_model_directories,
)
from zoo.inference.output_directory import OutputDirectory
from zoo.inference.serialization import REPORT, ExportedModel
from zoo.reports.report import Report
from zoo.utils.filesystem import PathLike


def is_pipeline(model: str) -> bool:
    """Whether `model` is a saved pipeline. A preset is one model with a tokenizer."""
    return is_saved(model) and not is_preset(model) and len(resolve_model_directories(model)) > 1


def train_pipeline(
    model: str, corpus: Corpus, *, out: PathLike, resume: bool, overwrite: bool, **arguments: Any
) -> list[Report]:
    """Fine-tune the parts that `corpus` has labels for, and save them with the others in `out`.

    Until then, each finished part is kept in `.OUT.parts`, from which `resume` continues.
    `arguments` are those of `zoo.train`.
    """
    from zoo.models.saving import load_keras
    from zoo.training.trainer import train

    parts = _assign_columns(model, corpus)
    if not any(parts.values()):
        raise ZooError(f"{corpus.train[0].location}: the data has no column that {model} predicts")
    output = OutputDirectory(out, overwrite, list_loaded_files(model))
    output.check_available(resume)
    work_directory = output.directory.with_name(f".{output.directory.name}.parts")
    directories, reports = [], []
    for number, (directory, columns) in enumerate(parts.items(), 1):
        if columns:
            source, directory = directory, work_directory / str(number)
            if not (resume and is_saved(directory)):
                part_corpus = _select_columns(corpus, columns)
                arguments |= {"out": directory, "resume": resume, "overwrite": overwrite}
                train(load_keras(source), part_corpus, **arguments)
            reports.append(Report.load(directory / REPORT))
        directories.append(directory)
    chain(*directories, out=out, overwrite=overwrite)
    for directory in set(directories).difference(parts):
        shutil.rmtree(directory)
    if not any(work_directory.iterdir()):
        work_directory.rmdir()
    return reports


def _assign_columns(model: str, corpus: Corpus) -> dict[Path, set[str]]:
    """For each part, the columns that it predicts and `corpus` labels."""
    return {
        directory: {*ExportedModel.read(directory, load_engine=False).config.columns}
        & {*corpus.columns}
        for directory in resolve_model_directories(model)
    }


def _select_columns(corpus: Corpus, columns: set[str]) -> Corpus:
    removed: dict[str, Any] = dict.fromkeys(set(corpus.columns) - columns)
    splits: dict[str, Any] = {
        name: [replace(sentence, **removed) for sentence in sentences]
        for name, sentences in corpus.splits.items()
    }
    return replace(corpus, **splits)
