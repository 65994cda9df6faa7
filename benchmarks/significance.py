"""Type I error and power of the significance test, by seeded simulation.

Scores are normally distributed over seeds and do not vary over sentences. That is the worst case
for the type I error, since sentence variance only widens the intervals.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.measurements import Row
from zoo.scoring.significance import SIGNIFICANCE_LEVEL, RunStatistics, compare_runs

VARIANT_COUNT = 6
_SENTENCE_COUNT = 100
# The index of the noisy variant, 0 being the baseline, and its standard deviation.
_NULL_SCENARIOS = {
    "equal variances": (0, 1),
    "one variant 5 times as noisy": (1, 5),
    "one variant 20 times as noisy": (1, 20),
    "the baseline 5 times as noisy": (0, 5),
    "the baseline 20 times as noisy": (0, 20),
}


def simulate_rejections(
    table_count: int, seed_count: int, stddevs: ArrayLike, means: ArrayLike = 0
) -> np.ndarray:
    """Return `(tables, variants)` rejections. Index 0 of `stddevs` and `means` is the baseline."""
    size = table_count, seed_count, VARIANT_COUNT
    rejections = []
    for table in np.random.default_rng(0).normal(means, stddevs, size):
        baseline, *variants = (
            RunStatistics(each, np.zeros(_SENTENCE_COUNT), 0) for each in table.T
        )
        rejections.append(
            [each.p < SIGNIFICANCE_LEVEL for each in compare_runs(variants, baseline)]
        )
    return np.array(rejections)


def benchmark_significance() -> Iterator[Row]:
    for seed_count in 2, 3:
        for name, (noisy_index, stddev) in _NULL_SCENARIOS.items():
            stddevs = np.ones(VARIANT_COUNT)
            stddevs[noisy_index] = stddev
            rate = simulate_rejections(3000, seed_count, stddevs).any(axis=1).mean()
            yield Row(f"Family-wise type I error, {seed_count} seeds, {name}", "%", 100 * rate)
    for seed_count, effects in {2: (6, 10, 20), 3: (3, 6), 5: (3,)}.items():
        for effect in effects:
            means = effect * np.eye(VARIANT_COUNT)[1]
            rate = simulate_rejections(1000, seed_count, 1, means)[:, 0].mean()
            description = f"Power, {seed_count} seeds, a difference of {effect} standard deviations"
            yield Row(description, "%", 100 * rate)
