"""One run's report, as a line of text and as HTML."""

from collections.abc import Mapping
from typing import Any

from zoo.display.page import render_details, render_fragment, render_image
from zoo.display.scores import get_metric_name, score_tables
from zoo.display.tables import Table
from zoo.display.text import escape_control_characters, escape_html
from zoo.reports.report import get_device
from zoo.reports.run_spec import VectorSpec


def summarize_report(report: Mapping[str, Any]) -> str:
    """Return the run's name and primary metrics, on the test set or else on the dev set."""
    split = _select_split(report)
    metrics = ", ".join(
        f"{column} {get_metric_name(result['metric'])} {result['score']:.2f}"
        for column, result in report["scores"][split].items()
    )
    return escape_control_characters(f"{_format_name(report)}; {split}: {metrics}")


def draw_report(report: Mapping[str, Any]) -> str:
    """Return a fragment with scores and curves, and collapsed details below them."""
    from zoo.display.confusion import plot_confusion
    from zoo.display.curves import plot_curves

    summaries = [
        score_tables(scores, title=name.capitalize())[0].to_html()
        for name, scores in report["scores"].items()
    ]
    parts = [
        f"<b>{escape_html(_format_name(report))}</b>",
        f'<div class="note">{escape_html(_format_facts(report))}</div>',
        _render_row(summaries),
        render_image(plot_curves({"": report["curves"]}), "Learning curves"),
    ]
    split = _select_split(report)
    scores = report["scores"][split]
    if column := next((name for name, result in scores.items() if result.get("confusion")), None):
        figure = plot_confusion(scores[column]["confusion"], column)
        parts.append(
            render_details(
                f"Confusion matrix, {split} set", render_image(figure, "Confusion matrix")
            )
        )
    # A treebank has hundreds of feature sets, which would inflate a notebook.
    without_feats = {name: result for name, result in scores.items() if name != "feats"}
    if details := [table.to_html() for table in score_tables(without_feats, detail=True)[1:]]:
        parts.append(render_details(f"Scores by label, {split} set", _render_row(details)))
    parts.append(
        render_details(
            "Settings", _render_row([table.to_html() for table in _build_settings_tables(report)])
        )
    )
    return render_fragment("".join(parts))


def _select_split(report: Mapping[str, Any]) -> str:
    return "test" if report["scores"].get("test") else "dev"


def _format_name(report: Mapping[str, Any]) -> str:
    return f"{report['type']} on {report['corpus']}, seed {report['seed']}"


def _format_facts(report: Mapping[str, Any]) -> str:
    facts = [
        f"{report['parameters']:,} parameters",
        f"best epoch {report['best_epoch']} of {len(report['curves']['dev'])}",
        f"trained in {report['training_seconds']:,.0f} s on a {get_device(report).upper()}",
        f"annotates {report['words_per_second']:,.0f} words/s",
        _describe_vectors(report["vectors"]),
    ]
    if report["dev_is_held_out"]:
        facts.append("dev set held out from the training data")
    return " · ".join(facts)


def _describe_vectors(vectors: Mapping[str, Any] | None) -> str:
    if not vectors:
        return "no vectors"
    spec = VectorSpec(vectors["name"], vectors.get("checksum", ""), vectors.get("bits"))
    return f"vectors: {spec.display_name}"


def _build_settings_tables(report: Mapping[str, Any]) -> list[Table]:
    coverage = report["coverage"] or {}
    headers = ["Split", "Words", "With a vector, %"] if coverage else ["Split", "Words"]
    sizes = [
        [split, word_count, coverage.get(split)][: len(headers)]
        for split, word_count in report["n_words"].items()
    ]
    return [
        Table(["Option", "Value"], [[key, str(value)] for key, value in report["options"].items()]),
        Table(headers, sizes),
        Table(["Package", "Version"], list(report["versions"].items())),
    ]


def _render_row(tables: list[str]) -> str:
    return f'<div class="row">{"".join(tables)}</div>'
