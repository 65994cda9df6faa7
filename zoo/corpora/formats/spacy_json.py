"""The JSON training format of spaCy 2: documents of paragraphs of sentences of tokens."""

from collections.abc import Iterator

from zoo.corpora.formats.base import Contents, ReadOptions
from zoo.corpora.formats.records import Record, RecordSample
from zoo.corpora.formats.token_lists import read_token_lists
from zoo.errors import ZooError

_COLUMN_BY_KEY = {"lemma": "lemmas", "pos": "upos", "tag": "xpos", "dep": "deprels", "ner": "ner"}


def has_layout(sample: RecordSample) -> bool:
    """Return whether the records are spaCy 2's documents."""
    match sample.head[0]:
        case {"paragraphs": [{"sentences": list()}, *_]}:
            return True
    return False


def read_layout(sample: RecordSample, options: ReadOptions) -> Contents:
    """Read each sentence as a record of lists."""
    flat_sample = RecordSample(sample.records.flat_map(_flatten_document), options)
    schema, documents = read_token_lists(flat_sample, options) or ("no sentences", iter(()))
    return Contents(f"spaCy 2 training data: {schema}", documents)


def _flatten_document(record: Record) -> Iterator[Record]:
    metadata = {key: value for key, value in record.items() if key != "paragraphs"}
    try:
        for paragraph in record["paragraphs"]:
            for tokens in (sentence["tokens"] for sentence in paragraph["sentences"]):
                columns = {
                    column: [token.get(key) for token in tokens]
                    for key, column in _COLUMN_BY_KEY.items()
                    if any(token.get(key) for token in tokens)
                }
                if "deprels" in columns:  # a head is an offset from its word, and 0 is the root
                    offsets = enumerate((token.get("head") for token in tokens), 1)
                    columns["heads"] = [offset and word + offset for word, offset in offsets]
                yield {**metadata, "tokens": [token["orth"] for token in tokens], **columns}
    except (AttributeError, KeyError, TypeError):
        raise ZooError("expected spaCy 2's paragraphs, sentences and tokens") from None
