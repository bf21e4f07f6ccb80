"""The zero-sum stage solver of the learners: a simplex method that checks its own answer.

A table is flat, with the cell (i, j) at i * n + j. The row player receives it.
"""

import numpy as np
from numpy.typing import NDArray

from ipdsim.kernels.compiler import exact
from ipdsim.kernels.lanes import Reals, Words

# Of the table's range. A solver that cannot prove this much tries again with ten times as much.
TOLERANCE = 1e-11
SLACK = 100  # tolerances that the pivots may add up to

Matrix = NDArray[np.float64]


@exact
def solve_minimax(
    table: Matrix, m: int, n: int, x: Reals, y: Reals, work: Reals, labels: Words
) -> float:
    """Write optimal strategies to x and y, and return the value.

    With a saddle point, all of a player's optimal actions get equal chances.
    """
    floor, ceiling, low, high = -np.inf, np.inf, np.inf, -np.inf
    for i in range(m):
        x[i] = table[i * n]
        for j in range(n):
            x[i] = min(x[i], table[i * n + j])
        floor, low = max(floor, x[i]), min(low, x[i])
    for j in range(n):
        y[j] = table[j]
        for i in range(m):
            y[j] = max(y[j], table[i * n + j])
        ceiling, high = min(ceiling, y[j]), max(high, y[j])
    if floor == ceiling:
        share_among(x, m, floor)
        share_among(y, n, ceiling)
        return floor
    tolerance = TOLERANCE
    while True:
        for i in range(m):
            for j in range(n):
                work[i * (n + 1) + j] = 1 + (table[i * n + j] - low) / (high - low)
        _simplex(work, m, n, x, y, labels, tolerance)
        floor, ceiling = _bracket(table, m, n, x, y, low)
        if (ceiling - floor) / (high - low) <= SLACK * tolerance:
            return low + (floor + ceiling) / 2
        tolerance *= 10


@exact
def share_among(entries: Reals, count: int, best: float) -> None:
    """Replace the entries by equal chances for those that equal ``best``."""
    ties = 0
    for index in range(count):
        ties += entries[index] == best
    for index in range(count):
        entries[index] = 1 / ties if entries[index] == best else 0.0


@exact
def _simplex(
    tableau: Reals, m: int, n: int, x: Reals, y: Reals, labels: Words, tolerance: float
) -> None:
    """Maximise sum(z) over Q z <= 1, z >= 0. Labels from m on are the columns' variables."""
    width, costs = n + 1, m * (n + 1)
    for i in range(m):
        tableau[i * width + n], labels[i], x[i] = 1.0, i, 0.0
    for j in range(n):
        tableau[costs + j], labels[m + j], y[j] = -1.0, m + j, 0.0
    tableau[costs + n] = 0.0
    for _ in range(20 * (m + n)):  # more than enough, unless a degenerate table cycles
        column = 0
        for j in range(1, n):
            column = j if tableau[costs + j] < tableau[costs + column] else column
        if tableau[costs + column] >= -tolerance:
            break
        row = _leaving(tableau, m, n, column, tolerance)
        if row < 0:
            break
        _pivot(tableau, m + 1, width, row, column)
        labels[row], labels[m + column] = labels[m + column], labels[row]
    for j in range(n):
        if labels[m + j] < m:
            x[labels[m + j]] = tableau[costs + j]
    for i in range(m):
        if labels[i] >= m:
            y[labels[i] - m] = tableau[i * width + n]
    _normalise(x, m)
    _normalise(y, n)


@exact
def _leaving(tableau: Reals, m: int, n: int, column: int, tolerance: float) -> int:
    """Harris's ratio test: the largest pivot among the rows that nearly bind first."""
    step, row, largest = np.inf, -1, tolerance
    for i in range(m):
        entry = tableau[i * (n + 1) + column]
        if entry > tolerance:
            step = min(step, (max(tableau[i * (n + 1) + n], 0.0) + tolerance) / entry)
    for i in range(m):
        entry = tableau[i * (n + 1) + column]
        if entry > largest and tableau[i * (n + 1) + n] <= step * entry:
            row, largest = i, entry
    if row >= 0:
        tableau[row * (n + 1) + n] = max(tableau[row * (n + 1) + n], 0.0)
    return row


@exact
def _pivot(tableau: Reals, height: int, width: int, row: int, column: int) -> None:
    inverse = 1 / tableau[row * width + column]
    tableau[row * width + column] = 1.0
    for j in range(width):
        tableau[np.uint64(row * width + j)] *= inverse
    for i in range(height):
        if i != row:
            factor, tableau[i * width + column] = tableau[i * width + column], 0.0
            for j in range(width):  # unsigned indices need no wrap-around test
                tableau[np.uint64(i * width + j)] -= factor * tableau[np.uint64(row * width + j)]


@exact
def _normalise(weights: Reals, count: int) -> None:
    total = 0.0
    for index in range(count):
        weights[index] = max(weights[index], 0.0)
        total += weights[index]
    for index in range(count):
        weights[index] = weights[index] / total if total > 0 else 1 / count


@exact
def _bracket(table: Matrix, m: int, n: int, x: Reals, y: Reals, low: float) -> tuple[float, float]:
    """What x guarantees and what y holds the row to, both above ``low`` to keep their digits."""
    floor, ceiling = np.inf, -np.inf
    for j in range(n):
        total = 0.0
        for i in range(m):
            total += x[i] * (table[i * n + j] - low)
        floor = min(floor, total)
    for i in range(m):
        total = 0.0
        for j in range(n):
            total += y[j] * (table[i * n + j] - low)
        ceiling = max(ceiling, total)
    return floor, ceiling
