"""Annotation tools' exports in tests/cases/exports, against the results in expected.json."""

import gzip
import io
import json
import sys
from pathlib import Path

import pytest

import zoo

EXPORTS = Path(__file__).parents[2] / "cases" / "exports"
EXPECTED = json.loads((EXPORTS / "expected.json").read_text(encoding="utf-8"))
# Nothing marks the sentences of the first, and the labels of the second have no names.
REJECTED = {"csv-no-breaks.csv": "where a sentence ends", "hub-numpy.csv": "--label-names"}
READABLE = [name for name in EXPECTED if name not in REJECTED]
BINARY = {"hub.parquet": "pyarrow.parquet", "sheet.xlsx": "openpyxl", "docbin.spacy": "spacy"}
TEXT_FILES = [name for name in READABLE if name not in (*BINARY, "brat")]


def assert_expected(name, source, **options):
    documents, expected = list(zoo.read_documents(source, **options)), EXPECTED[name]
    sentences = [sentence for document in documents for sentence in document]
    if "sentences" in expected:
        for sentence, columns in zip(sentences, expected["sentences"], strict=True):
            assert {column: getattr(sentence, column) for column in columns} == columns
    for column in expected.get("absent", ()):
        assert all(getattr(sentence, column) is None for sentence in sentences)
    if "documents" in expected:
        assert [
            {
                "text": document.text,
                "entities": [[e.start_char, e.end_char, e.type] for e in tagged.entities],
            }
            for document in documents
            for tagged in [zoo.Document(document, document.text)]  # without the gold spans
        ] == expected["documents"]


@pytest.mark.parametrize("name", READABLE)
def test_export_is_read(name):
    assert_expected(name, EXPORTS / name)


@pytest.mark.parametrize("name", REJECTED)
def test_ambiguous_export_is_rejected(name):
    with pytest.raises(zoo.ZooError, match=REJECTED[name]):
        list(zoo.read(EXPORTS / name))


def test_numpy_lists_are_read_with_label_names():
    names = "O,B-PER,I-PER,B-ORG,I-ORG,B-LOC"
    assert_expected("hub-numpy.csv", EXPORTS / "hub-numpy.csv", label_names=names)


@pytest.mark.parametrize("name", TEXT_FILES)
def test_export_is_detected_on_standard_input_with_windows_encoding(name, monkeypatch):
    data = b"\xef\xbb\xbf" + (EXPORTS / name).read_bytes().replace(b"\r\n", b"\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data.replace(b"\n", b"\r\n"))))
    assert_expected(name, "-")


@pytest.mark.parametrize("name", BINARY)
def test_binary_export_is_read_when_gzipped(name, tmp_path):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((EXPORTS / name).read_bytes()))
    assert_expected(name, tmp_path / f"{name}.gz")


@pytest.mark.parametrize("name", BINARY)
def test_missing_library_error_names_the_extra(name, monkeypatch):
    monkeypatch.setitem(sys.modules, BINARY[name], None)
    with pytest.raises(zoo.ZooError, match=r"\[formats\]"):
        list(zoo.read(EXPORTS / name))


@pytest.mark.parametrize("name", BINARY)
def test_truncated_binary_file_is_rejected(name, tmp_path):
    (tmp_path / name).write_bytes((EXPORTS / name).read_bytes()[:300])
    with pytest.raises(zoo.ZooError, match=f"Cannot read .*{name} as"):
        list(zoo.read(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("doccano.jsonl", "doccano"),
        ("labelstudio.json", "label-studio"),
        ("labelstudio.csv", "label-studio"),
        ("labelstudio-min.json", "label-studio"),
        ("brat", "brat"),
    ],
)
def test_export_is_read_with_explicit_format(name, format):
    assert_expected(name, EXPORTS / name, format=format)
