"""`map_tasks`, and the interface of its backends."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Protocol, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Backend(Protocol):
    """Where tasks run: `InProcessBackend`, `SubprocessBackend` or `RayBackend`."""

    def run_tasks(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Callable[[], Result]]]:
        """Yield each item with a function that returns its result or raises its error."""
        ...


class InProcessBackend:
    """Runs the tasks one after another in the calling process."""

    def run_tasks(
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Callable[[], Result]]]:
        return ((item, partial(function, item)) for item in items)


def map_tasks(
    function: Callable[[Item], Result], items: Iterable[Item], backend: Backend | None = None
) -> Iterator[tuple[Item, Future[Result]]]:
    """Call `function` on each item. A failed task does not stop the others.

    Args:
        function: Takes one item. Outside this process, it and the items must be picklable.
        items: The argument of each task.
        backend: Where the tasks run; by default in this process.

    Yields:
        Each item with its completed future, in order of completion. `future.result()` raises the
        task's own exception, or a `ZooError` if its worker crashed.

    Raises:
        ZooError: The backend cannot run any task, as when a cluster is unreachable.

    >>> [(item, future.result()) for item, future in map_tasks(len, ["a", "bc"])]
    [('a', 1), ('bc', 2)]
    """
    for item, get_result in (backend or InProcessBackend()).run_tasks(function, items):
        future: Future[Result] = Future()
        try:
            future.set_result(get_result())
        except Exception as error:
            future.set_exception(error)
        yield item, future
