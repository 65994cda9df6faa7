import threading
from itertools import count, islice

import pytest

from zoo.utils.threads import map_in_threads


@pytest.mark.parametrize("thread_count", [1, 3])
@pytest.mark.parametrize("item_count", [0, 1, 2, 50])
def test_results_match_map(thread_count, item_count):
    items = range(item_count)
    assert list(map_in_threads(str, items, thread_count)) == list(map(str, items))


def test_lookahead_is_bounded():
    items = count()
    assert list(islice(map_in_threads(str, items, 2), 2)) == ["0", "1"]
    assert next(items) < 20


def test_calls_run_concurrently():
    barrier = threading.Barrier(2, timeout=60)
    results = map_in_threads(lambda is_waiting: is_waiting and barrier.wait(), [1, 1, 0], 2)
    assert sorted(results) == [0, 0, 1]


def test_single_item_runs_in_calling_thread():
    assert list(map_in_threads(lambda _: threading.get_ident(), [0], 4)) == [threading.get_ident()]


@pytest.mark.parametrize("is_raised_by_iterator", [False, True])
def test_exception_is_raised_after_earlier_results(is_raised_by_iterator):
    texts = ["1", "2", "x", "4"]
    results = map_in_threads(int, map(int, texts) if is_raised_by_iterator else texts, 2)
    assert list(islice(results, 2)) == [1, 2]
    with pytest.raises(ValueError, match="'x'"):
        next(results)
