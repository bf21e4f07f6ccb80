"""Hidaka's k-shift (Definition 5), for any k, from a chain.

Column j of the k-shift matrix is the distribution of the outcome of round k + 1, given outcome j in
round 1 and no history before it. The k-shift's answer is the stationary vector of that matrix.
"""

import numpy as np

from analytic.arrays import Floats
from analytic.markov.averages import advance, is_short, occupation
from analytic.markov.chain import Chain
from analytic.markov.finite import FiniteChain
from analytic.markov.gth import stationary
from analytic.markov.orbit import repeat


def shift_matrix(chain: Chain, k: int | None) -> Floats:
    """The column-stochastic k-shift matrix. With k None, its average over all k."""
    starts = map(chain.after, range(chain.outcomes))
    if k is not None and is_short(chain, k - 1) and not isinstance(chain, FiniteChain):
        # Backward, the last outcome has what the others leave, which saves one pass in N.
        ones = np.ones(chain.size)
        chances = (chain.backward(ones, outcome) for outcome in np.eye(chain.outcomes)[:-1])
        later = [repeat(chain.backward, chance, k - 1) for chance in chances]
        rows = np.array([[start @ chance for chance in later] for start in starts]).T
        return np.vstack([rows, 1 - rows.sum(axis=0)])
    states = (occupation(chain, None, s) if k is None else advance(chain, s, k - 1) for s in starts)
    return np.array([chain.observe(state) for state in states]).T


def shift_vector(matrix: Floats, opening: Floats) -> Floats:
    """The stationary vector; where there are several, the one reached from ``opening``."""
    return stationary(np.maximum(matrix.T, 0), np.maximum(opening, 0))
