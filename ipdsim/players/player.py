"""The base of all players."""

from dataclasses import dataclass
from typing import ClassVar

from ipdsim.core.frozen import Named
from ipdsim.games import Game


@dataclass(frozen=True)
class Player(Named):
    """A frozen description of a player, with no running state.

    A seated player names its ``family``, for which each engine has a module of that name.
    """

    family: ClassVar[str]

    def seated(self, game: Game, seat: int) -> "Player":
        """What the engines run when this player takes that seat: a member of a family."""
        return self

    def learns_from_earnings(self, game: Game) -> bool:
        """Whether the other's action matters to it only through what each action would earn.

        Such a player can have several neighbours, and then learns from the mean earnings.
        """
        return False
