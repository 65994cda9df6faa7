"""Upgrading a `config.json` of model format 1 to format 2."""

from typing import Any

from zoo.features.redaction import HashedWords, is_address, redact_address
from zoo.tasks.edit_rules import STEM, EditRule

_TASK_KINDS = {
    "Tagging": "tagging",
    "SpanTagging": "span_tagging",
    "Lemmatizing": "lemmatization",
    "Tokenizing": "tokenization",
    "ArcParsing": "graph_parsing",
    "TransitionParsing": "transition_parsing",
}
_MAX_REGULAR_SUFFIX_LENGTH = 3


def migrate_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """The same model with its training words and addresses hashed, and its lemma rules limited."""
    options, known_words = saved["options"], set(saved["known_words"])
    vocabularies = dict(saved["features"]["vocabularies"])
    frequent_words = known_words.intersection(vocabularies.get("word_ids", known_words))
    if "word_ids" in vocabularies:
        vocabularies["word_ids"] = list(map(redact_address, vocabularies["word_ids"]))
    featurizer = saved["features"] | {
        "kind": "lexical",
        "vocabularies": vocabularies,
        "table": saved["vectors"] == "own",
        "context_size": options.get("context", 0),
        "max_words": options.get("max_words"),
        "max_chars": options.get("max_chars"),
    }
    tasks = [
        task | {"kind": _TASK_KINDS.get(task["kind"], task["kind"])} for task in saved["tasks"]
    ]
    for task in tasks:
        if task["kind"] == "lemmatization":
            task.update(_migrate_lemmas(task, known_words, frequent_words))
    return {
        "format": 2,
        "weights_format": 1,
        "engine": "onnx",
        "stages": saved["stages"],
        "shares_vectors": saved["vectors"] == "presets",
        "type": saved["type"],
        "options": options,
        "featurizers": [featurizer],
        "tasks": tasks,
        "allow_padding": True,
        "known_word_hashes": sorted(HashedWords().add_words(known_words).hashes),
    }


def _migrate_lemmas(
    task: dict[str, Any], known_words: set[str], frequent_words: set[str]
) -> dict[str, Any]:
    """Format 1 does not record which words a rule was seen with, so this estimates them."""
    candidates = sorted(word for word in frequent_words if not is_address(word))
    capitalized = {word.capitalize() for word in known_words if word[:1].isupper()}
    rules = list(map(EditRule.from_label, task["labels"]))
    patterns = {}
    for rule in rules:
        added = rule.new_prefix + rule.new_suffix
        if not added or is_address(added) or any(map(str.isdigit, added)):
            continue
        # An irregular rule fits where it turns a training word into another training word.
        words = candidates if rule.case == "lower" else sorted(capitalized)
        matching = {word.lower() for word in words if _join_lemma(rule, word) in known_words}
        is_short = len(added) <= _MAX_REGULAR_SUFFIX_LENGTH
        if is_short and added.isalpha() and added == rule.new_suffix.lower():
            matching = {word for word in matching if len(word) < 2 + rule.suffix_length} | {STEM}
        patterns[rule.label] = sorted(matching)
    exceptions = {
        word: lemma
        for word, lemma in task["exceptions"].items()
        if not (is_address(word) or is_address(lemma))
        and not (lemma.startswith(word) and len(word) > 2 and lemma[len(word) :] in known_words)
    }
    return {
        "labels": [rule.label for rule in rules],
        "patterns": patterns,
        "exceptions": exceptions,
    }


def _join_lemma(rule: EditRule, word: str) -> str | None:
    """`rule.apply` with no check of fit, for a word that is already in the rule's case."""
    end = len(word) - rule.suffix_length
    if end < rule.prefix_length:
        return None
    return rule.new_prefix + word[rule.prefix_length : end] + rule.new_suffix
