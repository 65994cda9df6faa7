"""`zoo.load`, and `zoo.chain`, which makes a pipeline of saved models."""

import json
from collections.abc import Mapping
from pathlib import Path

from zoo.errors import ZooError
from zoo.inference.manifest import PENDING_DIRECTORY, list_model_files
from zoo.inference.predictor import Predictor
from zoo.inference.presets import PRESETS, get_presets_directory
from zoo.inference.serialization import (
    FORMAT_VERSION,
    PIPELINE,
    TOKENIZER,
    ExportedModel,
    is_model_directory,
    read_json,
    resolve_member_path,
    wrap_load_errors,
)
from zoo.tasks import TokenizationTask
from zoo.utils.filesystem import PathLike


def load(
    model: PathLike,
    *,
    threads: int | None = None,
    gazetteer: Mapping[str, str] | PathLike | None = None,
) -> Predictor:
    """Load a model for prediction. This imports TensorFlow only for a model without an export.

    Args:
        model: A preset's name, a model directory or a pipeline directory.
        threads: How many threads the predictor uses; by default up to 4.
        gazetteer: Entity types by name, or a file of them. Its matches override the model's.

    Returns:
        A predictor that runs the model's tokenizer, if it has one, and then the model.

    Raises:
        ZooError: If `model` does not exist, is damaged or has a newer format version.

    >>> zoo.load("en-pos").predict([["Dogs", "bark"]])[0].upos
    ['NOUN', 'VERB']
    """
    annotators, known_words = [], None
    for directory, part in _read_parts(resolve_model_directories(model)).items():
        with wrap_load_errors(directory):
            annotators.append(part.create_annotator())
        if known_words is None and part.config.columns:
            known_words = part.config.known_words
    return Predictor(annotators, known_words, threads, gazetteer=gazetteer)


def chain(*models: PathLike, out: PathLike, overwrite: bool = False) -> Predictor:
    """Copy models into one pipeline directory, from which they load and run as one.

    Args:
        *models: Presets, model directories or pipelines. Where two predict the same column, the
            later one overrides. A tokenizer among them overrides any that a model carries.
        out: The pipeline's directory.
        overwrite: Whether to replace a model that is already in `out`.

    Returns:
        The loaded pipeline.

    Raises:
        ZooError: If `models` is empty, has two tokenizers, or includes `out`.

    >>> zoo.chain("en-pos", "en-ner", out="pipeline").columns
    ('upos', 'ner')
    """
    from zoo.inference.output_directory import OutputDirectory

    parts = _read_parts([path for model in models for path in resolve_model_directories(model)])
    if not parts or sum(map(_is_tokenizer, parts.values())) > 1:
        raise ZooError("A pipeline takes one or more models, of which at most one is a tokenizer")
    inputs = [path for model in models for path in list_loaded_files(model)]
    with (
        OutputDirectory(out, overwrite, inputs).acquire_lock() as output,
        output.write_atomically() as directory,
    ):
        names = [str(number) for number in range(1, len(parts) + 1)]
        for name, (source, part) in zip(names, parts.items(), strict=True):
            part.copy(source, directory / name)
        (directory / PIPELINE).write_text(json.dumps({"format": FORMAT_VERSION, "parts": names}))
    return load(out)


def resolve_model_directories(model: PathLike) -> list[Path]:
    """Return the directory of each part of a preset, saved model or pipeline."""
    if is_preset(model):
        return [get_presets_directory() / part for part in PRESETS[str(model)].parts]
    directory = Path(model).expanduser()
    if not directory.is_dir():
        raise ZooError(f"{model} is neither a model directory nor a preset ({', '.join(PRESETS)})")
    if (directory / PENDING_DIRECTORY).is_dir():
        directory /= PENDING_DIRECTORY
    if not (directory / PIPELINE).is_file():
        return [directory]
    with wrap_load_errors(directory):
        parts = read_json(directory, PIPELINE)["parts"]
        return [resolve_member_path(directory, part) for part in parts]


def resolve_model_directory(model: PathLike) -> Path:
    """Return the directory of a single model. A preset resolves to its main model."""
    if is_preset(model):
        return get_presets_directory() / model
    directories = resolve_model_directories(model)
    if len(directories) != 1:
        parts = ", ".join(map(str, directories))
        raise ZooError(f"{model} is a pipeline. Name one of its parts: {parts}")
    return directories[0]


def find_tokenizer_directory(model: PathLike) -> Path | None:
    """Return the directory of the tokenizer that `zoo.load(model)` runs, if there is one."""
    parts = _read_parts(resolve_model_directories(model), load_engine=False)
    return next((directory for directory, part in parts.items() if _is_tokenizer(part)), None)


def list_loaded_files(model: PathLike) -> list[Path]:
    """Return the files of every part of `model`, in a fixed order."""
    return [
        directory / file
        for part in resolve_model_directories(model)
        for directory in (part, part / TOKENIZER)
        for file in sorted(list_model_files(directory))
    ]


def is_saved(model: PathLike) -> bool:
    """Whether `model` names a preset or a saved model."""
    directory = Path(model).expanduser()
    return model in PRESETS or any(
        map(is_model_directory, (directory, directory / PENDING_DIRECTORY))
    )


def is_preset(model: PathLike) -> bool:
    """Whether `model` names a preset. A model directory of the same name takes precedence."""
    return model in PRESETS and not is_model_directory(Path(model))


def _read_parts(directories: list[Path], load_engine: bool = True) -> dict[Path, ExportedModel]:
    """Read each model once. Unless one is a tokenizer, prepend the first that a model carries."""
    parts = {
        directory: ExportedModel.read(directory, load_engine)
        for directory in dict.fromkeys(directories)
    }
    if not any(map(_is_tokenizer, parts.values())):
        for directory in directories:
            if is_model_directory(tokenizer := directory / TOKENIZER):
                return {tokenizer: ExportedModel.read(tokenizer, load_engine), **parts}
    return parts


def _is_tokenizer(part: ExportedModel) -> bool:
    return bool(part.config.get_tasks(TokenizationTask))
