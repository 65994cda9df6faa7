"""Simulated reports, for tests that need no training."""

import random
from dataclasses import replace

import pytest

from zoo.reports.compact import compact_report
from zoo.reports.report import REPORT_VERSION, Report
from zoo.scoring import score


def corrupt_labels(sentences, columns, error_rate, seed):
    """Copy `sentences`. Each value is replaced, with probability `error_rate`, by a random one."""
    generator = random.Random(seed)
    copies = [replace(sentence) for sentence in sentences]
    for column in columns:
        pool = [value for sentence in sentences for value in getattr(sentence, column)]
        for sentence in copies:
            choices = range(len(sentence) + 1) if column == "heads" else pool
            values = [
                generator.choice(choices) if generator.random() < error_rate else value
                for value in getattr(sentence, column)
            ]
            setattr(sentence, column, values)
    return copies


@pytest.fixture(name="corrupt_labels")
def get_corrupt_labels():
    return corrupt_labels


@pytest.fixture
def make_report(sample):
    """Return a function that creates a full report of simulated predictions."""

    def make(seed=1, error_rate=0.1, columns=("upos",), corpus=None, **fields):
        corpus = corpus or replace(sample, dev=sample.train[:60], test=sample.train[60:])
        noise_seed = f"{seed} {error_rate} {fields}"
        report = Report(
            format=REPORT_VERSION,
            type="window",
            options={"units": 8},
            seed=seed,
            data=corpus.checksums,
            vectors=None,
            corpus=corpus.name,
            parameters=1000,
            curves={"loss": [1.0, error_rate], "dev": [50.0, 80.0], "seconds": [1.0, 2.0]},
            best_epoch=2,
            training_seconds=2.0,
            words_per_second=1e5,
            scores={
                name: score(gold, corrupt_labels(gold, columns, error_rate, noise_seed), columns)
                for name, gold in (("dev", corpus.dev), ("test", corpus.test))
            },
        )
        return Report(report | fields)

    return make


@pytest.fixture
def experiment(tmp_path, make_report):
    """The report directory of a finished recipe. `twin` is as accurate as the baseline."""
    directory = tmp_path / "experiments" / "pos"
    for label, error_rate in {"window": 0.1, "good": 0.04, "bad": 0.2, "twin": 0.1}.items():
        for seed in 1, 2, 3:
            report = compact_report(make_report(seed, error_rate, label=label))
            report.save(directory / f"{label}-seed{seed}.json")
    directory.with_suffix(".toml").write_text(
        'type = "window"\ncorpus = "sample"\nbaseline = "window"\n'
        "[variants.good]\n[variants.bad]\n[variants.twin]\n"
        '[published]\ngood = { score = 97.5, source = "Someone (2020)" }\n'
    )
    return directory


@pytest.fixture
def write_recipe(tmp_path):
    def write(text, start='type = "window"\ncorpus = "sample"\n'):
        path = tmp_path / "experiments" / "tiny.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(start + text)
        return path

    return write
