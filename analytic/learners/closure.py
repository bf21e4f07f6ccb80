"""The paper's infinity-shift equation for two learners with one alpha (its section 6.2).

If w is the distribution of this round's outcome and outcome j happens, the next round's is
proportional to (w_i exp(credit of j to the two actions of i))^alpha. That is exact for one round.
The closure applies it to the *mean* distribution, and so ignores that w is itself random.
"""

import numpy as np

from analytic.core.arrays import Floats
from analytic.learners.scores import ScoreLearner
from analytic.markov.closure import Closure, LogMap, closure, normalised


def learners_map(row: ScoreLearner, column: ScoreLearner) -> LogMap:
    """log w -> log Q(w)."""
    outcomes = len(row.credits)
    boosts = (row.credits[:, :, None] + column.credits[:, None, :]).reshape(outcomes, outcomes).T

    def log_map(logs: Floats) -> Floats:
        return normalised(row.alpha * (logs[..., :, None] + boosts), axis=-2)

    return log_map


def search_radius(row: ScoreLearner, column: ScoreLearner) -> float:
    """The largest log-ratio that the scores allow."""
    return float((np.abs(row.pushes).max() + np.abs(column.pushes).max()) * row.memory(1000))


def learners_closure(row: ScoreLearner, column: ScoreLearner) -> Closure:
    return closure(learners_map(row, column), len(row.credits), search_radius(row, column))
