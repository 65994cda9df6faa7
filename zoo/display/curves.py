"""The learning curve plot."""

from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from zoo.display.figures import add_legend, set_title

Curves = Mapping[str, Sequence[float]]

_PANEL_TITLES = {"loss": "Training loss", "dev": "Dev score"}


def plot_curves(runs: Mapping[str, Curves], epoch_count: int = 0) -> Figure:
    """Plot the loss and the dev score by epoch, side by side.

    Args:
        runs: Each run's `report["curves"]`, by name. Several runs get a legend.
        epoch_count: The minimum length of the epoch axis, for a run in progress.

    Returns:
        A matplotlib figure.

    >>> plot_curves({"gru": {"loss": [1.2, 0.4], "dev": [88.0, 93.5]}}).savefig("curves.png")
    """
    figure = Figure(figsize=(7 if len(runs) == 1 else 9, 2.4), layout="constrained")
    last_epoch = max([epoch_count, *(len(curves["dev"]) for curves in runs.values())])
    for axes, (key, title) in zip(figure.subplots(1, 2), _PANEL_TITLES.items(), strict=True):
        for curves in runs.values():
            axes.plot(range(1, len(curves[key]) + 1), curves[key], marker=".")
        set_title(axes, title)
        axes.set(xlabel="Epoch", xlim=(0.5, max(last_epoch, 1) + 0.5))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", alpha=0.3)
    if len(runs) > 1:
        add_legend(figure, axes, runs)
    return figure
