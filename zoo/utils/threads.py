"""A lazy `map` on a pool of threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NoReturn, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Calls beyond one for each worker. They keep the pool busy while the caller reads or writes.
_QUEUED_CALL_COUNT = 7


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item], thread_count: int
) -> Iterator[Result]:
    """Like `map`, but a bounded number of calls run ahead of the consumer, on a thread pool.

    The calling thread iterates over `items`. An exception from there is raised after the results
    of all earlier items. A single item starts no thread.

    Args:
        function: It must release the GIL to gain from threads.
        items: The arguments, possibly endless.
        thread_count: The number of cores to occupy. With 1, the calling thread does all the work.

    Returns:
        The results, in order.

    >>> list(map_in_threads(abs, [-1, 2, -3], thread_count=2))
    [1, 2, 3]
    """
    if thread_count == 1:
        yield from map(function, items)
        return
    # The calling thread counts as one, but beside a single worker it would mostly wait.
    worker_count = max(2, thread_count - 1)
    pool = ThreadPoolExecutor(worker_count)
    pending: deque[Callable[[], Result]] = deque()
    try:
        for call in _iterate_calls(function, items):
            if pending:  # The newest call is held back, so that the last one runs in this thread.
                pending[-1] = pool.submit(pending[-1]).result
            pending.append(call)
            if len(pending) > worker_count + _QUEUED_CALL_COUNT:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()
    finally:
        # Without waiting, since the garbage collector may close this generator in a pool's thread.
        pool.shutdown(wait=False, cancel_futures=True)


def _iterate_calls(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Callable[[], Result]]:
    try:
        for item in items:
            yield partial(function, item)
    except Exception as error:
        yield partial(_raise_error, error)


def _raise_error(error: Exception) -> NoReturn:
    raise error
