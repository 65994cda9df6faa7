"""A lemma lexicon, stored as suffix rules for each part-of-speech tag."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.tasks.edit_rules import fold_word

# Starts a suffix that matches only a whole word, or the last part of a hyphenated word.
WORD_START = "^"
# The key of the table whose `tags` is empty.
_OTHER_TAGS = ""
# A word is excluded if more than this fraction of its examples contradict a table. Fewer are noise.
_MAX_CONTRADICTED_FRACTION = 0.2


@dataclass(frozen=True)
class SuffixTable:
    """Finds a word's lemma by the longest suffix that has a rule.

    Attributes:
        tags: The tags that it applies to. If empty, those that no other table lists.
        rules: The replacement of each lower-case suffix.
        is_capitalized: Whether it applies only to capitalized words, and keeps their capital.
        excluded_words: Words for which the training data contradicts `rules`.

    >>> table = SuffixTable(["NNS"], {"s": "", "ies": "y", "^pies": "^pie"})
    >>> [table.find_lemma(word) for word in ("Cats", "puppies", "pies", "mice")]
    ['cat', 'puppy', 'pie', None]
    """

    tags: list[str]
    rules: dict[str, str]
    is_capitalized: bool = False
    excluded_words: list[str] = field(default_factory=list)

    def find_lemma(self, word: str) -> str | None:
        """Return the lemma, or `None` if the table does not cover `word`."""
        # Any other capitalization may be part of the lemma, as in "CDs".
        has_regular_case = word[1:].islower() or (word.isupper() and not self.is_capitalized)
        if not has_regular_case or (self.is_capitalized and not word[0].isupper()):
            return None
        if (folded := fold_word(word)) in self._excluded_set:
            return None
        prefix, hyphen, last_part = folded.rpartition("-")
        if len(lemma := self._replace_suffix(last_part)) < 2:
            return None
        lemma = prefix + hyphen + lemma
        return word[0] + lemma[1:] if self.is_capitalized else lemma

    def _replace_suffix(self, word: str) -> str:
        """Only a whole-word rule applies to a word with digits or punctuation."""
        form = WORD_START + word
        for start in range(len(form) + 1 if word.isalpha() else 1):
            if (replacement := self.rules.get(form[start:])) is not None:
                return (form[:start] + replacement).removeprefix(WORD_START)
        return ""

    @cached_property
    def _excluded_set(self) -> frozenset[str]:
        return frozenset(self.excluded_words)


@dataclass(frozen=True)
class Lexicon:
    """Finds a word's lemma from its tag.

    Attributes:
        column: The column that holds the tags.
        tables: A table for each group of tags.
        notice: The licence notice of the source, which is saved with every copy of the model.
    """

    column: str
    tables: list[SuffixTable]
    notice: str = ""

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Self:
        """Invert `dataclasses.asdict`."""
        tables = [SuffixTable(**fields) for fields in saved["tables"]]
        return cls(saved["column"], tables, saved["notice"])

    def find_lemma(self, word: str, tag: str) -> str | None:
        """Return the lemma, or `None` if the lexicon does not cover `word` with `tag`."""
        index = self._get_table_index(tag)
        return None if index is None else self.tables[index].find_lemma(word)

    def exclude_contradicted_words(self, sentences: Iterable[Sentence]) -> Self:
        """Return a copy that omits the words to which `sentences` give other lemmas."""
        example_counts: Counter[tuple[str, str, str]] = Counter()
        for sentence in sentences:
            tags = getattr(sentence, self.column) or [MISSING_LABEL] * len(sentence)
            example_counts.update(zip(sentence.tokens, sentence.lemmas or (), tags, strict=False))
        totals: Counter[tuple[int, str]] = Counter()
        contradictions: Counter[tuple[int, str]] = Counter()
        for (word, lemma, tag), count in example_counts.items():
            if lemma != MISSING_LABEL:
                analyses = self._list_analyses(word, lemma, tag)
                for index in analyses:
                    totals[index, fold_word(word)] += count
                    contradictions[index, fold_word(word)] += count * (analyses[index] != lemma)
        excluded_words = [set(table.excluded_words) for table in self.tables]
        for (index, word), count in contradictions.items():
            if count > _MAX_CONTRADICTED_FRACTION * totals[index, word]:
                excluded_words[index].add(word)
        tables = [
            replace(table, excluded_words=sorted(words))
            for table, words in zip(self.tables, excluded_words, strict=True)
        ]
        return replace(self, tables=tables)

    def _list_analyses(self, word: str, lemma: str, tag: str) -> dict[int, str]:
        """Return, by table index, the lemmas that an example confirms or contradicts."""
        if tag != MISSING_LABEL:
            index, analysis = self._get_table_index(tag), self.find_lemma(word, tag)
            return {} if index is None or analysis is None else {index: analysis}
        # An example with no tag contradicts the tables that change `word`, unless one agrees.
        analyses = {
            index: analysis
            for index, table in enumerate(self.tables)
            if (analysis := table.find_lemma(word)) and fold_word(analysis) != fold_word(word)
        }
        return {index: each for index, each in analyses.items() if each == lemma} or analyses

    def _get_table_index(self, tag: str) -> int | None:
        return self._table_indices.get(tag, self._table_indices.get(_OTHER_TAGS))

    @cached_property
    def _table_indices(self) -> dict[str, int]:
        return {
            tag: index
            for index, table in enumerate(self.tables)
            for tag in table.tags or [_OTHER_TAGS]
        }
