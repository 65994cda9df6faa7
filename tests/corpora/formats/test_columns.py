"""Tag layouts, missing labels, and decisions that hold for a whole file."""

import io
import json
import logging
import sys
from pathlib import Path

import pytest

from zoo import Sentence, ZooError, read, read_documents
from zoo.corpora import Source, Token, detect_format

FAULTS = Path(__file__).parents[2] / "cases" / "faults"
ADA = Sentence(["Ada", "King", "sleeps", "well"], ner=["B-PER", "I-PER", "O", "O"])


def format_row(form="Yes", lemma="_", upos="_", feats="_", head="_", misc="_", id=1):
    return f"{id}\t{form}\t{lemma}\t{upos}\t_\t{feats}\t{head}\t_\t_\t{misc}\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Ada PER\nKing PER\nsleeps O\nwell O\n"),
        ("a.txt", "Ada\tPER\nKing\tPER\nsleeps\tOther\nwell\tOther\n"),
        ("a.txt", "Ada B_PER\nKing I_PER\nsleeps O\nwell O\n"),
        ("a.txt", "Ada PER_B\nKing PER_E\nsleeps O\nwell O\n"),
        ("a.txt", "B-PER Ada\nI-PER King\nO sleeps\nO well\n"),
        ("a.txt", "PER\tAda\nPER\tKing\nO\tsleeps\nO\twell\n"),
        ("a.txt", "Ada -X- O B-PER\nKing -X- O I-PER\nsleeps -X- O O\nwell -X- O O\n"),
        ("a.txt", "0 Ada B-PER\n1 King I-PER\n2 sleeps O\n3 well O\n"),
        ("a.txt", "Ada|B-PER King|I-PER sleeps|O well|O\n"),
        ("a.txt", "# id 7a\tdomain=en\nAda _ _ B-PER\nKing _ _ I-PER\nsleeps _ _ O\nwell _ _ O\n"),
        ("a.txt", "# text = a b\nAda _ _ B-PER\nKing _ _ I-PER\nsleeps _ _ O\nwell _ _ O\n"),
        ("a.txt", "# a remark\nAda\tB-PER\nKing\tI-PER\n \tO\nsleeps\tO\nwell\tO\n"),
        ("a.csv", "word,tag\nAda,B-PER\nKing,I-PER\nsleeps,\nwell,\n"),
        ("a.csv", "sent_id,word,tag\n１,Ada,B-PER\n1,King,I-PER\n1,sleeps,O\n１,well,O\n"),
        ("a.csv", 'sentence,labels\nAda King sleeps well,"B-PER,I-PER,O,O"\n'),
        ("a.tsv", "text\tlabels\nAda King sleeps well\tB-PER I-PER O O\n"),
        ("a.csv", "tokens,ner\n\"['Ada' 'King'\n 'sleeps' 'well']\",['PER' 'PER' 'O' 'O']\n"),
        ("a.json", '{"data": [{"words": "Ada King sleeps well", "tags": "B-PER I-PER O O"}]}'),
        (
            "a.jsonl",
            '{"tokens": ["Ada", "King", "sleeps", "well"], "y": ["B-PER", "I-PER", "O", "O"]}',
        ),
    ],
)
def test_tag_layouts_give_the_same_sentence(read_text, name, text):
    assert read_text(name, text) == [ADA]


def test_conll_integer_labels_take_label_names(read_text):
    text = "Ada 1\nKing 2\nsleeps 0\nwell 0\n"
    assert read_text("a.conll", text, label_names="O,B-PER,I-PER") == [ADA]


def test_class_numbers_are_not_heads():
    with pytest.raises(ZooError, match=r"not heads .*--columns"):
        list(read(FAULTS / "numbered-labels.conll"))
    options = {"columns": "tokens,xpos,ner", "label_names": ["O", "B-PER", "I-PER"]}
    assert next(read(FAULTS / "numbered-labels.conll", **options)).ner == ["B-PER", "I-PER", "O"]


def test_one_unknown_tag_leaves_the_column_upos_and_is_logged(caplog):
    [sentence] = read(FAULTS / "odd-tag.conll")
    assert sentence.annotation == {"upos": ["DET", "Noun", "VERB"]}
    assert "odd-tag.conll, line 1: 'Noun' is not a universal" in caplog.text


def test_metadata_comments_are_skipped_but_hash_words_are_not(read_text):
    assert [s.tokens for s in read(FAULTS / "commented.conll")] == [
        ["John", "sleeps", "now"],
        ["Mary", "runs"],
    ]
    [sentence] = read_text("a.conll", "# sent_id = 1\n# O\n#tag B-X\n= O\n")
    assert sentence.tokens == ["#", "#tag", "="]


def test_missing_labels_are_placeholders():
    assert next(read(FAULTS / "partly-tagged.conllu")).annotation == {
        "upos": ["DET", "_", "_", "PUNCT"]
    }
    assert next(read(FAULTS / "partial-tree.conllu")).heads == [2, 3, 0, None, None]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.conll", "Ada B-PER\nKing _\nsleeps O\n"),
        ("a.csv", "word,tag\nAda,B-PER\nKing,\nsleeps,O\n"),
        ("a.jsonl", '{"tokens": ["Ada", "King", "sleeps"], "ner": ["B-PER", null, "O"]}'),
        ("a.jsonl", '{"tokens": ["Ada", "King", "sleeps"], "ner_tags": [1, -100, 0]}'),
    ],
)
def test_missing_span_tag_is_masked(read_text, name, text):
    assert read_text(name, text, label_names="O,B-PER")[0].ner == ["B-PER", "_", "O"]


def test_sentence_without_entity_attribute_has_no_entities():
    assert [s.ner for s in read(FAULTS / "sparse-entities.conllu")] == [
        ["B-PER", "I-PER", "O"],
        ["O", "O", "O"],
    ]


def test_misc_key_with_other_values_is_not_entities(read_text):
    assert read_text("a.conllu", format_row(misc="NE=pf1"))[0].ner is None


FILLER = "x" * 2000
LATE_COLUMNS = {
    "a.conllu": (format_row(FILLER) + "\n", format_row(upos="X", misc="NE=U-PER"), ["_"], ["O"]),
    "a.conll": (f"{FILLER}\t_\tO\n\n", "Yes\tX\tPER\n", ["_"], ["O"]),
    "a.csv": (f"{FILLER},,O\n\n", "Yes,X,PER\n", ["_"], ["O"]),
    "a.jsonl": (
        json.dumps({"tokens": [FILLER]}) + "\n",
        '{"tokens": ["Yes"], "pos": ["X"], "ner": ["B-PER"]}',
        ["_"],
        ["_"],
    ),
}


@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("name", LATE_COLUMNS)
def test_column_exists_when_its_first_value_comes_megabytes_in(
    name, is_piped, create_file, monkeypatch
):
    filler, last, upos, ner = LATE_COLUMNS[name]
    path = create_file(name, "word,pos,tag\n" * (name == "a.csv") + filler * 1000 + last)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    sentences = list(read("-" if is_piped else path))
    assert len(sentences) == 1001
    assert sentences[0].annotation == {"upos": upos, "ner": ner}
    assert sentences[-1].annotation == {"upos": ["X"], "ner": ["B-PER"]}


@pytest.mark.parametrize("token_id", ["1-99999999999", "2-1", "3-4", "1-" + "9" * 5000])
def test_invalid_range_is_rejected(read_text, token_id):
    with pytest.raises(ZooError, match="line 1: "):
        read_text("a.conllu", format_row(id=token_id) + format_row() + format_row(id=2))


def test_hugging_face_treebank_rows(read_text):
    record = {
        "tokens": ["can't", "ca", "n't", "go", "go"],
        "lemmas": ["_", "can", "not", "go", "go"],
        "upos": ["_", "AUX", "PART", "VERB", "VERB"],
        "xpos": [None, "MD", "RB", "VB", "VB"],
        "feats": ["None", "{'Mood': 'Ind', 'VerbForm': 'Fin'}", "None", "None", "None"],
        "head": ["None", "3", "3", "0", "None"],
        "deprel": ["_", "aux", "advmod", "root", "_"],
    }
    [sentence] = read_text("a.jsonl", json.dumps(record))
    assert (sentence.tokens, sentence.heads) == (["ca", "n't", "go"], [3, 3, 0])
    assert sentence.feats == ["Mood=Ind|VerbForm=Fin", "_", "_"]
    assert sentence.multiword_tokens == (Token("can't", 0, 2),)


@pytest.mark.parametrize(
    "text",
    [
        (FAULTS / "chat.txt").read_text(),
        "call BOB\nvisit NASA\n",
        "ask IBM\nsee UN\ncall BOB\n",
        "Anna\tHello!\nBob\tThanks.\n",
        "10:01\tAnna\tHello there\n10:02\tBob\tHi\n",
        "Well, text me.\nSure, I will.\n",
        "[1] See the notes.\n",
    ],
)
def test_prose_matches_no_format(create_file, text):
    assert detect_format(Source(create_file("a.txt", text)), fallback_format="text") == "text"


def test_running_text_is_not_read_as_labels(read_text):
    with pytest.raises(ZooError, match=r"column 2 holds running text.*--format text"):
        read_text("chat.conll", (FAULTS / "chat.txt").read_text())


def test_columns_without_sentence_breaks_are_rejected(read_text):
    with pytest.raises(ZooError, match="where a sentence ends"):
        read_text("a.conll", "Ada B-PER\nsleeps O\n. O\n" * 3)


def test_split_evidence_names_the_format_option(read_text):
    with pytest.raises(ZooError, match=r"could be slashes or pipes. Choose one with --format"):
        read_text("a.txt", "Ada/NNP|X sleeps/VBZ|Y\n")


def test_explicit_format_is_not_overridden(read_text, caplog):
    assert read_text("a.conllu", "Ada\tB-PER\n", format="words") == [Sentence(["Ada", "B-PER"])]
    with caplog.at_level(logging.INFO, "zoo"):
        [sentence] = read_text("a.conllu", format_row(upos="INTJ", head=0), format="conll")
    assert sentence == Sentence(["Yes"], upos=["INTJ"], heads=[0])
    assert "reading as conll (" in caplog.text


def test_decision_is_logged_once_for_similar_files(create_file, caplog):
    paths = [create_file(f"{name}.txt", "Ada NNP PER\nsleeps VBZ O\n") for name in "ab"]
    with caplog.at_level(logging.INFO, "zoo"):
        assert len(list(read(paths[0].parent))) == 2
    assert caplog.messages == [f"{paths[0]}: reading as conll (columns tokens,xpos,ner (IO tags))"]


def test_documents_follow_markers_and_keep_their_ids(create_file):
    row = format_row() + "\n"
    path = create_file("a.conllu", f"# newdoc id = x\n{row}{row}# newdoc\n{row}")
    assert [(len(d), d.metadata) for d in read_documents(path)] == [(2, {"id": "x"}), (1, {})]


def test_document_without_breaks_is_read_in_parts(create_file):
    parts = list(read_documents(create_file("a.words", ("a " * 1000 + "\n") * 120)))
    assert [(len(part), part.is_continuation) for part in parts] == [
        (50, False),
        (50, True),
        (20, True),
    ]


def test_long_raw_text_is_read_in_parts_without_loss(parse_text):
    text = ("Ada sleeps. " * 100 + "\n\n") * 1000
    parts = parse_text("a.txt", text, format="text")
    assert [part.is_continuation for part in parts] == [False, True]
    assert "".join(part.text for part in parts) == text and parts[0].text.endswith("\n\n")


def test_text_and_lines_are_tokenized(read_text):
    text = "Ada sleeps. Bob runs.\nIt rains.\n"
    assert [len(sentence) for sentence in read_text("a.txt", text, format="text")] == [3, 3, 3]
    assert [len(sentence) for sentence in read_text("a.txt", text, format="lines")] == [6, 3]


def test_empty_text_file_is_an_empty_document(parse_text):
    assert [document.text for document in parse_text("a.txt", "", format="text")] == [""]
