"""The score learner of Hidaka's Definition 2, with initial scores and foregone payoffs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import options
from ipdsim.core.errors import InputError
from ipdsim.core.frozen import settle
from ipdsim.games import Game
from ipdsim.players.player import Player


@dataclass(frozen=True)
class Learner(Player):
    """Keeps one score per action and picks by softmax(beta * scores).

    After a round the payoff is added to the score of the action carried out, and each other action
    gets ``foregone`` times what it would have earned. Then every score is multiplied by ``alpha``.

    Parameters
    ----------
    alpha : float
        The share of every score that is kept from one round to the next, from 0 to 1.
    beta : float
        How strongly the choice follows the scores, at least 0. At 0 it is uniformly random.
    memory : int, optional
        Only this many latest rounds count, from 1 to 100,000. By default all do.
    initial : float or sequence of float, default 0
        The scores before round 1: one for each action (in text, ``2;0``), or the cooperative
        action's alone. They fade like any other, and leave a memory of k rounds after k rounds.
    foregone : float, default 0
        The weight of what the actions not played would have earned, from 0 to 1.

    Examples
    --------
    >>> from ipdsim import Learner, Match, solve
    >>> round(solve(Match(Learner(alpha=0.5, beta=1))).frequencies["CC"], 4)
    0.1415
    """

    keyword = "learner"
    family = "learner"

    alpha: float
    beta: float
    memory: int | None = None
    initial: float | Sequence[float] = 0.0
    foregone: float = 0.0

    def __post_init__(self) -> None:
        unbounded = self.memory is None or options.is_unbounded(self.memory)
        settle(
            self,
            alpha=options.ALPHA(self.alpha),
            beta=options.BETA(self.beta),
            memory=None if unbounded else options.MEMORY(self.memory),
            initial=read_initial(self.initial),
            foregone=options.FOREGONE(self.foregone),
        )

    def initial_scores(self, game: Game, seat: int) -> NDArray[np.float64]:
        """The score of each action before round 1."""
        scores = np.zeros(game.shape[seat])
        if not isinstance(self.initial, tuple):
            scores[game.cooperative[seat]] = self.initial
        elif len(self.initial) == len(scores):
            scores[:] = self.initial
        else:
            raise InputError(
                f"initial needs a score for each of {len(scores)} actions, got {len(self.initial)}."
            )
        return scores

    def seated(self, game: Game, seat: int) -> "Learner":
        super().seated(game, seat)
        if isinstance(self.initial, tuple):  # which must fit the game
            self.initial_scores(game, seat)
        return self

    def learns_from_earnings(self, game: Game) -> bool:
        return True


def read_initial(given: Any) -> float | tuple[float, ...]:
    """One number, or one for each action."""
    if isinstance(given, float):
        return options.INITIAL(given)
    if isinstance(given, str) and ";" in given:
        given = given.split(";")
    if np.iterable(given) and not isinstance(given, str):
        return tuple(map(options.INITIAL, given))
    return 0.0 if given is None else options.INITIAL(given)
