"""`zoo.run_recipe`: train the runs of a recipe that are not finished yet."""

import atexit
import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from zoo.architectures import get_architecture
from zoo.errors import ZooError, make_unknown_name_error
from zoo.experiments.execution import Outcome, execute_trial
from zoo.experiments.output_paths import create_output_directories
from zoo.experiments.recipe import Recipe, read_recipe
from zoo.experiments.trial import SpecResolver, Trial, is_finished
from zoo.reports.run_spec import RunSpec
from zoo.utils.filesystem import PathLike
from zoo.utils.parallel import Backend, InProcessBackend, RayBackend, SubprocessBackend, map_tasks

logger = logging.getLogger("zoo")

_QUICK_EPOCHS, _QUICK_TRAIN_SIZE = 2, 100


def run_recipe(
    path: PathLike,
    quick: bool = False,
    *,
    only: Sequence[str] = (),
    isolate: bool = False,
    ray: str | None = None,
    verbose: bool = True,
) -> Path:
    """Train the runs of a recipe that have no current report.

    Args:
        path: The recipe's TOML file.
        quick: Train briefly on the bundled sample, without vectors, and save to a
            temporary directory.
        only: The labels to run, with wildcards; by default all.
        isolate: Train each run in a subprocess.
        ray: The address of a Ray cluster to train on.
        verbose: Show the progress of each run.

    Returns:
        The directory of the recipe's reports, for `zoo.compare`.

    Raises:
        ZooError: The recipe is invalid, or a run failed. The other runs finish first.

    >>> from pathlib import Path
    >>> _ = Path("tiny.toml").write_text('type = "window"\\ncorpus = "sample"')
    >>> directory = zoo.run_recipe("tiny.toml", quick=True, verbose=False)
    >>> [path.name for path in directory.iterdir()]
    ['window-seed1.json']
    """
    recipe = make_quick_recipe(read_recipe(path)) if quick else read_recipe(path)
    run_recipes([recipe], only=only, isolate=isolate, ray=ray, verbose=verbose)
    return recipe.report_directory


def run_recipes(
    recipes: Sequence[Recipe],
    *,
    only: Sequence[str] = (),
    isolate: bool = False,
    ray: str | None = None,
    verbose: bool = True,
) -> None:
    """Like `run_recipe`, for several recipes that are already read."""
    trials = _select_trials(recipes, [only] if isinstance(only, str) else only)
    for recipe in recipes:
        _warn_about_orphan_reports(recipe)
    log = _OutcomeLog(len(trials))
    resolver, jobs = SpecResolver(), []
    for trial in trials:
        with log.record_failure(trial):
            if is_finished(trial, spec := resolver.resolve_spec(trial)):
                log.outcomes[Outcome.FINISHED] += 1
            else:
                create_output_directories(trial.recipe_path)
                jobs.append((trial.resolve_paths(), spec))
    del resolver  # It holds corpora.

    backend = _create_backend([trial for trial, _ in jobs], isolate, ray)
    for (trial, _), future in map_tasks(partial(_execute_job, verbose and not ray), jobs, backend):
        with log.record_failure(trial):
            log.record_outcome(trial, future.result())
    log.finish()


def make_quick_recipe(recipe: Recipe) -> Recipe:
    """Return the recipe's quick form, in a directory that is deleted when Python exits."""
    directory = Path(tempfile.mkdtemp(prefix="zoo-quick-"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    (directory / "experiments").mkdir()
    path = Path(shutil.copy(recipe.path, directory / "experiments"))
    trials: dict[str, Trial] = {}
    for trial in recipe.trials:
        epochs = min(trial.options.epochs or _QUICK_EPOCHS, _QUICK_EPOCHS)
        options = replace(trial.options, epochs=epochs)
        quick = replace(trial, recipe_path=path, options=options, corpus="sample", vectors=None)
        quick = replace(quick, train_size=min(trial.train_size or 0, _QUICK_TRAIN_SIZE) or None)
        trials.setdefault(trial.label, quick)  # Only the first seed.
    return replace(recipe, path=path, trials=list(trials.values()))


class _OutcomeLog:
    """Counts and logs the outcomes of trials, and defers their errors to `finish`."""

    def __init__(self, trial_count: int) -> None:
        self.trial_count = trial_count
        self.outcomes = Counter[Outcome]()
        self.failures: list[tuple[Trial, str]] = []

    def record_outcome(self, trial: Trial, outcome: Outcome) -> None:
        self.outcomes[outcome] += 1
        logger.info("[%d/%d] %s: %s", self.outcomes.total(), self.trial_count, trial, outcome)

    @contextmanager
    def record_failure(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            is_expected = isinstance(error, ZooError | OSError)
            cause = str(error) if is_expected else repr(error)
            if all(cause != earlier_cause for _, earlier_cause in self.failures):
                logger.error("%s failed: %s", trial, cause, exc_info=not is_expected)
            self.failures.append((trial, cause))
            self.outcomes[Outcome.FAILED] += 1

    def finish(self) -> None:
        counts = (f"{count} {outcome}" for outcome, count in self.outcomes.items())
        logger.info("Runs: %s", ", ".join(counts))
        if self.failures:
            trial, cause = self.failures[0]
            summary = f"{len(self.failures)} of {self.trial_count} runs failed"
            raise ZooError(f"{summary}. The first, {trial}: {cause}")


def _select_trials(recipes: Sequence[Recipe], patterns: Sequence[str]) -> list[Trial]:
    labels = dict.fromkeys(label for recipe in recipes for label in recipe.labels)
    for pattern in patterns:
        if not any(fnmatchcase(label, pattern) for label in labels):
            raise make_unknown_name_error("label", pattern, labels)
    # Ordered by seed, so that an interrupted experiment has some runs of every variant.
    return [
        trial
        for recipe in recipes
        for trial in sorted(recipe.trials, key=lambda trial: trial.seed)
        if any(fnmatchcase(trial.label, pattern) for pattern in patterns or ["*"])
    ]


def _warn_about_orphan_reports(recipe: Recipe) -> None:
    directory = recipe.report_directory
    expected_paths = {trial.report_path for trial in recipe.trials}
    if orphans := sorted(path.name for path in set(directory.glob("*.json")) - expected_paths):
        logger.warning("%s has reports that match no run of its recipe: %s", directory, orphans)


def _create_backend(trials: Sequence[Trial], isolate: bool, ray: str | None) -> Backend:
    if ray:
        paths = {path for trial in trials for path in (trial.report_path, trial.model_directory)}
        directories = tuple({path.parent for path in paths})
        return RayBackend(ray, reuse_workers=False, shared_directories=directories)
    if not isolate:
        return InProcessBackend()
    # Only the caller's script can register its own architectures in the subprocess.
    modules = {get_architecture(trial.type).build.__module__ for trial in trials}
    has_custom_type = any(not module.startswith("zoo.") for module in modules)
    return SubprocessBackend(("zoo.training.trainer",), import_main=has_custom_type)


def _execute_job(verbose: bool, job: tuple[Trial, RunSpec]) -> Outcome:
    return execute_trial(*job, verbose)
