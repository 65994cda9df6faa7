import numpy as np
import pytest
from scipy import stats

from benchmarks.significance import simulate_rejections
from zoo.scoring import significance
from zoo.scoring.significance import (
    SIGNIFICANCE_LEVEL,
    RunStatistics,
    apply_holm_correction,
    compare_runs,
)

SENTENCE_COUNT, WORD_COUNT, EXPERIMENT_COUNT = 150, 20, 300
MAX_ERROR_RATE = SIGNIFICANCE_LEVEL + 2 * (0.05 * 0.95 / EXPERIMENT_COUNT) ** 0.5


def create_runs(correct, word_count=WORD_COUNT):
    gold = np.full_like(correct, word_count)
    return RunStatistics.from_counts(np.stack([correct, gold, gold], axis=1))


def create_runs_from_scores(scores):
    """Return runs with no variance over sentences, which is the worst case for the seed tests."""
    return RunStatistics(np.array(scores, float), np.zeros(SENTENCE_COUNT), 0.0)


def compare_pair(variant, baseline):
    [difference] = compare_runs([variant], baseline)
    return difference


def simulate_pair(generator, seed_counts, seed_stddev, sentence_stddev, gain=0.0):
    """Two models with the same sentence difficulties, and independent seed and sentence effects."""
    difficulty = generator.normal(0, 0.05, SENTENCE_COUNT)
    for seed_count, mean in zip(seed_counts, (0.7 + gain, 0.7), strict=True):
        probability = mean + difficulty + generator.normal(0, sentence_stddev, SENTENCE_COUNT)
        probability = probability + generator.normal(0, seed_stddev, (seed_count, 1))
        yield create_runs(generator.binomial(WORD_COUNT, np.clip(probability, 0, 1)))


def compute_pair_rejection_rate(*arguments, **keywords):
    generator = np.random.default_rng(0)
    pairs = (simulate_pair(generator, *arguments, **keywords) for _ in range(EXPERIMENT_COUNT))
    return np.mean([compare_pair(*pair).p < SIGNIFICANCE_LEVEL for pair in pairs])


@pytest.mark.parametrize("seed_counts", [(2, 2), (5, 5), (1, 3)])
@pytest.mark.parametrize(
    "seed_stddev, sentence_stddev", [(0, 0), (0.03, 0), (0, 0.1), (0.015, 0.1)]
)
def test_type_i_error_of_one_comparison(seed_counts, seed_stddev, sentence_stddev):
    assert compute_pair_rejection_rate(seed_counts, seed_stddev, sentence_stddev) <= MAX_ERROR_RATE


@pytest.mark.parametrize(
    "seed_count, noisy_index, ratio",
    [(2, 1, 1), (2, 1, 4), (2, 1, 20), (2, 0, 10), (3, 1, 4), (3, 0, 4)],
)
def test_family_wise_error_with_one_noisy_variant(seed_count, noisy_index, ratio):
    stddevs = np.ones(6)
    stddevs[noisy_index] = ratio
    assert (
        simulate_rejections(EXPERIMENT_COUNT, seed_count, stddevs).any(axis=1).mean()
        <= MAX_ERROR_RATE
    )


@pytest.mark.parametrize("seed_count, effect, min_power", [(2, 20, 0.85), (3, 6, 0.9), (5, 3, 0.8)])
def test_power_in_a_table(seed_count, effect, min_power):
    rejections = simulate_rejections(
        EXPERIMENT_COUNT, seed_count, np.ones(6), [0, effect, 0, 0, 0, 0]
    )
    assert rejections[:, 0].mean() > min_power


def test_power_with_sentence_variance():
    assert compute_pair_rejection_rate((3, 3), 0.005, 0.05, gain=0.05) > 0.9


def test_pooling_rejects_a_chance_agreement_of_seeds():
    baseline, variant = create_runs_from_scores([90, 90.01]), create_runs_from_scores([89.7, 89.71])
    others = [create_runs_from_scores([89.8, 90.2])] * 4
    assert compare_pair(variant, baseline).p < SIGNIFICANCE_LEVEL
    assert compare_runs([variant, *others], baseline)[0].p > 0.5


def test_equal_seed_variances_give_students_test():
    first = np.array([900, 915, 890, 921, 905, 911])
    second = first[::-1] - 20
    difference = compare_pair(
        *(create_runs(scores[:, None].repeat(9, 1), 1000) for scores in (first, second))
    )
    expected = stats.ttest_ind(first / 10, second / 10)
    assert difference.p == pytest.approx(expected.pvalue, rel=0.01)
    interval = tuple(expected.confidence_interval())
    assert (difference.low, difference.high) == pytest.approx(interval, rel=0.001)


def test_one_noisy_variant_gives_the_one_sample_test():
    scores = [80, 84, 79]
    quiet = create_runs_from_scores([90] * 3)
    difference, *_ = compare_runs([create_runs_from_scores(scores), *[quiet] * 3], quiet)
    low, high = stats.ttest_1samp(scores, 90).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx((low - 90, high - 90), rel=0.01)


def test_single_seeds_give_the_paired_test():
    first, second = np.random.default_rng(1).binomial(WORD_COUNT, [[[0.8]], [[0.77]]], (2, 1, 80))
    difference = compare_pair(create_runs(first), create_runs(second))
    expected = stats.ttest_rel(100 * first[0] / WORD_COUNT, 100 * second[0] / WORD_COUNT)
    assert difference.p == pytest.approx(expected.pvalue, rel=0.01)
    interval = tuple(expected.confidence_interval())
    assert (difference.low, difference.high) == pytest.approx(interval, rel=0.001)


def test_f1_interval_matches_bootstrap():
    generator = np.random.default_rng(2)
    gold = generator.poisson(1.5, 1000)
    counts = []
    for recall in 0.8, 0.75:
        correct = generator.binomial(gold, recall)
        counts.append([correct, correct + generator.poisson(0.2, 1000), gold])
    counts = np.array(counts)
    totals = counts @ generator.multinomial(1000, np.full(1000, 1e-3), 2000).T
    f1 = 200 * totals[:, 0] / (totals[:, 1] + totals[:, 2])
    difference = compare_pair(*map(RunStatistics.from_counts, (counts[:1], counts[1:])))
    expected = np.quantile(f1[0] - f1[1], [0.025, 0.975])
    assert (difference.low, difference.high) == pytest.approx(tuple(expected), abs=0.15)


def test_seeds_needed_is_the_first_significant_seed_count():
    def compare_with_seeds(seed_count):
        offsets = stats.zscore(np.arange(seed_count), ddof=1)
        return compare_pair(*(create_runs_from_scores(mean + offsets) for mean in (91, 90)))

    seeds_needed = compare_with_seeds(2).seeds_needed
    assert compare_with_seeds(seeds_needed).p < 0.05 < compare_with_seeds(seeds_needed - 1).p
    assert compare_with_seeds(seeds_needed).seeds_needed is None


def test_no_seed_count_resolves_a_difference_within_the_sentence_variance():
    influence = np.random.default_rng(0).normal(0, 0.1, SENTENCE_COUNT)
    variant = RunStatistics(np.array([91, 91.1]), influence, 0.0)
    difference = compare_pair(variant, create_runs_from_scores([90, 90.1]))
    assert difference.p > SIGNIFICANCE_LEVEL and difference.seeds_needed is None


@pytest.mark.parametrize("seed_count", [1, 3])
def test_identical_runs_do_not_differ(seed_count):
    runs = create_runs(np.tile([10, 20, 15], (seed_count, 1)))
    difference = compare_pair(runs, runs)
    assert (difference.low, difference.high, difference.p) == pytest.approx((0, 0, 1))


def test_holm_correction():
    corrected = apply_holm_correction([0.01, 0.04, 0.03, 0.005])
    assert corrected == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert apply_holm_correction([0.6, 0.7]) == [1, 1]
    assert apply_holm_correction([]) == []


@pytest.mark.parametrize("degrees_of_freedom", [1, 2, 3, 5, 30, 2000, 10**6])
def test_t_quantiles_match_scipy(degrees_of_freedom):
    expected = stats.t.isf(np.exp(significance._LOG_LEVELS) / 2, degrees_of_freedom) ** 2
    actual = significance._compute_squared_quantiles(degrees_of_freedom)
    np.testing.assert_allclose(actual, expected, rtol=2e-5, atol=1e-12)
