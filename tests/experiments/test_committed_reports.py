"""Every committed report is of the run that its recipe describes today."""

import os
from dataclasses import replace
from pathlib import Path

import pytest

import zoo
from zoo.experiments.recipe import read_recipe
from zoo.experiments.trial import SpecResolver, is_finished, is_report_current
from zoo.models.configuration import apply_default_target
from zoo.reports.run_spec import LEGACY_OPTION_VALUES, RunSpec

RECIPE_PATHS = sorted((Path(__file__).parents[2] / "experiments").glob("*.toml"))


def get_expected_spec(trial, report):
    """Checksums come from the report, so that no corpus or vector file is needed."""
    options = apply_default_target(trial.options, zoo.Corpus(report["corpus"], [], []))
    spec = RunSpec.from_dict(report)
    return replace(spec, type=trial.type, options=options.to_dict(), seed=trial.seed)


@pytest.mark.parametrize("path", RECIPE_PATHS, ids=lambda path: path.stem)
def test_reports_match_their_recipe(path):
    recipe = read_recipe(path)
    trials = {trial.report_path: trial for trial in recipe.trials}
    for report_path in recipe.report_directory.glob("*.json"):
        trial, report = trials[report_path], zoo.Report.load(report_path)
        # This also fails for a new option that LEGACY_OPTION_VALUES lacks.
        assert RunSpec.from_dict(report).list_differences(get_expected_spec(trial, report)) == []
        assert report["label"] == trial.label
        assert report["corpus"] == trial.corpus or isinstance(trial.corpus, dict)
        assert (report["vectors"] is None) == (trial.vectors is None)


def test_adding_an_option_makes_no_report_stale():
    trial = read_recipe(RECIPE_PATHS[0].with_name("ner.toml")).trials[0]
    report = zoo.Report.load(Path(__file__).parents[1] / "formats/reports-1/char-word-seed1.json")
    spec = get_expected_spec(
        replace(trial, options=replace(trial.options, spelling="lstm")), report
    )
    assert not report["options"].keys() & LEGACY_OPTION_VALUES.keys()
    assert is_report_current(report, replace(spec, options=spec.options | {**LEGACY_OPTION_VALUES}))
    assert not is_report_current(report, replace(spec, options=spec.options | {"backbone": "a/b"}))

    del report["options"]["crf"]  # As if `crf` were newer, with no legacy value.
    assert is_report_current(report, spec)
    assert not is_report_current(report, replace(spec, options=spec.options | {"crf": True}))


@pytest.mark.skipif("ZOO_DATA" not in os.environ, reason="needs the corpora")
def test_finished_run_on_a_real_corpus_is_not_trained_again():
    trial = read_recipe(RECIPE_PATHS[0].with_name("ner-spanish.toml")).trials[0]
    assert is_finished(trial, SpecResolver().resolve_spec(trial))
