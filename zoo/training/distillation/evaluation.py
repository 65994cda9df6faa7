"""The scores and speeds of the teachers, the student and the gold-only baseline."""

import copy
import time
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from zoo.corpora import Corpus
from zoo.errors import ZooError
from zoo.inference.loading import load
from zoo.inference.predictor import Predictor
from zoo.reports.report import Report
from zoo.scoring import score
from zoo.training.distillation.teachers import Teacher, read_cached_result

# {"scores": {split: {column: primary metric}}, "words_per_second": ...}
Measurement = dict[str, Any]


def measure_predictor(predictor: Predictor, corpus: Corpus) -> Measurement:
    """Score dev and test, and time the prediction in CPU seconds of one thread."""
    predictor = copy.copy(predictor)
    predictor.threads = 1
    scores, word_count, seconds = {}, 0, 0.0
    for split, gold in ("dev", corpus.dev), ("test", corpus.test):
        if gold:
            start_time = time.process_time()
            predicted = list(predictor.stream(gold))
            seconds += time.process_time() - start_time
            word_count += sum(map(len, gold))
            scores[split] = score(gold, predicted, predictor.columns)
    return _create_measurement(scores, word_count / max(seconds, 1e-6))


def measure_teacher(teacher: Teacher, corpus: Corpus) -> Measurement:
    """Like `measure_predictor`, but cached, because a teacher may be slow."""
    key = ["measurement", corpus.checksums["dev"], corpus.checksums["test"]]
    path = teacher.cache_result(key, lambda: measure_predictor(teacher.predictor, corpus))
    return {"name": teacher.name, **read_cached_result(path)}


def measure_supplied_baseline(baseline: Any, corpus: Corpus | None) -> Measurement | None:
    """Measure a model, or take the values from a report of the same dev and test data.

    Returns:
        The measurement, or None if `baseline` is a boolean or None.

    Raises:
        ZooError: `baseline` is neither a model nor a report, or the report is of other data.
    """
    if baseline is None or isinstance(baseline, bool):
        return None
    if corpus is None:
        raise ZooError("A baseline is scored on gold data, so it needs a corpus")
    if isinstance(baseline, str | PathLike):
        is_report = Path(baseline).expanduser().is_file()
        baseline = Report.load(baseline) if is_report else load(baseline)
    if isinstance(predictor := getattr(baseline, "predictor", baseline), Predictor):
        return measure_predictor(predictor, corpus)
    if not isinstance(baseline, Mapping):
        raise ZooError(f"baseline is True, False, a model or a report. Received: {baseline!r:.60}")
    checksums = baseline.get("data", {})
    if any(checksums.get(split) != corpus.checksums[split] for split in ("dev", "test")):
        raise ZooError(f"The baseline's report has other dev or test data than {corpus.name}")
    measurement = _create_measurement(baseline["scores"], baseline["words_per_second"])
    return measurement | {"from_report": True}


def _create_measurement(scores: Mapping[str, Any], words_per_second: float) -> Measurement:
    primary_metrics = {
        split: {column: round(result["score"], 4) for column, result in columns.items()}
        for split, columns in scores.items()
    }
    return {"scores": primary_metrics, "words_per_second": round(words_per_second)}
