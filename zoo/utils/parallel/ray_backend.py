"""Tasks on a Ray cluster. Ray schedules them, and retries those whose worker or node crashes."""

import logging
import os
import socket
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from zoo.errors import ZooError
from zoo.utils.environment import ENVIRONMENT_DEFAULTS
from zoo.utils.imports import import_optional
from zoo.utils.parallel.tasks import Item, Result

logger = logging.getLogger("zoo")

_MAX_RETRIES = 3
_POLL_SECONDS = 5
# An autoscaling cluster may have no node with a CPU until tasks are pending.
_SCALE_UP_TIMEOUT_SECONDS = 600


@dataclass(frozen=True)
class RayBackend:
    """Runs the tasks concurrently on the cluster at `address`.

    Attributes:
        address: As for `ray.init`. A connection that the caller already has is used instead.
        cpu_count: CPUs reserved for each task.
        reuse_workers: If false, a worker exits after one task, which releases its memory.
        shared_directories: Directories that tasks write to, created if necessary. A task fails
            before it starts if its worker does not share them with this machine.
    """

    address: str
    cpu_count: int = 1
    reuse_workers: bool = True
    shared_directories: tuple[Path, ...] = ()

    def run_tasks(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Callable[[], Result]]]:
        if not (items := list(items)):
            return
        with (
            _connect_to_cluster(self.address) as ray,
            _create_markers(self.shared_directories) as markers,
        ):
            self._wait_for_capacity(ray, timeout=None)
            remote_task = ray.remote(
                num_cpus=self.cpu_count,
                max_calls=0 if self.reuse_workers else 1,
                max_retries=_MAX_RETRIES,
                runtime_env={"env_vars": {name: os.environ[name] for name in ENVIRONMENT_DEFAULTS}},
            )(_run_task)
            pending = {remote_task.remote(function, item, markers): item for item in items}
            while pending:
                finished, _ = ray.wait(list(pending), timeout=_POLL_SECONDS)
                for reference in finished:
                    yield pending.pop(reference), partial(_get_result, ray, reference)
                if not finished:
                    self._wait_for_capacity(ray, _SCALE_UP_TIMEOUT_SECONDS)

    def _wait_for_capacity(self, ray: Any, timeout: float | None) -> None:
        """Raise if no node can run a task, because Ray would keep it pending indefinitely.

        While the cluster has no CPU at all, wait for `timeout` seconds, or return if it is None.
        """
        start_time = time.monotonic()
        while not (max_cpu_count := _get_max_cpu_count(ray)):
            if timeout is None:
                logger.warning("Waiting for a node with a CPU to join the Ray cluster")
                return
            if time.monotonic() - start_time >= timeout:
                raise ZooError(f"No node of the Ray cluster has had a CPU for {timeout} seconds")
            time.sleep(_POLL_SECONDS)
        if self.cpu_count > max_cpu_count:
            raise ZooError(
                f"Each task needs {self.cpu_count} CPUs (--threads), but the largest node of the "
                f"Ray cluster has {max_cpu_count:g}"
            )


@contextmanager
def _connect_to_cluster(address: str) -> Iterator[Any]:
    """Yield the `ray` module, connected."""
    ray = import_optional("ray", "ray")
    with ExitStack() as stack:
        if not ray.is_initialized():
            try:
                ray.init(address, logging_level=logging.WARNING)
            except (ConnectionError, RuntimeError, ValueError) as error:
                cause = _get_first_line(error)
                raise ZooError(f"Cannot reach a Ray cluster at {address}: {cause}") from None
            stack.callback(ray.shutdown)
        try:
            yield ray
        except (ray.exceptions.RayError, ConnectionError) as error:
            cause = _get_first_line(error)
            raise ZooError(f"The Ray cluster at {address} failed: {cause}") from None


@contextmanager
def _create_markers(directories: Iterable[Path]) -> Iterator[list[Path]]:
    """Yield a temporary file in each directory. Only a worker that shares it can see the file."""
    with ExitStack() as stack:
        markers = []
        for directory in directories:
            directory.mkdir(parents=True, exist_ok=True)
            file = stack.enter_context(tempfile.NamedTemporaryFile(prefix=".ray-", dir=directory))
            markers.append(Path(file.name).absolute())
        yield markers


def _get_max_cpu_count(ray: Any) -> float:
    counts = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
    return max(counts, default=0)


def _run_task(function: Callable[[Item], Result], item: Item, markers: list[Path]) -> Result:
    for marker in markers:
        if not marker.exists():
            raise ZooError(
                f"{marker.parent} is not shared with the Ray worker on {socket.gethostname()}. "
                "Use a directory that every node mounts at the same path"
            )
    return function(item)


def _get_result(ray: Any, reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        raise error.cause from error
    except ray.exceptions.RayError as error:
        raise ZooError(
            f"the Ray worker or its node crashed ({type(error).__name__}): {_get_first_line(error)}"
        ) from None


def _get_first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
