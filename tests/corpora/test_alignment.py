import random
import re

import pytest

from zoo import Document, Sentence
from zoo.corpora import Token
from zoo.corpora.alignment import AlignmentReport, align_spans


def align(text, spans, report=None):
    """Tokenize at spaces, with a sentence for each line, and align `spans`."""
    document = Document(text=text, spans=spans)
    for line in re.finditer(r"\S.*", text):
        words = list(re.compile(r"\S+").finditer(text, *line.span()))
        document.append(Sentence([w[0] for w in words], offsets=[w.span() for w in words]))
    align_spans(document, report)
    return document


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        ("in Graz now", [(2, 8, "A b")], ["in/O Graz/B-A b now/O"]),
        ("Graz-Linz", [(0, 4, "L"), (5, 9, "L")], ["Graz/B-L -/O Linz/B-L"]),
        ("St.\nPaul is\nhere", [(0, 8, "L")], ["St./B-L Paul/I-L is/O", "here/O"]),
        ("Bank of Graz", [(0, 12, "O"), (8, 12, "L")], ["Bank/B-O of/I-O Graz/I-O"]),
        ("New York Times x", [(0, 8, "L"), (4, 14, "O")], ["New/_ York/B-O Times/I-O x/O"]),
        ("Ada Ada", [(0, 3, "P"), (0, 3, "P"), (4, 7, "P")], ["Ada/B-P Ada/B-P"]),
        ("a  b", [(1, 2, "P")], ["a/O b/O"]),
    ],
)
def test_spans_become_tags(text, spans, expected):
    assert [
        " ".join(map("/".join, zip(sentence.tokens, sentence.ner, strict=True)))
        for sentence in align(text, spans)
    ] == expected


def test_fused_multiword_token_is_split_as_written():
    sentence = Sentence(["de", "le", "de", "le"], offsets=[(0, 2), (0, 2), (3, 5), (3, 5)])
    sentence.multiword_tokens = (Token("du", 0, 2), Token("du", 2, 4))
    align_spans(document := Document([sentence], "du du", spans=[(1, 2, "X")]))
    assert document[0].tokens == ["d", "u", "de", "le"]
    assert document[0].multiword_tokens == (Token("du", 2, 4),)


def test_report_has_counts_and_examples(caplog):
    align(
        "pro-Paris New York",
        [(4, 9, "L"), (10, 18, "L"), (14, 18, "P")],
        report := AlignmentReport(),
    )
    report.log("a.jsonl")
    misaligned, overlapping = caplog.messages
    assert re.match(r"a.jsonl: 1 of 3 spans .*inside a token.*'pro-\[Paris\] New", misaligned)
    assert re.match(r"a.jsonl: 1 of 3 spans overlap.*New \[York\]", overlapping)


def test_no_character_of_a_random_span_becomes_outside():
    generator = random.Random(0)
    for _ in range(500):
        text = "".join(generator.choices("ab \n", [4, 4, 3, 1], k=20))
        starts = generator.choices(range(19), k=3)
        spans = [(start, generator.randint(start + 1, min(20, start + 6)), "X") for start in starts]
        document = align(text, spans)
        words = [
            (word, start, end, tag)
            for s in document
            for word, (start, end), tag in zip(s.tokens, s.offsets, s.ner, strict=True)
        ]
        assert "".join(word for word, *_ in words) == "".join(text.split())
        for word, start, end, tag in words:
            assert text[start:end] == word
            assert (tag != "O") == any(first < end and start < last for first, last, _ in spans)
        covered = {text[start:end].strip() for start, end, _ in spans}
        assert {entity.text for entity in Document(document, text).entities} <= covered
