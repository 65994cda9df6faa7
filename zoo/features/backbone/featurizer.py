"""`BackboneFeaturizer`, which gives each word its states from a pretrained encoder."""

from __future__ import annotations

import hashlib
import logging
import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, fields
from itertools import groupby, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zoo.corpora import Sentence
from zoo.errors import ZooError
from zoo.features.backbone.cache import StateCache
from zoo.features.backbone.checkpoint import Checkpoint
from zoo.features.backbone.runtime import create_session, iterate_frozen_states
from zoo.features.backbone.source import resolve_backbone
from zoo.features.backbone.transformer import TransformerConfig, Weights
from zoo.features.base import Arrays, Featurizer, InputSpec, Level
from zoo.features.batching import Ragged
from zoo.features.subwords import NO_WORD, SubwordTokenizer, SubwordWindows, pool_subwords
from zoo.utils.filesystem import PathLike
from zoo.utils.imports import import_optional

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

logger = logging.getLogger("zoo")

# Standardized word states are stored as int8, in steps of this many standard deviations.
STATE_SCALE = 1 / 20
# In the input `subword_words`, 0 is padding and 1 is `NO_WORD`; word indices start here.
FIRST_WORD_ID = 1 - NO_WORD
# Increment it when a change to the graph or to the pooling invalidates cached states.
_STATE_FORMAT = 1
_GROUP_COUNT = 4
_SHARD_SUBWORDS = 4_000
_MAX_THREADS = 16
_GRAPH_FILE = "backbone.onnx"
_TOKENIZER_FILE = "backbone-tokenizer.json"
_TOP_LAYERS_FILE = "backbone-top-layers.safetensors"


@dataclass(eq=False)
class BackboneFeaturizer(Featurizer):
    """The embeddings and frozen layers of a backbone, and the pretrained weights of its top layers.

    Create it with `from_pretrained`.

    Attributes:
        name: The Hugging Face name or the directory that it was created from.
        revision: The Hub commit, or the SHA-256 of a local checkpoint.
        license: The license in the model card, if there is one.
        transformer: The hyperparameters of the whole pretrained encoder.
        frozen_layers: The number of layers that run on ONNX Runtime.
        trainable_layers: The number of layers above those, which are part of the Keras network.
        quantize: Whether the frozen layers use int8.
        assets: The content of the files that a saved model holds, by file name.
    """

    kind = "backbone"

    name: str
    revision: str
    license: str | None
    transformer: TransformerConfig
    frozen_layers: int
    trainable_layers: int
    quantize: bool
    assets: dict[str, bytes] = field(repr=False)

    def __post_init__(self) -> None:
        tokenizer_json = self.assets[_TOKENIZER_FILE].decode()
        self._tokenizer = SubwordTokenizer(tokenizer_json, self.transformer.window_size)
        self._session: InferenceSession | None = None
        self._session_lock = threading.Lock()
        self._cache: StateCache | None = None

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), tuple(getattr(self, item.name) for item in fields(self))

    @classmethod
    def from_pretrained(
        cls,
        name_or_directory: PathLike,
        *,
        backbone_layers: int | None = None,
        trainable_layers: int = 0,
        quantize: bool = True,
    ) -> Self:
        """Load a BERT, DistilBERT, RoBERTa, XLM-RoBERTa or MiniLM checkpoint.

        Args:
            name_or_directory: A Hugging Face name, or a directory with `config.json`,
                `tokenizer.json` and `model.safetensors`.
            backbone_layers: How many of the lowest layers to keep; `None` keeps all.
            trainable_layers: How many of the top kept layers to fine-tune.
            quantize: Whether the frozen layers use int8.

        Returns:
            A featurizer that no longer depends on the checkpoint's files.

        Raises:
            ZooError: The checkpoint is unavailable, unsupported or invalid, or has too few layers.
        """
        # Prediction does not need the onnx package, which this imports.
        from zoo.features.backbone.frozen_graph import compile_frozen_graph

        name, directory, revision, license = resolve_backbone(name_or_directory)
        checkpoint = Checkpoint(directory, name)
        transformer = checkpoint.config
        layer_count = transformer.layer_count if backbone_layers is None else backbone_layers
        if not 1 <= layer_count <= transformer.layer_count:
            raise ZooError(
                f"backbone_layers must be from 1 to {transformer.layer_count} for backbone "
                f"{name!r}. Received: backbone_layers={backbone_layers}"
            )
        if not 0 <= trainable_layers <= layer_count:
            raise ZooError(
                f"trainable_layers must be from 0 to {layer_count}, the number of layers kept. "
                f"Received: trainable_layers={trainable_layers}"
            )
        frozen_layers = layer_count - trainable_layers
        assets = {_TOKENIZER_FILE: checkpoint.tokenizer_json.encode()}
        featurizer = cls(
            name, revision, license, transformer, frozen_layers, trainable_layers, quantize, assets
        )
        assets[_GRAPH_FILE], moments = compile_frozen_graph(
            checkpoint, featurizer._tokenizer, featurizer.layer_groups, layer_count, quantize
        )
        if trainable_layers:
            tensors = moments._asdict() | {
                f"{index}.{key}": np.ascontiguousarray(array)
                for index in range(trainable_layers)
                for key, array in checkpoint.read_layer(frozen_layers + index).items()
            }
            safetensors = import_optional("safetensors.numpy", extra="backbones")
            assets[_TOP_LAYERS_FILE] = safetensors.save(tensors)
        return featurizer

    @property
    def layer_groups(self) -> list[list[int]]:
        """The frozen layers by number, in groups that are averaged. 0 is the embeddings."""
        layers = list(range(1, self.frozen_layers + 1)) or [0]
        size = math.ceil(self.transformer.layer_count / _GROUP_COUNT)
        return [layers[start : start + size] for start in range(0, len(layers), size)]

    @property
    def input_specs(self) -> Sequence[InputSpec]:
        width = self.transformer.width
        word_states = InputSpec("backbone_states", (len(self.layer_groups), width), "int8")
        if not self.trainable_layers:
            return (word_states,)
        return (
            word_states,
            InputSpec("subword_states", (width,), "float32", Level.SUBWORD),
            InputSpec("subword_words", (), "int32", Level.SUBWORD),
        )

    def read_top_weights(self) -> Weights:
        """The trainable layers' weights as `INDEX.NAME`, and their output's `mean` and `stddev`."""
        safetensors = import_optional("safetensors.numpy", extra="backbones")
        return safetensors.load(self.assets[_TOP_LAYERS_FILE])

    def encode_sentences(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        keys, windows = self._tokenize_sentences(sentences)
        cache = self._cache
        entries = {key: entry for key in windows if cache and (entry := cache.read_entry(key))}
        if missing := {key: windows[key] for key in windows if key not in entries}:
            entries.update(self._compute_entries(missing))
        encoded = {}
        for spec in self.input_specs:
            rows = [entries[key][spec.name] for key in keys]
            empty = np.empty((0, *(size or 0 for size in spec.shape)), spec.dtype)
            lengths = np.fromiter(map(len, rows), np.int32)
            encoded[spec.name] = Ragged(np.concatenate([empty, *rows]), lengths)
        return encoded

    def precompute_features(self, sentences: Sequence[Sentence], verbose: bool = True) -> None:
        """Fill the disk cache. Nothing else writes to it, so prediction text is never stored."""
        if self._cache is None:
            identity = self.revision, self.frozen_layers, self.trainable_layers > 0, self.quantize
            digest = hashlib.sha256(repr((_STATE_FORMAT, *identity)).encode())
            self._cache = StateCache(digest.hexdigest()[:24])
        cache, (_, windows) = self._cache, self._tokenize_sentences(sentences)
        if not (keys := [key for key in windows if not cache.retain_entry(key)]):
            return
        try:
            with cache.acquire_write_lock():
                missing = {key: windows[key] for key in keys if not cache.retain_entry(key)}
                self._fill_cache(cache, missing, verbose)
        except OSError as error:
            logger.warning(
                "Cannot cache all backbone states in %s (%s). The rest are recomputed in every "
                "epoch, which is slow",
                cache.directory,
                error,
            )

    def get_config(self) -> dict[str, Any]:
        config = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        return config | {"transformer": asdict(self.transformer)}

    def save_assets(self, directory: Path) -> None:
        for file_name, content in self.assets.items():
            (directory / file_name).write_bytes(content)

    @classmethod
    def from_config(cls, config: dict[str, Any], directory: Path) -> Self:
        file_names = [_GRAPH_FILE, _TOKENIZER_FILE]
        if config["trainable_layers"]:
            file_names.append(_TOP_LAYERS_FILE)
        assets = {file_name: (directory / file_name).read_bytes() for file_name in file_names}
        settings: dict[str, Any] = {**config, "assets": assets}
        settings["transformer"] = TransformerConfig(**config["transformer"])
        featurizer = cls(**settings)
        featurizer._get_session()  # Reports a corrupt graph now, not at the first prediction.
        return featurizer

    def _tokenize_sentences(
        self, sentences: Sequence[Sentence]
    ) -> tuple[list[str], dict[str, SubwordWindows]]:
        """Return each sentence's cache key, and the windows of each distinct key."""
        keys, windows_by_key = [], {}
        for sentence in sentences:
            words = sentence.tokens
            # An upper-case headline splits into rare subwords. The lexical features keep its case.
            if "".join(words).isupper():
                words = [word.capitalize() for word in words]
            windows = self._tokenizer.tokenize_words(words)
            keys.append(hashlib.blake2b(np.stack(windows).tobytes(), digest_size=16).hexdigest())
            windows_by_key[keys[-1]] = windows
        return keys, windows_by_key

    def _get_session(self) -> InferenceSession:
        with self._session_lock:
            if self._session is None:
                self._session = create_session(self.assets[_GRAPH_FILE])
            return self._session

    def _compute_entries(
        self, windows_by_key: Mapping[str, SubwordWindows]
    ) -> Iterator[tuple[str, Arrays]]:
        keys, windows = list(windows_by_key), list(windows_by_key.values())
        for index, group_states, last_states in iterate_frozen_states(self._get_session(), windows):
            word_indices = windows[index].word_indices
            codes = np.rint(pool_subwords(group_states, word_indices) / STATE_SCALE)
            entry = {"backbone_states": codes.clip(-127, 127).astype(np.int8)}
            if self.trainable_layers:
                entry["subword_states"] = np.concatenate(last_states).astype(np.float16)
                entry["subword_words"] = word_indices.ravel() + FIRST_WORD_ID
            yield keys[index], entry

    def _fill_cache(
        self, cache: StateCache, missing: Mapping[str, SubwordWindows], verbose: bool
    ) -> None:
        from rich.console import Console
        from rich.progress import track

        shards = list(_split_into_shards(missing))
        if verbose and shards:
            logger.info("Computing the states of %s for %d sentences", self.name, len(missing))
        console = Console(stderr=True)
        is_hidden = not (verbose and shards and (console.is_terminal or console.is_jupyter))
        stop_event = threading.Event()

        def compute_shard(shard: Mapping[str, SubwordWindows]) -> dict[str, Arrays]:
            return dict(takewhile(lambda _: not stop_event.is_set(), self._compute_entries(shard)))

        executor = ThreadPoolExecutor(_get_thread_count())
        try:
            results = executor.map(compute_shard, shards)
            for entries in track(
                results, "Backbone", len(shards), console=console, transient=True, disable=is_hidden
            ):
                cache.write_shard(entries)
        finally:
            # After an interrupt or a write error, do not wait for whole shards.
            stop_event.set()
            executor.shutdown(cancel_futures=True)


def _get_thread_count() -> int:
    """One thread for each core, unless `OMP_NUM_THREADS` limits this process."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return (int(limit) if limit.isdecimal() else 0) or min(_MAX_THREADS, os.cpu_count() or 1)


def _split_into_shards(
    windows_by_key: Mapping[str, SubwordWindows],
) -> Iterator[dict[str, SubwordWindows]]:
    """Group sentences by length, which fills batches, into shards of about equal size."""
    items = sorted(windows_by_key.items(), key=lambda item: item[1].subword_ids.size)
    shard_indices = np.cumsum([item[1].subword_ids.size for item in items]) // _SHARD_SUBWORDS
    for _, members in groupby(zip(shard_indices, items, strict=True), lambda pair: pair[0]):
        yield dict(item for _, item in members)
