"""The one protocol against which every question is written.

A chain has ``size`` states and emits one of ``outcomes`` outcomes a round. K_x[i, j] is the chance
of emitting x in state i and moving to state j, and L = sum over x of K_x is one round.
Distributions are row vectors and functions of the state are column vectors; both are flat arrays.
A chain that interpolates between nodes has some negative entries in K_x, but the rows of L still
sum to 1.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from analytic.core.arrays import Floats, Indices

Step = Callable[[Floats], Floats]
Leap = Callable[[Floats, int], Floats]  # a step, taken so many times


class Walk(Protocol):
    """What it takes to follow a chain through time."""

    size: int
    outcomes: int
    memory: float  # about how many rounds the state takes to forget one outcome

    @property
    def chances(self) -> Floats:
        """[outcome, state]: the chance of each outcome in the next round."""

    def start(self) -> Floats:
        """The distribution of the state before round 1."""

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        """distribution @ L, or with ``weights``, distribution @ (sum of weights[x] K_x)."""

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        """L @ values, or with ``weights``, (sum of weights[x] K_x) @ values."""


class Chain(Walk, Protocol):
    """A match as a chain, with what the k-shift and the search for wells need besides."""

    @property
    def log_chances(self) -> Floats:
        """The logarithms of the chances, which do not underflow."""

    def after(self, outcome: int) -> Floats:
        """The distribution of the state once round 1 has had this outcome, however unlikely."""

    def landing(self, stencil: int) -> Step:
        """Takes a function of the state to its values [outcome, state] where each outcome leads.

        A chain that interpolates does so here from ``stencil`` neighbouring nodes.
        """

    def probe(self, generator: np.random.Generator) -> Floats:
        """A random function of the state, of size about 1, in which every slow mode shows."""


class Gridded(ABC):
    """A chain whose states are nodes, and which can take over from the same on a coarser grid."""

    @abstractmethod
    def spread(self, coarser: Chain, values: Floats) -> Floats:
        """[function, state]: from the coarser nodes to its own, linearly, so with no new peak."""

    @abstractmethod
    def places(self, coarser: Chain, states: Indices) -> Floats:
        """[place, state]: the weights that read a smooth function at these coarser nodes."""


def cost(chain: Walk) -> float:
    """A measure of the work in one question. One orbit takes about 100 ns for each unit."""
    return chain.size * chain.outcomes * chain.memory


@dataclass(frozen=True)
class Span:
    """The rounds that count: ``rounds`` of them after ``burn_in``, the t-th weighing discount^t."""

    rounds: int
    burn_in: int = 0
    discount: float = 1.0

    @classmethod
    def discounted(cls, discount: float, burn_in: int = 0) -> "Span":
        """An endless span, cut where the remaining weight, under e^-50, is lost to rounding."""
        return cls(int(50 / (1 - discount)) if discount else 1, burn_in, discount)

    @property
    def end(self) -> int:
        return self.burn_in + self.rounds

    @property
    def weight(self) -> float:
        """The sum of the rounds' weights."""
        if self.discount == 1:
            return float(self.rounds)
        if self.discount == 0:
            return 1.0
        return -math.expm1(self.rounds * math.log(self.discount)) / (1 - self.discount)

    def before(self, end: int) -> "Span":
        """The part of the span within the first ``end`` rounds of play. It may have no rounds."""
        return replace(self, rounds=max(0, min(self.end, end) - self.burn_in))
