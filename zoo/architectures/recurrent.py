"""Taggers with a recurrent encoder."""

from __future__ import annotations

from functools import partial

from zoo import blocks
from zoo.architectures.registry import register
from zoo.config import ModelConfig
from zoo.options import TaggerOptions

register_tagger = partial(
    register,
    width=160,
    char_width=24,
    dropout=0.3,
    word_dropout=1.0,
    learning_rate=3.5e-3,
    batch_words=600,
)


@register_tagger("bilstm", "Bidirectional LSTM Model")
def build_bilstm(config: ModelConfig, options: TaggerOptions) -> blocks.Outputs:
    """A BiLSTM and a dense output."""
    words = blocks.embed(config, options)
    states = blocks.recurrent(words, "lstm", options.units)
    return blocks.tag(states, config, options)


@register_tagger("gru", "GRU Model")
def build_gru(config: ModelConfig, options: TaggerOptions) -> blocks.Outputs:
    """A bidirectional GRU and a dense output."""
    words = blocks.embed(config, options)
    states = blocks.recurrent(words, "gru", options.units)
    return blocks.tag(states, config, options)


@register_tagger("lstm", "LSTM Model", units=190)
def build_lstm(config: ModelConfig, options: TaggerOptions) -> blocks.Outputs:
    """One forward LSTM, which never sees the words to the right."""
    words = blocks.embed(config, options)
    states = blocks.recurrent(words, "lstm", options.units, bidirectional=False)
    return blocks.tag(states, config, options)


@register_tagger("2-lstm", "2 LSTM Model")
def build_two_lstm(config: ModelConfig, options: TaggerOptions) -> blocks.Outputs:
    """Two BiLSTM layers and a dense output."""
    words = blocks.embed(config, options)
    states = blocks.dropout(blocks.recurrent(words, "lstm", options.units), options.dropout)
    states = blocks.recurrent(states, "lstm", options.units)
    return blocks.tag(states, config, options)


@register_tagger("2-dense", "Bidirectional LSTM Model with 2 Dense", head_layers=1)
def build_two_dense(config: ModelConfig, options: TaggerOptions) -> blocks.Outputs:
    """A BiLSTM and two dense layers."""
    return build_bilstm(config, options)
