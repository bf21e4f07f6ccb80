"""Long-run averages by the elimination of Grassmann, Taksar and Heyman (1985).

States are removed one at a time, and whatever entered a removed state is sent on to where it would
have left for. The chance of leaving is summed from the exits, never found as 1 - staying, so
nothing is subtracted and every entry of the answer has full relative accuracy. The work is in
logarithms with exact whole parts, so that chances such as e^-1e15 still decide the answer, and so
do the small factors beside them.

A state with no exit left stands for a closed class. It is kept, so reducible and periodic chains
need no separate treatment.
"""

import numpy as np

from analytic.core.arrays import Floats, log
from analytic.core.exponents import Split


def log_stationary(log_moves: Floats | Split, start: Floats) -> Floats:
    """The log of the long-run share of each state, from the distribution ``start``.

    ``log_moves`` is [state, next state]. Its diagonal is ignored, so it may hold rates.
    """
    moves = log_moves if isinstance(log_moves, Split) else Split.of(log_moves)
    states = len(start)
    # The start is an extra row that nothing enters. The extra columns count the visits to each
    # state on the way from one kept state to the next.
    logs = np.full((states + 1, 2 * states), -np.inf)
    np.fill_diagonal(logs[:states, states:], 0)
    logs[states, :states] = log(start)
    table = Split.of(logs)
    table = Split(table.whole.astype(moves.whole.dtype), table.rest)
    table[:states, :states] = moves
    # An entry is a ratio of two sums of products, each with at most one move from every state.
    table = table.for_sums(4 * states)
    closed = []
    for state in reversed(range(states)):
        table.whole[state, state] = -np.inf
        exits = (table.whole[state] > -np.inf).nonzero()[0]
        if exits[0] >= states:
            closed.append(state)
            continue
        onward = table[state, exits]
        onward -= onward[exits < states].log_sum()
        entering = (table.whole[:, state] > -np.inf).nonzero()[0][:, None]
        table[entering, exits] = table[entering, exits].log_add(table[entering, state] + onward)
        table.whole[:, state] = table.whole[state] = -np.inf
    reached, shares = table[states, closed].normalised(), table[closed, states:].normalised()
    return np.asarray(np.logaddexp.reduce((reached[:, None] + shares).rounded))


def stationary(matrix: Floats, start: Floats | None = None) -> Floats:
    """The long-run distribution of a row-stochastic matrix from ``start``, by default uniform."""
    return np.exp(log_stationary(log(matrix), np.ones(len(matrix)) if start is None else start))
