"""Many small zero-sum games at once. Tables are indexed [game, row action, column action].

One simplex method in floating point pivots all tableaux together. Strategies x and y prove
min(x Q) <= value <= max(Q y), and a game whose bracket is not tight goes to the exact solver.
"""

import numpy as np

from analytic.core.arrays import Floats
from analytic.stage import solve_zero_sum
from analytic.stochastic.model import EPSILON, Mask, Policies, expected

BATCH_ENTRIES = 100_000  # tableaux that fit in the second-level cache
SMALLEST_PIVOT = 1e-9  # among payoffs from 1 to 2; a smaller one would lose half the digits
TIGHT = 64 * EPSILON  # of a bracket, relative to the largest expected payoff


def optimal_strategies(tables: Floats, legal: tuple[Mask, Mask]) -> Policies:
    """Both players' optimal strategies. A game without legal actions gets zeros."""
    x, y = np.zeros(legal[0].shape), np.zeros(legal[1].shape)
    live = np.flatnonzero(legal[0].any(axis=1))
    for games in np.array_split(live, 1 + len(live) * tables[0].size // BATCH_ENTRIES):
        x[games], y[games] = _simplex(tables[games], legal[0][games], legal[1][games])
    low, high = bracket(tables, legal, (x, y))
    tight = high - low <= TIGHT * expected(np.abs(tables), (x, y)).max()
    for game in live[~(tight & x.any(axis=1) & y.any(axis=1))[live]]:
        rows, columns = legal[0][game], legal[1][game]
        _, x[game, rows], y[game, columns] = solve_zero_sum(tables[game][np.ix_(rows, columns)])
    return x, y


def bracket(tables: Floats, legal: tuple[Mask, Mask], policies: Policies) -> tuple[Floats, Floats]:
    """What the row's strategy guarantees in each game, and what the column's holds it to."""
    low = np.einsum("si,sij->sj", policies[0], tables).min(axis=1, where=legal[1], initial=np.inf)
    high = np.einsum("sij,sj->si", tables, policies[1]).max(axis=1, where=legal[0], initial=-np.inf)
    live = legal[0].any(axis=1)
    return np.where(live, low, 0), np.where(live, high, 0)


def _simplex(tables: Floats, rows: Mask, columns: Mask) -> Policies:
    """Maximise sum(z) over Q z <= 1, z >= 0. Labels from m on are the columns' variables."""
    count, m, n = tables.shape
    cells = rows[:, :, None] & columns[:, None, :]
    low = tables.min(axis=(1, 2), where=cells, initial=np.inf, keepdims=True)
    spread = tables.max(axis=(1, 2), where=cells, initial=-np.inf, keepdims=True) - low
    tableaux = np.zeros((count, m + 1, n + 1))
    tableaux[:, :m, :n] = 1 + np.where(cells, tables - low, 0) / np.where(spread, spread, 1)
    tableaux[:, :m, :n] *= cells
    tableaux[:, :m, n], tableaux[:, m, :n] = 1, -1.0 * columns
    labels = np.tile(np.arange(m + n), (count, 1))  # of the basic variables, then of the others
    for _ in range(4 * (m + n)):  # more than enough, unless a degenerate game cycles
        (games,) = np.nonzero(tableaux[:, m, :n].min(axis=1) < -EPSILON)
        if not len(games):
            break
        tableaux[games], i, j = _pivoted(tableaux[games])
        labels[games, i], labels[games, m + j] = labels[games, m + j], labels[games, i]
    prices, amounts = np.zeros((2, count, m + n))
    np.put_along_axis(prices, labels[:, m:], tableaux[:, m, :n], axis=1)
    np.put_along_axis(amounts, labels[:, :m], tableaux[:, :m, n], axis=1)
    return _normalised(prices[:, :m]), _normalised(amounts[:, m:])


def _pivoted(tableaux: Floats) -> tuple[Floats, np.ndarray, np.ndarray]:
    each = np.arange(len(tableaux))
    j = tableaux[:, -1, :-1].argmin(axis=1)
    column = tableaux[each, :, j]
    usable = column[:, :-1] > SMALLEST_PIVOT
    # The EPSILON breaks ties between ratios in favour of the largest pivot.
    room = np.maximum(tableaux[:, :-1, -1], 0) + EPSILON
    i = np.divide(room, column[:, :-1], where=usable, out=np.full(room.shape, np.inf)).argmin(1)
    pivot = np.where(usable[each, i], column[each, i], 1)[:, None]
    tableaux[each, :, j] = 0
    tableaux[each, i, j] = 1
    row = tableaux[each, i] / pivot
    tableaux -= column[:, :, None] * row[:, None, :]
    tableaux[each, i] = row
    return tableaux, i, j


def _normalised(weights: Floats) -> Floats:
    weights = np.where(weights > EPSILON, weights, 0)
    totals = weights.sum(axis=1, keepdims=True)
    return np.asarray(weights / np.where(totals, totals, 1))
