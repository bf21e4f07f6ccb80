"""Short runs of the true match, from fixed seeds. They show where play goes, and give no answer."""

import math
import random
from collections.abc import Sequence

import numpy as np

from analytic.core.arrays import Indices
from analytic.rules.adaptive import Table

Tables = tuple[Table, Table]
Joint = tuple[int, int]  # the numbers of the row's and the column's state


def played(tables: Tables, starts: Sequence[Joint], rounds: int, seed: int) -> Indices:
    """[seat, round, run]: the state in which each round begins."""
    (row, column), draw, runs = tables, random.Random(seed).random, []
    for first, second in starts:
        run = [(first, second)]
        for _ in range(rounds - 1):
            outcome = _action(row.log_policy(first), draw()) * column.actions
            outcome += _action(column.log_policy(second), draw())
            first, second = row.step(first, outcome), column.step(second, outcome)
            run.append((first, second))
        runs.append(run)
    return np.array(runs).T


def _action(log_chances: Sequence[float], uniform: float) -> int:
    for action, log_chance in enumerate(log_chances):
        uniform -= math.exp(log_chance)
        if uniform < 0:
            return action
    return int(np.argmax(log_chances))  # the chances fell short of 1 by rounding
