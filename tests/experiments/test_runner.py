import json
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import h5py
import pytest

import zoo
from zoo.experiments import execution
from zoo.experiments.recipe import read_recipe
from zoo.experiments.trial import SpecResolver
from zoo.inference.output_directory import OutputDirectory
from zoo.inference.presets import get_presets_directory, load_preset_vectors

REPOSITORY = Path(__file__).parents[2]
ONE_RUN = 'type = "window"\ncorpus = "sample"\nseeds = [1]\n'


@pytest.fixture
def trained_trials(monkeypatch, make_report):
    """Replace `zoo.train` by a stub that saves a simulated model, and list the trials it gets."""
    trials = []
    train_trial = execution._train_trial

    def record_trial(trial, output, verbose):
        trials.append(trial)
        if trial.label == "broken":
            raise RuntimeError("boom")
        return train_trial(trial, output, verbose)

    def train(model, corpus, out, **arguments):
        spec = SpecResolver().resolve_spec(trials[-1])
        assert corpus.checksums == spec.data
        report = make_report(**spec.to_dict(), n_words={"train": sum(map(len, corpus.train))})
        write_model(out.directory, report)
        return SimpleNamespace(report=report)

    monkeypatch.setattr(execution, "_train_trial", record_trial)
    monkeypatch.setattr(execution, "build_model", lambda *arguments, **options: None)
    monkeypatch.setitem(sys.modules, "zoo.training.trainer", SimpleNamespace(train=train))
    return trials


def write_model(directory, report):
    report.save(directory / "report.json")
    for name in "config.json", "words.onnx":
        shutil.copy(get_presets_directory() / "en-tokenizer" / name, directory)


def write_file(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def get_names(trials):
    return [trial.name for trial in trials]


def get_units(model_directory):
    return zoo.Report.load(model_directory / "report.json")["options"]["units"]


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_only_changed_runs_are_trained_again(write_recipe, trained_trials):
    zoo.run_recipe(write_recipe("seeds = [1]\n[variants.a]\nunits = 8"))
    zoo.run_recipe(write_recipe("seeds = [1]\n[variants.a]\nunits = 8"))
    zoo.run_recipe(write_recipe("seeds = [1]\n[variants.a]\nunits = 9"))
    assert get_names(trained_trials) == ["window-seed1", "a-seed1", "a-seed1"]


def test_data_and_vectors_are_compared_by_content(
    write_recipe, trained_trials, tmp_path, monkeypatch
):
    start = 'type = "window"\nseeds = [1]\nvectors = "$V"\ncorpus = { train = "../t.jsonl" }\n'
    path = write_recipe("", start)

    def count_runs(word, name, vector):
        (tmp_path / "t.jsonl").write_text(f'{{"tokens": ["{word}"], "upos": ["X"]}}\n' * 4)
        (tmp_path / name).write_text(f"a {vector}\n")
        monkeypatch.setenv("V", str(tmp_path / name))
        zoo.run_recipe(path)
        return len(trained_trials)

    assert count_runs("a", "v.txt", "1 2") == 1
    assert count_runs("a", "renamed.txt", "1 2") == 1
    assert count_runs("a", "other.txt", "1 3") == 2
    assert count_runs("b", "other.txt", "1 3") == 3


def test_preset_vectors_differ_from_their_source_file(trained_trials, tmp_path):
    path = write_file(tmp_path / "en.toml", ONE_RUN + 'vectors = "en"')  # Its reports are in en/.
    report_path = zoo.run_recipe(path) / "window-seed1.json"
    zoo.run_recipe(path)
    assert [trial.get_vector_source() for trial in trained_trials] == ["en"]

    report = zoo.Report.load(report_path)
    report["vectors"] = {"name": "glove.txt", "checksum": load_preset_vectors().checksum}
    report.save(report_path)
    zoo.run_recipe(path)
    assert len(trained_trials) == 2


@pytest.mark.parametrize(
    "recipes",
    [
        {"a/base.toml": "a/weights/base", "b/base.toml": "b/weights/base"},
        {"experiments/base.toml": "weights/base", "base.toml": "weights/base-2"},
        {"base.toml": "weights/base", "experiments/base.toml": "weights/base-2"},
    ],
)
def test_recipes_of_one_name_keep_their_own_models(trained_trials, tmp_path, recipes):
    for units, name in enumerate(recipes, 8):
        write_file(tmp_path / name, f"{ONE_RUN}[options]\nunits = {units}")
    for name in [*recipes] * 2:
        zoo.run_recipe(tmp_path / name)
    assert len(trained_trials) == 2
    assert [get_units(tmp_path / path / "window-seed1") for path in recipes.values()] == [8, 9]


@pytest.mark.parametrize("project_name", ["project", "experiments"])
def test_outputs_stay_inside_the_project(trained_trials, tmp_path, project_name):
    project = tmp_path / project_name
    (project / ".git").mkdir(parents=True)
    zoo.run_recipe(write_file(project / "base.toml", ONE_RUN))
    assert list(tmp_path.iterdir()) == [project]
    assert (project / "weights/base/window-seed1/report.json").exists()


def test_committed_recipes_save_to_the_weights_directory():
    trial = read_recipe(REPOSITORY / "experiments/pos.toml").trials[0]
    assert trial.model_directory == REPOSITORY.resolve() / "weights/pos" / trial.name


def test_recipe_never_writes_into_a_preset(trained_trials, tmp_path):
    preset = shutil.copytree(get_presets_directory() / "en-tokenizer", tmp_path / "weights/en")
    original_files = read_files(preset)
    zoo.run_recipe(write_file(tmp_path / "experiments/en.toml", ONE_RUN))
    assert (tmp_path / "weights/en-2/window-seed1").exists()
    with pytest.raises(zoo.ZooError, match="is a model directory"):
        zoo.run_recipe(write_file(tmp_path / "weights/en.toml", ONE_RUN))
    assert read_files(preset) == original_files


@pytest.mark.parametrize("kind", ["model", "directory", "report", "json"])
def test_user_files_are_never_replaced(trained_trials, make_report, tmp_path, kind):
    model_directory, report_path = (
        tmp_path / "weights/base/window-seed1",
        tmp_path / "base/window-seed1.json",
    )
    match kind:
        case "model":
            write_model(model_directory, make_report())
        case "directory":
            write_file(model_directory / "notes.txt", "mine")
        case "report":
            make_report().save(report_path)
        case "json":
            write_file(report_path, '{"mine": 1}')
    original_files = read_files(tmp_path)
    with pytest.raises(zoo.ZooError, match="1 of 1 runs failed"):
        zoo.run_recipe(write_file(tmp_path / "base.toml", ONE_RUN))
    assert original_files.items() <= read_files(tmp_path).items()
    assert not trained_trials


@pytest.mark.parametrize("is_format_1", [False, True])
def test_recipe_replaces_its_own_model(trained_trials, tmp_path, is_format_1):
    report_path = zoo.run_recipe(write_file(tmp_path / "base.toml", ONE_RUN)) / "window-seed1.json"
    model_directory = tmp_path / "weights/base/window-seed1"
    if is_format_1:  # Only the compact report identifies the model.
        shutil.copy(report_path, model_directory / "report.json")
    else:
        report_path.unlink()
    zoo.run_recipe(write_file(tmp_path / "base.toml", ONE_RUN + "[options]\nunits = 9"))
    assert get_units(model_directory) == 9


def test_failures_are_raised_after_the_other_runs(
    write_recipe, trained_trials, monkeypatch, caplog
):
    monkeypatch.delenv("UNSET", raising=False)
    text = 'seeds = [1]\n[variants.broken]\n[variants.v]\nvectors = "$UNSET"\n[variants.last]'
    with pytest.raises(zoo.ZooError, match=r"2 of 4 runs failed.*v-seed1.*\$UNSET, which is not"):
        zoo.run_recipe(write_recipe(text))
    assert get_names(trained_trials) == ["window-seed1", "broken-seed1", "last-seed1"]
    assert "broken-seed1 failed: RuntimeError('boom')" in caplog.text


def test_locked_run_is_skipped(write_recipe, trained_trials, tmp_path):
    path = write_recipe("seeds = [1, 2]")
    with OutputDirectory(tmp_path / "weights/tiny/window-seed1").acquire_lock():
        zoo.run_recipe(path)
    zoo.run_recipe(path)
    assert get_names(trained_trials) == ["window-seed2", "window-seed1"]


@pytest.mark.parametrize(
    "step", ["_delete_stale_checkpoint", "load_corpus", "build_model", "compact_report"]
)
def test_second_runner_is_locked_out_until_the_report_is_saved(
    write_recipe, trained_trials, monkeypatch, step
):
    path = write_recipe("seeds = [1]")
    [trial] = read_recipe(path).trials
    spec, outcomes = SpecResolver().resolve_spec(trial), []
    run_step = getattr(execution, step)

    def run_second_runner_before_step(*arguments, **options):
        monkeypatch.setattr(execution, step, run_step)
        outcomes.append(execution.execute_trial(trial, spec))
        return run_step(*arguments, **options)

    monkeypatch.setattr(execution, step, run_second_runner_before_step)
    zoo.run_recipe(path)
    outcomes.append(execution.execute_trial(trial, spec))
    assert outcomes == [execution.Outcome.LOCKED, execution.Outcome.FINISHED]
    assert get_names(trained_trials) == ["window-seed1"]


def test_only_a_checkpoint_with_the_same_spec_is_kept(write_recipe, trained_trials):
    path = write_recipe("seeds = [1, 2]")
    trials = read_recipe(path).trials
    trials[0].model_directory.parent.mkdir(parents=True)
    checkpoints = [OutputDirectory(trial.model_directory).checkpoint_path for trial in trials]
    for checkpoint in checkpoints:
        with h5py.File(checkpoint, "w") as file:
            file["run"] = json.dumps({"settings": SpecResolver().resolve_spec(trials[0]).to_dict()})
    zoo.run_recipe(path)
    assert [checkpoint.exists() for checkpoint in checkpoints] == [True, False]


def test_train_sizes_give_one_table_and_a_curve_for_each_variant(write_recipe, trained_trials):
    path = write_recipe("seeds = [1]\ntrain_sizes = [80, 20]\n[variants.small]\nunits = 8")
    zoo.run_recipe(path)
    comparison = zoo.compare(zoo.run_recipe(path))
    assert get_names(trained_trials)[:3] == [
        *("window-seed1", "window+train=80-seed1", "window+train=20-seed1")
    ]
    [ranking] = comparison.rankings
    assert len(ranking.rows) == len(trained_trials) == 6
    figure = comparison.plot("learning-curve", *(row.variant for row in ranking.rows)).figure
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    curves = dict(zip(names, figure.axes[0].lines, strict=True))
    assert curves.keys() == {"window", "small"}
    labels = "small+train=20", "small+train=80", "small"
    assert list(curves["small"].get_ydata()) == [comparison[label].test for label in labels]


def test_only_selects_labels(write_recipe, trained_trials):
    path = write_recipe("seeds = [1]\n[grid]\nunits = [8, 16]")
    zoo.run_recipe(path, only=["*=16"])
    assert get_names(trained_trials) == ["window+units=16-seed1"]
    with pytest.raises(zoo.ZooError, match="Unknown label"):
        zoo.run_recipe(path, only=["gru"])


def test_quick_mode_needs_no_data_and_leaves_no_files(write_recipe, trained_trials, tmp_path):
    start = 'type = "window"\ncorpus = "conll2003"\nvectors = "$UNSET"\nbaseline = "z"\n'
    path = write_recipe("[variants.z]", start)
    comparison = zoo.compare(zoo.run_recipe(path, quick=True))
    assert get_names(trained_trials) == ["window-seed1", "z-seed1"]
    settings = {(trial.corpus, trial.vectors, trial.options.epochs) for trial in trained_trials}
    assert settings == {("sample", None, 2)}
    assert comparison["z"].verdict == "baseline"
    assert list(read_files(tmp_path)) == [path]


@pytest.mark.slow
def test_command_and_unguarded_script_share_a_recipe(write_recipe, tmp_path, python):
    path = write_recipe('seeds = [1, 2]\nvectors = "en"\n[options]\nepochs = 1\nunits = 8')
    script = write_file(
        tmp_path / "script.py",
        "import logging, sys, zoo\nlogging.basicConfig(level=logging.INFO)\n"
        "zoo.run_recipe(sys.argv[1], isolate=True)",
    )
    processes = [
        subprocess.Popen([sys.executable, *arguments, path], stderr=subprocess.PIPE, text=True)
        for arguments in (["-m", "zoo", "run"], [script])
    ]
    logs = "".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0], logs
    assert [logs.count(f"tiny/window-seed{seed}: trained") for seed in (1, 2)] == [1, 1]
    assert zoo.load(tmp_path / "weights/tiny/window-seed2").columns == ("upos",)

    rerun = (
        "import sys, zoo; comparison = zoo.compare(zoo.run_recipe(sys.argv[1]))\n"
        "print(comparison['window'].seeds, {'keras', 'tensorflow'} & sys.modules.keys())"
    )
    assert python("-c", rerun, path).stdout == "2 set()\n"
