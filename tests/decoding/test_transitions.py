from itertools import product

import numpy as np
import pytest

from zoo.corpora.sentence import Sentence
from zoo.decoding.spanning_tree import projectivize
from zoo.decoding.transitions import (
    LEFT_ARC,
    RIGHT_ARC,
    SHIFT,
    Configuration,
    Configurations,
    oracle_steps,
)
from zoo.errors import ZooError


class ReferenceConfiguration:
    """Arc-standard on plain lists, which searches for each feature."""

    def __init__(self, length):
        self.stack, self.buffer = [0], list(range(1, length + 1))
        self.heads, self.relations = {}, {}

    def legal(self):
        depth = len(self.stack)
        return [bool(self.buffer), depth > 2, depth > 2 or (depth == 2 and not self.buffer)]

    def apply(self, move, relation):
        if move == SHIFT:
            self.stack.append(self.buffer.pop(0))
        else:
            word = self.stack.pop(-2 if move == LEFT_ARC else -1)
            self.heads[word], self.relations[word] = self.stack[-1], relation

    def get_left_children(self, head):
        return [*sorted(d for d, h in self.heads.items() if d < h == head), -1, -1]

    def get_right_children(self, head):
        return [*sorted(d for d, h in self.heads.items() if d > h == head)[::-1], -1, -1]

    def features(self):
        stack, children = [*self.stack[::-1], -1, -1][:3], []
        for word in stack[:2]:
            left, right = self.get_left_children(word), self.get_right_children(word)
            children += [left[0], right[0], left[1], right[1]]
            children += [self.get_left_children(left[0])[0], self.get_right_children(right[0])[0]]
        words = stack + [*self.buffer, -1, -1, -1][:3] + children
        return words, [self.relations.get(child, -1) for child in children]


def enumerate_projective_trees(first, last, head):
    """Yield every projective attachment of the words `first` to `last` to an outside `head`."""
    if first > last:
        yield []
    for end in range(first, last + 1) if head else [last]:
        for top in range(first, end + 1):
            for left, right, rest in product(
                enumerate_projective_trees(first, top - 1, top),
                enumerate_projective_trees(top + 1, end, top),
                enumerate_projective_trees(end + 1, last, head or top),
            ):
                yield [*left, head, *right, *rest]


@pytest.mark.parametrize("seed", range(3))
def test_random_legal_moves_match_reference_and_give_trees(seed):
    rng = np.random.default_rng(seed)
    lengths = [*sorted(rng.integers(1, 25, 30), reverse=True), 1, 0]
    batch, references = (
        Configurations(lengths),
        [ReferenceConfiguration(length) for length in lengths],
    )
    while count := batch.n_unfinished:
        legal, (words, relations) = batch.legal(), batch.features()
        moves = (legal * (rng.random((count, 3)) + np.array([0.2, 0.01, 0.01]))).argmax(axis=1)
        labels = rng.integers(0, 40, count)
        for row, reference in enumerate(references[:count]):
            assert legal[row].tolist() == reference.legal()
            assert (words[row].tolist(), relations[row].tolist()) == reference.features()
            reference.apply(moves[row], labels[row])
        batch.apply(moves, labels)

    for row, length in enumerate(lengths[:-1]):
        heads = batch.heads[row, :length].tolist()
        assert dict(enumerate(heads, 1)) == references[row].heads
        assert dict(enumerate(batch.relations[row, :length], 1)) == references[row].relations
        assert heads.count(0) == 1
        assert projectivize(heads) == heads


@pytest.mark.parametrize("padding", [0, -1, 1])
def test_oracle_reconstructs_every_projective_tree(padding):
    trees = [
        tree for length in range(7, 0, -1) for tree in enumerate_projective_trees(1, length, 0)
    ]
    assert len(trees) == 3876 + 728 + 143 + 30 + 7 + 2 + 1
    lengths = np.array([len(tree) for tree in trees])
    heads = np.array([tree + [padding] * (7 - len(tree)) for tree in trees])
    relations = np.random.default_rng(0).integers(0, 40, heads.shape)
    batch = Configurations(lengths)
    while batch.n_unfinished:
        moves, labels = batch.oracle(heads, relations)
        assert batch.legal()[range(len(moves)), moves].all()
        assert ((labels == -1) == (moves == SHIFT)).all()
        batch.apply(moves, labels)
    is_word = np.arange(7) < lengths[:, None]
    assert (batch.heads == heads)[is_word].all()
    assert (batch.relations == relations)[is_word].all()


@pytest.mark.parametrize("heads", [[3, 0, 2], [0, 0, 2], [2, 1, 0]])
def test_oracle_rejects_unreachable_trees(heads):
    batch, gold = Configurations([3]), np.array([heads])
    with pytest.raises(ZooError, match="not a projective tree"):
        while batch.n_unfinished:
            batch.apply(*batch.oracle(gold, gold))


def test_lengths_must_be_sorted_but_may_be_empty():
    assert Configurations([]).n_unfinished == 0
    with pytest.raises(ZooError, match="longest first"):
        Configurations([2, 3])


def test_single_configuration_applies_and_validates_moves():
    state = Configuration(["Time", "flies", "fast"])
    with pytest.raises(
        ZooError, match=r"LEFT_ARC is not legal in this configuration\. Legal moves: SHIFT"
    ):
        state.apply(LEFT_ARC)
    with pytest.raises(ZooError, match="Unknown move 'reduce'"):
        state.apply("reduce")
    state.apply(SHIFT).apply("shift").apply("LEFT-ARC", "nsubj")
    assert (state.stack, state.buffer) == (["ROOT", "flies"], ["fast"])
    assert repr(state) == "[ROOT flies] [fast] flies -nsubj-> Time"
    assert not state.is_final
    state.apply(SHIFT).apply(RIGHT_ARC).apply(RIGHT_ARC, "root")
    assert state.is_final
    assert state.arcs[1:] == [("flies", "fast", None), ("ROOT", "flies", "root")]
    with pytest.raises(ZooError, match="Legal moves: none"):
        state.apply(SHIFT)


def test_oracle_steps_yield_independent_states():
    sentence = Sentence(["Time", "flies"], heads=[2, 0], deprels=["nsubj", "root"])
    assert [(state.stack, *rest) for state, *rest in list(oracle_steps(sentence))] == [
        (["ROOT"], SHIFT, None),
        (["ROOT", "Time"], SHIFT, None),
        (["ROOT", "Time", "flies"], LEFT_ARC, "nsubj"),
        (["ROOT", "flies"], RIGHT_ARC, "root"),
    ]


def test_oracle_steps_projectivize_crossing_arcs():
    *_, (state, move, relation) = oracle_steps(Sentence(list("abc"), heads=[3, 0, 2]))
    assert state.apply(move, relation).heads == [2, 0, 2]


@pytest.mark.parametrize("heads", [None, [2, None]])
def test_oracle_steps_reject_missing_heads(heads):
    with pytest.raises(ZooError, match="needs the heads of all words"):
        next(oracle_steps(Sentence(["a", "b"], heads=heads)))
