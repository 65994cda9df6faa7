"""One run of a recipe: its inputs, its output paths and its spec."""

import json
import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from string import Template
from typing import Any, Self

from zoo.architectures import get_architecture
from zoo.corpora import Corpus
from zoo.datasets.loading import load_corpus
from zoo.errors import ZooError
from zoo.experiments.output_paths import get_report_directory, get_weights_directory
from zoo.experiments.subsets import sample_training_set
from zoo.features.vectors.loading import load_vectors
from zoo.features.vectors.table import VectorTable
from zoo.inference.presets import PRESET_VECTORS, load_preset_vectors
from zoo.inference.serialization import is_model_directory
from zoo.models.configuration import apply_default_target
from zoo.options import Options
from zoo.reports.report import Report
from zoo.reports.run_spec import LEGACY_OPTION_VALUES, RunSpec


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One label and seed. `corpus` and `vectors` are as the recipe writes them."""

    recipe_path: Path
    label: str
    type: str
    options: Options
    seed: int
    corpus: str | dict[str, Any]
    vectors: str | None
    # The number of training sentences, at a point of a learning curve.
    train_size: int | None = None

    def __str__(self) -> str:
        return f"{self.recipe_path.stem}/{self.name}"

    @property
    def name(self) -> str:
        return f"{self.label}-seed{self.seed}"

    @property
    def report_path(self) -> Path:
        return get_report_directory(self.recipe_path) / f"{self.name}.json"

    @property
    def model_directory(self) -> Path:
        return get_weights_directory(self.recipe_path) / self.name

    def get_corpus_arguments(self) -> dict[str, Any]:
        """Return the arguments of `load_corpus`, with absolute paths."""
        if isinstance(self.corpus, str):
            return {"name": self.corpus}
        arguments, directory = dict(self.corpus), self.recipe_path.parent
        for split in arguments.keys() & {"train", "dev", "test"}:
            paths = arguments[split] if isinstance(arguments[split], list) else [arguments[split]]
            arguments[split] = [str(directory / _expand_variables(path)) for path in paths]
        if "tokenizer" in arguments:
            path = directory / _expand_variables(arguments["tokenizer"])
            arguments["tokenizer"] = (
                str(path) if is_model_directory(path) else arguments["tokenizer"]
            )
        return arguments

    def select_training_data(self, corpus: Corpus) -> Corpus:
        """Return the part of the recipe's `corpus` that this trial uses."""
        return sample_training_set(corpus, self.train_size) if self.train_size else corpus

    def get_vector_source(self) -> str | None:
        """Return the vector file's path, relative to the recipe, or else the vectors' name."""
        if self.vectors is None:
            return None
        source = _expand_variables(self.vectors)
        path = self.recipe_path.parent / source
        return str(path) if path.is_file() else source

    def resolve_paths(self) -> Self:
        """Return a copy whose paths are absolute, so that a worker's environment is irrelevant."""
        corpus = self.corpus if isinstance(self.corpus, str) else self.get_corpus_arguments()
        return replace(self, corpus=corpus, vectors=self.get_vector_source())


class SpecResolver:
    """Computes specs without building models, and caches the inputs that trials share."""

    def __init__(self) -> None:
        self._load_corpus = lru_cache(4)(lambda arguments: load_corpus(**json.loads(arguments)))
        self._load_table = lru_cache(_load_table_header)

    def resolve_spec(self, trial: Trial) -> RunSpec:
        """Return the spec that the trial's report would record."""
        source = trial.get_vector_source()
        table = self._load_table(source, trial.options.vector_bits) if source else None
        corpus = self._load_corpus(json.dumps(trial.get_corpus_arguments()))
        corpus = trial.select_training_data(corpus)
        options = apply_default_target(trial.options, corpus).to_dict()
        return RunSpec.create(trial.type, options, corpus, trial.seed, table)


def is_report_current(report: Report, spec: RunSpec) -> bool:
    """Whether `report` is of the run that `spec` describes.

    An option that was added since counts at its legacy value or, if it has none, at its default.
    """
    defaults = get_architecture(spec.type).resolve({}).to_dict()
    fallbacks = {name: defaults[name] for name in defaults.keys() - LEGACY_OPTION_VALUES.keys()}
    saved = RunSpec.from_dict(report)
    saved = replace(saved, options=fallbacks | saved.options)
    return (saved.seed, saved.variant_key) == (spec.seed, spec.variant_key)


def is_finished(trial: Trial, spec: RunSpec) -> bool:
    """Whether the trial has a report with this spec.

    Raises:
        ZooError: The file at the report's path is not one that a recipe wrote.
    """
    if not trial.report_path.exists():
        return False
    report = Report.load(trial.report_path)
    if str(report.get("label")).lower() != trial.label.lower():
        raise ZooError(f"{trial.report_path} is not this recipe's report. Move or delete it")
    return is_report_current(report, spec)


def _load_table_header(source: str, bits: int) -> VectorTable:
    """A spec needs only the table's name, checksum and bits, so no row is quantized."""
    if source == PRESET_VECTORS:
        return load_preset_vectors()
    return VectorTable.select(load_vectors(source), 0, (), bits)


def _expand_variables(text: str) -> str:
    variables = {name: value for name, value in os.environ.items() if value}
    for name in Template(text).get_identifiers():
        if name not in variables:
            raise ZooError(f"The recipe uses ${name}, which is not set. Try: export {name}=PATH")
    return str(Path(Template(text).safe_substitute(variables)).expanduser())
