"""Who plays what (``Match``), and which rounds are counted (``Horizon``)."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.core.text import write_count, write_value
from ipdsim.games import Game, GameLike, parse_game
from ipdsim.players import Automaton, Player, PlayerLike, parse_player

MAX_SEQUENCES = 4**8


@dataclass(frozen=True, init=False)
class Match:
    """Two players, a game and the noise: what ``simulate``, ``solve`` and ``validate`` take.

    Parameters
    ----------
    row : player or str
        The row player: an object such as ``Learner``, or text such as ``"tft"`` or
        ``"learner:alpha=0.8,beta=1"``. The command ``ipdsim players`` lists them.
    column : player or str, optional
        The column player. The default is a copy of the row player.
    game : Game, str or path, default "R=1,S=-2,T=2,P=0"
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    noise : float or pair of float, default 0
        The chance that a chosen action is replaced by one of the others, from 0 to 1. A pair is the
        row's and the column's (in text, ``0.01,0.05``), and is kept as one number if they agree.

    Attributes
    ----------
    noises : pair of float
        The noise of each seat.
    seated : pair of players
        The two players as the engines run them in this game.

    Examples
    --------
    >>> from ipdsim import Match, solve
    >>> match = Match("tft", game="pd", noise=0.01)
    >>> [round(payoff, 6) for payoff in solve(match).payoffs]
    [2.25, 2.25]
    """

    row: Player
    column: Player
    game: Game
    noise: float | tuple[float, float]
    seated: tuple[Player, Player] = field(init=False, repr=False, compare=False)

    def __init__(
        self,
        row: PlayerLike,
        column: PlayerLike | None = None,
        *,
        game: GameLike = options.DEFAULT_GAME,
        noise: float | str | Sequence[float] = 0,
    ) -> None:
        first = parse_player(row)
        second = first if column is None else parse_player(column)
        settle(self, row=first, column=second, game=parse_game(game), noise=parse_noise(noise))
        settle(self, seated=(first.seated(self.game, 0), second.seated(self.game, 1)))

    @property
    def noises(self) -> tuple[float, float]:
        """The row's noise and the column's."""
        return self.noise if isinstance(self.noise, tuple) else (self.noise, self.noise)

    @property
    def learns(self) -> bool:
        """Whether a player's chances can be other than the few in an automaton's table."""
        return not all(isinstance(player, Automaton) for player in self.seated)

    def to_dict(self) -> dict[str, Any]:
        players = [str(self.row), str(self.column)]
        noise = list(self.noise) if isinstance(self.noise, tuple) else self.noise
        return {"players": players, "game": self.game.to_dict(), "noise": noise}

    def __str__(self) -> str:
        opponent = "itself" if self.row == self.column else self.column
        noise = f", noise {write_noise(self.noise)}" if self.noise else ""
        return f"{self.row} against {opponent} in {self.game}{noise}"


def parse_noise(given: Any) -> float | tuple[float, float]:
    """One chance for both seats, or the row's and the column's if they differ."""
    if type(given) is float:
        return options.NOISE(given)
    if isinstance(given, str):
        if (parts := re.fullmatch(r"\s*(\d+),(\d+)\s*", given)) and given.strip() != "0,0":
            raise InputError(
                f"noise {given!r} may have a decimal comma. Write {parts[1]}.{parts[2]} for both "
                "seats, or the row's and the column's with decimal points, as in 0.0,0.05."
            )
        given = re.split("[,;]", given)
    chances = tuple(map(options.NOISE, given if np.iterable(given) else [given]))
    if len(chances) not in (1, 2):
        raise InputError(
            f"noise must be one chance, or the row's and the column's, got {len(chances)} numbers. "
            "Write, say, 0.01,0.05."
        )
    return chances[0] if chances[0] == chances[-1] else (chances[0], chances[1])


def write_noise(noise: float | tuple[float, float]) -> str:
    """The text that ``parse_noise`` reads back."""
    return ",".join(map(repr, noise)) if isinstance(noise, tuple) else write_value(noise)


def check_match(match: object) -> None:
    if not isinstance(match, Match):
        raise InputError(f"match must be a Match, got {match!r}. Write Match(player, player).")


@dataclass(frozen=True)
class Horizon:
    """Which rounds of a match count. With no ``rounds`` or ``continuation``, it is the long run.

    Parameters
    ----------
    rounds : int, optional
        The number of counted rounds, at least 1.
    burn_in : int, default 0
        Uncounted rounds before the counted ones. The long run has none.
    continuation : float, optional
        In place of ``rounds``, the chance that another round follows: at least 0 and below 1.
    order : int, default 1
        Each counted round counts the sequence of this many outcomes that it begins, from 1 to 8.

    Examples
    --------
    >>> from ipdsim import Horizon
    >>> print(Horizon(rounds=100, burn_in=10))
    100 rounds after 10 uncounted
    >>> Horizon().is_long_run
    True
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
