"""Edit rules from a word to its lemma, and the patterns that say which words a rule fits."""

from collections.abc import Callable, Collection, Container
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple, Self

from zoo.features.redaction import redact_address
from zoo.features.visible_text import normalize_word

# Stands for the stem in a pattern: `*ie` matches "cities" for a rule that removes three letters.
STEM = "*"
_CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "keep": str, "title": str.capitalize}
# A rule seen with fewer stems is irregular, and fits only the words that it was seen with.
_MIN_STEM_COUNT = 3
_STRAIGHT_APOSTROPHES = str.maketrans("’‘ʼ´", "''''")


class EditRule(NamedTuple):
    """Change the case, then replace a number of characters at each end.

    >>> rule = compute_edit_rule("Cities", "city")
    >>> rule.apply("ponies", {"*ie"}), rule.apply("swims", {"*ie"})
    ('pony', 'swims')
    """

    case: str
    prefix_length: int
    new_prefix: str
    suffix_length: int
    new_suffix: str

    @classmethod
    def from_label(cls, label: str) -> Self:
        case, prefix_length, new_prefix, suffix_length, new_suffix = label.split("\t")
        return cls(case, int(prefix_length), new_prefix, int(suffix_length), new_suffix)

    @property
    def label(self) -> str:
        """The rule as a class label, with any address in it hashed."""
        return "\t".join(redact_address(str(part)) for part in self)

    @property
    def adds_text(self) -> bool:
        return bool(self.new_prefix or self.new_suffix)

    def split_word(self, word: str) -> tuple[str, str, str] | None:
        """The removed prefix, the stem and the removed suffix; `None` if `word` is too short."""
        form = _CASES[self.case](normalize_word(word))
        start, end = self.prefix_length, len(form) - self.suffix_length
        return (form[:start], form[start:end], form[end:]) if start <= end else None

    def apply(self, word: str, patterns: Container[str]) -> str:
        """The lemma, or `word` itself if the rule does not fit it.

        A rule fits the words that `patterns` lists. It fits others if it keeps a stem, changes no
        digit, and either adds no text or removes affixes that `patterns` lists.
        """
        if (parts := self.split_word(word)) is None:
            return word
        prefix, stem, suffix = parts
        form = (prefix + stem + suffix).lower()
        if form not in patterns and fold_word(form) not in patterns:
            changes_digits = any(
                map(str.isdigit, prefix + suffix + self.new_prefix + self.new_suffix)
            )
            has_affixes = _format_pattern(prefix, suffix) in patterns or (
                STEM in patterns and len(stem) > 1
            )
            if not stem or changes_digits or (self.adds_text and not has_affixes):
                return word
        return (self.new_prefix + stem + self.new_suffix).strip() or word

    def derive_patterns(self, words: Collection[str]) -> set[str]:
        """The patterns under which the rule fits the training `words` that it was seen with."""
        splits = {word: parts for word in words if (parts := self.split_word(word))}
        patterns = set()
        if (
            self.adds_text
            and len({stem.lower() for _, stem, _ in splits.values()}) >= _MIN_STEM_COUNT
        ):
            patterns = {_format_pattern(prefix, suffix) for prefix, _, suffix in splits.values()}
        return patterns | {
            "".join(parts).lower()
            for word, parts in splits.items()
            if self.apply(word, patterns) != self.apply(word, {"".join(parts).lower()})
        }


def fold_word(word: str) -> str:
    """Return the lookup key of `word`: normalized, in lower case and with straight apostrophes."""
    if word.isascii():
        return word.lower()
    return normalize_word(word).lower().translate(_STRAIGHT_APOSTROPHES)


def _format_pattern(prefix: str, suffix: str) -> str:
    """Only the start of a suffix conditions the stem; whole chains of suffixes seldom repeat."""
    return (prefix + STEM + suffix[:2]).lower()


@lru_cache(maxsize=2**16)
def compute_edit_rule(word: str, lemma: str) -> EditRule:
    """The rule from `word` to `lemma` that keeps the longest stem."""
    word, lemma = normalize_word(word), normalize_word(lemma)
    candidates = []
    for case, change_case in _CASES.items():
        form = change_case(word)
        if form == lemma:
            return EditRule(case, 0, "", 0, "")
        start, lemma_start, length = SequenceMatcher(None, form, lemma, False).find_longest_match()
        new_prefix, new_suffix = lemma[:lemma_start], lemma[lemma_start + length :]
        rule = EditRule(case, start, new_prefix, len(form) - start - length, new_suffix)
        candidates.append((length, rule))
    return max(candidates, key=lambda candidate: candidate[0])[1]
