"""A document: sentences with their text and metadata."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from io import StringIO
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex, overload

from zoo.corpora.interop import convert_to_dataframe, convert_to_spacy
from zoo.corpora.raw_text import find_offsets, join_raw_text
from zoo.corpora.sentence import Sentence, Span

if TYPE_CHECKING:
    import pandas
    import spacy

_PREVIEW_SENTENCES = 20
_ENTITY_KEYS = ("start_char", "end_char", "type", "text", "confidence")


class CharacterSpan(NamedTuple):
    """A gold span over `Document.text[start_char:end_char]`, in code points."""

    start_char: int
    end_char: int
    type: str


class Document(list[Sentence]):
    """A list of sentences, with the text and the record that they come from.

    Args:
        sentences: The sentences. A text that is not tokenized yet has none.
        text: The raw text that `Sentence.offsets` and `spans` index, if there is one.
        metadata: The other cells or keys of the input record, such as its id.
        spans: Gold entities as `(start_char, end_char, type)`. `None` means not annotated.
        is_continuation: Whether this is a later part of a document that is streamed in parts.

    >>> document = zoo.load("en")("Ada Lovelace wrote the notes in London.")
    >>> [entity.text for entity in document.entities]
    ['Ada Lovelace', 'London']
    """

    def __init__(
        self,
        sentences: Iterable[Sentence] = (),
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        spans: Iterable[tuple[int, int, str]] | None = None,
        *,
        is_continuation: bool = False,
    ) -> None:
        super().__init__(sentences)
        self.text = text
        self.metadata = dict(metadata or {})
        self.spans = None if spans is None else [CharacterSpan(*span) for span in spans]
        self.is_continuation = is_continuation

    @overload
    def __getitem__(self, index: SupportsIndex) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> "Document": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Sentence | Document":
        """A slice is a document with the same metadata and the whole text, which offsets index."""
        if not isinstance(index, slice):
            return super().__getitem__(index)
        sentences, spans = super().__getitem__(index), self.spans
        if spans:
            ranges = [(s.offsets[0][0], s.offsets[-1][1]) for s in sentences if s.offsets]
            spans = [
                span
                for span in spans
                if any(start < span.end_char and span.start_char < end for start, end in ranges)
            ]
        return Document(sentences, self.text, self.metadata, spans)

    def __repr__(self) -> str:
        lines = list(map(repr, super().__getitem__(slice(_PREVIEW_SENTENCES))))
        if omitted_count := len(self) - len(lines):
            lines.append(f"... and {omitted_count:,} more")
        return "Document([" + ",\n          ".join(lines) + "])"

    @property
    def entities(self) -> list[Span]:
        """The gold `spans` if they are set, and otherwise the spans of `ner`.

        `start` and `end` count words from the start of the document.
        """
        if self.spans is not None:
            offsets = [pair for sentence in self for pair in sentence.offsets or ()]
            starts, ends = [start for start, _ in offsets], [end for _, end in offsets]
            text = self.text or ""
            return [
                Span(bisect_right(ends, a), bisect_left(starts, b), label, text[a:b], None, a, b)
                for a, b, label in self.spans
            ]
        entities, word_count = [], 0
        for sentence in self:
            for span in sentence.entities:
                if self.text is not None and sentence.offsets:
                    span = span._replace(text=self.text[span.start_char : span.end_char])
                start, end = word_count + span.start, word_count + span.end
                entities.append(span._replace(start=start, end=end))
            word_count += len(sentence)
        return entities

    def to_dict(self) -> dict[str, Any]:
        """Return the record of the `documents` format: text, metadata, entities and sentences.

        A document without `text` gets its words joined as one, so that offsets always apply.

        >>> Document([Sentence(["Ada", "sleeps"], ner=["B-PER", "O"])]).to_dict()["entities"]
        [{'start_char': 0, 'end_char': 3, 'type': 'PER', 'text': 'Ada', 'confidence': None}]
        """
        text = join_raw_text(self) if self.text is None else self.text
        document = self
        if self.text is None or not all(sentence.offsets for sentence in self):
            pairs = zip_longest(self, find_offsets(self, text) or ())
            sentences = [replace(sentence, offsets=offsets) for sentence, offsets in pairs]
            document = Document(sentences, text, spans=self.spans)
        return {
            "text": text,
            "metadata": dict(self.metadata),
            "entities": [
                {key: getattr(entity, key) for key in _ENTITY_KEYS} for entity in document.entities
            ],
            "sentences": [_serialize_sentence(sentence) for sentence in document],
        }

    def to_conllu(self) -> str:
        """Return the sentences as the text of a CoNLL-U file."""
        from zoo.corpora import write

        write(self, stream := StringIO(), "conllu")
        return stream.getvalue()

    def to_html(self) -> str:
        """Return a self-contained HTML page that renders every sentence."""
        from zoo.display.sentences import write_html

        write_html(self, stream := StringIO())
        return stream.getvalue()

    def _repr_html_(self) -> str:
        from zoo.display.sentences import draw_preview

        return draw_preview(self, _PREVIEW_SENTENCES)

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return one row for each word. `sentence` is 0-based; `id` is 1-based, like `heads`.

        >>> list(Document([Sentence(["Hi"], upos=["INTJ"])]).to_dataframe().columns)
        ['sentence', 'id', 'tokens', 'upos']
        """
        return convert_to_dataframe(self)

    def to_spacy(self, vocab: "spacy.Vocab | None" = None) -> "spacy.tokens.Doc":
        """Convert the document to a spaCy `Doc` with one token for each word.

        Args:
            vocab: `nlp.vocab`, to use the result in that pipeline.

        Returns:
            The `Doc`, with `metadata` as its `user_data`.

        Raises:
            ZooError: If spaCy is not installed, or rejects a label.
        """
        doc = convert_to_spacy(self, vocab)
        doc.user_data.update(self.metadata)
        return doc


def group_documents(sentences: Iterable[Sentence]) -> Iterator[Document]:
    """Group `sentences` into documents by `starts_document`."""
    document = Document()
    for sentence in sentences:
        if document and sentence.starts_document:
            yield document
            document = Document()
        document.append(sentence)
    if document:
        yield document


def flatten_documents(documents: Iterable[Document]) -> Iterator[Sentence]:
    """Yield the sentences, with the offsets of continuations shifted in place to the whole text."""
    shift = 0
    for document in documents:
        shift = shift if document.is_continuation else 0
        _shift_offsets(document, shift)
        shift += len(document.text or "")
        yield from document


def merge_parts(
    documents: Iterable[Document], max_characters: float = math.inf, max_words: float = math.inf
) -> Iterator[Document]:
    """Append each continuation, in place, to its document while that is under `max_characters`.

    `max_words` is the limit for a document that has no text.
    """
    merged, word_count = None, 0
    for part in documents:
        shift = 0 if merged is None else len(merged.text or "")
        is_full = shift >= max_characters if shift else word_count >= max_words
        word_count += sum(map(len, part))
        if merged is None or not part.is_continuation or is_full:
            if merged is not None:
                yield merged
            merged, word_count = part, sum(map(len, part))
            continue
        _shift_offsets(part, shift)
        merged.extend(part)
        if part.text is not None:
            merged.text = (merged.text or "") + part.text
        if part.spans is not None:
            spans = [CharacterSpan(a + shift, b + shift, label) for a, b, label in part.spans]
            merged.spans = (merged.spans or []) + spans
    if merged is not None:
        yield merged


def _shift_offsets(sentences: Iterable[Sentence], shift: int) -> None:
    for sentence in sentences if shift else ():
        if sentence.offsets:
            sentence.offsets = [(start + shift, end + shift) for start, end in sentence.offsets]


def _serialize_sentence(sentence: Sentence) -> dict[str, Any]:
    record: dict[str, Any] = {
        "tokens": list(sentence.tokens),
        "offsets": sentence.offsets and list(map(list, sentence.offsets)),
        **{column: list(values) for column, values in sentence.annotation.items()},
    }
    if sentence.multiword_tokens:
        record["multiword_tokens"] = [
            {"form": form, "start": start, "end": end}
            for form, start, end, _ in sentence.multiword_tokens
        ]
    return record
