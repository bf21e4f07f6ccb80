"""Many small matches at once: automata that share their transitions and differ in their policies.

``moves`` is [match, state, next state], and every match starts in state 0. Nothing is subtracted,
so small chances keep their relative accuracy as long as their products stay within a float's range.
"""

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices

MAX_STATES = 90  # memory 3. Beyond, a sparse method on each match is quicker.
LEAST_PATH = -250  # log10 of the chance of a path through every state, well clear of underflow


def is_safe(row: Floats, column: Floats) -> NDArray[np.bool_]:
    """Which matches cannot underflow, from each seat's ``policies[match, state, action]``."""
    least = (np.log10(np.where(seat > 0, seat, 1).min(axis=(1, 2))) for seat in (row, column))
    return np.asarray(sum(least) * row.shape[1] > LEAST_PATH)


def frequencies(
    chances: Floats,
    successors: Indices,
    *,
    rounds: int | None = None,
    continuation: float | None = None,
    burn_in: int = 0,
) -> Floats:
    """[match, outcome] from ``chances[match, state, outcome]`` and ``successors[state, outcome]``.

    The horizon is the long run unless ``rounds`` or ``continuation`` is given.
    """
    matches, states, outcomes = chances.shape
    moves = np.zeros((matches, states, states))
    for outcome in range(outcomes):
        moves[:, np.arange(states), successors[:, outcome]] += chances[:, :, outcome]
    start = np.zeros((matches, 1, states))
    start[:, :, 0] = 1
    start = _advance(moves, start, burn_in)[0]
    if rounds is not None:
        return np.asarray((_advance(moves, start, rounds)[1] @ chances)[:, 0] / rounds)
    if continuation is not None:  # total over total is the long run of matches played end to end
        moves = continuation * moves + (1 - continuation) * start
    return _long_run(moves, chances, start)


def _advance(moves: Floats, start: Floats, rounds: int) -> tuple[Floats, Floats]:
    """The distribution after these rounds and its sum over them, by repeated squaring."""
    now, total, block = start, np.zeros(start.shape), start
    while rounds:
        if rounds & 1:
            now, total = now @ moves, block + total @ moves
        rounds >>= 1
        block, moves = block + block @ moves, moves @ moves
        moves /= moves.sum(axis=2, keepdims=True)  # or rounding would double at every step
    return now, total


def _long_run(moves: Floats, chances: Floats, start: Floats) -> Floats:
    """The elimination of ``analytic.markov.gth``, on all matches side by side."""
    matches, states, outcomes = chances.shape
    table = np.block([[moves, chances], [start, np.zeros((matches, 1, outcomes))]])
    for state in reversed(range(states)):
        table[:, state, state] = 0
        exits = table[:, state].copy()
        leaving = exits[:, :states].sum(axis=1, keepdims=True)
        closed = leaving == 0
        entering = table[:, :, state] * ~closed
        table += entering[:, :, None] * (exits / (leaving + closed))[:, None]
        table[:, :, state] *= closed
        table[:, state] *= closed
    emitted = table[:, :states, states:]
    totals = emitted.sum(axis=2, keepdims=True)
    return np.asarray((table[:, states:, :states] @ (emitted / (totals + (totals == 0))))[:, 0])
