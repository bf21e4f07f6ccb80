"""Catoni's test of a mean, which needs many runs but nothing of them except their variance.

With psi(x) = sign(x) log(1 + |x| + x^2 / 2), a deviation D of mean 0 and variance v has
E exp(psi(w D)) <= 1 + w^2 v / 2 for any weight w. So over n independent runs,

    sum of psi(w D) - n w^2 v / 2

exceeds L with probability at most exp(-L). Since psi discounts outliers, this is almost as sharp as
a normal tail even where a rare run could lock into anything, which no test of the plain mean is.
"""

import math

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from ipdsim.validation.tails import BISECTIONS, ROUNDING

# Runs are pooled into this many groups at most. More would narrow the margin by under 3%.
GROUPS = 256


class Catoni:
    """The test of ``counts[run, outcome]``, tuned to a tail of probability ``chance``.

    ``variance`` is that of a run's deviation, (count - mean * its length) / ``length``.
    ``margin`` is about the least shift that it detects, and does not depend on the counts.
    """

    def __init__(
        self, counts: NDArray[np.int64], variance: Floats, length: float, chance: float
    ) -> None:
        runs, groups = len(counts), min(len(counts), GROUPS)
        starts = np.arange(groups) * runs // groups
        self.counts = np.add.reduceat(counts, starts, dtype=float) / length
        self.lengths = self.counts.sum(axis=1, keepdims=True)
        self.threshold = -math.log(chance)
        total = runs * (variance + ROUNDING**2)
        spare = max(1 - 2 * self.threshold / groups, 0)  # none if the runs are too few
        self.weight = np.sqrt(2 * self.threshold * spare / total)
        self.penalty = self.threshold * spare
        self.margin = np.sqrt(2 * self.threshold * total / spare) / runs if spare else np.inf

    def chance(self, least: Floats, most: Floats) -> Floats:
        """A bound on the probability of such runs, on their worse side, if the mean is in range."""
        evidence = np.maximum(self._excess(most), -self._excess(least)) - self.penalty
        return np.asarray(np.exp(-np.maximum(evidence, 0)))

    def interval(self) -> tuple[Floats, Floats]:
        """The least and the greatest mean that pass."""
        limit = self.threshold + self.penalty
        return self._mean_at(limit), self._mean_at(-limit)

    def _excess(self, mean: Floats) -> Floats:
        x = self.weight * (self.counts - mean * self.lengths)
        return np.asarray((np.sign(x) * np.log1p(np.abs(x) + x**2 / 2)).sum(axis=0))

    def _mean_at(self, excess: float) -> Floats:
        low, high = np.zeros_like(self.weight), np.ones_like(self.weight)
        for _ in range(BISECTIONS):
            middle = (low + high) / 2
            short = self._excess(middle) > excess
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return low if excess > 0 else high
