"""The agent of any rule."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent
from ipdsim.players import Rule, steps


class RuleAgent(PlayerAgent):
    """Runs a rule's own methods in Python. ``state`` is its list of numbers."""

    def __init__(self, model: Any, seat: int, rule: Rule) -> None:
        super().__init__(model, seat)
        self.rule, self.state = rule, steps.first_state(rule, model.game, seat)

    def policy(self) -> Sequence[float]:
        return steps.policy(self.rule, self.state, len(self.payoffs))

    def learn(self, own: int, other: int, payoff: float) -> None:
        earnings = [payoffs[other] for payoffs in self.payoffs]
        self.state = steps.learned(self.rule, self.state, own, other, earnings)
