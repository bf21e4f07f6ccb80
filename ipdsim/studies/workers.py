"""Where tasks run: in this process, or in one process for each core."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from ipdsim.core.errors import InputError
from ipdsim.core.worker import Worker, WorkerDiedError, ready
from ipdsim.studies.code import sealed
from ipdsim.studies.tasks import Rows, Task, Work

Batch = Sequence[Task]
Report = tuple[Batch, Rows | None]  # None if the worker died

PYTHON_ERROR = 1  # the exit status after an uncaught exception
ONE_THREAD = dict.fromkeys(  # for linear algebra, as the workers already fill the cores
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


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
    """A worker that dies is replaced."""

    def __init__(self, work: Work, count: int) -> None:
        self._work, self._count = sealed(work, work.study), count
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Batch] = {}
        self._answered = False

    def size(self) -> int:
        return self._count

    def send(self, batch: Batch) -> None:
        try:
            worker = self._idle.pop() if self._idle else Worker(self._work, ONE_THREAD)
        except (WorkerDiedError, OSError) as error:
            raise InputError(f"a worker could not start ({error}). Set workers to 1.") from None
        self._busy[worker] = batch
        worker.send(batch)

    def reports(self) -> Iterator[Report]:
        for worker in ready(self._busy, seconds=1):
            try:
                rows = worker.receive()
            except WorkerDiedError as death:
                rows = None
                if death.status == PYTHON_ERROR and not self._answered:
                    raise InputError(
                        "the workers could not start, for the reason above. Set workers to 1."
                    ) from None
            else:
                self._answered = True
                self._idle.append(worker)
            yield self._busy.pop(worker), rows

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.close()
