"""Loading reports and grouping them into variants: runs that differ only in their seed."""

import os
import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from statistics import fmean, mode
from typing import Any, NamedTuple

from zoo.errors import ZooError
from zoo.reports.compact import LABEL_TABLES
from zoo.reports.report import TRAIN_SIZE_SEPARATOR, Report, get_device
from zoo.reports.run_spec import RunSpec
from zoo.scoring.metrics import Scores

_REQUIRED_KEYS = (
    *("type", "options", "seed", "data", "vectors", "corpus", "parameters", "curves"),
    *("best_epoch", "training_seconds", "words_per_second", "scores"),
)
_MODEL_REPORT_NAME = "report.json"
_MAX_SETTINGS_IN_NAME = 3


class LoadedReport(NamedTuple):
    """A report, with what its location determines."""

    report: Report
    spec: RunSpec
    # The name of the recipe's or the model's directory, without a `-seedN` suffix.
    source_name: str = ""
    is_baseline: bool = False
    input_paths: tuple[Path, ...] = ()


@dataclass(eq=False)
class Variant:
    """The runs of one configuration, in seed order. `spec` is that of the first."""

    name: str
    reports: list[Report]
    spec: RunSpec
    recipe_name: str = ""
    is_baseline: bool = False  # According to its recipe.

    @property
    def label(self) -> str:
        """The label in its recipe. `name` is longer where several variants share a label."""
        return self.reports[0].get("label", self.name)

    @property
    def vectors_name(self) -> str:
        return self.spec.vectors.display_name if self.spec.vectors else "none"

    @property
    def vectors_checksum(self) -> str:
        return self.spec.vectors.checksum if self.spec.vectors else ""

    @property
    def source_data(self) -> dict[str, str]:
        """The checksums of its splits. A subset for a learning curve has that of the whole set."""
        whole_checksum = self.reports[0].get("subset_of")
        return self.spec.data | ({"train": str(whole_checksum)} if whole_checksum else {})

    @property
    def curve_name(self) -> str:
        """Its name without the training set size, which the points of a learning curve share."""
        return re.sub(rf"{re.escape(TRAIN_SIZE_SEPARATOR)}\d+", "", self.name)

    @property
    def device(self) -> str:
        """The device that trained most of its runs."""
        return mode(map(get_device, self.reports))

    def get_columns(self, split: str) -> list[str]:
        """Return the columns that every run scored on `split`."""
        first, *others = (report["scores"].get(split, {}) for report in self.reports)
        return [column for column in first if all(column in scores for scores in others)]

    def get_results(self, split: str, column: str) -> list[Scores]:
        """Return each run's metrics, or an empty list if `column` was not scored on `split`."""
        if column not in self.get_columns(split):
            return []
        return [report["scores"][split][column] for report in self.reports]

    def get_scores(self, split: str, column: str) -> list[float]:
        """Return each run's primary metric."""
        return [result["score"] for result in self.get_results(split, column)]

    def compute_mean(self, key: str) -> float:
        """Return the mean of a measurement over the runs on `device`."""
        device = self.device
        return fmean(report[key] for report in self.reports if get_device(report) == device)

    def select_best_report(self, column: str) -> Report:
        """Return the run with the best dev score, so that its test score is unbiased."""
        scores = self.get_scores("dev", column) or [0.0]
        return self.reports[scores.index(max(scores))]

    def compute_label_scores(self, split: str, column: str) -> dict[str, float]:
        """Return the mean F1 of each gold label in the reports, by descending frequency."""
        tables: list[Scores] = [
            next((result[key] for key in LABEL_TABLES if key in result), {})
            for result in self.get_results(split, column)
        ]
        supports = Counter({label: row["support"] for label, row in tables[0].items()})
        return {
            label: fmean(table[label]["f1"] for table in tables)
            for label, support in supports.most_common()
            if support and all(label in table for table in tables)
        }

    def compute_confusion(self, split: str, column: str) -> dict[str, dict[str, int]]:
        """Return the runs' mean `[gold][predicted]` counts, rounded to integers."""
        totals: dict[str, Counter[str]] = defaultdict(Counter)
        for result in self.get_results(split, column):
            for gold, row in result.get("confusion", {}).items():
                totals[gold].update(row)
        return {
            gold: {predicted: round(total / len(self.reports)) for predicted, total in row.items()}
            for gold, row in totals.items()
        }


def load_reports(sources: Iterable[Any]) -> Iterator[LoadedReport]:
    """Yield the reports of directories, report files, `Report`s, `Run`s, or lists of these."""
    for source in sources:
        if isinstance(source, str | os.PathLike):
            if not (reports := list(_search_path(Path(source).expanduser().resolve()))):
                raise ZooError(f"There are no reports at {source}")
            yield from reports
        elif isinstance(report := getattr(source, "report", source), dict):
            yield LoadedReport(Report(report), _read_spec(report, "A dictionary in sources"))
        elif isinstance(source, Iterable):
            yield from load_reports(source)
        else:
            raise ZooError(f"Expected a directory, a Report or a Run. Received: {source!r:.60}")


def group_variants(runs: Iterable[LoadedReport]) -> list[Variant]:
    """Group runs by recipe label and `RunSpec`.

    A duplicate report is dropped. A different report with the same seed starts another variant,
    since the significance test requires independent seeds.
    """
    groups: dict[Hashable, dict[int, LoadedReport]] = defaultdict(dict)
    for run in runs:
        origin = (run.source_name, run.report["label"]) if "label" in run.report else None
        key = origin, run.spec.variant_key
        for repetition in count():
            if groups[key, repetition].setdefault(run.spec.seed, run).report == run.report:
                break
    return [_create_variant([group[seed] for seed in sorted(group)]) for group in groups.values()]


def disambiguate_names(variants: Sequence[Variant]) -> None:
    """Extend each name that several variants share with what distinguishes them."""
    for extend_name in _add_recipe_name, _add_settings, _add_index:
        variants_by_name = defaultdict(list)
        for variant in variants:
            variants_by_name[variant.name].append(variant)
        for duplicates in variants_by_name.values():
            for variant in duplicates if len(duplicates) > 1 else ():
                variant.name = extend_name(variant, duplicates)


def _search_path(path: Path) -> Iterator[LoadedReport]:
    if path.is_file():
        yield from _read_reports(path.parent, [path])
    elif (path / _MODEL_REPORT_NAME).is_file():
        yield from _read_reports(path, [path / _MODEL_REPORT_NAME])
    elif path.is_dir():
        # Hidden entries include the staging directories of unfinished atomic writes.
        entries = sorted(path.glob("[!.]*"))
        yield from _read_reports(path, [entry for entry in entries if entry.suffix == ".json"])
        for entry in entries:
            if entry.is_dir():
                yield from _search_path(entry)


def _read_reports(directory: Path, paths: list[Path]) -> Iterator[LoadedReport]:
    baseline = None
    if (recipe_path := directory.parent / f"{directory.name}.toml").is_file():
        try:
            baseline = tomllib.loads(recipe_path.read_text("utf-8-sig")).get("baseline")
        except (OSError, ValueError) as error:
            raise ZooError(f"Cannot read the baseline from {recipe_path}: {error}") from None
    for path in paths:
        report = Report.load(path)
        name = directory.name if "label" in report or path.name == _MODEL_REPORT_NAME else path.stem
        yield LoadedReport(
            report,
            _read_spec(report, str(path)),
            source_name=re.sub(r"-seed\d+$", "", name),
            is_baseline=baseline is not None and report.get("label") == baseline,
            input_paths=(path, recipe_path),
        )


def _read_spec(report: dict[str, Any], location: str) -> RunSpec:
    if missing_keys := [key for key in _REQUIRED_KEYS if key not in report]:
        raise ZooError(f"{location} is not a zoo report: it lacks {', '.join(missing_keys)}")
    try:
        return RunSpec.from_dict(report)
    except ZooError as error:
        raise ZooError(f"{location}: {error}") from None


def _create_variant(runs: list[LoadedReport]) -> Variant:
    first, reports = runs[0], [run.report for run in runs]
    if "label" in first.report:
        label = first.report["label"]
        return Variant(label, reports, first.spec, first.source_name, first.is_baseline)
    has_name = first.source_name and all(run.source_name == first.source_name for run in runs)
    return Variant(first.source_name if has_name else first.spec.type, reports, first.spec)


def _add_recipe_name(variant: Variant, duplicates: list[Variant]) -> str:
    name = variant.recipe_name
    is_distinctive = name and any(other.recipe_name != name for other in duplicates)
    return f"{name}/{variant.name}" if is_distinctive else variant.name


def _add_settings(variant: Variant, duplicates: list[Variant]) -> str:
    own_settings, *all_settings = (
        {"type": each.spec.type, **each.spec.options, "vectors": each.vectors_name}
        for each in (variant, *duplicates)
    )
    suffixes = [
        f"{key}={str(value).lower()}"
        for key, value in own_settings.items()
        if any(settings.get(key) != value for settings in all_settings)
    ]
    return "+".join([variant.name, *suffixes[:_MAX_SETTINGS_IN_NAME]])


def _add_index(variant: Variant, duplicates: list[Variant]) -> str:
    return f"{variant.name}#{duplicates.index(variant) + 1}"
