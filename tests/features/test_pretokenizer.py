import random
import string

import pytest

from zoo.features.pretokenizer import is_fixed_token, pretokenize_text
from zoo.features.visible_text import VisibleText


@pytest.mark.parametrize(
    "expected",
    [
        "(|https://example.org/wiki/Mercury_(planet)|)|.",
        "[|docs|]|(|https://example.org/a?b=1&c[]=2#top|)",
        "<|mailto:ada@example.org|>",
        "https://example.org/a|,|https://example.org/b|;",
        "https://example.org/notes|.|[|4|]",
        "http://localhost:8080/|!",
        "git+ssh://git@example.org/zoo.git",
        "example.org|'|s",
        "“|example.co.uk|”",
        "youtu.be/a-_|.",
        "münchen.example.de/straße|?",
        "o'neil+tag@mail.example.travel|.",
        "почта@пример.рф|,",
        "wait|.|.|.|ada@example.org",
        "@ada|'|s",
        ".|@ada.bsky.social|:",
        "@ada@social.example.org",
        "@ada|.|Thanks",
        "#one|#two|!",
        "#हिन्दी|।",
        "请|看|https://example.org/wiki/北京|。",
        "看|https://example.org/a|了|解",
        "给|ada@example.org|写|信",
        "https://example.org/a|😀|@ada|1️⃣|#tag|❤️",
        "2|1️⃣|#️⃣|🇳🇴|🇸🇪|👩🏽‍💻|🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
        "می‌خواهم",
    ],
)
def test_fixed_tokens_are_single_segments(expected):
    assert "|".join(pretokenize_text(expected.replace("|", ""))) == expected


@pytest.mark.parametrize(
    "text", ["#1", "C#", "@5pm", "@2.75", "it.is", "3.14", "e.g.", "and/or", "end.Next", "&#39;"]
)
def test_similar_text_is_left_to_the_model(text):
    assert not any(map(is_fixed_token, pretokenize_text(text)))


@pytest.mark.parametrize("unit", ["a.", "a-", "a@", "#a", "http://a.", "http://a(", "www.", "_"])
def test_long_repetitions_concatenate_to_the_text(unit):
    text = unit * 2_000 + " @ada"
    assert "".join(pretokenize_text(text)) == text


def test_visible_text_offsets_index_the_source():
    rng = random.Random(1)
    for _ in range(300):
        source = "".join(
            rng.choices("ab 政府。\n\r\xad\u200b\u200d\ufe0f" + string.digits[:2], k=12)
        )
        visible = VisibleText.from_source(source)
        offsets = range(len(source)) if visible.source_offsets is None else visible.source_offsets
        assert "".join(source[offset] for offset in offsets) == visible.text
        assert [*filter(str.isalnum, visible.text)] == [*filter(str.isalnum, source)]
        assert all(each.strip("\u200b\u200d\ufe0f\xad") for each in visible.text.split())
