"""The identity of a training run: every setting that determines its result."""

import json
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import msgspec

from zoo.corpora import Corpus
from zoo.errors import ZooError
from zoo.features.vectors.table import VectorTable

# For each option added after format 1, the value that reproduces the runs saved without it.
# An entry never changes, even when the option's default does.
LEGACY_OPTION_VALUES: Mapping[str, Any] = MappingProxyType(
    {
        "backbone": None,
        "backbone_layers": None,
        "trainable_layers": 0,
        "rehearsal": 1.0,
        "encoder": "lstm",
        "encoder_layers": 4,
        "span_width": 0,
        "span_weight": 1.0,
    }
)
# The checksum and bits of `vectors="en"`, whose reports have the name of the file it was made from.
_PRESET_VECTORS_KEY = "3fa21b539cd2b30a17818fca566becdf747b4b35065382acaceeb97d4fe2eebd", 2
_OPTIONAL_KEYS = ("starting_weights", "extra_data")
_FINE_TUNING_OPTIONS = frozenset({"rehearsal"})


class VectorSpec(msgspec.Struct, frozen=True, omit_defaults=True):
    """The word vectors of a run. `name` is for display only: a file may be renamed.

    `bits` distinguishes the presets' table from the file that it was made from, which has the
    same `checksum`. It is None in runs that were saved without it.
    """

    name: str
    checksum: str
    bits: int | None = None

    @property
    def display_name(self) -> str:
        return "en" if (self.checksum, self.bits) == _PRESET_VECTORS_KEY else self.name


@dataclass(frozen=True, eq=False)
class RunSpec:
    """Type, options, seed, data checksums, vectors and starting weights of one run.

    Two specs are equal when `list_differences` is empty.

    >>> corpus = zoo.load_corpus("sample")
    >>> first = RunSpec.create("gru", {"units": 64}, corpus, seed=1, table=None)
    >>> first == RunSpec.from_dict(first.to_dict())
    True
    >>> first.list_differences(RunSpec.create("gru", {"units": 32}, corpus, seed=2, table=None))
    ['seed', 'options (units)']
    """

    type: str
    options: dict[str, Any]
    seed: int
    data: dict[str, str]
    vectors: VectorSpec | None
    starting_weights: str | None = None
    extra_data: str | None = None

    @classmethod
    def create(
        cls,
        type: str,
        options: Mapping[str, Any],
        corpus: Corpus,
        seed: int,
        table: VectorTable | None,
        starting_weights: str | None = None,
        extra_data: str | None = None,
    ) -> Self:
        """Describe a run.

        `starting_weights` is a hash of the weights that are fine-tuned, and `extra_data` a
        checksum of the model-labelled sentences that are trained on beside the corpus.
        """
        vectors = VectorSpec(table.name, table.checksum, table.bits) if table else None
        saved_options = json.loads(json.dumps(dict(options)))  # Tuples are saved as lists.
        data = corpus.checksums
        return cls(type, saved_options, int(seed), data, vectors, starting_weights, extra_data)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Read the spec from a report or from a checkpoint's settings. Other keys are ignored.

        Raises:
            ZooError: A key is missing or has the wrong type.
        """
        try:
            return msgspec.convert(dict(saved), cls)
        except msgspec.ValidationError as error:
            raise ZooError(f"Invalid run settings: {error}") from None

    def to_dict(self) -> dict[str, Any]:
        """Return the keys that a report or a checkpoint stores."""
        saved = msgspec.to_builtins(self)
        return {key: value for key, value in saved.items() if value or key not in _OPTIONAL_KEYS}

    @property
    def vectors_key(self) -> Hashable:
        """The vectors' checksum and bits, or `None` if the run has no vectors."""
        if self.vectors is None:
            return None
        return self.vectors.checksum, self.vectors.bits or self.options.get("vector_bits")

    @property
    def variant_key(self) -> Hashable:
        """A key that is equal for runs that differ only in their seed."""
        options = _freeze(self._get_effective_options())
        data = _freeze(self.data), self.extra_data
        return self.type, options, data, self.vectors_key, self.starting_weights

    def list_differences(self, other: "RunSpec") -> list[str]:
        """Return the names of the settings in which `other` differs, for an error message."""
        names = [
            name
            for name in ("type", "seed", "data", *_OPTIONAL_KEYS)
            if getattr(self, name) != getattr(other, name)
        ]
        if not _are_same_vectors(self.vectors, other.vectors):
            names.append("vectors")
        own, others = (set(_freeze(spec._get_effective_options())) for spec in (self, other))
        if changed_options := sorted({name for name, _ in own ^ others}):
            names.append(f"options ({', '.join(changed_options)})")
        return names

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RunSpec) and not self.list_differences(other)

    def __hash__(self) -> int:
        return hash((self.type, self.seed, _freeze(self.data)))

    def _get_effective_options(self) -> dict[str, Any]:
        options = {**LEGACY_OPTION_VALUES, **self.options}
        ignored = _FINE_TUNING_OPTIONS if self.starting_weights is None else frozenset()
        return {name: value for name, value in options.items() if name not in ignored}


def read_checkpoint_spec(path: Path) -> RunSpec:
    """Read the spec of an unfinished run from its checkpoint, without importing Keras.

    Raises:
        ZooError: The file is unreadable or is not a checkpoint.
    """
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return RunSpec.from_dict(json.loads(file["run"][()])["settings"])
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise ZooError(f"{path} is damaged or is not a zoo checkpoint: {error}") from error


def _are_same_vectors(first: VectorSpec | None, second: VectorSpec | None) -> bool:
    if first is None or second is None:
        return first is second
    bits_match = first.bits == second.bits or None in (first.bits, second.bits)
    return first.checksum == second.checksum and bits_match


def _freeze(value: Any) -> Any:
    """Convert JSON data to nested tuples, which are hashable."""
    if isinstance(value, dict):
        return tuple((key, _freeze(value[key])) for key in sorted(value))
    return tuple(map(_freeze, value)) if isinstance(value, list) else value
