"""The general-sum stage solver of the learners: it enumerates extreme equilibria.

A vertex of a player is a mixed strategy on k actions that makes k of the other's indifferent and
best. Two vertices are an equilibrium if each plays only best replies to the other. Unlike pairs of
equal supports, these cover degenerate tables too. Best replies are computed from each strategy as
it stands, so rounding can lose an equilibrium but never invent one. Sets of actions are bit masks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.compiler import exact
from ipdsim.kernels.lanes import Reals, Words
from ipdsim.kernels.minimax import TOLERANCE, Matrix
from ipdsim.specifications.stochastic.rules import MAX_NASH_ACTIONS as MAX_ACTIONS

MAX_VERTICES = 4096  # by the upper bound theorem, 10 actions a side make at most 4,004
SINGULAR = 1e-14  # a pivot or weight that is only rounding, among payoffs from 1 to 2
PLAYED, REPLIES = range(2)


class Vertices(NamedTuple):
    """Room for one player's vertices."""

    payoffs: Reals  # the other's, scaled from 1 to 2: [own action, other's action]
    system: Reals
    strategies: Reals  # [vertex, action]
    masks: NDArray[np.int64]  # [vertex, PLAYED or REPLIES]

    @classmethod
    def empty(cls) -> "Vertices":
        payoffs, system = np.zeros((2, MAX_ACTIONS, MAX_ACTIONS + 1))
        masks: Words = np.zeros((MAX_VERTICES, 2), np.int64)
        return cls(payoffs, system, np.zeros((MAX_VERTICES, MAX_ACTIONS)), masks)


@exact
def solve_nash(
    row: Matrix,
    column: Matrix,
    m: int,
    n: int,
    weights: tuple[float, float],
    x: Reals,
    y: Reals,
    xs: Vertices,
    ys: Vertices,
) -> tuple[float, float]:
    """Write to x and y the equilibrium with the highest weighted payoffs, and return both payoffs.

    Among equals it is the one with the smallest supports, and then the earliest actions. In two
    constant tables, which say nothing yet, both players mix evenly.
    """
    if _scale(column, m, n, n, 1, xs.payoffs) + _scale(row, n, m, 1, n, ys.payoffs) == 0:
        for i in range(m):
            x[i] = 1 / m
        for j in range(n):
            y[j] = 1 / n
        return row[0], column[0]
    low, high = np.inf, -np.inf
    for cell in range(m * n):
        score = weights[0] * row[cell] + weights[1] * column[cell]
        low, high = min(low, score), max(high, score)
    tie = TOLERANCE * max(abs(low), abs(high))
    tolerance, best, payoffs = TOLERANCE, -np.inf, (0.0, 0.0)
    while best == -np.inf:
        x_count = y_count = np.int64(0)
        for size in range(1, min(m, n) + 1):
            old_x, x_count = x_count, _add_vertices(xs, x_count, m, n, size, tolerance)
            old_y, y_count = y_count, _add_vertices(ys, y_count, n, m, size, tolerance)
            for p in range(x_count):
                for q in range(old_y if p < old_x else 0, y_count):
                    unsupported = xs.masks[p, PLAYED] & ~ys.masks[q, REPLIES]
                    if unsupported or ys.masks[q, PLAYED] & ~xs.masks[p, REPLIES]:
                        continue
                    first = _mean(row, m, n, xs.strategies[p], ys.strategies[q])
                    second = _mean(column, m, n, xs.strategies[p], ys.strategies[q])
                    score = weights[0] * first + weights[1] * second
                    if score > best + tie:
                        best, payoffs = score, (first, second)
                        for i in range(m):
                            x[i] = xs.strategies[p, i]
                        for j in range(n):
                            y[j] = ys.strategies[q, j]
                        if best >= high - tie:
                            return payoffs
        tolerance *= 10
    return payoffs


@exact
def _scale(table: Matrix, own: int, other: int, step: int, other_step: int, scaled: Reals) -> float:
    """Map the table onto 1 to 2, and return its range."""
    low = high = table[0]
    for cell in range(own * other):
        low, high = min(low, table[cell]), max(high, table[cell])
    spread: float = high - low
    for i in range(own):
        for j in range(other):
            scaled[i, j] = 1 + (table[i * step + j * other_step] - low) / spread if spread else 1.0
    return spread


@exact
def _mean(table: Matrix, m: int, n: int, x: Reals, y: Reals) -> float:
    total = 0.0
    for i in range(m):
        for j in range(n):
            total += x[i] * y[j] * table[i * n + j]
    return total


@exact
def _add_vertices(
    room: Vertices, count: np.int64, own: int, other: int, size: int, tolerance: float
) -> np.int64:
    """Append the vertices that play exactly ``size`` actions, and return the new count."""
    played = (1 << size) - 1
    while played < 1 << own:
        first, tied = count, (1 << size) - 1
        while tied < 1 << other and count < MAX_VERTICES:
            strategy = room.strategies[count]
            if _equalise(room.payoffs, room.system, own, other, played, tied, size, strategy):
                replies = _best_replies(
                    room.payoffs, room.system[0], own, other, strategy, tolerance
                )
                new = tied & ~replies == 0
                for earlier in range(first, count):
                    new &= room.masks[earlier, REPLIES] != replies
                room.masks[count, PLAYED], room.masks[count, REPLIES] = played, replies
                count += new
            tied = _next_subset(tied)
        played = _next_subset(played)
    return count


@exact
def _next_subset(mask: int) -> int:
    """The next larger mask with as many bits (Gosper's trick)."""
    lowest = mask & -mask
    carried = mask + lowest
    return carried | (((mask ^ carried) >> 2) // lowest)


@exact
def _equalise(
    payoffs: Reals,
    system: Reals,
    own: int,
    other: int,
    played: int,
    tied: int,
    size: int,
    strategy: Reals,
) -> bool:
    """Whether one strategy, positive on ``played``, pays all of ``tied`` alike. Write it."""
    line = 0
    for j in range(other):
        if tied >> j & 1:
            place = 0
            for i in range(own):
                system[line, place] = payoffs[i, j]
                place += played >> i & 1
            system[line, size] = 1.0
            line += 1
    if not _eliminate(system, size):
        return False
    total = 0.0
    for line in range(size - 1, -1, -1):
        for later in range(line + 1, size):
            system[line, size] -= system[line, later] * system[later, size]
        system[line, size] /= system[line, line]
        if system[line, size] <= SINGULAR:
            return False
        total += system[line, size]
    place = 0
    for i in range(own):
        strategy[i] = system[place, size] / total if played >> i & 1 else 0.0
        place += played >> i & 1
    return True


@exact
def _eliminate(system: Reals, size: int) -> bool:
    """Make the system triangular, with partial pivoting. False if it is singular."""
    for k in range(size):
        top = k
        for line in range(k + 1, size):
            top = line if abs(system[line, k]) > abs(system[top, k]) else top
        if abs(system[top, k]) <= SINGULAR:
            return False
        for place in range(k, size + 1):
            system[k, place], system[top, place] = system[top, place], system[k, place]
        for line in range(k + 1, size):
            factor = system[line, k] / system[k, k]
            for place in range(k + 1, size + 1):
                system[line, place] -= factor * system[k, place]
    return True


@exact
def _best_replies(
    payoffs: Reals, earned: Reals, own: int, other: int, strategy: Reals, tolerance: float
) -> int:
    top, replies = 0.0, 0
    for j in range(other):
        earned[j] = 0.0
        for i in range(own):
            earned[j] += strategy[i] * payoffs[i, j]
        top = max(top, earned[j])
    for j in range(other):
        replies |= (earned[j] >= top - tolerance) << j
    return replies
