"""A run's report."""

import copy
import platform
import time
from dataclasses import replace
from importlib import import_module
from itertools import chain

import keras

from zoo.blocks.backend import has_gpu
from zoo.corpora import SPAN_COLUMNS, Corpus
from zoo.inference.serialization import ExportedModel
from zoo.reports.report import REPORT_VERSION, Report
from zoo.reports.run_spec import RunSpec
from zoo.scoring.calibration import Calibration
from zoo.training.checkpoint import TrainingState
from zoo.version import VERSION

_UNCACHED_SENTENCE_COUNT = 100


def make_report(
    spec: RunSpec, model: keras.Model, exported: ExportedModel, corpus: Corpus, state: TrainingState
) -> Report:
    """Score dev and test with the engine that `zoo.load` runs, and collect the run's metadata."""
    splits = {name: sentences for name, sentences in corpus.splits.items() if sentences}
    words = {
        name: list(chain.from_iterable(sentence.tokens for sentence in sentences))
        for name, sentences in splits.items()
    }
    predictor = exported.create_predictor(threads=1)
    scores, seconds = {}, 0.0
    calibration_errors: dict[str, dict[str, float]] = {}
    for name in [name for name in splits if name != "train"]:
        start_time = time.thread_time()
        predicted = list(predictor.predict_gold(splits[name]))
        seconds += time.thread_time() - start_time
        scores[name] = predictor.score_predictions(splits[name], predicted)
        for column in scores[name].keys() & SPAN_COLUMNS:
            calibration = Calibration.from_predictions(splits[name], predicted, column)
            calibration_errors.setdefault(name, {})[column] = calibration.expected_error
    words_per_second = sum(len(words[name]) for name in scores) / max(seconds, 1e-6)
    if exported.config.sentence_featurizers:
        words_per_second = _measure_uncached_speed(exported, corpus)
    table, backend = exported.config.lexical_featurizer.table, keras.backend.backend()
    return Report(
        format=REPORT_VERSION,
        **spec.to_dict(),
        columns=list(predictor.columns),
        corpus=corpus.name,
        dev_is_held_out=corpus.dev_is_held_out,
        n_words={name: len(words[name]) for name in splits},
        coverage=table and {name: table.compute_coverage(words[name]) for name in splits},
        versions={
            "zoo": VERSION,
            "python": platform.python_version(),
            "keras": keras.version(),
            # From the modules, as their distributions have other names in GPU builds.
            **{name: import_module(name).__version__ for name in ("onnxruntime", backend)},
        },
        backend=backend,
        device="gpu" if has_gpu() else "cpu",
        parameters=model.count_params(),
        curves=state.curves,
        best_epoch=state.best_epoch,
        training_seconds=state.seconds,
        words_per_second=words_per_second,
        scores=scores,
        calibration_errors=calibration_errors,
    )


def _measure_uncached_speed(exported: ExportedModel, corpus: Corpus) -> float:
    """Words per second with copies of the featurizers, which lack what training precomputed."""
    featurizers = tuple(map(copy.copy, exported.config.featurizers))
    uncached = replace(exported, config=replace(exported.config, featurizers=featurizers))
    predictor, sentences = (
        uncached.create_predictor(threads=1),
        corpus.dev[:_UNCACHED_SENTENCE_COUNT],
    )
    predictor.predict(sentences[:1])  # Featurizers may load their weights on first use.
    start_time = time.thread_time()
    predictor.predict(sentences)
    return sum(map(len, sentences)) / max(time.thread_time() - start_time, 1e-6)
