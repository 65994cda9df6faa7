"""The confusion matrix plot."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure

from zoo.display.figures import annotate_cell, create_figure, draw_heatmap, format_label, set_title
from zoo.errors import ZooError

_MAX_LABELS, _MAX_LABEL_LENGTH = 20, 24


def plot_confusion(confusion: Mapping[str, Mapping[str, int]], title: str = "") -> Figure:
    """Plot the counts of the 20 most frequent labels, with errors shaded.

    Args:
        confusion: Counts as `confusion[gold][predicted]`.
        title: The text above the plot.

    Returns:
        A matplotlib figure.

    Raises:
        ZooError: `confusion` is empty.

    >>> plot_confusion({"NOUN": {"NOUN": 9, "VERB": 1}}).savefig("confusion.png")
    """
    if not confusion:
        raise ZooError("confusion is empty, so there is nothing to plot")
    totals = Counter[str]()
    for gold, row in confusion.items():
        totals[gold] += sum(row.values())
        totals.update(dict.fromkeys(row, 0))
    labels = [label for label, _ in totals.most_common(_MAX_LABELS)]
    counts = np.array(
        [[confusion.get(gold, {}).get(predicted, 0) for predicted in labels] for gold in labels]
    )
    errors = counts - np.diag(counts.diagonal())
    if len(labels) < len(totals):
        title += f" (most frequent {len(labels)} of {len(totals)} labels)"

    names = [format_label(label, _MAX_LABEL_LENGTH) for label in labels]
    size = max(4, 0.8 + 0.3 * len(labels) + 0.07 * max(map(len, names)))
    figure, axes = create_figure(size, size)
    norm = PowerNorm(0.5, 0, max(errors.max(), 1))
    draw_heatmap(axes, np.ma.masked_equal(errors, 0), names, names, "Oranges", norm)
    for row_index, column_index in np.argwhere(counts):
        color = "w" if norm(errors[row_index, column_index]) > 0.7 else "k"
        color = "tab:blue" if row_index == column_index else color
        annotate_cell(axes, row_index, column_index, str(counts[row_index, column_index]), color)
    set_title(axes, title.strip())
    axes.spines[:].set_visible(True)
    axes.set(xlabel="Predicted", ylabel="Gold", aspect="equal")
    return figure
