"""Training progress: a plot in Jupyter, a bar in a terminal, and plain lines elsewhere."""

import sys
import time

import rich.progress
from rich.console import Console

from zoo.display.page import render_image

Curves = dict[str, list[float]]

_STATUS_INTERVAL_SECONDS = 1.0
# The delay before the next redraw, as a multiple of the time that the last one took.
_PLOT_DELAY_FACTOR = 30


def open_view(curves: Curves, epoch_count: int, batch_count: int) -> "View":
    """Return the view for this environment. The caller appends to `curves` after each epoch."""
    console = Console(stderr=True)
    if console.is_jupyter:
        return NotebookView(curves, epoch_count, batch_count)
    if console.is_interactive and sys.stderr.isatty():
        return BarView(curves, epoch_count, batch_count, console)
    return View(curves, epoch_count, batch_count)


class View:
    """One line for each epoch on standard error."""

    def __init__(self, curves: Curves, epoch_count: int, batch_count: int) -> None:
        self.curves, self.epoch_count, self.batch_count = curves, epoch_count, batch_count

    @property
    def finished_count(self) -> int:
        return len(self.curves["dev"])

    def show_batch(self, batch: int) -> None:
        """Called after every training step, so it must be fast."""

    def show_epoch(self) -> None:
        print(self._format_last_epoch(), file=sys.stderr, flush=True)

    def close(self) -> None:
        """Show the final state. Called even if the run failed."""

    def _format_last_epoch(self) -> str:
        loss, dev, seconds = (self.curves[key][-1] for key in ("loss", "dev", "seconds"))
        epoch = f"{self.finished_count:{len(str(self.epoch_count))}}/{self.epoch_count}"
        return (
            f"Epoch {epoch}  loss {loss:.4f}  "
            f"dev {dev:.2f}  best {max(self.curves['dev']):.2f}  {seconds:.0f} s"
        )


class BarView(View):
    """The same lines, above a bar for the whole run."""

    def __init__(
        self, curves: Curves, epoch_count: int, batch_count: int, console: Console
    ) -> None:
        super().__init__(curves, epoch_count, batch_count)
        self._bar = rich.progress.Progress(
            console=console,
            transient=True,
            refresh_per_second=2,
            # Redirecting sends what a callback prints to standard error.
            redirect_stdout=sys.stdout.isatty(),
        )
        self._task = self._bar.add_task(
            "Training", total=epoch_count * batch_count, completed=self.finished_count * batch_count
        )
        self._bar.start()

    def show_batch(self, batch: int) -> None:
        self._bar.update(self._task, completed=self.finished_count * self.batch_count + batch + 1)

    def show_epoch(self) -> None:
        self._bar.console.out(self._format_last_epoch(), highlight=False)

    def close(self) -> None:
        self._bar.stop()


class NotebookView(View):
    """A line and a plot, both updated in place, so that a saved notebook has one of each."""

    def __init__(self, curves: Curves, epoch_count: int, batch_count: int) -> None:
        from IPython.display import display

        super().__init__(curves, epoch_count, batch_count)
        self._status = display({"text/plain": "Starting"}, raw=True, display_id=True)
        self._plot = display({"text/plain": ""}, raw=True, display_id=True)
        self._next_status_time = self._next_plot_time = 0.0
        self._plotted_count = 0

    def show_batch(self, batch: int) -> None:
        if time.monotonic() >= self._next_status_time:
            fraction = (self.finished_count + (batch + 1) / self.batch_count) / self.epoch_count
            summary = self._format_last_epoch() if self.finished_count else ""
            self._update_status(f"{fraction:4.0%}  {summary}")

    def show_epoch(self) -> None:
        if time.monotonic() >= self._next_plot_time:
            self._update_plot()

    def close(self) -> None:
        self._update_status(
            self._format_last_epoch() if self.finished_count else "No epoch was finished"
        )
        if self._plotted_count < self.finished_count:
            self._update_plot()

    def _update_status(self, text: str) -> None:
        self._status.update({"text/plain": text}, raw=True)
        self._next_status_time = time.monotonic() + _STATUS_INTERVAL_SECONDS

    def _update_plot(self) -> None:
        from zoo.display.curves import plot_curves

        start_time = time.monotonic()
        html = render_image(plot_curves({"": self.curves}, self.epoch_count), "Learning curves")
        self._plot.update({"text/html": html, "text/plain": "<Learning curves>"}, raw=True)
        self._plotted_count = self.finished_count
        self._next_plot_time = start_time + (1 + _PLOT_DELAY_FACTOR) * (
            time.monotonic() - start_time
        )
