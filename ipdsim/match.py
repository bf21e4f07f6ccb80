"""Who plays what (``Match``), and which rounds are counted (``Horizon``)."""

from dataclasses import dataclass, field
from typing import Any

from ipdsim import options
from ipdsim.errors import InputError
from ipdsim.frozen import settle
from ipdsim.games import Game, parse_game
from ipdsim.players import Player, PlayerLike, parse_player
from ipdsim.text import write_value


@dataclass(frozen=True, init=False)
class Match:
    """Two players, a game and the noise. One player alone meets a copy of itself.

    Players and the game may be given in their text forms. ``seated`` holds the two players as
    the engines run them in this game.
    """

    row: Player
    column: Player
    game: Game
    noise: float
    seated: tuple[Player, Player] = field(init=False, repr=False, compare=False)

    def __init__(
        self,
        row: PlayerLike,
        column: PlayerLike | None = None,
        *,
        game: Game | str = options.DEFAULT_GAME,
        noise: float = 0,
    ) -> None:
        first = parse_player(row)
        second = first if column is None else parse_player(column)
        settle(self, row=first, column=second, game=parse_game(game), noise=options.NOISE(noise))
        settle(self, seated=(first.seated(self.game, 0), second.seated(self.game, 1)))

    def to_dict(self) -> dict[str, Any]:
        players = [str(self.row), str(self.column)]
        return {"players": players, "game": self.game.to_dict(), "noise": self.noise}

    def __str__(self) -> str:
        opponent = "itself" if self.row == self.column else self.column
        noise = f", noise {write_value(self.noise)}" if self.noise else ""
        return f"{self.row} against {opponent} in {self.game}{noise}"


@dataclass(frozen=True)
class Horizon:
    """``rounds`` counted rounds after ``burn_in`` uncounted ones, or else the long run."""

    rounds: int | None = None
    burn_in: int = 0

    def __post_init__(self) -> None:
        rounds = None if self.rounds is None else options.ROUNDS(self.rounds)
        settle(self, rounds=rounds, burn_in=options.BURN_IN(self.burn_in))
        if self.burn_in and rounds is None:
            raise InputError(f"burn_in {self.burn_in} needs rounds: the long run has no burn-in.")

    def to_dict(self) -> dict[str, Any]:
        return {"rounds": self.rounds, "burn_in": self.burn_in}

    def __str__(self) -> str:
        if self.rounds is None:
            return "the long run"
        after = f" after {self.burn_in:,} uncounted" if self.burn_in else ""
        return f"{self.rounds:,} round{'s' * (self.rounds > 1)}{after}"
