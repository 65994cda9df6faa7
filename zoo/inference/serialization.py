"""The model directory: JSON, HDF5 and ONNX, with a format version."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any, Self

from zoo.config import ModelConfig
from zoo.errors import ZooError
from zoo.features.base import Featurizer
from zoo.features.redaction import HashedWords
from zoo.inference.annotator import Annotator
from zoo.inference.engine import OnnxEngine
from zoo.inference.predictor import Predictor
from zoo.inference.presets import load_preset_vectors
from zoo.options import SavedOptions
from zoo.tasks import Task
from zoo.tasks.base import Engine
from zoo.utils.imports import explain_missing_packages

FORMAT_VERSION = 2
CONFIG, WEIGHTS, REPORT = "config.json", "model.weights.h5", "report.json"
NETWORK, TOKENIZER, PIPELINE = "network.json", "tokenizer", "pipeline.json"
# What JSON, HDF5 and NumPy raise for a corrupt file. ONNX Runtime has classes of its own.
_LOAD_ERRORS = (OSError, ValueError, LookupError, TypeError, EOFError, RecursionError)


@dataclass(frozen=True)
class ExportedModel:
    """What prediction needs: the configuration, and an ONNX graph for each stage.

    A model that cannot be exported has a `keras_engine` in place of `graphs`. `tokenizer` is the
    one that split the model's training text, if that came as raw text.
    """

    config: ModelConfig
    graphs: Mapping[str, bytes] = field(default_factory=dict)
    keras_engine: Engine | None = None
    tokenizer: "ExportedModel | None" = None
    weights_format: int = FORMAT_VERSION

    def create_annotator(self) -> Annotator:
        return Annotator(self.config, self.keras_engine or OnnxEngine(self.graphs))

    def create_predictor(self, threads: int | None = None) -> Predictor:
        annotators = [part.create_annotator() for part in (self.tokenizer, self) if part]
        return Predictor(annotators, self.config.known_words, threads)

    def write(self, directory: Path, shares_vectors: bool = False) -> None:
        """With `shares_vectors`, the model will read the table that comes with the presets."""
        config = self.config.replace_lexical_settings(table=None) if shares_vectors else self.config
        saved = {
            "format": FORMAT_VERSION,
            "weights_format": self.weights_format,
            "engine": "keras" if self.keras_engine else "onnx",
            "stages": list(self.graphs),
            "shares_vectors": shares_vectors,
            "type": config.type,
            "options": config.options.to_dict(),
            "featurizers": [
                {"kind": each.kind, **each.get_config()} for each in config.featurizers
            ],
            "tasks": [{"kind": task.kind, **asdict(task)} for task in config.tasks],
            "allow_padding": config.allow_padding,
            "known_word_hashes": sorted(config.known_words.hashes),
        }
        directory.mkdir(exist_ok=True)
        (directory / CONFIG).write_text(json.dumps(saved, separators=(",", ":")), "utf-8")
        for stage, graph in self.graphs.items():
            (directory / f"{stage}.onnx").write_bytes(graph)
        for featurizer in config.featurizers:
            featurizer.save_assets(directory)
        if self.tokenizer:
            self.tokenizer.write(directory / TOKENIZER)

    def copy(self, source: Path, destination: Path) -> None:
        """Write the model that was read from `source`, with its Keras weights and its report."""
        self.write(destination)
        for name in WEIGHTS, NETWORK, REPORT:
            if (source / name).exists():
                shutil.copyfile(source / name, destination / name)

    @classmethod
    def read(cls, directory: Path, load_engine: bool = True) -> Self:
        """Read one model, without its `tokenizer`. A Keras engine imports Keras."""
        with wrap_load_errors(directory):
            saved = read_json(directory, CONFIG)
            if saved["format"] == 1:
                from zoo.inference.migrations import migrate_format_1

                saved = migrate_format_1(saved)
            graphs = {
                stage: resolve_member_path(directory, f"{stage}.onnx").read_bytes()
                for stage in saved["stages"]
            }
            model = cls(
                _parse_config(saved, directory), graphs, None, None, saved["weights_format"]
            )
        if load_engine and saved["engine"] == "keras":
            with explain_missing_packages():
                engine = import_module("zoo.models.saving").load_keras_engine(directory, model)
            return replace(model, keras_engine=engine)
        return model


def _parse_config(saved: dict[str, Any], directory: Path) -> ModelConfig:
    featurizers = tuple(
        _get_class(Featurizer.kinds, fields.pop("kind"), directory).from_config(fields, directory)
        for fields in saved["featurizers"]
    )
    tasks = tuple(
        _get_class(Task.kinds, fields.pop("kind"), directory)(**fields) for fields in saved["tasks"]
    )
    config = ModelConfig(
        saved["type"],
        SavedOptions.from_dict(saved["options"]),
        featurizers,
        tasks,
        HashedWords(frozenset(saved["known_word_hashes"])),
        saved["allow_padding"],
    )
    if saved["shares_vectors"]:
        return config.replace_lexical_settings(table=load_preset_vectors())
    return config


def _get_class(classes: Mapping[str, Any], kind: str, directory: Path) -> Any:
    if kind == "backbone":
        import_module("zoo.features.backbone")
    if kind not in classes:
        raise ZooError(f"{directory} uses the class {kind}. Define or import it before loading")
    return classes[kind]


def read_json(directory: Path, name: str) -> dict[str, Any]:
    """The directory's `CONFIG` or `PIPELINE`."""
    saved = json.loads((directory / name).read_bytes())
    if saved["format"] > FORMAT_VERSION:
        raise ZooError(
            f"{directory} is in model format {saved['format']}, and this zoo reads up to "
            f"{FORMAT_VERSION}. Upgrade zoo to open it"
        )
    return saved


def is_model_directory(path: Path) -> bool:
    """Whether it holds one saved model or a pipeline. Other libraries use `config.json` too."""
    if (path / PIPELINE).is_file():
        return any(map(is_model_directory, path.iterdir()))
    if not (path / CONFIG).is_file():
        return False
    with (path / CONFIG).open("rb") as file:
        return (path / "words.onnx").is_file() or b'"weights_format"' in file.read(100)


def resolve_member_path(directory: Path, name: str) -> Path:
    """The path of a member that a saved file names. It may be a symlink, as in a hub's cache."""
    if any(
        path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name))
    ):
        raise ZooError(f"{directory}: {name!r} is outside the model directory")
    return directory / name


@contextmanager
def wrap_load_errors(path: Path) -> Iterator[None]:
    """Report what a corrupt file causes as a `ZooError`. Other exceptions are bugs, and pass."""
    try:
        yield
    except ZooError:
        raise
    except Exception as error:
        if not (isinstance(error, _LOAD_ERRORS) or "onnxruntime" in type(error).__module__):
            raise
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        raise ZooError(f"{path} is damaged or is not a zoo model ({cause})") from error
