"""Long-run averages by the elimination of Grassmann, Taksar and Heyman (1985).

States are removed one at a time, and whatever entered a removed state is sent on to where it would
have left for. The chance of leaving is summed from the exits, never found as 1 - staying, so
nothing is subtracted and every entry of the answer has full relative accuracy. The work is in
logarithms, so that chances such as e^-1e6 still decide the answer.

A state with no exit left stands for a closed class. It is kept, so reducible and periodic chains
need no separate treatment.
"""

import numpy as np

from analytic.arrays import Floats, log


def log_stationary(log_moves: Floats, start: Floats) -> Floats:
    """The log of the long-run share of each state, from the distribution ``start``.

    ``log_moves`` is [state, next state]. Its diagonal is ignored, so it may hold rates.
    """
    states = len(log_moves)
    # The start is an extra row that nothing enters. The extra columns count the visits to each
    # state on the way from one kept state to the next.
    table = np.full((states + 1, 2 * states), -np.inf)
    table[:states, :states] = log_moves
    np.fill_diagonal(table[:states, states:], 0)
    table[states, :states] = log(start)
    closed = []
    for state in reversed(range(states)):
        exits = table[state]
        exits[state] = -np.inf
        leaving = np.logaddexp.reduce(exits[:states])
        if leaving == -np.inf:
            closed.append(state)
            continue
        entering = (table[:, state] > -np.inf).nonzero()[0]
        rows = table[entering]
        table[entering] = np.logaddexp(rows, rows[:, state, None] + (exits - leaving))
        table[:, state] = table[state] = -np.inf
    fates, shares = _normalised(table[states, closed]), _normalised(table[closed, states:])
    return np.asarray(np.logaddexp.reduce(fates[:, None] + shares))


def stationary(matrix: Floats, start: Floats | None = None) -> Floats:
    """The long-run distribution of a row-stochastic matrix from ``start``, by default uniform."""
    return np.exp(log_stationary(log(matrix), np.ones(len(matrix)) if start is None else start))


def _normalised(logs: Floats) -> Floats:
    logs = logs - logs.max(axis=-1, keepdims=True)  # or a huge common part would cost digits
    return np.asarray(logs - np.logaddexp.reduce(logs, axis=-1, keepdims=True))
