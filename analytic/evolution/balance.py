"""A bound on the error of a stationary distribution, however it was found.

Shares are stationary if the flows into and out of every state balance. A small imbalance at each
state proves nothing, since the flow between two stable states may be smaller still. So take the
spanning tree of the largest flows, and change the flow on each of its links by the net flow out of
all the states on one side. Then every state balances, and the shares are exactly those of a chain
in which these moves have other chances.

By the Markov chain tree theorem a share is in proportion to a sum of products of chances, with no
move twice in a product. So no log odds differ between the two chains by more than the sum of the
changes in the logs of the chances. The net flows are added as whole numbers, so that what circles
within one side cancels exactly.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, triu
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from analytic.core.arrays import Floats

LOST = 5e-324  # of a flow, if it underflowed
BATCH = 100_000  # whole numbers of up to 2,100 bits that are held at once


def balance_error(flows: csr_array) -> float:
    """For ``flows[state, next state]``, each a share times a chance. It may be infinite."""
    count, larger = flows.shape[0], flows.maximum(flows.T)
    tree = minimum_spanning_tree(-triu(larger, format="csr"))
    order, parents = breadth_first_order(tree, 0, directed=False)
    if len(order) < count or not np.isfinite(flows.data).all():
        return np.inf
    net, surplus = triu(flows - flows.T, format="coo"), np.zeros(count, object)
    for first in range(0, net.nnz, BATCH):
        part = slice(first, first + BATCH)
        amounts = _whole(net.data[part])
        np.add.at(surplus, net.row[part], amounts)
        np.subtract.at(surplus, net.col[part], amounts)
    children = order[:0:-1]
    for child in children:
        surplus[parents[child]] += surplus[child]
    needed = abs(surplus[children]) + flows.nnz * _whole(np.array([LOST]))
    carried = _whole(larger[children, parents[children]])
    if (2 * needed > carried).any():
        return np.inf
    rounding = 2 * count * np.finfo(float).eps  # of the net flow between two states
    return float(rounding - np.log1p(-(needed / carried).astype(float)).sum())


def _whole(numbers: Floats) -> NDArray[np.object_]:
    """Each float times 2^1126, which makes the least of them whole."""
    fractions, powers = np.frexp(numbers)
    digits = np.ldexp(fractions, 53).astype(np.int64).astype(object)
    return np.asarray(digits << (powers + 1073).astype(object))
