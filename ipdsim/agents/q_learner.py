"""The tabular Q-learner of a repeated game."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent
from ipdsim.agents.tabular import RunningSchedule, greedy
from ipdsim.players.q_learner import QLearner

History = tuple[tuple[int, int], ...]


class QLearnerAgent(PlayerAgent):
    """Takes the keywords of ``QLearner``.

    ``q[state][action]`` is its table. A state lists (own action, other's), the oldest first.
    """

    def __init__(self, model: Any, seat: int, **parameters: Any) -> None:
        super().__init__(model, seat)
        self.learner = QLearner(**parameters)
        self.schedule = RunningSchedule(self.learner.schedule)
        self.q: dict[History, list[float]] = defaultdict(
            ([self.learner.initial] * len(self.payoffs)).copy
        )
        self.state: History = ()

    def policy(self) -> Sequence[float]:
        values = self.q[self.state]
        return self.schedule.explore(greedy(values), values)

    def learn(self, own: int, other: int, payoff: float) -> None:
        history = (*self.state, (own, other))
        following = history[1:] if len(history) > self.learner.memory else history
        target = payoff + self.learner.discount * max(self.q[following])
        values = self.q[self.state]
        values[own] += self.schedule.rate_for((self.state, own)) * (target - values[own])
        self.schedule.advance()
        self.state = following
