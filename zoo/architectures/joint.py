"""One encoder for every column."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from zoo import blocks
from zoo.architectures.registry import register
from zoo.config import ModelConfig
from zoo.corpora import COLUMNS
from zoo.errors import make_unknown_name_error
from zoo.options import Options, option, probability_option
from zoo.tasks import GraphParsingTask, SpanTaggingTask, TaggingTask, Task, create_tagging_task

# The int8 export adds two units to each LSTM, which makes these multiples of the SIMD width.
SIZES: dict[str, dict[str, float]] = {
    "fast": {"width": 128, "units": 94, "head_width": 96, "base_epochs": 12, "dropout": 0.12},
    "default": {},
    "accurate": {
        "width": 256,
        "units": 222,
        "layers": 3,
        "head_width": 192,
        "base_epochs": 24,
        "dropout": 0.3,
        "weight_dropout": 0.3,
        "head_dropout": 0.15,
        "weight_decay": 0.15,
        "averaging": 0.06,
    },
}


@dataclass(frozen=True, kw_only=True)
class JointOptions(Options):
    size: str = option("default", "A set of defaults, from fast to accurate.", choices=(*SIZES,))
    targets: str | None = option(
        None, "The columns to learn, such as `upos,heads,deprels`; unset, all that the corpus has."
    )
    units: int = option(158, "Units of each BiLSTM layer, in each direction.", minimum=1)
    layers: int = option(2, "BiLSTM layers.", minimum=1)
    weight_dropout: float = probability_option(0.0, "Dropout on the LSTMs' recurrent weights.")
    head_width: int = option(128, "Width of the heads' hidden layers.", minimum=2)
    head_dropout: float = probability_option(0.1, "Dropout inside the heads.")
    tag_weight: float = option(0.7, "Weight of each tagging loss; the parser's is 1.")
    span_width: int = option(
        0, "Width of a hidden layer of their own for entities and chunks; 0 shares the tags'."
    )
    span_weight: float = option(1.0, "Factor on `tag_weight` for entities and chunks.")


def create_joint_tasks(columns: Sequence[str], options: JointOptions) -> list[Task]:
    if options.targets:
        columns = options.targets.replace(",", " ").split()
    for column in columns:
        if column not in COLUMNS:
            raise make_unknown_name_error("column", column, COLUMNS)
    tagged = [
        column
        for column in COLUMNS
        if column in columns and column not in GraphParsingTask().columns
    ]
    tasks: list[Task] = [*map(create_tagging_task, tagged)]
    if "heads" in columns or "deprels" in columns:
        tasks.append(GraphParsingTask(labelled="deprels" in columns))
    return tasks


@register(
    "joint",
    options=JointOptions,
    tasks=create_joint_tasks,
    sizes=SIZES,
    is_extensible=True,
    width=192,
    dropout=0.3,
    base_epochs=20,
    word_dropout=1.0,
)
def build_joint(config: ModelConfig, options: JointOptions) -> blocks.Outputs:
    """Tags, features, lemmas, entities and a biaffine parser on one BiLSTM encoder."""
    words = blocks.embed(config, options)
    states = [words]
    for _ in range(options.layers):
        encoded = blocks.recurrent(
            states[-1], "lstm", options.units, weight_dropout=options.weight_dropout
        )
        states.append(blocks.dropout(encoded, options.dropout))

    outputs: blocks.Outputs = {}
    if taggers := config.get_tasks(TaggingTask):
        # Tags read the first layer, which leaves the later ones to the parser.
        shared = blocks.dense(blocks.join([words, states[1]]), options.head_width * 3 // 2)
        shared = blocks.dropout(shared, options.head_dropout)
        for tagger in taggers:
            hidden, weight = shared, options.tag_weight
            if isinstance(tagger, SpanTaggingTask):
                weight *= options.span_weight
                if options.span_width:
                    name = f"{tagger.column}_hidden"
                    hidden = blocks.dense(blocks.join(states), options.span_width, name=name)
                    hidden = blocks.dropout(hidden, options.head_dropout)
            outputs |= blocks.tagging_head(hidden, tagger, weight)
    for parser in config.get_tasks(GraphParsingTask):
        outputs |= blocks.biaffine_head(
            states[-1], parser, options.head_width // 2 * 2, options.head_dropout
        )
    return outputs
