from io import StringIO
from types import SimpleNamespace

import pytest
from rich.console import Console

from zoo.display import progress

LAST_LINE = "Epoch 3/4  loss 0.3333  dev 47.00  best 49.00  3 s"


@pytest.fixture
def curves():
    return {"loss": [], "dev": [], "seconds": []}


def simulate_run(view, epoch_count=3):
    for epoch in range(1, epoch_count + 1):
        for batch in range(view.batch_count):
            view.show_batch(batch)
        for key, value in {"loss": 1 / epoch, "dev": 50 - epoch, "seconds": epoch}.items():
            view.curves[key].append(value)
        view.show_epoch()
    view.close()


def test_non_tty_prints_one_plain_line_per_epoch(curves, capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    simulate_run(progress.open_view(curves, 4, 5))
    out, err = capsys.readouterr()
    assert out == "" and "\x1b" not in err
    assert err.splitlines()[2:] == [LAST_LINE]


def test_terminal_shows_bar_and_restores_cursor(curves):
    console = Console(file=StringIO(), force_terminal=True, _environ={"TERM": "xterm"})
    simulate_run(progress.BarView(curves, 4, 5, console))
    output = console.file.getvalue()
    assert "75%" in output and LAST_LINE in output
    assert output.rindex("\x1b[?25h") > output.rindex("\x1b[?25l")


@pytest.fixture
def outputs(monkeypatch):
    """Record every version of each notebook output, with a clock that advances on each read."""
    outputs, ticks = [], iter(range(10**6))

    def display(bundle, **_):
        outputs.append(versions := [bundle])
        return SimpleNamespace(update=lambda bundle, **_: versions.append(bundle))

    monkeypatch.setattr("IPython.display.display", display)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: next(ticks) / 1000))
    return outputs


def test_notebook_updates_are_throttled_and_flushed_on_close(curves, outputs):
    simulate_run(progress.NotebookView(curves, 4, 5))
    status, plot = outputs
    assert status[-1] == {"text/plain": LAST_LINE} and len(status) == 3
    _, first, last = plot
    assert first != last and last["text/html"].startswith("<img")


def test_notebook_view_closes_before_first_epoch(curves, outputs):
    simulate_run(progress.NotebookView(curves, 4, 5), epoch_count=0)
    assert outputs[0][-1] == {"text/plain": "No epoch was finished"}
