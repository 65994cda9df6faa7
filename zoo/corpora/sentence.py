"""A sentence and its annotation, with one list for each column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from zoo.corpora.columns import COLUMNS, SPAN_COLUMNS, get_missing_value
from zoo.corpora.tag_schemes import to_spans
from zoo.errors import make_unknown_name_error

if TYPE_CHECKING:
    import pandas
    import spacy

    from zoo.corpora.document import Document

_TEXT_COMMENT = re.compile(r"#\s*text\s*= ?(.*)")


class Span(NamedTuple):
    """An entity or a chunk over `tokens[start:end]`.

    `confidence` is set by prediction. `start_char` and `end_char` require `Sentence.offsets`.
    """

    start: int
    end: int
    type: str
    text: str
    confidence: float | None = None
    start_char: int | None = None
    end_char: int | None = None


class Token(NamedTuple):
    """The surface form of the words `tokens[start:end]`, as "don't" is of "do" and "n't"."""

    form: str
    start: int
    end: int
    # For a multiword token from CoNLL-U, its cells from LEMMA to MISC.
    cells: tuple[str, ...] = ()


class EmptyNode(NamedTuple):
    """An elided word of enhanced dependencies, which precedes `tokens[word_index]`."""

    word_index: int
    id: str
    form: str
    # Its CoNLL-U cells from LEMMA to MISC.
    cells: tuple[str, ...]


@dataclass(slots=True, repr=False)
class Sentence:
    """Words and their annotation columns. An absent column is `None`.

    `heads` are 1-based, with 0 for the root. `chunks` and `ner` are IOB2. A missing label is
    `"_"`, or `None` in `heads`; in `feats`, `"_"` means "no features".

    >>> Sentence(["Time", "flies"], upos=["NOUN", "VERB"])
    Sentence(['Time', 'flies'], upos=['NOUN', 'VERB'])
    """

    tokens: list[str]
    lemmas: list[str] | None = None
    upos: list[str] | None = None
    xpos: list[str] | None = None
    feats: list[str] | None = None
    heads: list[int | None] | None = None
    deprels: list[str] | None = None
    chunks: list[str] | None = None
    ner: list[str] | None = None

    multiword_tokens: Sequence[Token] = ()
    # The whitespace after each word: "" for none, and inside a multiword token.
    space_after: list[str] | None = field(default=None, compare=False)
    # The whitespace at the start of a text, on its first sentence.
    space_before: str = field(default="", compare=False)
    # Each word's start and end in `Document.text`, in code points.
    offsets: list[tuple[int, int]] | None = field(default=None, compare=False)
    starts_paragraph: bool = field(default=False, compare=False)
    starts_document: bool = field(default=False, compare=False)

    # The remaining CoNLL-U content, kept verbatim for a lossless round trip.
    deps: list[str] | None = None
    misc: list[str] | None = None
    empty_nodes: Sequence[EmptyNode] = ()
    # Whole lines, with their "#".
    comments: Sequence[str] = ()
    # If true, the CoNLL-U writer adds no `sent_id` or `text` comment.
    from_conllu: bool = field(default=False, compare=False)

    # The file name and line number where the sentence starts, for error messages.
    origin: tuple[str, int] | None = field(default=None, compare=False)
    # For each predicted span column, the probability of each word's tag.
    confidences: dict[str, list[float]] | None = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(self.tokens)

    def __repr__(self) -> str:
        columns = "".join(f", {name}={values!r}" for name, values in self.annotation.items())
        return f"Sentence({self.tokens!r}{columns})"

    @property
    def text(self) -> str:
        """The `# text` comment, or else the words with their spacing."""
        for comment in self.comments:
            if match := _TEXT_COMMENT.match(comment):
                return match[1]
        return "".join(self.surface_forms).removesuffix(" ")

    @property
    def spaces(self) -> list[str]:
        """`space_after` or, without it, a space wherever `offsets` do not rule one out."""
        if self.space_after is not None:
            return self.space_after
        spaces = [" "] * len(self)
        if self.offsets:
            pairs = pairwise(self.offsets)
            spaces[:-1] = [" " if end < start else "" for (_, end), (start, _) in pairs]
        for _, start, end, _ in self.multiword_tokens:
            spaces[start : end - 1] = [""] * (end - start - 1)
        return spaces

    @property
    def surface_tokens(self) -> list[Token]:
        """The words, with each multiword token substituted for its words."""
        tokens = [Token(word, index, index + 1) for index, word in enumerate(self.tokens)]
        for token in reversed(self.multiword_tokens):
            tokens[token.start : token.end] = [token]
        return tokens

    @property
    def surface_forms(self) -> list[str]:
        """Each word as it is written, with one space appended if whitespace follows it.

        Where words fuse, as "de el" in "del", the last has the whole form and the others are "".
        """
        forms = list(self.tokens)
        for form, start, end, _ in self.multiword_tokens:
            if "".join(forms[start:end]) != form:
                forms[start:end] = [""] * (end - start - 1) + [form]
        pairs = zip(forms, self.spaces, strict=True)
        return [form + " " if space else form for form, space in pairs]

    @property
    def annotation(self) -> dict[str, list[Any]]:
        """The columns that the sentence has, by name."""
        return {name: values for name in COLUMNS if (values := getattr(self, name)) is not None}

    @property
    def location(self) -> str:
        """The file and line, or else the first words, for error messages."""
        if self.origin:
            return f"{self.origin[0]}, line {self.origin[1]}"
        prefix = " ".join(map(str, self.tokens[:6]))[:60]
        return f"The sentence {prefix + ' ...' * (len(self) > 6)!r}"

    def get_label_mask(self, column: str) -> list[bool]:
        """Return, for each word, whether it has a label in `column`.

        >>> Sentence(["Time", "flies"], upos=["NOUN", "_"]).get_label_mask("upos")
        [True, False]
        """
        values = getattr(self, column)
        if values is None or column == "feats":
            return [values is not None] * len(self)
        missing_value = get_missing_value(column)
        return [value != missing_value for value in values]

    @property
    def entities(self) -> list[Span]:
        """The spans of `ner`."""
        return self.spans("ner")

    def spans(self, column: str) -> list[Span]:
        """Return the spans of `ner` or `chunks`. A span's confidence is its words' minimum.

        >>> [span.text for span in Sentence(["a", "cat"], chunks=["B-NP", "I-NP"]).spans("chunks")]
        ['a cat']
        """
        if column not in SPAN_COLUMNS:
            raise make_unknown_name_error("span column", column, SPAN_COLUMNS)
        if not (bounds := to_spans(getattr(self, column) or ())):
            return []
        confidences, forms = (self.confidences or {}).get(column), self.surface_forms
        return [
            Span(
                start,
                end,
                span_type,
                "".join(forms[start : end - 1])
                + (forms[end - 1].removesuffix(" ") or self.tokens[end - 1]),
                min(confidences[start:end]) if confidences else None,
                self.offsets[start][0] if self.offsets else None,
                self.offsets[end - 1][1] if self.offsets else None,
            )
            for start, end, span_type in bounds
        ]

    def to_conllu(self) -> str:
        """Return the sentence as the text of a CoNLL-U file."""
        return self._wrap_in_document().to_conllu()

    def to_html(self) -> str:
        """Return a self-contained HTML page that renders the sentence."""
        return self._wrap_in_document().to_html()

    def to_dataframe(self) -> "pandas.DataFrame":
        """Return one row for each word."""
        return self._wrap_in_document().to_dataframe()

    def to_spacy(self, vocab: "spacy.Vocab | None" = None) -> "spacy.tokens.Doc":
        """Return a spaCy `Doc` with the same words and annotation."""
        return self._wrap_in_document().to_spacy(vocab)

    def _repr_html_(self) -> str:
        return self._wrap_in_document()._repr_html_()

    def _wrap_in_document(self) -> "Document":
        from zoo.corpora.document import Document

        return Document([self])
