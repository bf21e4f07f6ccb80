"""Who learns in which game, from which seed: all that fixes the course of a run.

The run owns the stream of replicate 0 of its seed. Its first number picks the first state. Every
step then takes four: the row's action, the column's action, the next state, and whether play
restarts. A restart takes one more, for the new first state.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.frozen import settle
from ipdsim.core.streams import resolve_seed
from ipdsim.games.stochastic import StochasticGame, StochasticGameLike, load
from ipdsim.specifications.stochastic.options import DEFAULT_RESTART, RESTART
from ipdsim.specifications.stochastic.rules import (
    MAX_NASH_ACTIONS,
    NashQ,
    Rule,
    Stationary,
    parse_rule,
)


@dataclass(frozen=True, init=False, eq=False)
class Training:
    """One player alone meets a copy of itself. With none, minimax-Q or Nash-Q suits the game.

    Play begins again on reaching a terminal state, after one step in an absorbing state, and with
    the chance ``restart`` after any other. No learner takes that for a move of the game.
    """

    game: StochasticGame
    players: tuple[Rule | Stationary, Rule | Stationary]
    seed: int
    restart: float

    def __init__(
        self,
        game: StochasticGameLike,
        players: Any = None,
        *,
        seed: int | None = None,
        restart: float = DEFAULT_RESTART,
    ) -> None:
        game = load(game)
        if players is None:
            players = "nash-q" if game.constant_sum is None else "minimax-q"
        listed = (
            players if isinstance(players, Sequence) and not isinstance(players, str) else [players]
        )
        if len(listed) not in (1, 2):
            raise InputError(f"players must be one or two, got {len(listed)}.")
        settle(self, game=game, players=(parse_rule(listed[0]), parse_rule(listed[-1])))
        settle(self, seed=resolve_seed(seed), restart=RESTART(restart))
        if not self.learners:
            raise InputError(
                "neither player learns. Make one a learner, or give both policies to evaluate."
            )
        if any(isinstance(player, NashQ) for player in self.players):
            counts = np.maximum(*(legal.sum(axis=1) for legal in game.legal))
            if counts.max() > MAX_NASH_ACTIONS:
                raise UnsolvableError(
                    f"nash-q takes {MAX_NASH_ACTIONS} legal actions a player, and state "
                    f"{game.states[counts.argmax()]!r} has {counts.max()}. Use another learner."
                )

    @property
    def learners(self) -> dict[int, Rule]:
        """The players that learn, by seat."""
        return {seat: one for seat, one in enumerate(self.players) if isinstance(one, Rule)}

    def __str__(self) -> str:
        row, column = self.players
        return f"{row} against {'itself' if row == column else column} in {self.game}"
