"""docs/benchmarks.md and its plot, from the saved measurements."""

import json
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from benchmarks.measurements import TENTH_SIZE, Row

RESULTS_PATH = Path(__file__).with_name("results.json")
DOCS_DIRECTORY = Path(__file__).parents[1] / "docs"
MARKER = "<!-- Everything below is written by `python -m benchmarks`. -->\n"
_HEADER = (
    ["Measurement", "zoo", "Reference", "Reference is", "Advantage"],
    ["---", "---:", "---:", "---", "---:"],
)


def write_page() -> None:
    results = json.loads(RESULTS_PATH.read_text("utf-8"))
    path = DOCS_DIRECTORY / "benchmarks.md"
    introduction = path.read_text("utf-8").partition(MARKER)[0]
    path.write_text(introduction + MARKER + render_sections(results), "utf-8")
    figure = _plot_speed_and_accuracy(results)
    figure.savefig(DOCS_DIRECTORY / "speed-accuracy.png", dpi=110)


def render_sections(results: dict[str, Any]) -> str:
    lines = [""]
    for name, section in results.items():
        rows = [Row(*row) for row in section["rows"]]
        command = f"python -m benchmarks {name}" + " --checkout DIRECTORY" * (name == "regression")
        lines += [f"## {section['title']}\n", f"`{command}`, on {section['machine']}.\n"]
        column_count = 5 if any(row.reference_name for row in rows) else 2
        table = [*_HEADER, *map(_format_cells, rows)]
        lines += [*(f"| {' | '.join(cells[:column_count])} |" for cells in table), ""]
        if name == "prediction":
            lines.append("![Speed against accuracy on EWT](speed-accuracy.png)\n")
    return "\n".join(lines)


def find_rows(section: dict[str, Any], description_prefix: str) -> list[Row]:
    """Return the rows of one measurement: one for each reference."""
    return [Row(*row) for row in section["rows"] if row[0].startswith(description_prefix)]


def _format_cells(row: Row) -> list[str]:
    def format_value(value: float) -> str:
        return f"{value:,.0f} {row.unit}" if value >= 100 else f"{value:.2f} {row.unit}"

    if row.reference_value is None:
        return [row.description, format_value(row.value), "", "", ""]
    ratio = (
        row.value / row.reference_value
        if row.unit.endswith("/s")
        else row.reference_value / row.value
    )
    factor = f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x"
    advantage = f"{row.value - row.reference_value:+.2f}" if row.unit == "%" else factor
    if row.reference_name == TENTH_SIZE:
        advantage = f"grows {1 / ratio:.1f}x"
    return [
        row.description,
        format_value(row.value),
        format_value(row.reference_value),
        row.reference_name,
        advantage,
    ]


def _plot_speed_and_accuracy(results: dict[str, Any]) -> Figure:
    points = {}
    for size in "fast", "default", "accurate":
        speeds = find_rows(results["prediction"], f"`joint`, `{size}`")
        scores = find_rows(results["accuracy"], f"EWT LAS, `joint`, `{size}`")
        points[size] = speeds[0].value, scores[0].value
    peer_points = {
        speed.reference_name: (speed.reference_value, las.reference_value)
        for speed, las in zip(speeds, scores, strict=True)
    }
    figure = Figure((6, 3.6), layout="constrained")
    axes = figure.subplots()
    for series, style in (points, "o-"), (peer_points, "s-"):
        axes.plot(*zip(*series.values(), strict=True), style)
    for name, point in (points | peer_points).items():
        axes.annotate(name, point, (6, 5), textcoords="offset points")
    axes.margins(0.15)
    axes.set(xlabel="Words/s on one core, all heads", ylabel="LAS, EWT test", xlim=0)
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.grid(alpha=0.3)
    return figure
