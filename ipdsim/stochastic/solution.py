"""``solve``: the value of a zero-sum stochastic game, or a verified equilibrium of any other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.stochastic import nash_iteration, shapley_iteration
from ipdsim.core.results import Table, show
from ipdsim.core.text import write_count
from ipdsim.games.stochastic import StochasticGame, StochasticGameLike, load
from ipdsim.specifications.stochastic.options import DEFAULT_SELECTION, SELECTION, WEIGHTS
from ipdsim.stochastic.evaluation import Play, model_of


@dataclass(frozen=True, repr=False, eq=False)
class StochasticSolution(Play):
    """What ``stochastic.solve`` returns: a stationary equilibrium.

    ``value(state)`` and ``policy(state)`` look up a state by its name.

    Attributes
    ----------
    game : StochasticGame
        The game.
    policies : pair of arrays [state, action]
        Each seat's chances of its actions.
    values : array [seat, state]
        The discounted totals that they earn.
    start_values : pair of float
        Those from the start.
    method : {"shapley", "nash"}
        The iteration that found it.
    selection : str or None
        With ``nash``, which equilibrium of each stage game was taken.
    error : float
        With ``shapley``, a bound on the distance of every value, and of what each policy
        guarantees, from the true value. With ``nash``, the most that a best reply gains.
    sweeps : int
        The iteration's passes over all states.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> row, column = stochastic.solve("big-match").policy("play")
    >>> round(row["bottom"], 4), round(column["left"], 4)
    (0.0909, 0.5)
    """

    method: str
    selection: str | None
    error: float
    sweeps: int

    def show(self, value: float, state: int | None = None) -> str:
        return show(value, self.error) if self.error > 1e-6 else super().show(value, state)

    def report(self) -> Sequence[str | Table]:
        sweeps = write_count(self.sweeps, "sweep")
        if self.method == "shapley":
            how = (
                f"Shapley iteration, {sweeps}. Every value is within {self.error:.1e} of the truth."
            )
        else:
            gain = f"more than {self.error:.1e}" if self.error else "anything"
            how = (
                f"Nash value iteration with selection {self.selection}, {sweeps}.\nVerified: no "
                f"best reply gains {gain} in any state. There may be other "
                "equilibria."
            )
        start = "Values from the start: row {}, column {}.".format(
            *map(self.show, self.start_values)
        )
        return [f"{self.game}\n{how}", start, *self.state_table()]

    def to_dict(self) -> dict[str, Any]:
        names = "method", "selection", "error", "sweeps"
        return {name: getattr(self, name) for name in names} | super().to_dict()


def solve(
    game: StochasticGameLike, *, discount: float | None = None, selection: str = DEFAULT_SELECTION
) -> StochasticSolution:
    """The values of a zero-sum stochastic game, or a verified equilibrium of any other.

    It uses Shapley's iteration if the rewards have a constant sum, and else Nash value iteration.

    Parameters
    ----------
    game : StochasticGame, Game, str or path
        A stochastic game, or anything that ``load`` reads, such as ``"soccer"``.
    discount : float, optional
        Replaces the game's own weight of the next step: at least 0 and below 1.
    selection : {"welfare", "row", "column", "first"}, default "welfare"
        Which equilibrium of each stage game Nash value iteration takes: the best in total, for the
        row or for the column, or the first, which has the smallest supports.

    Raises
    ------
    CycleError
        If Nash value iteration cycles.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> round(stochastic.solve("big-match", discount=0.9).start_values[0], 6)
    5.0
    """
    game, selection = load(game, discount=discount), SELECTION(selection)
    if game.constant_sum is None:
        values, policies, error, sweeps = nash_iteration(model_of(game), WEIGHTS[selection])
        return StochasticSolution(game, policies, values, "nash", selection, error, sweeps)
    values, policies, error, sweeps = shapley_iteration(model_of(game))
    values = values + np.array([[0], [game.constant_sum / (1 - game.discount)]])
    return StochasticSolution(game, policies, values, "shapley", None, error, sweeps)


def security_values(game: StochasticGame) -> Floats:
    """What each seat can guarantee itself, [seat, state]: its value if the other opposed it."""
    opposed = (np.array([rewards, -rewards]) for rewards in (game.rewards[0], -game.rewards[1]))
    row, column = (shapley_iteration(replace(model_of(game), rewards=pair)) for pair in opposed)
    return np.array([row.values[0], column.values[1]])
