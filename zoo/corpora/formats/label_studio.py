"""Label Studio's tasks. Its JSON-MIN and CSV exports are ordinary span records."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from zoo.corpora.document import Document
from zoo.corpora.formats.base import Contents, Format, ReadOptions
from zoo.corpora.formats.csv_records import open_csv_records
from zoo.corpora.formats.documents import UNTYPED_LABEL, serialize_documents
from zoo.corpora.formats.json_records import format_json, is_json, open_json_records
from zoo.corpora.formats.records import Record, RecordSample, rename_reserved_keys
from zoo.corpora.formats.source import Source
from zoo.corpora.formats.span_records import find_span_key, read_span_records
from zoo.corpora.formats.text_rows import read_text_rows
from zoo.errors import ZooError

# "completions" is the name before version 1.0.
_RESULT_KEYS = ("annotations", "completions", "predictions")
_SPAN_KEY = "result"


def has_layout(sample: RecordSample) -> bool:
    """Return whether the records are tasks, which keep their input under "data"."""
    return isinstance(sample.head[0].get("data"), dict) and not sample.find_keys("text")


def read_layout(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read the annotations or, only if no task has one, the predictions."""
    key = next((key for key in _RESULT_KEYS if any(sample.values.get(key, ()))), "annotations")
    flat_sample = RecordSample(sample.records.flat_map(partial(_flatten_task, key)), options)
    schema, documents = read_span_records(flat_sample, options, _SPAN_KEY)
    return Contents(f"Label Studio {key}: {schema}", documents)


def read_export(source: Source, options: ReadOptions) -> Contents:
    """Read an export in JSON, JSON-MIN, CSV or TSV."""
    is_json_file = source.suffix == ".json" or is_json(source)
    records = open_json_records(source) if is_json_file else open_csv_records(source, options)
    sample = RecordSample(records, options)
    if not sample.head:
        return Contents("no records", iter(()))
    if has_layout(sample):
        return read_layout(sample, options)
    span_key = find_span_key(sample)
    return (
        read_span_records(sample, options, span_key)
        if span_key
        else read_text_rows(sample, options)
    )


def _flatten_task(result_key: str, task: Record) -> Iterator[Record]:
    try:
        accepted = [each for each in task.get(result_key) or () if not each.get("was_cancelled")]
        # Of several annotations, the one marked as ground truth counts, or else the last.
        accepted.sort(key=lambda annotation: bool(annotation.get("ground_truth")))
        values = [each.get("value", {}) for each in accepted[-1]["result"]] if accepted else []
        spans = [value for value in values if "start" in value and value.get("labels")]
        data = rename_reserved_keys(task["data"], [_SPAN_KEY, "annotation_id"])
    except (AttributeError, KeyError, TypeError):
        raise ZooError(f'expected a Label Studio task with "data" and {result_key!r}') from None
    others = {
        f"task.{key}" if key in data else key: value
        for key, value in task.items()
        if key not in ("data", "drafts", *_RESULT_KEYS)
    }
    yield {**data, **others, _SPAN_KEY: spans if accepted else None}


def format_tasks(documents: Iterable[Document]) -> Iterator[str]:
    """Yield a JSON array of tasks, with each document's entities as a prediction."""
    separator = "[\n"
    for _, record in serialize_documents(documents):
        data = {"text": record["text"], **rename_reserved_keys(record["metadata"], ["text"])}
        results = [_format_result(index, each) for index, each in enumerate(record["entities"])]
        prediction: Record = {"model_version": "zoo", "result": results}
        if scores := [result["score"] for result in results if "score" in result]:
            prediction["score"] = min(scores)
        yield separator + format_json({"data": data, "predictions": [prediction]})
        separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def _format_result(index: int, entity: dict[str, Any]) -> Record:
    """The names are those of the NER template. The editor counts offsets in code points."""
    value = {"start": entity["start_char"], "end": entity["end_char"], "text": entity["text"]}
    return {
        "id": f"entity-{index}",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {**value, "labels": [entity["type"] or UNTYPED_LABEL]},
        **({} if entity["confidence"] is None else {"score": entity["confidence"]}),
    }


FORMATS = [Format(name="label-studio", read=read_export, write=format_tasks, output_suffix=".json")]
