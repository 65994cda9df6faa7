"""The student's settings: which columns it learns, and for how many epochs."""

import logging
import math
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

from zoo.architectures import get_architecture
from zoo.corpora import COLUMNS, Corpus
from zoo.errors import ZooError
from zoo.features.vectors.loading import load_vectors
from zoo.inference.loading import load
from zoo.inference.presets import PRESET_VECTORS
from zoo.inference.serialization import is_model_directory
from zoo.models.configuration import apply_default_target
from zoo.models.factory import build_model
from zoo.options import Options, TargetOptions
from zoo.training.distillation.evaluation import Measurement, measure_predictor
from zoo.training.distillation.shards import Shards
from zoo.training.distillation.teachers import Teacher, hash_json
from zoo.utils.filesystem import PathLike, get_cache_directory

if TYPE_CHECKING:
    from zoo.training.run import Run

logger = logging.getLogger("zoo")


@dataclass(frozen=True)
class StudentSettings:
    """What the student and the gold-only baseline have in common."""

    type: str
    options: Mapping[str, Any]
    vectors: PathLike | None
    seed: int
    verbose: bool

    def resolve_options(self) -> Options:
        return get_architecture(self.type).resolve(self.options)

    def validate(self) -> None:
        """Raise now for a setting that would otherwise fail after the labelling."""
        self.resolve_options()
        if not (isinstance(self.seed, Integral) and 0 <= int(self.seed) < 2**32):
            raise ZooError(f"seed must be an integer from 0 to {2**32 - 1}, not {self.seed!r}")
        if self.vectors not in (None, PRESET_VECTORS):
            load_vectors(self.vectors)

    def list_columns(self, available_columns: Sequence[str]) -> list[str]:
        """Return the columns that this type learns from data with `available_columns`."""
        ordered_columns = [column for column in COLUMNS if column in available_columns]
        tasks = get_architecture(self.type).tasks(ordered_columns, self.resolve_options())
        return [column for task in tasks for column in task.columns]

    def train(self, corpus: Corpus, **arguments: Any) -> "Run":
        """Build a model and pass it, with `arguments`, to `zoo.train`."""
        from zoo.training.trainer import train

        model = build_model(self.type, corpus, vectors=self.vectors, **self.options)
        return train(model, corpus, seed=self.seed, verbose=self.verbose, **arguments)


def choose_columns(
    settings: StudentSettings, teachers: Sequence[Teacher], corpus: Corpus | None
) -> tuple[StudentSettings, list[str]]:
    """Return the student's columns, and its settings with `target` set if it has that option.

    Raises:
        ZooError: No data has one of the columns, or the student would ignore a teacher.
    """
    taught = [column for teacher in teachers for column in teacher.predictor.columns]
    if not taught:
        raise ZooError("teachers needs at least one model that predicts a column")
    gold = corpus.columns if corpus else ()
    options = settings.resolve_options()
    if isinstance(options, TargetOptions) and options.target is None:
        usual = getattr(apply_default_target(options, corpus), "target", None) if corpus else None
        candidates = [column for column in taught if column in gold] or taught
        if usual not in taught and len(chosen := settings.list_columns(candidates)) == 1:
            usual = chosen[0]
        settings = replace(settings, options={**settings.options, "target": usual})
    columns = settings.list_columns([*taught, *gold])
    if missing := [column for column in columns if column not in (*taught, *gold)]:
        raise ZooError(
            f"A {settings.type} student learns {', '.join(missing)}, which no teacher predicts. "
            f"The teachers predict: {', '.join(taught)}"
        )
    for teacher in teachers:
        if not set(teacher.predictor.columns) & set(columns):
            raise ZooError(
                f"The teacher {teacher.name} predicts {', '.join(teacher.predictor.columns)}, but "
                f"this {settings.type} student learns {', '.join(columns) or 'no column'}. "
                "The type joint learns every column"
            )
    return settings, columns


def count_student_epochs(options: Options, corpus: Corpus, shards: Shards) -> int:
    """Return as many epochs as process the words that training on all data at once would."""
    from zoo.models.optimizers import count_epochs

    if options.epochs:
        if options.epochs < len(shards):
            message = "epochs=%d trains on only that many of the text's %d shards"
            logger.warning(message, options.epochs, len(shards))
        return options.epochs
    gold_word_count, text_word_count = sum(map(len, corpus.train)), shards.text.word_count
    total_word_count = gold_word_count + text_word_count
    epoch_word_count = gold_word_count + text_word_count / len(shards)
    pass_count = count_epochs(options, total_word_count)
    return max(len(shards), math.ceil(pass_count * total_word_count / epoch_word_count))


def train_baseline(
    settings: StudentSettings, corpus: Corpus, out: PathLike | None, exit_stack: ExitStack
) -> Measurement:
    """Train and measure the model on gold data alone.

    It stays in the cache, for a resumed run, until `exit_stack` exits without an exception.
    """
    options = dict(settings.options)
    if not set(settings.list_columns(corpus.columns)) <= set(corpus.columns):
        options.pop("targets", None)  # It names a column that only the teachers have.
    run_key = os.getpid() if out is None else Path(out).absolute()
    key = hash_json(
        [run_key, settings.type, options, settings.vectors, settings.seed, corpus.checksums]
    )
    directory = get_cache_directory() / "distillation" / f"baseline-{key}"
    if not is_model_directory(directory):
        logger.info("Training the gold-only baseline")
        replace(settings, options=options).train(corpus, out=directory, resume=True)

    @exit_stack.push
    def delete_baseline(error_type: type | None, *_: object) -> None:
        if error_type is None:
            shutil.rmtree(directory, ignore_errors=True)

    return measure_predictor(load(directory), corpus)
