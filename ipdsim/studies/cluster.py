"""Tasks on a Dask cluster. The workers return rows, so they need no shared disk."""

import pickle
import platform
import sys
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from ipdsim.core.errors import InputError
from ipdsim.studies.code import sealed
from ipdsim.studies.store import version_of
from ipdsim.studies.tasks import Rows, Work
from ipdsim.studies.workers import Batch, Report

CONNECT_SECONDS = 10
IN_FLIGHT = 2  # batches for each thread, so that none waits for the network
KEPT = "What is finished is kept: run the same command again."


class Cluster:
    """Dask itself moves a batch off a worker that dies, and gives up after a few have."""

    def __init__(self, work: Work, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "a scheduler needs Dask: in the clone, pip install '.[dask]'"
            ) from None
        self._dask, self._address = distributed, address
        self._work = sealed(work, work.study)
        self._checked: set[str] = set()
        self._out: dict[Any, Batch] = {}
        self._news = threading.Event()
        self._waiting = False
        try:
            with warnings.catch_warnings(record=True) as self._warnings:  # until Python is checked
                self._client = distributed.Client(
                    address, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"scheduler {address!r} cannot be reached ({error}). Give the address that "
                "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from None

    def size(self) -> int:
        self._check_connection()
        try:
            workers = self._client.nthreads()
            if workers.keys() - self._checked:
                self._check_pythons()
                self._checked.update(workers)
        except (OSError, CancelledError):
            raise self._lost() from None
        threads = int(sum(workers.values()))
        if not threads and not self._waiting:
            print(f"Waiting for workers to join {self._address}.", file=sys.stderr)
        self._waiting = not threads
        return IN_FLIGHT * max(threads, 1)

    def send(self, batch: Batch) -> None:
        self._check_connection()
        order = _Order(self._work, batch, platform.python_version(), version_of("ipdsim"))
        future = self._client.submit(
            pickle.loads, pickle.dumps(order), key=f"ipdsim-{uuid.uuid4()}"
        )
        future.add_done_callback(lambda _: self._news.set())
        self._out[future] = batch

    def reports(self) -> Iterator[Report]:
        self._news.wait(1)  # distributed.wait would need this to be the process's default client
        self._news.clear()
        self._check_connection()
        for future in [future for future in self._out if future.done()]:
            try:
                rows = future.result(timeout=CONNECT_SECONDS)
            except TimeoutError:  # its worker died holding it, and Dask is doing it again
                continue
            except self._dask.KilledWorker:
                rows = None
            except (CancelledError, OSError):
                raise self._lost() from None
            except Exception as error:  # a cell's own errors are rows, so this is the cluster's
                raise InputError(
                    f"the cluster cannot run the study ({error}). Its workers "
                    f"need these versions of Python and ipdsim. {KEPT}"
                ) from None
            yield self._out.pop(future), rows

    def close(self) -> None:
        self._client.close(timeout=CONNECT_SECONDS)

    def _check_pythons(self) -> None:
        """Dask asks its workers itself, so nothing of ours is sent for this."""
        ours = _minor(platform.python_version())
        for address, versions in self._client.get_versions()["workers"].items():
            if (theirs := _minor(versions["host"]["python"])) != ours:
                raise InputError(
                    f"the worker at {address} has Python {theirs}, and this is Python {ours}. "
                    f"Start the workers with Python {ours}. {KEPT}"
                )
        while self._warnings:
            warnings.warn(self._warnings.pop().message, stacklevel=1)

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> InputError:
        return InputError(f"scheduler {self._address!r} has gone. {KEPT}")


@dataclass(frozen=True)
class _Order:
    """Unpickling it does the batch.

    So the scheduler needs no ipdsim, and a worker without it reports an error, where Dask's own
    unpacking would kill it. Any bytecode stays sealed in ``work`` until the versions are checked,
    as a worker that has only just joined may get the order, and would crash on another Python's.
    """

    work: bytes
    batch: Batch
    python: str
    version: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _do, (self.work, self.batch, self.python, self.version)


def _do(work: bytes, batch: Batch, python: str, version: str) -> Rows:
    if (installed := _minor(platform.python_version())) != _minor(python):
        raise RuntimeError(f"a worker has Python {installed}, not {_minor(python)}")
    if (installed := version_of("ipdsim")) != version:
        raise RuntimeError(f"a worker has ipdsim {installed}, not {version}")
    rows: Rows = pickle.loads(work)(batch)
    return rows


def _minor(version: str) -> str:
    """Such as 3.12. Bytecode is the same throughout a minor version."""
    return ".".join(version.split(".")[:2])
