"""Argilla 2's records, flattened or nested. Those of Argilla 1 are ordinary span records."""

from collections.abc import Iterator

from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.records import Record, RecordSample, parse_list
from zoo.corpora.formats.span_records import find_span_key, read_span_records
from zoo.corpora.formats.text_rows import read_text_rows
from zoo.errors import ZooError

_SUFFIX = ".responses"


def has_layout(sample: RecordSample) -> bool:
    """Return whether the records hold each user's response to each question."""
    is_nested = isinstance(sample.head[0].get("fields"), dict) and "responses" in sample.values
    return is_nested or any(key.endswith(_SUFFIX) for key in sample.values)


def read_layout(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read the first submitted response to the span question."""
    flat_sample = RecordSample(sample.records.flat_map(_select_responses), options)
    if span_key := find_span_key(flat_sample):
        schema, documents = read_span_records(flat_sample, options, span_key)
        return Contents(f"Argilla responses: {schema}", documents)
    return read_text_rows(sample, options)


def _select_responses(record: Record) -> Iterator[Record]:
    if "fields" not in record:
        for key in [key for key in record if key.endswith(_SUFFIX)]:
            values = parse_list(record[key]) or []
            statuses = parse_list(record.get(f"{key}.status")) or ["submitted"] * len(values)
            submitted = (v for v, s in zip(values, statuses, strict=False) if s == "submitted")
            record = {**record, key: next(submitted, None)}
        yield record
        return
    try:
        responses = {
            f"{question}{_SUFFIX}": next(
                (each["value"] for each in answers if each.get("status") in (None, "submitted")),
                None,
            )
            for question, answers in (record.get("responses") or {}).items()
        }
        others = {key: value for key, value in record.items() if key not in ("fields", "responses")}
        yield {**others, **record["fields"], **responses}
    except (AttributeError, KeyError, TypeError):
        raise ZooError('expected an Argilla record with "fields" and "responses"') from None
