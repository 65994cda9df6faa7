"""Rankings: variants with the same data, each tested against a baseline."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from zoo.analysis.variants import LoadedReport, Variant, disambiguate_names, group_variants
from zoo.errors import ZooError, make_unknown_name_error
from zoo.reports.compact import get_primary_column, get_sentence_counts
from zoo.scoring.significance import SIGNIFICANCE_LEVEL, Difference, RunStatistics, compare_runs

SPLITS = ("dev", "test")


class Row(NamedTuple):
    """One variant's metrics. `p` is corrected for multiple comparisons; `low` and `high` are not.

    `seeds_needed` estimates the seeds per variant that would resolve an `unclear` verdict. It is
    `None` for other verdicts, and where the difference is too small for the test set.
    `training_seconds` and `words_per_second` are means over the runs that `device` trained.
    """

    variant: str
    seeds: int
    vectors: str
    dev: float | None
    dev_deviation: float | None
    test: float | None
    test_deviation: float | None
    difference: float | None
    low: float | None
    high: float | None
    p: float | None
    verdict: str
    parameters: int
    training_seconds: float
    words_per_second: float
    seeds_needed: int | None
    device: str


@dataclass
class Ranking:
    """One table of a comparison. `variants` are sorted by mean score on `split`, descending."""

    variants: list[Variant]
    baseline: Variant
    split: str
    column: str

    @property
    def corpus(self) -> str:
        return self.baseline.reports[0]["corpus"]

    @property
    def metric(self) -> str:
        return self.baseline.get_results(self.split, self.column)[0]["metric"]

    @property
    def has_mixed_vectors(self) -> bool:
        return len({variant.spec.vectors_key for variant in self.variants}) > 1

    @property
    def devices(self) -> list[str]:
        return sorted({variant.device for variant in self.variants})

    @cached_property
    def rows(self) -> list[Row]:
        differences = self._compute_differences()
        return [self._create_row(variant, differences.get(variant)) for variant in self.variants]

    def get_variant(self, name: str) -> Variant:
        """Return the variant with this name or recipe label."""
        if not (variant := _find_variant(self.variants, name)):
            raise make_unknown_name_error("variant", name, (each.name for each in self.variants))
        return variant

    def _compute_differences(self) -> dict[Variant, Difference]:
        if len(self.variants) == 1:
            return {}
        statistics = {
            variant: runs for variant in self.variants if (runs := self._read_statistics(variant))
        }
        if not (baseline := statistics.pop(self.baseline, None)):
            return {}
        # A scorer that masks differently, as an older release's may, leaves no pairing.
        paired = {
            variant: runs
            for variant, runs in statistics.items()
            if len(runs.influence_values) == len(baseline.influence_values)
        }
        return dict(zip(paired, compare_runs(list(paired.values()), baseline), strict=True))

    def _read_statistics(self, variant: Variant) -> RunStatistics | None:
        """Return `None` unless every report has counts for two or more sentences."""
        try:
            counts = list(map(get_sentence_counts, variant.get_results(self.split, self.column)))
            if any(each is None or each.shape[1] < 2 for each in counts):
                return None
            return RunStatistics.from_counts(np.array(counts))
        except (ValueError, zlib.error) as error:
            raise ZooError(f"A report of {variant.name} has damaged counts ({error})") from None

    def _create_row(self, variant: Variant, difference: Difference | None) -> Row:
        scores = {split: variant.get_scores(split, self.column) for split in SPLITS}
        means = {split: fmean(values) for split, values in scores.items() if values}
        deviations = {split: stdev(values) for split, values in scores.items() if len(values) > 1}
        baseline_mean = fmean(self.baseline.get_scores(self.split, self.column))
        verdict = self._get_verdict(variant, difference)
        return Row(
            variant=variant.name,
            seeds=len(variant.reports),
            vectors=self._get_vectors_name(variant),
            dev=means.get("dev"),
            dev_deviation=deviations.get("dev"),
            test=means.get("test"),
            test_deviation=deviations.get("test"),
            difference=None if variant is self.baseline else means[self.split] - baseline_mean,
            low=difference.low if difference else None,
            high=difference.high if difference else None,
            p=difference.p if difference else None,
            verdict=verdict,
            parameters=round(variant.compute_mean("parameters")),
            training_seconds=variant.compute_mean("training_seconds"),
            words_per_second=variant.compute_mean("words_per_second"),
            seeds_needed=difference.seeds_needed if difference and verdict == "unclear" else None,
            device=variant.device,
        )

    def _get_verdict(self, variant: Variant, difference: Difference | None) -> str:
        if variant is self.baseline:
            return "baseline"
        if difference is None:
            return "untested"
        if len(variant.reports) == len(self.baseline.reports) == 1:
            return "one seed"
        if difference.p >= SIGNIFICANCE_LEVEL:
            return "unclear"
        return "better" if difference.estimate > 0 else "worse"

    def _get_vectors_name(self, variant: Variant) -> str:
        name, checksum = variant.vectors_name, variant.vectors_checksum
        is_ambiguous = any(
            other.vectors_name == name and other.vectors_checksum != checksum
            for other in self.variants
        )
        return f"{name} ({checksum[:8]})" if is_ambiguous else name


def rank_variants(
    runs: Iterable[LoadedReport],
    baseline: str | None = None,
    split: str = "test",
    column: str | None = None,
) -> list[Ranking]:
    """Return one ranking for each combination of compared column and data checksums."""
    if split not in SPLITS:
        raise make_unknown_name_error("split", split, SPLITS)
    tables: dict[tuple, list[Variant]] = defaultdict(list)
    for variant in group_variants(runs):
        if not (columns := variant.get_columns(split)):
            raise ZooError(f'{variant.name} has no {split} scores. Compare with split="dev"')
        if column is not None and column not in columns:
            raise ZooError(f"{variant.name} has no {column} scores. It has: {', '.join(columns)}")
        key = column or get_primary_column(columns), *sorted(variant.source_data.items())
        tables[key].append(variant)
    if not tables:
        raise ZooError("Nothing to compare. Pass report directories, model directories or runs")

    for variants in tables.values():
        disambiguate_names(variants)
    all_variants = [variant for variants in tables.values() for variant in variants]
    if baseline is not None and not _find_variant(all_variants, baseline):
        names = dict.fromkeys(variant.name for variant in all_variants)
        raise make_unknown_name_error("baseline", baseline, names)
    return [_create_ranking(variants, baseline, split, key[0]) for key, variants in tables.items()]


def _create_ranking(
    variants: list[Variant], baseline: str | None, split: str, column: str
) -> Ranking:
    default_baseline = next((variant for variant in variants if variant.is_baseline), variants[0])
    ranked = sorted(variants, key=lambda variant: -fmean(variant.get_scores(split, column)))
    return Ranking(ranked, _find_variant(variants, baseline) or default_baseline, split, column)


def _find_variant(variants: Sequence[Variant], name: str | None) -> Variant | None:
    by_name = (variant for variant in variants if variant.name == name)
    by_label = (variant for variant in variants if variant.label == name)
    return next(by_name, None) or next(by_label, None)
