"""Rows of text and of tokens, whose other cells are metadata."""

import datetime
import json
import tracemalloc
from pathlib import Path

import openpyxl
import pandas
import pytest

from zoo import Sentence, ZooError, read, read_documents, write
from zoo.corpora import parse_documents

FAULTS = Path(__file__).parents[2] / "cases" / "faults"
ROWS = [
    {"id": "007", "review": 'She said "no", twice.\r\nThen she left.', "note": " 1.10"},
    {"id": "NA", "review": "", "note": "=1+1"},
    {"id": "1e5", "review": "A tab\tand an emoji 🎉 stay", "note": "null"},
]


def list_rows(documents):
    return [(document.text, document.metadata) for document in documents]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl", "json", "parquet", "xlsx"])
def test_cells_come_through_unchanged(suffix, tmp_path):
    frame, path = pandas.DataFrame(ROWS), tmp_path / f"rows.{suffix}"
    if suffix == "xlsx":  # Excel stores a carriage return as an escape, and "=" starts a formula
        frame = frame.replace({"\r": "_x000D_", "=1": "is 1"}, regex=True)
    {
        "csv": lambda: frame.to_csv(path, index=False),
        "tsv": lambda: frame.to_csv(path, index=False, sep="\t"),
        "jsonl": lambda: frame.to_json(path, orient="records", lines=True),
        "json": lambda: frame.to_json(path, orient="records", indent=2),
        "parquet": lambda: frame.to_parquet(path),
        "xlsx": lambda: frame.to_excel(path, index=False),
    }[suffix]()
    assert list_rows(parse_documents(path)) == [
        (row["review"], {"id": row["id"], "note": note})
        for row, note in zip(ROWS, frame["note"], strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "rows.tsv",
            [
                ("I love Paris in the spring.", {"id": "1"}),
                ("Ada Lovelace wrote the notes.", {"id": "2"}),
            ],
        ),
        (
            "labelled-rows.tsv",
            [
                ("I love Paris in the spring.", {"label": "pos"}),
                ("Ada Lovelace wrote the notes.", {"label": "neg"}),
            ],
        ),
        (
            "rows.csv",
            [
                ("Apple opened a store in Paris. It was busy.", {"id": "101"}),
                ("Tim Cook visited Berlin, then left.", {"id": "102"}),
                ("", {"id": "103"}),
            ],
        ),
    ],
)
def test_each_row_is_a_document(name, expected, parse_text):
    assert list_rows(read_documents(FAULTS / name)) == expected
    assert list_rows(parse_text("no-suffix", (FAULTS / name).read_bytes())) == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.csv", "text\nHello, Ada\n\nBye\n\n", ["Hello, Ada", "", "Bye"]),
        ("a.tsv", 'text\n"Hello" she said\nBye\n', ['"Hello" she said', "Bye"]),
        (
            "a.tsv",
            'id\tbody\n1\t"Hello there Ada\n2\tBye for now"\n',
            ['"Hello there Ada', 'Bye for now"'],
        ),
        (
            "a.csv",
            "Survey\n\nkey;answer\n1;Fine, I think so\n2;Not at all\n;\n",
            ["Fine, I think so", "Not at all"],
        ),
        ("a.csv", "id,text,label\n1,今天下雨,neg\n2,明天晴,pos\n", ["今天下雨", "明天晴"]),
        ("a.csv", "id,正文\n1,今天北京下大雨了\n", ["今天北京下大雨了"]),
        ("a.csv", "name,words,body\nAda King,4,She wrote the notes\n", ["She wrote the notes"]),
        ("a.csv", "form,text\nA1,Ada King sleeps\n", ["Ada King sleeps"]),
        ("a.csv", "text,entity,label\nAda King sleeps,Ada,other\n", ["Ada King sleeps"]),
        ("a.csv", "sentence,label\nAda King sleeps,very good\n", ["Ada King sleeps"]),
        ("a.csv", f"id,text\n1,{'a ' * 100_000}\n", ["a " * 100_000]),
        (
            "a.jsonl",
            '{"text": "Hi", "tags": ["a", "b"]}\n{"text": null}\n{}\n{"text": 7}',
            ["Hi", "", "", "7"],
        ),
        ("a.jsonl", '{"text": "Hi Ada", "tags": ["a", "b"], "labels": ["x"]}\n', ["Hi Ada"]),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_text_column_is_found(parse_text, name, text, expected):
    assert [document.text for document in parse_text(name, text)] == expected


def test_ambiguous_text_column_needs_the_option(parse_text):
    text = "title,body\nThe first of many,Ada wrote the notes\n"
    with pytest.raises(ZooError, match=r"'title' or 'body'. Choose one with --text-column"):
        parse_text("a.csv", text)
    assert list_rows(parse_text("a.txt", text, text_column="body")) == [
        ("Ada wrote the notes", {"title": "The first of many"})
    ]
    with pytest.raises(ZooError, match="'Body' is none of 'title', 'body'"):
        parse_text("a.csv", text, text_column="Body")


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.tsv", "\t")])
def test_first_row_of_a_table_without_header_is_not_lost(parse_text, name, delimiter):
    text = f"1{delimiter}Ada wrote the notes.\n2{delimiter}Bob read them all.\n"
    with pytest.raises(ZooError, match=r"no header.*--columns"):
        parse_text(name, text)
    assert len(parse_text(name, text, columns="_,text")) == 2


def test_sentence_rows_are_split_into_words():
    assert list(read(FAULTS / "sentence-rows.csv")) == [
        Sentence(["John", "sleeps", "now"], ner=["B-PER", "O", "O"]),
        Sentence(["Mary", "runs", "fast"], ner=["B-PER", "O", "O"]),
    ]


def test_tokenized_records_keep_their_keys(tmp_path):
    write(read_documents(FAULTS / "ids.jsonl"), tmp_path / "a.jsonl")
    actual, expected = (
        list(map(json.loads, path.read_text().splitlines()))
        for path in (tmp_path / "a.jsonl", FAULTS / "ids.jsonl")
    )
    assert actual == expected


def test_sentence_ids_reach_conllu(tmp_path):
    documents = list(read_documents(FAULTS / "ids.csv"))
    assert [each.metadata for each in documents] == [{"sent_id": "rev-17"}, {"sent_id": "rev-42"}]
    write(documents, tmp_path / "a.conllu")
    comments = [sentence.comments[0] for sentence in read(tmp_path / "a.conllu")]
    assert comments == ["# sent_id = rev-17", "# sent_id = rev-42"]


def test_workbook_sheets_and_cell_types(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    for title, header in (("notes", "remark"), ("a", "text"), ("b", "text")):
        sheet = workbook.create_sheet(title)
        sheet.append(["id", header, "day"])
        sheet.append([7, f"Sheet {title}", datetime.datetime(2024, 1, 2)])
        sheet["A2"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    metadata = {"id": "007", "day": "2024-01-02T00:00:00"}
    assert list_rows(parse_documents(tmp_path / "a.xlsx")) == [
        ("Sheet a", metadata),
        ("Sheet b", metadata),
    ]
    assert "skipping the sheet 'notes'" in caplog.text


def test_json_array_on_one_line_is_read_in_bounded_memory(create_file):
    path = create_file("a.json", json.dumps([{"text": "a b " * 250}] * 6_000))
    tracemalloc.start()
    document_count = sum(1 for _ in parse_documents(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert document_count == 6_000 and peak < 2_000_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"text": "a"},\n{"text": "b"}', "line 2: the JSON array is not closed"),
        ('{"text": "a"}\n{"text": "b\n{"text": "c"}', "line 2: invalid JSON"),
        ('{"text": "a"}\n7', "line 2: expected an object"),
        ('{"text": "a"}\n{"text": {"en": "b"}}', "line 2: 'text' must be a string"),
    ],
)
def test_malformed_json_error_names_the_line(parse_text, text, message):
    with pytest.raises(ZooError, match=message):
        parse_text("a.json", text)
