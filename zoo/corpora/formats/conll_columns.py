"""Inference of what each column of a file without a header holds."""

import re
from collections.abc import Sequence

from zoo.corpora.columns import SPAN_COLUMNS, TREE_COLUMNS
from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.line_table import LineTable, RowGroup
from zoo.corpora.formats.schema_inference import (
    IGNORED,
    PLACEHOLDERS,
    LabelColumn,
    are_integers,
    are_pos_tags,
    find_duplicate,
    infer_label_column,
    is_majority,
    select_label_names,
)
from zoo.corpora.formats.source import Source

_CONLLX_NAMES = ["_", "tokens", "lemmas", "upos", "xpos", "feats", "heads", "deprels", "_", "_"]
_UTTERANCE = re.compile(r".* .*|.*\w{3}[.!?。！？]")


class Sample:
    """Some sentences of a file, and the columns of those rows that have the expected width."""

    def __init__(self, groups: list[RowGroup], width: int) -> None:
        self.groups, self.width = groups, width
        all_rows = [row for group in groups for row in group.rows]
        rows = [row for row in all_rows if len(row) == width]
        self.regular_fraction = len(rows) / max(len(all_rows), 1)
        self.columns: list[tuple[str, ...]] = list(zip(*rows, strict=True)) or [()] * width


def are_phrases(values: Sequence[str], words: Sequence[str]) -> bool:
    """Return whether `values`, which are `words` or a later column, are running text."""
    if values is words or _are_lemmas(values, words):  # Vietnamese words contain spaces
        return is_majority([value.count(" ") > 1 for value in values])
    phrase_count = sum(bool(_UTTERANCE.fullmatch(value)) for value in values)
    return 10 * phrase_count > len(values) and infer_label_column(values).name == "xpos"


def infer_columns(
    sample: Sample,
    table: LineTable,
    names: Sequence[str] | None,
    options: ReadOptions,
    source: Source,
) -> list[LabelColumn]:
    """Describe each column. `names` are those that the user or the file gives, if any."""
    is_inferred = names is None
    if names is None:
        names = _infer_names(sample, table, options, source)
    layout = []
    for number, (name, values) in enumerate(zip(names, sample.columns, strict=True), 1):
        # A named column may hold "-" as a label, and the row check needs every name.
        is_empty = bool(values) and (PLACEHOLDERS if is_inferred else {"_"}).issuperset(values)
        if name in ("tokens", IGNORED) or is_empty:
            layout.append(LabelColumn("tokens" if name == "tokens" else IGNORED))
            continue
        label_names = select_label_names(options.label_names, name)
        if name in SPAN_COLUMNS and are_integers(values) and not label_names:
            cause = f"column {number} holds integers. List their names in order with --label-names"
            raise source.make_error(1, cause)
        layout.append(infer_label_column(values, name, label_names))
    return layout


def _infer_names(
    sample: Sample, table: LineTable, options: ReadOptions, source: Source
) -> list[str]:
    columns = sample.columns
    if table.is_numbered and len(columns) >= 10 and _are_heads(sample, 6, allow_missing=True):
        names = _CONLLX_NAMES.copy()
    else:
        names = [IGNORED] * table.is_numbered
    if "tokens" in names:
        word_index = names.index("tokens")
    else:
        word_index = _find_word_column(columns, len(names))
    words = columns[word_index]

    for index in range(len(names), len(columns)):
        values = columns[index]
        if table.has_tabs and are_phrases(values, words):
            raise source.make_error(
                1,
                f"column {index + 1} holds running text, not words or labels. For rows of text, "
                "add a header and pass --text-column; for prose, pass --format text",
            )
        if index == word_index:
            names.append("tokens")
        elif PLACEHOLDERS.issuperset(values) or _are_offsets(columns, index, words):
            names.append(IGNORED)
        elif are_integers(values):
            names.append(_name_integer_column(sample, index, names, options, source))
        else:
            names.append(_name_label_column(values, words, names))

    # A span column that is all "O" is a placeholder if another one follows or has labels.
    for index in [index for index, name in enumerate(names) if name == "ner"]:
        if names.count("ner") > 1 and set(columns[index]) <= {"O", *PLACEHOLDERS}:
            names[index] = IGNORED
    if table.is_numbered and "ner" in names:  # nested entities or annotators' names may follow
        end = names.index("ner") + 1
        names[end:] = [name if name in TREE_COLUMNS else IGNORED for name in names[end:]]
    if duplicate := find_duplicate(names):
        raise source.make_error(1, f"two columns look like {duplicate}. Name them with --columns")
    return names


def _find_word_column(columns: Sequence[Sequence[str]], first: int) -> int:
    """Words come first, unless the first column holds tags and the last does not."""
    last = len(columns) - 1
    is_tagged = [
        infer_label_column(values).name != "xpos" or are_pos_tags(values) or are_integers(values)
        for values in (columns[min(first, last)], columns[last])
    ]
    is_label_first = is_tagged == [True, False] and not are_integers(columns[first])
    return (
        last if is_label_first and not PLACEHOLDERS.issuperset(columns[last]) else min(first, last)
    )


def _name_integer_column(
    sample: Sample, index: int, names: Sequence[str], options: ReadOptions, source: Source
) -> str:
    has_labels = any(name not in ("tokens", IGNORED) for name in names)
    if label_names := select_label_names(options.label_names, "ner"):
        return infer_label_column(sample.columns[index], None, label_names).name
    if has_labels and _are_heads(sample, index):
        return "heads"
    if has_labels:
        cause = (
            f"column {index + 1} holds integers that are not heads of a tree. Name the columns "
            "with --columns, such as tokens,xpos,ner, and the integers with --label-names"
        )
        raise source.make_error(1, cause)
    return "xpos"


def _name_label_column(values: Sequence[str], words: Sequence[str], names: Sequence[str]) -> str:
    name = infer_label_column(values).name
    if names[-1:] == ["heads"] and name == "xpos":
        return "deprels"
    if all("=" in value[1:] for value in values if value != "_"):
        return "feats"
    return "lemmas" if _are_lemmas(values, words) else name


def _are_lemmas(values: Sequence[str], words: Sequence[str]) -> bool:
    pairs = [(word, value) for word, value in zip(words, values, strict=True) if value != "_"]
    shares_prefix = [
        word[:2].lower() == value[:2].lower() for word, value in pairs if word[0].isalpha()
    ]
    return is_majority(shares_prefix) and any(map(str.islower, values))


def _are_heads(sample: Sample, index: int, allow_missing: bool = False) -> bool:
    """Class numbers, unlike heads, give self-loops, several roots or none."""
    is_tree = []
    for group in sample.groups:
        values = [row[index] for row in group.rows if len(row) == sample.width]
        heads = {word: int(value) for word, value in enumerate(values, 1) if are_integers([value])}
        if heads:
            has_loop = any(word == head for word, head in heads.items())
            is_tree.append(not has_loop and 1 <= values.count("0") <= 1 + len(values) // 4)
    return is_majority(is_tree) or (allow_missing and set(sample.columns[index]) == {"_"})


def _are_offsets(columns: Sequence[Sequence[str]], index: int, words: Sequence[str]) -> bool:
    """Return whether column `index` and a neighbour are the start and end of each word."""
    for starts, ends in ((index - 1, index), (index, index + 1)):
        if starts >= 0 and ends < len(columns) and are_integers(columns[starts]):
            rows = zip(words, columns[starts], columns[ends], strict=True)
            if is_majority([s.isdecimal() and str(int(s) + len(w)) == e for w, s, e in rows]):
                return True
    return False
