"""Prediction and training time of this checkout against another, on one core."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import zoo
from benchmarks import fixtures
from benchmarks.measurements import Row
from benchmarks.timing import pin_to_cores, run_process

_WORKER = Path(__file__).with_name("regression_worker.py")
_PACKAGE_DIRECTORIES = {"zoo": "zoo", "zoo_presets": "weights", "zoo_sample": "data/sample"}
_PRESETS = ("en-pos", "en-ner")
_TRAINING_CORPUS = "ud-turkish-imst"
_PREDICTION_ROUND_COUNT = 3

Environments = Mapping[str, Mapping[str, str]]


def benchmark_regression(checkout: Path) -> Iterator[Row]:
    """Compare with the code at `checkout`, which runs on this environment's dependencies."""
    checkout = checkout.expanduser().resolve()
    if not (checkout / "zoo" / "__init__.py").is_file():
        raise zoo.ZooError(f"--checkout {checkout} is not a checkout of zoo")
    create_row = partial(_create_row, _describe_checkout(checkout))
    with TemporaryDirectory() as name, pin_to_cores(1):
        directory = Path(name)
        environments = {
            "zoo": _create_environment(fixtures.REPOSITORY, directory / "zoo-site"),
            "other": _create_environment(checkout, directory / "other-site"),
        }
        words = fixtures.load_test_words(fixtures.EWT)
        (path := directory / "words.json").write_text(json.dumps(words), "utf-8")
        seconds = _run_workers(environments, _PREDICTION_ROUND_COUNT, "predict", path, *_PRESETS)
        for preset in _PRESETS:
            rates = {side: sum(map(len, words)) / each for side, each in seconds[preset].items()}
            yield create_row(f"`{preset}`, gold words", "words/s", rates)

        command = sys.executable, "-P", "-m", "zoo", "train", "joint", "--corpus", fixtures.EWT
        debug_seconds = {
            side: run_process(*command, "--debug", "--out", directory / side, env=each).cpu_seconds
            for side, each in environments.items()
        }
        yield create_row("`zoo train joint --debug` on EWT", "CPU s", debug_seconds)

        results = _run_workers(environments, 1, "train", _TRAINING_CORPUS)
        yield create_row("The first epoch of `joint` on Turkish", "CPU s", results["first"])
        yield create_row("A later epoch, with validation", "CPU s", results["later"])
        yield create_row("Dev LAS after these three epochs", "%", results["las"])


def _create_row(other_name: str, description: str, unit: str, values: Mapping[str, float]) -> Row:
    return Row(description, unit, values["zoo"], other_name, values["other"])


def _describe_checkout(checkout: Path) -> str:
    if not (checkout / ".git").exists():
        return "the other checkout"
    command = "git", "rev-parse", "--short", "HEAD"
    return f"commit {subprocess.check_output(command, cwd=checkout, text=True).strip()}"


def _create_environment(checkout: Path, site_directory: Path) -> dict[str, str]:
    """Return the variables with which Python imports `checkout` instead of the installed zoo."""
    site_directory.mkdir()
    for package, source in _PACKAGE_DIRECTORIES.items():
        (site_directory / package).symlink_to(checkout / source)
    return {"PYTHONPATH": str(site_directory), "ORT_DISABLE_TELEMETRY": "1"}


def _run_workers(
    environments: Environments, round_count: int, *arguments: str | Path
) -> dict[str, dict[str, float]]:
    """Return the median value by workload and side. The sides alternate as A B B A."""
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for round_index in range(round_count):
        for side in sorted(environments, reverse=bool(round_index % 2)):
            process = subprocess.run(
                [sys.executable, "-P", _WORKER, *arguments],
                env={**os.environ, **environments[side]},
                capture_output=True,
                text=True,
            )
            if process.returncode:
                raise RuntimeError(f"The {side!r} worker failed:\n{process.stderr}")
            for workload, value in json.loads(process.stdout.splitlines()[-1]).items():
                samples[workload][side].append(value)
    return {
        workload: {side: median(values) for side, values in sides.items()}
        for workload, sides in samples.items()
    }
