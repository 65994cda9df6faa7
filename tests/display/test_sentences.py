from html.parser import HTMLParser
from io import StringIO
from xml.etree import ElementTree

import pytest
from rich.console import Console

from zoo import ZooError
from zoo.corpora import Sentence
from zoo.corpora.document import Document
from zoo.display.sentences import draw_sentence, write_html
from zoo.display.terminal import print_sentences

MARKUP = "\"'><script>[red]\x1b"
MARKUP_SENTENCE = Sentence(
    [MARKUP],
    **{name: [MARKUP] for name in ("lemmas", "upos", "xpos", "feats", "deprels")},
    heads=[0],
    chunks=[f"B-{MARKUP}"],
    ner=[f"B-{MARKUP}"],
)


def parse_html(sentence):
    return ElementTree.fromstring(draw_sentence(sentence))


def print_to_string(sentences, width=80):
    console = Console(file=StringIO(), width=width)
    print_sentences(sentences, console)
    return console.file.getvalue()


def test_page_has_no_script_or_external_resource():
    names = set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: names.update([tag, *dict(attributes)])
    parser.feed(html := MARKUP_SENTENCE.to_html())
    assert {"svg", "mark", "table", "style"} <= names
    assert not names & {"script", "link", "src", "href"}
    assert "url(" not in html and "\x1b" not in html


def test_words_and_labels_are_escaped():
    element = parse_html(MARKUP_SENTENCE)
    texts = [node.text for tag in ("bdi", "text") for node in element.iter(tag)]
    assert texts == [MARKUP.replace("\x1b", r"\x1b")] * 7


@pytest.mark.parametrize(
    ("columns", "expected_tags"),
    [
        ({}, set()),
        ({"upos": ["X"]}, {"table"}),
        ({"ner": ["B-PER"]}, {"mark"}),
        ({"ner": ["O"]}, set()),
        ({"heads": [0]}, {"svg", "table"}),
        ({"ner": ["_"]}, set()),
        ({"heads": [None]}, set()),
        ({"heads": [None], "upos": ["X"]}, {"table"}),
    ],
)
def test_only_present_columns_are_drawn(columns, expected_tags):
    tags = {node.tag for node in parse_html(Sentence(["Ada"], **columns)).iter()}
    assert tags & {"svg", "mark", "table"} == expected_tags


def test_running_text_keeps_its_spacing():
    spaces = ["", " ", "", " ", " "]
    ner = ["O", "B-LOC", "I-LOC", "O", "B-PER"]
    text = parse_html(Sentence(["(", "New", "York", ")", "Ada"], ner=ner, space_after=spaces)).find(
        "p"
    )
    assert "|".join(text.itertext()) == "(|New York|LOC|) |Ada|PER"


def test_column_of_wrong_length_is_rejected():
    with pytest.raises(ZooError, match="2 words, but 1 values"):
        draw_sentence(Sentence(["a", "b"], heads=[0]))


def test_notebook_preview_is_truncated_and_page_is_not():
    document = Document([Sentence(["Hi"])] * 23)
    assert document._repr_html_().count('class="sentence"') == 20
    assert "3 more" in document._repr_html_()
    assert document.to_html().count('class="sentence"') == 23
    assert "No sentences" in Document()._repr_html_()
    assert "No words" in Sentence([], upos=[])._repr_html_()


@pytest.mark.parametrize("write", [write_html, lambda s, f: print_sentences(s, Console(file=f))])
def test_sentences_are_streamed(write):
    stream, snapshots = StringIO(), []

    def generate_sentences():
        yield Sentence(["Aardvark"])
        snapshots.append(stream.getvalue())

    write(generate_sentences(), stream)
    assert "Aardvark" in snapshots[0]


def test_terminal_table_wraps_features_to_the_screen():
    feats = ["Number=Sing|Person=3|Tense=Past", "_"]
    sentence = Sentence(["Went", "!"], feats=feats, heads=[0, 1])
    assert print_to_string([sentence], width=40).split("\n") == [
        "Went !",
        "id  tokens  heads  feats",
        " 1  Went        0  Number=Sing|Person=3",
        "                   Tense=Past",
        " 2  !           1  _",
        "",
        "",
    ]


def test_terminal_table_shows_escapes_and_markup():
    output = print_to_string([MARKUP_SENTENCE, Sentence([])])
    assert "\x1b" not in output
    assert output.count(r"<script>[red]\x1b") == 9


def test_missing_labels_and_labels_with_spaces():
    sentence = Sentence(["Emma", "sold"], heads=[None, 0], ner=["B-work of art", "_"])
    assert print_to_string([sentence]).splitlines()[1:4] == [
        "id  tokens  heads  ner",
        " 1  Emma        _  B-work of art",
        " 2  sold        0  _",
    ]
    element = parse_html(sentence)
    assert list(element.find("p").itertext()) == ["Emma", "work of art", " sold"]
    assert [cell.text for cell in element.iter("td")][:4] == ["1", "Emma", "_", "B-work of art"]
