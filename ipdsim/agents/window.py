"""A learner's scores over its last k rounds, rounded just as the compiled engine rounds them.

At a high beta the last bit of two nearly equal scores decides a move, so the engines make the same
moves only if they add in the same order. Rounds are taken in spans of k. A score is the sum over
the current span, plus the faded tail of the span before.
"""

import math
from collections.abc import Sequence

_SPLITTER = 2.0**27 + 1  # Veltkamp's, which cuts a float into two halves of 26 bits


class Window:
    """The sum of alpha^age times each of the last ``memory`` credits, the newest having age 1."""

    def __init__(self, alpha: float, memory: int, initial: Sequence[float]) -> None:
        self.alpha, self.memory = alpha, memory
        # ``tails[-1]`` is what remains of the span before, once the coming round has been played.
        self.tails = [[0.0] * len(initial)] + [list(initial)] * (memory - 1)
        self.span: list[Sequence[float]] = []
        self.sums, self.fading = [0.0] * len(initial), 1.0

    def add(self, credits: Sequence[float]) -> list[float]:
        """The scores after a round with these credits."""
        self.span.append(credits)
        self.fading *= self.alpha
        self.sums = [self.alpha * (a + b) for a, b in zip(self.sums, credits, strict=True)]
        scores = _fused(self.fading, self.tails.pop(), self.sums)
        if not self.tails:
            self.tails, power = [[0.0] * len(credits)], 1.0
            for remembered in self.span[:0:-1]:
                power *= self.alpha
                self.tails.append(_fused(power, remembered, self.tails[-1]))
            self.span, self.sums, self.fading = [], [0.0] * len(credits), 1.0
        return scores


def _fused(factor: float, values: Sequence[float], addends: Sequence[float]) -> list[float]:
    """factor * value + addend with one rounding. ``math.fma`` does this from Python 3.13 on."""
    a, b = _halves(factor)
    return [
        math.fsum((a * c, a * d, b * c, b * d, addend))
        for (c, d), addend in zip(map(_halves, values), addends, strict=True)
    ]


def _halves(value: float) -> tuple[float, float]:
    """Two floats that add up to the value, and whose products with other halves are exact."""
    scaled = _SPLITTER * value
    high = scaled - (scaled - value)
    return high, value - high
