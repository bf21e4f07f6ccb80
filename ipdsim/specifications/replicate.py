"""What an engine is given for one run of a population, and what it must offer.

Replicate i has the generator that ``core.streams`` gives it. Each round takes one uniform number
per agent, in the order of the agents. So two agents placed alternately make the moves of a match.

Under random pairing a round first takes n - 1 numbers, for a Fisher-Yates shuffle of the seats
from the last to the second: seat i swaps with seat floor((i + 1) u). Seats 2k and 2k + 1 then meet.

The placement of the kinds, and then a random graph, come from a generator seeded by the spare word.
"""

from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.streams import SPARE, stream_words
from ipdsim.specifications.networks.named import Links
from ipdsim.specifications.population import Population


class Replicate:
    """The random setting of one run: ``kinds[agent]``, ``links`` and the stream's ``words``."""

    def __init__(self, population: Population, seed: int, number: int) -> None:
        self.population = population
        (self.words,) = stream_words(seed, 1, first=number)
        # Mesa seeds a model's own generator with the spare word alone.
        self._rng = np.random.default_rng([int(self.words[SPARE]), 1])
        self.kinds = population.kinds(self._rng)

    @cached_property
    def links(self) -> Links:
        return self.population.network.links(self._rng)


class RunningPopulation(Protocol):
    """A replicate in play. All its counts are cumulative."""

    def play(self, first: int, last: int) -> None:
        """Play on from round ``first`` to round ``last``, counted from 0."""

    def rehearse(
        self,
        agents: NDArray[np.intp],
        own: NDArray[np.intp],
        other: NDArray[np.intp],
        played: int,
        rounds: int,
    ) -> None:
        """After round ``played``, let each of these agents learn from one outcome, many times.

        Nothing is counted, no random number is taken, and no other agent changes.
        """

    @property
    def kinds(self) -> NDArray[np.int32]:
        """[agent]: its kind."""

    @property
    def actions(self) -> NDArray[np.integer]:
        """[agent]: what was carried out in the latest round."""

    @property
    def plays(self) -> NDArray[np.int64]:
        """[kind, action]: how often it was carried out."""

    @property
    def meetings(self) -> NDArray[np.int64] | NDArray[np.float64]:
        """[agent, own action, neighbour's action]: a count, or weight, per neighbour and round."""

    def forget_meetings(self) -> None:
        """Set ``meetings`` to zero, at the end of the burn-in."""
