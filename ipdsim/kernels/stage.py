"""The learners' stage solvers, with their working memory, for callers in Python.

Both engines solve stage games with this one code: where a table has many equilibria, two solvers
would part ways at the first rounding. ``analytic.stage`` is the independent check on it.
"""

from typing import NamedTuple

import numpy as np

from ipdsim.games.game import MAX_ACTIONS
from ipdsim.kernels.compiler import kernel
from ipdsim.kernels.lanes import Reals, Words
from ipdsim.kernels.minimax import solve_minimax
from ipdsim.kernels.nash import Vertices, solve_nash


class Workspace(NamedTuple):
    forecast: Reals  # the other's strategy, as a learner sees it
    turned: Reals  # a table with the learner's own actions as its rows
    tableau: Reals
    labels: Words
    xs: Vertices
    ys: Vertices

    @classmethod
    def empty(cls) -> "Workspace":
        forecast, turned, tableau = np.zeros((3, (MAX_ACTIONS + 1) ** 2))
        labels = np.zeros(2 * MAX_ACTIONS, np.int64)
        return cls(forecast, turned, tableau, labels, Vertices.empty(), Vertices.empty())

    def minimax(self, table: Reals) -> tuple[float, Reals, Reals]:
        """The row's value of a zero-sum table, and both players' optimal strategies."""
        x, y = map(np.zeros, table.shape)
        return _minimax(table.ravel(), x, y, self.tableau, self.labels), x, y

    def nash(
        self, row: Reals, column: Reals, weights: tuple[float, float]
    ) -> tuple[tuple[float, float], Reals, Reals]:
        """The payoffs and strategies of the equilibrium with the highest weighted payoffs."""
        x, y = map(np.zeros, row.shape)
        return _nash(row.ravel(), column.ravel(), weights, x, y, self.xs, self.ys), x, y


@kernel
def _minimax(table: Reals, x: Reals, y: Reals, tableau: Reals, labels: Words) -> float:
    return solve_minimax(table, len(x), len(y), x, y, tableau, labels)


@kernel
def _nash(
    row: Reals,
    column: Reals,
    weights: tuple[float, float],
    x: Reals,
    y: Reals,
    xs: Vertices,
    ys: Vertices,
) -> tuple[float, float]:
    return solve_nash(row, column, len(x), len(y), weights, x, y, xs, ys)
