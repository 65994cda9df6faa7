from io import BytesIO

import pytest
from pypdf import PdfReader

import zoo
from zoo.display import fonts
from zoo.display.article import Article, Heading, Plot
from zoo.display.confusion import plot_confusion
from zoo.display.pdf import render_pdf
from zoo.display.tables import Table

WORDS = [
    *("北京大学", "ひらがな", "서울특별시", "القاهرة", "مُحَمَّد", "ירושלים", "शिक्षा", "กรุงเทพ"),
    *("👩‍🔬", "😀", "𠮷", "Αθήνα", "Việt", "<b>&amp;$x$"),
]


def read_pages(*blocks):
    return PdfReader(BytesIO(render_pdf(Article("Title", list(blocks))))).pages


def extract_text(*blocks):
    return "\n".join(page.extract_text() for page in read_pages(*blocks))


def test_comparison_has_its_values_as_text_and_vector_plots(experiment, tmp_path):
    comparison = zoo.compare(experiment)
    comparison.save(tmp_path / "pos.pdf")
    reader = PdfReader(tmp_path / "pos.pdf")
    text = "\n".join(page.extract_text() for page in reader.pages)
    for row in comparison.rankings[0].rows:
        assert f"{row.test:.2f} ± {row.test_deviation:.2f}" in text
        assert row.variant in text and row.verdict in text
    for plot_text in "Difference from window", "Training loss", "Words per second", "Predicted":
        assert plot_text in text
    assert not any(page.images for page in reader.pages)
    assert reader.metadata.title == "Comparison of models"


@pytest.mark.parametrize(
    "create_block",
    [
        lambda word: Heading(f"Errors in {word} (1)"),
        lambda word: f"before {word} after",
        lambda word: Table(["#", word], [[1, "x"]]),
        lambda word: Table(["#", "Text"], [[1, word]]),
    ],
    ids=["heading", "note", "header", "cell"],
)
def test_words_in_every_script_are_extracted(create_block):
    text = extract_text(*map(create_block, WORDS))
    assert [word for word in WORDS if word not in text] == []


def test_plot_labels_in_every_script_are_extracted():
    text = extract_text(Plot(plot_confusion({word: {word: 1} for word in WORDS}), "confusion"))
    assert [word for word in WORDS if word not in text] == []


def test_right_to_left_phrase_keeps_its_word_order():
    assert "שלום עולם גדול" in extract_text("שלום עולם גדול")


@pytest.mark.parametrize("word", ["北京", "서울", "القاهرة", "ספר", "शिक्षा", "กรุง", "👩‍🔬"])
def test_words_in_every_script_are_painted(word):
    """Each word needs filled outlines in addition to the invisible text layer."""
    operators = [operator for _, operator in read_pages(word)[0].get_contents().operations]
    assert operators.count(b"m") >= 1 and b"f" in operators


def test_character_without_a_font_is_drawn_as_its_code_point():
    unassigned = "\u0378"
    assert fonts.escape_missing_characters(f"é{unassigned}") == r"é\u0378"
    text = extract_text(unassigned)
    assert unassigned in text and "no installed font" in text
    assert "no installed font" not in extract_text("café Αθήνα")


def test_more_than_256_distinct_characters_are_extracted():
    characters = "".join(map(chr, range(0x4E00, 0x4E00 + 270)))
    assert characters in extract_text(characters).replace("\n", "")


def test_long_table_repeats_its_header_and_loses_no_row():
    pages = read_pages(Table(["Header"], [[f"row{index}."] for index in range(150)]))
    texts = [page.extract_text() for page in pages]
    assert len(texts) > 1 and all("Header" in text for text in texts)
    assert all(f"row{index}." in "".join(texts) for index in range(150))


def test_cell_larger_than_a_page_is_wrapped_and_split():
    assert extract_text(Table(["#", "Word"], [[1, "z" * 20_000], [2, "end"]])).count("z") == 20_000


def test_control_characters_are_escaped():
    assert r"\x1b[2J\udc80" in extract_text("\x1b[2J\udc80")
