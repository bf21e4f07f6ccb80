"""Nash value iteration for general-sum games.

From v = 0, each sweep gives every state the payoffs of one equilibrium of its stage game: the one
with the highest weighted sum of the two payoffs, and among equals the first in order of support
size. This is no contraction. So a result counts only if exact best replies show that no player
gains by leaving it, in any state.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from analytic.arrays import Floats
from analytic.errors import UnsolvableError
from analytic.stage import equilibria
from analytic.stochastic.evaluation import appraise, policy_values
from analytic.stochastic.model import Model, Policies, expected
from analytic.stochastic.shapley import Solved

KEPT_BITS = 42  # of each stage payoff, so that rounding breaks no tie
SETTLED = 1e-11  # change in a sweep, relative to the values: 40 times what those bits resolve
MAX_GAIN = 1e-8  # of a verified equilibrium, relative to the values
RETURNED = 1e-7  # distance from an earlier sweep, relative to the change in one sweep
MAX_SWEEPS = 20_000
MAX_WORK = 2_000_000  # exact stage games, each counted as its cells squared: under a minute


class CycleError(UnsolvableError):
    """The iteration returns to the same values every ``period`` sweeps."""

    def __init__(self, period: int) -> None:
        super().__init__(period)
        self.period = period

    def __str__(self) -> str:
        return (
            f"Nash value iteration cycled with a period of {self.period} sweeps, so it found no "
            "stationary equilibrium. Another selection may settle, and evaluate can test any pair "
            "of policies."
        )


def nash_iteration(model: Model, weights: tuple[float, float]) -> Solved:
    """A verified equilibrium. ``error`` is the most that a best reply gains in any state."""
    sweep_from = _Sweeper(model, weights)
    values = landmark = np.zeros((2, model.states))
    landmark_sweep, earlier, tried = 0, b"", set()
    for sweep in range(1, MAX_SWEEPS + 1):
        following, policies = sweep_from(values)
        key = np.hstack(policies).round(9).tobytes()
        settled = _close(model, policies, following, values)
        # Policies that have stopped changing give their limit at once, however slowly it is neared.
        if settled or (key == earlier and hash(key) not in tried):
            tried.add(hash(key))
            if found := _fixed_point(model, policies, sweep_from, settled):
                return found._replace(sweeps=sweep)
        change = np.abs(following - values).max()
        if not settled and np.abs(following - landmark).max() <= RETURNED * change:
            raise CycleError(sweep - landmark_sweep)
        values, earlier = following, key
        if sweep >= 2 * landmark_sweep:  # Brent's search for a cycle
            landmark, landmark_sweep = values, sweep
    raise UnsolvableError(
        f"Nash value iteration neither settled nor cycled in {MAX_SWEEPS:,} sweeps. "
        "Try another selection or a lower discount."
    )


def _fixed_point(
    model: Model,
    policies: Policies,
    sweep_from: Callable[[Floats], tuple[Floats, Policies]],
    settled: bool,
) -> Solved | None:
    limit = policy_values(model, policies)
    if not (settled or _close(model, policies, sweep_from(limit)[0], limit)):
        return None
    gains = (appraise(model, policies).best_values - limit).max(axis=1)
    if all(gains[seat] <= MAX_GAIN * model.scale(seat, policies, limit[seat]) for seat in (0, 1)):
        return Solved(limit + 0.0, policies, float(gains.max()), 0)
    return None


def _close(model: Model, policies: Policies, first: Floats, second: Floats) -> bool:
    gaps = np.abs(first - second).max(axis=1)
    return all(gaps[seat] <= SETTLED * model.scale(seat, policies, first[seat]) for seat in (0, 1))


class _Sweeper:
    """One sweep: the selected equilibrium of every stage game, and its payoffs."""

    def __init__(self, model: Model, weights: tuple[float, float]) -> None:
        self.model, self.weights, self.work = model, np.array(weights), 0
        self.cells = model.legal[0][:, :, None] & model.legal[1][:, None, :]
        self.select = lru_cache(2 * model.states)(self._select)

    def __call__(self, values: Floats) -> tuple[Floats, Policies]:
        tables = np.array([self.model.stage_games(seat, values[seat]) for seat in (0, 1)])
        mantissas, exponents = np.frexp(tables)
        rounded = np.ldexp(np.round(np.ldexp(mantissas, KEPT_BITS)), exponents - KEPT_BITS)
        x, y = self._unbeatable(rounded)
        for state in np.flatnonzero(self.cells.any(axis=(1, 2)) & ~x.any(axis=1)):
            rows, columns = (legal[state] for legal in self.model.legal)
            game = rounded[:, state, rows][:, :, columns]
            x[state, rows], y[state, columns] = self.select(game.tobytes(), game.shape)
        return np.array([expected(table, (x, y)) for table in tables]), (x, y)

    def _unbeatable(self, tables: Floats) -> Policies:
        """The first pure equilibrium that no cell outscores, in the states that have one."""

        def highest(table: Floats, axis: int | tuple[int, int]) -> np.ndarray:
            top = table.max(axis=axis, where=self.cells, initial=-np.inf, keepdims=True)
            return np.asarray(table == top)

        scores = np.tensordot(self.weights, tables, 1)
        found = self.cells & highest(tables[0], 1) & highest(tables[1], 2) & highest(scores, (1, 2))
        first = found & (found.reshape(len(found), -1).cumsum(axis=1) == 1).reshape(found.shape)
        return first.sum(axis=2, dtype=float), first.sum(axis=1, dtype=float)

    def _select(self, payoffs: bytes, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
        game = np.frombuffer(payoffs).reshape(shape)
        self.work += max(game[0].size ** 2, 25)  # the least is the cost of a call
        if self.work > MAX_WORK:
            raise UnsolvableError(
                "Nash value iteration neither settled nor cycled within its limit of work. "
                "Try selection first, a lower discount or a smaller game."
            )
        found = equilibria(*game).extreme
        if not found:
            raise UnsolvableError(
                "no equilibrium of a {1}x{2} stage game was found.".format(*shape)
            )
        payoff_pairs = np.array([equilibrium.payoffs for equilibrium in found])
        scores = payoff_pairs @ self.weights
        tie = SETTLED * (np.abs(payoff_pairs) @ np.abs(self.weights)).max()
        chosen = found[int(np.argmax(scores >= scores.max() - tie))]
        return chosen.row, chosen.column
