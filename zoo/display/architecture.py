"""A model's architecture, as source code and as a diagram that needs no Graphviz."""

import inspect
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import TYPE_CHECKING

from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from zoo.architectures import get_architecture
from zoo.blocks.graph import Call, get_source_call, list_calls
from zoo.display.article import Plot
from zoo.display.figures import create_figure, format_label, set_literal_text

if TYPE_CHECKING:
    import keras

# In inches.
_COLUMN_WIDTH, _ROW_HEIGHT = 1.55, 0.58
_MAX_NAME_LENGTH = 24

Position = tuple[float, int]  # A column and a row.
Sources = dict[Call, list[Call]]


def get_architecture_source(name: str) -> str:
    """Return the source code of the function that connects a model type's blocks.

    Args:
        name: A model type.

    Returns:
        The function, without its decorator.

    Raises:
        ZooError: The type is unknown.

    >>> "blocks.recurrent" in get_architecture_source("gru")
    True
    """
    source = inspect.getsource(get_architecture(name).build)
    return source[source.index("def ") :]


def plot_architecture(model: "keras.Model") -> Plot:
    """Draw a model's layers from its inputs down to its outputs, without those of dropout.

    Args:
        model: From `zoo.build_model` or `zoo.load_keras`.

    Returns:
        A `Plot`, which Jupyter displays. Each box has a layer's output width and parameter count.

    >>> plot_architecture(zoo.load_keras("en-pos")).figure.savefig("model.png")
    """
    sources = _list_sources(model)
    positions = _compute_positions(sources)
    columns, rows = zip(*positions.values(), strict=True)
    x_limits, y_limits = (min(columns) - 0.6, max(columns) + 0.6), (-0.5, max(rows) + 0.5)
    figure, axes = create_figure(
        _COLUMN_WIDTH * (x_limits[1] - x_limits[0]), _ROW_HEIGHT * (y_limits[1] - y_limits[0])
    )
    axes.set(xlim=x_limits, ylim=y_limits)
    axes.set_axis_off()
    output_calls = set(map(get_source_call, model.outputs))
    for call, position in positions.items():
        color = "#fde3c8" if call in output_calls else "#dbe9f6" if call.inputs else "#eeeeee"
        box = {"boxstyle": "round", "facecolor": color, "edgecolor": "0.5"}
        label = _describe_call(call, call in output_calls)
        set_literal_text([axes.text(*position, label, size=8, ha="center", va="center", bbox=box)])
        for source in sources.get(call, ()):
            axes.add_patch(_create_arrow(positions[source], position, positions.values()))
    return Plot(figure, "architecture")


def _list_sources(model: "keras.Model") -> Sources:
    """Map each call that is drawn to those that it reads, in topological order."""

    def skip_dropout(call: Call) -> Call:
        while _is_dropout(call):
            call = get_source_call(call.inputs[0])
        return call

    return {
        call: list(dict.fromkeys(skip_dropout(get_source_call(each)) for each in call.inputs))
        for call in list_calls(model.outputs)
        if not _is_dropout(call)
    }


def _is_dropout(call: Call) -> bool:
    return type(call.layer).__name__ == "Dropout"


def _compute_positions(sources: Sources) -> dict[Call, Position]:
    """Return the position of each call. Row 0 is the lowest.

    A call is one row above its highest consumer, and as near to its consumers as its row allows.
    """
    consumers = defaultdict(list)
    rows = Counter[Call]()
    for call in reversed(sources):
        rows.setdefault(call, 0)
        for source in sources[call]:
            consumers[source].append(call)
            rows[source] = max(rows[source], rows[call] + 1)
    columns: dict[Call, float] = {}
    for row in range(max(rows.values()) + 1):
        targets = {
            call: fmean([columns[each] for each in consumers[call]] or [0])
            for call in rows
            if rows[call] == row
        }
        first_column = fmean(targets.values()) - (len(targets) - 1) / 2
        for index, call in enumerate(sorted(targets, key=targets.__getitem__)):
            columns[call] = first_column + index
    return {call: (columns[call], rows[call]) for call in rows}


def _describe_call(call: Call, is_output: bool) -> str:
    layer, shape = call.layer, call.outputs[0].shape
    if not call.inputs:
        return format_label(layer.name, _MAX_NAME_LENGTH)
    name = type(layer).__name__
    if hasattr(layer, "forward_layer"):
        name = f"Bi{type(layer.forward_layer).__name__}"
    facts = [f"width {shape[-1]}"] if shape and shape[-1] else []
    if parameter_count := getattr(layer, "weights", None) and layer.count_params():
        facts.append(f"{parameter_count:,}")
    title = f"{layer.name}: {name}" if is_output else name
    return f"{format_label(title, _MAX_NAME_LENGTH)}\n{' · '.join(facts)}".strip()


def _create_arrow(start: Position, end: Position, positions: Iterable[Position]) -> FancyArrowPatch:
    """An arrow that skips rows passes to the left of their boxes."""
    points = [(start[0], start[1] - 0.25), (end[0], end[1] + 0.28)]
    if skipped_columns := [column for column, row in positions if end[1] < row < start[1]]:
        column = min(skipped_columns) - 0.55
        points[1:1] = [(column, start[1] - 0.6), (column, end[1] + 0.6)]
    return FancyArrowPatch(
        path=Path(points), arrowstyle="-|>", mutation_scale=8, color="0.4", linewidth=0.8
    )
