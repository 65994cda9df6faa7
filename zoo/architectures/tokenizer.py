"""From characters to words and sentences."""

from __future__ import annotations

from dataclasses import dataclass

from zoo import blocks
from zoo.architectures.registry import register
from zoo.config import ModelConfig
from zoo.options import Options, option
from zoo.tasks import TokenizationTask


@dataclass(frozen=True, kw_only=True)
class TokenizerOptions(Options):
    units: int = option(62, "Units of the BiLSTM, in each direction.", minimum=1)


@register(
    "tokenizer",
    options=TokenizerOptions,
    tasks=lambda columns, options: [TokenizationTask()],
    spelling="cnn",
    char_units=48,
    word_width=24,
    width=64,
    dropout=0.15,
    input_dropout=0.2,
    base_epochs=5,
    batch_words=1200,
)
def build_tokenizer(config: ModelConfig, options: TokenizerOptions) -> blocks.Outputs:
    """A character CNN and a BiLSTM that find words, multiword tokens and sentences."""
    [task] = config.tasks
    segments = blocks.embed(config, options)
    states = blocks.dropout(blocks.recurrent(segments, "lstm", options.units), options.dropout)
    return blocks.classify(states, "ends", 3) | blocks.classify(states, "splits", len(task.labels))
