import re
from itertools import product

import numpy as np
import pytest

from zoo.decoding.linear_chain import (
    build_transition_constraints,
    compute_marginals,
    decode_viterbi,
)

LABELS = [
    "O",
    *(f"{prefix}-{span_type}" for span_type in ("PER", "work-of-art") for prefix in "BIES"),
]


def enumerate_paths(scores, transitions, start, end):
    paths = np.array(list(product(range(len(start)), repeat=len(scores))))
    totals = scores[np.arange(len(scores)), paths].sum(axis=1, dtype=float)
    totals += transitions[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    return paths, totals + start[paths[:, 0]] + end[paths[:, -1]]


def create_problem(seed, lengths, scale=1, constrained=True):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, scale, (len(lengths), max(lengths), len(LABELS))).astype(np.float32)
    for row, length in zip(scores, lengths, strict=True):
        row[length:] = rng.choice([np.nan, np.inf, -np.inf])
    parameters = [
        rng.normal(size=mask.shape).astype(np.float32) + (mask if constrained else 0)
        for mask in build_transition_constraints(LABELS)
    ]
    return scores, parameters, np.array(lengths)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("constrained", [False, True])
@pytest.mark.parametrize("scale", [1, 30, 2000])
@pytest.mark.parametrize("seed", range(4))
def test_decoders_match_brute_force(seed, scale, constrained):
    scores, parameters, lengths = create_problem(seed, [2, 4, 1, 3, 4], scale, constrained)
    original_scores = scores.copy()
    best, probabilities = (
        decode_viterbi(scores, *parameters, lengths),
        compute_marginals(scores, *parameters, lengths),
    )
    np.testing.assert_array_equal(scores, original_scores)
    for row, length in enumerate(lengths):
        paths, totals = enumerate_paths(scores[row, :length], *parameters)
        assert best[row, :length].tolist() == paths[totals.argmax()].tolist()
        weights = np.exp(totals - totals.max())
        expected = [np.bincount(labels, weights) / weights.sum() for labels in paths.T]
        np.testing.assert_allclose(probabilities[row, :length], expected, atol=1e-5)
        assert not best[row, length:].any()
        assert not probabilities[row, length:].any()


@pytest.mark.parametrize("scale", [3, 100])
def test_marginals_of_long_sentence_match_log_space_reference(scale):
    scores, (transitions, start, end), lengths = create_problem(0, [3000], scale)
    emissions = scores[0].astype(float)
    forward, backward = [start + emissions[0]], [end.astype(float)]
    for emission, mirrored in zip(emissions[1:], emissions[:0:-1], strict=True):
        forward.append(np.logaddexp.reduce(forward[-1][:, None] + transitions) + emission)
        backward.append(np.logaddexp.reduce(transitions + (mirrored + backward[-1]), axis=1))
    totals = np.array(forward) + backward[::-1]
    expected = np.exp(totals - np.logaddexp.reduce(totals[0]))
    actual = compute_marginals(scores, transitions, start, end, lengths)
    np.testing.assert_allclose(actual[0], expected, atol=1e-5)


@pytest.mark.parametrize("decode", [decode_viterbi, compute_marginals])
def test_single_sentence_matches_batched(decode):
    scores, parameters, lengths = create_problem(0, [30, 0, 7, 19])
    batched = decode(scores, *parameters, lengths)
    for row, length in enumerate(lengths):
        single = decode(scores[None, row, :length], *parameters, lengths[None, row])
        np.testing.assert_allclose(single[0], batched[row, :length], atol=1e-6)


def test_constraints_allow_exactly_the_valid_bioes_sequences():
    grammar = re.compile(r"(O |S-\S+ |B-(\S+) (I-\2 )*E-\2 )*")
    paths, totals = enumerate_paths(
        np.zeros((4, len(LABELS))), *build_transition_constraints(LABELS)
    )
    for path, total in zip(paths, totals, strict=True):
        is_well_formed = grammar.fullmatch("".join(f"{LABELS[label]} " for label in path))
        assert total == (0 if is_well_formed else -np.inf)
