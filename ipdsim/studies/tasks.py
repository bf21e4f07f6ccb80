"""Cutting a study into tasks, and doing them.

A task is a tuple of rows of the table: one solved row, or enough simulated ones to fill the lanes
of the compiled engine. No row's result depends on the task that it is in.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.specifications.run import Run
from ipdsim.studies.columns import OK, refused
from ipdsim.studies.study import Study
from ipdsim.verbs.method import Method, Row

Task = tuple[int, ...]
Rows = dict[int, Row]

TASK_CELLS = 512
REPORT_SECONDS = 1.0  # what a worker does before it reports, and so about what a kill can cost


@dataclass(frozen=True)
class Work:
    """All that a worker needs to do any task of a study."""

    study: Study
    seed: int
    threads: int = 1

    def __call__(self, tasks: Sequence[Task]) -> Rows:
        """The rows of the first task, and of as many more as fit before a report is due."""
        rows: Rows = {}
        begun = time.monotonic()
        for task in tasks:
            rows.update(zip(task, self._attempt(task), strict=True))
            if time.monotonic() - begun > REPORT_SECONDS:
                break
        return rows

    def _attempt(self, task: Task) -> list[Row]:
        try:
            return self._compute(task)
        except Exception as error:  # a user's agent may raise anything, and the rest must go on
            if len(task) == 1:
                return [refused(error)]
        half = len(task) // 2
        return self._attempt(task[:half]) + self._attempt(task[half:])

    def _compute(self, task: Task) -> list[Row]:
        study, count = self.study, len(self.study.methods)
        run = Run(seed=self.seed, engine=study.engine, threads=self.threads, progress=False)
        rows = study.applied[task[0] % count].rows(study.cells_at(np.array(task) // count), run)
        for row in rows:
            row["status"] = OK
        return rows


def plan_tasks(study: Study, pending: NDArray[np.bool_]) -> list[Task]:
    """Tasks that cover the pending rows.

    Single rows come last, and cell by cell, as the solver keeps its work on the latest match.
    """
    count = len(study.methods)
    tasks = [
        tuple((group * count + number).tolist())
        for number, method in enumerate(study.applied)
        for group in _groups(study, method, np.flatnonzero(pending[number::count]))
    ]
    return [task for task in tasks if len(task) > 1] + sorted(t for t in tasks if len(t) == 1)


def _groups(study: Study, method: Method, cells: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Runs of cells that fill the lanes which a task has room for. Else single cells."""
    # Lanes share a block only if their players are of one family and memory, and do so well only
    # if they are of like length. So the axes that decide these move slowest.
    keys = [
        study.positions(index, cells)
        for index, axis in enumerate(study.axes)
        if axis.whole or axis.address.name in ("", "continuation")
    ]
    alike = cells[np.lexsort([cells, *keys])]
    shared = method.lanes(study.base, study.engine, partial(_setting, study, alike))
    if shared is None:
        yield from cells[:, None]
        return
    cells, (replicates, room) = alike, shared
    first, lanes, limit = 0, 0.0, np.inf
    for index, (more, allowed) in enumerate(zip(replicates.tolist(), room.tolist(), strict=True)):
        if lanes and (lanes + more > min(limit, allowed) or index - first == TASK_CELLS):
            yield cells[first:index]
            first, lanes, limit = index, 0.0, np.inf
        lanes, limit = lanes + more, min(limit, allowed)
    if lanes:
        yield cells[first:]


def _setting(study: Study, cells: NDArray[np.intp], name: str, unset: float) -> NDArray[Any]:
    for index, axis in enumerate(study.axes):
        if axis.address[:2] == ("setting", name):
            return np.array(axis.values, float)[study.positions(index, cells)]
    given = study.base.settings.get(name)
    return np.full(len(cells), unset if given is None else given, float)
