"""The files in tests/cases, against the results in expected.json."""

import gzip
import io
import json
import sys
from pathlib import Path

import pytest

from zoo import read
from zoo.corpora import write
from zoo.errors import ZooError

CASES = Path(__file__).parents[2] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
VALID = [name for name, case in EXPECTED.items() if "sentences" in case]
INVALID = [name for name, case in EXPECTED.items() if "error_names" in case and ".vec" not in name]


def assert_expected(sentences, name):
    for sentence, expected in zip(sentences, EXPECTED[name]["sentences"], strict=True):
        assert {column: getattr(sentence, column) for column in expected} == expected


@pytest.mark.parametrize("name", VALID)
def test_file_is_read(name):
    assert_expected(read(CASES / name), name)


@pytest.mark.parametrize("name", VALID)
def test_standard_input_needs_no_suffix(name, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((CASES / name).read_bytes())))
    assert_expected(read("-"), name)


@pytest.mark.parametrize("name", VALID)
def test_gzipped_file_is_read(name, tmp_path):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress((CASES / name).read_bytes()))
    assert_expected(read(tmp_path / f"{name}.gz"), name)


@pytest.mark.parametrize("suffix", ["conllu", "conll", "jsonl.gz"])
@pytest.mark.parametrize("name", VALID)
def test_conversion_preserves_sentences(name, suffix, tmp_path):
    write(read(CASES / name), tmp_path / f"out.{suffix}")
    assert_expected(read(tmp_path / f"out.{suffix}"), name)


@pytest.mark.parametrize("name", [name for name in VALID if EXPECTED[name].get("round_trip")])
def test_written_back_byte_for_byte(name, tmp_path):
    write(read(CASES / name), tmp_path / name)
    assert (tmp_path / name).read_bytes() == (CASES / name).read_bytes()


@pytest.mark.parametrize("name", INVALID)
def test_error_names_the_file_and_line(name, monkeypatch):
    monkeypatch.chdir(CASES)
    with pytest.raises(ZooError) as error:
        list(read(name))
    for part in EXPECTED[name]["error_names"]:
        assert (f"line {part}:" if part.isdigit() else part) in str(error.value)


def test_encoding_option_decodes_latin1():
    assert next(read(CASES / "latin1.conll", encoding="latin-1")).tokens[2] == "Málaga"
