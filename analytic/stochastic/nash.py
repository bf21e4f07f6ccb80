"""Nash value iteration for general-sum games.

From v = 0, each sweep gives every state the payoffs of one equilibrium of its stage game: the one
with the highest weighted sum of the two payoffs, and among equals the first in order of support
size. This is no contraction. So a result counts only if exact best replies show that no player
gains by leaving it, in any state.
"""

from functools import lru_cache

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.stage import equilibria
from analytic.stochastic.evaluation import appraise, policy_values, stakes
from analytic.stochastic.model import Model, Policies, expected
from analytic.stochastic.shapley import Solved

KEPT_BITS = 42  # of each stage payoff, so that rounding breaks no tie
SETTLED = 1e-11  # change in a sweep, relative to the values: 40 times what those bits resolve
MAX_GAIN = 1e-8  # of a verified equilibrium, relative to the stakes in each state
RETURNED = 1e-7  # distance from an earlier sweep, relative to the change in one sweep
MAX_SWEEPS = 20_000
MAX_WORK = 5_000_000  # exact stage games, each counted as its cells squared: under a minute


class CycleError(UnsolvableError):
    """The iteration returns to the same values every ``period`` sweeps.

    Parameters
    ----------
    period : int
        The length of the cycle, which is kept as an attribute.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> try:
    ...     stochastic.solve("nosde")
    ... except stochastic.CycleError as error:
    ...     print(error.period)
    5
    """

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
    landmark_sweep, supports, stable = 0, b"", 0
    for sweep in range(1, MAX_SWEEPS + 1):
        following, policies = sweep_from(values)
        earlier, supports = supports, _supports(policies)
        stable = stable + 1 if supports == earlier else 0
        settled = _gap(model, policies, following, values) <= SETTLED
        # Supports that last suggest a limit: look for it after 1, 2, 4, ... such sweeps.
        limit = policies if settled else None
        if not settled and stable.bit_count() == 1:
            limit = _limit(model, policies, sweep_from)
        if limit and (found := _verified(model, limit, sweep)):
            return found
        change = np.abs(following - values).max()
        if not settled and np.abs(following - landmark).max() <= RETURNED * change:
            raise CycleError(sweep - landmark_sweep)
        values = following
        if sweep >= 2 * landmark_sweep:  # Brent's search for a cycle
            landmark, landmark_sweep = values, sweep
    raise UnsolvableError(
        f"Nash value iteration neither settled nor cycled in {MAX_SWEEPS:,} sweeps. "
        "Try another selection or a lower discount."
    )


def _limit(model: Model, policies: Policies, sweep_from: "_Sweeper") -> Policies | None:
    """Policies that a sweep from their own values selects again, if any are close by."""
    supports, before = _supports(policies), np.inf
    while True:
        values = policy_values(model, policies)
        following, policies = sweep_from(values)
        gap = _gap(model, policies, following, values)
        if _supports(policies) != supports or gap > model.discount * before:
            return None
        if gap <= SETTLED:
            return policies
        before = gap


def _verified(model: Model, policies: Policies, sweeps: int) -> Solved | None:
    values, best_values, _ = appraise(model, policies)
    if (best_values - values > MAX_GAIN * stakes(model, policies)).any():
        return None
    return Solved(values + 0.0, policies, float((best_values - values).max()), sweeps)


def _supports(policies: Policies) -> bytes:
    return (np.hstack(policies) > 0).tobytes()


def _gap(model: Model, policies: Policies, first: Floats, second: Floats) -> float:
    """The largest difference between two sets of values, relative to each seat's own scale."""
    gaps: list[float] = np.abs(first - second).max(axis=1).tolist()
    scales = (model.scale(seat, policies, np.append(first[seat], second[seat])) for seat in (0, 1))
    return max(gap and gap / scale for gap, scale in zip(gaps, scales, strict=True))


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
        ties = SETTLED * (np.abs(payoff_pairs) @ np.abs(self.weights))
        chosen = found[int(np.argmax(scores + ties >= (scores - ties)[scores.argmax()]))]
        return chosen.row, chosen.column
