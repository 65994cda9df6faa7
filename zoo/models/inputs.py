"""The arguments of `fit`, `evaluate` and `predict`: arrays, or some form of sentences."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import keras

from zoo.corpora import SPAN_COLUMNS, Corpus, Sentence, convert
from zoo.datasets.loading import load_split
from zoo.errors import ZooError
from zoo.models.assets import load_tokenizer
from zoo.models.exporting import SAMPLE_SENTENCE_COUNT

if TYPE_CHECKING:
    from zoo.models.model import ZooModel

TAKES_IDS_MESSAGE = (
    "model was built without a corpus and takes integer token ids. Call "
    "model.fit(word_ids, tag_ids), or rebuild it with build_model(type, corpus)"
)


def name_arguments(
    method: Callable[..., Any], args: Sequence[Any], arguments: dict[str, Any]
) -> dict[str, Any]:
    """The arguments that follow `x` and `y` in a Keras method, by name."""
    names = list(inspect.signature(method).parameters)[3:]
    return dict(**dict(zip(names, args, strict=False)), **arguments)


def is_array_data(model: "ZooModel", x: Any) -> bool:
    """Whether `x` is for Keras itself: ids, or arrays by input name, or a dataset of those."""
    if model.takes_sentences:
        return isinstance(x, Mapping | keras.utils.PyDataset) or hasattr(x, "element_spec")
    first = x[0] if isinstance(x, list) and x else None
    if isinstance(first, Sentence) or (isinstance(first, list) and str in map(type, first)):
        raise ZooError(TAKES_IDS_MESSAGE)
    return True


def load_sentences(model: "ZooModel", x: Any, y: Iterable | None = None) -> Sequence[Sentence]:
    """Labelled sentences from any form of a split, or from lists of words and of labels."""
    if isinstance(x, Corpus):
        raise ZooError("Pass a split of the corpus, such as corpus.train, or use zoo.train")
    if y is None:
        return load_split(x)
    x, y, columns = list(x), list(y), model.config.columns
    if len(columns) != 1 or len(x) != len(y):
        raise ZooError(
            f"y takes one list of labels for each of the {len(x)} sentences, for a model with one "
            f"column. Received {len(y)} lists, and the model has the columns {list(columns)}"
        )
    labelled = []
    for words, labels in zip(x, y, strict=True):
        sentence = words if isinstance(words, Sentence) else Sentence(list(words))
        labels = convert(labels, "iob2") if columns[0] in SPAN_COLUMNS else list(labels)
        labelled.append(replace(sentence))
        setattr(labelled[-1], columns[0], labels)
    return load_split(labelled)


def sample_sentences(items: Sequence[Any]) -> list[Sentence]:
    """The first valid inputs of `predict`. The predictor reports invalid ones."""
    return [
        item if isinstance(item, Sentence) else Sentence(list(item))
        for item in items[:SAMPLE_SENTENCE_COUNT]
        if isinstance(item, Sentence)
        or (isinstance(item, list | tuple) and all(isinstance(word, str) for word in item))
    ]


def prepare_fit_arguments(
    model: "ZooModel", x: Any, y: Any, arguments: dict[str, Any]
) -> dict[str, Any]:
    """Keras's arguments of `fit`, as those of `fit_sentences`."""
    reject_weights(arguments)
    sentences = load_sentences(model, x, y)
    if tokenizer := getattr(sentences, "tokenizer", None):
        model.tokenizer = load_tokenizer(tokenizer)
    validation_data = arguments.pop("validation_data", None)
    fraction = arguments.pop("validation_split", 0)
    validation_sentences: Sequence[Sentence] = []
    if isinstance(validation_data, tuple) and not isinstance(validation_data[0], Sentence):
        validation_sentences = load_sentences(model, *validation_data)
    elif validation_data is not None:
        validation_sentences = load_sentences(model, validation_data)
    elif fraction:
        if not 0 < (count := int(len(sentences) * (1 - fraction))) < len(sentences):
            raise ZooError(f"validation_split={fraction} leaves the training or the dev set empty")
        sentences, validation_sentences = sentences[:count], sentences[count:]
    callbacks = arguments.get("callbacks") or []
    return arguments | {
        "sentences": sentences,
        "validation_sentences": validation_sentences,
        "epochs": arguments.get("epochs", model.config.options.epochs or 1),
        "callbacks": list(callbacks) if isinstance(callbacks, list | tuple) else [callbacks],
    }


def reject_weights(arguments: dict[str, Any]) -> None:
    for name in "class_weight", "sample_weight":
        if arguments.pop(name, None) is not None:
            raise ZooError(f"{name} applies to arrays only. For sentences, compile your own loss")
