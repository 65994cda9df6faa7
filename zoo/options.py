"""Options. Each is declared once; validation, `--set`, `zoo list` and the docs read it here."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self, get_args, get_type_hints

from zoo.errors import ZooError, make_unknown_name_error


def option(
    default: Any,
    help: str,
    *,
    choices: tuple[str | int, ...] = (),
    minimum: float = 0,
    exclusive_maximum: float = math.inf,
) -> Any:
    """Declare a field of an options class. A number must be in `[minimum, exclusive_maximum)`."""
    metadata = {"help": help, "choices": choices, "range": (minimum, exclusive_maximum)}
    return dataclasses.field(default=default, metadata=metadata)


def probability_option(default: float, help: str) -> Any:
    """Declare a field whose value is in `[0, 1)`."""
    return option(default, help, exclusive_maximum=1)


@dataclass(frozen=True, kw_only=True)
class TrainingOptions:
    """How a model is trained. `zoo.train` can change these for a model that is already built."""

    word_dropout: float = option(
        2.0, "α: a word seen n times is replaced by the OOV row with probability α / (α + n)."
    )
    vector_dropout: float = probability_option(0.05, "Probability of zeroing a word's vector.")
    recase: float = probability_option(
        0.0, "Data augmentation: fraction of sentences put in lower or upper case."
    )
    rehearsal: float = option(
        1.0, "Fine-tuning: relative amount of text labelled by the starting model; 0 turns it off."
    )

    epochs: int | None = option(None, "Passes over the data; unset, see `base_epochs`.", minimum=1)
    base_epochs: int = option(
        10, "Epochs for 200,000 words; a quarter of the words gets twice as many.", minimum=1
    )
    patience: int | None = option(
        None, "Early stopping: epochs with no better dev score; unset, half of all.", minimum=1
    )
    batch_words: int = option(800, "Maximum words in a batch, padding included.", minimum=1)
    batch_sentences: int | None = option(None, "Maximum sentences in a batch.", minimum=1)
    learning_rate: float = option(5e-3, "Adam's peak learning rate.")
    schedule: str = option(
        "cosine",
        "The learning rate schedule; `cosine` has a warm-up.",
        choices=("cosine", "inverse-time", "cyclical", "constant"),
    )
    decay: float = option(5e-4, "Decay rate per step of the `inverse-time` schedule.")
    weight_decay: float = option(0.1, "Decoupled weight decay.")
    averaging: float = probability_option(
        0.03, "Horizon of the weights' EMA, as a fraction of all steps; 0 turns it off."
    )
    quantize: bool = option(True, "Predict with int8 weights, which is about twice as fast.")

    @classmethod
    def resolve(cls, values: Mapping[str, Any]) -> Self:
        """Validate `values`, which may be text as typed after `--set`, and fill in the defaults."""
        fields = {field.name: field for field in dataclasses.fields(cls)}
        hints = get_type_hints(cls)
        for name in values:
            if name not in fields:
                raise make_unknown_name_error("option", name, fields)
        return cls(
            **{
                name: _parse_option_value(fields[name], hints[name], values[name])
                for name in values
            }
        )

    def to_dict(self) -> dict[str, Any]:
        """All options by name, as reports and `config.json` hold them."""
        return dataclasses.asdict(self)

    def get_augmentation_rates(self) -> dict[str, float]:
        """The rate of each of `zoo.models.augmentation.AUGMENTERS` that training applies."""
        return {"recasing": self.recase}


@dataclass(frozen=True, kw_only=True)
class Options(TrainingOptions):
    """What every architecture takes: how words are represented, and how it is trained."""

    spelling: str = option(
        "affixes",
        "The character-level features; `affix-lstm` is a BiLSTM that reads 8 characters at each "
        "end, and `none` gives words alone.",
        choices=("affixes", "cnn", "lstm", "affix-lstm", "none"),
    )
    shape: bool = option(True, "Add the word shape: its pattern of capitals and digits.")
    word_width: int = option(48, "Width of the trained word embedding; 0 omits it.")
    char_width: int = option(16, "Width of a character or affix embedding.", minimum=1)
    char_units: int = option(64, "Filters of the character CNN, or units of each LSTM.", minimum=1)
    width: int = option(128, "Width that a word's features are projected to; 0 concatenates them.")
    embedding_layers: int = option(0, "Extra dense layers on the embeddings.")
    lowercase: bool = option(True, "Lower-case words before looking up the trained embedding.")
    zero_digits: bool = option(True, "Map digits to 0 before looking up the trained embedding.")
    n_vectors: int = option(400_000, "Most frequent vectors kept, besides those of training words.")
    vector_bits: int = option(4, "Bits per component of a kept vector.", choices=(2, 4, 8))

    backbone: str | None = option(
        None, "A pretrained transformer: a Hugging Face name or a local directory."
    )
    backbone_layers: int | None = option(
        None, "Keep only the backbone's lowest layers; unset, all.", minimum=1
    )
    trainable_layers: int = option(0, "Fine-tune the top layers of those kept.")

    dropout: float = probability_option(0.35, "Dropout between the stages.")
    input_dropout: float = probability_option(
        0.25, "Dropout on a word's features, before the projection."
    )

    @property
    def reads_characters(self) -> bool:
        """Whether `spelling` needs the input `chars`."""
        return self.spelling not in ("affixes", "none")

    def get_featurizer_settings(self) -> dict[str, Any]:
        """The `LexicalFeaturizer` fields that these options set."""
        return {"lowercase": self.lowercase, "zero_digits": self.zero_digits}


@dataclass(frozen=True, kw_only=True)
class SavedOptions(Options):
    """Options read without their architecture, which prediction does not need."""

    architecture_options: dict[str, Any] = dataclasses.field(default_factory=dict)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Self:
        common_names = {field.name for field in dataclasses.fields(Options)}
        common = {name: value for name, value in values.items() if name in common_names}
        others = {name: value for name, value in values.items() if name not in common_names}
        return cls(**common, architecture_options=others)

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        others = values.pop("architecture_options")
        return values | others


@dataclass(frozen=True, kw_only=True)
class TargetOptions(Options):
    """For an architecture that learns one column."""

    target: str | None = option(
        None,
        "The column to learn; unset, the default among those that the corpus has.",
        choices=("upos", "xpos", "feats", "lemmas", "deprels", "chunks", "ner"),
    )


@dataclass(frozen=True, kw_only=True)
class TaggerOptions(TargetOptions):
    """For an encoder with a tagging head on top."""

    units: int = option(158, "Units of each encoder layer, per direction.", minimum=1)
    head_layers: int = option(0, "Extra dense layers before the output.")
    batch_norm: bool = option(False, "Batch normalization after the encoder, ignoring padding.")
    crf: bool = option(False, "Score whole tag sequences with a CRF.")
    context: int = option(0, "Words of document context on each side of a sentence.")

    def get_featurizer_settings(self) -> dict[str, Any]:
        return super().get_featurizer_settings() | {"context_size": self.context}


def _parse_option_value(field: dataclasses.Field, hint: Any, value: Any) -> Any:
    value_type, *is_optional = get_args(hint) or (hint,)
    if is_optional and (value is None or str(value).lower() == "none"):
        return None
    if (choices := [*map(str, field.metadata.get("choices", ()))]) and str(value) not in choices:
        raise make_unknown_name_error(field.name, value, choices)
    if value_type is bool:
        if str(value).lower() not in ("true", "false"):
            raise ZooError(f"Option {field.name} is true or false, not {value!r}")
        return str(value).lower() == "true"
    if value_type is str:
        return ",".join(value) if isinstance(value, list | tuple) else str(value)
    return _parse_number(field, value_type, value)


def _parse_number(field: dataclasses.Field, number_type: type, value: Any) -> float:
    minimum, exclusive_maximum = field.metadata.get("range", (0, math.inf))
    try:
        is_convertible = isinstance(value, str | (Integral if number_type is int else Real))
        if is_convertible and minimum <= (number := number_type(value)) < exclusive_maximum:
            return number
    except ValueError:
        pass
    expected = f"{'an integer' if number_type is int else 'a number'} of at least {minimum}"
    limit = f" and below {exclusive_maximum}" if exclusive_maximum < math.inf else ""
    raise ZooError(f"Option {field.name} is {expected}{limit}, not {value!r}")
