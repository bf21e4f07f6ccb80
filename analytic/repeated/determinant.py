"""Memory-one strategies that are derived from the payoffs of a 2x2 game.

Outcomes are CC, CD, DC, DD with the player's own move first, for its payoffs and the other's.

Press and Dyson (2012): if the chances of cooperating are (1, 1, 0, 0) + phi v for a number phi
other than 0, the long-run mean of v over the outcomes is 0 against any opponent. The chances lie
in [0, 1] only if v, or else -v, is at most 0 after one's own C and at least 0 after one's own D.

The arithmetic is exact on the numbers as typed, so a chance that should be 0 or 1 is just that.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from analytic.stage.nash import rational

REPEAT = (1, 1, 0, 0)  # the vector that repeats its own move
DIRECTION = (-1, -1, 1, 1)  # in which each of its chances has room to move


@dataclass(frozen=True)
class Relation:
    """v = constant + x * slope, for a parameter x that is at least ``least``."""

    constant: Sequence[Fraction]
    slope: Sequence[Fraction]
    least: float = -math.inf

    @classmethod
    def proportional(cls, own: Sequence[float], other: Sequence[float], base: int) -> "Relation":
        """Own surplus over the outcome ``base`` is x times the other's."""
        return cls(
            [rational(payoff) - rational(own[base]) for payoff in own],
            [rational(other[base]) - rational(payoff) for payoff in other],
            least=1,
        )

    @classmethod
    def equalizing(cls, other: Sequence[float]) -> "Relation":
        """The other's payoff is x."""
        return cls([-rational(payoff) for payoff in other], [Fraction(1)] * 4)

    def feasible(self) -> list[tuple[float, float]]:
        """The intervals of x that can be enforced: one for each sign of phi, at most."""
        intervals = []
        for sign in (1, -1):
            low, high = self.least, math.inf
            for way, constant, slope in zip(DIRECTION, self.constant, self.slope, strict=True):
                if sign * way * slope > 0:
                    low = max(low, float(-constant / slope))
                elif slope:
                    high = min(high, float(-constant / slope))
                elif sign * way * constant < 0:
                    high = -math.inf
            if low <= high:
                intervals.append((low, high))
        return intervals

    def greatest_scale(self, x: float) -> Fraction:
        """The limit of phi's size. Where v is 0 every strategy will do, and 1 stands for all."""
        return 1 / (max(self._sizes(x)) or Fraction(1))

    def vector(self, x: float, scale: Fraction | float) -> list[float]:
        """The chances of cooperating, for a feasible x and a phi of this size."""
        limit = self.greatest_scale(x)
        phi = limit if float(scale) == float(limit) else Fraction(scale)
        steps = zip(REPEAT, DIRECTION, self._sizes(x), strict=True)
        return [float(chance + way * phi * size) for chance, way, size in steps]

    def _sizes(self, x: float) -> list[Fraction]:
        """|v|, which is 0 where x is an end of its interval to the last digit."""
        return [
            Fraction(0)
            if slope and float(-constant / slope) == x
            else abs(constant + rational(x) * slope)
            for constant, slope in zip(self.constant, self.slope, strict=True)
        ]


def forgiveness_limit(other: Sequence[float]) -> float | None:
    """The most that tit-for-tat can forgive while the other does best by cooperating.

    It is min(1 - (T - R) / (R - S), (R - P) / (T - P)) in the other's payoffs: the first term
    deters alternation and the second steady defection. None if there is no such chance, and 1
    if defecting against a cooperator does not pay.
    """
    reward, temptation, sucker, punishment = map(rational, other)
    if temptation <= reward:
        return 1.0
    if reward <= sucker or temptation <= punishment:
        return None
    limit = min(
        1 - (temptation - reward) / (reward - sucker),
        (reward - punishment) / (temptation - punishment),
    )
    return float(limit) if limit >= 0 else None
