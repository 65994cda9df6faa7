"""Lemmas, learned as a choice among edit rules."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Self

from zoo.corpora import Sentence
from zoo.corpora.columns import MISSING_LABEL
from zoo.features.batching import unpad_rows
from zoo.features.redaction import is_address
from zoo.tasks.base import Batch
from zoo.tasks.edit_rules import EditRule, compute_edit_rule
from zoo.tasks.lexicon import Lexicon
from zoo.tasks.tagging import TaggingTask

_MIN_RULE_COUNT = 3


@dataclass
class LemmatizationTask(TaggingTask):
    """Tags each word with an edit rule, which applies if the word matches its `patterns`.

    `exceptions` has the lemmas of words whose rule is too rare to learn. A `lexicon` takes
    precedence over both, for the predicted tags that it covers.
    """

    kind = "lemmatization"
    reads_predictions = True

    exceptions: dict[str, str] = field(default_factory=dict)
    patterns: dict[str, list[str]] = field(default_factory=dict)
    lexicon: Lexicon | None = None

    def __post_init__(self) -> None:
        if isinstance(self.lexicon, dict):  # As `config.json` holds it.
            self.lexicon = Lexicon.from_dict(self.lexicon)

    def get_labels(self, sentence: Sentence) -> Sequence[str] | None:
        return sentence.lemmas and list(map(_compute_label, sentence.tokens, sentence.lemmas))

    def extend_labels(self, sentences: Sequence[Sentence]) -> Self:
        pair_counts = Counter(_iterate_labelled_pairs(sentences))
        rule_counts: Counter[str] = Counter()
        words_by_rule = defaultdict(list)
        most_frequent_lemmas: dict[str, str] = {}
        for (word, lemma), count in pair_counts.most_common():
            rule_counts[label := _compute_label(word, lemma)] += count
            if not (is_address(word) or is_address(lemma)):
                words_by_rule[label].append(word)
                most_frequent_lemmas.setdefault(unicodedata.normalize("NFC", word), lemma)
        frequent = [label for label, count in rule_counts.items() if count >= _MIN_RULE_COUNT]
        labels = self._append_labels([_compute_label("", ""), *frequent])

        patterns = {}
        for label in labels:
            derived = EditRule.from_label(label).derive_patterns(words_by_rule[label])
            if matching := sorted(derived.union(self.patterns.get(label, ()))):
                patterns[label] = matching
        learned, joined_pairs = set(labels), set(_iterate_joined_pairs(sentences))
        exceptions = {
            unicodedata.normalize(form, word): lemma
            for word, lemma in most_frequent_lemmas.items()
            if _compute_label(word, lemma) not in learned and (word, lemma) not in joined_pairs
            for form in ("NFC", "NFD")
        }
        task = self.remove_contradicted_rules(sentences)
        return replace(
            task, labels=labels, exceptions=task.exceptions | exceptions, patterns=patterns
        )

    def remove_contradicted_rules(self, sentences: Sequence[Sentence]) -> Self:
        pairs = _iterate_labelled_pairs(sentences) if self.exceptions else ()
        examples = {(word, lemma) for word, lemma in pairs if word in self.exceptions}
        seen_words = {word for word, _ in examples}
        exceptions = {
            word: lemma
            for word, lemma in self.exceptions.items()
            if word not in seen_words or (word, lemma) in examples
        }
        lexicon = self.lexicon and self.lexicon.exclude_contradicted_words(sentences)
        return replace(self, exceptions=exceptions, lexicon=lexicon)

    def find_unknown_labels(self, sentences: Sequence[Sentence]) -> list[str]:
        """None: the set of rules is open, and a word whose rule is unknown is masked."""
        return []

    def annotate(self, batch: Batch) -> None:
        ids, _ = self.decode(batch)
        for sentence, rule_ids in zip(batch.sentences, unpad_rows(ids, batch.lengths), strict=True):
            tags = (self.lexicon and getattr(sentence, self.lexicon.column)) or repeat("")
            sentence.lemmas = list(map(self._lemmatize_word, sentence.tokens, rule_ids, tags))

    @cached_property
    def _lemmatize_word(self) -> Callable[[str, int, str], str]:
        rules = list(map(EditRule.from_label, self.labels))
        patterns = [frozenset(self.patterns.get(label, ())) for label in self.labels]
        exceptions, lexicon = self.exceptions, self.lexicon

        @lru_cache(maxsize=2**16)
        def lemmatize_word(word: str, rule_id: int, tag: str = "") -> str:
            return (
                (lexicon and lexicon.find_lemma(word, tag))
                or exceptions.get(word)
                or rules[rule_id].apply(word, patterns[rule_id])
            )

        return lemmatize_word


@lru_cache(maxsize=2**16)
def _compute_label(word: str, lemma: str) -> str:
    return compute_edit_rule(word, lemma).label if _is_labelled(word, lemma) else ""


def _is_labelled(word: str, lemma: str) -> bool:
    return lemma != MISSING_LABEL or word == MISSING_LABEL


def _iterate_labelled_pairs(sentences: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    for sentence in sentences:
        pairs = zip(sentence.tokens, sentence.lemmas or (), strict=False)
        yield from (pair for pair in pairs if _is_labelled(*pair))


def _iterate_joined_pairs(sentences: Sequence[Sentence]) -> Iterator[tuple[str, str]]:
    """The pairs whose lemma includes the next word, as for the first part of a UD `goeswith`."""
    for sentence in sentences:
        triples = zip(sentence.tokens, sentence.tokens[1:], sentence.lemmas or (), strict=False)
        for word, next_word, lemma in triples:
            if len(lemma) > len(word) and lemma.lower().startswith((word + next_word).lower()):
                yield word, lemma
