"""The feed-forward tagger."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from zoo import blocks
from zoo.architectures.registry import register, select_target
from zoo.config import ModelConfig
from zoo.corpora.columns import DEFAULT_TARGET_ORDER
from zoo.options import TargetOptions, option
from zoo.tasks import TaggingTask, Task, create_tagging_task
from zoo.tasks.tagging import PREVIOUS_TAG_COUNT


@dataclass(frozen=True, kw_only=True)
class WindowOptions(TargetOptions):
    units: int = option(256, "Units of the hidden layer.", minimum=1)
    activation: str = option(
        "relu", "The hidden layer's activation.", choices=("relu", "tanh", "logistic")
    )
    previous_tags: bool = option(True, "Also read the two tags before the word.")


def create_window_tasks(columns: Sequence[str], options: WindowOptions) -> list[Task]:
    decoder = "greedy" if options.previous_tags else "softmax"
    return [create_tagging_task(select_target(columns, options, DEFAULT_TARGET_ORDER), decoder)]


@register("window", options=WindowOptions, tasks=create_window_tasks, learning_rate=3e-3)
def build_window(config: ModelConfig, options: WindowOptions) -> blocks.Outputs:
    """One hidden layer over five words and the two previous tags."""
    [task] = config.get_tasks(TaggingTask)
    words = blocks.Window(reach=2)(blocks.embed(config, options))
    parts = [blocks.dense(words, options.units, None, use_bias=False)]
    if options.previous_tags:
        tag_count = len(task.labels)
        parts.append(
            blocks.label_slots("previous_tags", PREVIOUS_TAG_COUNT, tag_count, options.units)
        )
    hidden = blocks.hidden_layer(parts, options.activation, bias=0.2)
    return blocks.tagging_head(blocks.dropout(hidden, options.dropout), task)
