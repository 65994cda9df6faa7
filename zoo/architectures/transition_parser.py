"""The arc-standard parser of Chen and Manning (2014)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from zoo import blocks
from zoo.architectures.registry import register
from zoo.config import ModelConfig
from zoo.decoding.transitions import RELATION_FEATURES, WORD_FEATURES
from zoo.options import Options, option
from zoo.tasks import TaggingTask, Task, TransitionParsingTask, create_tagging_task


@dataclass(frozen=True, kw_only=True)
class TransitionOptions(Options):
    features: str = option(
        "all", "Words, predicted tags and arc labels, or words alone.", choices=("all", "words")
    )
    units: int = option(200, "Units of the hidden layer.", minimum=1)
    tagger_units: int = option(64, "Units of the BiLSTM that predicts the tags.", minimum=1)
    tag_width: int = option(32, "Width of a tag's embedding.", minimum=1)


def create_parser_tasks(columns: Sequence[str], options: TransitionOptions) -> list[Task]:
    tag_columns = [column for column in ("upos", "xpos") if column in columns]
    taggers = map(create_tagging_task, tag_columns if options.features == "all" else ())
    return [*taggers, TransitionParsingTask(labelled="deprels" in columns)]


@register(
    "transition-parser",
    options=TransitionOptions,
    tasks=create_parser_tasks,
    width=96,
    dropout=0.2,
    learning_rate=4e-3,
    base_epochs=12,
)
def build_transition_parser(config: ModelConfig, options: TransitionOptions) -> blocks.Outputs:
    """A feed-forward network that chooses arc-standard moves."""
    [task] = config.get_tasks(TransitionParsingTask)
    words = blocks.embed(config, options)

    # The parser reads its own tagger's probabilities in training too, errors included.
    tags: blocks.Outputs = {}
    if taggers := config.get_tasks(TaggingTask):
        states = blocks.dropout(
            blocks.recurrent(words, "lstm", options.tagger_units), options.dropout
        )
        for tagger in taggers:
            tags |= blocks.tagging_head(states, tagger, weight=0.25)
        probabilities = blocks.join([output.scores for output in tags.values()])
        words = blocks.join([words, blocks.dense(probabilities, options.tag_width, None)])

    parts = [blocks.word_slots(words, len(WORD_FEATURES), options.units)]
    if task.labelled and options.features == "all":
        slot_count, label_count = len(RELATION_FEATURES), len(task.labels)
        parts.append(
            blocks.label_slots("relation_slots", slot_count, label_count, options.units, 16)
        )
    hidden = blocks.dropout(blocks.hidden_layer(parts, "relu"), options.dropout)
    return tags | blocks.classify(hidden, "moves", task.class_count)
