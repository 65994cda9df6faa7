"""The reliability plot."""

from matplotlib.figure import Figure

from zoo.display.figures import create_figure, set_title
from zoo.scoring.calibration import Calibration


def plot_reliability(calibration: Calibration) -> Figure:
    """Plot each confidence bin's precision against its mean confidence, with its span count."""
    figure, axes = create_figure(4.6, 4)
    span_counts, confidences, precisions = zip(*calibration.bins, strict=True)
    axes.plot(confidences, precisions, marker="o", clip_on=False)
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1, zorder=1)
    for span_count, *point in zip(span_counts, confidences, precisions, strict=True):
        axes.annotate(
            f"{span_count:,}", (*point,), (-4, 5), textcoords="offset points", ha="right", size=8
        )
    axes.set(
        xlim=(0, 1),
        ylim=(0, 1.08),
        xlabel="Mean confidence. Numbers are span counts",
        ylabel="Fraction of spans that are correct",
    )
    axes.grid(alpha=0.3)
    set_title(axes, f"Reliability (ECE {calibration.expected_error:.3f})")
    return figure
