"""The paper's infinity-shift equation for two learners with one alpha (its section 6.2).

If w is the distribution of this round's outcome and outcome j happens, the next round's is
proportional to (w_i exp(credit of j to the two actions of i))^alpha. That is exact for one round.
The closure applies it to the *mean* distribution, and so ignores that w is itself random.
"""

import numpy as np

from analytic.arrays import Floats
from analytic.errors import UnsolvableError
from analytic.learners.rule import Rule
from analytic.markov.closure import Closure, LogMap, closure, log_sum

MAX_OUTCOMES = 25  # the search costs the cube of this, and takes some seconds here


def learners_map(row: Rule, column: Rule) -> LogMap:
    """log w -> log Q(w)."""
    outcomes = len(row.credits)
    boosts = (row.credits[:, :, None] + column.credits[:, None, :]).reshape(outcomes, outcomes).T

    def log_map(logs: Floats) -> Floats:
        columns = row.alpha * (logs[..., :, None] + boosts)
        return columns - log_sum(columns, axis=-2)

    return log_map


def learners_closure(row: Rule, column: Rule) -> Closure:
    outcomes = len(row.credits)
    if outcomes > MAX_OUTCOMES:
        raise UnsolvableError(
            f"the closure is solved for up to {MAX_OUTCOMES} outcomes, got {outcomes}. "
            "Use simulate."
        )
    push = np.abs(row.pushes).max() + np.abs(column.pushes).max()
    return closure(learners_map(row, column), outcomes, radius=float(push * row.memory(1000)))
