"""Rankings as tables and notes."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from zoo.analysis.ranking import SPLITS, Ranking, Row
from zoo.display.article import Article, Block, Heading, Plot
from zoo.display.scores import format_ranking_title
from zoo.display.tables import Table
from zoo.scoring.significance import MAX_PROJECTED_SEEDS, SIGNIFICANCE_LEVEL

LEGEND = (
    "Scores are means ± standard deviations over seeds. A difference from the baseline has a 95% "
    "interval over both seeds and sentences. p is corrected for the other comparisons in its "
    f"table, and a verdict of better or worse requires p below {SIGNIFICANCE_LEVEL}. Seeds needed "
    "estimates the seeds per variant that would resolve an unclear difference of this size; "
    f">{MAX_PROJECTED_SEEDS} means that it is too small for this test set."
)

Columns = Mapping[str, Sequence[str]]

_LEFT_ALIGNED_HEADERS = {"Variant", "Vectors", "Verdict", "Published"}


def build_comparison_article(rankings: Sequence[Ranking], *, detail: bool = False) -> Article:
    """Return a summary table for each ranking and, with `detail`, further tables and plots."""
    blocks: list[Block] = []
    for ranking in rankings:
        blocks += [
            Heading(format_heading(ranking, rankings)),
            _build_summary_table(ranking),
            *list_caveats(ranking),
        ]
        if ranking is rankings[0 if detail else -1]:
            blocks.append(LEGEND)
        if detail:
            blocks += _build_details(ranking)
    return Article("Comparison of models", blocks)


def format_heading(ranking: Ranking, rankings: Sequence[Ranking]) -> str:
    """Return the title, with the splits that distinguish it from others with the same title."""
    title = format_ranking_title(ranking)
    duplicates = [
        other.baseline.source_data for other in rankings if format_ranking_title(other) == title
    ]
    word_counts = ranking.baseline.reports[0].get("n_words", {})
    parts = [title]
    for split, checksum in ranking.baseline.source_data.items():
        if any(data.get(split) != checksum for data in duplicates):
            size = f" ({word_counts[split]:,} words)" if split in word_counts else ""
            parts.append(f"{split} data {checksum[:8]}{size}")
    return ", ".join(parts)


def build_table(columns: Columns, title: str = "") -> Table:
    """Return a table of `columns`, without those that are entirely blank."""
    nonblank = {header: cells for header, cells in columns.items() if any(cells)}
    right_aligned = [header for header in nonblank if header not in _LEFT_ALIGNED_HEADERS]
    return Table(list(nonblank), list(zip(*nonblank.values(), strict=True)), title, right_aligned)


def format_score_columns(ranking: Ranking) -> Columns:
    rows = ranking.rows
    return {
        "Variant": [row.variant for row in rows],
        "Vectors": [row.vectors for row in rows] if ranking.has_mixed_vectors else [],
        "Seeds": [str(row.seeds) for row in rows],
        "Dev": [format_mean(row.dev, row.dev_deviation) for row in rows],
        "Test": [format_mean(row.test, row.test_deviation) for row in rows],
    }


def format_secondary_columns(ranking: Ranking) -> Columns:
    """Return the mean scores of the predicted columns other than the compared one."""
    split, variants = ranking.split, ranking.variants
    columns = {}
    for column in dict.fromkeys(name for each in variants for name in each.get_columns(split)):
        if column != ranking.column:
            scores = [variant.get_scores(split, column) for variant in variants]
            header = {"heads": "UAS", "deprels": "LAS"}.get(column, column)
            columns[header] = [f"{fmean(values):.2f}" if values else "" for values in scores]
    return columns


def format_difference_columns(ranking: Ranking) -> Columns:
    rows = ranking.rows
    return {
        f"{ranking.split.capitalize()} difference": list(map(_format_difference, rows)),
        "p": [_format_p_value(row.p) for row in rows],
        "Verdict": [row.verdict for row in rows] if len(rows) > 1 else [],
        "Seeds needed": list(map(_format_seeds_needed, rows)),
    }


def format_cost_columns(ranking: Ranking) -> Columns:
    return {
        "Parameters": [f"{row.parameters:,}" for row in ranking.rows],
        **_split_by_device(ranking, "training_seconds", "Train s ({})"),
    }


def format_mean(mean: float | None, deviation: float | None) -> str:
    if mean is None:
        return ""
    return f"{mean:.2f}" if deviation is None else f"{mean:.2f} ± {deviation:.2f}"


def list_caveats(ranking: Ranking) -> list[str]:
    verdicts = {row.verdict for row in ranking.rows}
    notes = []
    if ranking.has_mixed_vectors:
        notes.append("These runs had different word vectors, which may account for a difference.")
    if len(ranking.devices) > 1:
        notes.append("These runs were trained on different devices, so their times are separate.")
    if "one seed" in verdicts:
        notes.append("With one seed on each side, the interval and p cover only the sentences.")
    if len({row.seeds > 1 for row in ranking.rows}) > 1:
        notes.append("A variant with one seed is assumed to vary no more than the others.")
    if "untested" in verdicts:
        notes.append("A variant is untested if it has no paired sentence counts for this column.")
    return notes


def _build_summary_table(ranking: Ranking) -> Table:
    # Prediction is always timed on a CPU: that of the machine that trained the run.
    speed_header = "Words/s ({} host)" if len(ranking.devices) > 1 else "Words/s"
    return build_table(
        {
            **format_score_columns(ranking),
            **format_difference_columns(ranking),
            **format_cost_columns(ranking),
            **_split_by_device(ranking, "words_per_second", speed_header),
        }
    )


def _split_by_device(ranking: Ranking, field: str, header_template: str) -> Columns:
    """Return a column of a measurement for each device, so that no column mixes machines."""
    return {
        header_template.format(device.upper()): [
            f"{getattr(row, field):,.0f}" if row.device == device else "" for row in ranking.rows
        ]
        for device in ranking.devices
    }


def _build_details(ranking: Ranking) -> Iterator[Block]:
    from zoo.display.comparison_plots import PLOTS

    names = {"Variant": [variant.name for variant in ranking.variants]}
    if secondary_columns := format_secondary_columns(ranking):
        yield build_table({**names, **secondary_columns}, f"Other columns, {ranking.split} set")
    yield build_table({**names, **_format_best_runs(ranking)}, "Each variant's best run on dev")
    for kind, create_plot in PLOTS.items():
        if figure := create_plot(ranking, ranking.variants):
            yield Plot(figure, kind)


def _format_best_runs(ranking: Ranking) -> Columns:
    reports = [variant.select_best_report(ranking.column) for variant in ranking.variants]
    columns = {
        "Seed": [str(report["seed"]) for report in reports],
        "Best epoch": [f"{each['best_epoch']} of {len(each['curves']['dev'])}" for each in reports],
    }
    for split in SPLITS:
        results = [report["scores"].get(split, {}).get(ranking.column) for report in reports]
        columns[split.capitalize()] = [f"{each['score']:.2f}" if each else "" for each in results]
    return columns


def _format_difference(row: Row) -> str:
    if row.difference is None:
        return ""
    interval = "" if row.low is None else f" ({row.low:+.2f}, {row.high:+.2f})"
    return f"{row.difference:+.2f}{interval}"


def _format_p_value(p: float | None) -> str:
    if p is None:
        return ""
    return f"{p:.3f}" if p >= 1e-3 else "<.001"


def _format_seeds_needed(row: Row) -> str:
    if row.verdict != "unclear":
        return ""
    return str(row.seeds_needed or f">{MAX_PROJECTED_SEEDS}")
