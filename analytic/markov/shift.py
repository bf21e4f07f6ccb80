"""Hidaka's k-shift (Definition 5), for any k, from a chain.

Column j of the k-shift matrix is the distribution of the outcome of round k + 1, given outcome j in
round 1 and no history before it. The k-shift's answer is the stationary vector of that matrix.
"""

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.core.exponents import Split
from analytic.markov.averages import is_short
from analytic.markov.chain import Span
from analytic.markov.finite import FiniteChain, Machine
from analytic.markov.gth import log_stationary, stationary
from analytic.markov.leaps import leap
from analytic.markov.models import Direct


def shift_matrix(model: Direct, k: int | None) -> Floats:
    """The column-stochastic k-shift matrix. With k None, its average over all k."""
    chain = model.chain
    starts = map(chain.after, range(chain.outcomes))
    if k is not None and is_short(chain, k - 1) and not isinstance(chain, FiniteChain):
        # Backward, the last outcome has what the others leave, which saves one pass in N.
        later = [leap(chain, c, forward=False)(c, k - 1) for c in chain.chances[:-1]]
        rows = np.array([[start @ chance for chance in later] for start in starts]).T
        return np.vstack([rows, 1 - rows.sum(axis=0)])
    span = None if k is None else Span(1, burn_in=k - 1)
    return np.array([chain.chances @ model.occupation(span, start) for start in starts]).T


def shift_vector(matrix: Floats, opening: Floats) -> Floats:
    """The stationary vector; where there are several, the one reached from ``opening``."""
    return stationary(np.maximum(matrix.T, 0), np.maximum(opening, 0))


def listed_shift(row: Machine, column: Machine, k: int) -> Floats:
    """The same from every sequence of k + 1 outcomes, in logarithms, so however rare they are."""
    outcomes = row.actions * column.actions

    def log_chances(states: list[Indices]) -> Split:
        mine, theirs = row.split_at(states[0]), column.split_at(states[1])
        mine, theirs = mine.for_sums(np.inf), theirs.for_sums(np.inf)
        return (mine[:, :, None] + theirs[:, None]).reshape(-1, outcomes)

    states = [np.array([player.start]) for player in (row, column)]
    opening, logs = np.exp(log_chances(states).rounded[0]), Split.of(np.zeros(outcomes))
    logs = logs.for_sums(np.inf)
    for _ in range(k):
        states = [p.successors[s].ravel() for p, s in zip((row, column), states, strict=True)]
        logs = (logs[:, None] + log_chances(states)).reshape(-1)
    paths = logs.reshape(outcomes, -1, outcomes)  # [first, those between, last]
    moves = Split(paths.whole.swapaxes(1, 2), paths.rest.swapaxes(1, 2)).log_sum()[..., 0]
    return np.exp(log_stationary(moves, opening))


def sensitivity(matrix: Floats) -> float:
    """About how many times an error in the matrix grows in its stationary vector."""
    singular = np.linalg.svd(np.eye(len(matrix)) - matrix, compute_uv=False)
    return float(1 / max(singular[-2], 1e-300))
