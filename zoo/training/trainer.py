"""`zoo.train`: `ZooModel.fit` with a checkpoint, a report and saving."""

import hashlib
import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import keras
import numpy as np

from zoo.config import ModelConfig
from zoo.corpora import Corpus, Sentence
from zoo.errors import ZooError
from zoo.inference.output_directory import OutputDirectory
from zoo.models.assets import load_tokenizer
from zoo.models.callbacks import SwapAveragedWeights
from zoo.models.configuration import check_corpus, check_training_split
from zoo.models.dataset import Shards, get_first_shard, precompute_features
from zoo.models.factory import build_model
from zoo.models.fine_tuning import is_fine_tuning
from zoo.models.inputs import TAKES_IDS_MESSAGE
from zoo.models.model import ZooModel
from zoo.models.optimizers import OPTIMIZER_OPTIONS, ScheduledAdam, count_epochs
from zoo.models.weights import seed_keras
from zoo.options import TrainingOptions
from zoo.reports.run_spec import RunSpec
from zoo.training.calibration import calibrate_confidences
from zoo.training.callbacks import Checkpoint, RaiseOnNaN, RecordState, ShowProgress, StopEarly
from zoo.training.checkpoint import TrainingState, read_checkpoint
from zoo.training.migrations import migrate_format_1
from zoo.training.reporting import make_report
from zoo.training.run import Run
from zoo.utils.filesystem import PathLike

logger = logging.getLogger("zoo")

_DEBUG_SENTENCE_COUNT, _DEBUG_EPOCHS = 100, 2


class _Snapshot(NamedTuple):
    config: ModelConfig
    weights: list[np.ndarray]
    is_trained: bool


# Models whose run was interrupted, as they were before it: a resumed run starts from that.
_INTERRUPTED: WeakKeyDictionary[ZooModel, _Snapshot] = WeakKeyDictionary()


def train(
    model: ZooModel,
    corpus: Corpus,
    *,
    seed: int = 1,
    out: PathLike | OutputDirectory | None = None,
    epochs: int | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    extra_data: Shards = (),
    debug: bool = False,
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
    **options: object,
) -> Run:
    """Train on `corpus.train`, keep the epoch that is best on `corpus.dev`, and score the test set.

    Args:
        model: From `zoo.build_model`, or from `zoo.load_keras` for fine-tuning.
        corpus: From `zoo.load_corpus`.
        seed: Determines the initial weights, dropout and the batches.
        out: The directory to save to. Until then, a checkpoint is kept beside it. An
            `OutputDirectory` must be locked by the caller.
        epochs: By default, it follows the size of the corpus.
        callbacks: Keras callbacks. Their logs have `loss`, `val_loss` and `dev_score`.
        extra_data: Lists of sentences, of which each epoch trains on the next one too.
        debug: Make a quick run on a few sentences.
        resume: Continue from the checkpoint of `out`, if there is one.
        overwrite: Replace a model or a checkpoint at `out`.
        verbose: Show the progress.
        **options: New values for the model's training options, such as `learning_rate`.

    Returns:
        The `Run`. Its `model` is a larger copy if the corpus has new words or labels.

    Raises:
        ZooError: If the corpus does not suit the model, `out` is in use, or the loss diverges.

    >>> corpus = zoo.load_corpus("sample")
    >>> run = zoo.train(zoo.build_model("window", corpus), corpus, epochs=2, verbose=False)
    >>> run.report["scores"]["test"]["upos"]["accuracy"] > 60
    True
    """
    start_time = time.perf_counter()
    if not isinstance(model, ZooModel):
        raise ZooError("zoo.train takes a model from zoo.build_model or zoo.load_keras")
    if not isinstance(seed, Integral) or not 0 <= (seed := int(seed)) < 2**32:
        raise ZooError(f"seed must be an integer from 0 to {2**32 - 1}, not {seed!r}")
    if resume and out is None:
        raise ZooError("To resume a run, give the same `out` as before")
    check_training_split(corpus)
    if not corpus.dev:
        raise ZooError("corpus.dev is empty. zoo.load_corpus holds out a dev set if you give none")
    if debug:
        corpus, epochs = corpus.subset(_DEBUG_SENTENCE_COUNT), epochs or _DEBUG_EPOCHS
    if epochs is not None:
        options["epochs"] = epochs

    with ExitStack() as stack:
        output = None
        if isinstance(out, OutputDirectory):
            output = OutputDirectory(out.directory, out.overwrite, _list_input_files(corpus))
            output.check_available(resume)
        elif out is not None:
            directory = OutputDirectory(out, overwrite, _list_input_files(corpus))
            output = stack.enter_context(directory.acquire_lock(resume))
        if (snapshot := _INTERRUPTED.pop(model, None)) and resume:
            model.set_weights(snapshot.weights)
            model.config, model.is_trained = snapshot.config, snapshot.is_trained
        starting_weights = _hash_starting_weights(model)
        sentences = [*corpus.train, *get_first_shard(extra_data)]
        model = _prepare_model(model, corpus, sentences, seed, options)
        config = model.config
        spec = RunSpec.create(
            config.type,
            config.options.to_dict(),
            corpus,
            seed,
            config.lexical_featurizer.table,
            starting_weights,
            getattr(extra_data, "checksum", None),
        )
        precompute_features(config, [*corpus.train, *corpus.dev, *corpus.test], verbose)

        _INTERRUPTED[model] = _Snapshot(config, model.get_weights(), model.is_trained)
        state = TrainingState()
        if output and resume and output.checkpoint_path.exists():
            state = _restore_state(output.checkpoint_path, spec, model, corpus)
        averaging = SwapAveragedWeights()
        own_callbacks = [averaging, RaiseOnNaN(), RecordState(state, start_time)]
        if output:
            own_callbacks.append(Checkpoint(output.checkpoint_path, spec, state, averaging))
        if verbose:
            own_callbacks.append(stack.enter_context(ShowProgress(state)))
        is_adapting = is_fine_tuning(model, corpus.train) and not model.untrained_columns
        epoch_count = count_epochs(config.options, sum(map(len, sentences)), is_adapting)
        patience = config.options.patience or max(3, epoch_count // 2)
        model.fit(
            corpus.train,
            validation_data=corpus.dev,
            # Only the user's callbacks read `val_loss`, which takes another pass over the dev set.
            validation_steps=None if callbacks else 0,
            epochs=epoch_count,
            initial_epoch=epoch_count if state.should_stop_early(patience) else state.epoch_count,
            callbacks=[*own_callbacks, StopEarly(state, patience), *callbacks],
            verbose=0,
            seed=seed,
            extra_data=extra_data,
        )
        if state.best_weights:
            model.set_weights(state.best_weights)
        exported = model.exporter.export_model(corpus.train, verify=True)
        exported = calibrate_confidences(exported, corpus.dev)
        model.config = exported.config
        if model.exporter.error:
            logger.warning(
                "The model predicts on the slower Keras engine. %s", model.exporter.error
            )
        run = Run(model, exported, make_report(spec, model, exported, corpus, state))
        if output:
            run.write(output)
        del _INTERRUPTED[model]
        return run


def _prepare_model(
    model: ZooModel, corpus: Corpus, sentences: list[Sentence], seed: int, options: dict[str, Any]
) -> ZooModel:
    """The model to train, with this run's options, vocabulary and initial weights."""
    parsed = TrainingOptions.resolve(options)
    changes = {name: getattr(parsed, name) for name in options}
    if not model.takes_sentences:
        if getattr(model.config.features, "matrix", None) is not None or model.is_trained:
            raise ZooError(TAKES_IDS_MESSAGE)
        optimizer = model.optimizer
        model = build_model(model.config.type, corpus, **model.config.options.to_dict())
        model.compile(optimizer)
    check_corpus(model.config, corpus, model.is_trained)
    with seed_keras(seed):
        model = model.extend_vocabulary(sentences)
    model.config = replace(model.config, options=replace(model.config.options, **changes))
    if not model.is_trained and model.config.lexical_featurizer.vector_seed is not None:
        model.config = model.config.replace_lexical_settings(vector_seed=seed)
    if corpus.tokenizer:
        model.tokenizer = load_tokenizer(corpus.tokenizer)
    model.reinitialize_weights(seed)
    if not model.compiled:
        model.compile()
    if isinstance(model.optimizer, ScheduledAdam):
        if "learning_rate" in changes:
            model.optimizer.learning_rate = changes["learning_rate"]
    elif conflicts := sorted(changes.keys() & OPTIMIZER_OPTIONS):
        raise ZooError(
            f"The options {conflicts} configure the default optimizer, but the model is compiled "
            f"with {type(model.optimizer).__name__}. Set them on that optimizer"
        )
    return model


def _hash_starting_weights(model: ZooModel) -> str | None:
    if not model.is_trained:
        return None
    return hashlib.sha256(b"".join(weight.tobytes() for weight in model.get_weights())).hexdigest()


def _list_input_files(corpus: Corpus) -> set[str]:
    splits = corpus.splits.values()
    return {sentence.origin[0] for split in splits for sentence in split if sentence.origin}


def _restore_state(path: Path, spec: RunSpec, model: ZooModel, corpus: Corpus) -> TrainingState:
    state = read_checkpoint(path, spec)
    logger.info("Resuming after epoch %d", state.epoch_count)
    return migrate_format_1(state, model, corpus.train) if state.format == 1 else state
