"""What both engines are given for one chain of an evolving population.

Chain i has the generator that ``core.streams`` gives replicate i, and takes one uniform number for
each choice, in this order:

- Imitation: the player; whether it mutates (unless mutations are rare); then its new kind, or else
  its model and, if their kinds differ, whether it copies.
- Birth-death: the parent; the player replaced; whether the offspring mutates, and to which kind.
- A rare mutant: its kind, unless that is set; then its place, under birth-death on a network as a
  random neighbour of a random player.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, Indices
from analytic.evolution.process import Process
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.streams import SPARE, stream_words
from ipdsim.specifications.networks.named import Network


class Neighbours(NamedTuple):
    """Those of node a are ``nodes[offsets[a]:offsets[a + 1]]``, in rising order.

    ``chances`` is each link's share of the weight at a, and ``returns`` its share at the other end.
    """

    offsets: Indices
    nodes: Indices
    chances: Floats
    returns: Floats

    @classmethod
    def of(cls, network: Network, rng: np.random.Generator) -> "Neighbours":
        first, second = network.links(rng).T.astype(np.intp)
        weights = np.tile(np.ones(len(first)) if network.weights is None else network.weights, 2)
        own, other = np.append(first, second), np.append(second, first)
        order = np.argsort(own * network.agents + other)
        own, other, weights = own[order], other[order], weights[order]
        totals = np.bincount(own, weights)
        offsets = np.append(0, np.bincount(own).cumsum())
        return cls(offsets, other, weights / totals[own], weights / totals[other])


@dataclass(frozen=True, eq=False)
class EvolvingPopulation:
    """``payoffs`` and ``cooperation`` are [own kind, other's kind]. No network means well mixed."""

    payoffs: Floats
    cooperation: Floats
    process: Process
    network: Network | None = None

    @property
    def starts(self) -> int:
        """Chains begin in turn with each kind alone and, if there is mutation, with all mixed."""
        return len(self.payoffs) + bool(self.process.mutation)

    def first_kinds(self, chain: int) -> Indices:
        kinds, start = len(self.payoffs), chain % self.starts
        return np.resize(np.arange(kinds) if start == kinds else start, self.process.size)

    def neighbours(self, seed: int, chain: int) -> Neighbours | None:
        if self.network is None or not self.network.is_random:
            return self._fixed_neighbours
        (words,) = stream_words(seed, 1, first=chain)
        return Neighbours.of(self.network, np.random.default_rng([int(words[SPARE]), 1]))

    @cached_property
    def _fixed_neighbours(self) -> Neighbours | None:
        return Neighbours.of(self.network, np.random.default_rng(0)) if self.network else None

    def check_patience(self, updates: int, mutants: int) -> None:
        """Refuse once rare mutants have taken far longer to fix or die out than drift would.

        The slowest drift, on a ring, takes about size squared updates for each mutant.
        """
        square = self.process.size**2
        if updates > 10**7 + 1000 * square + mutants * max(4 * square, 10_000):
            raise UnsolvableError(
                f"mutants here live on beside the residents: {mutants + 1:,} of them took "
                f"{updates:,} updates, so rare mutations cannot be simulated. Give a mutation."
            )


class RunningChain(Protocol):
    """A chain in play. A step is an update or, under rare mutations, a mutant's whole history.

    In a chain of ``trials``, step t of chain i puts one mutant among fresh residents. Their kinds
    are pair i + t, counted round and round in the order of ``itertools.permutations``.
    """

    def advance(self, last: int) -> int:
        """Play towards step ``last``, for a moment. Returns the steps that are complete."""

    @property
    def totals(self) -> Floats:
        """Sums over the steps: each kind's players, then the mean cooperation and payoff."""

    @property
    def invasions(self) -> NDArray[np.int64]:
        """[died out or fixed, resident, mutant]."""
