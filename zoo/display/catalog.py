"""Tables of the architectures, presets, corpora, vectors and options, for `zoo list`."""

from dataclasses import Field, fields
from typing import Any

from zoo.architectures import ARCHITECTURES, Architecture
from zoo.datasets.catalog import CORPORA
from zoo.display.tables import Table
from zoo.features.vectors.loading import NAMED_VECTORS
from zoo.inference.presets import PRESET_VECTORS, PRESETS


def build_catalog_tables() -> list[Table]:
    types = [[name, each.description] for name, each in ARCHITECTURES.items()]
    presets = [[name, each.description] for name, each in PRESETS.items()]
    corpora = [[name, each.description, each.licence] for name, each in CORPORA.items()]
    vectors = [[name] for name in (PRESET_VECTORS, *NAMED_VECTORS)]
    return [
        Table(["Type", "Architecture"], types, "Architectures (zoo list TYPE shows the options)"),
        Table(["Preset", "Predicts"], presets, "Presets (zoo list PRESET shows the model card)"),
        Table(["Corpus", "Contents", "Licence"], corpora, "Corpora"),
        Table(["Name"], vectors, "Word vectors"),
    ]


def build_option_table(architecture: Architecture) -> Table:
    defaults = architecture.resolve({})
    rows = [
        [field.name, format_option_value(getattr(defaults, field.name)), describe_option(field)]
        for field in reversed(fields(defaults))
    ]
    title = f"{architecture.name}: {architecture.description}"
    return Table(["Option", "Default", "Meaning"], rows, title)


def describe_option(field: Field) -> str:
    choices = field.metadata["choices"]
    return field.metadata["help"] + (f" One of: {', '.join(map(str, choices))}." if choices else "")


def format_option_value(value: Any) -> str:
    """Return `value` in the syntax of `--set`."""
    return str(value).lower()
