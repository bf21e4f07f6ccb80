"""Hidaka's k-shift (Definition 5), for any k, from a chain.

Column j of the k-shift matrix is the distribution of the outcome of round k + 1, given outcome j in
round 1 and no history before it. The k-shift's answer is the stationary vector of that matrix.
"""

import numpy as np

from analytic.arrays import Floats
from analytic.markov.averages import advance, occupation
from analytic.markov.chain import Chain
from analytic.markov.gth import stationary


def shift_matrix(chain: Chain, k: int | None) -> Floats:
    """The column-stochastic k-shift matrix. With k None, its average over all k."""
    starts = map(chain.after, range(chain.outcomes))
    states = (occupation(chain, None, s) if k is None else advance(chain, s, k - 1) for s in starts)
    return np.array([chain.observe(state) for state in states]).T


def shift_vector(matrix: Floats, opening: Floats) -> Floats:
    """The stationary vector; where there are several, the one reached from ``opening``."""
    return stationary(np.maximum(matrix.T, 0), np.maximum(opening, 0))
