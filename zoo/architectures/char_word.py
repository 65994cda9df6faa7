"""The entity tagger of Lample et al. (2016)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from zoo import blocks
from zoo.architectures.registry import create_tagging_tasks, register
from zoo.config import ModelConfig
from zoo.corpora.columns import SPAN_TARGET_ORDER
from zoo.options import TaggerOptions, option, probability_option


@dataclass(frozen=True, kw_only=True)
class CharWordOptions(TaggerOptions):
    encoder: str = option(
        "lstm",
        "The sentence encoder: a BiLSTM, dilated convolutions, or a transformer.",
        choices=("lstm", "cnn", "self-attention"),
    )
    encoder_layers: int = option(4, "Layers of a `cnn` or `self-attention` encoder.", minimum=1)
    wiring: str = option(
        "parallel",
        "What the backward LSTM reads: the words, or the forward LSTM's output (`stacked`).",
        choices=("parallel", "stacked"),
    )
    language_model: float = option(
        0.1, "Weight of the auxiliary language model loss. Only for a `parallel` BiLSTM."
    )
    swap_names: float = probability_option(
        0.15, "Data augmentation: fraction of entity mentions replaced in each epoch."
    )
    max_words: int | None = option(
        None, "Maximum size of the word vocabulary, vectors included.", minimum=1
    )
    max_chars: int | None = option(None, "Maximum size of the character vocabulary.", minimum=1)

    def get_featurizer_settings(self) -> dict[str, Any]:
        limits = {"max_words": self.max_words, "max_chars": self.max_chars}
        return super().get_featurizer_settings() | limits

    def get_augmentation_rates(self) -> dict[str, float]:
        # Replacing a mention would invalidate the labels of any other column.
        rate = self.swap_names if self.target in (None, "ner") else 0
        return super().get_augmentation_rates() | {"mention_replacement": rate}


@register(
    "char-word",
    options=CharWordOptions,
    tasks=partial(create_tagging_tasks, order=SPAN_TARGET_ORDER),
    spelling="affix-lstm",
    char_width=24,
    char_units=32,
    width=160,
    units=128,
    dropout=0.33,
    vector_dropout=0.0,
    recase=0.06,
    learning_rate=4e-3,
    batch_words=450,
    base_epochs=16,
)
def build_char_word(config: ModelConfig, options: CharWordOptions) -> blocks.Outputs:
    """Character LSTMs and word vectors, into a BiLSTM."""
    words = blocks.embed(config, options)
    if options.encoder != "lstm":
        encode = blocks.convolutional if options.encoder == "cnn" else blocks.self_attention
        states = encode(
            words, options.units, layers=options.encoder_layers, dropout_rate=options.dropout / 2
        )
    elif options.wiring == "parallel":
        states = blocks.recurrent(words, "lstm", options.units)
        if options.language_model:
            states = blocks.AuxiliaryLanguageModel(options.language_model)([states, words])
    else:
        forwards = blocks.recurrent(words, "lstm", options.units, bidirectional=False)
        backwards = blocks.recurrent(forwards, "lstm", options.units, backwards=True)
        states = blocks.join([forwards, backwards])
    return blocks.tag(states, config, options)
