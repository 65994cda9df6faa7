"""Training one trial, in whichever process was given it."""

import logging
import sys
from enum import StrEnum

from zoo.datasets.loading import load_corpus
from zoo.errors import ZooError
from zoo.experiments.trial import Trial, is_finished, is_report_current
from zoo.inference.output_directory import OutputDirectory, OutputLockedError
from zoo.inference.serialization import REPORT, is_model_directory
from zoo.models.factory import build_model
from zoo.reports.compact import compact_report
from zoo.reports.report import Report
from zoo.reports.run_spec import RunSpec, read_checkpoint_spec

logger = logging.getLogger("zoo")


class Outcome(StrEnum):
    TRAINED = "trained"
    FINISHED = "already finished"
    LOCKED = "locked by another process"
    FAILED = "failed"


def execute_trial(trial: Trial, spec: RunSpec, verbose: bool = True) -> Outcome:
    """Train and save the trial, unless another process is doing so or has just done so."""
    output = OutputDirectory(trial.model_directory, overwrite=True)
    try:
        # The compact report marks the trial as finished, so the lock is held until it is saved.
        with output.acquire_lock(resume=True):
            if is_finished(trial, spec):
                return Outcome.FINISHED
            _check_model_is_replaceable(trial, spec)
            _delete_stale_checkpoint(output, spec)
            report = _train_trial(trial, output, verbose)
            Report(report, recipe=trial.recipe_path.name).save(trial.model_directory / REPORT)
            compact_report(Report(label=trial.label, **report)).save(trial.report_path)
            return Outcome.TRAINED
    except OutputLockedError:
        return Outcome.LOCKED
    finally:
        if keras := sys.modules.get("keras"):
            keras.utils.clear_session()


def _train_trial(trial: Trial, output: OutputDirectory, verbose: bool) -> Report:
    from zoo.training.trainer import train

    logger.info("Training %s", trial)
    whole_corpus = load_corpus(**trial.get_corpus_arguments())
    corpus, vectors = trial.select_training_data(whole_corpus), trial.get_vector_source()
    model = build_model(trial.type, corpus, vectors=vectors, **trial.options.to_dict())
    run = train(model, corpus, seed=trial.seed, out=output, resume=True, verbose=verbose)
    if trial.train_size:
        run.report["subset_of"] = whole_corpus.checksums["train"]
    return run.report


def _delete_stale_checkpoint(output: OutputDirectory, spec: RunSpec) -> None:
    if output.checkpoint_path.exists() and read_checkpoint_spec(output.checkpoint_path) != spec:
        output.checkpoint_path.unlink()


def _check_model_is_replaceable(trial: Trial, spec: RunSpec) -> None:
    directory = trial.model_directory
    if not is_model_directory(directory):
        return
    if (directory / REPORT).exists():
        report = Report.load(directory / REPORT)
        if report.get("recipe") == trial.recipe_path.name or is_report_current(report, spec):
            return
        # Reports of zoo 0.1 do not name their recipe.
        if is_finished(trial, RunSpec.from_dict(report)):
            return
    raise ZooError(f"{directory} holds a model that this recipe did not train. Move or delete it")
