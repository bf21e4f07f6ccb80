"""A ladder: the chains that stand for one match, either one exact chain or ever finer ones.

Each chain is a *rung*. Its *density* is about -ln of the error that it aims for.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

from analytic.markov.chain import Chain
from analytic.markov.finite import Machine

DENSITIES = 7, 10, 13, 16.5, 20, 24, 30, 38, 49, 64, 85, 115
MAX_COST = 1.6e8  # of a rung, as ``chain.cost`` measures it


class Ladder(Protocol):
    """All that the solver knows of two players. A subclass gives the attributes and ``rungs``."""

    actions: tuple[int, int]
    is_exact: bool = False  # whether every rung is the same finite chain
    learns: bool = True  # whether play is searched for lock-in, and a chance of 0 may be underflow
    forgets: bool = False  # whether the long run is known to be the same after any round 1

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Chain]]:
        """Each density with its chain, for this many rounds of play, up to the cost ``most``."""

    def exact(self, long_run: bool = False) -> Chain:
        """The chain of an exact ladder. For the long run it may leave out the opening."""
        return next(self.rungs())[1]

    def in_decimals(self) -> "Ladder | None":
        """The ladder with 0.1 read as a tenth, not as the nearest float, if that can matter."""
        return None

    def machines(self, rounds: int) -> Sequence[tuple[Machine, Machine]]:
        """If so few rounds can be listed, two that play them, for each way to read 0.1."""
        return ()

    def restarts(self) -> "Sequence[Ladder]":
        """A ladder for each outcome of round 1, if no rung can give the long run after it."""
        return ()

    def release(self) -> None:
        """Free what is large and can be built again."""
        return
