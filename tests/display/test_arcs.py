import re
from itertools import combinations, product
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st
from wcwidth import wcswidth

from zoo.corpora import Sentence
from zoo.display.arcs import draw_arcs

WORDS = ["a", "extraordinarily", "北京大学", "ספר", "ירושלים", "."]
LABELS = ["cc", "nsubj", "compound:prt", "indirect object"]


@st.composite
def generate_graphs(draw):
    """Arbitrary heads, including crossing arcs, several roots and cycles."""
    length = draw(st.integers(1, 9))

    def draw_column(values):
        return [draw(st.sampled_from(values)) for _ in range(length)]

    heads = [
        0 if head == word else head for word, head in enumerate(draw_column(range(length + 1)), 1)
    ]
    return Sentence(
        draw_column(WORDS),
        upos=draw_column(["X", "PROPN"]),
        heads=heads,
        deprels=draw_column(LABELS),
    )


def parse_svg(sentence):
    return ElementTree.fromstring(draw_arcs(sentence)).find("svg")


def get_text_boxes(svg):
    """(left, top, right, bottom), for a monospace font of the usual 0.6 em."""
    for group in svg:
        size = int(group.get("font-size", svg.get("font-size")))
        for text in group.iter("text"):
            x, y, half = int(text.get("x")), int(text.get("y")), wcswidth(text.text) * size * 0.3
            yield x - half, y - size, x + half, y + size / 4


def get_line_boxes(path):
    """Return the boxes of the vertical segment at the head, the horizontal one and the last."""
    x, y, strokes = re.match(r"M(\d+) (\d+)(.*)m", path.get("d")).groups()
    x, y, boxes = int(x), int(y), []
    for command, numbers in re.findall(r"([VHq])([-\d ]+)", strokes):
        *_, dx, dy = 0, *map(int, numbers.split())
        to_x, to_y = {"V": (x, dy), "H": (dy, y), "q": (x + dx, y + dy)}[command]
        if command != "q":
            boxes.append((min(x, to_x) - 0.5, min(y, to_y) - 0.5, max(x, to_x), max(y, to_y)))
        x, y = to_x, to_y
    return boxes


def do_overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def get_word_centers(svg):
    return [int(text.get("x")) for text in svg.find("g[@class='words']")]


@settings(derandomize=True, deadline=None)
@given(generate_graphs())
def test_no_element_overlaps_a_word_or_label(sentence):
    svg = parse_svg(sentence)
    texts = list(get_text_boxes(svg))
    lines = [box for path in svg.iter("path") for box in get_line_boxes(path)]
    assert not any(do_overlap(*pair) for pair in [*combinations(texts, 2), *product(texts, lines)])
    width, height = int(svg.get("width")), int(svg.get("height"))
    for left, top, right, bottom in texts + lines:
        assert 0 <= left < right <= width and 0 <= top < bottom <= height


def test_each_arc_runs_from_head_to_dependent():
    heads = [2, 4, 4, 0, 7, 7, 2, 4]
    svg = parse_svg(Sentence(["word"] * 8, heads=heads, deprels=list("abcdefgh")))

    def find_nearest_word(box):
        return min((abs(x - box[2]), word) for word, x in enumerate(get_word_centers(svg), 1))[1]

    drawn = {}
    for arc in svg.findall("g[@class='arc']"):
        lines = get_line_boxes(arc.find("path"))
        drawn[find_nearest_word(lines[-1])] = (
            find_nearest_word(lines[0]) if lines[1:] else 0,
            arc.find("text").text,
        )
    assert drawn == dict(enumerate(zip(heads, "abcdefgh", strict=True), 1))


def test_right_to_left_sentence_is_mirrored():
    first, second, third = get_word_centers(
        parse_svg(Sentence(["דנה", "קראה", "."], heads=[2, 0, 2]))
    )
    assert first > second > third


def test_invalid_head_has_no_arc():
    assert len(list(parse_svg(Sentence(["a", "b", "c"], heads=[0, 2, 9])).iter("path"))) == 1


def test_missing_labels_are_not_drawn():
    sentence = Sentence(
        ["a", "b", "c"],
        upos=["_"] * 3,
        xpos=["proper noun", "_", "_"],
        heads=[2, 0, None],
        deprels=["_", "_", "obj"],
    )
    svg = parse_svg(sentence)
    assert len(list(svg.iter("path"))) == 2
    assert list(svg.itertext()) == ["root", "a", "b", "c", "proper noun"]
