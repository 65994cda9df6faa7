"""The definition of a correct prediction, shared by all scores and by error analysis."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache

from zoo.corpora import MISSING_LABEL, Sentence

# The features that the official UD scorer compares.
UNIVERSAL_FEATURES = {
    *("Abbr", "Animacy", "Aspect", "Case", "Definite", "Degree", "Evident", "Foreign", "Gender"),
    *("Mood", "NumType", "Number", "Person", "Polarity", "Polite", "Poss", "PronType", "Reflex"),
    *("Tense", "VerbForm", "Voice"),
}


def get_comparison_keys(
    sentence: Sentence, column: str, heads: Sequence[Hashable] | None = None
) -> Sequence[Hashable]:
    """Return a key for each word. A prediction is correct if its key equals the gold key.

    Args:
        sentence: A gold or predicted sentence.
        column: The column to compare.
        heads: The words' heads, which make `deprels` a labelled attachment instead of a tag.

    Returns:
        The keys, with `None` where a label is missing.

    >>> sentence = Sentence(["Go", "now", "!"], deprels=["root", "obl:tmod", "_"])
    >>> get_comparison_keys(sentence, "deprels", heads=[0, 1, 1])
    [(0, 'root'), (1, 'obl'), None]
    """
    values = getattr(sentence, column)
    if values is None:
        return [None] * len(sentence)
    if column == "heads":
        return values if heads is None else heads
    if column == "feats":
        return list(map(select_universal_features, values))
    if column == "deprels" and heads is not None:
        return [
            None
            if head is None or label == MISSING_LABEL
            else (head, strip_relation_subtype(label))
            for head, label in zip(heads, values, strict=True)
        ]
    if MISSING_LABEL not in values:
        return values
    return [None if value == MISSING_LABEL else value for value in values]


def compare_words(
    gold: Sentence, predicted: Sentence, column: str, with_heads: bool = True
) -> list[bool | None]:
    """Return whether each word is correct in `column`, with `None` where `gold` has no label.

    With `with_heads`, a relation is correct only if its head is too, as in LAS.

    >>> gold, predicted = (Sentence(["a", "b"], upos=["X", tag]) for tag in ("_", "X"))
    >>> compare_words(gold, predicted, "upos")
    [True, None]
    """
    gold_keys, predicted_keys = (
        get_comparison_keys(each, column, each.heads if with_heads else None)
        for each in (gold, predicted)
    )
    pairs = zip(gold_keys, predicted_keys, strict=True)
    return [None if expected is None else expected == actual for expected, actual in pairs]


def mask_span_tags(predicted: Sentence, column: str, label_mask: Sequence[bool]) -> Sentence:
    """Return `predicted` with a missing tag wherever `label_mask`, the gold mask, is false.

    A predicted span is thus judged on its labelled words, and ignored if it has none.
    """
    if all(label_mask) or (tags := getattr(predicted, column)) is None:
        return predicted
    masked = replace(predicted)
    pairs = zip(tags, label_mask, strict=True)
    setattr(masked, column, [tag if has_label else MISSING_LABEL for tag, has_label in pairs])
    return masked


@lru_cache(maxsize=1 << 14)
def select_universal_features(feature_set: str) -> tuple[str, ...]:
    """Return the sorted universal features of a FEATS value."""
    features = feature_set.split("|")
    return tuple(sorted(pair for pair in features if pair.partition("=")[0] in UNIVERSAL_FEATURES))


@lru_cache(maxsize=1 << 10)
def strip_relation_subtype(relation: str) -> str:
    """Return "obl" for "obl:tmod"."""
    return relation.partition(":")[0]
