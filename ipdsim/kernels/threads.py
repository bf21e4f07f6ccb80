"""Kernels on a pool of threads, in chunks short enough to stop at once on Ctrl-C."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

Task = TypeVar("Task")

CHUNK_SECONDS = 0.02


class Pacer:
    """Cuts one thread's work into chunks of about ``CHUNK_SECONDS``."""

    def __init__(self, stopped: threading.Event) -> None:
        self._stopped = stopped

    def check(self) -> None:
        """End this thread's work if it has been stopped."""
        if self._stopped.is_set():
            raise CancelledError

    def chunks(self, first: int, last: int, size: int) -> Iterator[tuple[int, int]]:
        """Ranges that cover ``first`` to ``last``. ``size`` is a length that is surely quick."""
        while first < last:
            self.check()
            begun, end = time.perf_counter(), min(first + size, last)
            yield first, end
            first = end
            if time.perf_counter() - begun < CHUNK_SECONDS / 2:
                size *= 2


def run_on_threads(
    work: Callable[[Task, Pacer], None], tasks: Iterable[Task], threads: int
) -> None:
    """Do ``work`` for every task. An error or an interrupt stops all threads."""
    stopped, lock, queue = threading.Event(), threading.Lock(), iter(tasks)
    pacer = Pacer(stopped)

    def drain() -> None:
        while not stopped.is_set():
            with lock:
                task = next(queue, None)
            if task is None:
                return
            work(task, pacer)

    if threads == 1:  # this one will do, as it comes back to Python after each chunk
        drain()
        return
    with ThreadPoolExecutor(threads) as pool:
        try:
            running = {pool.submit(drain) for _ in range(threads)}
            while running:  # a wait without a timeout cannot be interrupted on Windows
                done, running = wait(running, timeout=0.1, return_when="FIRST_EXCEPTION")
                for future in done:
                    future.result()
        finally:
            stopped.set()
