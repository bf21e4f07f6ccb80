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


def long_run_average(log_moves: Floats, log_emissions: Floats, starts: Floats) -> Floats:
    """The long-run frequency of each emission, from each starting distribution.

    ``log_moves`` is [state, next state], and its diagonal is ignored. ``log_emissions`` is
    [state, emission], with rows that are distributions. ``starts`` is [start, state].
    """
    states = len(log_moves)
    # The starts are extra rows that nothing enters. The extra columns collect what is emitted on
    # the way from a kept state to the next.
    table = np.full((states + len(starts), states + log_emissions.shape[1]), -np.inf)
    table[:states, :states] = log_moves
    table[:states, states:] = log_emissions
    table[states:, :states] = log(starts)
    closed = []
    for state in reversed(range(states)):
        exits = table[state]
        exits[state] = -np.inf
        leaving = np.logaddexp.reduce(exits[:states])
        if leaving == -np.inf:
            closed.append(state)
            continue
        entering = np.flatnonzero(table[:, state] > -np.inf)
        table[entering] = np.logaddexp(
            table[entering], table[entering, state, None] + (exits - leaving)
        )
        table[:, state] = table[state] = -np.inf
    return _normalised(table[states:, closed]) @ _normalised(table[closed, states:])


def stationary(matrix: Floats, start: Floats | None = None) -> Floats:
    """The long-run distribution of a row-stochastic matrix from ``start``, by default uniform."""
    states = len(matrix)
    opening = np.full(states, 1 / states) if start is None else start
    return np.asarray(long_run_average(log(matrix), log(np.eye(states)), opening[None])[0])


def _normalised(logs: Floats) -> Floats:
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
