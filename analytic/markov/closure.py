"""The closure of a map f: the distributions w with w = f(w) w (Hidaka's Corollary 1).

f takes a distribution on N outcomes to a column-stochastic N x N matrix. It is given in logarithms,
as ``log_map(log w[..., N]) -> log f(w)[..., N, N]``, since roots lie as near as e^-1000 to the edge
of the simplex. The unknowns are z_i = log(w_i / w_N), which puts the edge at infinity: every root
found is interior.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import RoundingError, UnsolvableError

LogMap = Callable[[Floats], Floats]

MAX_OUTCOMES = 25  # the search costs the cube of this, and takes some seconds here
STARTS = 300
NEWTON_STEPS = 60
MAX_ITERATIONS = 2**14
SAME_ROOT = 1e-6  # Newton's method finds a double root, at a fold, to the root of 1e-14 only
FLAT = 1e-8  # differences leave noise of 1e-10 in a slope, so a smaller one counts as 0
PRECISION = 1e-13  # of a log-ratio, relative to the largest: where Newton's method stops
LOOSEST = 1e-3


@dataclass(frozen=True, eq=False)
class Root:
    distribution: Floats
    stable: bool  # under the iteration w <- f(w) w


@dataclass(frozen=True, eq=False)
class Closure:
    limit: Floats | None  # of the iteration from the uniform vector, if any: maybe on the edge
    error: float
    roots: tuple[Root, ...]  # the isolated interior roots that were found, by rising w_1

    @property
    def reached(self) -> Floats:
        if self.limit is None:
            raise UnsolvableError(
                "the closure's iteration w <- Q(w) w does not settle from the uniform vector, so "
                "it singles out no root. Use the k-shift or the exact method."
            )
        return self.limit


def closure(log_map: LogMap, outcomes: int, radius: float = 30) -> Closure:
    """Solve w = f(w) w, searching from points whose log-ratios are up to about ``radius``."""
    if outcomes > MAX_OUTCOMES:
        raise UnsolvableError(
            f"the closure is solved for up to {MAX_OUTCOMES} outcomes, got {outcomes}. "
            "Use simulate."
        )
    _rounding(radius)
    reached, error = _iterate(log_map, outcomes)
    if error < np.inf:
        error = max(error, _rounding(max(radius, np.abs(reached).max())))
    directions = np.random.default_rng(0).uniform(-1, 1, (STARTS, outcomes))
    starts = _ratios(directions * np.geomspace(0.5, max(radius, 1), STARTS)[:, None])
    found: list[Floats] = []
    for root in _newton(log_map, np.vstack([reached, starts])):
        if not any(_distance(root, other) < SAME_ROOT for other in found):
            found.append(root)
    roots = [Root(np.exp(_logs(root)), _is_stable(log_map, root)) for root in found]
    roots.sort(key=lambda root: tuple(root.distribution.round(9)))
    return Closure(np.exp(_logs(reached)) if error < np.inf else None, error, tuple(roots))


def log_sum(logs: Floats, axis: int = -1) -> Floats:
    """log of the sum of exp, whatever the order of the terms.

    Sorting keeps a symmetric iteration symmetric, where rounding would tip it to one side.
    """
    return np.asarray(np.logaddexp.reduce(np.sort(logs, axis=axis), axis=axis, keepdims=True))


def normalised(logs: Floats, axis: int = -1) -> Floats:
    """The logs of the shares. The largest goes first, or a huge common part would cost digits."""
    logs = logs - logs.max(axis=axis, keepdims=True)
    return np.asarray(logs - log_sum(logs, axis))


def _rounding(size: float) -> float:
    """The error of a distribution that is found from log-ratios of this size."""
    if PRECISION * size > LOOSEST:
        raise RoundingError("decides the closure's roots")
    return float(PRECISION * size)


def _ratios(logs: Floats) -> Floats:
    return logs[..., :-1] - logs[..., -1:]


def _logs(ratios: Floats) -> Floats:
    logs = np.concatenate([ratios, np.zeros((*ratios.shape[:-1], 1))], axis=-1)
    return normalised(logs)


def _distance(first: Floats, second: Floats) -> Floats:
    return np.asarray((np.abs(first - second) / (1 + 1e-3 * np.abs(first))).max(axis=-1))


def _step(log_map: LogMap, ratios: Floats) -> Floats:
    logs = _logs(ratios)
    return _ratios(log_sum(log_map(logs) + logs[..., None, :])[..., 0])


def _jacobian(log_map: LogMap, ratios: Floats) -> Floats:
    """Of one step, by central differences, at each row of ``ratios``."""
    width = 1e-5 + 1e-9 * np.abs(ratios).max(axis=-1)[:, None, None]
    nudges = width * np.eye(ratios.shape[-1])
    rise = _step(log_map, ratios[:, None] + nudges) - _step(log_map, ratios[:, None] - nudges)
    return np.asarray((rise / (2 * width)).swapaxes(1, 2))


def _is_stable(log_map: LogMap, root: Floats) -> bool:
    return bool(np.abs(np.linalg.eigvals(_jacobian(log_map, root[None]))).max() < 1 - FLAT)


def _newton(log_map: LogMap, points: Floats) -> list[Floats]:
    """The roots that Newton's method reaches from these points."""
    roots: list[Floats] = []
    for _ in range(NEWTON_STEPS):
        slopes = np.eye(points.shape[1]) - _jacobian(log_map, points)
        # Where the slope is singular, a point is on its way to the edge or on a continuum of roots.
        regular = np.linalg.svd(slopes, compute_uv=False)[:, -1] > FLAT
        points, slopes = points[regular], slopes[regular]
        moves = np.linalg.solve(slopes, (_step(log_map, points) - points)[..., None])[..., 0]
        done = _distance(points, points + moves) < 1e-10
        roots.extend((points + moves)[done])
        longest = 2 + np.abs(points).max(axis=1, keepdims=True) / 2
        moves /= np.maximum(1, np.abs(moves).max(axis=1, keepdims=True) / longest)
        points = (points + moves)[~done]
        if not len(points):
            break
    return roots


def _iterate(log_map: LogMap, outcomes: int) -> tuple[Floats, float]:
    """The limit of w <- f(w) w from the uniform vector, and its error: infinite if none."""
    point = np.zeros(outcomes - 1)
    done, movement = 0, np.inf
    while done < MAX_ITERATIONS:
        trail = [point]
        for _ in range(max(done, 16)):
            trail.append(_step(log_map, trail[-1]))
        point, done = trail[-1], done + len(trail) - 1
        for root in _newton(log_map, point[None]):
            near = 1e-3 if _is_stable(log_map, root) else 1e-9
            if _distance(root, point) < near:
                return root, 1e-11
        earlier, movement = movement, float(np.ptp(np.exp(_logs(np.array(trail))), axis=0).max())
        # Only a rest with no component still growing lasts: a rare outcome may yet take over.
        resting = np.all(_logs(point) - _logs(trail[-2]) <= movement + 1e-12)
        if resting and movement < 1e-12:
            return point, 1e-11
    # An approach to the edge can be as slow as 1/t. If each doubling of t moves the point at most
    # 2/3 as far as the one before, twice the last movement is left. A steady creep has no such end.
    slowing = resting and movement < min(5e-4, 2 / 3 * earlier)
    return point, 2 * movement if slowing else np.inf
