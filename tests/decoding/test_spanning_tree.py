from functools import cache
from itertools import combinations, product

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from zoo.decoding.spanning_tree import decode_spanning_trees, projectivize
from zoo.errors import ZooError


def list_ancestors(heads, word):
    ancestors = []
    while word and len(ancestors) <= len(heads):
        word = heads[word - 1]
        ancestors.append(word)
    return ancestors


def is_tree(heads):
    reach_root = all(list_ancestors(heads, word)[-1] == 0 for word in range(1, len(heads) + 1))
    return list(heads).count(0) == 1 and reach_root


@cache
def enumerate_trees(length):
    return np.array(
        [heads for heads in product(range(length + 1), repeat=length) if is_tree(heads)]
    )


def has_crossing(heads):
    arcs = sorted(sorted(arc) for arc in enumerate(heads, 1))
    return any(a < c < b < d for (a, b), (c, d) in combinations(arcs, 2))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("distribution", ["random", "ties", "many roots", "no root", "mutual"])
def test_spanning_trees_match_brute_force(distribution):
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 7, 400)
    scores = rng.normal(size=(400, 6, 7)).astype(np.float32)
    if distribution == "ties":
        scores = scores.round()
    if distribution == "mutual":
        scores[..., 1:] += 3 * (scores[..., 1:] + scores[..., 1:].swapaxes(1, 2))
    scores[..., 0] += {"many roots": 5, "no root": -5}.get(distribution, 0)
    scores[:, range(6), range(1, 7)] = 99
    for row, length in zip(scores, lengths, strict=True):
        row[length:] = row[:, length + 1 :] = rng.choice([np.nan, np.inf, -np.inf])
    original_scores = scores.copy()

    for row, length, heads in zip(
        scores, lengths, decode_spanning_trees(scores, lengths), strict=True
    ):
        assert is_tree(heads[:length])
        assert not heads[length:].any()
        best = row[range(length), enumerate_trees(length)].sum(axis=1).max()
        assert row[range(length), heads[:length]].sum() == pytest.approx(best, abs=1e-4)
    np.testing.assert_array_equal(scores, original_scores)


@pytest.mark.parametrize("value", [0, np.nan, -np.inf])
def test_degenerate_scores_give_a_tree(value):
    heads = decode_spanning_trees(np.full((3, 9, 10), value), np.array([9, 1, 0]))
    assert is_tree(heads[0])
    assert not heads[1:].any()


def test_tree_of_long_sentence_is_locally_optimal():
    length = 1000
    scores = np.random.default_rng(0).normal(size=(length, length + 1))
    [heads] = decode_spanning_trees(scores[None], np.array([length]))
    assert (heads == 0).sum() == 1
    assert connected_components(np.eye(length + 1)[[0, *heads]], return_labels=False) == 1
    for word, head in np.argwhere(scores[:, 1:] > scores[range(length), heads][:, None]) + 1:
        assert word == head or word in list_ancestors(heads, head)


def test_projectivity_of_every_small_tree():
    for heads in enumerate_trees(6).tolist():
        lifted = projectivize(heads)
        assert (not has_crossing(heads)) == (lifted == heads)
        assert is_tree(lifted)
        assert not has_crossing(lifted)
        assert all(head in list_ancestors(heads, word) for word, head in enumerate(lifted, 1))


def test_projectivize_lifts_only_the_non_projective_arc():
    # "A letter came today from Oslo": the last phrase depends on "letter", across the verb.
    assert projectivize([2, 3, 0, 3, 6, 2]) == [2, 3, 0, 3, 6, 3]


def test_projectivity_accepts_arrays_of_more_than_64_words():
    assert projectivize(np.arange(100)) == list(range(100))


@pytest.mark.parametrize("heads", [[2, 1], [0, 0], [0, 2], [0, 3, 4, 3], [0, 5], [0, -1]])
def test_projectivize_rejects_invalid_trees(heads):
    with pytest.raises(ZooError, match="not a valid tree"):
        projectivize(heads)
