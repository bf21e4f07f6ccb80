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
    With ``memory=k`` only the last k rounds count.

    ``initial`` has a score for each action (in text, ``2;0``), or is one number for the cooperative
    action. These fade like any other, and leave a memory of k rounds once k have been played.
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
        self.initial_scores(game, seat)
        return self

    def learns_from_earnings(self, game: Game) -> bool:
        return True


def read_initial(given: Any) -> float | tuple[float, ...]:
    """One number, or one for each action."""
    if isinstance(given, str) and ";" in given:
        given = given.split(";")
    if np.iterable(given) and not isinstance(given, str):
        return tuple(map(options.INITIAL, given))
    return 0.0 if given is None else options.INITIAL(given)
