"""The score learner of Hidaka's Definition 2."""

from dataclasses import dataclass

from ipdsim import options
from ipdsim.frozen import settle
from ipdsim.players.player import Player


@dataclass(frozen=True)
class Learner(Player):
    """Keeps one score per action and picks by softmax(beta * scores).

    After a round the payoff is added to the score of the action carried out, then every score is
    multiplied by ``alpha``. With ``memory=k`` only the last k rounds count.
    """

    keyword = "learner"

    alpha: float
    beta: float
    memory: int | None = None

    def __post_init__(self) -> None:
        unbounded = self.memory is None or options.is_unbounded(self.memory)
        settle(
            self,
            alpha=options.ALPHA(self.alpha),
            beta=options.BETA(self.beta),
            memory=None if unbounded else options.MEMORY(self.memory),
        )
