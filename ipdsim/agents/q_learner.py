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
    """The Mesa agent that plays a ``QLearner``.

    Parameters
    ----------
    model : mesa.Model
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    **parameters
        The keywords of ``QLearner``.

    Attributes
    ----------
    q : dict
        Its table, ``q[state][action]``. A state lists (own action, other's), the oldest first.
    settled : int
        The latest round that changed its greedy policy, or 0.

    Examples
    --------
    >>> from ipdsim import Match, MatchModel
    >>> agent = MatchModel(Match("q-learner:rate=0.5"), seed=1).row
    >>> agent.learn(own=1, other=0, payoff=2.0)
    >>> agent.q[()]
    [0.0, 1.0]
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
