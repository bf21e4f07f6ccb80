"""A function in a process of its own, which can be killed at any moment and never outlives us.

The process is loky's: a fresh interpreter that does not run the user's script again. loky's
executor is not used, as it waits at exit for a task to end, and leaks semaphores when killed.
"""

import os
import pickle
import signal
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any

from loky.backend.process import LokyProcess

EXIT_SECONDS = 1  # for a process that has closed its pipe to end by itself
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # on Windows, any signal kills


class WorkerDiedError(Exception):
    """The process ended without an answer. ``status`` is its exit status."""

    def __init__(self, status: int | None) -> None:
        super().__init__(f"a worker ended with status {status}")
        self.status = status


class Worker:
    """Applies a pickled function to whatever it is sent, with ``environment`` added to ours."""

    def __init__(self, function: bytes, environment: Mapping[str, str] | None = None) -> None:
        self._pipe, theirs = Pipe()
        watched, self._held = Pipe(duplex=False)  # never written, and closed when we end
        self._process = LokyProcess(
            target=_serve, args=(function, theirs, watched), daemon=True, env=environment
        )
        with theirs, watched:
            try:
                self._process.start()
            except BrokenPipeError:
                raise WorkerDiedError(None) from None

    def send(self, question: object) -> None:
        with suppress(OSError):  # it has died, which ``receive`` will find
            self._pipe.send(question)

    def receive(self) -> Any:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):  # Windows reports a broken pipe, others the end of a file
            self._process.join(EXIT_SECONDS)
            self.close()
            raise WorkerDiedError(self._process.exitcode) from None

    def close(self) -> None:
        """Kill the process. Any thread may, even while another waits for its answer."""
        if self._process.is_alive():
            with suppress(OSError):  # it has just ended. loky's processes have no ``kill``
                os.kill(self._process.pid, KILL)
        self._process.join()


def ready(workers: Iterable[Worker], seconds: float) -> list[Worker]:
    """Those that have answered or died, after waiting at most so long for the first."""
    by_pipe: dict[Any, Worker] = {worker._pipe: worker for worker in workers}
    return [by_pipe[pipe] for pipe in wait(list(by_pipe), seconds)]


def _serve(function: bytes, pipe: Connection, watched: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the parent answers it
    threading.Thread(target=_end_with_parent, args=(watched,), daemon=True).start()
    answer = pickle.loads(function)
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(answer(pipe.recv()))


def _end_with_parent(watched: Connection) -> None:
    wait([watched])
    os._exit(0)
