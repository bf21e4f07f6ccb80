"""The base of all players."""

from dataclasses import dataclass

from ipdsim.core.frozen import Named
from ipdsim.games import Game


@dataclass(frozen=True)
class Player(Named):
    """A frozen description of a player, with no running state."""

    def seated(self, game: Game, seat: int) -> "Player":
        """What the engines run when this player takes that seat: a member of a family."""
        return self
