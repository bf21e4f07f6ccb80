"""The maximum of a likelihood. One climb may stall on a plateau or a kink, so there are many."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from analytic.core.arrays import Floats
from ipdsim.fitting.likelihood import Likelihood
from ipdsim.fitting.ranges import Coordinates, Starts

STEP = 1e-5  # of a central difference: its rounding and its truncation are then about equal
FINE, COARSE = 1e-14, 1e-9  # relative gains at which a climb stops
SAME = 1e-3  # log-likelihoods this near belong to one maximum
NEAR_FALL, NEAR_STEP = 0.5, 0.1  # within an error of a peak, and well within its probes
DRAWS = 16  # each start is the best of so many
PROBES = np.array([1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.3, 1, 2, 4, 8, 30])


@dataclass(frozen=True, eq=False)
class Point:
    """A place in some coordinates, and each subject's log-likelihood there."""

    coordinates: Coordinates
    place: Floats
    logs: Floats

    @property
    def values(self) -> Floats:
        return self.coordinates.values(self.place)

    @property
    def total(self) -> float:
        return float(self.logs.sum())


def climb(
    likelihood: Likelihood,
    coordinates: Coordinates,
    start: Floats,
    *,
    subjects: Floats | None = None,
    held: int | None = None,
    tolerance: float = COARSE,
    known: Point | None = None,
) -> Point:
    """The nearest maximum for the ``subjects`` of weight 1. One coordinate may be ``held``.

    A climb that comes close below a ``known`` maximum ends there.
    """
    start = start.clip(*coordinates.bounds)
    moving = np.array([place for place in range(len(start)) if place != held], np.intp)
    weights = np.ones(likelihood.sample.subjects) if subjects is None else subjects
    # The first step is as long as the gradient, which this keeps near 1.
    weights = weights / max(float(weights @ likelihood.sample.choices) / 20, 1)
    low, high = coordinates.bounds[:, moving]
    size, each = len(moving), np.arange(len(moving))
    best: list[tuple[float, Floats, Floats]] = []

    def loss(place: Floats) -> tuple[float, Floats]:
        places = np.tile(start, (2 * size + 1, 1))
        places[:, moving] = place
        up, down = np.minimum(place + STEP, high), np.maximum(place - STEP, low)
        places[1 + each, moving], places[1 + size + each, moving] = up, down
        logs = likelihood(coordinates.values(places), held)
        totals = -(logs @ weights)
        if not best or totals[0] < best[0][0]:
            best[:] = [(totals[0], places[0], logs[0])]
        return totals[0], (totals[1 : 1 + size] - totals[1 + size :]) / (up - down)

    def arrived() -> bool:
        _, place, logs = best[0]
        if known is None or not 0 <= known.total - logs.sum() < NEAR_FALL:
            return False
        away = known.coordinates.of(coordinates.values(place)) - known.place
        return bool(abs(away).max() < NEAR_STEP)

    def watch(_: Floats) -> None:
        if arrived():
            raise StopIteration

    if size:
        options = {"ftol": tolerance, "gtol": 1e-9, "maxfun": 100 + 60 * size, "maxcor": 20}
        minimize(
            loss,
            start[moving],
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(low, high),
            options=options,
            callback=watch,
        )
    else:
        loss(start[moving])
    return known if known and size and arrived() else Point(coordinates, *best[0][1:])


def search(likelihood: Likelihood, random: np.random.Generator, starts: int) -> list[Point]:
    """Where each start ended, the best first. There are more while few agree on the best."""
    source = Starts(likelihood.ranges, likelihood.sample.payoff_range)
    found: list[Point] = []
    for _ in range(3):
        values, frames = source.draw(random, starts * DRAWS if likelihood.ranges else DRAWS)
        values = likelihood.normalised(values)[0]
        totals = likelihood(values).sum(axis=1).reshape(-1, DRAWS)
        for index in totals.argmax(axis=1) + DRAWS * np.arange(len(totals)):
            coordinates = source.coordinates(frames[index])
            known = max(found, key=lambda point: point.total, default=None)
            found.append(climb(likelihood, coordinates, coordinates.of(values[index]), known=known))
        found.sort(key=lambda point: -point.total)
        found[0] = polish(likelihood, found[0])
        if agreeing(found) >= min(3, len(totals)):
            break
    return found


def agreeing(points: Sequence[Point]) -> int:
    return sum(point.total > points[0].total - 10 * SAME for point in points)


def polish(likelihood: Likelihood, point: Point) -> Point:
    """Climbs until no step along an axis gains, whether short or long."""
    for _ in range(10 * bool(len(point.place))):
        point = _magnified(likelihood, point)
        coordinates = point.coordinates
        point = climb(likelihood, coordinates, point.place, tolerance=FINE)
        for kink in np.flatnonzero(kinks(likelihood, point)):
            along = climb(likelihood, coordinates, point.place, held=int(kink), tolerance=FINE)
            point = max(point, along, key=lambda one: one.total)
        places = _along_axes(point, PROBES)
        logs = likelihood(coordinates.values(places))
        best = logs.sum(axis=1).argmax()
        if logs[best].sum() > point.total + 1e-8:
            point = Point(coordinates, places[best], logs[best])
        elif _magnified(likelihood, point) is point:
            break
    return point


def kinks(likelihood: Likelihood, point: Point) -> NDArray[np.bool_]:
    """Whether the likelihood has a corner here along each axis. Shares have none."""
    near, far = _falls(likelihood, point, np.array([1e-3, 4e-3]))  # on a parabola, far = 16 near
    inside = abs(point.place - point.coordinates.bounds).min(axis=0) > 4e-3
    return (near > 1e-7) & (far < 12 * near) & inside  # type: ignore[no-any-return]


def _magnified(likelihood: Likelihood, point: Point) -> Point:
    """In finer coordinates, where a value is tiny yet clearly not 0, as far along a ridge."""
    values, coordinates = point.values, point.coordinates
    step = abs(coordinates.values(point.place + 1e-3) - values)
    (fall,) = _falls(likelihood, point, np.array([1e-3]))
    tiny = (abs(values) < 100 * step) & (fall * values**2 > 9 * step**2)  # three errors from 0
    if not tiny.any():
        return point
    finer = coordinates.near_zero(tiny, abs(values) * 1e-5)
    return Point(finer, finer.of(values), point.logs)


def _along_axes(point: Point, steps: Floats) -> Floats:
    """[(direction, step, axis), coordinate]."""
    moves = np.append(steps, -steps)[:, None, None] * np.eye(len(point.place))
    return (point.place + np.vstack(list(moves))).clip(*point.coordinates.bounds)  # type: ignore[no-any-return]


def _falls(likelihood: Likelihood, point: Point, steps: Floats) -> Floats:
    """[step, axis]: the sum of the falls to both sides, or 0 for a share."""
    logs = likelihood(point.coordinates.values(_along_axes(point, steps)))
    falls = (point.total - logs.sum(axis=1)).reshape(2, len(steps), -1).sum(axis=0)
    for part in likelihood.simplexes:
        falls[:, part] = 0
    return falls  # type: ignore[no-any-return]
