"""`Featurizer`, which turns sentences into a network's inputs, and `InputSpec`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from zoo.corpora import Sentence
from zoo.errors import ZooError
from zoo.features.batching import Ragged

Arrays = dict[str, np.ndarray]


class Level(Enum):
    """What one row of an input stands for."""

    # `(word types, *shape)`, indexed by the input `words`. Row 0 is for padding.
    WORD_TYPE = "word type"
    # The other levels are `(batch, steps, *shape)`, padded on the right.
    TOKEN = "token"
    SUBWORD = "subword"
    DECODER_STEP = "decoder step"


@dataclass(frozen=True)
class InputSpec:
    """One named input of a network.

    Args:
        name: The name of the `keras.Input`.
        shape: The shape of one row; `None` for an axis of any size.
        dtype: A NumPy type name.
        level: What a row stands for. By default a token.
        pad_value: The value of padding rows.
        bound: A bound on the absolute values, if one is known. It allows int8 LSTM kernels.
    """

    name: str
    shape: tuple[int | None, ...] = (1,)
    dtype: str = "float32"
    level: Level = Level.TOKEN
    pad_value: int = 0
    bound: float = math.inf

    @property
    def batch_shape(self) -> tuple[int | None, ...]:
        """The shape of a collated batch."""
        return (None,) * (1 if self.level is Level.WORD_TYPE else 2) + self.shape


# Every network reads this: each token's row among the batch's word types, and 0 for padding.
WORDS_SPEC = InputSpec("words", (), "int32")


class Featurizer:
    """Turns sentences into named arrays. Subclass it as a dataclass to add a per-word feature.

    Declare `input_specs` and implement `encode_sentence`. The dataclass fields are saved with the
    model as JSON, so the class must be defined again before that model is loaded.

    >>> @dataclass
    ... class CityFlag(Featurizer):
    ...     cities: list[str]
    ...     input_specs = (InputSpec("is_city"),)
    ...
    ...     def encode_sentence(self, sentence):
    ...         return {"is_city": [word in self.cities for word in sentence.tokens]}
    >>> CityFlag(["Oslo"]).encode_sentences([Sentence(["To", "Oslo"])])["is_city"].values.tolist()
    [[0.0], [1.0]]
    """

    # Subclasses by `kind`, their key in `config.json`. It defaults to the class name.
    kinds: ClassVar[dict[str, type["Featurizer"]]] = {}
    kind: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls.kind = vars(cls).get("kind", cls.__name__)
        Featurizer.kinds[cls.kind] = cls

    @property
    def input_specs(self) -> Sequence[InputSpec]:
        """The inputs that this featurizer fills."""
        raise ZooError(f"{type(self).__name__} must declare input_specs")

    def encode_sentence(self, sentence: Sentence) -> Mapping[str, Any]:
        """For each `TOKEN` or `SUBWORD` input, one row for each token or subword."""
        return {}

    def encode_sentences(self, sentences: Sequence[Sentence]) -> dict[str, Ragged]:
        """`encode_sentence` for a batch. Override it to vectorize; threads may call it at once."""
        specs = [spec for spec in self.input_specs if spec.level is not Level.WORD_TYPE]
        encoded = [self.encode_sentence(sentence) for sentence in sentences] if specs else []
        return {spec.name: self._stack_rows(spec, sentences, encoded) for spec in specs}

    def encode_word_types(self, words: Sequence[str]) -> Arrays:
        """For each `WORD_TYPE` input, one row for each of `words`."""
        return {}

    def extend_vocabulary(self, sentences: Sequence[Sentence]) -> Self:
        """A copy that also knows these training sentences. Existing ids must keep their meaning."""
        return self

    def precompute_features(self, sentences: Sequence[Sentence], verbose: bool = True) -> None:
        """Called before training with the sentences that every epoch encodes, to fill a cache."""

    def get_config(self) -> dict[str, Any]:
        """The JSON form, for `config.json`."""
        return asdict(self) if is_dataclass(self) else dict(vars(self))

    def save_assets(self, directory: Path) -> None:
        """Write the files that are too large for `get_config` into the model directory."""

    @classmethod
    def from_config(cls, config: dict[str, Any], directory: Path) -> Self:
        """The inverse of `get_config` and `save_assets`."""
        return cls(**config)

    def _stack_rows(
        self, spec: InputSpec, sentences: Sequence[Sentence], encoded: list[Mapping[str, Any]]
    ) -> Ragged:
        rows = []
        for sentence, arrays in zip(sentences, encoded, strict=True):
            row_count = len(sentence) if spec.level is Level.TOKEN else -1
            try:
                array = np.asarray(arrays[spec.name], spec.dtype)
                rows.append(array.reshape(row_count, *(size or -1 for size in spec.shape)))
            except (KeyError, ValueError, TypeError) as error:
                raise ZooError(
                    f"{sentence.location}: {type(self).__name__}.encode_sentence must return "
                    f"{spec.name!r} with one {spec.dtype} row of shape {spec.shape} for each "
                    f"{spec.level.value} ({error!r})"
                ) from error
        return Ragged(np.concatenate(rows), np.fromiter(map(len, rows), np.int32))
