"""Players with finitely many states, and the chain that two of them make."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from analytic.core.arrays import Floats, Indices, log, unit
from analytic.core.errors import UnsolvableError
from analytic.core.exponents import Split
from analytic.markov.chain import Step
from analytic.markov.layout import by_outcome

# Successors, chances and their logarithms take 24 bytes for each state and outcome.
MAX_TRANSITIONS = 8_000_000


@dataclass(frozen=True, eq=False)
class Machine:
    """Draws its action from its state; the outcome alone then decides the next state."""

    log_policy: Floats  # [state, own action], for the action carried out
    transitions: Indices  # [state, own action, other's]
    seat: int
    start: int = 0
    split_policy: Split | None = None  # the log policy, where it is too large for a float's digits
    noise: float = 0  # which the policy includes

    @classmethod
    def from_tables(
        cls, policy: Floats, transitions: Indices, start: int, *, seat: int, noise: float = 0
    ) -> "Machine":
        """From ``policy[state, own action]`` and ``transitions[state, own, other]``."""
        return cls(with_noise(log(policy), noise), transitions, seat, start, noise=noise)

    @cached_property
    def successors(self) -> Indices:
        """[state, outcome]."""
        return by_outcome(self.transitions, self.seat)

    @property
    def actions(self) -> int:
        return len(self.log_policy[0])

    def split_at(self, states: Indices) -> Split:
        """The log policy in these states."""
        if self.split_policy is None:
            return Split.of(self.log_policy[states])
        return self.split_policy[states]

    @cached_property
    def memory(self) -> int:
        """How many rounds it takes to get to its farthest state."""
        reached = unit(len(self.successors), self.start) > 0
        frontier, rounds = np.array([self.start]), 0
        while len(frontier):
            frontier = np.unique(self.successors[frontier])
            frontier = frontier[~reached[frontier]]
            reached[frontier] = True
            rounds += 1
        return max(rounds - 1, 1)


def with_noise(log_policy: Floats, noise: float) -> Floats:
    """The log chance of each action (last axis) once noise may replace it by any other."""
    if not noise:
        return log_policy
    if noise == 1:
        return replaced(Split.of(log_policy)).rounded
    policy = np.exp(log_policy)
    actions = policy.shape[-1]
    # Summed, since 1 - policy would lose the other actions where they are rare.
    others = policy @ (1 - np.eye(actions))
    return log((1 - noise) * policy + noise / (actions - 1) * others)


def replaced(log_policy: Split) -> Split:
    """The same with noise 1, the only noise that leaves a tiny chance tiny."""
    actions = log_policy.rest.shape[-1]
    others = np.array([np.delete(np.arange(actions), action) for action in range(actions)])
    logs = log_policy[..., others].log_sum()[..., 0]
    return Split(logs.whole, logs.rest - np.log(actions - 1))


class FiniteChain:
    """A chain in which each outcome leads to one state. It starts in state 0."""

    def __init__(
        self,
        log_chances: Floats,
        successors: Indices,
        memory: float = 1,
        split_chances: Callable[[], Split] | None = None,
    ) -> None:
        self._split_chances = split_chances  # [state, outcome], if there are more digits to be had
        self.log_chances = log_chances  # [outcome, state]
        self.chances = np.exp(log_chances)
        self.successors = successors  # [outcome, state]
        self.outcomes, self.size = len(successors), len(successors[0])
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

        def split_chances() -> Split:
            first, second = np.divmod(np.array(list(numbers)), width)
            mine, theirs = row.split_at(first), column.split_at(second)
            mine, theirs = mine.for_sums(np.inf), theirs.for_sums(np.inf)
            return (mine[:, :, None] + theirs[:, None]).reshape(len(numbers), -1)

        numbers = {row.start * width + column.start: 0}
        frontier = list(numbers)
        blocks: list[Floats] = []
        successors: list[int] = []
        while frontier:
            log_chances, following = rounds_from(np.array(frontier))
            if blocks:  # the k-shift conditions on every outcome of round 1, even an impossible one
                following[log_chances == -np.inf] = frontier[0]
            targets = following.ravel().tolist()
            frontier = [pair for pair in dict.fromkeys(targets) if pair not in numbers]
            numbers.update(zip(frontier, count(len(numbers))))
            blocks.append(log_chances)
            successors += map(numbers.__getitem__, targets)
            if len(numbers) * following.shape[1] > MAX_TRANSITIONS:
                raise UnsolvableError(
                    f"these players reach more than {MAX_TRANSITIONS // following.shape[1]:,} "
                    "joint states, too many to solve. Give them less memory, or use simulate."
                )
        table = np.array(successors).reshape(len(numbers), -1)
        split = split_chances if row.split_policy or column.split_policy else None
        return cls(np.concatenate(blocks).T.copy(), table.T.copy(), len(blocks), split)

    @cached_property
    def log_matrix(self) -> Floats:
        """The logarithm of L, dense."""
        matrix = np.full((self.size, self.size), -np.inf)
        np.logaddexp.at(matrix, (np.arange(self.size), self.successors), self.log_chances)
        return matrix

    def split_matrix(self) -> Split:
        """The same with all its digits, for elimination."""
        if self._split_chances is None:
            return Split.of(self.log_matrix)
        chances, shape = self._split_chances(), (self.size, self.size)
        matrix = Split(np.full(shape, -np.inf, object), np.zeros(shape))
        for outcome, successors in enumerate(self.successors):
            states = np.flatnonzero(chances.whole[:, outcome] > -np.inf)
            moves = states, successors[states]
            matrix[moves] = matrix[moves].log_add(chances[states, outcome])
        return matrix

    def start(self) -> Floats:
        return unit(self.size, 0)

    def after(self, outcome: int) -> Floats:
        return unit(self.size, self.successors[outcome, 0])

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        flows = self.chances * distribution
        if weights is not None:
            flows *= weights[:, None]
        return np.asarray(np.bincount(self.successors.ravel(), flows.ravel(), self.size), float)

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        branches: Floats = self.chances * values[self.successors]
        return (np.ones(self.outcomes) if weights is None else weights) @ branches

    def landing(self, stencil: int) -> Step:
        return lambda values: values[self.successors]

    def probe(self, generator: np.random.Generator) -> Floats:
        return self.backward(generator.random(self.size), generator.random(self.outcomes))
