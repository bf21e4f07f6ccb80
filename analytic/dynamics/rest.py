"""Rest points of a mean map, by Newton's method from many starts, and their stability.

A rest point's index is the sign of det(I - J). If the map keeps a convex set and every rest point
lies inside it, the indices add up to 1, so another sum shows that a point was missed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from analytic.dynamics.coordinates import Coordinates, random_chances

ITERATIONS, HALVINGS = 40, 8
ROUNDING = 1e-14  # of a point's size: a residual that is as good as none
SETTLED = 1e-11  # of a point's size: a Newton step after which the next would be rounding
SAME = 1e-7  # of a point's size
MARGINAL = 1e-6  # a double root is found to about the root of ROUNDING, and so are its eigenvalues
FAR = 1e-6  # from a point: where the Jacobians on its several sides are taken
WORK = 1.5e9  # operations, of which a derivative along one direction is a quarter
MOST_STARTS, MOST_POINTS = 20_000, 1000
MOST_DEGENERATE = 4  # that are listed, as they may fill a curve


@dataclass(frozen=True, eq=False)
class Rest:
    point: Floats
    chances: Floats
    eigenvalues: NDArray[np.complex128]  # the largest first; at a kink, of the least stable side
    at_kink: bool

    @property
    def radius(self) -> float:
        return float(abs(self.eigenvalues).max(initial=0))

    @property
    def is_degenerate(self) -> bool:
        return bool((abs(self.eigenvalues - 1) < MARGINAL / 10).any())

    @property
    def is_marginal(self) -> bool:
        return abs(self.radius - 1) < (MARGINAL / 10 if self.is_degenerate else 1e-10)

    @property
    def is_stable(self) -> bool:
        return self.radius < 1 and not self.is_marginal

    @property
    def index(self) -> int:
        return -1 if ((self.eigenvalues.real > 1).sum() % 2) else 1


class Search:
    """The rest points found so far. ``is_exhausted`` if the last starts still found new ones."""

    def __init__(self, space: Coordinates) -> None:
        self.space, self.found = space, list[Rest]()
        self.starts, self.is_exhausted, self.has_continuum = 0, False, False
        self._random, self._work = np.random.default_rng(2), 0.0
        self._jacobian_cost = space.map.cost * (1 + space.dimension / 4)

    @property
    def misses_one(self) -> bool:
        """Whether the indices show it. They can only if no point is on an edge or degenerate."""
        for rest in self.found:
            if rest.at_kink or rest.is_degenerate or self._least_chance(rest, False) < 1e-9:
                return False
        return bool(self.found) and sum(rest.index for rest in self.found) != 1

    def explore(self) -> None:
        """Add starts until as many again as found the last new point have found none."""
        cost = self._jacobian_cost * ITERATIONS / 2
        batch = int(np.clip(WORK / cost / 8, 4, 128 * max(self.space.dimension, 1)))
        batch, last_new = min(batch, 1024), 0
        while self.starts < max(2 * last_new, 2 * batch) + batch or self.misses_one:
            if self._work > WORK or self.starts > MOST_STARTS or len(self.found) >= MOST_POINTS:
                self.is_exhausted = last_new > self.starts / 2
                self.is_exhausted |= len(self.found) >= MOST_POINTS
                return
            known = len(self.found)
            self.add(self._starts(batch))
            self.starts += batch
            last_new = self.starts if len(self.found) > known else last_new

    def add(self, starts: Floats) -> list[Rest]:
        """The rest points that these starts lead to, which join those found."""
        points = self._newton(starts)
        images = self.space.images(points)
        defined = self.space.map.is_defined(images)
        points, chances, reached = points[defined], self.space.map.chances(images[defined]), []
        while len(points):
            same = _gaps(points, chances, points[0], chances[0]) < SAME
            if (rest := self._admit(points[0], chances[0])) is not None:
                reached.append(rest)
            points, chances = points[~same], chances[~same]
        return reached

    def _admit(self, point: Floats, chances: Floats) -> Rest | None:
        if self.found:
            known = np.array([rest.point for rest in self.found])
            gaps = _gaps(known, np.array([rest.chances for rest in self.found]), point, chances)
            nearest = self.found[gaps.argmin()]
            if gaps.min() < SAME or (gaps.min() < 1e-3 and self._rests_between(nearest, point)):
                return nearest
        self._work += 8 * self._jacobian_cost
        rest = Rest(point, chances.clip(0, 1), *_spectrum(self.space, point))
        if rest.is_degenerate:
            if self._least_chance(rest, True) < 1e-9:  # logits on their way to infinity
                return None
            others = [one for one in self.found if one.is_degenerate]
            self.has_continuum |= any(self._rests_between(one, point) for one in others)
            if len(others) >= MOST_DEGENERATE:
                self.has_continuum = True
                return rest
        self.found.append(rest)
        return rest

    def _least_chance(self, rest: Rest, by_logit: bool) -> float:
        mean = self.space.map
        seats = zip(mean.sides, mean.seat_actions, strict=True)
        parts = [part for side, part in seats if side.by_logit == by_logit and len(side.opening)]
        return min((rest.chances[part].min() for part in parts), default=1.0)

    def _rests_between(self, rest: Rest, point: Floats) -> bool:
        between = point + np.array([[0.29], [0.5], [0.83]]) * (rest.point - point)
        return bool((self._residuals(between) <= 3 * ROUNDING * _size(between)).all())

    def _residuals(self, points: Floats) -> Floats:
        self._work += len(points) * self.space.map.cost
        moves = self.space.points(self.space.images(points)) - points
        return np.asarray(np.linalg.norm(moves, axis=1))  # NaN passes no test

    def _newton(self, points: Floats) -> Floats:
        space, roots = self.space, [np.zeros((0, self.space.dimension))]
        for _ in range(ITERATIONS):
            if not len(points):
                break
            self._work += len(points) * self._jacobian_cost
            images, jacobians = space.linearised(space.states(points))
            moves = space.points(images) - points
            lengths = np.linalg.norm(moves, axis=1)
            still = lengths <= ROUNDING / 10 * _size(points)
            roots.append(points[still])
            going = ~still & np.isfinite(lengths) & np.isfinite(jacobians).all(axis=(1, 2))
            points, moves, lengths = points[going], moves[going], lengths[going]
            steps = _solve(np.eye(space.dimension) - jacobians[going], moves)
            done = np.linalg.norm(steps, axis=1) < SETTLED * _size(points)
            done &= lengths < 1e-7 * _size(points)
            roots.append((points + steps)[done])
            points, steps, lengths = points[~done], steps[~done], lengths[~done]
            worse = np.arange(len(points))
            for _ in range(HALVINGS):
                worse = worse[~(self._residuals(points[worse] + steps[worse]) < lengths[worse])]
                steps[worse] /= 3
            roots.append(points[worse][lengths[worse] <= ROUNDING * _size(points[worse])])
            points = np.delete(points + steps, worse, axis=0)
        return np.vstack(roots)

    def _starts(self, count: int) -> Floats:
        """Reachable states, where play leads from them, and states aimed at chosen chances.

        Those are random, or between those of rest points, where the saddles that part them lie.
        """
        space, mean, random = self.space, self.space.map, self._random
        points = space.points(random.choice(space.samples, count))
        wanted = random_chances(mean, count, random)
        if len(self.found) > 1:
            known, share = (
                np.array([rest.chances for rest in self.found]),
                random.random((count, 1)),
            )
            mixed = share * random.choice(known, count) + (1 - share) * random.choice(known, count)
            wanted[::3] = (mixed + 0.02 * random.random((count, 1)) * wanted)[::3]
        aimed = space.aimed(points, wanted)
        usable = mean.is_defined(space.images(aimed)) & (np.arange(count) % 8 > 0)
        points[usable] = aimed[usable]
        for _ in range(ITERATIONS):
            points[1::8] = space.points(space.images(points[1::8]))
        return points


def _spectrum(space: Coordinates, point: Floats) -> tuple[NDArray[np.complex128], bool]:
    """The eigenvalues, and whether they depend on the side from which the point is approached."""
    centre = space.samples.mean(axis=0)
    towards = space.points((space.samples[[-1, -2, -3]] + centre) / 2) - point
    towards = np.vstack([towards, -towards])
    towards = towards[(space.map.chances(space.images(point + FAR * towards)) >= 0).all(axis=1)]
    jacobians = space.linearised(space.states(np.vstack([point, point + FAR * towards])))[1]
    here, far, kink = jacobians[:1], jacobians[1:], False
    far = far[finite := np.isfinite(far).all(axis=(1, 2))]
    noticeable = 1e-4 * abs(far).max(initial=1)
    if not abs(far - here).max(initial=0) < noticeable:
        # Ten times as close, the Jacobian of a smooth map would be ten times as near.
        near = space.linearised(space.states(point + FAR / 10 * towards[finite]))[1]
        if not abs(near - here).max() < abs(far - here).max() / 2:
            # If the sides agree, the formula merely has a 0 / 0 at the point itself.
            here, kink = far, np.ptp(far, axis=0).max() > noticeable
    spectra = np.linalg.eigvals(np.nan_to_num(here)).astype(complex)
    worst = spectra[abs(spectra).max(axis=1, initial=0).argmax()]
    return worst[np.argsort(-abs(worst), kind="stable")], bool(kink)


def _solve(matrices: Floats, sides: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.solve(matrices, sides[..., None])[..., 0], float)
    except np.linalg.LinAlgError:
        return np.asarray((np.linalg.pinv(matrices) @ sides[..., None])[..., 0])


def _size(points: Floats) -> Floats:
    return np.asarray(1 + np.linalg.norm(points, axis=-1))


def _gaps(points: Floats, chances: Floats, point: Floats, chance: Floats) -> Floats:
    apart = np.linalg.norm(points - point, axis=1) / _size(point)
    return np.asarray(np.maximum(apart, abs(chances - chance).max(axis=1) / 10))
