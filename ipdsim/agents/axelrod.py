"""An agent that takes its moves from a player of the Axelrod library."""

from collections.abc import Sequence
from typing import Any

from ipdsim.agents.player import PlayerAgent
from ipdsim.players.axelrod import Axelrod, library


class AxelrodAgent(PlayerAgent):
    """The library's C is each seat's cooperative action. Its player sees the moves carried out."""

    def __init__(self, model: Any, seat: int, strategy: Axelrod) -> None:
        super().__init__(model, seat)
        axelrod = library()
        self.moves = axelrod.Action.C, axelrod.Action.D
        self.other_cooperative: int = model.game.cooperative[1 - seat]
        self.player = strategy.fresh(model.game, seat, self._noise())
        self.opponent = axelrod.Player()
        self.player.set_seed(int(model.rng.integers(2**32 - 1)))
        self.choice: Any = None

    def policy(self) -> Sequence[float]:
        if self.choice is None:  # asked once a round, as many strategies change state when asked
            self.choice = self.player.strategy(self.opponent)
        cooperates = self.choice == self.moves[0]
        return [float((action == self.cooperative) == cooperates) for action in (0, 1)]

    def learn(self, own: int, other: int, payoff: float) -> None:
        play = self.moves[own != self.cooperative]
        coplay = self.moves[other != self.other_cooperative]
        self.player.update_history(play, coplay)
        self.opponent.update_history(coplay, play)
        self.choice = None
