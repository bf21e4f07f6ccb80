"""The one protocol against which every question is written.

A chain has ``size`` states and emits one of ``outcomes`` outcomes a round. K_x[i, j] is the chance
of emitting x in state i and moving to state j, and L = sum over x of K_x is one round.
Distributions are row vectors and functions of the state are column vectors; both are flat arrays.
A chain that interpolates between nodes has some negative entries in K_x, but the rows of L still
sum to 1.
"""

from dataclasses import dataclass
from typing import Protocol

from analytic.arrays import Floats


class Chain(Protocol):
    size: int
    outcomes: int
    memory: float  # about how many rounds the state takes to forget one outcome

    def start(self) -> Floats:
        """The distribution of the state before round 1."""

    def after(self, outcome: int) -> Floats:
        """The distribution of the state once round 1 has had this outcome, however unlikely."""

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        """distribution @ L, or with ``weights``, distribution @ (sum of weights[x] K_x)."""

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        """L @ values, or with ``weights``, (sum of weights[x] K_x) @ values."""

    def observe(self, distribution: Floats) -> Floats:
        """The chance of each outcome in the next round."""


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
        return (1 - self.discount**self.rounds) / (1 - self.discount)
