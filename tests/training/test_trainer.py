import json
import shutil
from dataclasses import replace
from importlib import metadata

import keras
import numpy as np
import pytest
from keras.callbacks import LambdaCallback

import zoo
from zoo import ZooError
from zoo.models.optimizers import ScheduledAdam, count_epochs, create_schedule
from zoo.options import TrainingOptions

SMALL = {"units": 16, "width": 16, "epochs": 4}


def train(corpus, options=None, **arguments):
    model = zoo.build_model("window", corpus, **SMALL | (options or {}))
    return zoo.train(model, corpus, verbose=False, **arguments)


def have_same_weights(first, second):
    return all(map(np.array_equal, first.model.get_weights(), second.model.get_weights()))


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def raise_in_epoch(index, error):
    def raise_error(epoch, logs):
        if epoch == index:
            raise error

    return LambdaCallback(on_epoch_begin=raise_error)


@pytest.fixture(scope="module")
def uninterrupted(sample):
    return train(sample)


def test_seed_determines_the_weights_and_test_data_does_not(sample, uninterrupted):
    test = [zoo.Sentence(["unheardof", "words"], upos=["NEW", "NEW"])]
    run = train(replace(sample, test=test), seed=np.int64(1))
    assert have_same_weights(run, uninterrupted)
    configs = [each.exported_model.config for each in (run, uninterrupted)]
    assert configs[0].features.get_config() == configs[1].features.get_config()
    assert (configs[0].tasks, configs[0].known_words) == (configs[1].tasks, configs[1].known_words)
    assert run.report["scores"]["test"]["upos"]["accuracy"] == 0
    assert not have_same_weights(train(sample, seed=2), uninterrupted)


def test_report_records_the_run_and_no_text(uninterrupted):
    report = uninterrupted.report
    assert (report["options"]["units"], report["seed"], len(report["curves"]["dev"])) == (16, 1, 4)
    assert {"zoo", "keras", "tensorflow", "onnxruntime"} <= report["versions"].keys()
    expected = {"accuracy", "unseen_accuracy", "macro_f1", "macro_f1_no_punctuation", "confusion"}
    assert expected <= report["scores"]["test"]["upos"].keys()
    assert '"the"' not in json.dumps(report)


def test_resume_of_the_same_model_object_matches_uninterrupted_run(sample, uninterrupted, tmp_path):
    model, out = zoo.build_model("window", sample, **SMALL), tmp_path / "model"
    with pytest.raises(KeyboardInterrupt):
        zoo.train(model, sample, out=out, callbacks=[raise_in_epoch(2, KeyboardInterrupt)])
    assert [path.name for path in tmp_path.iterdir()] == ["model.checkpoint.h5"]
    with pytest.raises(ZooError, match="--resume"):
        zoo.train(model, sample, out=out)
    with pytest.raises(ZooError, match="other seed"):
        zoo.train(model, sample, out=out, resume=True, seed=5)

    logs = []
    record = LambdaCallback(on_epoch_end=lambda _, epoch_logs: logs.append(epoch_logs))
    resumed = zoo.train(model, sample, out=out, resume=True, callbacks=[record], verbose=False)
    assert have_same_weights(resumed, uninterrupted)
    assert [each["dev_score"] for each in logs] == uninterrupted.report["curves"]["dev"][2:]
    assert logs[0].keys() == {"loss", "val_loss", "dev_score"}
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


@pytest.mark.slow
def test_kill_while_checkpointing_loses_nothing(sample, uninterrupted, python, tmp_path):
    program = """if True:
        import os, signal, sys, h5py, zoo
        corpus, write = zoo.load_corpus("sample"), h5py.Group.__setitem__
        def kill_in_second_checkpoint(group, name, value):
            if name == "best/1" and os.path.exists(sys.argv[1] + ".checkpoint.h5"):
                os.kill(os.getpid(), signal.SIGKILL)
            write(group, name, value)
        h5py.Group.__setitem__ = kill_in_second_checkpoint
        model = zoo.build_model("window", corpus, units=16, width=16, epochs=4)
        zoo.train(model, corpus, out=sys.argv[1], overwrite=True)
    """
    uninterrupted.save(out := tmp_path / "model")
    files_before = read_files(out)
    assert python("-c", program, out, check=False).returncode == -9
    assert read_files(out) == files_before
    resumed = train(sample, out=out, resume=True, overwrite=True)
    assert resumed.report["curves"]["dev"] == uninterrupted.report["curves"]["dev"]


@pytest.mark.slow
def test_format_1_checkpoint_resumes(sample, format_1_directory, tmp_path):
    shutil.copy(format_1_directory / "interrupted.checkpoint.h5", tmp_path)
    corpus = zoo.Corpus("sample", sample.train[:60], sample.dev[:8], sample.test[:4])
    saved = zoo.Report.load(format_1_directory / "models/char-word-stacked/report.json")
    model = zoo.build_model("char-word", corpus, **saved["options"] | {"wiring": "parallel"})
    run = zoo.train(model, corpus, out=tmp_path / "interrupted", resume=True, verbose=False)
    losses = run.report["curves"]["loss"]
    assert len(losses) == 4 and max(losses[2:]) < losses[1]
    assert int(run.model.optimizer.iterations.numpy()) == 4 * run.model.history.params["steps"]


def test_full_disk_leaves_the_previous_model_intact(uninterrupted, tmp_path, monkeypatch):
    uninterrupted.save(out := tmp_path / "model")
    files_before = read_files(out)

    def fail(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(keras.Model, "save_weights", fail)
    with pytest.raises(ZooError, match="No space left"):
        uninterrupted.save(out, overwrite=True)
    assert read_files(out) == files_before
    assert list(tmp_path.iterdir()) == [out]


def test_only_a_model_is_replaced_and_only_with_overwrite(sample, uninterrupted, tmp_path):
    uninterrupted.save(tmp_path / "model")
    with pytest.raises(ZooError, match="--overwrite"):
        train(sample, out=tmp_path / "model")
    uninterrupted.save(tmp_path / "model", overwrite=True)
    with pytest.raises(ZooError, match="not a model directory"):
        uninterrupted.save(tmp_path, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_os_error_of_a_callback_is_not_blamed_on_the_output(sample, tmp_path):
    error = FileNotFoundError("logs/missing.txt")
    with pytest.raises(FileNotFoundError):
        train(sample, out=tmp_path / "model", callbacks=[raise_in_epoch(0, error)])


def test_nan_loss_stops_the_run(sample, tmp_path):
    with pytest.raises(ZooError, match="loss became nan"):
        train(sample, {"learning_rate": 1e30}, out=tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_early_stopping_keeps_the_best_epoch(sample):
    class Diverge(keras.callbacks.Callback):
        def on_epoch_end(self, epoch, logs=None):
            self.model.optimizer.learning_rate = 0 if epoch else 5.0

    options = {"epochs": 20, "patience": 2, "schedule": "constant", "averaging": 0}
    run = train(sample, options, callbacks=[Diverge()])
    assert (run.report["best_epoch"], len(run.report["curves"]["dev"])) == (1, 3)
    assert run.report["scores"]["dev"]["upos"]["score"] == run.report["curves"]["dev"][0]


def test_debug_run_of_a_model_built_without_a_corpus_needs_no_distribution_metadata(
    sample, monkeypatch
):
    """With `onnxruntime-gpu` installed, there is no distribution named `onnxruntime`."""

    def fail(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "distribution", fail)
    report = zoo.train(zoo.build_model("window"), sample, debug=True, verbose=False).report
    assert report["n_words"]["train"] == sum(map(len, sample.train[:100]))
    assert len(report["curves"]["dev"]) == 2


def test_default_optimizer_equals_keras_adam_with_a_schedule():
    options = TrainingOptions(learning_rate=0.1, averaging=0.5)
    optimizer = ScheduledAdam.from_options(options, step_count=8)
    optimizer.schedule = create_schedule(options, 2, 4)
    config = optimizer.get_config() | {
        "learning_rate": keras.optimizers.schedules.CosineDecay(
            0.1, 7, 0.02, warmup_target=0.1, warmup_steps=1
        )
    }
    rng, results = np.random.default_rng(0), []
    gradients = rng.normal(size=(8, 3)).astype("float32")
    for each in optimizer, keras.optimizers.Adam.from_config(config):
        variable = keras.Variable(np.ones(3, "float32"))
        for gradient in gradients:
            each.apply([keras.ops.convert_to_tensor(gradient)], [variable])
        latest = variable.numpy()
        each.finalize_variable_values([variable])
        results.append([latest, variable.numpy()])
    np.testing.assert_allclose(*results, rtol=1e-5)
    assert not np.allclose(*results[0]), "the EMA differs from the latest weights"


def test_cyclical_schedule_is_triangular():
    schedule = create_schedule(TrainingOptions(schedule="cyclical"), 8, steps_per_epoch=1)
    assert [float(schedule(step)) for step in range(6)] == pytest.approx(
        [0.1, 0.55, 1, 0.55, 0.1, 0.55]
    )


def test_default_epochs_scale_with_the_inverse_square_root_of_the_size():
    sizes = 800_000, 200_000, 50_000, 100
    assert [count_epochs(TrainingOptions(), size) for size in sizes] == [5, 10, 20, 40]
    assert count_epochs(TrainingOptions(), 100, is_fine_tuning=True) == 10
    assert count_epochs(TrainingOptions(epochs=3), 100) == 3
