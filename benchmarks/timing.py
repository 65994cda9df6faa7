"""Time and memory measurement, shared by all benchmarks."""

import os
import platform
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def describe_machine() -> str:
    """Return the number of cores, the processor, and its widest instructions for int8."""
    cpu_info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu_info)
    flags = {
        "avx512_vnni": "AVX-512 with VNNI",
        "avx_vnni": "AVX2 with VNNI",
        "avx512f": "AVX-512",
        "avx2": "AVX2",
    }
    instructions = next((f" ({text})" for flag, text in flags.items() if flag in cpu_info), "")
    return f"{os.cpu_count()} cores of {name[1] if name else platform.machine()}{instructions}"


@contextmanager
def pin_to_cores(core_count: int) -> Iterator[None]:
    """Limit this thread, and the threads and processes that it starts, to `core_count` cores."""
    allowed_cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed_cores)[:core_count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed_cores)


def time_candidates(
    candidates: Mapping[str, Callable[[], object]], rounds: int = 3
) -> dict[str, float]:
    """Return each candidate's median wall time. Calls are interleaved to cancel drift."""
    seconds: dict[str, list[float]] = {name: [] for name in candidates}
    for _ in range(rounds):
        for name, function in candidates.items():
            start_time = time.perf_counter()
            function()
            seconds[name].append(time.perf_counter() - start_time)
    return {name: statistics.median(samples) for name, samples in seconds.items()}


def run_process(*command: str | Path, env: Mapping[str, str] | None = None) -> Usage:
    """Return the wall time, peak resident memory and CPU time of `command`, without its output."""
    # A small launcher is needed because a child's peak starts at its parent's size on Linux.
    launcher = (
        "import resource, subprocess, sys, time;"
        "start_time = time.perf_counter();"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "seconds, usage = time.perf_counter() - start_time, resource.getrusage(-1);"
        "print(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)"
    )
    arguments: Sequence[str | Path] = [sys.executable, "-S", "-c", launcher, *command]
    process = subprocess.run(
        arguments, capture_output=True, text=True, env={**os.environ, **(env or {})}
    )
    if process.returncode:
        raise RuntimeError(process.stderr)
    return Usage(*map(float, process.stdout.split()))
