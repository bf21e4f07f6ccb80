"""What the benchmarks share: timing, peak memory, one core, and the table."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

Burst = tuple[int, Callable[[], object]]  # a number of steps, and the call that takes them


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The least wall time of ``repeats`` calls, after one that warms caches and compiles."""
    work()
    times = []
    for _ in range(repeats):
        begun = time.perf_counter()
        work()
        times.append(time.perf_counter() - begun)
    return min(times)


def least_seconds(works: Mapping[str, Callable[[], object]], turns: int = 5) -> dict[str, float]:
    """Each work's least processor time. They take turns, so a busy machine slows all alike.

    A first turn warms caches and compiles.
    """
    times: dict[str, list[float]] = {name: [] for name in works}
    for _ in range(1 + turns):
        for name, work in works.items():
            begun = time.process_time()
            work()
            times[name].append(time.process_time() - begun)
    return {name: min(spent[1:]) for name, spent in times.items()}


def best_rates(bursts: Mapping[str, Burst], turns: int = 5) -> dict[str, float]:
    """Steps in a second of processor time."""
    seconds = least_seconds({name: work for name, (_, work) in bursts.items()}, turns)
    return {name: steps / seconds[name] for name, (steps, _) in bursts.items()}


def peak_megabytes(code: str) -> float:
    """The peak resident memory of a new Python process that runs ``code`` (Linux)."""
    # VmHWM starts afresh in the new program, where ru_maxrss would inherit this process's peak.
    report = "\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    done = subprocess.run([sys.executable, "-c", code + report], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 1024


@contextmanager
def one_core() -> Iterator[None]:
    """Confine this thread, and all that it starts, to one core (Linux)."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """A Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print()
