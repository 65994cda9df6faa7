import io
import subprocess
import sys
from pathlib import Path

import pytest

from zoo import read
from zoo.corpora import Sentence, Token, write
from zoo.errors import ZooError

FULL = Sentence(
    ["Oslo", "sleeps"],
    lemmas=["Oslo", "sleep"],
    upos=["PROPN", "VERB"],
    xpos=["NNP", "VBZ"],
    feats=["Number=Sing", "_"],
    heads=[2, 0],
    deprels=["nsubj", "root"],
    chunks=["B-NP", "B-VP"],
    ner=["B-LOC", "O"],
)


def format_text(sentences, format):
    stream = io.StringIO()
    write(sentences, stream, format)
    return stream.getvalue()


def test_word_lists_pass_the_official_validator(tmp_path):
    pytest.importorskip("udtools")
    write([FULL, FULL], tmp_path / "a.conllu")
    validator = Path(sys.executable).with_name("udvalidate")
    command = [validator, "--lang", "en", "--level", "2", tmp_path / "a.conllu"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr + result.stdout


def test_entities_are_replaced_in_place_in_misc(tmp_path):
    row = "1\tOslo" + "\t_" * 7 + "\t{}\n\n"
    (tmp_path / "a.conllu").write_text(row.format("NER=S-LOC|SpaceAfter=No"))
    [sentence] = read(tmp_path / "a.conllu")
    assert sentence.ner == ["B-LOC"]
    sentence.ner, sentence.chunks = ["O"], ["B-NP"]
    assert format_text([sentence], "conllu") == row.format("NER=O|SpaceAfter=No|Chunk=B-NP")


def test_text_follows_ranges_and_spacing():
    sentence = Sentence(
        ["ca", "n't", "!", "Go"],
        multiword_tokens=[Token("can't", 0, 2)],
        space_after=["", "", " ", " "],
    )
    assert format_text([sentence], "conllu").startswith("# sent_id = 1\n# text = can't! Go\n1-2\t")


def test_only_unconventional_columns_get_a_header():
    assert format_text([Sentence(["Oslo"], ner=["B-LOC"])], "conll") == "Oslo\tB-LOC\n\n"
    assert format_text([Sentence(["Go"], xpos=["VERB"])], "conll").startswith(
        "# columns = tokens,xpos"
    )


def test_json_lines_hold_only_words_and_columns():
    sentence = Sentence(["é\u2028"], heads=[0], misc=["A=b"], comments=["# c"])
    assert format_text([sentence], "jsonl") == '{"tokens": ["é\\u2028"], "heads": [0]}\n'


@pytest.mark.parametrize(
    ("sentence", "suffix"),
    [
        (Sentence(["a\tb"]), "conllu"),
        (Sentence(["a\nb"]), "conll"),
        (Sentence(["a "]), "conll"),
        (Sentence(["-DOCSTART-"]), "conll"),
        (Sentence(["a"], ner=["B-x|y"]), "conllu"),
        (Sentence(["a"], upos=["X", "X"]), "jsonl"),
        (Sentence([""]), "jsonl"),
        (Sentence([]), "conllu"),
        (Sentence(["a"]), "xml"),
    ],
)
def test_rejected_sentence_leaves_the_existing_file(sentence, suffix, tmp_path):
    path = tmp_path / f"a.{suffix}"
    path.write_text("old")
    with pytest.raises(ZooError):
        write([FULL, sentence], path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
