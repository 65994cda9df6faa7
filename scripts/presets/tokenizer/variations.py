"""Data augmentation: inserts what edited prose and EWT have too little of.

Sentences and phrases are strings in the notation of `rule_labels`.
"""
# Word lists are shorter as strings than as list literals.
# ruff: noqa: SIM905

import random
import re
import string
import sys
import unicodedata
from collections.abc import Sequence
from typing import TypeVar

from scripts.presets.tokenizer import abbreviations
from scripts.presets.tokenizer.rule_labels import SENTENCE_OPENERS

Item = TypeVar("Item")

# Probabilities for each sentence.
_PHRASE_RATE, _ENDING_RATE, _REPLY_RATE, _UNPUNCTUATED_RATE = 0.5, 0.14, 0.05, 0.015
# Probabilities for each paragraph.
_FOOTNOTE_RATE, _LIST_RATE, _POST_RATE, _LOWER_RATE, _UPPER_RATE = 0.1, 0.05, 0.08, 0.05, 0.01

# The fraction of a paragraph's sentences that are shortened is one of these. Without short
# sentences, the model takes any period near the start of a text for an abbreviation's.
_SHORTENING_RATES = 0.1, 0.5, 1.0, 1.0
_FUNCTION_WORDS = (
    "the|a|an|of|in|on|at|to|for|from|with|by|as|and|or|but|that|which|who|when|after|before|is|"
    "are|was|were|has|have|had|his|her|its|their|will|also|been|be"
)
# The end of a content word before a function word or a comma.
_PHRASE_END = re.compile(rf" (?!(?:{_FUNCTION_WORDS})\b)\w+(?= (?:{_FUNCTION_WORDS}) |\|, |\|\.$)")
_FIRST_SUBJECT = re.compile(r"^(?:He|She|It|This|The \w+)(?= )")
_CURRENCY_SIGNS = [
    sign for sign in map(chr, range(sys.maxunicode // 16)) if unicodedata.category(sign) == "Sc"
]
_EMOJI = [*map(chr, range(0x1F600, 0x1F650)), *"❤️ 👍🏽 🇳🇴 👩‍💻 2️⃣ ✨ 🔥 🎉".split()]
_LETTERED_NOUNS = """plan type grade group option class section appendix size block gate model row
hepatitis series level part platform team phase factor point column exhibit""".split()
_REPLIES = "No No No No Yes Yeah Okay OK Sure Oh Right Fine Thanks Sorry Maybe Hmm Nope So".split()
_FILE_SUFFIXES = (
    "pdf pdf doc docx xls xlsx txt csv png jpg zip html py js json md exe de ca us".split()
)
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday EST GMT Eastern ET".split()


class Augmenter:
    """Varies paragraphs at random.

    Args:
        names: Capitalized words that occur inside sentences.
        words: Lower-case words.
        seed: Determines all choices.
    """

    def __init__(self, names: Sequence[str], words: Sequence[str], seed: int) -> None:
        self._names, self._words, self._rng = names, words, random.Random(seed)
        self._phrase_generators = [
            *[self._generate_person, self._generate_reference] * 3,
            *[self._generate_abbreviation] * 3,
            *[self._generate_identifier] * 2,
            self._generate_citation,
            self._generate_time,
            self._generate_price,
            *[self._generate_code] * 2,
        ]

    def vary_paragraph(self, sentences: list[str]) -> list[str]:
        """Return a variation of the paragraph `sentences`."""
        has_footnotes, is_post = self._draw(_FOOTNOTE_RATE), self._draw(_POST_RATE)
        rate = self._choose(*_SHORTENING_RATES)
        sentences = [self._shorten(each) if self._draw(rate) else each for each in sentences]
        varied: list[str] = []
        for sentence, following in zip(sentences, [*sentences[1:], "The"], strict=True):
            if self._draw(_PHRASE_RATE):
                sentence = self._insert_phrase(sentence)
            if sentence.endswith("|.") and self._draw(_ENDING_RATE):
                has_opener = re.split(r"[ |^]", following)[0] in SENTENCE_OPENERS
                sentence = f"{sentence[:-2]} {self._generate_ending(has_opener)}|."
            elif has_footnotes and self._draw(0.6):
                sentence += self._generate_footnote()
            elif is_post:
                sentence = self._convert_to_post(sentence)
            elif self._draw(_UNPUNCTUATED_RATE):
                sentence = sentence.removesuffix("|.")
            if self._draw(_REPLY_RATE):
                if varied and varied[-1].endswith("|.") and self._draw(0.6):
                    varied[-1] = varied[-1][:-1] + "?"
                varied.append(self._choose(*_REPLIES) + "|.")
                if self._draw(0.5):
                    sentence = _FIRST_SUBJECT.sub(self._generate_name(), sentence)
            varied.append(sentence)
        if self._draw(_LIST_RATE):
            marker = self._choose("{0}|. ", "{0}|. ", "{0}|) ", "(|{0}|) ", "{1}|) ", "• ", "* ")
            varied = [
                marker.format(index + 1, string.ascii_lowercase[index % 26]) + sentence
                for index, sentence in enumerate(varied)
            ]
        if not is_post and self._draw(_LOWER_RATE):
            return [sentence.lower() for sentence in varied]
        return [sentence.upper() for sentence in varied] if self._draw(_UPPER_RATE) else varied

    def _shorten(self, sentence: str) -> str:
        """End `sentence` after one of its first phrases, before any quote or bracket."""
        prefix = re.split(r"[\"“(\[]", sentence)[0]
        ends = [match.end() for match in _PHRASE_END.finditer(prefix)][:3]
        return sentence[: self._rng.choice(ends)] + "|." if ends else sentence

    def _insert_phrase(self, sentence: str) -> str:
        """Insert a phrase at the start, or after a word and before a lower-case word or a comma."""
        phrase = self._rng.choice(self._phrase_generators)()
        indices = [match.start() for match in re.finditer(r"(?<=\w)(?: [a-z]|\|, )", sentence)]
        if not indices:
            return sentence
        index = self._rng.choice(indices)
        if self._draw(0.2) and phrase[0].isupper():
            return phrase + sentence[index:]
        if self._draw(0.03):
            return f"{self._generate_number()}{sentence[index:]}"
        if self._draw(0.1):
            phrase = self._choose("(|{}|)", "(|{}|)", '"|{}|"', "[|{}|]").format(phrase)
        return f"{sentence[:index]} {phrase}{sentence[index:]}"

    def _convert_to_post(self, sentence: str) -> str:
        if self._draw(0.2):
            sentence = f"@{self._generate_slug()} {sentence}"
        if self._draw(0.5):
            sentence = sentence.removesuffix("|.") + self._choose("", "", "|!", "|!!")
        for _ in range(self._rng.randint(0, 2)):
            emoji = "|".join(self._rng.choices(_EMOJI, k=self._rng.randint(1, 3)))
            sentence += " " + self._choose(emoji, emoji, f"#{self._generate_slug()}")
            sentence += self._choose("", "", "", " " + self._generate_word())
        return sentence

    def _generate_ending(self, has_opener: bool) -> str:
        """Return words whose period ends the sentence. Before a name, few would be unambiguous."""
        noun = self._choose(self._choose(*_LETTERED_NOUNS), self._generate_word())
        endings = [
            *[f"{noun} {self._generate_letter()}"] * 2,
            f"{self._choose('in', 'to', 'with')} {self._generate_name()}",
            str(self._generate_number()),
            self._generate_identifier(),
            self._choose(*abbreviations.HOMOGRAPHS),
        ]
        if has_opener:
            endings += [
                f"{self._choose(noun.title(), noun)} {self._generate_letter()}",
                self._generate_time(),
                self._choose("etc", "in the U.S", "in the U.K", f"{self._generate_name()} et al"),
                f"{self._generate_name()} {self._choose(*abbreviations.NAME_SUFFIXES)}",
            ]
        return self._choose(*endings, self._generate_price()).removesuffix(".")

    def _generate_footnote(self) -> str:
        number = self._rng.randint(1, self._choose(9, 40, 150))
        note = self._choose("citation needed", f"note {number}", "a", "b", self._generate_word())
        return self._choose(
            *[f"|[|{number}|]"] * 5,
            *[f" [|{number}|]"] * 2,
            f"|[|{number}|]|[|{number + 1}|]",
            f"|[|{number}|, {number + 2}|]",
            f"|[|{note}|]",
            "|" + self._choose(*"¹²³⁴⁵⁶⁷⁸⁹†‡*"),
            "|" + self._choose(*"¹²³⁴⁵⁶⁷⁸⁹†‡*"),
        )

    def _generate_person(self) -> str:
        name, title = self._generate_name(), self._choose(*abbreviations.TITLES)
        initials = [self._generate_letter() + "." for _ in range(self._choose(1, 2, 2, 3, 3, 4))]
        return self._choose(
            *[f"{title}. {name}"] * 4,
            f"{title}. {self._generate_name()} {name}",
            f"{title}. {''.join(initials)} {name}",
            f"{''.join(initials)} {name}",
            f"by {''.join(initials)} {name}",
            f"{' '.join(initials)} {name}",
            f"{self._generate_name()} {initials[0]} {name}",
            self._choose("O'", "O'", "D'") + name,
        )

    def _generate_reference(self) -> str:
        word = self._choose(*abbreviations.REFERENCES, *abbreviations.AMBIGUOUS_REFERENCES)
        # Truncated words stand for the abbreviations that no list has.
        truncated = self._generate_word()[: self._rng.randint(3, 5)].title()
        word = self._choose(word, word, word, word.lower(), truncated, self._choose("No", "no"))
        number = self._generate_number()
        suffix = self._choose(*[""] * 8, "a", "B", f".{number}", f"|–|{number}")
        return f"{word}.{self._choose(*[' '] * 12, '|')}{number}{suffix}"

    def _generate_abbreviation(self) -> str:
        word = self._generate_word()
        return self._choose(
            *[self._choose(*abbreviations.OTHERS) + "."] * 3,
            *[f"{self._generate_name()} {self._choose(*abbreviations.NAME_SUFFIXES)}."] * 2,
            f"{self._generate_number()} {self._choose(*abbreviations.UNITS)}.",
            self._choose(*abbreviations.DOTTED) + ".",
            f"{self._choose('e.g.', 'i.e.', 'cf.', 'viz.', 'incl.')} {self._generate_name()}",
            (word[0] + re.sub("[aeiou]", "", word[1:]))[:4] + ".",
        )

    def _generate_citation(self) -> str:
        year = self._rng.randint(1950, 2030)
        suffix = self._choose("", "", f" (|{year}|)", f"|, {year}", f" {year}", " [|7|]")
        return f"{self._generate_name()} et al.{suffix}"

    def _generate_time(self) -> str:
        time = f"{self._rng.randint(1, 12)}{self._choose('', '', '', ':00', ':30', ':45', '.15')}"
        suffix = self._choose(*["a.m.", "p.m."] * 4, "A.M.", "P.M.", "am", "pm")
        day = self._choose("", "", "", " " + self._choose(*_DAYS))
        return f"{self._choose('at ', 'by ', '')}{time}{self._choose(*'    |')}{suffix}{day}"

    def _generate_price(self) -> str:
        sign = self._choose(self._choose(*"$€£¥₹₩"), self._choose(*_CURRENCY_SIGNS))
        number = self._rng.randint(1, 10 ** self._rng.randint(1, 6))
        amount = self._choose(f"{number}", f"{number:,}", f"{number / 100:,.2f}")
        return self._choose(
            *[f"{sign}|{amount}"] * 5,
            f"{amount}|{sign}",
            f"{sign}|{number % 100}|{self._choose('m', 'bn', 'k')}",
            f"{self._choose('US', 'A', 'C', 'HK', 'NZ', 'R')}$|{amount}",
        )

    def _generate_code(self) -> str:
        first, second, digit = (
            self._generate_letter(),
            self._generate_letter(),
            self._rng.randrange(10),
        )
        return self._choose(
            *[f"{first}{digit}{second}"] * 2,
            f"{first}{digit}{second}".lower(),
            f"{first}{second}{self._generate_number()}",
            f"{first}{digit}{second}{self._rng.randrange(10)}",
            f"{self._choose('v', '')}{digit}.{self._generate_number()}.{digit}",
            *[f"{self._generate_slug()}.{self._choose(*_FILE_SUFFIXES)}"] * 2,
            *[f"{self._generate_word()}.{self._choose(*_FILE_SUFFIXES)}"] * 2,
            self._choose("b/c", "w/", "w/o", "c/o", "n/a", "R&D", "Q&A", "C++", "C#", "24/7"),
        )

    def _generate_identifier(self) -> str:
        host = f"{self._generate_word()}.{self._choose('com', 'org', 'net', 'io', 'co.uk')}"
        slug = self._generate_slug()
        return self._choose(
            f"https://{host}/{slug}",
            f"{self._choose('www.', '')}{host}{self._choose('', '/' + slug)}",
            f"{slug}@{host}",
            f"@{slug}",
            f"#{slug}",
            self._choose(*_EMOJI),
        )

    def _generate_slug(self) -> str:
        first, second = (
            self._choose(self._generate_word(), self._generate_name()) for _ in range(2)
        )
        return first + self._choose(second, "_" + second, str(self._generate_number()))

    def _generate_word(self) -> str:
        return self._rng.choice(self._words)

    def _generate_name(self) -> str:
        return self._rng.choice(self._names)

    def _generate_letter(self) -> str:
        return self._rng.choice(string.ascii_uppercase)

    def _generate_number(self) -> int:
        return self._rng.randint(1, self._choose(9, 9, 30, 500))

    def _choose(self, *items: Item) -> Item:
        return self._rng.choice(items)

    def _draw(self, probability: float) -> bool:
        return self._rng.random() < probability
