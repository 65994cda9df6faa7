"""Reads a Hugging Face checkpoint. Only JSON and safetensors are parsed: no pickle, no code."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from zoo.errors import ZooError
from zoo.features.backbone.transformer import TransformerConfig
from zoo.utils.imports import import_optional

FAMILIES = ("bert", "distilbert", "roberta", "xlm-roberta")
_MAX_WINDOW_SIZE = 512
_DISTILBERT_KEYS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}
# The only values of these settings that the encoder implements, which are also their defaults.
_REQUIRED_SETTINGS = {
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}
# Each part of a layer, and the checkpoint's modules that are concatenated to form it.
_BERT_MODULES = {
    "query_key_value": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_output": ("attention.output.dense",),
    "attention_norm": ("attention.output.LayerNorm",),
    "intermediate": ("intermediate.dense",),
    "output": ("output.dense",),
    "output_norm": ("output.LayerNorm",),
}
_DISTILBERT_MODULES = {
    "query_key_value": ("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    "attention_output": ("attention.out_lin",),
    "attention_norm": ("sa_layer_norm",),
    "intermediate": ("ffn.lin1",),
    "output": ("ffn.lin2",),
    "output_norm": ("output_layer_norm",),
}


def read_settings(path: Path, name: str) -> dict[str, Any]:
    """The `config.json` at `path`, with BERT's key names.

    Raises:
        ZooError: The file is invalid, or the backbone `name` is not of a supported family.
    """
    try:
        settings = json.loads(path.read_bytes())
        settings = {_DISTILBERT_KEYS.get(key, key): value for key, value in settings.items()}
    except (OSError, ValueError, AttributeError) as error:
        raise ZooError(f"Backbone {name!r} has no valid config.json: {error}") from error
    if (family := settings.get("model_type")) not in FAMILIES:
        raise ZooError(
            f"Backbone {name!r} has the unsupported model_type {family!r}. "
            f"Supported: {', '.join(FAMILIES)} (MiniLM is bert)"
        )
    for key, expected in _REQUIRED_SETTINGS.items():
        if (actual := settings.get(key, expected)) != expected:
            raise ZooError(
                f"Backbone {name!r} has {key}={actual!r}; only {expected!r} is supported"
            )
    return settings


class Checkpoint:
    """A checkpoint directory. Weights are memory-mapped, and read on demand as float32.

    Raises:
        ZooError: A file, a setting or a tensor is missing or invalid.
    """

    def __init__(self, directory: Path, name: str) -> None:
        self.name = name
        self._safetensors = import_optional("safetensors", extra="backbones")
        settings = read_settings(directory / "config.json", name)
        self._family = settings["model_type"]
        if not (paths := sorted(directory.glob("model*.safetensors"))):
            raise ZooError(
                f"Backbone {name!r} has no model.safetensors. Pickled weights such as "
                "pytorch_model.bin are never loaded; convert them to safetensors"
            )
        if not (directory / "tokenizer.json").is_file():
            raise ZooError(
                f"Backbone {name!r} has no tokenizer.json. In transformers, "
                "AutoTokenizer.save_pretrained writes one"
            )
        with self._wrap_read_errors("tokenizer.json"):
            self.tokenizer_json = (directory / "tokenizer.json").read_text("utf-8-sig")
        with self._wrap_read_errors("config.json"):
            # RoBERTa's position ids start after its padding id.
            is_roberta = "roberta" in self._family
            self._first_position = settings.get("pad_token_id", 1) + 1 if is_roberta else 0
            position_count = settings["max_position_embeddings"] - self._first_position
            self.config = TransformerConfig(
                width=settings["hidden_size"],
                layer_count=settings["num_hidden_layers"],
                head_count=settings["num_attention_heads"],
                epsilon=float(settings.get("layer_norm_eps", 1e-12)),
                window_size=min(position_count, _MAX_WINDOW_SIZE),
            )
        self._tensors: dict[str, tuple[Any, str]] = {}
        for path in paths:
            with self._wrap_read_errors(path.name):
                file = self._safetensors.safe_open(path, "numpy")
            self._tensors |= {_normalize_tensor_name(key): (file, key) for key in file.keys()}  # noqa: SIM118
        [width] = self._read_tensor("embeddings.LayerNorm.weight").shape
        if width != self.config.width or width % self.config.head_count:
            raise ZooError(
                f"config.json of backbone {name!r} does not match its weights of width {width}: "
                f"hidden_size={self.config.width}, num_attention_heads={self.config.head_count}"
            )

    def read_embeddings(self) -> dict[str, np.ndarray]:
        """The `subwords` and `positions` tables, and `norm.weight` and `norm.bias`."""
        positions = self._read_tensor("embeddings.position_embeddings.weight")
        positions = positions[self._first_position :][: self.config.window_size]
        if self._family != "distilbert":
            # Every input is a single segment, so the token type is a constant.
            positions = positions + self._read_tensor("embeddings.token_type_embeddings.weight")[0]
        return {
            "subwords": self._read_tensor("embeddings.word_embeddings.weight"),
            "positions": positions,
            "norm.weight": self._read_tensor("embeddings.LayerNorm.weight"),
            "norm.bias": self._read_tensor("embeddings.LayerNorm.bias"),
        }

    def read_layer(self, index: int) -> dict[str, np.ndarray]:
        """The weights of one layer, under the names of `zoo.features.backbone.transformer`."""
        is_distilbert = self._family == "distilbert"
        prefix = f"{'transformer' if is_distilbert else 'encoder'}.layer.{index}"
        return {
            f"{part}.{kind}": np.concatenate(
                [self._read_tensor(f"{prefix}.{module}.{kind}") for module in modules]
            ).T
            for part, modules in (_DISTILBERT_MODULES if is_distilbert else _BERT_MODULES).items()
            for kind in ("weight", "bias")
        }

    def _read_tensor(self, name: str) -> np.ndarray:
        with self._wrap_read_errors("model.safetensors"):
            file, key = self._tensors[name]
            return file.get_tensor(key).astype(np.float32, copy=False)

    @contextmanager
    def _wrap_read_errors(self, file_name: str) -> Iterator[None]:
        try:
            yield
        except KeyError as error:
            raise ZooError(f"{file_name} of backbone {self.name!r} lacks {error}") from error
        except (OSError, ValueError, TypeError, self._safetensors.SafetensorError) as error:
            raise ZooError(f"Cannot read {file_name} of backbone {self.name!r}: {error}") from error


def _normalize_tensor_name(name: str) -> str:
    """Remove a task model's prefix, and rename TensorFlow's normalization weights."""
    name = re.sub(r"^(bert|distilbert|roberta)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
