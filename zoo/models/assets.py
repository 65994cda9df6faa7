"""What a saved `ZooModel` needs besides its weights: option types, layer classes, a tokenizer."""

from dataclasses import replace
from pathlib import Path

import keras

from zoo.architectures import ARCHITECTURES
from zoo.config import ModelConfig
from zoo.inference.loading import resolve_model_directories
from zoo.inference.serialization import TOKENIZER, ExportedModel


def restore_option_types(config: ModelConfig) -> ModelConfig:
    """The configuration with its architecture's options class, if that is registered."""
    if config.type not in ARCHITECTURES:
        return config
    return replace(config, options=ARCHITECTURES[config.type].resolve(config.options.to_dict()))


def find_user_layers() -> dict[str, type[keras.Layer]]:
    """The user's layer classes by name, so that defining one is enough to load it."""
    classes, pending = {}, [keras.Layer]
    while pending:
        layer_class = pending.pop(0)
        pending += layer_class.__subclasses__()
        if layer_class.__module__.partition(".")[0] not in ("keras", "zoo"):
            classes[layer_class.__name__] = layer_class
    return {name: each for name, each in classes.items() if not hasattr(keras.layers, name)}


def load_tokenizer(name: str) -> ExportedModel:
    """The tokenizer of a preset, a pipeline or a model directory."""
    parts = map(ExportedModel.read, resolve_model_directories(name))
    return next(part for part in parts if not part.config.columns)


def read_tokenizer(directory: Path) -> ExportedModel | None:
    """The tokenizer that was saved with the model in `directory`."""
    return ExportedModel.read(directory / TOKENIZER) if (directory / TOKENIZER).is_dir() else None
