"""`zoo.load_corpus`, and the loading of one split from files or Python objects."""

import logging
import os
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import accumulate, groupby
from pathlib import PurePath
from sys import intern
from typing import Any

from zoo.corpora.corpus import Corpus
from zoo.corpora.document import Document
from zoo.corpora.formats.base import LabelNames, ReadOptions
from zoo.corpora.formats.cells import check_shape
from zoo.corpora.formats.in_memory import is_record, is_table, parse_objects
from zoo.corpora.formats.registry import parse_documents
from zoo.corpora.formats.source import Source
from zoo.corpora.sentence import Sentence
from zoo.datasets.catalog import CORPORA
from zoo.datasets.reading import DEFAULT_TOKENIZER, get_name, is_raw_text, tokenize_documents
from zoo.errors import ZooError, make_unknown_name_error
from zoo.utils.filesystem import PathLike

logger = logging.getLogger("zoo")

# A path, a table, or an iterable of paths, sentences, documents, records or spaCy docs.
SplitData = PathLike | Source | Iterable[Any]

# With fewer documents, holding one out would cost too much of the training data.
_MIN_DOCUMENTS_TO_HOLD_OUT = 3


class Split(list[Sentence]):
    """Sentences, and the `tokenizer` that a model needs if they came as raw text or offsets."""

    def __init__(self, sentences: Iterable[Sentence] = (), tokenizer: str | None = None) -> None:
        super().__init__(sentences)
        self.tokenizer = tokenizer


def load_corpus(
    name: str | None = None,
    *,
    train: SplitData | None = None,
    dev: SplitData | None = None,
    test: SplitData | None = None,
    format: str | None = None,
    columns: str | Sequence[str] | None = None,
    encoding: str = "utf-8",
    label_names: LabelNames | None = None,
    text_column: str | None = None,
    tokenizer: PathLike = DEFAULT_TOKENIZER,
) -> Corpus:
    """Load a named corpus, or your own data.

    Args:
        name: A name that `zoo list` shows. Otherwise pass `train`.
        train: Anything that `load_split` takes: paths, sentences, dictionaries, a data frame...
        dev: The same. Without it, a tenth of `train` is held out: of its documents if it came
            as text with character offsets, and otherwise of its sentences.
        test: The same.
        format: As in `zoo.read_documents`, like the next four.
        columns: The name of each column in order.
        encoding: The text encoding.
        label_names: The names of integer labels.
        text_column: The column or key that holds raw text.
        tokenizer: The preset or model directory that tokenizes raw text. It becomes
            `Corpus.tokenizer` if `train` needs one, and is then saved with the trained model.

    Returns:
        The corpus. Its `train` is empty if it is a named corpus for evaluation only.

    Raises:
        ZooError: If the name is unknown, or the data is malformed or empty.

    >>> len(load_corpus("sample").train) > 0
    True
    >>> rows = [{"text": "Hi Ada", "label": [[3, 6, "PER"]]}, {"text": "Hi all", "label": []}]
    >>> corpus = load_corpus(train=rows, dev=rows)
    >>> corpus.train[0], corpus.tokenizer
    (Sentence(['Hi', 'Ada'], ner=['O', 'B-PER']), 'en-tokenizer')
    """
    is_named = name is not None
    if name is not None:
        if name not in CORPORA:
            raise make_unknown_name_error("corpus", name, CORPORA)
        if not (train is dev is test is None):
            raise ZooError("Give either a corpus's name or train, dev and test data, not both")
        format, columns = format or CORPORA[name].format, columns or CORPORA[name].columns
        train, dev, test = (
            [Source(file, encoding) for file in CORPORA[name].files(split)] or None
            for split in ("train", "dev", "test")
        )
    elif train is None:
        raise ZooError(f"Give training data or the name of a corpus: {', '.join(CORPORA)}")

    def load(data: SplitData | None, role: str) -> Split:
        if data is None:
            return Split()
        split = load_split(
            data,
            role=role,
            tokenizer=tokenizer,
            format=format,
            columns=columns,
            encoding=encoding,
            label_names=label_names,
            text_column=text_column,
        )
        if not split and role != "test":
            location = f" in {data}" if isinstance(data, str | os.PathLike) else ""
            raise ZooError(f"The {role} data{location} has no sentences")
        return split

    training = load(train, "training")
    if name is None:
        name = _name_corpus(training[0], train)
    training, development = _hold_out_dev(training) if dev is None else (training, load(dev, "dev"))
    if is_named:
        training.tokenizer = None
    return Corpus(name, training, development, load(test, "test"), dev is None, training.tokenizer)


def load_split(
    data: SplitData,
    *,
    role: str = "input",
    tokenizer: PathLike = DEFAULT_TOKENIZER,
    **options: Any,
) -> Split:
    """Load the sentences of files or of Python objects.

    Texts that are marked as skipped or not annotated are left out if any others are annotated.

    Args:
        data: A path; a pandas `DataFrame`; a Hugging Face `Dataset`; or an iterable of paths,
            sentences, documents, dictionaries, `(text, {"entities": ...})` pairs or spaCy docs.
        role: What error messages call the data, such as "training".
        tokenizer: The preset or model directory that tokenizes raw text.
        **options: The fields of `ReadOptions`.

    Returns:
        The sentences. Their list's `tokenizer` is `None` if they came tokenized.

    Raises:
        ZooError: If the data is malformed, or has an item of another type.

    >>> load_split([("Hi Ada", {"entities": [(3, 6, "PER")]})])
    [Sentence(['Hi', 'Ada'], ner=['O', 'B-PER'])]
    """
    read_options = ReadOptions(**options)
    split = Split(tokenizer=data.tokenizer if isinstance(data, Split) else None)
    for name, parts in _parse_data(data, role, read_options):
        documents = list(parts)
        if any(document.spans is not None for document in documents):
            documents = _drop_unannotated(documents, name)
        if any(is_raw_text(each) or each.spans is not None for each in documents):
            split.tokenizer = os.fspath(tokenizer)
        for document in tokenize_documents(documents, tokenizer, name, read_options):
            split += document
    return split


def _name_corpus(first_sentence: Sentence, train: SplitData | None) -> str:
    """Return the name of the first training file, or "custom"."""
    if first_sentence.origin and first_sentence.origin[0] != _describe_data("training"):
        return PurePath(first_sentence.origin[0]).name
    return PurePath(train).name if isinstance(train, str | os.PathLike) else "custom"


def _describe_data(role: str) -> str:
    return f"The {role} data"


def _parse_data(
    data: SplitData, role: str, options: ReadOptions
) -> Iterator[tuple[str, Iterable[Document]]]:
    """Yield the name and the documents of each path, and of each run of objects, in `data`."""
    name = _describe_data(role)
    if is_table(data):
        yield name, _parse_objects(data, options, name)
        return
    if isinstance(data, Mapping):
        raise ZooError(f"{name} is a mapping. Pass one split of it, or a list of records")
    is_single = isinstance(data, str | os.PathLike | Source | Document) or not isinstance(
        data, Iterable
    )
    items: Iterable[Any] = [data] if is_single or is_record(data) else data  # type: ignore[assignment]
    for are_records, group in groupby(items, is_record):
        if are_records:
            yield name, _parse_objects(list(group), options, name)
            continue
        documents: list[Document] = []
        for item in group:
            if isinstance(item, str | os.PathLike | Source):
                yield name, documents
                documents = []
                yield get_name(item), map(_intern_strings, parse_documents(item, options))
            elif isinstance(item, Sentence | Document):
                document = Document([item]) if isinstance(item, Sentence) else item
                for sentence in document:
                    check_shape(sentence)
                is_modified = is_raw_text(document) or document.spans is not None
                documents.append(deepcopy(document) if is_modified else document)
            else:
                raise ZooError(f"{name} holds a {type(item).__name__}, not a Sentence or a record")
        yield name, documents


def _parse_objects(data: Any, options: ReadOptions, name: str) -> Iterator[Document]:
    schema, documents = parse_objects(data, options, name)
    logger.info("%s: %s", name, schema)
    return documents


def _drop_unannotated(documents: Sequence[Document], name: str) -> list[Document]:
    annotated = [d for d in documents if d.spans is not None or any(s.annotation for s in d)]
    if skipped_count := len(documents) - len(annotated):
        logger.info("%s: leaving out %d texts that are not annotated", name, skipped_count)
    return annotated


def _intern_strings(document: Document) -> Document:
    """Make equal strings one object, which keeps a large corpus small."""
    for sentence in document:
        for name in ("tokens", "lemmas", "upos", "xpos", "feats", "deprels", "deps", "misc"):
            if values := getattr(sentence, name):
                values[:] = map(intern, values)
    return document


def _hold_out_dev(split: Split) -> tuple[Split, Split]:
    """Return the training and dev parts of `split`."""
    if len(split) < 2:
        raise ZooError(
            f"{split[0].location}: the training data is one sentence, so none can be held out. "
            "Add a dev set, or the breaks between sentences"
        )
    # The sentences of one text share names, so splitting them would inflate the dev score.
    groups = [
        total - 1 for total in accumulate(i == 0 or s.starts_document for i, s in enumerate(split))
    ]
    unit = "documents"
    if split.tokenizer is None or groups[-1] + 1 < _MIN_DOCUMENTS_TO_HOLD_OUT:
        groups, unit = list(range(len(split))), "sentences"
    group_count = groups[-1] + 1
    # Of the generator's methods, only `random` gives the same numbers in every Python version.
    generator = random.Random(0)
    order = sorted(range(group_count), key=lambda _: generator.random())
    held_out = set(order[: max(1, group_count // 10)])
    logger.warning("No dev set: holding out %d of %d training %s", len(held_out), group_count, unit)
    training, development = Split(tokenizer=split.tokenizer), Split(tokenizer=split.tokenizer)
    for group, sentence in zip(groups, split, strict=True):
        (development if group in held_out else training).append(sentence)
    return training, development
