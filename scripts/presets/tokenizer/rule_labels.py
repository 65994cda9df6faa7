"""Splits edited English prose by the conventions of UD English EWT, where rules are certain.

A sentence is a string in which a space or `|` ends a token, and `^` a word inside a token.
"""
# Word lists are shorter as strings than as list literals.
# ruff: noqa: SIM905

import re

from scripts.presets.tokenizer import abbreviations
from zoo.corpora import Sentence, Token

# After an abbreviation's period, these show that a new sentence starts.
SENTENCE_OPENERS = frozenset(
    """The A An This That These Those There He She It They We You I His Her Its Their Our My In On
    At By For From With After Before During Since As If When While Although However But And So Then
    Yet Some Many Most All Both Each What Why How Who Please Do Is Are Later Today Now""".split()
)
_ABBREVIATIONS = {
    *abbreviations.TITLES,
    *abbreviations.REFERENCES,
    *abbreviations.NAME_SUFFIXES,
    *abbreviations.OTHERS,
    *("al", "pp", "vols", "op", "fl", "lit"),
}
_NUMBERED = {*abbreviations.AMBIGUOUS_REFERENCES, "no", "nos", "fig", "ch", "art", "sec"}
# EWT splits at a hyphen unless it follows one of these.
_PREFIXES = (
    "e|co|non|anti|pre|post|re|ex|pro|multi|mid|semi|neo|sub|inter|intra|over|counter|cross|vice|"
    "micro|macro|mini|mega|ultra|pseudo|quasi|socio|bi|tri|de|un|mis|eco|meta|pan|trans|hyper"
)
_TOKEN = re.compile(
    r"(?:[^\W\d_]{1,2}\.){2,}(?!\w)"
    r"|\d+(?:[.,:]\d+)*(?:(?=(?:[kcm]?m|kg|bn|ft|mph|[ap]m|k)\b)|(?![\w]))"
    rf"|(?<!-)(?i:(?:{_PREFIXES})-(?=\w))*\w+(?:[&'’]\w+)*"
    r"|\w+(?:['’]\w+)*|\.{2,}|-{2,}|[!?]+|\S"
)
_CLITIC = re.compile(r"(?i)(?<=\w)(n['’]t|['’](?:s|re|ve|ll|d|m))$|(?<=^can)(not)$")
_PLURAL_POSSESSIVE = re.compile(r"(?<=\ws)\|(?=['’] )")
# A colon or an ellipsis before a capital, a period inside a word, a date, and reserved characters.
_UNCERTAIN = re.compile(
    r"(?::|\.\.|…) \W?[A-Z]|\w{3}\.\w|\.\w{3}\b(?<!\d)|\. \.|\d/\d|[|^@#$]\D|[|^\n\t]|[^\S ]|  "
    r"|\(\W*\)| [,.;]|[\xad\u0300-\u1dff\u200b-\u200f\u2e80-\U0010ffff]"
)
_SENTENCE_END = re.compile(r"(?:(?<=\|)\.|[!?])(?:\|[\"'”’)\]])* ")


def split_paragraph(paragraph: str) -> list[str] | None:
    """Return the sentences of `paragraph`, or `None` if a boundary is uncertain."""
    if _UNCERTAIN.search(paragraph):
        return None
    chunks = paragraph.split()
    text = "".join(map(_split_chunk, chunks, [*chunks[1:], ""]))
    if not re.search(r"(?:^|[ |])['‘]\|\w", text):
        text = _PLURAL_POSSESSIVE.sub("^", text)
    sentences, start = [], 0
    for match in _SENTENCE_END.finditer(text):
        initial = text[match.end() :].lstrip("\"'“‘(|")[:1]
        if initial.isupper() or not initial:
            sentences.append(text[start : match.end() - 1])
            start = match.end()
        elif match[0].startswith("."):
            return None
    return sentences if start == len(text) else None


def parse_sentence(text: str) -> Sentence:
    """Return the `Sentence` that `text` encodes. It ends with a space unless it ends with `|`."""
    words: list[str] = []
    spaces, multiword_tokens = [], []
    for token, delimiter in re.findall(r"([^ |]+)([ |]?)", text):
        parts = token.split("^")
        if len(parts) > 1:
            multiword_tokens.append(Token("".join(parts), len(words), len(words) + len(parts)))
        words += parts
        spaces += [""] * (len(parts) - 1) + ["" if delimiter == "|" else " "]
    return Sentence(words, space_after=spaces, multiword_tokens=tuple(multiword_tokens))


def _split_chunk(chunk: str, following: str) -> str:
    """Return the tokens of `chunk`, which has no whitespace, and a space."""
    if chunk.isalpha() and chunk != "cannot":
        return chunk + " "
    tokens: list[str] = []
    for token in _TOKEN.findall(chunk):
        if token == "." and tokens and _is_abbreviation(tokens[-1], following):
            tokens[-1] += token
        else:
            tokens.append(_CLITIC.sub(r"^\g<0>", token))
    text = "|".join(tokens)
    # At the end of a sentence, EWT splits the period off an abbreviation.
    next_word = re.sub(r"^\W*|[,'’].*", "", following)
    if not following or (next_word in SENTENCE_OPENERS and text[:-1] not in ("v", "vs", "e.g")):
        text = re.sub(r"(?<=\w)\.(?=(?:\|[\"”’)])*$)", "|.", text)
    return text + " "


def _is_abbreviation(word: str, following: str) -> bool:
    is_initial = len(word) == 1 and word.isupper()
    return is_initial or word in _ABBREVIATIONS or (word in _NUMBERED and following[:1].isdigit())
