"""Linear-chain decoding: the Viterbi path and the marginal probabilities.

Shapes: `scores` (B, T, K), `transitions` (K, K) as from -> to, `start` and `end` (K,),
`lengths` (B,). A forbidden transition scores -inf. Values in the padding are ignored.
"""

from collections.abc import Sequence

import numpy as np

# Below this, products of float64 probabilities may have underflowed for relevant paths.
_UNDERFLOW_THRESHOLD = 1e-100


def build_transition_constraints(
    labels: Sequence[str],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `transitions`, `start` and `end`: 0 where BIOES `labels` are valid, else -inf."""
    types = np.array([label[2:] for label in labels])
    is_open = np.array([label.startswith(("B-", "I-")) for label in labels])
    is_continuation = np.array([label.startswith(("I-", "E-")) for label in labels])
    is_allowed = np.where(
        is_open[:, None], is_continuation & (types[:, None] == types), ~is_continuation
    )
    transitions, start, end = (
        np.where(allowed, 0, -np.inf).astype(np.float32)
        for allowed in (is_allowed, ~is_continuation, ~is_open)
    )
    return transitions, start, end


def decode_viterbi(
    scores: np.ndarray,
    transitions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """Return the highest-scoring label sequences, (B, T), with 0 in the padding.

    >>> scores = np.array([[[0.0, 1.0, 0.0], [0.0, 2.0, 1.0]]])
    >>> constraints = build_transition_constraints(["O", "B-PER", "E-PER"])
    >>> decode_viterbi(scores, *constraints, lengths=np.array([2])).tolist()
    [[1, 2]]
    """
    batch_size, step_count, label_count = scores.shape
    path = np.zeros((step_count, batch_size), np.intp)
    if not path.size:
        return path.T
    is_padding = np.arange(step_count)[:, None] >= lengths  # (T, B)

    # With the batch last, NumPy's inner loops are long and contiguous.
    path_scores = np.array(scores.transpose(1, 2, 0), np.result_type(scores, np.float32), order="C")
    np.copyto(path_scores, 0, where=is_padding[:, None])  # (T, K, B)
    # Long sums then stay near 0, where floats are precise.
    path_scores -= path_scores.max(axis=1, keepdims=True)
    path_scores[0] += start[:, None]
    tiled_transitions = np.repeat(
        transitions.astype(path_scores.dtype)[:, :, None], batch_size, axis=2
    )
    candidates = np.empty_like(tiled_transitions)  # (from, to, B)
    for previous, current in zip(path_scores[:-1, :, None], path_scores[1:], strict=True):
        current += np.maximum.reduce(np.add(previous, tiled_transitions, out=candidates))

    # Recomputing back pointers along the best path is K times less work than storing them all.
    incoming = np.vstack([transitions.T, end])  # the end of the sentence is label K
    end_labels = is_padding * label_count
    next_labels = np.full(batch_size, label_count)
    for step in reversed(range(step_count)):
        (incoming.take(next_labels, axis=0) + path_scores[step].T).argmax(axis=1, out=path[step])
        next_labels = np.maximum(path[step], end_labels[step])
    path[is_padding] = 0
    return path.T


def compute_marginals(
    scores: np.ndarray,
    transitions: np.ndarray,
    start: np.ndarray,
    end: np.ndarray,
    lengths: np.ndarray,
) -> np.ndarray:
    """Return each label's marginal probability, (B, T, K) float32, with 0 in the padding."""
    if not scores.size:
        return np.zeros(scores.shape, np.float32)
    steps = np.arange(scores.shape[1])[:, None]
    is_word = steps < lengths  # (T, B)
    emissions = np.zeros((*is_word.shape, scores.shape[2]))  # (T, B, K)
    np.copyto(emissions, scores.swapaxes(0, 1), where=is_word[..., None])

    # The backward pass is a forward pass over the reversed sentence, so one loop runs both.
    reverse_index = (lengths - 1 - steps) % len(steps), np.arange(len(scores))
    two_way_transitions = np.array([transitions, transitions.T], np.float64)  # (2, K, K)
    boundary_scores = np.array([start, end], np.float64)[:, None]  # (2, 1, K)
    with np.errstate(divide="ignore", invalid="ignore"):
        weights, is_precise = _compute_scaled_weights(
            emissions, two_way_transitions, boundary_scores, reverse_index
        )
        if len(imprecise_rows := np.flatnonzero((is_word & ~is_precise).any(axis=0))):
            reverse_index = reverse_index[0][:, imprecise_rows], np.arange(len(imprecise_rows))
            weights[:, imprecise_rows] = _compute_log_space_weights(
                emissions[:, imprecise_rows], two_way_transitions, boundary_scores, reverse_index
            )
        weights /= weights @ np.ones((scores.shape[2], 1))
    weights[~is_word] = 0
    return weights.swapaxes(0, 1).astype(np.float32, order="C")


def _compute_scaled_weights(
    emissions: np.ndarray,
    two_way_transitions: np.ndarray,
    boundary_scores: np.ndarray,
    reverse_index: tuple[np.ndarray, np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    """Return unnormalized marginals (T, B, K) by Rabiner's scaling, and a precision mask (T, B)."""
    emissions = _compute_scaled_exp(emissions, axis=-1)
    two_way_transitions = _compute_scaled_exp(two_way_transitions, axis=None)
    boundary_scores = _compute_scaled_exp(boundary_scores, axis=-1)
    ones = np.ones((emissions.shape[2], 1))  # a matmul sums a short axis faster than `sum` does
    two_way_emissions = np.stack([emissions, emissions[reverse_index]], axis=1)  # (T, 2, B, K)
    messages = np.empty_like(two_way_emissions)
    messages[0] = boundary_scores
    for emission, previous, current in zip(two_way_emissions, messages, messages[1:], strict=False):
        np.matmul(previous * emission, two_way_transitions, out=current)
        current /= current @ ones
    weights = messages[:, 0] * emissions * messages[:, 1][reverse_index]
    return weights, (weights @ ones)[..., 0] > _UNDERFLOW_THRESHOLD


def _compute_log_space_weights(
    emissions: np.ndarray,
    two_way_transitions: np.ndarray,
    boundary_scores: np.ndarray,
    reverse_index: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """The slow fallback of `_compute_scaled_weights`, for emissions that favor forbidden paths."""
    two_way_emissions = np.stack([emissions, emissions[reverse_index]], axis=1)
    messages = np.empty_like(two_way_emissions)
    messages[0] = boundary_scores
    for emission, previous, current in zip(two_way_emissions, messages, messages[1:], strict=False):
        np.logaddexp.reduce(
            (previous + emission)[..., None] + two_way_transitions[:, None], axis=2, out=current
        )
    return _compute_scaled_exp(messages[:, 0] + emissions + messages[:, 1][reverse_index], axis=-1)


def _compute_scaled_exp(scores: np.ndarray, axis: int | None) -> np.ndarray:
    """Return `exp(scores)`, scaled so that the largest value along `axis` is 1."""
    return np.exp(scores - scores.max(axis=axis, keepdims=True))
