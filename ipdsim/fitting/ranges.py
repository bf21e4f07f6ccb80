"""Where a parameter may lie, where to start looking, and the coordinate in which to look.

A short range, such as a chance's, has a logistic coordinate, stretched so that both ends are
reached. Any other has asinh((value - origin) / unit), which is linear near its origin and
logarithmic far from it. The unit is not known in general, as a parameter may be a payoff, a pure
number or one over a payoff. So starts are drawn in each of these frames, and keep their own.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from analytic.core.arrays import Floats

OPEN = 1e14  # an end beyond this stands for none
SHORT = 2.0
STRETCH = 0.01
REACH = 1e5  # units, beyond which a value counts as infinite

Frame = tuple[float, float]  # an origin and a unit


@dataclass(frozen=True)
class Range:
    """``power`` is that of the payoffs' unit in the parameter's own, if it is known.

    An ``even`` range counts as short whatever its length.
    """

    name: str
    low: float = 0.0
    high: float = 1.0
    power: int | None = None
    even: bool = False

    @property
    def is_short(self) -> bool:
        return self.even or self.high - self.low <= SHORT

    @property
    def is_signed(self) -> bool:
        return self.low < 0 < self.high

    def frames(self, least: float, greatest: float) -> list[Frame]:
        """For payoffs in this range."""
        if self.is_short:
            return [(self.low, self.high - self.low)]
        spread, size = greatest - least or 1.0, max(-least, greatest) or 1.0
        powers = (-1, 0, 1) if self.power is None else (self.power,)
        units = [scale**power for power in powers for scale in (spread, size)]
        if self.high - self.low < OPEN:
            width = (self.high - self.low) / 4
            units = [*(min(unit, width) for unit in units), width]
        if not self.is_signed:
            return [(self.low, u) if self.low >= 0 else (self.high, -u) for u in units]
        among_payoffs = [((least + greatest) / 2, spread / 2)] * 2 * (1 in powers)
        return [(0.0, unit) for unit in units] + among_payoffs


class Coordinates:
    """Maps the values of some parameters to coordinates and back."""

    def __init__(self, ranges: Sequence[Range], frames: Sequence[Frame], reach: Floats) -> None:
        self.short = np.array([item.is_short for item in ranges], bool)
        self.origin, unit = np.array(frames).reshape(-1, 2).T
        one_sided = np.array([not (item.is_short or item.is_signed) for item in ranges], bool)
        self.unit = abs(unit) * np.where(one_sided, 0.1, 1.0)
        ends = np.array([[item.low, item.high] for item in ranges]).reshape(-1, 2).T
        self.open = abs(ends) > OPEN
        # The least and the greatest values [end, parameter], and their coordinates.
        self.ends = np.where(self.open, (self.origin + np.outer([-1, 1], reach)).clip(*ends), ends)
        self.bounds = self.of(self.ends)

    def near_zero(self, axes: NDArray[np.bool_], units: Floats) -> "Coordinates":
        """With these axes logarithmic down to these units."""
        new = copy(self)
        new.short, new.origin = self.short & ~axes, np.where(axes, 0.0, self.origin)
        new.unit = np.where(axes, units, self.unit)
        new.bounds = new.of(self.ends)
        return new

    def of(self, values: Floats) -> Floats:
        scaled = (values - self.origin) / self.unit
        share = (scaled.clip(0, 1) + STRETCH) / (1 + 2 * STRETCH)
        places: Floats = np.where(self.short, logit(share), np.arcsinh(scaled))
        return places

    def values(self, places: Floats) -> Floats:
        scaled = np.where(self.short, expit(places) * (1 + 2 * STRETCH) - STRETCH, np.sinh(places))
        inside = np.where(places >= self.bounds[1], self.ends[1], self.origin + self.unit * scaled)
        return np.where(places <= self.bounds[0], self.ends[0], inside).clip(*self.ends)  # type: ignore[no-any-return]


class Starts:
    """Draws values from all over the ranges, in the scale of these payoffs."""

    def __init__(self, ranges: Sequence[Range], payoffs: tuple[float, float]) -> None:
        self.ranges, self.frames = ranges, [item.frames(*payoffs) for item in ranges]
        self.reach = REACH * np.array([max(abs(u) for _, u in own) for own in self.frames])

    def draw(self, random: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Values [start, parameter], and the frames [start, parameter, 2] that they came from."""
        values, frames = np.zeros((count, len(self.ranges))), np.zeros((count, len(self.ranges), 2))
        for place, (item, own) in enumerate(zip(self.ranges, self.frames, strict=True)):
            frames[:, place] = random.choice(own, count)
            draws = random.uniform(-1, 1, count)
            if item.is_short:
                steps = 0.5 + 0.49 * np.sin(draws * np.pi / 2)  # more of them near the ends
            else:
                steps = 1.5 * draws if item.is_signed else 10 ** (1.3 * draws)
            drawn = frames[:, place, 0] + frames[:, place, 1] * steps
            values[:, place] = drawn.clip(item.low, item.high)
        return values, frames

    def coordinates(self, frames: Floats) -> Coordinates:
        return Coordinates(self.ranges, frames.tolist(), self.reach)
