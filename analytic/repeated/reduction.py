"""The smallest automaton that plays like a given one, by Moore's refinement of a partition."""

import numpy as np

from analytic.core.arrays import Floats, Indices


def representatives(policy: Floats, successors: Indices) -> tuple[Indices, Indices]:
    """The first state of each class of equivalent states, and each state's class.

    ``policy`` is [state, action] and ``successors`` is [state, outcome]. Two states are equivalent
    if they have the same policy after every sequence of outcomes.
    """
    kept, classes = _distinct(policy)
    while len(kept) < len(policy):
        count = len(kept)
        kept, classes = _distinct(np.column_stack([classes, classes[successors]]))
        if len(kept) == count:
            break
    return kept, classes


def _distinct(rows: Floats | Indices) -> tuple[Indices, Indices]:
    """Where each distinct row first stands, and each row's number in that order."""
    numbers: dict[bytes, int] = {}
    classes = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in rows])
    return np.unique(classes, return_index=True)[1], classes
