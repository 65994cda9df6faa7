"""Plots of a ranking. Each function returns `None` if the reports have no data for it."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from zoo.analysis.ranking import Ranking
from zoo.analysis.variants import Variant
from zoo.display.confusion import plot_confusion
from zoo.display.curves import plot_curves
from zoo.display.figures import (
    add_legend,
    annotate_cell,
    create_figure,
    draw_heatmap,
    format_label,
    set_literal_text,
    set_title,
)
from zoo.display.scores import format_ranking_title

_MAX_CURVES, _MAX_LABELS = 8, 20
_VERDICT_COLORS = {"better": "tab:blue", "worse": "tab:red"}
_MARKERS = "osD^v"  # One for each cycle of matplotlib's ten colors.


def plot_differences(ranking: Ranking, variants: Sequence[Variant]) -> Figure | None:
    """Plot each difference from the baseline, with its interval."""
    names = {variant.name for variant in variants}
    rows = [row for row in ranking.rows if row.variant in names and row.difference is not None]
    if not rows:
        return None
    figure, axes = create_figure(7, 1.1 + 0.26 * len(rows))
    for index, row in enumerate(rows):
        color = _VERDICT_COLORS.get(row.verdict, "0.5")
        axes.plot(np.array([row.low, row.high], float), [index] * 2, color=color)
        axes.plot(np.array([row.difference]), [index], "o", color=color)
    axes.axvline(0, color="k", linewidth=0.8)
    axes.set_yticks(range(len(rows)), [format_label(row.variant) for row in rows])
    set_literal_text(axes.get_yticklabels())
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Points, with 95% interval. Grey is unclear")
    set_title(axes, f"Difference from {ranking.baseline.name}, {ranking.split} set")
    return figure


def plot_variant_curves(ranking: Ranking, variants: Sequence[Variant]) -> Figure:
    """Plot the first seed's learning curves, for the baseline and the best variants."""
    runs = {}
    for variant in _move_baseline_first(ranking, variants)[:_MAX_CURVES]:
        curves = variant.reports[0]["curves"]
        # `dev` is the mean over a model's heads, which differ between variants.
        runs[variant.name] = curves | {"dev": curves.get(f"dev_{ranking.column}", curves["dev"])}
    return plot_curves(runs)


def plot_speed(ranking: Ranking, variants: Sequence[Variant]) -> Figure:
    """Plot each variant's score against its prediction speed.

    Variants from another device than the first's are omitted, as another machine timed them.
    """
    variants = _move_baseline_first(ranking, variants)
    device, xlabel = variants[0].device, "Words per second, on one CPU thread"
    if any(variant.device != device for variant in variants):
        variants = [variant for variant in variants if variant.device == device]
        xlabel += f". Only the runs trained on a {format_label(device.upper())}"
    figure, axes = create_figure(8, max(3, 0.4 + 0.2 * len(variants)))
    for index, variant in enumerate(variants):
        scores = variant.get_scores(ranking.split, ranking.column)
        speed = variant.compute_mean("words_per_second")
        marker = _MARKERS[index // 10 % len(_MARKERS)]
        [point] = axes.plot(speed, np.mean(scores), marker, markeredgecolor="w", markersize=8)
        axes.vlines(speed, min(scores), max(scores), color=point.get_color(), linewidth=1)
    add_legend(figure, axes, [variant.name for variant in variants])
    axes.set(xlabel=xlabel, xlim=(0, axes.get_xlim()[1] * 1.03))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.3)
    _set_score_title(axes, ranking)
    return figure


def plot_learning_curve(ranking: Ranking, variants: Sequence[Variant]) -> Figure | None:
    """Plot the score against the size of the training set, for a recipe with `train_sizes`."""
    curves: dict[str, list[Variant]] = defaultdict(list)
    for variant in _move_baseline_first(ranking, variants):
        curves[variant.curve_name].append(variant)
    if not (curves := {name: points for name, points in curves.items() if len(points) > 1}):
        return None
    figure, axes = create_figure(7, 3.4)
    all_sizes = set()
    for points in curves.values():
        points.sort(key=_get_training_word_count)
        sizes = list(map(_get_training_word_count, points))
        scores = [point.get_scores(ranking.split, ranking.column) for point in points]
        [line] = axes.plot(sizes, list(map(np.mean, scores)), marker="o", markersize=5)
        axes.vlines(sizes, list(map(min, scores)), list(map(max, scores)), color=line.get_color())
        all_sizes.update(sizes)
    add_legend(figure, axes, curves)
    axes.set(xscale="log", xlabel="Training words, on a logarithmic scale")
    axes.set_xticks(sorted(all_sizes), [f"{size:,}" for size in sorted(all_sizes)])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    _set_score_title(axes, ranking)
    return figure


def plot_label_differences(ranking: Ranking, variants: Sequence[Variant]) -> Figure | None:
    """Plot the differences from the baseline in each label's F1."""
    others = [variant for variant in variants if variant is not ranking.baseline]
    reference, *tables = (
        variant.compute_label_scores(ranking.split, ranking.column)
        for variant in (ranking.baseline, *others)
    )
    labels = [label for label in reference if all(label in each for each in tables)][:_MAX_LABELS]
    if not (others and labels):
        return None
    gains = np.array([[table[label] - reference[label] for label in labels] for table in tables])
    rows, columns = [format_label(each.name) for each in others], list(map(format_label, labels))
    figure, axes = create_figure(
        max(5.5, 0.42 * len(columns)) + 0.08 * max(map(len, rows)),
        0.7 + 0.27 * len(rows) + 0.08 * max(map(len, columns)),
    )
    # A quantile, since the high variance of a rare label's F1 would dominate the color scale.
    limit = max(np.quantile(np.abs(gains), 0.9), 0.1) * 1.5
    draw_heatmap(axes, gains, rows, columns, "RdBu", Normalize(-limit, limit))
    for (row, column), gain in np.ndenumerate(gains):
        annotate_cell(axes, row, column, f"{gain:+z.1f}", "w" if abs(gain) > 0.6 * limit else "k")
    axes.spines[:].set_visible(False)
    set_title(axes, f"F1 difference from {ranking.baseline.name}, by label frequency")
    return figure


def plot_best_confusion(ranking: Ranking, variants: Sequence[Variant]) -> Figure | None:
    """Plot the confusion matrix of the first of `variants`."""
    if not (counts := variants[0].compute_confusion(ranking.split, ranking.column)):
        return None
    return plot_confusion(counts, f"{variants[0].name}, mean of seeds")


PLOTS: dict[str, Callable[[Ranking, Sequence[Variant]], Figure | None]] = {
    "differences": plot_differences,
    "curves": plot_variant_curves,
    "learning-curve": plot_learning_curve,
    "speed": plot_speed,
    "labels": plot_label_differences,
    "confusion": plot_best_confusion,
}


def _move_baseline_first(ranking: Ranking, variants: Sequence[Variant]) -> list[Variant]:
    """A fixed order gives a variant the same color in each plot."""
    return sorted(variants, key=lambda variant: variant is not ranking.baseline)


def _get_training_word_count(variant: Variant) -> int:
    return variant.reports[0]["n_words"]["train"]


def _set_score_title(axes: Axes, ranking: Ranking) -> None:
    title = format_ranking_title(ranking)
    set_title(axes, f"{title}, {ranking.split} set (mean and range of seeds)")
