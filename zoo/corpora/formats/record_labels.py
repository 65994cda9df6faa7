"""Which keys of a record, or columns of a table, hold labels."""

from collections.abc import Mapping, Sequence
from typing import Any

from zoo.corpora.columns import COLUMNS, SPAN_COLUMNS
from zoo.corpora.formats.base import ReadOptions
from zoo.corpora.formats.records import RecordSample, format_cell
from zoo.corpora.formats.schema_inference import (
    LabelColumn,
    are_integers,
    infer_label_column,
    select_label_names,
)


def select_label_columns(
    sample: RecordSample, labels_by_key: Mapping[str, Sequence[Any]], options: ReadOptions
) -> dict[str, LabelColumn]:
    """Describe the keys to read as labels. `labels_by_key` has sampled values, one a word."""
    ranked: dict[str, list[tuple[int, str, LabelColumn]]] = {}
    for key, values in labels_by_key.items():
        if column := _describe_key(sample, key, values, options):
            # The column's own name beats an alias, a generic name, and an unknown name.
            role = sample.roles[key]
            rank = (key != column.name) + (role != column.name) + (role is None)
            ranked.setdefault(column.name, []).append((rank, key, column))
    columns = {}
    for name, candidates in ranked.items():
        (rank, key, column), *others = sorted(candidates, key=lambda candidate: candidate[0])
        if others and others[0][0] == rank:
            cause = f"two columns look like {name}: {key!r} and {others[0][1]!r}"
            raise sample.make_error(f"{cause}. Name all {len(sample.roles)} with --columns")
        columns[key] = column
    return columns


def describe_columns(word_key: str, columns: Mapping[str, LabelColumn]) -> str:
    """Return, for the log, the key that each column is read from."""
    pairs = {word_key: "tokens", **{key: str(column) for key, column in columns.items()}}
    return ", ".join(name if key == name else f"{name} from {key!r}" for key, name in pairs.items())


def _describe_key(
    sample: RecordSample, key: str, values: Sequence[Any], options: ReadOptions
) -> LabelColumn | None:
    role, labels = sample.roles[key], [format_cell(value).strip(" \t") for value in values]
    if role not in (*COLUMNS, "tags", None) or (set(labels) <= {"", "_"} and key != "feats"):
        return None
    label_names = None
    if role not in ("heads", "lemmas") and are_integers(labels):
        label_names = _find_label_names(sample, key, options)
        is_numbered = role in ("tags", *SPAN_COLUMNS) or not all(isinstance(v, str) for v in values)
        if is_numbered and not label_names:
            if role is None or options.label_names or sample.records.label_names:
                return None
            cause = f"{key!r} holds integer labels. List their names in order with --label-names"
            raise sample.make_error(cause)
    column = infer_label_column(labels, role if role in COLUMNS else None, label_names)
    if role is None:  # only unmistakable span tags are read under an unknown name
        has_prefix = any(label.startswith(("B-", "I-")) for label in label_names or labels)
        return column if column.name in SPAN_COLUMNS and has_prefix else None
    return column


def _find_label_names(sample: RecordSample, key: str, options: ReadOptions) -> Sequence[str] | None:
    role = sample.roles[key]
    # A single list names the entity labels if there are any.
    is_other_column = role is None or (role != "ner" and bool(sample.find_keys("ner")))
    if is_other_column and not isinstance(options.label_names, Mapping):
        return sample.records.label_names.get(key)
    given_names = select_label_names(options.label_names, key, str(role))
    return given_names or sample.records.label_names.get(key)
