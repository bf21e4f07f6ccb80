"""Coordinates for the part of the state that can change and that affects play.

Constants, and sums that stay 1, are outside the affine hull of the reachable states. A shift of all
scores is inside it, but no choice ever depends on it. Either would add an eigenvalue that says
nothing about play, and turn each rest point into a line of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from analytic.core.arrays import Floats
from analytic.dynamics.maps import STRAY, MeanMap
from analytic.rules.hull import Hull

WALKS, WALK_ROUNDS = 24, 24
LONG_ROUNDS, LONG_WORK = 4096, 2e6  # the most rounds and operations of a long walk
FAR_ROUNDS = 1e5
PROBES = 12  # states at which derivatives are taken
UNSEEN = 1e-7  # of the largest derivative: less is put down to rounding, or to differencing


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A state is ``opening + spread @ point``, and its point is ``gather @ (state - opening)``.

    A unit is about the range that a few dozen rounds can cover.
    """

    map: MeanMap
    spread: Floats
    gather: Floats
    hull: Floats  # the projection onto the directions in which states can move
    samples: Floats  # [sample, coordinate]: reachable states

    @classmethod
    def of(cls, mean: MeanMap, late: Floats | None = None) -> "Coordinates":
        """From short walks. Longer ones, and ``late`` states, count if they show something new."""
        whole = cls._spanning(mean, samples := _walks(mean))
        later = _long_walks(mean, whole.hull)
        later = later if late is None else np.vstack([later, late])
        if not whole.holds(later):  # as for a rule that learns only every so many rounds
            samples = np.vstack([later[:: len(later) // 200 + 1], later[-3:], samples])
            whole = cls._spanning(mean, samples)
        if len(seen := whole._seen()) == whole.dimension:
            return whole
        reduced = cls(mean, whole.spread @ seen.T, seen @ whole.gather, whole.hull, samples)
        # No derivative shows a jump, or an effect that has yet to begin.
        return reduced if reduced.describes(np.vstack([samples, later])) else whole

    @classmethod
    def _spanning(cls, mean: MeanMap, samples: Floats) -> "Coordinates":
        spread, gather = (block_diag(*pair) for pair in zip(*_hulls(mean, samples), strict=True))
        return cls(mean, spread, gather, spread @ gather, samples)

    @property
    def dimension(self) -> int:
        return len(self.gather)

    def points(self, states: Floats) -> Floats:
        return (states[..., : self.map.size] - self.map.opening) @ self.gather.T

    def states(self, points: Floats) -> Floats:
        return self.map.opening + points @ self.spread.T

    def images(self, points: Floats) -> Floats:
        return self.map.images(self.states(points))[0]

    def linearised(self, states: Floats, held: Floats | None = None) -> tuple[Floats, Floats]:
        """The images, and the Jacobians in these coordinates."""
        images, slopes = self.map.images(states, self.spread, held)
        return images, self.gather @ slopes[:, : self.map.size]

    def aimed(self, points: Floats, wanted: Floats) -> Floats:
        """Points moved towards these chances: all the way if weights or logits are linear."""
        mean = self.map
        values = mean.values(self.images(points))
        slopes = mean.values(mean.images(self.samples[-1:], self.spread)[1][0].T).T.copy()
        gaps = np.empty_like(values)
        for side, part in zip(mean.sides, mean.seat_actions, strict=True):
            if side.by_logit:
                gaps[:, part] = np.log(wanted[:, part]) - values[:, part]
                slopes[part] -= slopes[part].mean(axis=0)
            else:
                scale = values[:, part].sum(axis=1) / wanted[:, part].sum(axis=1)
                gaps[:, part] = wanted[:, part] * scale[:, None] - values[:, part]
        inverse = np.linalg.pinv(np.nan_to_num(slopes, posinf=0, neginf=0), rtol=1e-9)
        return np.asarray(points + gaps @ inverse.T)

    def holds(self, states: Floats) -> bool:
        """Whether they lie in the hull."""
        offsets = states - self.map.opening
        room = STRAY * (abs(states) + abs(self.map.opening) + 1)
        return bool((abs(offsets @ self.hull.T - offsets) <= room).all())

    def describes(self, states: Floats) -> bool:
        """Whether what is left out of these states changes neither play nor the next point."""
        true, kept = (
            np.hstack([self.points(images), self.map.chances(images)])
            for images in (self.map.images(states)[0], self.images(self.points(states)))
        )
        known = np.isfinite(true).all(axis=1)
        # A direction that was found by differences is a little off, which a long way magnifies.
        left_out = abs(states - self.states(self.points(states))).max(axis=1, initial=0)
        room = 1e-6 * abs(true) + 1e-7 + np.minimum(1e-8 * left_out, 1e-2)[:, None]
        return bool((abs(true - kept) <= room)[known].all())

    def _seen(self) -> Floats:
        """Orthonormal rows that span what the choices depend on, now or in any later round."""
        mean, size = self.map, self.map.size
        states = self.samples[np.linspace(0, len(self.samples) - 1, PROBES).astype(int)]
        held = random_chances(mean, PROBES, np.random.default_rng(1))
        images, slopes = mean.images(states, self.spread, held)
        finite = np.isfinite(slopes).all(axis=(1, 2))
        images, slopes, rows = images[finite], slopes[finite], []
        for side, part in zip(mean.sides, mean.seat_actions, strict=True):
            if side.by_logit:  # whose chances may be too flat to show anything
                logits = slopes[:, size + mean.actions :][:, part]
                effects = logits - logits[:, :1]
            else:
                effects = slopes[:, size:][:, part]
            rows.append(_span(np.concatenate([*effects, np.zeros((0, self.dimension))])))
        seen, jacobians = _span(np.vstack(rows)), self.gather @ slopes[:, :size]
        while 0 < len(seen) < self.dimension:
            if len(wider := _span(np.vstack([seen, *(seen @ jacobians)]))) == len(seen):
                break
            seen = wider
        return seen


def random_chances(mean: MeanMap, count: int, random: np.random.Generator) -> Floats:
    """[count, action]: mixtures of a few actions, as many a side, with a trace of the others."""
    fewest = min(side.actions for side in mean.sides)
    used = np.ceil((fewest + 1) ** random.random((count, 1)) - random.random((count, 1)))
    parts = []
    for side in mean.sides:
        ranks = random.random((count, side.actions)).argsort(axis=1)
        trace = 10 ** random.uniform(-6, -1, (count, 1))
        weights = random.gamma(2, size=ranks.shape) * np.where(ranks < used, 1, trace)
        parts.append(weights / weights.sum(axis=1, keepdims=True))
    return np.hstack(parts)


def _walks(mean: MeanMap) -> Floats:
    """The opening, and where outcomes lead from it. Each walk favours a few of them."""
    random = np.random.default_rng(0)
    count = max(WALKS, mean.size // 2, mean.actions // 2)
    liking, states = random_chances(mean, count, random), np.tile(mean.opening, (count, 1))
    liking[::2] = 1
    found = [mean.opening[None]]
    for _ in range(WALK_ROUNDS):
        keys = np.log(liking) + random.gumbel(size=liking.shape)
        held = [keys[:, part] == keys[:, part].max(axis=1)[:, None] for part in mean.seat_actions]
        after = mean.images(states, held=np.hstack(held).astype(float))[0][:, : mean.size]
        states = np.where(mean.is_defined(mean.images(after)[0])[:, None], after, states)
        found.append(states)
    return np.vstack(found)


def _long_walks(mean: MeanMap, hull: Floats) -> Floats:
    """The mean states while the players are held to some chances, for many rounds."""
    rounds, found = int(np.clip(LONG_WORK / mean.cost, 1, LONG_ROUNDS)), [mean.opening[None]]
    still = np.zeros(mean.size)
    for held in random_chances(mean, 2, np.random.default_rng(6)):
        images = mean.run(mean.opening, still, rounds, hull, hull, held[None])[0]
        defined = np.logical_and.accumulate(mean.is_defined(images))
        found.append(states := images[defined, : mean.size][:-1])
        if len(states) > 1:  # a count of rounds may start to matter much later still
            far = states[-1:] + FAR_ROUNDS * (states[-1] - states[-2])
            after = mean.images(far, held=held[None])[0]
            if mean.is_defined(after)[0] and mean.is_defined(mean.images(after[:, : mean.size])[0]):
                found.extend([far, after[:, : mean.size]])
    return np.vstack(found)


def _hulls(mean: MeanMap, samples: Floats) -> Iterator[tuple[Floats, Floats]]:
    for part in mean.seat_states:
        hull = Hull.of(states := samples[:, part])
        ranges = np.ptp(states, axis=0)[hull.moving]
        yield hull.directions.T * ranges, np.eye(states.shape[1])[hull.moving] / ranges[:, None]


def _span(rows: Floats) -> Floats:
    _, sizes, directions = np.linalg.svd(rows, full_matrices=False)
    return np.asarray(directions[sizes > UNSEEN * sizes.max(initial=0)])
