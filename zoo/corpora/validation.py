"""Checks that heads form a dependency tree."""

from collections.abc import Sequence

from zoo.corpora.sentence import Sentence
from zoo.errors import ZooError


def check_tree(sentence: Sentence) -> None:
    """Raise `ZooError` unless the heads form a tree, or part of one if some are missing."""
    if sentence.heads is None:
        raise ZooError(f"{sentence.location}: the sentence has no heads")
    if cause := find_tree_error(sentence.heads, sentence.tokens):
        raise ZooError(f"{sentence.location}: {cause}")


def find_tree_error(heads: Sequence[int | None], words: Sequence[str] = ()) -> str | None:
    """Return why `heads` are not a tree or a partial tree, or `None` if they are.

    >>> find_tree_error([0, 3, 2])
    'the tree has a cycle through word 2'
    """
    if invalid_heads := [head for head in heads if head and not 0 < head <= len(heads)]:
        return f"the head {invalid_heads[0]} is outside the sentence"
    roots = [word for word, head in enumerate(heads, 1) if head == 0]
    if len(roots) > 1:
        return f"the tree has several roots, words {roots[:10]}"

    # Each walk towards the root stops at a visited word, so the check takes linear time.
    visited_by = [-1] + [0] * len(heads)
    for start in range(1, len(heads) + 1):
        word = start
        while not visited_by[word]:
            visited_by[word] = start
            word = heads[word - 1] or 0  # A missing head ends the walk.
        if visited_by[word] == start:
            cause = "a cycle" if roots or None in heads else "no root, and a cycle"
            form = f" ({words[word - 1]!r})" if words else ""
            return f"the tree has {cause} through word {word}{form}"
    return None
