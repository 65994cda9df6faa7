import os
import signal

import pytest

from zoo import ZooError
from zoo.utils.parallel import SubprocessBackend, map_tasks

SCRIPT = """
from zoo.utils.parallel import SubprocessBackend, map_tasks

def double(number):
    return 2 * number

if {condition}:
    for _, future in map_tasks({function}, [-2], SubprocessBackend(import_main={import_main})):
        print(future.exception() or future.result())
"""


@pytest.mark.parametrize("backend", [None, SubprocessBackend()], ids=["in-process", "subprocess"])
def test_failed_task_does_not_stop_the_others(backend):
    futures = dict(map_tasks(int, ["1", "x", "3"], backend))
    assert (futures["1"].result(), futures["3"].result()) == (1, 3)
    with pytest.raises(ValueError, match="invalid literal"):
        futures["x"].result()


@pytest.mark.parametrize(
    "function, argument, message",
    [
        (os._exit, 3, "exited with status 3$"),
        (signal.raise_signal, signal.SIGTERM, "terminated by SIGTERM$"),
        (signal.raise_signal, signal.SIGKILL, "SIGKILL, possibly because memory ran out"),
    ],
)
def test_subprocess_crash_names_its_cause(function, argument, message):
    [(_, future)] = map_tasks(function, [argument], SubprocessBackend())
    with pytest.raises(ZooError, match=message):
        future.result()


def test_subprocess_gets_the_current_environment(monkeypatch):
    for value in "first", "second":
        monkeypatch.setenv("ZOO_TEST_VALUE", value)
        futures = map_tasks(
            os.getenv, ["ZOO_TEST_VALUE", "ORT_DISABLE_TELEMETRY"], SubprocessBackend()
        )
        assert [future.result() for _, future in futures] == [value, "1"]


@pytest.mark.parametrize(
    "condition, function, import_main, expected",
    [
        ("True", "abs", False, "2\n"),
        ("__name__ == '__main__'", "double", True, "-4\n"),
        ("True", "double", True, 'under `if __name__ == "__main__":`\n'),
    ],
)
def test_main_guard_is_needed_only_to_import_the_script(
    python, tmp_path, condition, function, import_main, expected
):
    script = tmp_path / "script.py"
    script.write_text(
        SCRIPT.format(condition=condition, function=function, import_main=import_main)
    )
    process = python(script)
    assert process.stdout.endswith(expected)
    assert (process.stdout.count("\n"), process.stderr) == (1, "")
