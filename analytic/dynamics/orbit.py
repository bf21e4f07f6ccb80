"""An orbit of a mean map, where it ends, and its largest Lyapunov exponent.

The orbit is doubled in length until its later half shows one of the endings. Averages over that
half use the weight exp(-1 / (t (1 - t))), under which those of a smooth cycle converge faster than
any power of the length.
"""

import math
from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats, log
from analytic.core.errors import UnsolvableError
from analytic.dynamics.coordinates import Coordinates
from analytic.dynamics.rest import Rest, Search

FIRST, LONGEST, LONG_ENOUGH_FOR_CHAOS = 2**9, 2**18, 2**16
WORK = 5e8  # operations for an orbit whose length is not given
LONGEST_PERIOD = 2000
BATCHES = 8
CLOSE = 1e-9  # of a point's size
NUDGE = 1e-6  # of the way to a reachable state


class UndefinedError(UnsolvableError):
    """The orbit reached a ``state`` that has no image."""

    def __init__(self, state: Floats, time: int) -> None:
        super().__init__(f"the mean dynamics are not defined in round {time + 1:,}.")
        self.state, self.time = state, time


@dataclass(frozen=True, eq=False)
class Ending:
    """``kind`` is rest, cycle, chaos, unbounded or undecided. ``error`` is the exponent's."""

    kind: str
    frequencies: Floats
    lyapunov: float
    error: float = 0.0
    period: int | None = None  # of a cycle that repeats exactly
    rest: Rest | None = None
    growing: int | None = None  # a coordinate of the state
    is_stuck: bool = False  # undecided for good, as rounding has made a growing chance 0

    @property
    def is_unstable(self) -> bool:
        return self.kind in ("rest", "cycle") and self.lyapunov > max(10 * self.error, 1e-7)


@dataclass(frozen=True, eq=False)
class Orbit:
    chances: Floats  # [round, action]
    last: Floats  # the state after those rounds
    ending: Ending


def follow(search: Search, state: Floats, rounds: int | None = None) -> Orbit:
    """The orbit from a state: for these rounds, or until its ending is clear or the work spent."""
    space, mean = search.space, search.space.map
    affordable = 2 ** int(math.log2(max(WORK / mean.cost, FIRST)))
    most, tangent = rounds or min(affordable, LONGEST), _tangent(space)
    states, chances, stretches = state[None], np.zeros((0, mean.actions)), np.zeros(0)
    while True:
        length = rounds or max(len(chances), FIRST)
        images, more = mean.run(
            states[-1], tangent, length, space.hull, space.spread @ space.gather
        )
        states = np.vstack([states, images[:, : mean.size]])
        if not (defined := mean.is_defined(images)).all():
            time = len(chances) + int(defined.argmin())
            raise UndefinedError(states[time], time)
        chances, stretches = np.vstack([chances, mean.chances(images)]), np.append(stretches, more)
        ending = _ending(search, states[:-1], chances, stretches)
        needed = {"rest": 0, "cycle": 0, "chaos": LONG_ENOUGH_FOR_CHAOS}.get(ending.kind, most)
        if ending.is_stuck or len(chances) >= min(needed, most):
            return Orbit(chances, states[-1], ending)


def nudged(space: Coordinates, state: Floats) -> Floats:
    """A state close by, in a direction that has none of the game's symmetries."""
    weights = np.random.default_rng(3).dirichlet(np.full(len(space.samples), 0.02), 2)
    parts = (weights[seat] @ space.samples[:, space.map.seat_states[seat]] for seat in (0, 1))
    return np.asarray(state + NUDGE * (np.concatenate(list(parts)) - state))


def _tangent(space: Coordinates) -> Floats:
    tangent = space.spread @ np.random.default_rng(4).normal(size=space.dimension)
    return np.asarray(tangent / (np.linalg.norm(tangent) or 1))


def _ending(search: Search, states: Floats, chances: Floats, stretches: Floats) -> Ending:
    space, mean, half = search.space, search.space.map, len(states) // 2
    points, chances, stretches = space.points(states[half:]), chances[half:], stretches[half:]
    if (rest := _rest(search, points, chances)) is not None:
        if _is_stuck(space, states[0], rest):
            return Ending("undecided", mean.frequencies(chances), math.nan, math.nan, is_stuck=True)
        return Ending("rest", mean.frequencies(rest.chances), float(log(rest.radius)), rest=rest)
    weights = _weights(len(points))
    frequencies, exponent = mean.frequencies(chances, weights), float(weights @ stretches)
    if len(points) < 4 * BATCHES:
        return Ending("undecided", frequencies, exponent, math.nan)
    if period := _period(points, chances):
        exponent = _multiplier(space, states[-period:]) / period
        return Ending("cycle", mean.frequencies(chances[-period:]), exponent, period=period)
    (first, early), (second, late) = map(_moments, np.array_split(points, 2))
    extent = math.sqrt(late.sum())
    # An orbit that only drifts travels no further than its extent.
    winds = extent > 1e-7 and np.linalg.norm(np.diff(points, axis=0), axis=1).sum() > 30 * extent
    change = max([0, *abs(first - second), *abs(early**0.5 - late**0.5)]) / (extent or 1)
    if winds and change < 1e-6:
        one, other = (_weights(len(part)) @ part for part in np.array_split(stretches, 2))
        error = float(abs(one - other))
        if abs(exponent) * len(points) < 1 or (exponent > 0 and error < 1e-6):
            return Ending("cycle", frequencies, exponent, error)
    rates = np.array([part.mean() for part in np.array_split(stretches, BATCHES)])
    error = float(rates.std(ddof=1) / math.sqrt(BATCHES))
    if (growing := _growing(space, states, chances[-1])) is not None:
        return Ending("unbounded", frequencies, exponent, error, growing=growing)
    # Every batch must stretch by more than the shear of a regular orbit could.
    if winds and 1e-6 <= change < 0.5 and rates.min() * len(points) / BATCHES > 3:
        return Ending("chaos", mean.frequencies(chances), float(rates.mean()), error)
    return Ending("undecided", frequencies, exponent, error)


def _rest(search: Search, points: Floats, chances: Floats) -> Rest | None:
    size = 1 + np.linalg.norm(points[-1])
    if np.linalg.norm(points[-1] - points[-min(2, len(points))]) > 1e-4 * size:
        return None
    for rest in search.add(points[-1:]):
        gaps = np.linalg.norm(points - rest.point, axis=1) / size
        if abs(chances[-1] - rest.chances).max() > 1e-5:
            continue
        if rest.is_stable and not rest.at_kink:
            # Close, and closing in as the linear map says: so nothing else is in the way.
            early, late = gaps[: len(gaps) // 2].max(initial=0), gaps[len(gaps) // 2 :].max()
            if gaps[-1] < CLOSE or (late < 1e-5 and late < early / 2):
                return rest
        # An orbit may linger by a saddle, while a chance too small to see is growing.
        elif gaps.max() < CLOSE and (chances[-1] <= chances[0] * (1 + 1e-6) + 1e-300).all():
            return rest
    return None


def _is_stuck(space: Coordinates, start: Floats, rest: Rest) -> bool:
    """Whether a point on an edge repels even the states that share the start's symmetries."""
    if rest.radius <= 1 or rest.is_marginal or rest.chances.min() > 1e-14:
        return False
    mean, state = space.map, space.states(rest.point)
    near, rounds = state + NUDGE * (start - state), min(round(10 / math.log(rest.radius)), 10**4)
    chances = mean.chances(mean.run(near, _tangent(space), rounds + 2, space.hull, space.hull)[0])
    lost = chances[:, rest.chances <= 1e-14]
    return bool(lost.max() > 100 * lost[0].max() and lost.max() > NUDGE)


def _period(points: Floats, chances: Floats) -> int | None:
    tail = points[-2 * LONGEST_PERIOD :]
    extent = np.ptp(tail, axis=0).max(initial=0)
    returns = abs(tail[-2::-1] - tail[-1]).max(axis=1, initial=0) < CLOSE * extent
    for period in (np.flatnonzero(returns[: len(tail) // 2]) + 1).tolist():
        turn, before = slice(-period, None), slice(-2 * period, -period)
        width = np.ptp(tail[turn], axis=0).max()
        repeats = width > 1e-7 and abs(tail[turn] - tail[before]).max() < CLOSE * width
        if repeats and np.allclose(chances[turn], chances[before], rtol=1e-6, atol=0):
            return int(period)
    return None


def _multiplier(space: Coordinates, states: Floats) -> float:
    """The logarithm of the spectral radius of one turn."""
    product, total = np.eye(space.dimension), 0.0
    for state in states:
        product = np.nan_to_num(space.linearised(state[None])[1][0]) @ product
        if not (scale := abs(product).max()):
            return -math.inf
        product, total = product / scale, total + math.log(scale)
    return total + float(log(abs(np.linalg.eigvals(product)).max()))


def _growing(space: Coordinates, states: Floats, chances: Floats) -> int | None:
    """A coordinate whose reach widens with each doubling, in a rule that never forgets."""
    if len(states) < 2 * FIRST:
        return None
    jacobian = space.linearised(states[-1:], chances[None])[1][0]
    if abs(np.linalg.eigvals(np.nan_to_num(jacobian))).max(initial=0) < 1 - 1e-9:
        return None
    points = abs(space.points(states))
    reaches = [points[: len(points) // part].max(axis=0) for part in (8, 4, 2, 1)]
    gains = np.diff(reaches, axis=0)
    steady = (gains[0] > 1e-3) & (gains[1:] > 0.9 * gains[:-1]).all(axis=0)
    if not steady.any():
        return None
    return int(abs(space.gather[(gains[-1] * steady).argmax()]).argmax())


def _weights(count: int) -> Floats:
    times = (np.arange(count) + 0.5) / count
    weights = np.exp(-1 / (times * (1 - times)))
    return np.asarray(weights / weights.sum())


def _moments(points: Floats) -> tuple[Floats, Floats]:
    weights = _weights(len(points))
    centre = weights @ points
    return centre, weights @ (points - centre) ** 2


def has_jump(space: Coordinates) -> bool:
    """Whether the map jumps between some reachable states. Bisection follows the sharpest bend."""
    random = np.random.default_rng(5)
    ends = space.points(random.choice(space.samples, (2, 16)))
    rows, shares = np.arange(ends.shape[1]), np.linspace(0, 1, 5)[:, None, None]
    for _ in range(40):
        line = ends[0] + shares * (ends[1] - ends[0])
        images = space.images(np.concatenate(line))
        moved = np.nan_to_num(space.points(images)).reshape(line.shape)
        bends = abs(np.diff(moved, 2, axis=0)).max(axis=2, initial=0)
        if bends.max() < 1e-8:
            return False
        sharpest = bends.argmax(axis=0)
        ends = np.array([line[sharpest, rows], line[sharpest + 2, rows]])
    return True
