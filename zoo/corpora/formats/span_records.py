"""Records of a text and its spans as character offsets: doccano, Prodigy, spaCy's pairs..."""

import re
from collections.abc import Iterator
from typing import Any

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.cells import build_sentence
from zoo.corpora.formats.offsets import (
    CODE_POINTS,
    UTF16_UNITS,
    OffsetUnit,
    RawSpan,
    infer_offset_unit,
    resolve_spans,
)
from zoo.corpora.formats.records import Record, RecordSample, format_cell, parse_list
from zoo.corpora.formats.schema_inference import is_majority
from zoo.corpora.formats.text_rows import find_text_key, get_text
from zoo.corpora.raw_text import find_offsets
from zoo.errors import ZooError

# In order of priority.
_SPAN_KEYS = ("annotation", "annotations", "entities", "ents", "spans", "label", "labels", "ner")
_MODEL_OUTPUT_KEY = re.compile("predict|suggest", re.IGNORECASE)
_OFFSET = re.compile(r"-?\d{1,12}")
_FIELD_KEYS = (
    ("start", "start_offset", "start_char", "begin", "startOffset"),
    ("end", "end_offset", "end_char", "endOffset"),
    ("label", "labels", "type", "entity_group", "entity_type", "tag", "entity"),
    ("text",),
)


def find_span_key(sample: RecordSample) -> str | None:
    """Return the key that holds lists of gold spans, if there is one."""
    if sample.has_named_columns:
        return next(iter(sample.find_keys("spans")), None)
    keys, empty_keys = [], []
    for key in sample.values:
        lists = list(map(parse_list, sample.get_filled_values(key)))
        if _MODEL_OUTPUT_KEY.search(key):
            continue
        items = [item for each in lists for item in each or ()]
        spans = map(_parse_span, items)
        # Three numbers may be a vector or a date, so a numeric label needs a known key.
        is_span = [s is not None and (key in _SPAN_KEYS or not s.type.isdecimal()) for s in spans]
        # Under a known name one valid span suffices, so that invalid ones are reported.
        if any(is_span) if key in _SPAN_KEYS else is_majority(is_span):
            keys.append(key)
        elif key in _SPAN_KEYS and lists and all(each == [] for each in lists):
            empty_keys.append(key)
    known_keys = [key for key in _SPAN_KEYS if key in keys]
    if len(keys) > 1 and not known_keys:
        cause = f"the entities could be in {keys[0]!r} or {keys[1]!r}"
        raise sample.make_error(f"{cause}. Name all columns with --columns, such as text,spans,_")
    return next(iter(known_keys or keys or empty_keys), None)


def read_span_records(sample: RecordSample, options: ReadOptions, span_key: str) -> Contents:
    """Read a document for each record. It is tokenized only if the record has tokens."""
    text_key = find_text_key(sample, options, excluded_keys=[span_key])
    examples = (
        (text, spans or ()) for *_, text, spans in _parse_records(sample, text_key, span_key, True)
    )
    # doccano counts in JavaScript's units. Its keys are "label" or, for relations, "start_offset".
    items = [item for each in sample.get_filled_values(span_key) for item in parse_list(each) or ()]
    is_doccano = options.format == "doccano" or any(
        "start_offset" in item if isinstance(item, dict) else span_key in ("label", "labels")
        for item in items
    )
    unit = infer_offset_unit(examples, UTF16_UNITS if is_doccano else CODE_POINTS)
    schema = f"one text a record, from {text_key!r}, with spans from {span_key!r} in {unit}"
    return Contents(schema, _build_documents(sample, text_key, span_key, unit))


def _parse_span(item: Any) -> RawSpan | None:
    text = None
    if isinstance(item, dict):
        item = [next((item[key] for key in keys if key in item), None) for keys in _FIELD_KEYS]
        text = item.pop()
    if not isinstance(item, list) or len(item) < 3:
        return None
    # Argilla puts the label first. A data frame may have made the offsets floats or strings.
    for start, end, label in (item[:3], (item[1], item[2], item[0])):
        label = label[0] if label and isinstance(label, list) else label
        offsets = [format_cell(start), format_cell(end)]
        if all(map(_OFFSET.fullmatch, offsets)) and isinstance(label, str | int):
            start, end = map(int, offsets)
            return RawSpan(start, end, str(label), text if isinstance(text, str) else None)
    return None


def _parse_records(
    sample: RecordSample, text_key: str, span_key: str, peek: bool
) -> Iterator[tuple[int, Record, str, list[RawSpan] | None]]:
    for line, record in sample.records.read_rows(peek):
        with sample.records.origin.locate_errors(line):
            text = get_text(record, text_key)
            spans = (
                _parse_spans(record, span_key) if _is_annotated(sample, record, span_key) else None
            )
        yield line, record, text, spans


def _parse_spans(record: Record, span_key: str) -> list[RawSpan]:
    if (items := parse_list(record.get(span_key) or [])) is None:
        raise ZooError(f"{span_key!r} must be a list of spans, not {record[span_key]!r:.60}")
    spans = []
    for item in items:
        if (span := _parse_span(item)) is None:
            raise ZooError(f"{item!r:.80} is not a span with a start, an end and a label")
        spans.append(span)
    return spans


def _is_annotated(sample: RecordSample, record: Record, span_key: str) -> bool:
    """Return whether the record has a verdict, so that text outside its spans is not an entity."""
    if "annotation_id" in sample.values:  # Label Studio omits the key of an empty list
        return record.get("annotation_id") not in (None, "")
    # "answer" is Prodigy's, and "status" is Argilla's.
    is_rejected = (
        record.get("answer") in ("reject", "ignore") or record.get("status") == "Discarded"
    )
    default = None if span_key.endswith(".responses") else ()
    return not is_rejected and record.get(span_key, default) is not None


def _build_documents(
    sample: RecordSample, text_key: str, span_key: str, unit: OffsetUnit
) -> Iterator[Document]:
    origin = sample.records.origin
    for line, record, text, spans in _parse_records(sample, text_key, span_key, False):
        with origin.locate_errors(line):
            resolved = None if spans is None else resolve_spans(text, spans, unit)
        metadata = {key: value for key, value in record.items() if key not in (text_key, span_key)}
        document = Document(text=text, metadata=metadata, spans=resolved)
        if words := _get_words(record):
            sentence = build_sentence({"tokens": words}, origin, [line] * len(words))
            if offsets := find_offsets([sentence], text):
                sentence.offsets, sentence.starts_document = offsets[0], True
                document.append(sentence)
                del document.metadata["tokens"]
        yield document


def _get_words(record: Record) -> list[str]:
    """Return the tokens that Prodigy and Argilla store with the text."""
    tokens = parse_list(record.get("tokens")) or []
    words = [token.get("text") if isinstance(token, dict) else token for token in tokens]
    return [word for word in words if isinstance(word, str) and word.strip()]
