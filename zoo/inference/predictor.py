"""`Predictor`, the object that `zoo.load` returns."""

import logging
import os
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, tee
from numbers import Real
from typing import Any, TypeVar

from zoo.corpora import (
    Document,
    ReadOptions,
    Sentence,
    detect_format,
    join_raw_text,
    open_sources,
    parse_documents,
)
from zoo.corpora.alignment import AlignmentReport, align_spans
from zoo.corpora.document import flatten_documents
from zoo.errors import ZooError
from zoo.features.context import iterate_context_windows
from zoo.inference.annotator import Annotator
from zoo.inference.gazetteer import Gazetteer, GazetteerSource
from zoo.inference.tokenizer import BLOCK_CHARACTERS, Tokenizer
from zoo.scoring import Scorer
from zoo.scoring.end_to_end import score_raw_text
from zoo.scoring.metrics import Scores
from zoo.tasks import TokenizationTask
from zoo.utils.filesystem import PathLike
from zoo.utils.threads import map_in_threads

logger = logging.getLogger("zoo")

Item = TypeVar("Item")

# Each word type is computed once per chunk, so larger chunks trade memory for speed.
_CHUNK_WORDS = 30_000
# Bounds the memory of a chunk of short or empty texts, whose metadata may be large.
_CHUNK_ITEMS = 2_500
# A tokenized document is read in parts of this size.
_PART_WORDS = 10_000
_RAW_FORMATS = ("text", "lines")


class Predictor:
    """Annotates text with an optional tokenizer and one or more models in sequence.

    It is thread-safe and picklable. `zoo.load` creates one.

    Args:
        annotators: The models, in order. At most one is a tokenizer.
        known_words: The training vocabulary, for OOV accuracy.
        threads: The maximum number of threads. The default is the CPU count, at most 4.
        gazetteer: Names that override predicted entities: a mapping from name to type, or a file.

    Raises:
        ZooError: If `threads` is below 1 or the gazetteer is invalid.

    >>> zoo.load("en-pos")("Dogs bark.")[0].upos
    ['NOUN', 'VERB', 'PUNCT']
    """

    def __init__(
        self,
        annotators: Sequence[Annotator],
        known_words: Container[str] | None = None,
        threads: int | None = None,
        gazetteer: GazetteerSource | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise ZooError(f"threads must be at least 1. Received: threads={threads}")
        tokenizers = (each for each in annotators if each.config.get_tasks(TokenizationTask))
        self.tokenizer = next(tokenizers, None)
        self.annotators = tuple(each for each in annotators if each.config.columns)
        self.known_words = known_words
        self.threads = threads or min(4, os.cpu_count() or 1)
        self.gazetteer = None if gazetteer is None else Gazetteer(gazetteer)

    def __repr__(self) -> str:
        types = " + ".join(part.config.type for part in self.parts)
        return f"<Predictor {types}: {', '.join(self.columns) or 'tokens'}>"

    @property
    def parts(self) -> tuple[Annotator, ...]:
        """The tokenizer, if there is one, and the annotators."""
        return (self.tokenizer, *self.annotators) if self.tokenizer else self.annotators

    @property
    def columns(self) -> tuple[str, ...]:
        """The predicted columns."""
        columns = [column for each in self.annotators for column in each.config.columns]
        return tuple(dict.fromkeys(columns if self.gazetteer is None else [*columns, "ner"]))

    def __call__(self, text: str, *, by_line: bool = False) -> Document:
        """Tokenize and annotate one text. For many texts, `annotate_texts` is much faster.

        Args:
            text: Raw text.
            by_line: Whether each line is one sentence.

        Returns:
            The annotated document.

        Raises:
            ZooError: If `text` is not a string, or the model has no tokenizer.
        """
        if not (isinstance(text, str | Document) or _is_missing(text)):
            raise ZooError(
                "text must be a string. Pass many texts to annotate_texts(), and lists of words "
                f"to predict(). Received: text={text!r:.60}"
            )
        [document] = self.annotate_texts([text], by_line=by_line)
        return document

    def annotate_texts(
        self, texts: Iterable[str | Document | None], *, by_line: bool = False
    ) -> Iterator[Document]:
        """Annotate many texts lazily and in bounded memory, in batches that span texts.

        Args:
            texts: Strings or `Document`s. `None`, NaN and pandas' NA count as empty text.
                A `Document` is copied with its metadata, and tokenized if it has no sentences.
            by_line: Whether each line is one sentence.

        Returns:
            An iterator with one `Document` for each text, in order.

        Raises:
            ZooError: If `texts` is a single string or a table, if an item has another type, or
                if the model has no tokenizer.

        >>> documents = zoo.load("en-ner").annotate_texts(["She lives in Paris.", None])
        >>> [[entity.text for entity in document.entities] for document in documents]
        [['Paris'], []]
        """
        # Iterating over these would yield characters, keys or column names.
        is_scalar = isinstance(texts, str | bytes | Mapping | Document)
        if is_scalar or hasattr(texts, "columns") or not hasattr(texts, "__iter__"):
            raise ZooError(
                'texts must be an iterable of strings, such as [text] or frame["text"]. '
                f"Received: a {type(texts).__name__}"
            )
        documents = (_copy_document(text, index) for index, text in enumerate(texts))
        return self._annotate_documents(self._tokenize_documents(documents, by_line))

    def predict(self, sentences: Iterable[Sequence[str] | Sentence]) -> Document:
        """Annotate tokenized sentences.

        Args:
            sentences: Lists of words, `Sentence`s, or a `Document`.

        Returns:
            Copies in which only the predicted columns differ, with a document's text and metadata.

        Raises:
            ZooError: If a sentence is not a list of strings.

        >>> zoo.load("en-pos").predict([["Dogs", "bark", "."]])[0].upos
        ['NOUN', 'VERB', 'PUNCT']
        """
        if isinstance(sentences, Document):
            [document] = self.annotate_texts([sentences])
            return document
        return Document(self.stream(sentences))

    def stream(self, sentences: Iterable[Sequence[str] | Sentence]) -> Iterator[Sentence]:
        """Like `predict`, but lazy and in bounded memory."""
        return self._annotate_sentences(map(_copy_sentence, sentences))

    def stream_text(self, chunks: Iterable[str], *, by_line: bool = False) -> Iterator[Sentence]:
        """Annotate one text that arrives in chunks, such as an open file, in bounded memory."""
        parts = self._create_tokenizer(by_line).tokenize_chunks(chunks)
        return self._annotate_sentences(flatten_documents(parts))

    def annotate_file(self, path: PathLike, **options: Any) -> Iterator[Document]:
        """Annotate the documents or rows of a file lazily and in bounded memory.

        Args:
            path: A file, a directory, or "-" for standard input. Prose is read as raw text.
            **options: `format`, `columns`, `encoding`, `label_names` and `text_column`, as in
                `zoo.read_documents`.

        Returns:
            The documents in order, with their metadata, including empty ones. A long document
            comes in parts, of which all but the first have `is_continuation`.

        Raises:
            ZooError: If a file is malformed, or has raw text and the model has no tokenizer.

        >>> from pathlib import Path
        >>> _ = Path("rows.csv").write_text("id,text\\n007,She lives in Paris.")
        >>> [document] = zoo.load("en-ner").annotate_file("rows.csv")
        >>> document.metadata, document.entities[0].text
        ({'id': '007'}, 'Paris')
        """
        return self._annotate_documents(self._read_documents(path, ReadOptions(**options)))

    def stream_file(self, path: PathLike, **options: Any) -> Iterator[Sentence]:
        """Yield the sentences of `annotate_file`, with offsets into each whole document."""
        return flatten_documents(self.annotate_file(path, **options))

    def evaluate(self, gold: Iterable[Sentence], *, raw: bool = False) -> dict[str, Scores]:
        """Score the model on labelled sentences.

        Args:
            gold: The labelled sentences.
            raw: Whether the model starts from running text instead of the gold words.
                A tokenizer alone always does.

        Returns:
            The scores of each predicted column that `gold` has labels in.

        Raises:
            ZooError: If `gold` has no label in any predicted column.

        >>> scores = zoo.load("en-pos").evaluate(zoo.load_corpus("sample").test)
        >>> scores["upos"]["accuracy"] > 90
        True
        """
        references, inputs = tee(gold)
        return self.score_predictions(references, self.predict_gold(inputs, raw=raw), raw=raw)

    def predict_gold(self, gold: Iterable[Sentence], *, raw: bool = False) -> Iterator[Sentence]:
        """Lazily make the predictions that `score_predictions` compares with `gold`."""
        if raw or not self.columns:
            return self.stream_text([join_raw_text(gold)])
        return self.stream(gold)

    def score_predictions(
        self, gold: Iterable[Sentence], predicted: Iterable[Sentence], *, raw: bool = False
    ) -> dict[str, Scores]:
        """Score the result of `predict_gold`, as `evaluate` does."""
        gold = iter(gold)
        if (first := next(gold, None)) is None:
            raise ZooError("The gold data is empty")
        gold = chain([first], gold)
        if raw or not self.columns:
            return score_raw_text(list(gold), list(predicted), self.columns)
        scorer = Scorer(self.columns, self.known_words)
        for gold_sentence, predicted_sentence in zip(gold, predicted, strict=True):
            scorer.add([gold_sentence], [predicted_sentence])
        if not (scores := scorer.result()):
            raise ZooError(
                f"{first.location}: the gold data has none of what the model predicts: "
                + ", ".join(self.columns)
            )
        return scores

    def _create_tokenizer(self, by_line: bool) -> Tokenizer:
        if self.tokenizer is None:
            raise ZooError(
                "This model has no tokenizer, so it cannot read raw text. Pass tokenized input "
                "(predict(), or --format words), or chain a tokenizer before it: "
                "zoo chain en-tokenizer MODEL --out DIRECTORY"
            )
        return Tokenizer(self.tokenizer, by_line, self._map_batches, self.gazetteer)

    def _read_documents(self, path: PathLike, options: ReadOptions) -> Iterator[Document]:
        """Yield the tokenized documents of the files at `path`."""
        by_line, report = options.format == "lines", AlignmentReport()
        for source in open_sources(path, options.encoding):
            format = detect_format(source, options, "text")
            if format in _RAW_FORMATS and self.tokenizer and not options.columns:
                # Only the tokenizer can split a long text without breaking a sentence.
                logger.info("%s: reading as %s (raw text)", source.name, format)
                parts = self._create_tokenizer(by_line).tokenize_chunks(source.chunks())
                yield from (part for part in parts if part.text or not part.is_continuation)
                continue
            documents = parse_documents(source, options, "text", _PART_WORDS)
            for document in self._tokenize_documents(documents, by_line):
                # Gold entities are kept, like any other column that is not predicted.
                has_offsets = document and all(sentence.offsets for sentence in document)
                if document.spans is not None and has_offsets and "ner" not in self.columns:
                    align_spans(document, report)
                yield document
        report.log(os.fspath(path))

    def _tokenize_documents(
        self, documents: Iterable[Document], by_line: bool
    ) -> Iterator[Document]:
        """Add sentences, in place, to the documents that have only text."""
        for chunk in _iterate_chunks(documents, _count_characters, BLOCK_CHARACTERS):
            if raw := [each for each in chunk if not each and (each.text or "").strip()]:
                results = self._create_tokenizer(by_line).tokenize_texts(
                    [document.text or "" for document in raw]
                )
                for document, sentences in zip(raw, results, strict=True):
                    document.extend(sentences)
                    if sentences:
                        document[0].starts_document = not document.is_continuation
            yield from chunk

    def _annotate_documents(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Annotate in place, and yield each document when its last sentence is complete."""
        pending: deque[Document] = deque()

        def iterate_sentences() -> Iterator[Sentence]:
            for document in documents:
                pending.append(document)
                # The placeholder makes an empty document count towards the chunk size.
                yield from document or [Sentence([], starts_document=True)]

        predicts_entities = "ner" in self.columns
        for sentence in self._annotate_sentences(iterate_sentences()):
            if not pending[0] or sentence is pending[0][-1]:
                if predicts_entities:
                    pending[0].spans = None
                yield pending.popleft()

    def _annotate_sentences(self, sentences: Iterator[Sentence]) -> Iterator[Sentence]:
        for annotator in self.annotators:
            sentences = self._apply_annotator(annotator, sentences)
        if self.gazetteer is not None:
            sentences = self._apply_gazetteer(self.gazetteer, sentences)
        return sentences

    def _apply_annotator(
        self, annotator: Annotator, sentences: Iterator[Sentence]
    ) -> Iterator[Sentence]:
        windows = iterate_context_windows(sentences, annotator.config.context_size)
        chunks = _iterate_chunks(windows, lambda window: len(window.words), _CHUNK_WORDS)
        return annotator.annotate_chunks(chunks, self._map_batches)

    def _apply_gazetteer(
        self, gazetteer: Gazetteer, sentences: Iterator[Sentence]
    ) -> Iterator[Sentence]:
        has_entity_model = any("ner" in each.config.columns for each in self.annotators)
        for sentence in sentences:
            if not has_entity_model:
                sentence.ner = None  # The input's labels must not pass for predictions.
            gazetteer.annotate(sentence)
            yield sentence

    def _map_batches(self, function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterable[Any]:
        return map_in_threads(function, batches, self.threads)


def _iterate_chunks(
    items: Iterable[Item], get_size: Callable[[Item], int], max_size: int
) -> Iterator[list[Item]]:
    """Yield lists that end at a total size of `max_size`, or at `_CHUNK_ITEMS` items."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += get_size(item)
        if size >= max_size or len(chunk) >= _CHUNK_ITEMS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _count_characters(document: Document) -> int:
    return len(document.text or "") or sum(len(" ".join(each.tokens)) for each in document)


def _is_missing(value: object) -> bool:
    # pandas' scalars are recognized by name, because importing pandas is slow.
    is_pandas_missing = type(value).__name__ in ("NAType", "NaTType")
    return value is None or is_pandas_missing or (isinstance(value, Real) and value != value)


def _copy_document(text: object, index: int) -> Document:
    if isinstance(text, str):
        return Document(text=str(text))
    if isinstance(text, Document):
        sentences = list(map(_copy_sentence, text))
        if sentences and not text.is_continuation:
            sentences[0].starts_document = True  # No context from the previous document.
        return Document(
            sentences, text.text, text.metadata, text.spans, is_continuation=text.is_continuation
        )
    if _is_missing(text):
        return Document(text="")
    raise ZooError(
        f"texts[{index}] must be a string, a Document or None. "
        f"Received: {text!r:.60} ({type(text).__name__})"
    )


def _copy_sentence(words: Sequence[str] | Sentence) -> Sentence:
    if isinstance(words, Sentence):
        return replace(words)
    try:
        if not isinstance(words, str):
            tokens = list(words)
            "".join(tokens)  # The fastest check that every word is a string.
            return Sentence(tokens)
    except TypeError:
        pass
    raise ZooError(
        f'Each sentence is a list of words, as in predict([["Time", "flies"]]), not {words!r:.60}'
    )
