"""Which column of a file is which: by the user's names, by its header, or by its values."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from zoo.corpora.columns import COLUMNS, MISSING_LABEL, SPAN_COLUMNS
from zoo.corpora.formats.base import LabelNames
from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError, make_unknown_name_error

logger = logging.getLogger("zoo")

IGNORED = "_"
# A column that holds nothing else is absent.
PLACEHOLDERS = frozenset({"", "_", "-", "--", "-X-"})
UPOS_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
_PENN_TAG = re.compile(
    r"CC|CD|DT|EX|FW|IN|JJ[RS]?|MD|NNP?S?|PDT|POS|PRP\$?|RB[RS]?|RP|TO|UH|VB[DGNPZ]?|W(DT|P\$?|RB)"
)
_CHUNK_TYPES = frozenset("ADJP ADVP AP CONJP INTJ LST NP PP PRT QP SBAR UCP VP".split())  # noqa: SIM905
_OUTSIDE_LABELS = ("O", "OTHER", "Other", "other", "o")
# The ways to write a span tag. Each pattern has the groups `position` and `type`.
_NOTATIONS = {
    "prefix": re.compile(r"(?P<position>[BI]$|[BIMELSU](?=-.))-?(?P<type>.*)"),
    "underscore": re.compile(r"(?P<position>[BIMELSU])_(?P<type>.+)"),
    "suffix": re.compile(r"(?P<type>.+)[-_](?P<position>[BIMELSU])"),
}
_INTEGER = re.compile(r"-?\d{1,9}")

# Headers and keys, as `normalize_header` spells them. A "tags" column is classified by its values.
_ALIASES = {
    "tokens": "tokens token words word form forms wordform orth",
    "lemmas": "lemmas lemma",
    "upos": "upos upostag upostags cpostag",
    "xpos": "xpos xpostag xpostags",
    "feats": "feats features morph",
    "heads": "heads head",
    "deprels": "deprels deprel dep relation",
    "chunks": "chunks chunk chunktag chunktags",
    "ner": "ner nertag nertags nerlabel nerlabels ne netag entity entitytag",
    "tags": "tags tag labels label pos postag postags partofspeech bio biotag iob iobtag iob2",
}
COLUMN_BY_ALIAS = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split()}


@dataclass(frozen=True)
class LabelColumn:
    """A column's name in `Sentence`, and how the file writes its labels."""

    name: str
    # A key of `_NOTATIONS`, or "io" for types without a position.
    notation: str = "prefix"
    outside_label: str = "O"
    label_names: Sequence[str] | None = None

    def __str__(self) -> str:
        notations = {"prefix": "", "io": " (IO tags)"}
        return self.name + notations.get(self.notation, f" ({self.notation} tags)")

    def decode(self, values: Sequence[str]) -> Sequence[str]:
        """Return `values` with names for integers, prefixed span tags, and `_` for empty cells."""
        if self.label_names is not None:
            values = [_get_label_name(value, self.label_names) for value in values]
        is_standard = (self.notation, self.outside_label) == ("prefix", "O")
        if self.name in SPAN_COLUMNS and not (is_standard and PLACEHOLDERS.isdisjoint(values)):
            return list(map(self._decode_span_tag, values))
        return values if all(values) else [value or MISSING_LABEL for value in values]

    def _decode_span_tag(self, tag: str) -> str:
        if tag.upper() in (self.outside_label.upper(), "O"):
            return "O"
        if tag in PLACEHOLDERS:
            return MISSING_LABEL
        if self.notation == "io":
            return tag if tag.startswith(("B-", "I-")) else f"I-{tag}"
        match = _NOTATIONS[self.notation].fullmatch(tag)
        return f"{match['position']}-{match['type']}" if match and match["type"] else tag


def infer_label_column(
    values: Collection[str], name: str | None = None, label_names: Sequence[str] | None = None
) -> LabelColumn:
    """Describe a column from a sample of its `values`, and infer its `name` if that is `None`.

    An inferred name is `ner`, `chunks`, `upos` or, for any other labels, `xpos`.
    """
    if name == "heads" or label_names is None or not are_integers(values):
        label_names = None
    else:  # an index out of range is reported at its line
        values = [
            label_names[int(v)] for v in values if v.isdecimal() and int(v) < len(label_names)
        ]
    if name not in (None, *SPAN_COLUMNS):
        return LabelColumn(name, label_names=label_names)

    labels = [value for value in values if value not in PLACEHOLDERS]
    outside_label = max(_OUTSIDE_LABELS, key=labels.count)
    inside = [label for label in labels if label not in (outside_label, "O")]
    outside_count = len(labels) - len(inside)
    matches = {key: list(filter(None, map(p.fullmatch, inside))) for key, p in _NOTATIONS.items()}
    notation = max(matches, key=lambda key: len(matches[key]))
    types = [match["type"] for match in matches[notation] if match["type"]]
    if 3 * len(matches[notation]) >= len(inside):
        # A majority suffices, so that a mistyped tag is reported and the column is not XPOS.
        is_span_column = 2 * (outside_count + len(matches[notation])) > len(labels)
    else:
        is_span_column = outside_count >= (1 if name else len(labels) / 4)
        is_span_column &= bool(name) or outside_label == "O" or not are_pos_tags(inside)
        notation, types = "io" if is_span_column else "prefix", inside
    if name is None and not is_span_column:
        return LabelColumn("upos" if _are_upos_tags(labels) else "xpos", label_names=label_names)
    if not outside_count and "" in values:  # a spreadsheet in which only entities are filled in
        outside_label = ""
    name = name or ("chunks" if is_majority([each in _CHUNK_TYPES for each in types]) else "ner")
    return LabelColumn(name, notation, outside_label, label_names)


def are_pos_tags(labels: Collection[str]) -> bool:
    """Return whether most alphabetic `labels` are universal or Penn Treebank tags."""
    tags = [label for label in labels if label[:1].isalnum()]
    return is_majority([tag in UPOS_TAGS or bool(_PENN_TAG.fullmatch(tag)) for tag in tags])


def are_integers(values: Iterable[str]) -> bool:
    """Return whether `values` has an integer and, except for placeholders, nothing else."""
    labels = set(values) - PLACEHOLDERS
    return bool(labels) and all(map(_INTEGER.fullmatch, labels))


def is_majority(flags: Collection[bool]) -> bool:
    """Return whether more than half of `flags` are true."""
    return 2 * sum(flags) > len(flags)


def normalize_header(name: str) -> str:
    """Remove case, spaces and punctuation from a header or key: "nertags" for "NER_Tags"."""
    return re.sub(r"[\W_]+", "", name.lower())


def split_names(names: str | Sequence[str]) -> list[str]:
    """Return the names in a list, or in one comma-separated string."""
    return [name.strip() for name in (names.split(",") if isinstance(names, str) else names)]


def parse_column_names(columns: str | Sequence[str], extra_names: Sequence[str] = ()) -> list[str]:
    """Validate the option `columns`. `extra_names` are those that only this format accepts."""
    names = split_names(columns)
    valid = ["tokens", *COLUMNS, *extra_names, IGNORED]
    for name in names:
        if name not in valid:
            raise make_unknown_name_error("column", name, valid)
    if duplicate := find_duplicate(names):
        raise ZooError(f"The columns {','.join(names)} name {duplicate} twice")
    if "tokens" not in names and "text" not in names:
        raise ZooError(f"The columns {','.join(names)} lack tokens, the column of words")
    return names


def find_duplicate(names: Iterable[str]) -> str | None:
    """Return the first name that two columns have."""
    counts = Counter(name for name in names if name != IGNORED)
    return next((name for name, count in counts.items() if count > 1), None)


def select_label_names(label_names: LabelNames | None, *keys: str) -> Sequence[str] | None:
    """Return the list in the option `label_names` that applies to a column known by `keys`."""
    if isinstance(label_names, Mapping):
        return next((label_names[key] for key in keys if key in label_names), None)
    return split_names(label_names) if label_names else None


def report_unknown_upos(sentence: Sentence, reported_tags: set[str]) -> None:
    """Log the first use in a file of each of up to five `upos` tags that are not universal."""
    for tag in sorted(set(sentence.upos or ()) - UPOS_TAGS - reported_tags - {MISSING_LABEL}):
        if len(reported_tags) < 5:
            logger.warning("%s: %r is not a universal POS tag", sentence.location, tag[:40])
            reported_tags.add(tag)


def _are_upos_tags(labels: Collection[str]) -> bool:
    """A few typing errors do not make another tag set."""
    unknown_count = sum(label.upper() not in UPOS_TAGS for label in labels)
    is_mostly_upos = is_majority([label in UPOS_TAGS for label in labels])
    return is_mostly_upos and unknown_count <= max(1, len(labels) // 20)


def _get_label_name(value: str, label_names: Sequence[str]) -> str:
    if not _INTEGER.fullmatch(value):
        return value
    if int(value) >= len(label_names):
        raise ZooError(f"the label {value} is out of range for {len(label_names)} label names")
    # Hugging Face data sets mark a missing label with -1 or -100.
    return label_names[int(value)] if int(value) >= 0 else MISSING_LABEL
