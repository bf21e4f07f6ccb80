"""The finite stochastic automaton."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent
from ipdsim.players import Automaton


class AutomatonAgent(PlayerAgent):
    """The Mesa agent that plays an ``Automaton``, and so every named strategy.

    Parameters
    ----------
    model : mesa.Model
        The model that it plays in, which makes its own agents.
    seat : int
        0 for the row player, 1 for the column player.
    **parameters
        The keywords of ``Automaton``.

    Attributes
    ----------
    state : int
        The number of its present state.

    Examples
    --------
    >>> from ipdsim import Match, MatchModel
    >>> model = MatchModel(Match("tft", "alld"), seed=1)
    >>> model.step()
    >>> model.row.policy()
    (0.0, 1.0)
    """

    def __init__(self, model: Any, seat: int, **parameters: Any) -> None:
        super().__init__(model, seat)
        self.automaton = Automaton(**parameters)
        self.state = self.automaton.start

    def policy(self) -> Sequence[float]:
        return self.automaton.policy[self.state]

    def learn(self, own: int, other: int, payoff: float) -> None:
        self.state = self.automaton.transitions[self.state][own][other]
