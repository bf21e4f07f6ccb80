"""The value of a zero-sum game, in which the row player receives matrix[i, j] from the column.

With positive payoffs M, the column player's problem is to maximise sum(z) over M z <= 1, z >= 0.
Its strategy is z / sum(z), and the row player's comes from the dual solution.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats, unit
from analytic.core.errors import UnsolvableError
from analytic.stage.tableau import Tableau, positive_integers

MAX_EXACT_CELLS = 400  # past 20x20, long integers cost over a tenth of a second
TOLERANCE = 1e-9  # of the payoffs' range; HiGHS is asked for a tenth of it


class Minimax(NamedTuple):
    """``row`` guarantees the row player ``value``, and ``column`` holds it to that."""

    value: float
    row: Floats
    column: Floats


def solve_zero_sum(matrix: ArrayLike) -> Minimax:
    """The value and a pair of optimal strategies: exact up to 20x20, to TOLERANCE beyond."""
    payoffs = np.asarray(matrix, dtype=float)
    floors, ceilings = payoffs.min(axis=1), payoffs.max(axis=0)
    i, j = int(floors.argmax()), int(ceilings.argmin())
    if floors[i] == ceilings[j]:
        return Minimax(float(floors[i]), unit(len(floors), i), unit(len(ceilings), j))
    return _simplex(payoffs) if payoffs.size <= MAX_EXACT_CELLS else _linear_program(payoffs)


def _simplex(payoffs: Floats) -> Minimax:
    m, n = payoffs.shape
    # The extra row shows where the affine map takes the payoffs 0 and 1, so that it can be undone.
    *matrix, (zero, one) = positive_integers([*payoffs.tolist(), [0.0, 1.0]])
    origin = Tableau.at_origin(matrix)
    tableau = Tableau([*origin.rows, [0] * (1 + m) + [-1] * n], origin.basis)
    while (steepest := min(tableau.rows[m])) < 0:
        entering = tableau.rows[m].index(steepest)
        tableau = tableau.pivoted(tableau.leaving(entering), entering)
    total, *prices = tableau.rows[m][: 1 + m]
    return Minimax(
        (tableau.determinant - zero * total) / ((one - zero) * total),
        np.array([price / total for price in prices]),
        np.array([weight / total for weight in tableau.values()[m:]]),
    )


def _linear_program(payoffs: Floats) -> Minimax:
    from scipy.optimize import linprog

    m, n = payoffs.shape
    scaled = 1 + (payoffs - payoffs.min()) / np.ptp(payoffs)
    options = {f"{side}_feasibility_tolerance": TOLERANCE / 10 for side in ("primal", "dual")}
    program = linprog(-np.ones(n), scaled, np.ones(m), method="highs-ds", options=options)
    if program.success:
        weights = np.maximum(-program.ineqlin.marginals, 0), np.maximum(program.x, 0)
        row, column = (weight / weight.sum() for weight in weights)
        if (scaled @ column).max() - (row @ scaled).min() <= TOLERANCE:
            return Minimax(float(row @ payoffs @ column), row, column)
    raise UnsolvableError(f"the value of this {m}x{n} game could not be found to {TOLERANCE:g}.")
