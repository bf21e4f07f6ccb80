"""Cutting a study into tasks, and doing them.

A task is a tuple of rows of the table: one solved row, or enough simulated ones to fill the lanes
of the compiled engine. No row's result depends on the task that it is in.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.simulation.simulating import Plan, simulate_all
from ipdsim.specifications.match import Horizon
from ipdsim.studies import columns
from ipdsim.studies.canonical import derived_seed
from ipdsim.studies.cell import Cell
from ipdsim.studies.columns import Row
from ipdsim.studies.study import Study

Task = tuple[int, ...]
Rows = dict[int, Row]

LANES = 64  # of one block of the compiled engine
TASK_ROUNDS = 10**8  # well under a second
TASK_CELLS = 256
TASK_COUNTS = 2**18  # replicates times outcomes: a few megabytes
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
                return [columns.refused(error)]
        half = len(task) // 2
        return self._attempt(task[:half]) + self._attempt(task[half:])

    def _compute(self, task: Task) -> list[Row]:
        methods = self.study.methods
        cells = [self.study.cell(row // len(methods)) for row in task]
        method = methods[task[0] % len(methods)]
        if method != "simulate":
            return [_solve(cell, method) for cell in cells]
        run: dict[str, Any] = {"engine": self.study.engine, "threads": self.threads}
        if self.study.base.network is not None:
            return [self._populate(cell, run) for cell in cells]
        plans = [self._plan(cell) for cell in cells]
        return list(map(columns.simulated, simulate_all(plans, progress=False, **run)))

    def _plan(self, cell: Cell) -> Plan:
        match, horizon = cell.match(), Horizon.of_run(**cell.ending())
        return Plan(match, horizon, cell.replicates, derived_seed(self.seed, match, horizon))

    def _populate(self, cell: Cell, run: dict[str, Any]) -> Row:
        from ipdsim.population import simulate_population

        population, ending = cell.population(), cell.ending()
        seed = derived_seed(self.seed, population, ending)
        result = simulate_population(
            population, replicates=cell.replicates, seed=seed, progress=False, **ending, **run
        )
        return columns.populated(result)


def _solve(cell: Cell, method: str) -> Row:
    from ipdsim.solution import solve

    given: dict[str, Any] = {"k": cell.k} if method == "shift" else {}
    if method == "exact":
        given = cell.ending()
    return columns.solved(solve(cell.match(), method=method, **given))


def plan_tasks(study: Study, pending: NDArray[np.bool_]) -> list[Task]:
    """Tasks that cover the pending rows."""
    tasks: list[Task] = []
    count = len(study.methods)
    for number, method in enumerate(study.methods):
        cells = np.flatnonzero(pending[number::count])
        if method == "simulate" and study.base.network is None and _is_compiled(study):
            tasks += (tuple((group * count + number).tolist()) for group in _groups(study, cells))
        else:
            tasks += ((row,) for row in (cells * count + number).tolist())
    return tasks


def _is_compiled(study: Study) -> bool:
    return study.engine != "mesa" and all(p.keyword != "custom" for p in study.base.players)


def _groups(study: Study, cells: NDArray[np.intp]) -> Iterator[NDArray[np.intp]]:
    """Runs of cells whose replicates fill a whole number of blocks, or nearly."""
    # Lanes share a block only if their players are of one family and memory, and do so well only
    # if they are of like length. So the axes that decide these move slowest.
    keys = [
        study.positions(index, cells)
        for index, axis in enumerate(study.axes)
        if axis.whole or axis.address.name in ("", "continuation")
    ]
    cells = cells[np.lexsort([cells, *keys])]
    replicates = _setting(study, "replicates", cells, options.DEFAULT_SHORT_REPLICATES)
    lengths = _setting(study, "burn_in", cells, 0) + np.where(
        np.isnan(continuation := _setting(study, "continuation", cells, np.nan)),
        _setting(study, "rounds", cells, options.DEFAULT_ROUNDS),
        1 / (1 - continuation),
    )
    most = np.minimum(TASK_ROUNDS / lengths, TASK_COUNTS / len(study.base.game.outcomes))
    room = LANES * np.maximum(most // LANES, 1)
    first, lanes, limit = 0, 0.0, np.inf
    for index, (more, allowed) in enumerate(zip(replicates.tolist(), room.tolist(), strict=True)):
        if lanes and (lanes + more > min(limit, allowed) or index - first == TASK_CELLS):
            yield cells[first:index]
            first, lanes, limit = index, 0.0, np.inf
        lanes, limit = lanes + more, min(limit, allowed)
    if lanes:
        yield cells[first:]


def _setting(study: Study, name: str, cells: NDArray[np.intp], unset: float) -> NDArray[Any]:
    for index, axis in enumerate(study.axes):
        if axis.address[:2] == ("setting", name):
            return np.array(axis.values, float)[study.positions(index, cells)]
    given = getattr(study.base, name)
    return np.full(len(cells), unset if given is None else given, float)
