"""The Ray backend, and the two commands that use it, on a private cluster on the loopback."""

import os
import subprocess
import sys
import time
from contextlib import chdir, suppress
from pathlib import Path

import psutil
import pytest

import zoo
from zoo.utils.parallel import RayBackend, map_tasks

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Use the loopback on any system.
        ray = pytest.importorskip("ray")
        # Even with the dashboard and usage statistics off, this server queries cloud metadata.
        patch.setattr("ray._private.services.start_api_server", lambda *a, **k: (None, None))
        with patch.context() as cluster_environment:  # A cluster that zoo did not start.
            cluster_environment.delenv("ORT_DISABLE_TELEMETRY")
            context = ray.init(
                "local", num_cpus=2, include_dashboard=False, object_store_memory=10**8
            )
        assert context.address_info["gcs_address"].startswith("127.0.0.1:")
        yield context.address_info["gcs_address"]
        ray.shutdown()


def run_and_kill_worker(arguments, is_target):
    """Run a command, kill the first Ray worker that opens a matching file, and return the log."""
    with subprocess.Popen(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True
    ) as command:
        while not kill_worker(is_target):
            assert command.poll() is None, f"No worker opened the file: {command.stderr.read()}"
            time.sleep(0.05)
        log = command.communicate()[1]
    assert command.returncode == 0, log
    return log


def kill_worker(is_target):
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            is_worker = process.name().startswith("ray::")
            if is_worker and any(is_target(file.path) for file in process.open_files()):
                process.kill()
                return True
    return False


def test_task_errors_and_crashes_do_not_stop_other_tasks(address):
    def parse_or_crash(text):
        return os._exit(1) if text == "crash" else int(text)

    futures = dict(map_tasks(parse_or_crash, ["crash", "x", "1"], RayBackend(address)))
    assert futures["1"].result() == 1
    assert type(futures["x"].exception()) is ValueError
    with pytest.raises(zoo.ZooError, match=r"^the Ray worker or its node crashed[^\n]*$"):
        futures["crash"].result()


def test_workers_start_with_telemetry_off(address):
    def read_initial_environment(name):
        return os.environ.get(name)

    names = ["ORT_DISABLE_TELEMETRY", "TF_ENABLE_ONEDNN_OPTS"]
    futures = dict(map_tasks(read_initial_environment, names, RayBackend(address)))
    assert [futures[name].result() for name in names] == ["1", "0"]


def test_more_cpus_than_any_node_has_is_an_error(address):
    with pytest.raises(zoo.ZooError, match=r"needs 3 CPUs \(--threads\).* has 2"):
        list(map_tasks(abs, [1], RayBackend(address, cpu_count=3)))


def test_unshared_directory_is_an_error(address, tmp_path):
    # On Linux this path names another directory in each process, as a local disk does on each node.
    if not Path("/proc/self/cwd").exists():
        pytest.skip("needs procfs")
    with chdir(tmp_path):
        backend = RayBackend(address, shared_directories=(Path("/proc/self/cwd/out"),))
        [(_, future)] = map_tasks(abs, [1], backend)
    with pytest.raises(zoo.ZooError, match="out is not shared with the Ray worker"):
        future.result()
    assert list((tmp_path / "out").iterdir()) == []


def test_recipe_result_is_unchanged_by_a_killed_worker(address, write_recipe):
    path = write_recipe("seeds = [1]\n[options]\nepochs = 1\nunits = 8")
    arguments = ["-m", "zoo", "run", path, "--ray", address]
    log = run_and_kill_worker(arguments, lambda file: file.endswith(".window-seed1.lock"))
    assert "Runs: 1 trained" in log
    [report_path] = path.with_suffix("").iterdir()
    remote_report = zoo.Report.load(report_path)
    report_path.unlink()
    zoo.run_recipe(path, verbose=False)
    assert zoo.Report.load(report_path)["scores"] == remote_report["scores"]


def test_annotation_is_unchanged_by_a_killed_worker(address, sample, python, tmp_path):
    inputs = tmp_path / "inputs"
    for index, repeat_count in enumerate([30, 1, 2]):
        zoo.write(sample.train * repeat_count, inputs / f"{index}.jsonl")
    arguments = ["-m", "zoo", "annotate", "en-pos", inputs, "--to", "jsonl", "--out"]
    run_and_kill_worker(
        [*arguments, tmp_path / "remote", "--ray", address],
        lambda file: file == str(inputs / "0.jsonl"),
    )
    python(*arguments, tmp_path / "local")
    local, remote = (
        {file.name: file.read_bytes() for file in (tmp_path / name).glob("[!.]*")}
        for name in ("local", "remote")
    )
    assert len(local) == 3
    assert remote == local
