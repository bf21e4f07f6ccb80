"""Hidaka's k-shift (Definition 5), for any k, from a chain.

Column j of the k-shift matrix is the distribution of the outcome of round k + 1, given outcome j in
round 1 and no history before it. The k-shift's answer is the stationary vector of that matrix.
"""

import numpy as np

from analytic.core.arrays import Floats
from analytic.markov.averages import is_short
from analytic.markov.chain import Span
from analytic.markov.finite import FiniteChain
from analytic.markov.gth import stationary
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


def sensitivity(matrix: Floats) -> float:
    """About how many times an error in the matrix grows in its stationary vector."""
    singular = np.linalg.svd(np.eye(len(matrix)) - matrix, compute_uv=False)
    return float(1 / max(singular[-2], 1e-300))
