"""Tokens and sentences: the rules with any tokenizer, and what `en-tokenizer` has learned."""

import json
import random
import string
import textwrap
from pathlib import Path

import pytest

import zoo
from zoo import Sentence
from zoo.corpora import Token
from zoo.corpora.raw_text import join_raw_text

CASES = {
    name: case
    for name, case in json.loads(Path(__file__).with_name("text_cases.json").read_bytes()).items()
    if case.keys() & {"tokens", "n_sentences", "no_token_is_only"}
}
FORMAT_1_TOKENIZER = Path(__file__).parents[1] / "formats/1/models/tokenizer"
INVISIBLE = "\xad\u200b\u200c\u200d\u200e\u2060\ufeff"
EMOJI = ["😂", "❤️", "👍🏽", "👩‍👩‍👧", "🇳🇴", "7️⃣", "*️⃣", "🏳️‍🌈", "🧑🏿‍🚀"]


@pytest.fixture(scope="module")
def english():
    return zoo.load("en-tokenizer")


@pytest.fixture(scope="module", params=["en-tokenizer", FORMAT_1_TOKENIZER], ids=["en", "format-1"])
def any_tokenizer(request):
    return zoo.load(request.param)


def list_words(document):
    return [sentence.tokens for sentence in document]


def slice_sentences(document):
    return [document.text[each.offsets[0][0] : each.offsets[-1][1]] for each in document]


def generate_fixed_token(rng):
    def generate_name(alphabet=string.ascii_letters + string.digits):
        return rng.choice(string.ascii_lowercase) + "".join(
            rng.choices(alphabet, k=rng.randint(2, 9))
        )

    labels = [generate_name(string.ascii_lowercase) for _ in range(rng.randint(1, 3))]
    host = f"{rng.choice('.-').join(labels)}.{rng.choice(['com', 'org', 'io', 'co.uk'])}"
    path = "".join(rng.choice("/-_.~=&?#%+,:") + generate_name() for _ in range(rng.randint(0, 4)))
    return rng.choice(
        [
            f"{rng.choice(['https://', 'http://www.', 'ftp://', 'www.', ''])}{host}/x{path}",
            rng.choice(["https://", "www.", ""]) + host,
            f"{generate_name()}{rng.choice('.+-_')}{generate_name()}@{host}",
            rng.choice("@#") + generate_name() + rng.choice(["", "_", "_1", "é"]),
            rng.choice(EMOJI),
        ]
    )


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_reported_case(english, case):
    words = list_words(english(case["text"]))
    if "tokens" in case:
        assert words == case["tokens"]
    if "n_sentences" in case:
        assert len(words) == case["n_sentences"]
    for character in case.get("no_token_is_only", ()):
        assert all(word.strip(character) for sentence in words for word in sentence)


def test_random_fixed_tokens_are_whole_next_to_punctuation(any_tokenizer):
    rng = random.Random(1)
    tokens = [generate_fixed_token(rng) for _ in range(1000)]
    contexts = [
        "{}",
        "see {} now",
        "See {}. Then",
        "({})",
        "({}).",
        "[{}],",
        "<{}>",
        '"{}"!',
        "“{}”",
    ]
    contexts += ["'{}'", "Link:{}?", "{}...", "{}; {{x}}", "*{}*", "«{}»", "见{}。", "{}\nNext"]
    texts = [rng.choice(contexts).format(token) for token in tokens]
    for token, document in zip(tokens, any_tokenizer.annotate_texts(texts), strict=True):
        assert any(token in words for words in list_words(document)), document.text


def test_invisible_characters_do_not_change_boundaries(any_tokenizer, sample):
    rng = random.Random(1)
    text = join_raw_text(sample.dev[:40]) + " Don't mail ada@example.org.\n\n1. One\n2. Two"
    altered = "".join(each + rng.choice(INVISIBLE) * (rng.random() < 0.1) for each in text)
    document = any_tokenizer("\ufeff" + altered)
    deletions = dict.fromkeys(map(ord, INVISIBLE))
    visible = [[word.translate(deletions) for word in words] for words in list_words(document)]
    assert visible == list_words(any_tokenizer(text))
    restored = document[0].space_before
    for sentence in document:
        assert [document.text[start:end] for start, end in sentence.offsets] == sentence.tokens
        restored += "".join(map(str.__add__, sentence.tokens, sentence.space_after))
    assert restored == document.text


def test_invisible_characters_at_token_edges_are_whitespace(english):
    document = english("\u200bWe\u200b left \u200b \u2060Oslo\u200e.")
    assert list_words(document) == [["We", "left", "Oslo", "."]]
    assert list_words(english("\u200b \ufeff")) == []


def test_scores_ignore_invisible_characters_in_gold_words(english):
    gold = [Sentence(["\u200eWe", "left", "\u200b", "early\u200b", "."]), Sentence(["Yes", "."])]
    assert english.evaluate(gold)["tokens"]["precision"] == 100


def test_soft_hyphen_at_a_line_end_joins_the_word(english):
    assert english("A govern\xad\nment fell.")[0].tokens == ["A", "govern\xadment", "fell", "."]


@pytest.mark.parametrize(
    "text",
    [
        "1) Rinse the rice\n2) Boil it for ten minutes\n3) Drain",
        "Steps:\n1. unplug it\n2. wait\n3. plug it in",
        "a. Sign the form\nb. Post it",
        "## Agenda\n* budget\n* hiring plans for the next quarter\n* lunch",
        "You will need\n• flour\n• two eggs",
        "🔥 A new release is out\n🐛 It has fewer bugs",
        "Title\n=====\nThe text starts here",
        "Guests\nMina Okafor\nPer Lund",
        "Packing list\nsocks\ntooth brush\npassport",
        "Renew the passport before the trip in May\nBook a table for the team dinner on Friday\n"
        "Ask the landlord about the broken heating",
        "Dear Ms Varga,\nYour parcel has left our warehouse\nKind regards,\nOmar Said\nAcme Tools",
        "Hello team,\nthe build works again",
        "From: Ada Byron\nSubject: notes on the engine and on its use for music\nDate: Monday",
        "Background\nPrices rose sharply in the spring and then fell again before the harvest",
        "购物清单：\n一、牛奶\n二、面包",
    ],
)
def test_line_ends_of_lists_headings_and_signatures_end_sentences(english, text):
    assert slice_sentences(english(text)) == text.split("\n")
    assert slice_sentences(english(text.replace("\n", "\r\n"))) == text.split("\n")


def test_line_ends_end_sentences_with_any_tokenizer_and_in_files(any_tokenizer, tmp_path):
    lines = ["# Plan", "- Paint the fence", "- Fix the gate", "Many thanks,", "Lena"]
    (path := tmp_path / "note.txt").write_text("\n".join(lines))
    [document] = any_tokenizer.annotate_file(path)
    ends = {sentence.offsets[-1][1] for sentence in document}
    assert ends >= {document.text.index(line) + len(line) for line in lines}


@pytest.mark.parametrize("width", [20, 33, 50, 72, 100])
@pytest.mark.parametrize("prefix", ["", "    "])
def test_hard_wrapping_does_not_change_sentences(english, width, prefix):
    text = (
        "The report that Maria Santos Oliveira sent to the European Space Agency - a long one - "
        "was written with K. Brandt of New York University and has been cited since 1999. It has "
        "a chapter on each mission, and the longest of them is number 12. Nobody in Paris read it."
    )
    wrapped = textwrap.indent(textwrap.fill(text, width), prefix)
    assert list_words(english(wrapped)) == list_words(english(text))


@pytest.mark.parametrize(
    "text",
    [
        "We spent the morning at the museum with Marta\nKlein and Pavel\nNovak before lunch.",
        "> The council met on a cold evening and agreed to ask Nora\n> Quist for a new plan.",
    ],
)
def test_line_end_inside_a_name_does_not_end_the_sentence(english, text):
    assert slice_sentences(english(text)) == [text]


@pytest.mark.parametrize(
    "expected",
    [
        "Sgt. Okoye and Dr. Lindqvist met Gov. Reyes|.",
        "See Eq. 12 and Vol. 2|, pp. 33 and 40|.",
        "Moreau et al. (|2021|) found no effect|.",
        "The poems of W.H.D. Carrow and T. S. Vance sold well|.",
        "She lives at No. 7 on Elm St. near the park|.",
        "It takes approx. 5 hours|, e.g. by train|.",
        "The shop opens at 9 a.m. and shuts at 5:30 p.m. on Fridays|.",
        "Our P2P app sends MP3 files|.",
        "A room costs ₹|2,500 or €|30 or ₩|40000|.",
        "We drove to Turin|.¶Elsa was there|.",
        "We chose option B|.¶They chose the other|.",
        "Did Jonas call|?¶No|.¶Jonas wrote a letter|.",
        "The mill closed in 1987|.|[|12|]¶Its wheel still turns|.",
        "The claim is disputed|.|[|citation needed|]¶Others agree|.",
        "The tax was repealed|.|²¶Prices fell|.",
        "They|’ll say it is|n’t Ada|’s fault|.",
        "Her well|-|known co-author sent an e-mail|.",
    ],
)
def test_learned_boundaries(english, expected):
    text = expected.replace("|", "").replace("¶", " ")
    sentences = expected.replace("|", " ").split("¶")
    assert list_words(english(text)) == [sentence.split() for sentence in sentences]


@pytest.mark.parametrize(
    "text", ["美国政府今天表示，这个问题在2024年已经解决。", "รัฐบาลประกาศว่าปัญหานี้ได้รับการแก้ไขแล้ว"]
)
@pytest.mark.parametrize("width", [3, 5, 7, 16])
def test_line_wraps_in_unspaced_scripts_are_ignored(any_tokenizer, text, width):
    text += "。"
    document = any_tokenizer("\n".join(textwrap.wrap(text, width)))
    assert list_words(document) == list_words(any_tokenizer(text))
    for sentence in document:
        forms = [document.text[start:end].replace("\n", "") for start, end in sentence.offsets]
        assert forms == sentence.tokens


@pytest.mark.slow
def test_trained_tokenizer_splits_prefixes_off_unseen_stems():
    rng = random.Random(1)

    def generate_sentence(stem_lengths):
        words, tokens = [], []
        for _ in range(6):
            stem = "".join(rng.choices("גדזחטסעפצקר", k=rng.choice(stem_lengths)))
            parts = [*rng.choice(["", "ה", "ב", "וה"]), stem]
            if len(parts) > 1:
                tokens.append(Token("".join(parts), len(words), len(words) + len(parts)))
            words += parts
        return Sentence([*words, "."], multiword_tokens=tuple(tokens))

    train = [generate_sentence([3, 4, 5]) for _ in range(300)]
    corpus = zoo.Corpus("prefixes", train, train[:5])
    model = zoo.build_model("tokenizer", corpus, epochs=2, learning_rate=0.01)
    predictor = zoo.train(model, corpus, verbose=False).predictor
    test = [generate_sentence([6, 7, 8]) for _ in range(20)]
    assert predictor.evaluate(test)["words"]["f1"] > 98
