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
    """Who learns in which game, from which seed. One player alone meets a copy of itself.

    Play begins again on reaching a terminal state, after one step in an absorbing state, and with
    the chance ``restart`` after any other. No learner takes that for a move of the game.

    Parameters
    ----------
    game : StochasticGame, Game, str or path
        A stochastic game, or anything that ``load`` reads, such as ``"soccer"``.
    players : player or pair of players, optional
        ``"minimax-q"``, ``"nash-q"``, ``"friend-q"``, ``"q-learner"`` or ``"random"``, or the
        objects for them. The default is minimax-Q if the rewards have a constant sum, else Nash-Q.
    seed : int, optional
        Seed of all random numbers, at least 0. Without one, one is drawn.
    restart : float, default 0.001
        The chance, after any step, that play begins again from the start.

    Examples
    --------
    >>> from ipdsim import stochastic
    >>> [str(player) for player in stochastic.Training("big-match", seed=1).players]
    ['minimax-q', 'minimax-q']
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
