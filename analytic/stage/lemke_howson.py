"""Candidate equilibria of games that are too large to enumerate: Lemke and Howson's paths.

Labels 0 to m - 1 are the row player's actions, and m to m + n - 1 the column player's. Each
tableau has a column for every label and two right-hand sides: a perturbed one, which breaks ties,
and the true one, from which the end point is read. The arithmetic is in floats, so the caller
must check what comes back.
"""

from collections.abc import Iterator

import numpy as np

from analytic.core.arrays import Floats

MAX_PIVOTS = 30_000  # for each kind of turn: about two seconds at 100x100
LONG_TURNS = 10
PERTURBATION = 1e-9  # far above the rounding of a pivot, far below a difference in payoffs
SMALLEST_PIVOT = 1e-11  # entries below this are rounded zeros


def path_ends(row: Floats, column: Floats) -> Iterator[tuple[Floats, Floats]]:
    """The ends of the paths that are short enough.

    Their lengths differ by orders of magnitude, so all get a short turn, and a few a long one.
    """
    labels = sum(row.shape)
    unfinished = []
    for label in range(labels):
        if end := _follow(row, column, label, MAX_PIVOTS // labels):
            yield end
        else:
            unfinished.append(label)
    for label in unfinished[:LONG_TURNS]:
        if end := _follow(row, column, label, MAX_PIVOTS // LONG_TURNS):
            yield end


def _follow(row: Floats, column: Floats, dropped: int, pivots: int) -> tuple[Floats, Floats] | None:
    m, n = row.shape
    generator = np.random.default_rng(dropped)
    tableaux = [
        np.column_stack([*body, 1 + PERTURBATION * generator.random(size), np.ones(size)])
        for body, size in (((_scaled(column).T, np.eye(n)), n), ((np.eye(m), _scaled(row)), m))
    ]
    bases = [list(range(m, m + n)), list(range(m))]
    side, entering = int(dropped >= m), dropped
    for _ in range(pivots):
        tableau, basis = tableaux[side], bases[side]
        rising = np.flatnonzero(tableau[:, entering] > SMALLEST_PIVOT)
        if not rising.size:
            return None
        leaving = rising[np.argmin(tableau[rising, -2] / tableau[rising, entering])]
        source = tableau[leaving] / tableau[leaving, entering]
        tableau -= np.outer(tableau[:, entering], source)
        tableau[leaving] = source
        basis[leaving], entering = entering, basis[leaving]
        if entering == dropped:
            first, second = map(_values, tableaux, bases)
            x, y = first[:m], second[m:]
            return (x / x.sum(), y / y.sum()) if x.any() and y.any() else None
        side = 1 - side
    return None


def _scaled(payoffs: Floats) -> Floats:
    scaled: Floats = 1 + (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1)
    return scaled


def _values(tableau: Floats, basis: list[int]) -> Floats:
    values = np.zeros(tableau.shape[1] - 2)
    values[basis] = np.where(tableau[:, -1] > SMALLEST_PIVOT, tableau[:, -1], 0)
    return values
