"""Significance of score differences, over both random seeds and test sentences.

A variant with two seeds estimates its variance with one degree of freedom, so the variants of a
table pool their seed variance. Pooling alone inflates the type I error of a variant that is
noisier than the rest. A difference must therefore pass two tests:

- the pooled test, corrected by Holm's method for the other comparisons of the table;
- the unpooled test, on each side's own variance and degrees of freedom.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

SIGNIFICANCE_LEVEL = 0.05
MAX_PROJECTED_SEEDS = 100

# P-values are interpolated between the intervals at these levels, from 1 to about 1e-9.
_SIGNIFICANCE_INDEX = 29
_LOG_LEVELS = np.arange(200) * math.log(SIGNIFICANCE_LEVEL) / _SIGNIFICANCE_INDEX
# A noisy baseline is part of every comparison. Two constants, calibrated by simulation, keep the
# family-wise error rate within the level: the most that pooling multiplies a variant's degrees of
# freedom by, and the factor on the baseline's own variance in the unpooled test.
_MAX_POOLING_FACTOR = 4
_BASELINE_VARIANCE_FACTOR = 1.44


@dataclass(frozen=True)
class Difference:
    """A difference from the baseline in points, with a 95% interval and a two-sided p-value.

    `p` is corrected for multiple comparisons and the interval is not.
    """

    estimate: float
    low: float
    high: float
    p: float
    _pair: "_Pair" = field(repr=False, compare=False)

    @property
    def seeds_needed(self) -> int | None:
        """The seeds per variant at which a difference of this size would be significant.

        It is `None` if the difference already is, or if `MAX_PROJECTED_SEEDS` are too few.
        """
        return self._pair.project_seed_count() if self.p >= SIGNIFICANCE_LEVEL else None


@dataclass(frozen=True)
class RunStatistics:
    """Sufficient statistics of one variant's runs on one test set."""

    scores: np.ndarray  # (runs,)
    # (sentences,): each sentence's first-order contribution to the error of the mean score.
    influence_values: np.ndarray
    # The part of one score's variance that is due to the interaction of seed and sentence.
    interaction_variance: float

    @classmethod
    def from_counts(cls, counts: np.ndarray) -> "RunStatistics":
        """Reduce `counts` of shape `(runs, 3, sentences)`: correct, predicted and gold."""
        correct, sizes = 200.0 * counts[:, 0], counts[:, 1] + counts[:, 2]
        total_size = np.maximum(sizes.sum(axis=1, keepdims=True), 1)
        scores = correct.sum(axis=1, keepdims=True) / total_size
        influence = (correct - scores * sizes) / total_size  # The delta method for a ratio of sums.
        interaction_variance = influence.var(axis=0, ddof=1).sum() if len(counts) > 1 else 0.0
        return cls(scores[:, 0], influence.mean(axis=0), float(interaction_variance))

    @property
    def seed_count(self) -> int:
        return len(self.scores)

    @property
    def seed_variance(self) -> float:
        """The sample variance of the scores, or 0 for a single run."""
        return float(self.scores.var(ddof=1)) if self.seed_count > 1 else 0.0


def compare_runs(variants: Sequence[RunStatistics], baseline: RunStatistics) -> list[Difference]:
    """Test the mean score of each variant of one table against the baseline's.

    Args:
        variants: The other variants, scored on the same two or more sentences as `baseline`.
        baseline: The reference variant.

    Returns:
        One `Difference` for each of `variants`.

    >>> def create_runs(*correct_counts):  # For each seed, 50 sentences of 100 words.
    ...     counts = [[[count] * 50, [100] * 50, [100] * 50] for count in correct_counts]
    ...     return RunStatistics.from_counts(np.array(counts))
    >>> [difference] = compare_runs([create_runs(90, 91, 92)], create_runs(80, 81, 82))
    >>> round(difference.estimate), difference.p < SIGNIFICANCE_LEVEL
    (10, True)
    """
    table = [baseline, *variants]
    pooled_variance = sum(runs.seed_variance * (runs.seed_count - 1) for runs in table)
    pooled_freedom = sum(runs.seed_count - 1 for runs in table)
    pooled_variance /= max(pooled_freedom, 1)

    pairs = [_Pair(variant, baseline, pooled_variance, len(variants)) for variant in variants]
    tests = [pair.run_tests(pair.seed_counts, pooled_freedom) for pair in pairs]
    pooled_p_values = apply_holm_correction([test.pooled_p for test in tests])
    differences = []
    for pair, test, pooled_p in zip(pairs, tests, pooled_p_values, strict=True):
        p = max(pooled_p, test.unpooled_p)
        interval = pair.estimate - test.margin, pair.estimate + test.margin
        differences.append(Difference(pair.estimate, *interval, p, pair))
    return differences


def apply_holm_correction(p_values: Sequence[float]) -> list[float]:
    """Correct `p_values` for multiple comparisons by Holm's step-down method.

    >>> apply_holm_correction([0.01, 0.04])
    [0.02, 0.04]
    """
    order = np.argsort(p_values)
    corrected = np.empty(len(order))
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected.tolist()


class _TestResult(NamedTuple):
    pooled_p: float  # Uncorrected.
    unpooled_p: float
    margin: float  # The half-width of the wider 95% interval.


class _Pair:
    """The variance components of one variant's difference from the baseline."""

    def __init__(
        self,
        variant: RunStatistics,
        baseline: RunStatistics,
        pooled_variance: float,
        comparison_count: int,
    ) -> None:
        self._comparison_count = comparison_count
        self.estimate = float(variant.scores.mean() - baseline.scores.mean())
        self.seed_counts = [variant.seed_count, baseline.seed_count]
        baseline_factor = _BASELINE_VARIANCE_FACTOR if comparison_count > 1 else 1
        self._own_variances = [variant.seed_variance, baseline_factor * baseline.seed_variance]

        # A side with a single run takes the variance estimates of the other side.
        sides = [
            variant if variant.seed_count > 1 else baseline,
            baseline if baseline.seed_count > 1 else variant,
        ]
        self._pooled_variances = [max(side.seed_variance, pooled_variance) for side in sides]

        # The interaction appears in both the seed and the sentence variance, and must count once.
        interaction = np.divide([side.interaction_variance for side in sides], self.seed_counts)
        influence = variant.influence_values - baseline.influence_values
        self._sentence_freedom = len(influence) - 1
        variance = max(np.square(influence).sum() - interaction.sum(), 0)
        self._sentence_variance = variance * len(influence) / self._sentence_freedom

    def run_tests(self, seed_counts: Sequence[int], pooled_freedom: int) -> _TestResult:
        """Run both tests as if the variant and the baseline had `seed_counts` runs."""
        own_freedoms = [count - 1 for count in seed_counts]
        freedom_limit = _MAX_POOLING_FACTOR * min(filter(None, own_freedoms), default=0)
        pooled_p, pooled_margin = self._run_t_test(
            np.divide(self._pooled_variances, seed_counts).sum(), min(pooled_freedom, freedom_limit)
        )
        own_variances = np.divide(self._own_variances, seed_counts)
        (variant_p, variant_margin), (baseline_p, baseline_margin) = map(
            self._run_t_test, own_variances, own_freedoms
        )
        margin = max(pooled_margin, variant_margin, baseline_margin)
        return _TestResult(pooled_p, max(variant_p, baseline_p), margin)

    def project_seed_count(self) -> int | None:
        """Return the fewest seeds per variant at which the present estimates pass both tests."""

        def is_significant(seed_count: int) -> bool:
            pooled_freedom = (self._comparison_count + 1) * (seed_count - 1)
            test = self.run_tests([seed_count] * 2, pooled_freedom)
            return max(test.pooled_p * self._comparison_count, test.unpooled_p) < SIGNIFICANCE_LEVEL

        candidates = range(min(self.seed_counts) + 1, MAX_PROJECTED_SEEDS + 1)
        index = bisect_left(candidates, True, key=is_significant)
        return candidates[index] if index < len(candidates) else None

    def _run_t_test(self, seed_variance: float, seed_freedom: int) -> tuple[float, float]:
        """Return the p-value, and the half-width of the 95% interval.

        The squared half-widths over seeds and over sentences are added, which is conservative.
        The p-value is the level at which the interval just includes 0.
        """
        squares = _compute_squared_quantiles(self._sentence_freedom) * self._sentence_variance
        if seed_freedom:
            squares += _compute_squared_quantiles(seed_freedom) * seed_variance
        margins = np.sqrt(squares)
        log_p = np.interp(abs(self.estimate), margins, _LOG_LEVELS) if self.estimate else 0
        return math.exp(log_p), float(margins[_SIGNIFICANCE_INDEX])


@lru_cache(maxsize=512)
def _compute_squared_quantiles(degrees_of_freedom: int) -> np.ndarray:
    """Return the squared two-sided critical values of Student's t at `_LOG_LEVELS`."""
    # Without SciPy, which a prediction-only install lacks. With t = sqrt(df) * sinh(u), the
    # density is proportional to cosh(u) ** -df. The trapezoidal rule integrates its tail.
    grid = np.linspace(math.acosh(math.exp(40 / degrees_of_freedom)), 0, 16_384)
    density = np.cosh(grid) ** -float(degrees_of_freedom)
    tails = np.cumsum(density) - density / 2
    quantiles = np.sinh(np.interp(_LOG_LEVELS, np.log(tails / tails[-1]), grid))
    return degrees_of_freedom * quantiles**2
