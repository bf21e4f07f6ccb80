"""The finite stochastic automaton."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent
from ipdsim.players import Automaton


class AutomatonAgent(PlayerAgent):
    """Takes the keywords of ``Automaton``."""

    def __init__(self, model: Any, seat: int, **parameters: Any) -> None:
        super().__init__(model, seat)
        self.automaton = Automaton(**parameters)
        self.state = self.automaton.start

    def policy(self) -> Sequence[float]:
        return self.automaton.policy[self.state]

    def learn(self, own: int, other: int, payoff: float) -> None:
        self.state = self.automaton.transitions[self.state][own][other]
