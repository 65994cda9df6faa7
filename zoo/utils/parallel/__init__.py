"""Apply a function to items in this process, in subprocesses or on a Ray cluster."""

from zoo.utils.parallel.ray_backend import RayBackend
from zoo.utils.parallel.subprocess_backend import SubprocessBackend
from zoo.utils.parallel.tasks import Backend, InProcessBackend, map_tasks

__all__ = ["Backend", "InProcessBackend", "RayBackend", "SubprocessBackend", "map_tasks"]
