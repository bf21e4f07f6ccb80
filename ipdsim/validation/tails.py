"""How far the mean of n independent runs can stray from its exact expectation.

One run gives an outcome's frequency X, with known mean and variance v. The chance that the mean
of n runs exceeds its expectation by t is at most each of these, so at most their least:

Cantelli    (v / n) / (v / n + t^2). True of any X; decides when runs hardly vary.
Hoeffding   exp(-n KL), the Chernoff bound of the worst X with that variance that exceeds its mean
            by at most ``room``. True of any such X; decides for short and for locked-in runs.
Bernstein   exp(-(n v / c^2) h(c t / v)), h(u) = 1 + u - sqrt(1 + 2u). True of an X made of spells
            whose lengths have exponential tails, of scale c as a share of the run. It decides for
            long runs, where c is small and it nears the normal exp(-n t^2 / 2v).

A shortfall is an excess of -X. Every array holds one entry for each outcome.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import xlog1py

from analytic.core.arrays import Floats

# Rounding in a frequency or its expectation, which is all that separates them in a run with no
# chance in it. As a standard deviation it also keeps the bounds' quotients finite.
ROUNDING = 1e-14
# This many halvings fix a frequency to 1e-15, and a margin's logarithm, which spans 46, to 1e-13.
BISECTIONS = 50


@dataclass(frozen=True)
class Tail:
    """One side of the distribution of the mean of ``runs`` runs. No ceiling is room None."""

    runs: int
    variance: Floats
    room: Floats | None
    spell: Floats

    def chance(self, excess: Floats) -> Floats:
        """A bound on the probability of straying this far or farther."""
        excess = np.maximum(excess, 0)
        variance = self.variance + ROUNDING**2
        cantelli = variance / (variance + self.runs * excess**2)
        rate = _bernstein_rate(excess, variance, self.spell)
        if self.room is not None:
            rate = np.maximum(rate, _hoeffding_rate(excess, variance, self.room + ROUNDING))
        return np.asarray(np.minimum(cantelli, np.exp(-self.runs * rate)))

    def margin(self, chance: float) -> Floats:
        """The least excess whose bound is at most ``chance``."""
        high = np.sqrt((self.variance + ROUNDING**2) / self.runs / chance)  # Cantelli's, or more
        low = high * 1e-20
        for _ in range(BISECTIONS):
            middle = np.sqrt(low * high)
            rare = self.chance(middle) <= chance
            low, high = np.where(rare, low, middle), np.where(rare, middle, high)
        return high


def _hoeffding_rate(excess: Floats, variance: Floats, room: Floats) -> Floats:
    up, down = room * excess / variance, -np.minimum(excess / room, 1)
    weighted = variance * xlog1py(1 + up, up) + room**2 * xlog1py(1 + down, down)
    return np.where(excess > room, np.inf, weighted / (variance + room**2))


def _bernstein_rate(excess: Floats, variance: Floats, spell: Floats) -> Floats:
    # h(u) = u^2 / (1 + u + sqrt(1 + 2u)), which does not cancel at small u.
    u = spell * excess / variance
    return excess**2 / variance / (1 + u + np.sqrt(1 + 2 * u))
