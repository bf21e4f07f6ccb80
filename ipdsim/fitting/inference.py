"""Errors and intervals of the estimates, and a score on subjects who were not fitted.

The error is the sandwich, clustered. The interval holds the values at which the likelihood,
maximised over all else, has fallen by less than max(1.96^2, c t^2) / 2. Here c is the ratio of the
clustered variance to the plain one, and t is Student's quantile for the count of clusters. Unlike
an estimate plus or minus its error, that holds on a bound, and shows where data say nothing.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from analytic.core.arrays import Floats
from ipdsim.fitting.likelihood import Likelihood
from ipdsim.fitting.search import SAME, Point, climb, kinks, polish
from ipdsim.specifications.play.play import Codes

QUANTILE = 0.975
CURVE_STEP = 1e-3  # of a second difference
# A move that costs less than SAME shows a parameter to be free, if it is this long.
FLAT_SHARE, FLAT_STEP = 0.1, 1.0  # of a short range, and in any other's coordinate
FOLDS = 5
LEAST_CHANCE = 1e-6  # of a held-out choice, so that one surprise does not decide the ranking alone

FOUND, BOUND, KINK, FREE, ENDLESS = "", "on a bound", "on a kink", "not identified", "no maximum"


@dataclass(frozen=True)
class Estimate:
    value: float
    stderr: float | None
    interval: tuple[float, float]
    status: str


class _BetterFoundError(Exception):
    def __init__(self, point: Point) -> None:
        self.point = point


def estimates(likelihood: Likelihood, maxima: list[Point]) -> tuple[Point, list[Estimate]]:
    """The best point, which a profile may yet improve, and what is known of each parameter."""
    best, tries = maxima[0], 4
    if not likelihood.ranges:
        return best, []
    while True:
        tries -= 1
        try:
            return best, _Profiles(likelihood, best, maxima, strict=tries > 0).estimates()
        except _BetterFoundError as better:
            best = polish(likelihood, better.point)


def variances(likelihood: Likelihood, point: Point) -> tuple[Floats, Floats, Floats]:
    """Each value's clustered and plain variance, and the plain covariance of the coordinates.

    They are NaN on a bound or a kink, and along a direction in which the likelihood is level.
    """
    size, sample, (low, high) = len(point.place), likelihood.sample, point.coordinates.bounds
    inside = (point.place > low + 2 * CURVE_STEP) & (point.place < high - 2 * CURVE_STEP)
    inside &= ~kinks(likelihood, point)
    clustered, plain, whole = np.full(size, np.nan), np.full(size, np.nan), np.zeros((size, size))
    if not (count := int(inside.sum())):
        return clustered, plain, whole
    steps, (first, second) = CURVE_STEP * np.eye(size)[inside], np.triu_indices(count)
    corners = [a * steps[first] + b * steps[second] for a in (1, -1) for b in (1, -1)]
    values = point.coordinates.values(point.place + np.vstack([steps, -steps, *corners]))
    logs = likelihood(values)
    scores = (logs[:count] - logs[count : 2 * count]) / (2 * CURVE_STEP)
    reported = likelihood.normalised(values[: 2 * count])[0]
    slopes = (reported[:count] - reported[count:]) / (2 * CURVE_STEP)
    curvature = np.zeros((count, count))
    bends = [-1, 1, 1, -1] @ logs[2 * count :].sum(axis=1).reshape(4, -1) / (4 * CURVE_STEP**2)
    curvature[first, second] = curvature[second, first] = bends
    scale = np.sqrt(np.maximum(np.diag(curvature), 1e-2))
    sizes, directions = np.linalg.eigh(curvature / np.outer(scale, scale))
    level = sizes < 1e-5  # about the error of the differences
    kept = directions[:, ~level] / scale[:, None]
    inverse = kept / sizes[~level] @ kept.T
    meat = sample.variance(scores) if sample.clusters > 1 else curvature
    known = inside.copy()
    known[inside] = (directions[:, level] ** 2).sum(axis=1) < 0.01
    clustered[known] = np.diag(slopes.T @ inverse @ meat @ inverse @ slopes).clip(0)[known]
    plain[known] = np.diag(slopes.T @ inverse @ slopes)[known]
    whole[np.ix_(inside, inside)] = inverse
    return clustered, plain, whole


class _Profiles:
    def __init__(
        self, likelihood: Likelihood, best: Point, maxima: list[Point], strict: bool
    ) -> None:
        self.likelihood, self.best, self.strict = likelihood, best, strict
        self.seen = [(one.total, likelihood.normalised(one.values[None])[0][0]) for one in maxima]
        self.limits = np.full(len(best.place), np.inf)
        self.values = likelihood.normalised(best.values[None])[0][0]
        self.clustered, self.plain, self.covariance = variances(likelihood, best)
        self.kinks = kinks(likelihood, best)

    def estimates(self) -> list[Estimate]:
        found = [self._estimate(axis) for axis in range(len(self.values))]
        # A profile follows one ridge. Other starts and other profiles may have met another.
        for axis, own in enumerate(found):
            least = self.best.total - self.limits[axis] ** 2 / 2
            inside = [*own.interval, *(at[axis] for total, at in self.seen if total > least)]
            found[axis] = replace(own, interval=(float(min(inside)), float(max(inside))))
        endless = [axis for axis, own in enumerate(found) if own.status == ENDLESS]
        for axis, own in enumerate(found):
            if own.status != ENDLESS and any(self._offsets(axis, other) for other in endless):
                low, high = own.interval
                found[axis] = Estimate(own.value, None, (min(low, 0.0), max(high, 0.0)), FREE)
        return found

    def _offsets(self, axis: int, other: int) -> bool:
        """Whether only the product of the two counts, so that one nears 0 as the other grows."""
        level = np.array([at for total, at in self.seen if total > self.best.total - SAME])
        with np.errstate(all="ignore"):
            own, others = np.log(level[:, [axis, other]] / self.values[[axis, other]]).T
            return bool(((abs(others) > 0.3) & (abs(own + others) < 0.1 * abs(others))).any())

    def _on_a_step(self, axis: int) -> bool:
        """Whether a short move changes nothing at all, as with a threshold between two payoffs."""
        best = self.best
        places = best.place + np.outer([-1, 1], np.eye(len(best.place))[axis]) * 10 * CURVE_STEP
        low, high = best.coordinates.bounds[:, axis]
        logs = self.likelihood(best.coordinates.values(places))
        same = abs(logs - best.logs).max(axis=1) < 1e-12
        return bool((same & (low < places[:, axis]) & (places[:, axis] < high)).any())

    def _estimate(self, axis: int) -> Estimate:
        coordinates, value = self.best.coordinates, float(self.values[axis])
        (low, low_level), (high, high_level) = (self._end(axis, side) for side in (0, 1))
        at_end = coordinates.ends[:, axis] == value
        endless = [math.isinf(low) and any(low_level), math.isinf(high) and any(high_level)]
        level = [low_level[1] or at_end[0], high_level[1] or at_end[1]]
        if any(endless) and not all(level):
            status = ENDLESS
        elif low_level[0] or high_level[0] or self._on_a_step(axis):
            status = FREE
        else:
            status = BOUND if at_end.any() else KINK if self.kinks[axis] else FOUND
        variance = self.clustered[axis]
        stderr = math.sqrt(variance) if status == FOUND and not np.isnan(variance) else None
        return Estimate(value, stderr, (low, high), status)

    def _limit(self, ratio: float) -> float:
        """The root of twice the fall at which a value is rejected."""
        clusters = self.likelihood.sample.clusters
        clustered = math.sqrt(ratio) * stdtrit(clusters - 1, QUANTILE) if clusters > 1 else 0
        return float(max(ndtri(QUANTILE), clustered))

    def _end(self, axis: int, side: int) -> tuple[float, tuple[bool, bool]]:
        """One end of an interval, and whether the way there is level at first, and throughout."""
        best, coordinates, sign = self.best, self.best.coordinates, 2 * side - 1
        room = abs(coordinates.bounds[side, axis] - best.place[axis])
        ratio = self.clustered[axis] / self.plain[axis] if self.plain[axis] > 0 else math.nan
        limit = self._limit(1.0 if math.isnan(ratio) else ratio)
        spread = 0.0 if math.isnan(ratio) else math.sqrt(self.covariance[axis, axis])
        step = min(limit * spread or 0.5, 1.0)
        slope = (
            self.covariance[axis] / spread**2 if 0 < spread < 1 else np.eye(len(best.place))[axis]
        )
        inner = 0.0, 0.0  # a distance, and the root of twice the fall there
        outer: tuple[float, float] | None = None
        last, level, end = best.place, False, None
        for _ in range(40 * bool(room)):
            step = min(step, room)
            start = last + slope * sign * (step - inner[0])
            start[axis] = coordinates.bounds[side, axis] if step == room else start[axis]
            point = self._profile(axis, start, last)
            fall = max(best.total - point.total, 0.0)
            if math.isnan(ratio) and 0.3 < fall < 100 and self.likelihood.sample.clusters > 1:
                # On a parabola, the subjects' falls have the variance 2 c times their sum.
                ratio = self.likelihood.sample.variance(best.logs - point.logs)[0, 0] / (2 * fall)
                limit = self._limit(ratio)
                if outer and outer[1] < limit:
                    step, inner, outer = 2 * outer[0], outer, None
                    continue
            moved = abs(point.values[axis] - self.values[axis]) / coordinates.unit[axis]
            level |= fall < SAME and (
                moved > FLAT_SHARE if coordinates.short[axis] else step > FLAT_STEP
            )
            root = math.sqrt(2 * fall)
            if root < limit:
                if step > inner[0] + 1e-6:
                    slope = (point.place - last) * sign / (step - inner[0])
                    slope[self._siblings(axis)] = 0
                inner, last = (step, root), point.place
            else:
                outer = step, root
            if inner[0] == room:
                break
            if abs(root / limit - 1) < 0.01:
                end = min(step * limit / root, room)
                break
            if outer and outer[0] - inner[0] < 1e-3 * outer[0]:
                end = outer[0]
                break
            if outer:
                share = (limit - inner[1]) / (outer[1] - inner[1])
                step = inner[0] + min(max(share, 0.1), 0.95) * (outer[0] - inner[0])
            else:
                step = min(step * min(limit / max(root, 1e-9) * 1.005, 3), step + 3)
        if room:
            self.limits[axis] = min(self.limits[axis], limit)
        if end is None and inner[0] < room:
            end = outer[0] if outer else None
        if end is None:
            far = sign * math.inf if coordinates.open[side, axis] else coordinates.ends[side, axis]
            return float(far), (level, inner[1] ** 2 / 2 < SAME)
        place = best.place.copy()
        place[axis] += sign * end
        return float(coordinates.values(place)[axis]), (level, False)

    def _siblings(self, axis: int) -> list[int]:
        """The other shares, if this is one."""
        parts = (range(part.start, part.stop) for part in self.likelihood.simplexes)
        return [other for part in parts if axis in part for other in part if other != axis]

    def _profile(self, axis: int, guess: Floats, last: Floats) -> Point:
        likelihood, coordinates = self.likelihood, self.best.coordinates
        starts = np.array([guess, last, self.best.place]).clip(*coordinates.bounds)
        starts[:, axis] = starts[0, axis]
        if siblings := self._siblings(axis):
            values = coordinates.values(starts)
            shares = values[:, siblings] + 1e-3
            values[:, siblings] = shares / shares.sum(axis=1, keepdims=True)
            starts[:, siblings] = coordinates.of(values)[:, siblings]
        start = starts[likelihood(coordinates.values(starts), axis).sum(axis=1).argmax()]
        point = climb(likelihood, coordinates, start, held=axis)
        values = likelihood.normalised(point.values[None], axis)[0][0]
        self.seen.append((point.total, values))
        if self.strict and point.total > self.best.total + SAME / 10:
            raise _BetterFoundError(Point(coordinates, coordinates.of(values), point.logs))
        return point


def deal_folds(clusters: int, random: np.random.Generator) -> Codes:
    """The fold of each cluster."""
    return random.permutation(clusters) % FOLDS


def held_out(likelihood: Likelihood, best: Point, folds: Codes) -> Floats:
    """Each subject's log-likelihood, under the model as fitted to the other folds."""
    fold, logs = folds[likelihood.sample.cluster], np.zeros(likelihood.sample.subjects)
    for number in np.unique(fold):
        point = climb(likelihood, best.coordinates, best.place, subjects=1.0 * (fold != number))
        values = likelihood.normalised(point.values[None])[0]
        logs[fold == number] = likelihood(values, floor=LEAST_CHANCE)[0, fold == number]
    return logs
