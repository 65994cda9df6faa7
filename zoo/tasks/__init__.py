"""For each kind of annotation: sentences to targets, and scores to annotations."""

from zoo.tasks.base import Task
from zoo.tasks.graph_parsing import GraphParsingTask
from zoo.tasks.lemmatization import LemmatizationTask
from zoo.tasks.span_tagging import SpanTaggingTask
from zoo.tasks.tagging import TaggingTask
from zoo.tasks.tokenization import TokenizationTask
from zoo.tasks.transition_parsing import TransitionParsingTask

__all__ = [
    "GraphParsingTask",
    "LemmatizationTask",
    "SpanTaggingTask",
    "TaggingTask",
    "Task",
    "TokenizationTask",
    "TransitionParsingTask",
    "create_tagging_task",
]


def create_tagging_task(column: str, decoder: str = "softmax") -> TaggingTask:
    """The task that learns a word-level column."""
    kinds = {"lemmas": LemmatizationTask, "ner": SpanTaggingTask, "chunks": SpanTaggingTask}
    return kinds.get(column, TaggingTask)(column, decoder)
