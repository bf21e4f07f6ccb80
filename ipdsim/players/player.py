"""The base of all players."""

from dataclasses import dataclass
from typing import ClassVar

from ipdsim.core.errors import InputError
from ipdsim.core.frozen import Named
from ipdsim.games import Game


@dataclass(frozen=True)
class Player(Named):
    """A frozen description of a player, with no running state.

    A seated player names its ``family``, by which each engine finds its code.
    """

    family: ClassVar[str]

    def seated(self, game: Game, seat: int) -> "Player":
        """What the engines run when this player takes that seat: a member of a family."""
        if "family" not in vars(kind := type(self)):
            raise InputError(
                f"{kind.__name__} is a subclass of {kind.__mro__[1].__name__}, whose own methods "
                "no engine or solver would run. Write it as a subclass of ipdsim.Rule."
            )
        return self

    def lottery(self, game: Game, seat: int) -> "list[tuple[float, Player]]":
        """The players that it may turn out to be for a whole match, each with its chance."""
        return [(1.0, self)]

    def learns_from_earnings(self, game: Game) -> bool:
        """Whether the other's action matters to it only through what each action would earn.

        Such a player can have several neighbours, and then learns from the mean earnings.
        """
        return False
