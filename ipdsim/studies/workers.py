"""Where tasks run: in this process, or in one process for each core.

The processes have a pipe each rather than a ``ProcessPoolExecutor``, which cannot tell whose task
died with a worker, cannot stop its workers on Ctrl-C, and leaves them running if it is killed.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Protocol, cast

import cloudpickle
from threadpoolctl import threadpool_limits

from ipdsim.errors import InputError
from ipdsim.studies.tasks import Rows, Task, Work

Batch = Sequence[Task]
Report = tuple[Batch, Rows | None]  # None if the worker died

PYTHON_ERROR = 1  # the exit status after an uncaught exception


class Workers(Protocol):
    def size(self) -> int:
        """How many batches may be out at once."""

    def send(self, batch: Batch) -> None: ...

    def reports(self) -> Iterator[Report]:
        """Wait a while, and yield the batches that have come back."""

    def close(self) -> None:
        """Stop all work at once."""


class ThisProcess:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._batches: list[Batch] = []

    def size(self) -> int:
        return 1

    def send(self, batch: Batch) -> None:
        self._batches.append(batch)

    def reports(self) -> Iterator[Report]:
        batch = self._batches.pop()
        yield batch, self._work(batch)

    def close(self) -> None:
        self._batches.clear()


class Processes:
    """Workers of the start method in force. One that dies is replaced."""

    def __init__(self, work: Work, count: int) -> None:
        self._work, self._count = sealed(work), count
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, Batch] = {}
        self._answered = False

    def size(self) -> int:
        return self._count

    def send(self, batch: Batch) -> None:
        idle = self._processes.keys() - self._busy.keys()
        pipe = idle.pop() if idle else self._start()
        self._busy[pipe] = batch
        with suppress(OSError):  # it has died, which ``reports`` will find
            pipe.send(batch)

    def reports(self) -> Iterator[Report]:
        for pipe in cast(list[Connection], wait(list(self._busy), timeout=1)):
            try:
                rows = pipe.recv()
                self._answered = True
            except (EOFError, OSError):
                rows = None
                if self._stop(pipe) == PYTHON_ERROR and not self._answered:
                    raise InputError(
                        "the workers could not start, for the reason above. Set workers to 1."
                    ) from None
            yield self._busy.pop(pipe), rows

    def close(self) -> None:
        for pipe in list(self._processes):
            self._stop(pipe)

    def _start(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.Process(target=_serve, args=(theirs, self._work), daemon=True)
        with _script_hidden():
            process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _stop(self, pipe: Connection) -> int | None:
        process = self._processes.pop(pipe)
        if pipe.poll():  # it may be on its way out, with a status to tell
            process.join(1)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode


def sealed(work: object) -> bytes:
    """What another process needs, with any agent class of the user's script or notebook in it."""
    try:
        return bytes(cloudpickle.dumps(work))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"the study cannot be sent to workers ({error}). Define your agent's class in a "
            "module that they can import, or set workers to 1."
        ) from None


@contextmanager
def _script_hidden() -> Iterator[None]:
    """Keep a spawned worker from running the user's script again, guarded or not.

    Spawning is not only for macOS and Windows: importing Mesa makes it the rule everywhere.
    """
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script


def _serve(pipe: Connection, order: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the parent answers it
    threading.Thread(target=_die_with_parent, daemon=True).start()
    work = pickle.loads(order)
    with threadpool_limits(1), suppress(EOFError, OSError):
        while True:
            pipe.send(work(pipe.recv()))


def _die_with_parent() -> None:
    cast(BaseProcess, multiprocessing.parent_process()).join()
    os._exit(0)
