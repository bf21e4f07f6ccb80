"""Players with finitely many states, and the chain that two of them make.

With m row actions and n column actions, outcome (i, j) has the number i * n + j, for both seats.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.arrays import Floats, Indices, log, unit
from analytic.errors import UnsolvableError

# Successors, chances and their logarithms take 24 bytes for each state and outcome.
MAX_TRANSITIONS = 8_000_000


@dataclass(frozen=True, eq=False)
class Machine:
    """Draws its action from its state; the outcome alone then decides the next state."""

    log_policy: Floats  # [state, own action], for the action carried out
    successors: Indices  # [state, outcome]
    start: int = 0
    memory: float = 1

    @classmethod
    def from_tables(
        cls, policy: Floats, transitions: Indices, start: int, *, seat: int, noise: float = 0
    ) -> "Machine":
        """From ``policy[state, own action]`` and ``transitions[state, own, other]``."""
        by_outcome = transitions.transpose(0, 2, 1) if seat else transitions
        return cls(with_noise(log(policy), noise), by_outcome.reshape(len(policy), -1), start)


def with_noise(log_policy: Floats, noise: float) -> Floats:
    """The log chance of each action (last axis) once noise may replace it by any other."""
    if not noise:
        return log_policy
    policy = np.exp(log_policy)
    actions = policy.shape[-1]
    # Summed, since 1 - policy would lose the other actions where they are rare.
    others = policy @ (1 - np.eye(actions))
    return log((1 - noise) * policy + noise / (actions - 1) * others)


class FiniteChain:
    """A chain in which each outcome leads to one state. It starts in state 0."""

    def __init__(self, log_chances: Floats, successors: Indices, memory: float = 1) -> None:
        self.log_chances = log_chances  # [state, outcome]
        self.chances = np.exp(log_chances)
        self.successors = successors  # [state, outcome]
        self.size, self.outcomes = successors.shape
        self.memory = memory

    @classmethod
    def of(cls, row: Machine, column: Machine) -> "FiniteChain":
        """Two machines at play, on the pairs of states that they can reach together."""
        width = len(column.successors)

        def rounds_from(pairs: Indices) -> tuple[Floats, Indices]:
            first, second = np.divmod(pairs, width)
            joint = row.log_policy[first][:, :, None] + column.log_policy[second][:, None, :]
            following = row.successors[first] * width + column.successors[second]
            return joint.reshape(following.shape), following

        start = np.array([row.start * width + column.start])
        # The k-shift conditions on every outcome of round 1, even an impossible one.
        frontier = reached = np.union1d(start, rounds_from(start)[1])
        while len(frontier):
            log_chances, following = rounds_from(frontier)
            found = np.unique(following[log_chances > -np.inf])
            frontier = found[~np.isin(found, reached, assume_unique=True)]
            reached = np.concatenate([reached, frontier])
            if len(reached) * following.shape[1] > MAX_TRANSITIONS:
                raise UnsolvableError(
                    f"these players reach more than {MAX_TRANSITIONS // following.shape[1]:,} "
                    "joint states, too many to solve. Give them less memory, or use simulate."
                )
        # Numbered in cyclic order from the start. An impossible outcome may point anywhere.
        reached.sort()
        first = int(np.searchsorted(reached, start[0]))
        log_chances, following = rounds_from(np.roll(reached, -first))
        successors = (np.searchsorted(reached, following) - first) % len(reached)
        return cls(log_chances, successors, max(row.memory, column.memory))

    @cached_property
    def log_matrix(self) -> Floats:
        """The logarithm of L, dense."""
        matrix = np.full((self.size, self.size), -np.inf)
        np.logaddexp.at(matrix, (np.arange(self.size)[:, None], self.successors), self.log_chances)
        return matrix

    def start(self) -> Floats:
        return unit(self.size, 0)

    def after(self, outcome: int) -> Floats:
        return unit(self.size, self.successors[0, outcome])

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        flows = distribution[:, None] * self.chances
        if weights is not None:
            flows *= weights
        return np.asarray(np.bincount(self.successors.ravel(), flows.ravel(), self.size), float)

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        branches: Floats = self.chances * values[self.successors]
        return branches @ (np.ones(self.outcomes) if weights is None else weights)

    def observe(self, distribution: Floats) -> Floats:
        return distribution @ self.chances
