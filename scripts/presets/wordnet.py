"""English inflected forms and their lemmas, generated from WordNet 3.0.

Install Debian's `wordnet-base`, or set `WNSEARCHDIR` to the directory of the database files.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from itertools import takewhile
from pathlib import Path

DIRECTORY = Path(os.environ.get("WNSEARCHDIR", "/usr/share/wordnet"))
# The digit that follows `%` in a sense key. Adjectives are heads (3) or satellites (5).
_SENSE_TYPES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
# WordNet lacks these, and their plurals look like those of nouns in "y".
_RECENT_NOUNS = {"bestie", "foodie", "freebie", "hoodie", "indie", "newbie", "selfie", "techie"}
_CONSONANT_Y = re.compile(r"[^aeiou]y$")
_SIBILANT = re.compile(r"([sxz]|[cs]h)$")
_SHORT_SYLLABLE = re.compile(r"([^aeiou]|qu)[aeiou][^aeiouwxy]$")
_MONOSYLLABLE = re.compile(r"(qu|[^aeiou])*[aeiou]+[^aeiouy]*")
# Longer adjectives take "more" and "most", unless they end in "y". Longer nouns are seldom verbs.
_MAX_SHORT_WORD_LENGTH = 7


class Rank(IntEnum):
    """Decides between lemmas that share a form. Within a rank, the more frequent lemma wins."""

    NONSTANDARD = 0
    UNINFLECTED = 1
    STANDARD = 2


Forms = Iterator[tuple[str, Rank]]


def read_licence() -> str:
    """Return the licence notice, which is the numbered header of each data file."""
    with (DIRECTORY / "data.verb").open(encoding="utf-8") as file:
        header = takewhile(lambda line: line.startswith(" "), file)
        return "\n".join(line.strip().partition(" ")[2] for line in header) + "\n"


def read_lemmas(part_of_speech: str) -> set[str]:
    """Return the single-word lemmas, without names."""
    lemmas = {word for word in _read_words(part_of_speech) if word.islower()}
    return lemmas | _RECENT_NOUNS if part_of_speech == "noun" else lemmas


def read_names() -> set[str]:
    """Return the single-word names, in lower case."""
    return {word.lower() for word in _read_words("noun") if word.istitle()}


def read_irregular_forms(part_of_speech: str) -> dict[str, set[str]]:
    """Return each lemma's irregular forms, which include those with a doubled consonant."""
    forms = defaultdict(set)
    for form, *lemmas in _read_rows(f"{part_of_speech}.exc"):
        for lemma in lemmas:
            if (form + lemma).isalpha():
                forms[lemma].add(form)
    return dict(forms)


def read_frequencies(part_of_speech: str) -> Counter[str]:
    """Return each lemma's frequency in WordNet's sense-tagged corpus."""
    frequencies: Counter[str] = Counter()
    for sense_key, _, count in _read_rows("cntlist.rev"):
        lemma, _, sense = sense_key.partition("%")
        if _SENSE_TYPES[sense[0]] == part_of_speech:
            frequencies[lemma] += int(count)
    return frequencies


@cache
def build_form_table(part_of_speech: str) -> dict[str, str]:
    """Return the most probable lemma of each form, for a `noun`, `verb` or `adj` that is inflected.

    A lemma that is no other lemma's form maps to itself, as "series" and "put" must.
    """
    irregular_forms = read_irregular_forms(part_of_speech)
    frequencies = read_frequencies(part_of_speech)
    candidates = defaultdict(list)
    for lemma in read_lemmas(part_of_speech):
        irregular = irregular_forms.get(lemma, set())
        forms = [(form, Rank.STANDARD) for form in irregular]
        for form, rank in [*forms, *_INFLECTORS[part_of_speech](lemma, irregular)]:
            candidates[form].append(
                (rank, frequencies[lemma], form in irregular, form != lemma, lemma)
            )
    lemmas = {form: max(analyses)[-1] for form, analyses in candidates.items()}
    return _inflect_nouns_as_verbs() | lemmas if part_of_speech == "verb" else lemmas


def _inflect_nouns_as_verbs() -> dict[str, str]:
    """Return forms such as "texted": new verbs mostly come from frequent nouns."""
    frequencies, verbs = read_frequencies("noun"), read_lemmas("verb")
    nouns = sorted(read_lemmas("noun") - verbs, key=lambda noun: (frequencies[noun], noun))
    return {
        form: noun
        for noun in nouns
        if frequencies[noun] and len(noun) <= _MAX_SHORT_WORD_LENGTH
        for suffix in ("ed", "ing")
        for form, _ in _add_vowel_suffix(noun, suffix)
    }


def _inflect_noun(lemma: str, irregular_forms: set[str]) -> Forms:
    # WordNet lists plurals such as "years" as lemmas, so these rank below a singular's form.
    # Frequency tells "physics" from "critics".
    yield lemma, Rank.STANDARD if lemma.endswith("ics") else Rank.UNINFLECTED
    yield from _add_s(lemma)
    if lemma.endswith("man"):
        yield lemma[:-3] + "men", Rank.STANDARD
    if lemma.endswith("sis"):
        yield lemma[:-2] + "es", Rank.STANDARD


def _inflect_verb(lemma: str, irregular_forms: set[str]) -> Forms:
    yield lemma, Rank.UNINFLECTED
    yield from _add_s(lemma)
    has_irregular_past = any(not form.endswith(("s", "ing")) for form in irregular_forms)
    for form, rank in _add_vowel_suffix(lemma, "ed"):
        yield form, Rank.NONSTANDARD if has_irregular_past else rank
    yield from _add_vowel_suffix(lemma, "ing")


def _inflect_adjective(lemma: str, irregular_forms: set[str]) -> Forms:
    if len(lemma) <= _MAX_SHORT_WORD_LENGTH or lemma.endswith("y"):
        yield from _add_vowel_suffix(lemma, "er")
        yield from _add_vowel_suffix(lemma, "est")


_INFLECTORS: dict[str, Callable[[str, set[str]], Forms]] = {
    "noun": _inflect_noun,
    "verb": _inflect_verb,
    "adj": _inflect_adjective,
}


def _add_s(lemma: str) -> Forms:
    if _CONSONANT_Y.search(lemma):
        yield lemma[:-1] + "ies", Rank.STANDARD
    elif _SIBILANT.search(lemma):
        yield lemma + "es", Rank.STANDARD
    else:
        yield lemma + "s", Rank.STANDARD
        if re.search("[^aeiou]o$", lemma):
            yield lemma + "es", Rank.NONSTANDARD


def _add_vowel_suffix(lemma: str, suffix: str) -> Forms:
    """Yield the spellings of `lemma` with "ed", "ing", "er" or "est"."""
    if suffix == "ing" and lemma.endswith("ie"):
        yield lemma[:-2] + "ying", Rank.STANDARD
    elif suffix == "ing" and lemma.endswith(("ee", "oe", "ye")):
        yield lemma + suffix, Rank.STANDARD
    elif lemma.endswith("e"):
        yield lemma[:-1] + suffix, Rank.STANDARD
    elif suffix != "ing" and _CONSONANT_Y.search(lemma):
        yield lemma[:-1] + "i" + suffix, Rank.STANDARD
    elif _SHORT_SYLLABLE.search(lemma) and _MONOSYLLABLE.fullmatch(lemma):
        yield lemma + lemma[-1] + suffix, Rank.STANDARD
    else:
        yield lemma + suffix, Rank.STANDARD
        if _SHORT_SYLLABLE.search(lemma) and lemma.endswith(("l", "s")):  # As in "focussed".
            yield lemma + lemma[-1] + suffix, Rank.NONSTANDARD


@cache
def _read_words(part_of_speech: str) -> frozenset[str]:
    entries = set()
    for fields in _read_rows(f"data.{part_of_speech}"):
        entries.update(fields[4 : 4 + 2 * int(fields[3], 16) : 2])
    words = (entry.partition("(")[0] for entry in entries)  # As in "galore(ip)".
    return frozenset(word for word in words if word.isalpha() and len(word) > 1)


def _read_rows(filename: str) -> Iterator[list[str]]:
    with (DIRECTORY / filename).open(encoding="utf-8") as file:
        yield from (line.split() for line in file if not line.startswith(" "))
