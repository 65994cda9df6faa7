"""The trained English models that come with the package."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from zoo.features.vectors.table import VectorTable, load_packaged_table

# As `vectors`, this name gives a new model the table that the presets share.
PRESET_VECTORS = "en"
VECTORS_FILE = "en-vectors.h5"
CARD = "README.md"


@dataclass(frozen=True)
class Preset:
    """`parts` are the model directories that run in order. The main one has the preset's name."""

    description: str
    parts: tuple[str, ...]


PRESETS = {
    "en": Preset("Tags, features, lemmas, trees and entities", ("en-tokenizer", "en")),
    "en-pos": Preset("Universal part-of-speech tags", ("en-tokenizer", "en-pos")),
    "en-ner": Preset("People, organisations, places and other names", ("en-tokenizer", "en-ner")),
    "en-parser": Preset("Trees, from the transition parser", ("en-tokenizer", "en-parser")),
    "en-tokenizer": Preset("Words and sentences", ("en-tokenizer",)),
}


def get_presets_directory() -> Path:
    return Path(str(files("zoo_presets")))


def load_preset_vectors() -> VectorTable:
    return load_packaged_table("zoo_presets", VECTORS_FILE)
