"""Trigger automata for a target payoff: follow a cycle of outcomes, and punish who leaves it.

Automata share no coin, so the target is reached as the average of a cycle. A punishment lasts for
ever. It is the stage equilibrium that is worst for the deviator if that pays it less than the
target, which makes the threat credible, and otherwise the deviator's mixed minmax.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.repeated.payoff_sets import Scale, temptations
from analytic.repeated.polygons import hull
from analytic.repeated.process import Rival
from analytic.stage import equilibria, solve_zero_sum

MAX_CYCLE = 1_000
REACHED = 1e-9  # of each player's Scale
NEAREST = 9  # outcomes, of which every one, two and three are tried


@dataclass(frozen=True, eq=False)
class Punishment:
    """Each seat's mixed action, and the most that the deviator can get in a round."""

    actions: tuple[Floats, Floats]
    payoff: float
    credible: bool


def cycle_for(payoffs: Floats, target: Floats) -> Indices:
    """A short cycle of outcomes that averages a feasible target, or comes nearest to it."""
    from scipy.optimize import nnls

    scale = Scale(payoffs)
    points, goal = scale.outcomes, scale.inward(target)
    tempting = (temptations(payoffs) / scale.width).max(axis=1)
    lengths = np.arange(1, MAX_CYCLE + 1)[:, None]
    offers = []
    for support in map(np.array, _supports(points, goal, tempting)):
        weights, _ = nnls(np.vstack([(points[support] - goal).T, np.ones(len(support))]), [0, 0, 1])
        shares = np.cumsum(weights) / weights.sum()
        counts = np.diff(np.rint(lengths * shares), axis=1, prepend=0).astype(int)
        misses = np.maximum(abs(counts / lengths @ points[support] - goal).max(axis=1), REACHED)
        best = int(np.argmax(misses <= misses.min() + REACHED / 1000))
        rank = round(misses[best] / REACHED), best, tempting[support][counts[best] > 0].max()
        offers.append((rank, support, counts[best]))
    _, support, counts = min(offers, key=lambda offer: offer[0])
    # Spread evenly, so that what is still to come stays close to the target.
    turns = np.concatenate([(np.arange(count) + 0.5) / max(count, 1) for count in counts])
    return np.repeat(support, counts)[np.argsort(turns, kind="stable")]


def punishments(payoffs: Floats, cycle: Indices) -> tuple[Punishment, Punishment]:
    """For the row player's deviation, and for the column player's."""
    stage = equilibria(*payoffs).extreme
    scale, chosen = Scale(payoffs), []
    for seat, matrix in enumerate((payoffs[0], payoffs[1].T)):
        worst = min(stage, key=lambda found: found.payoffs[seat])
        surplus = payoffs[seat].ravel()[cycle].mean() - worst.payoffs[seat]
        tempted = temptations(payoffs)[cycle, seat].any()
        if surplus / scale.width[seat] > (REACHED if tempted else -REACHED):
            chosen.append(Punishment((worst.row, worst.column), worst.payoffs[seat], True))
        else:
            value, own, other = solve_zero_sum(matrix)
            chosen.append(Punishment((other, own) if seat else (own, other), value, False))
    return chosen[0], chosen[1]


def automata(cycle: Indices, threats: tuple[Punishment, Punishment]) -> tuple[Rival, Rival]:
    """Both seats' automata. Their states are the cycle's, then each seat's punishment.

    If both deviate at once the cycle goes on, as neither can bring that about alone.
    """
    shape, length = tuple(map(len, threats[0].actions)), len(cycle)
    planned = np.divmod(cycle, shape[1])
    row_left = (np.arange(shape[0]) != planned[0][:, None])[:, :, None]
    column_left = (np.arange(shape[1]) != planned[1][:, None])[:, None, :]
    onward = np.roll(np.arange(length), -1)[:, None, None]
    following = np.where(row_left == column_left, onward, length + column_left)
    transitions = np.concatenate([following, [np.full(shape, length + seat) for seat in (0, 1)]])
    row, column = (
        np.vstack([np.eye(shape[seat])[planned[seat]], *(t.actions[seat] for t in threats)])
        for seat in (0, 1)
    )
    return Rival(row, transitions), Rival(column, transitions.transpose(0, 2, 1))


def _supports(points: Floats, goal: Floats, tempting: Floats) -> Iterator[tuple[int, ...]]:
    """Sets of outcomes to mix: those near the goal, and triangles that cover the whole hull."""
    numbers = {tuple(points[outcome]): int(outcome) for outcome in np.argsort(tempting)[::-1]}
    nearest = sorted(numbers.values(), key=lambda n: (np.hypot(*(points[n] - goal)), n))[:NEAREST]
    for size in (1, 2, 3):
        yield from combinations(sorted(nearest), size)
    corners = [numbers[tuple(vertex)] for vertex in hull(points)]
    yield corners[0], corners[-1]
    for second, third in pairwise(corners[1:]):
        yield corners[0], second, third
