"""The tabular Q-learner of a repeated game."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ipdsim.agents.player import PlayerAgent
from ipdsim.agents.tabular import RunningSchedule, greedy
from ipdsim.players.q_learner import QLearner

History = tuple[tuple[int, int], ...]


class QLearnerAgent(PlayerAgent):
    """Takes the keywords of ``QLearner``.

    ``q[state][action]`` is its table. A state lists (own action, other's), the oldest first.
    ``settled`` is the latest round that changed its greedy policy, or 0.
    """

    def __init__(self, model: Any, seat: int, **parameters: Any) -> None:
        super().__init__(model, seat)
        self.learner = QLearner(**parameters).seated(model.game, seat)
        self.schedule = RunningSchedule(self.learner.schedule)
        self.q: dict[History, list[float]] = defaultdict(
            np.broadcast_to(self.learner.initial, len(self.payoffs)).tolist
        )
        self.state: History = ()
        self.played = self.settled = 0

    def policy(self) -> Sequence[float]:
        values = self.q[self.state]
        return self.schedule.explore(greedy(values), values)

    def learn(self, own: int, other: int, payoff: float) -> None:
        history = (*self.state, (own, other))
        following = history[1:] if len(history) > self.learner.memory else history
        target = payoff + self.learner.discount * max(self.q[following])
        values = self.q[self.state]
        before = greedy(values)
        values[own] += self.schedule.rate_for((self.state, own)) * (target - values[own])
        self.played += 1
        if greedy(values) != before:
            self.settled = self.played
        self.schedule.advance()
        self.state = following
