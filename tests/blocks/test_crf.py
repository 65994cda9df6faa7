from itertools import pairwise, product

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import logsumexp

from zoo.blocks import CRF, CRFLoss

MASK = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 0]], bool)


def create_random_crf(rng):
    crf = CRF(3)
    crf.set_weights([rng.normal(size=weights.shape) * 2 for weights in crf.weights])
    return crf


def enumerate_paths(crf, emissions):
    """Every tag sequence, and its log probability."""
    transitions, start, end = crf.get_weights()
    paths = list(product(range(3), repeat=len(emissions)))
    totals = [
        start[path[0]]
        + end[path[-1]]
        + emissions[range(len(path)), path].sum()
        + sum(transitions[pair] for pair in pairwise(path))
        for path in paths
    ]
    return np.array(paths), totals - logsumexp(totals)


def compute_log_likelihood(crf, emissions, tags):
    paths, log_probabilities = enumerate_paths(crf, emissions)
    return logsumexp(log_probabilities[((paths == tags) | (tags < 0)).all(1)])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("lowest_tag", [0, -1])
def test_likelihood_marginals_and_viterbi_equal_brute_force(seed, lowest_tag):
    rng = np.random.default_rng(seed)
    crf = create_random_crf(rng)
    scores, tags = rng.normal(size=(4, 4, 3)) * 3, rng.integers(lowest_tag, 3, size=(4, 4))
    likelihoods = np.array(crf.log_likelihood(scores, tags, MASK))
    marginals, best = np.array(crf.marginals(scores, MASK)), np.array(crf.viterbi(scores, MASK))

    for row, mask in enumerate(MASK):
        expected = compute_log_likelihood(crf, scores[row, mask], tags[row, mask])
        assert likelihoods[row] == pytest.approx(expected, abs=1e-4)
        paths, log_probabilities = enumerate_paths(crf, scores[row, mask])
        assert best[row, mask].tolist() == paths[log_probabilities.argmax()].tolist()
        expected = np.einsum("p,pwt->wt", np.exp(log_probabilities), np.eye(3)[paths])
        np.testing.assert_allclose(marginals[row, mask], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("is_masked", "has_context", "chain"),
    [(False, False, slice(1, 5)), (True, True, slice(1, 5)), (True, False, slice(0, 6))],
)
def test_loss_marginalizes_over_missing_labels(is_masked, has_context, chain):
    rng = np.random.default_rng(0)
    crf = create_random_crf(rng)
    tags = np.array([[-1, 2, -1, -1, 0, -1, -1], [-1] * 7])
    emissions = rng.normal(size=(2, 7, 3)).astype("float32")
    emissions[:, -1] = 0
    scores = keras.layers.Masking()(emissions) if is_masked else emissions
    expected = -compute_log_likelihood(crf, emissions[0, chain], tags[0, chain]) / 2
    loss = CRFLoss(crf, has_context=has_context)(tags, scores)
    assert float(loss) == pytest.approx(expected, abs=1e-4)


def test_masked_word_splits_a_row_into_independent_chains():
    rng = np.random.default_rng(0)
    crf = create_random_crf(rng)
    emissions, tags = rng.normal(size=(5, 3)), np.array([0, 2, 1, 1, 0])
    chains = slice(0, 2), slice(3, 5)
    expected = sum(compute_log_likelihood(crf, emissions[each], tags[each]) for each in chains)
    [actual] = crf.log_likelihood(emissions[None], tags[None], np.array([[1, 1, 0, 1, 1]]))
    assert float(actual) == pytest.approx(expected, abs=1e-4)


def test_traced_gradient_with_missing_labels_equals_finite_difference():
    rng = np.random.default_rng(0)
    crf = create_random_crf(rng)
    tags, emissions = np.array([1, -1, 0]), rng.normal(size=(3, 3))

    @tf.function(input_signature=[tf.TensorSpec((None, None), "int32")])
    def compute_gradient(tags):
        with tf.GradientTape() as tape:
            likelihood = crf.log_likelihood(emissions[None], tags)
        return tape.gradient(likelihood, crf.transitions)

    gradient, direction = np.array(compute_gradient(tags[None])), rng.normal(size=(3, 3))
    likelihoods = []
    for step in (0.01, -0.02):
        crf.transitions.assign_add(step * direction)
        likelihoods.append(compute_log_likelihood(crf, emissions, tags))
    expected = (likelihoods[0] - likelihoods[1]) / 0.02
    assert (gradient * direction).sum() == pytest.approx(expected, abs=1e-3)


def test_sequential_model_trains_and_reloads(tmp_path):
    keras.utils.set_random_seed(0)
    # Every word is the same, so only the transitions can learn that tags alternate.
    words = np.array([[1, 1, 1, 1, 1], [1, 1, 1, 0, 0]] * 8)
    tags = np.array([[0, 1, 0, 1, 0], [0, 1, 0, 0, 0]] * 8)
    crf = CRF(2)
    model = keras.Sequential([keras.layers.Embedding(2, 4, mask_zero=True), crf])
    model.compile(keras.optimizers.Adam(0.2), CRFLoss(crf), run_eagerly=True)
    model.fit(words, tags, epochs=20, verbose=0)
    assert (
        np.array(crf.viterbi(model.predict(words, verbose=0), words > 0)).tolist() == tags.tolist()
    )

    loss = model.evaluate(words, tags, verbose=0)
    assert model.evaluate(words, np.where(words, tags, 1), verbose=0) == pytest.approx(loss)
    model.save(tmp_path / "crf.keras")
    reloaded = keras.models.load_model(tmp_path / "crf.keras")
    assert reloaded.evaluate(words, tags, verbose=0) == pytest.approx(loss)
    reloaded.fit(words, tags, verbose=0)
    assert (np.array(reloaded.layers[-1].transitions) != np.array(crf.transitions)).any()
    uncompiled = keras.models.load_model(tmp_path / "crf.keras", compile=False)
    np.testing.assert_array_equal(uncompiled.layers[-1].transitions, crf.transitions)
