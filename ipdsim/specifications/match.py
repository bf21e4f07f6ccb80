"""Who plays what (``Match``), and which rounds are counted (``Horizon``)."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_count, write_value
from ipdsim.games import Game, GameLike, parse_game
from ipdsim.players import Automaton, Player, PlayerLike, parse_player

MAX_SEQUENCES = 4**8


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
        game: GameLike = options.DEFAULT_GAME,
        noise: float = 0,
    ) -> None:
        first = parse_player(row)
        second = first if column is None else parse_player(column)
        settle(self, row=first, column=second, game=parse_game(game), noise=options.NOISE(noise))
        settle(self, seated=(first.seated(self.game, 0), second.seated(self.game, 1)))

    @property
    def learns(self) -> bool:
        """Whether a player's chances can be other than the few in an automaton's table."""
        return not all(isinstance(player, Automaton) for player in self.seated)

    def to_dict(self) -> dict[str, Any]:
        players = [str(self.row), str(self.column)]
        return {"players": players, "game": self.game.to_dict(), "noise": self.noise}

    def __str__(self) -> str:
        opponent = "itself" if self.row == self.column else self.column
        noise = f", noise {write_value(self.noise)}" if self.noise else ""
        return f"{self.row} against {opponent} in {self.game}{noise}"


def check_match(match: object) -> None:
    if not isinstance(match, Match):
        raise InputError(f"match must be a Match, got {match!r}. Write Match(player, player).")


@dataclass(frozen=True)
class Horizon:
    """What is counted, after ``burn_in`` uncounted rounds.

    Either ``rounds`` rounds; or one round, and with chance ``continuation`` each time another; or
    else the long run. Each counted round counts the sequence of ``order`` outcomes that it begins.
    """

    rounds: int | None = None
    burn_in: int = 0
    continuation: float | None = None
    order: int = 1

    def __post_init__(self) -> None:
        settle(self, burn_in=options.BURN_IN(self.burn_in), order=options.ORDER(self.order))
        if self.rounds is not None:
            settle(self, rounds=options.ROUNDS(self.rounds))
        if self.continuation is not None:
            settle(self, continuation=options.CONTINUATION(self.continuation))
        if self.rounds is not None and self.continuation is not None:
            raise InputError(
                f"rounds {self.rounds} and continuation {self.continuation:g} each say when the "
                "match ends. Give one of them."
            )
        if self.burn_in and self.is_long_run:
            raise InputError(f"burn_in {self.burn_in} needs rounds: the long run has no burn-in.")

    @classmethod
    def of_run(
        cls,
        rounds: int | None = None,
        burn_in: int = 0,
        continuation: float | None = None,
        order: int = 1,
    ) -> "Horizon":
        """The horizon of a simulation, which has the default rounds unless its end is given."""
        if rounds is None and continuation is None:
            rounds = options.DEFAULT_ROUNDS
        return cls(rounds, burn_in, continuation, order)

    @property
    def is_long_run(self) -> bool:
        return self.rounds is None and self.continuation is None

    def labels(self, game: Game) -> tuple[str, ...]:
        """The names of what is counted: outcomes, or sequences such as ``CC,CD``, oldest first."""
        if (size := len(game.outcomes) ** self.order) > MAX_SEQUENCES:
            raise UnsolvableError(
                f"order {self.order} makes {size:,} sequences of outcomes, and the limit is "
                f"{MAX_SEQUENCES:,}. Lower the order."
            )
        return tuple(map(",".join, product(game.outcomes, repeat=self.order)))

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def __str__(self) -> str:
        if self.continuation is not None:
            span = f"a match with continuation {write_value(self.continuation)}"
        elif self.rounds is not None:
            span = write_count(self.rounds, "round")
        else:
            span = "the long run"
        after = f" after {self.burn_in:,} uncounted" if self.burn_in else ""
        return span + after + f", in sequences of {self.order}" * (self.order > 1)
