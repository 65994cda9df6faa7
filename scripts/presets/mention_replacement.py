"""Mention replacement (Dai and Adel 2020) with names from many countries, in parsed sentences.

Unlike the `swap_names` option, it changes a mention's length, and keeps every column valid.
"""

import pkgutil
import random
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import NamedTuple

import regex
from faker.providers import person

from zoo.corpora import Sentence, from_spans, to_spans

_LATIN_NAME = regex.compile(r"(?=\p{Lu})\p{Latin}{2,}")
_MIN_NAME_COUNT = 15
# The probability that a name is two names with a hyphen between them. Such a name on its own is
# more often an organization's or a location's than a person's.
_HYPHEN_RATES = {"full name": 0.1, "single name": 0.025, "other": 0.6}
# As in romanized Korean and Chinese given names.
_LOWER_CASE_AFTER_HYPHEN_RATE = 0.2
# Organizations and locations are named after people too, but most are not.
_RELATIVE_RATES = {"PER": 1.0, "ORG": 0.25, "LOC": 0.08}
_WORD_COLUMNS = "tokens", "lemmas", "upos", "xpos", "feats", "heads", "deprels"


class Locale(NamedTuple):
    first_names: list[str]
    last_names: list[str]


def load_locales() -> list[Locale]:
    """The names in Latin script of each of Faker's locales."""
    locales = []
    for module in pkgutil.iter_modules(person.__path__):
        provider = import_module(f"{person.__name__}.{module.name}").Provider
        locale = Locale(_list_names(provider, "first"), _list_names(provider, "last"))
        if min(map(len, locale)) >= _MIN_NAME_COUNT:
            locales.append(locale)
    return locales


def replace_mentions(
    sentence: Sentence, locales: list[Locale], rate: float, rng: random.Random
) -> Sentence:
    """Replace each person's name with probability `rate`, and some other names."""

    def draw_name(entity_type: str, length: int) -> list[str]:
        return _draw_name(rng.choice(locales), length, entity_type, rng)

    rates = {entity_type: rate * factor for entity_type, factor in _RELATIVE_RATES.items()}
    return replace_random_mentions(sentence, rates, draw_name, rng)


def replace_random_mentions(
    sentence: Sentence,
    rates: Mapping[str, float],
    draw_name: Callable[[str, int], list[str]],
    rng: random.Random,
) -> Sentence:
    """Replace mentions by `draw_name(entity_type, length)`, at the rate of each type in `rates`."""
    for start, end, entity_type in reversed(to_spans(sentence.ner or ())):
        is_chosen = entity_type in rates and rng.random() < rates[entity_type]
        if is_chosen and _is_replaceable(sentence, start, end, entity_type):
            sentence = splice_name(sentence, start, end, draw_name(entity_type, end - start))
    return sentence


def splice_name(sentence: Sentence, start: int, end: int, words: list[str]) -> Sentence:
    """Put `words`, as a `flat` name, in place of the mention `start:end`."""
    shift = len(words) - (end - start)

    def move_head(head: int) -> int:
        return head if head <= start else start + 1 if head <= end else head + shift

    rows = list(zip(*(getattr(sentence, column) for column in _WORD_COLUMNS), strict=True))
    [root] = _find_roots(sentence, start, end)
    rows = [(*row[:-2], move_head(row[-2]), row[-1]) for row in rows]
    attachments = [rows[root][-2:], *[(start + 1, "flat")] * (len(words) - 1)]
    rows[start:end] = [
        (word, word, "PUNCT", "HYPH", "_", start + index + 2, "punct")
        if word == "-"
        else (word, word, "PROPN", "NNP", "Number=Sing", *attachments[index])
        for index, word in enumerate(words)
    ]
    spans = [
        (first + shift * (first >= end), last + shift * (last >= end), entity_type)
        for first, last, entity_type in to_spans(sentence.ner or ())
    ]
    columns = dict(zip(_WORD_COLUMNS, map(list, zip(*rows, strict=True)), strict=True))
    return Sentence(**columns, ner=from_spans(spans, len(rows)))


def _list_names(provider: type, kind: str) -> list[str]:
    attributes = (getattr(provider, f"{kind}_{name}", ()) for name in ("names", "romanized_names"))
    names = {name for each in attributes if not isinstance(each, property) for name in each}
    return sorted(filter(_LATIN_NAME.fullmatch, names))


def _find_roots(sentence: Sentence, start: int, end: int) -> list[int]:
    """The words of a mention whose head is outside it."""
    heads = sentence.heads or []
    return [index for index in range(start, end) if not start < (heads[index] or 0) <= end]


def _is_replaceable(sentence: Sentence, start: int, end: int, entity_type: str) -> bool:
    """Whether a mention is a subtree of a few singular proper nouns."""
    max_length = 3 if entity_type == "PER" else 1
    is_proper = set((sentence.xpos or [])[start:end]) == {"NNP"}
    return end - start <= max_length and is_proper and len(_find_roots(sentence, start, end)) == 1


def _draw_name(locale: Locale, length: int, entity_type: str, rng: random.Random) -> list[str]:
    if entity_type != "PER":
        kind, pools = "other", [locale.last_names]
    elif length == 1:
        kind, pools = "single name", [rng.choice(locale)]
    else:
        kind, pools = "full name", [*[locale.first_names] * (length - 1), locale.last_names]
    words = []
    for names in pools:
        words.append(rng.choice(names))
        if rng.random() < _HYPHEN_RATES[kind]:
            is_lower = kind == "full name" and rng.random() < _LOWER_CASE_AFTER_HYPHEN_RATE
            name = rng.choice(names)
            words += ["-", name[:4].lower() if is_lower else name]
    return words
