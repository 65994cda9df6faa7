"""The arc-standard transition system, with the features of Chen and Manning (2014).

SHIFT moves the buffer's first word `b1` onto the stack. LEFT_ARC makes the top of the stack `s1`
the head of the word below it, `s2`, and RIGHT_ARC the reverse; the dependent leaves the stack.
Word indices are 1-based, the root is 0, and -1 means no word or no relation.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from zoo.corpora.sentence import Sentence
from zoo.decoding.spanning_tree import projectivize
from zoo.errors import ZooError, make_unknown_name_error


class Move(IntEnum):
    SHIFT = 0
    LEFT_ARC = 1
    RIGHT_ARC = 2

    def __str__(self) -> str:
        return self.name


SHIFT, LEFT_ARC, RIGHT_ARC = Move
ABSENT = -1

# An entry of the stack holds a word with its outermost two children on each side, the outermost
# child's own outermost child, and their relations. So no feature needs a search.
_CHILDREN = ("left1", "right1", "left2", "right2", "left_left", "right_right")
_ENTRY = ("word", *_CHILDREN, *(f"{child}.relation" for child in _CHILDREN))

# The state of one sentence that is visible to a step. Features and moves select its columns.
_VIEW = (
    *(f"{entry}.{name}" for entry in ("s1", "s2", "s3") for name in _ENTRY),
    *("b1", "b2", "b3", "new_relation", "absent"),
)
_TOP_CHILDREN = [f"{entry}.{child}" for entry in ("s1", "s2") for child in _CHILDREN]
WORD_FEATURES = ("s1.word", "s2.word", "s3.word", "b1", "b2", "b3", *_TOP_CHILDREN)
RELATION_FEATURES = tuple(f"{child}.relation" for child in _TOP_CHILDREN)


def _list_arc_sources(head: str, dependent: str, side: str) -> list[str]:
    """Return the view columns that form the head's new stack entry, then the dependent's column."""
    entry = {name: f"{head}.{name}" for name in _ENTRY} | {
        f"{side}1": f"{dependent}.word",
        f"{side}1.relation": "new_relation",
        f"{side}2": f"{head}.{side}1",
        f"{side}2.relation": f"{head}.{side}1.relation",
        f"{side}_{side}": f"{dependent}.{side}1",
        f"{side}_{side}.relation": f"{dependent}.{side}1.relation",
    }
    return [*entry.values(), f"{dependent}.word"]


def _get_columns(names: Sequence[str]) -> np.ndarray:
    return np.array([_VIEW.index(name) for name in names])


# For each move: the new top of the stack and the dependent, then the stack and buffer offsets.
_OUTCOMES = np.array(
    [
        _get_columns(["b1"] + ["absent"] * len(_ENTRY)),
        _get_columns(_list_arc_sources(head="s1", dependent="s2", side="left")),
        _get_columns(_list_arc_sources(head="s2", dependent="s1", side="right")),
    ]
)
_STACK_STEPS = np.array([[1] * 3, [-1] * 3, [-1] * 3])
_BUFFER_STEPS = np.array([[1] * 3, [0] * 3, [0] * 3])

_WORD_COLUMNS, _RELATION_COLUMNS = _get_columns(WORD_FEATURES), _get_columns(RELATION_FEATURES)
_REQUIRED_WORDS = _get_columns(["b1", "s2.word", "s2.word"])  # Per move, a precondition.
_S1, _S2, _B1, _NEW_RELATION = _get_columns(["s1.word", "s2.word", "b1", "new_relation"]).tolist()


class Configurations:
    """The stacks, buffers and arcs of a batch of sentences, which all step together.

    `lengths` (B,) are sorted longest first. A sentence of n words takes 2n moves, so the
    unfinished ones are the first `n_unfinished` rows, and every method applies to those only.

    >>> batch = Configurations([3, 2])
    >>> while batch.n_unfinished:  # Always take the first legal move.
    ...     batch.apply(batch.legal().argmax(axis=1), np.zeros(batch.n_unfinished, int))
    >>> batch.heads.tolist()
    [[3, 3, 0], [2, 0, 0]]
    """

    def __init__(self, lengths: Sequence[int] | np.ndarray) -> None:
        lengths = np.asarray(lengths, np.intp)
        if (lengths[:-1] < lengths[1:]).any():
            raise ZooError("lengths must be sorted in descending order, longest first")
        self._move_totals: list[int] = (2 * lengths[lengths > 0]).tolist()
        self._move_count = 0
        self._rows = np.arange(len(lengths))[:, None]

        # Arcs by dependent. A SHIFT writes to the dummy column after the last word.
        is_word = np.arange(lengths.max(initial=0) + 2) <= lengths[:, None]
        self._heads = np.where(is_word, ABSENT, 0).astype(np.int32)
        self._relations = np.full_like(self._heads, ABSENT)

        # The stacks are concatenated, and so are the buffers, each with ABSENT sentinels.
        sizes = lengths + 3
        starts = sizes.cumsum() - sizes
        self._stacks = np.full((sizes.sum(), len(_ENTRY)), ABSENT, np.int32)
        self._stacks[starts + 2, 0] = 0
        self._stack_indices = starts[:, None] + [2, 1, 0]  # the indices of s1, s2 and s3
        word_indices = np.arange(sizes.sum()) - starts.repeat(sizes) + 1
        self._buffers = np.where(word_indices <= lengths.repeat(sizes), word_indices, ABSENT)
        self._buffer_indices = starts[:, None] + [0, 1, 2]  # the indices of b1, b2 and b3

        self._view = np.full((len(lengths), len(_VIEW)), ABSENT, np.int32)
        self._view_starts = self._rows * len(_VIEW)
        self._refresh_features()

    @property
    def n_unfinished(self) -> int:
        return len(self._move_totals)

    @property
    def heads(self) -> np.ndarray:
        """(B, T), with -1 for a word that has no head yet and 0 in the padding."""
        return self._heads[:, 1:-1]

    @property
    def relations(self) -> np.ndarray:
        """(B, T), with -1 for a word that has no head yet and in the padding."""
        return self._relations[:, 1:-1]

    def legal(self) -> np.ndarray:
        """(n_unfinished, 3): which of SHIFT, LEFT_ARC and RIGHT_ARC each sentence may take."""
        legal = self._view.take(_REQUIRED_WORDS, axis=1) > 0
        # The root takes its one dependent last, when the buffer is empty.
        legal[:, 2] |= ~legal[:, 0]
        return legal

    def features(self) -> tuple[np.ndarray, np.ndarray]:
        """`WORD_FEATURES` (n_unfinished, 18) and `RELATION_FEATURES` (n_unfinished, 12)."""
        return self._view.take(_WORD_COLUMNS, axis=1), self._view.take(_RELATION_COLUMNS, axis=1)

    def oracle(
        self, gold_heads: np.ndarray, gold_relations: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the moves and relations (n_unfinished,) that lead to projective gold trees (B, T).

        The relation of a SHIFT is -1.
        """
        count = self.n_unfinished
        rows, s1, s2 = self._rows[:count, 0], self._view[:, _S1], self._view[:, _S2]
        can_shift, can_left, can_right = self.legal().T
        s1_is_incomplete = (
            (gold_heads[:count] == s1[:, None]) & (self.heads[:count] == ABSENT)
        ).any(axis=1)
        left = can_left & (gold_heads[rows, np.maximum(s2 - 1, 0)] == s1)
        right = can_right & (gold_heads[rows, s1 - 1] == s2) & ~s1_is_incomplete
        if not (can_shift | left | right).all():
            raise ZooError("The gold heads are not a projective tree with one root")
        moves = np.where(left, LEFT_ARC, np.where(right, RIGHT_ARC, SHIFT))
        relations = gold_relations[rows, np.where(left, s2, s1) - 1]
        return moves, np.where(left | right, relations, ABSENT)

    def apply(self, moves: np.ndarray, relations: np.ndarray) -> None:
        """Take one move in each unfinished sentence. It must be legal, which is not checked."""
        count = self.n_unfinished
        self._view[:, _NEW_RELATION] = relations
        outcomes = self._view.take(_OUTCOMES.take(moves, axis=0) + self._view_starts[:count])
        self._stack_indices += _STACK_STEPS.take(moves, axis=0)
        self._buffer_indices += _BUFFER_STEPS.take(moves, axis=0)
        self._stacks[self._stack_indices[:, 0]] = outcomes[:, :-1]
        dependents = self._rows[:count, 0], outcomes[:, -1].astype(np.intp)
        self._heads[dependents] = outcomes[:, 0]
        self._relations[dependents] = relations

        self._move_count += 1
        while self._move_totals and self._move_totals[-1] == self._move_count:
            self._move_totals.pop()
        self._refresh_features()

    def _refresh_features(self) -> None:
        """Drop the finished sentences, and update the view of the others."""
        count = self.n_unfinished
        if count < len(self._view):
            self._view, self._stack_indices, self._buffer_indices = (
                self._view[:count],
                self._stack_indices[:count],
                self._buffer_indices[:count],
            )
        self._view[:, :_B1] = self._stacks.take(self._stack_indices, axis=0).reshape(count, _B1)
        self._view[:, _B1:_NEW_RELATION] = self._buffers.take(self._buffer_indices)


class Arc(NamedTuple):
    head: str
    dependent: str
    relation: str | None


class Configuration:
    """One sentence's state, for stepping through interactively.

    >>> state = Configuration(["Time", "flies"])
    >>> state.apply(SHIFT).apply(SHIFT).apply(LEFT_ARC, "nsubj")
    [ROOT flies] [] flies -nsubj-> Time
    """

    def __init__(self, words: Sequence[str]) -> None:
        self._words = ["ROOT", *words]
        self._batch = Configurations([len(words)])
        self._shifted_count = 0
        self._relations: list[str | None] = []  # of the arcs, in the order that they were made

    @property
    def heads(self) -> list[int]:
        """Each word's head, or -1 while it has none."""
        return self._batch.heads[0].tolist()

    @property
    def stack(self) -> list[str]:
        """The root, then the shifted words that have no head yet. The top is last."""
        shifted = enumerate(self.heads[: self._shifted_count], 1)
        return [self._words[0], *(self._words[word] for word, head in shifted if head == ABSENT)]

    @property
    def buffer(self) -> list[str]:
        return self._words[self._shifted_count + 1 :]

    @property
    def arcs(self) -> list[Arc]:
        """The arcs so far, oldest first."""
        arcs = zip(self._batch.relations[0].tolist(), self.heads, self._words[1:], strict=True)
        return [
            Arc(self._words[head], dependent, self._relations[arc_index])
            for arc_index, head, dependent in sorted(arcs)
            if head != ABSENT
        ]

    @property
    def is_final(self) -> bool:
        return not self._batch.n_unfinished

    @property
    def legal_moves(self) -> list[Move]:
        return [move for move in Move if self._batch.legal()[:, move].any()]

    def apply(self, move: Move | str, relation: str | None = None) -> "Configuration":
        """Take a move, given as a `Move` or by its name, and return this configuration."""
        if isinstance(move, str):
            move = Move.__members__.get(move.upper().replace("-", "_"), move)
        if move not in list(Move):
            raise make_unknown_name_error("move", move, Move.__members__)
        if move not in self.legal_moves:
            legal = ", ".join(map(str, self.legal_moves)) or "none"
            raise ZooError(f"{move} is not legal in this configuration. Legal moves: {legal}")
        self._batch.apply(np.array([move]), np.array([len(self._relations)]))
        if move == SHIFT:
            self._shifted_count += 1
        else:
            self._relations.append(relation)
        return self

    def __repr__(self) -> str:
        arcs = ", ".join(f"{arc.head} -{arc.relation or ''}-> {arc.dependent}" for arc in self.arcs)
        return f"[{' '.join(self.stack)}] [{' '.join(self.buffer)}] {arcs}".rstrip()


def oracle_steps(sentence: Sentence) -> Iterator[tuple[Configuration, Move, str | None]]:
    """Replay the static oracle on one sentence.

    Args:
        sentence: A sentence with a complete tree. A non-projective tree is projectivized first.

    Returns:
        An iterator over each configuration, with its gold move and the move's relation.

    Raises:
        ZooError: The sentence's heads are missing or are not a tree.

    >>> [move.name for _, move, _ in oracle_steps(Sentence(["Time", "flies"], heads=[2, 0]))]
    ['SHIFT', 'SHIFT', 'LEFT_ARC', 'RIGHT_ARC']
    """
    gold_heads = [head for head in sentence.heads or () if head is not None]
    if sentence.heads is None or len(gold_heads) < len(sentence):
        raise ZooError(f"{sentence.location}: the oracle needs the heads of all words")
    heads = np.array([projectivize(gold_heads)])
    word_indices = np.arange(len(sentence))[None]  # as relation ids, they index `deprels`
    state = Configuration(sentence.tokens)
    while not state.is_final:
        [move], [dependent] = state._batch.oracle(heads, word_indices)
        relation = sentence.deprels[dependent] if sentence.deprels and move != SHIFT else None
        yield deepcopy(state), Move(move), relation
        state.apply(move, relation)
