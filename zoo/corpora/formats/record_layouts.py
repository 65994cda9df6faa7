"""The choice among the layouts that records can have, whichever file type holds them."""

from zoo.corpora.formats import argilla, docred, documents, label_studio, spacy_json
from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.records import Records, RecordSample
from zoo.corpora.formats.span_records import find_span_key, read_span_records
from zoo.corpora.formats.text_rows import read_text_rows
from zoo.corpora.formats.token_lists import read_token_lists
from zoo.corpora.formats.token_rows import read_token_rows


def read_records(records: Records, options: ReadOptions) -> Contents:
    """Infer the layout of `records` once, from their keys and values, and read them."""
    sample = RecordSample(records, options)
    if not sample.head:
        return Contents("no records", iter(()))
    for module in (documents, label_studio, argilla, spacy_json, docred):
        if module.has_layout(sample):
            return module.read_layout(sample, options)

    span_key = find_span_key(sample)
    is_text = options.text_column or (options.columns and sample.find_keys("text"))
    if not is_text:
        contents = read_token_lists(sample, options, requires_labels=span_key is not None)
        if contents := contents or (None if span_key else read_token_rows(sample, options)):
            return contents
    if span_key:
        return read_span_records(sample, options, span_key)
    return read_text_rows(sample, options)
