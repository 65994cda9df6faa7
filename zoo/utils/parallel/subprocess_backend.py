"""One subprocess for each task, so that its memory is released and its crash is contained."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from zoo.errors import ZooError
from zoo.utils.parallel.tasks import Item, Result

logger = logging.getLogger("zoo")

_MISSING_GUARD_EXIT_CODE = 78


@dataclass(frozen=True)
class SubprocessBackend:
    """Runs the tasks one after another, each in a new process.

    Attributes:
        preload_modules: Modules that the fork server imports once for all tasks.
        import_main: Whether each process first imports the caller's script, for its definitions.
            Only then does the script need an `if __name__ == "__main__":` guard.
    """

    preload_modules: tuple[str, ...] = ()
    import_main: bool = False

    def run_tasks(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Callable[[], Result]]]:
        # multiprocessing sets this attribute while a new process imports the caller's script.
        if getattr(multiprocessing.current_process(), "_inheriting", False):
            os._exit(_MISSING_GUARD_EXIT_CODE)
        for item in items:
            yield item, partial(self._run_in_subprocess, partial(function, item))

    def _run_in_subprocess(self, task: Callable[[], Result]) -> Result:
        context: Any = multiprocessing.get_context("spawn" if os.name == "nt" else "forkserver")
        context.set_forkserver_preload(["zoo.utils.environment", *self.preload_modules])
        receiver, sender = context.Pipe(duplex=False)
        arguments = task, sender, dict(os.environ), logger.getEffectiveLevel()
        process = context.Process(target=_run_worker, args=arguments)
        with sender, nullcontext() if self.import_main else _hide_main_module():
            process.start()
        try:
            result, error = receiver.recv()
        except EOFError:
            process.join()
            raise ZooError(_describe_exit_code(process.exitcode)) from None
        except BaseException:
            process.terminate()
            raise
        finally:
            process.join()
            receiver.close()
        if error is not None:
            raise error
        return result


@contextmanager
def _hide_main_module() -> Iterator[None]:
    """Prevent multiprocessing from importing the caller's script in a process started here."""
    main_module, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main_module


def _describe_exit_code(exit_code: int) -> str:
    if exit_code == _MISSING_GUARD_EXIT_CODE:
        return (
            "the worker process imports your script for its definitions, which started the run "
            'again. Put the call under `if __name__ == "__main__":`'
        )
    if exit_code >= 0:
        return f"the worker process exited with status {exit_code}"
    name = signal.Signals(-exit_code).name
    hint = ", possibly because memory ran out" if name == "SIGKILL" else ""
    return f"the worker process was terminated by {name}{hint}"


def _run_worker(
    task: Callable[[], object], sender: Connection, environment: dict[str, str], log_level: int
) -> None:
    os.environ.update(environment)  # The fork server has the variables from when it started.
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C.
    logger.setLevel(log_level)
    if not logger.hasHandlers():
        logger.addHandler(logging.StreamHandler())
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        sender.send((task(), None))
    except Exception as error:
        error.add_note(f"In the worker process:\n{traceback.format_exc()}")
        sender.send((None, error))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
