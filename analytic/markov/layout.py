"""The one layout of an automaton's tables, and how it meets the numbering of outcomes.

Every automaton is stored from its own side: ``policy[state, own action]`` and
``transitions[state, own action, other's action]``. A chain numbers outcomes by the row's action
first, for both seats: with n column actions, outcome (i, j) is i * n + j.
"""

from analytic.core.arrays import Indices


def by_outcome(transitions: Indices, seat: int) -> Indices:
    """[state, outcome], from the transitions of the player in this seat."""
    return (transitions.swapaxes(1, 2) if seat else transitions).reshape(len(transitions), -1)


def by_actions(successors: Indices, seat: int, actions: int) -> Indices:
    """The inverse of ``by_outcome``, for a player with this many actions."""
    if seat:
        return successors.reshape(len(successors), -1, actions).swapaxes(1, 2)
    return successors.reshape(len(successors), actions, -1)
