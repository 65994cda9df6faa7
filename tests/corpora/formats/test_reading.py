import gzip
import io
import sys
import tracemalloc

import pytest

from zoo import read
from zoo.corpora import (
    MAX_LINE_CHARACTERS,
    MAX_SENTENCE_WORDS,
    MAX_WORD_CHARACTERS,
    Sentence,
    detect_format,
    open_sources,
)
from zoo.errors import ZooError

OSLO = Sentence(["Oslo", "sleeps"], ner=["B-LOC", "O"])
RAIN = Sentence(["Rain"], ner=["O"])
ROW = "1\tYes\t_\tINTJ\t_\t_\t0\troot\t_\t_\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Oslo S-LOC\rsleeps O\r\rRain O\r"),
        ("a.tsv", "Oslo\tB-LOC\nsleeps\tO\n\nRain\tO\n"),
        ("a.tsv", "Token\tLabel\nOslo\tB-LOC\nsleeps\tO\n\nRain\tO\n"),
        ("a.csv", "Export\n;;\nSENTENCE_ID;WORD;NER\n1;Oslo;B-LOC\n;;\n1;sleeps;O\n2;Rain;O\n"),
        ("a.csv", ",sent_id,words,labels\n0,7,Oslo,B-LOC\n1,7,sleeps,O\n2,8,Rain,O\n"),
        ("a.csv", "sentence,word,tag\n,Oslo,B-LOC\n,sleeps,O\n,,\n,Rain,O\n"),
        ("a.csv", "id,text,tag\n1,Oslo,B-LOC\n2,sleeps,O\n1,Rain,O\n"),
        ("a.csv", "id,word,tag\n1,Oslo,B-LOC\n1,sleeps,O\n2,Rain,O\n"),
        ("a.csv", "doc,sent,word,tag\na,1,Oslo,B-LOC\na,1,sleeps,O\nb,1,Rain,O\n"),
        ("a.csv", 'Word,Gold,Note\nOslo,B-LOC,"two\nlines"\nsleeps,O,\n,,\nRain,O,\n'),
        ("a.csv", "word,tag\nOslo,B-LOC\nsleeps,O\nword,tag\nRain,O\n"),
        ("a.txt", '"word","tag"\n"Oslo","B-LOC"\n"sleeps","O"\n\n"Rain","O"\n'),
        ("a.iob2", "# a = b\n1\tOslo\tB-LOC\t-\tme\n2\tsleeps\tO\t-\t-\n\n1\tRain\tO\t-\t-\n"),
        ("a.txt", "1 Oslo B-LOC\n2 sleeps O\n\n1 Rain O\n"),
        ("a.txt", "Oslo/B-LOC sleeps/O\n\nRain/O\n"),
        ("a", '{"words": ["Oslo", "sleeps"], "tags": ["U-LOC", "O"]}\n{"tokens": []}\n'
              '{"words": ["Rain"], "tags": ["O"], "label": 1}'),
    ],
)  # fmt: skip
def test_layouts_give_the_same_sentences(read_text, name, text):
    assert read_text(name, text) == [OSLO, RAIN]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Dogs\nbark\n", []),
        ("Dogs NOUN\nbark VERB\n", ["upos"]),
        ("Dogs NNS\nbark VBP\n", ["xpos"]),
        ("Dogs NNS I-NP O\nbark VBP I-VP O\n", ["xpos", "chunks", "ner"]),
        ("Dogs dog NOUN\nbark bark VERB\n", ["lemmas", "upos"]),
        ("Dogs _ B-ANIMAL\nbark _ O\n", ["ner"]),
        ("Dogs\tNNS\t2\tnsubj\nbark\tVBP\t0\troot\n", ["xpos", "heads", "deprels"]),
    ],
)
def test_columns_are_inferred_from_their_values(read_text, text, columns):
    [sentence] = read_text("a.txt", text)
    assert (sentence.tokens, list(sentence.annotation)) == (["Dogs", "bark"], columns)


def test_inferred_column_applies_to_the_whole_file(read_text):
    assert [s.xpos for s in read_text("a.conll", "a SYM\n\nb NN\n")] == [["SYM"], ["NN"]]


def test_columns_option_names_the_columns(read_text):
    assert read_text("a.txt", "B-LOC x Oslo\nO y sleeps\n", columns="ner,_,tokens") == [OSLO]
    rows = "1,Oslo,B-LOC\n1,sleeps,O\n2,Rain,O\n"
    assert read_text("a.csv", rows, columns="sentence,tokens,ner") == [OSLO, RAIN]


def test_lone_quote_in_tsv_is_a_word(read_text):
    [sentence] = read_text("a.tsv", 'word\ttag\n"\tO\nso\tO\n""""\tO\n')
    assert sentence.tokens == ['"', "so", '"']


def test_label_names_decode_integers(read_text):
    line = '{"tokens": ["Oslo", "sleeps"], "pos_tags": [1, 0], "ner_tags": [1, 0]}'
    assert read_text("a.jsonl", line, label_names="O,B-LOC") == [OSLO]
    names = {"pos_tags": ["VBZ", "NNP"], "ner": ["O", "B-LOC"]}
    [sentence] = read_text("a.jsonl", line, label_names=names)
    assert sentence.annotation == {"xpos": ["NNP", "VBZ"], "ner": ["B-LOC", "O"]}


def test_blank_feats_are_a_value_only_in_annotated_sentences_of_a_file_with_feats(read_text):
    assert read_text("a.conllu", ROW)[0].feats is None
    with_feats = ROW.replace("_\t0", "Polarity=Pos\t0")
    tagged, bare, _ = read_text("a.conllu", ROW + "\n1\t_" + "\t_" * 8 + "\n\n" + with_feats)
    assert (tagged.feats, tagged.lemmas) == (["_"], None)
    assert bare == Sentence(["_"], upos=["_"], heads=[None], deprels=["_"])


@pytest.mark.parametrize(
    "text",
    [
        "Hello",
        "Plan B\n",
        "Time flies .\nDogs bark .\n" * 50,
        "I love NY\nI love LA\n",
        "Here I am\nThere I go\n",
        "The U-boat sank\nA U-turn helps\n",
        "Call BOB\nVisit NASA\n",
        "GOOD MORNING\nHELLO WORLD\n",
        "Hello!\nThanks.\n",
        "今天下雨。\n明天晴。\n",
        "今天下\n雨，明天\n晴\n",
        "Guests:\nMina\nPer\n",
        "and/or his/her\n",
        "\tIt was late.\n\tShe left.\n",
        "1\tThe cat sat down.\n2\tIt slept all day.\n",
        "# Title\n\nOne word, tag, label and so on.\nThen more of the same.\n",
        "1 egg\n2 cups of flour\n",
    ],
)
def test_prose_is_not_detected_as_columns(read_text, text):
    lines = [line.split() for line in text.split("\n") if line]
    assert read_text("a.txt", text) == [Sentence(words) for words in lines]


def test_tagged_words_in_a_script_without_case_are_columns(read_text):
    assert read_text("a.txt", "今天 NT\n下雨 VV\n") == [
        Sentence(["今天", "下雨"], xpos=["NT", "VV"])
    ]


def test_detection_does_not_consume_standard_input(monkeypatch):
    text = "A café stood on the corner.\n" * 9000
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    [source] = open_sources("-")
    assert detect_format(source) == "words"
    assert "".join(source.chunks()) == text


def test_directory_gives_document_starts_and_origins(tmp_path):
    (tmp_path / "a.conll").write_text("a O\n\nb O\n-DOCSTART- O\nc O\n")
    (tmp_path / "b.conllu").write_text(f"{ROW}\n{ROW}\n# newdoc id = x\n{ROW}")
    (tmp_path / "README.md").write_text("No data")
    (tmp_path / ".hidden").write_text("No data")
    sentences = list(read(tmp_path))
    assert [s.starts_document for s in sentences] == [True, False, True] * 2
    assert [s.origin[1] for s in sentences] == [1, 3, 5, 1, 3, 5]
    assert sentences[1].location == f"{tmp_path / 'a.conll'}, line 3"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.conllu", ROW + ROW, "line 2: .*blank line"),
        ("a.conllu", "# a\n" + ROW.replace("\t", " "), "line 2: .*10 tab-separated"),
        ("a.conllu", ROW.replace("Yes", ""), "line 1: .*tokens is empty"),
        ("a.conll", "a B-PER\nb B_PER\nc O\n", "line 2: 'B_PER' is not a span tag"),
        ("a.conll", "a B-X B-Y\nb O O\n", "two columns look like ner"),
        ("a.conll", b"a O\n\n" * 20_000 + b"\xe9 O\n", "line 40001: .*--encoding"),
        ("a.conll", "a O\n".encode("utf-16-le"), "utf-16"),
        ("a.conll.gz", gzip.compress(b"a O\n" * 99, mtime=0)[:-9], "Cannot read"),
        ("a.csv", 'word,tag\n",O\nb,O\n",O\n', "line 2: .*quote"),
        ("a.csv", "word,tag\na,O\n,O\n", "line 3: .*tokens is empty"),
        ("a.csv", "word,tag\na,O\n,,O\n", "line 3: expected 2 columns"),
        ("a.tsv", 'sent\tword\ttag\n1\t"a\nb"\tO\n', "line 2: .*line break"),
        ("a.csv", "a,O\nb,O\n", "--columns"),
        ("a.pos", "a/DT b\n", "line 1: 'b' is not"),
        ("a.jsonl", '{"tokens": ["a"], "ner_tags": [0]}', "line 1: .*--label-names"),
        ("a.jsonl", '{"id": 1}', 'no "tokens"'),
        ("a.jsonl", '{"tokens": ["a", 1]}', "list of strings"),
        ("a.jsonl", '{"tokens": ["\\ud800"]}', "line 1"),
        ("a.jsonl", "[" * 9999, "line 1"),
        ("a.txt", "a" * (MAX_WORD_CHARACTERS + 1), "word is longer"),
        ("a.txt", "a " * (MAX_SENTENCE_WORDS + 1), "more than 50,000 words"),
        ("a.conll", "a O\n" * (3 * MAX_SENTENCE_WORDS), "more than 50,000 words"),
        ("a.txt", "a b c\n" + "a" * (MAX_LINE_CHARACTERS + 1), "line 2: the line is longer"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_malformed_file_error_names_the_cause(read_text, name, text, message):
    with pytest.raises(ZooError, match=message):
        read_text(name, text)


@pytest.mark.parametrize(
    "options",
    [{"format": "xml"}, {"encoding": "hex"}, {"columns": "tokens,pos"}, {"columns": "ner"}],
)
def test_invalid_option_is_rejected(read_text, options):
    with pytest.raises(ZooError, match=r"Unknown|lack tokens"):
        read_text("a.conll", "a O\n", **options)


def test_missing_file_is_reported(tmp_path):
    with pytest.raises(ZooError, match=r"none\.conllu: No such file"):
        list(read(tmp_path / "none.conllu"))


def test_sentence_at_the_word_limit_is_read(read_text):
    assert len(read_text("a.conll", "a O\n" * MAX_SENTENCE_WORDS)[0]) == MAX_SENTENCE_WORDS


def test_memory_is_bounded(tmp_path):
    (tmp_path / "a.conllu").write_text(f"# {'x' * 2000}\n{ROW}\n" * 4000)
    tracemalloc.start()
    sentence_count = sum(1 for _ in read(tmp_path / "a.conllu"))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sentence_count == 4000
    assert peak < 2_000_000
