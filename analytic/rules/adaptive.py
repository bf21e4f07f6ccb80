"""A player as plain callables, and a table of the states in which it has been tried.

A state is a tuple of floats. With m row actions and n column actions, outcome (i, j) has the number
i * n + j, for both seats. States are equal only if all their floats are, as in a simulation.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats
from analytic.learners.scores import ScoreLearner
from analytic.markov.finite import Machine

State = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Adaptive:
    start: State
    log_policy: Callable[[State], Sequence[float]]  # of each own action, before noise
    learn: Callable[[State, int], Sequence[float]]  # the state after an outcome
    noise: float = 0
    name: str = "a player"
    # Which of these states take a rare branch. It refuses if these outcomes, in this many rounds,
    # lead to a branch that none of them takes.
    rare: Callable[[Floats, list[int], float], list[int]] = lambda *_: []

    @classmethod
    def of_machine(cls, machine: Machine) -> "Adaptive":
        return cls(
            (machine.start,),
            lambda state: machine.log_policy[int(state[0])].tolist(),
            lambda state, outcome: (int(machine.successors[int(state[0]), outcome]),),
        )

    @classmethod
    def of_learner(cls, learner: ScoreLearner) -> "Adaptive":
        """A score learner with unbounded memory, whose state is its leads."""
        alpha, pushes = learner.alpha, learner.pushes.tolist()

        def learn(leads: State, outcome: int) -> list[float]:
            return [alpha * (a + b) for a, b in zip(leads, pushes[outcome], strict=True)]

        start = tuple(learner.opening.tolist())
        return cls(start, lambda leads: log_softmax([*leads, 0]), learn, learner.noise, "a learner")


def log_softmax(logits: Sequence[float]) -> list[float]:
    top = max(logits)
    total = math.log(sum([math.exp(logit - top) for logit in logits]))
    return [logit - top - total for logit in logits]


class Table:
    """Numbers a player's states as they are met, and asks about each at most once. The start is 0.

    ``met`` lists the actions that the other player can ever carry out.
    """

    def __init__(
        self, player: Adaptive, seat: int, shape: tuple[int, int], met: Iterable[int]
    ) -> None:
        self.player, self.seat, self.shape = player, seat, shape
        self.actions, self.outcomes = shape[seat], math.prod(shape)
        pairs, others = [divmod(x, shape[1]) for x in range(self.outcomes)], set(met)
        self.own = [pair[seat] for pair in pairs]  # [outcome]
        self.usual = [x for x, pair in enumerate(pairs) if pair[1 - seat] in others]
        self.states: list[State] = []
        self._numbers: dict[State, int] = {}
        self._policies: dict[int, Sequence[float]] = {}
        self._successors: dict[int, int] = {}
        self.number(player.start)

    def number(self, state: State) -> int:
        number = self._numbers.setdefault(state, len(self.states))
        if number == len(self.states):
            self.states.append(state)
        return number

    def step(self, number: int, outcome: int) -> int:
        key = number * self.outcomes + outcome
        if (found := self._successors.get(key)) is None:
            state = tuple(self.player.learn(self.states[number], outcome))
            found = self._successors[key] = self.number(state)
        return found

    def log_policy(self, number: int) -> Sequence[float]:
        """The log chance that each action is carried out."""
        if (logs := self._policies.get(number)) is None:
            logs = self.player.log_policy(self.states[number])
            if noise := self.player.noise:
                chosen, slip = [math.exp(value) for value in logs], noise / (self.actions - 1)
                chances = (
                    (1 - noise) * chance + slip * sum(chosen[:own] + chosen[own + 1 :])
                    for own, chance in enumerate(chosen)
                )
                logs = [math.log(chance) if chance else -math.inf for chance in chances]
            self._policies[number] = logs
        return logs

    def options(self, number: int) -> list[int]:
        """The outcomes that can happen in this state. A rule need not be defined after others."""
        if 0 < self.player.noise < 1:
            return self.usual
        logs = self.log_policy(number)
        return [outcome for outcome in self.usual if logs[self.own[outcome]] > -math.inf]

    def successors(self, number: int) -> list[int]:
        """[outcome], with the state itself for an outcome that cannot happen."""
        options = self.options(number)
        return [self.step(number, x) if x in options else number for x in range(self.outcomes)]

    def openings(self) -> list[int]:
        """The same for the start, but the k-shift conditions on impossible outcomes too."""
        found = self.successors(0)
        for outcome in set(range(self.outcomes)).difference(self.options(0)):
            try:
                self.log_policy(image := self.step(0, outcome))
            except ValueError:  # the rule is not defined there, so it learns nothing
                continue
            found[outcome] = image
        return found

    def log_policies(self, numbers: Sequence[int]) -> Floats:
        """[state, own action]."""
        return np.array([self.log_policy(number) for number in numbers], float)

    def array(self, numbers: Sequence[int]) -> Floats:
        """[state, coordinate]."""
        return np.array([self.states[number] for number in numbers], float)
