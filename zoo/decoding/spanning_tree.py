"""Dependency trees: the single-root maximum spanning tree, and projectivity.

Word indices are 1-based and the root is 0, so `heads[d - 1]` is the head of word `d`.
"""

from collections.abc import Sequence

import numpy as np

from zoo.corpora.validation import find_tree_error
from zoo.errors import ZooError

# Replaces a score of -inf or NaN, so that a tree always exists and -inf can mean "no arc".
_MIN_SCORE = np.float32(-1e9)


def decode_spanning_trees(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the heads (B, T) of each best tree with exactly one root, with 0 in the padding.

    `scores[b, d, h]`, (B, T, T + 1), is the score of word `d + 1` taking head `h`.

    >>> decode_spanning_trees(np.array([[[1.0, 0, 5], [4, 3, 0]]]), np.array([2])).tolist()
    [[2, 0]]
    """
    batch_size, word_count, _ = scores.shape
    if not scores.size:
        return np.zeros((batch_size, word_count), np.intp)
    rows, words = np.arange(batch_size), np.arange(word_count)
    is_padding = words >= np.asarray(lengths)[:, None]
    arcs = np.fmax(scores[..., 1:], _MIN_SCORE)  # between words: (B, T, T)
    np.copyto(arcs, -np.inf, where=is_padding[:, None])
    arcs[:, words, words] = -np.inf

    # Each word takes its best head among the words, except the one that gains most as the root.
    # No single-root graph scores more, so if the result is a tree, it is optimal.
    greedy_heads = arcs.argmax(axis=2)
    root_scores = np.where(is_padding, 0, np.fmax(scores[..., 0], _MIN_SCORE))
    gains = root_scores - arcs[rows[:, None], words, greedy_heads]
    gains[is_padding] = -np.inf
    heads = greedy_heads + 1
    heads[is_padding] = 0
    heads[rows, gains.argmax(axis=1)] = 0

    in_cycles = _find_final_ancestors(heads)
    for row in np.flatnonzero(in_cycles.any(axis=1)):
        length = lengths[row]
        cycle_nodes = set(in_cycles[row].tolist()) - {0}
        heads[row, :length] = _run_chu_liu_edmonds(
            arcs[row, :length, :length],
            gains[row, :length],
            greedy_heads[row, :length],
            cycle_nodes,
        )
    return heads


def _find_final_ancestors(heads: np.ndarray) -> np.ndarray:
    """Return the limit of following heads from each word, (B, T + 1): 0, or a node of a cycle."""
    batch_size, word_count = heads.shape
    offsets = np.arange(batch_size)[:, None] * (word_count + 1)
    ancestors = np.concatenate([offsets, heads + offsets], axis=1)
    for _ in range(word_count.bit_length()):  # each pass doubles the distance
        ancestors = ancestors.take(ancestors)
    return ancestors - offsets


def _run_chu_liu_edmonds(
    arcs: np.ndarray, gains: np.ndarray, greedy_heads: np.ndarray, cycle_nodes: set[int]
) -> list[int]:
    """Contract each cycle into one node until the greedy heads are a tree, then expand them.

    The single root follows Gabow and Tarjan (1984): cycles are made of arcs between words alone,
    and the root goes to the node that gains most by it. `cycle_nodes` has a node of every cycle.
    """
    word_count = len(arcs)
    # [node, word]: the arc's score minus that of the node's best arc, or -inf inside the node.
    reduced_scores = np.empty((word_count + 1, word_count + 1))
    reduced_scores[1:, 0] = gains
    np.subtract(arcs, arcs.max(axis=1, keepdims=True), out=reduced_scores[1:, 1:], dtype=np.float64)
    heads = [0, *(greedy_heads + 1).tolist()]
    node_by_word = np.arange(word_count + 1)  # A node has the index of one of its words.
    root = int(gains.argmax()) + 1

    contractions = []
    while cycle_nodes:
        cycle = _find_cycle(cycle_nodes.pop(), heads, node_by_word, root)
        if not cycle:
            continue
        node, members = cycle[0], reduced_scores.take(cycle, axis=0)
        contractions.append((cycle, [heads[member] for member in cycle], members.argmax(axis=0)))
        is_inside = members.min(axis=0) == -np.inf
        node_by_word[is_inside] = node
        merged = members.max(axis=0)
        merged[is_inside] = -np.inf
        heads[node] = int(merged[1:].argmax()) + 1
        reduced_scores[node] = merged - merged[heads[node]]
        if reduced_scores[node, 0] > reduced_scores[root, 0]:
            node, root = root, node
        cycle_nodes.add(node)

    heads[root] = 0
    for cycle, cycle_heads, entries in reversed(contractions):
        outside = heads[cycle[0]]
        cycle_heads[entries[outside]] = outside
        for member, head in zip(cycle, cycle_heads, strict=True):
            heads[member] = head
    return heads[1:]


def _find_cycle(word: int, heads: list[int], node_by_word: np.ndarray, root: int) -> list[int]:
    """Return the cycle that is reached by following heads from `word`, or an empty list."""
    path: dict[int, int] = {}
    while (node := node_by_word.item(word)) != root:
        if node in path:
            return list(path)[path[node] :]
        path[node] = len(path)
        word = heads[node]
    return []


def projectivize(heads: Sequence[int]) -> list[int]:
    """Lift the shortest non-projective arc until none is left (Nivre and Nilsson 2005).

    >>> projectivize([3, 0, 2])
    [2, 0, 2]
    """
    lifted = [int(head) for head in heads]
    subtrees = _compute_subtrees(lifted)
    while arcs := _find_non_projective_arcs(lifted, subtrees):
        _, word = min(arcs)
        head = lifted[word - 1]
        subtrees[head] &= ~subtrees[word]
        lifted[word - 1] = lifted[head - 1]
    return lifted


def _compute_subtrees(heads: Sequence[int]) -> list[int]:
    """Return the subtree of the root and of each word, as a bit set."""
    if error := find_tree_error(heads):
        raise ZooError(f"heads is not a valid tree: {error}")
    subtrees = [1 << word for word in range(len(heads) + 1)]
    for word in range(1, len(heads) + 1):
        ancestor, bit = word, 1 << word
        while ancestor:
            ancestor = heads[ancestor - 1]
            subtrees[ancestor] |= bit
    return subtrees


def _find_non_projective_arcs(heads: Sequence[int], subtrees: list[int]) -> list[tuple[int, int]]:
    """Return the length and dependent of each arc that spans a word outside its head's subtree."""
    return [
        (abs(head - word), word)
        for word, head in enumerate(map(int, heads), 1)
        if abs((1 << head) - (1 << word)) & ~subtrees[head]  # the bits from one end to the other
    ]
