"""The payoffs of a repeated game: feasible, individually rational and subgame perfect.

``payoffs`` is [seat, row action, column action]. Sets are polygons of payoffs per round, row first.

The subgame-perfect set, for pure actions and public randomisation at continuation d, is the limit
of Abreu and Sannikov's iteration (2014). Given a set W that holds it, whose least payoffs are u, an
outcome with payoffs g and gains from deviating h can be sustained by promising any w in W with
w >= u + h (1 - d) / d. It then pays (1 - d) g + d w. If g itself is such a promise, it is the only
point needed; otherwise only promises at which a constraint binds are. The hull is the next W.
"""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError
from analytic.repeated.polygons import ON_LINE, above, corner_cuts, hull, simplified
from analytic.stage import solve_zero_sum

ACCURACY = 1e-8  # of a vertex, as a share of each player's Scale
MAX_CONTINUATION = 0.99999  # a step moves vertices by 1 - d of their error, and must beat rounding
STILL = 2e-15  # the rounding of a step
MAX_WORK = 5_000_000  # outcomes summed over steps, with STEP_WORK for a step itself: half a minute
STEP_WORK = 50
SETTLING_STEPS = 7  # after a leap, for the quick modes that it overshot
JITTER = 1e-10  # the most that rounding moves a cut through an edge whose slope is about 1 - d
ZOOM = 100  # the most by which a scale is wider than the set that it is for


class Scale:
    """The map that takes each player's payoffs to [0, 1], so that one tolerance suits any game.

    Payoffs far from the ``region`` fall outside, so that they do not blur it. By default that is
    where each player gets what one action guarantees, which holds every equilibrium's payoffs.
    """

    def __init__(self, payoffs: Floats, region: Floats | None = None) -> None:
        outcomes = payoffs.reshape(2, -1).T
        if region is None:
            guaranteed = payoffs[0].min(axis=1).max(), payoffs[1].min(axis=0).max()
            region = above(hull(outcomes), np.array(guaranteed))
        ordered = np.sort(outcomes, axis=0)
        gaps = np.diff(ordered, axis=0)
        finest = gaps.min(axis=0, where=gaps > ON_LINE * abs(ordered[1:]), initial=np.inf)
        extent = np.maximum(np.ptp(region, axis=0), finest)
        width = np.minimum(np.ptp(outcomes, axis=0), ZOOM * extent)
        self.least = np.maximum(ordered[0], region.max(axis=0) - width)
        self.width = np.where(width > 0, width, 1)
        self.outcomes = self.inward(outcomes)

    def inward(self, points: Floats) -> Floats:
        return np.asarray((points - self.least) / self.width)

    def outward(self, vertices: Floats, tolerance: float = 10 * ON_LINE) -> Floats:
        """In the game's units, with 13/3 for what is within the tolerance of it."""
        points = simplified(vertices, tolerance) * self.width + self.least
        simple = [float(Fraction(value).limit_denominator(100)) for value in points.flat]
        snapped = np.reshape(simple, points.shape)
        return np.where(abs(snapped - points) < tolerance / 10 * self.width, snapped, points)


def pure_minmax(payoffs: Floats) -> Floats:
    """What each player can be held to by one action of the other's."""
    return np.array([payoffs[0].max(axis=0).min(), payoffs[1].max(axis=1).min()])


def mixed_minmax(payoffs: Floats) -> Floats:
    """What each player can be held to by a mixture, which is also what it can guarantee."""
    return np.array([solve_zero_sum(payoffs[0]).value, solve_zero_sum(payoffs[1].T).value])


def feasible(payoffs: Floats, floor: Floats | None = None) -> Floats:
    """The hull of the outcomes' payoffs, or its part that gives each player at least ``floor``."""
    scale = Scale(payoffs)
    region = hull(scale.outcomes)
    return scale.outward(region if floor is None else above(region, scale.inward(floor)))


def temptations(payoffs: Floats) -> Floats:
    """[outcome, seat]: what the best other action would add in that round."""
    best = payoffs[0].max(axis=0, keepdims=True), payoffs[1].max(axis=1, keepdims=True)
    return np.stack([(best[seat] - payoffs[seat]).ravel() for seat in (0, 1)], axis=1)


def subgame_perfect(payoffs: Floats, continuation: float) -> Floats:
    if continuation > MAX_CONTINUATION:
        raise UnsolvableError(
            f"the subgame-perfect set can be found up to continuation {MAX_CONTINUATION}, "
            f"got {continuation!r}."
        )
    scale, bounds = Scale(payoffs), hull(payoffs.reshape(2, -1).T)
    while len(found := _sustained(payoffs, continuation, scale, bounds)):
        closer = Scale(payoffs, found)
        if (ZOOM * closer.width > scale.width).all():
            break
        # The set is far smaller than the scale that found it, so look again from close by.
        room = ZOOM * ACCURACY * scale.width
        low, high = found.min(axis=0) - room, found.max(axis=0) + room
        scale, bounds = closer, above(-above(-bounds, -high), low)
    return found


def _sustained(payoffs: Floats, continuation: float, scale: Scale, bounds: Floats) -> Floats:
    """The subgame-perfect set, from a polygon that holds it."""
    outcomes, gains = scale.outcomes, temptations(payoffs) / scale.width
    if continuation < ON_LINE:
        return scale.outward(hull(outcomes[(gains == 0).all(axis=1)]))
    margins = gains * (1 - continuation) / continuation

    def step(points: Floats) -> Floats:
        """[outcome, 4, seat] from the last such points, NaN where there is none."""
        promises = _hull_of(points)
        if not len(promises):
            return np.full((len(outcomes), 4, 2), np.nan)
        least = promises.min(axis=0) + margins
        cuts = corner_cuts(promises, least)
        paid = cuts + (1 - continuation) * (outcomes[:, None] - cuts)
        stationary = (outcomes >= least - ON_LINE).all(axis=1)
        return np.where(stationary[:, None, None], outcomes[:, None], paid)

    first = step(above(hull(scale.inward(bounds)), scale.inward(pure_minmax(payoffs))))
    limit = _limit(step, first, max(STILL, ACCURACY * (1 - continuation) / 1e4))
    return scale.outward(_hull_of(limit), ACCURACY)


def _hull_of(points: Floats) -> Floats:
    flat = points.reshape(-1, 2)
    return hull(flat[~np.isnan(flat[:, 0])])


def _limit(step: Callable[[Floats], Floats], points: Floats, still: float) -> Floats:
    """Where iteration ends. Near d = 1 it creeps, so steady motion is followed in leaps.

    A leap stands only if the same points exist after it and move much as before. It therefore stops
    short of the limit, and of any change in which outcomes can be sustained. Where rounding hides
    the motion it is averaged over a longer span of steps, since creep adds up and jitter does not.
    """

    def after(steps: int, points: Floats) -> Floats:
        for _ in range(steps):
            points = step(points)
        return points

    leap, span, motion = 1.0, 1, np.zeros(points.shape)
    budget = MAX_WORK // (len(points) + STEP_WORK)
    while (budget := budget - SETTLING_STEPS - span) > 0:
        before = after(SETTLING_STEPS, points + (leap - 1) * motion)
        trial = after(span, before)
        moved = np.nan_to_num(trial - before) / span
        same = (np.isnan(trial) == np.isnan(points)).all()
        steady = same and abs(moved - motion).max() <= abs(motion).max() / 4
        if leap > 1 and not steady:
            leap = max(leap / 4, 1)
            continue
        if same and abs(moved).max() <= still:
            return trial
        if not steady and abs(moved).max() < JITTER:
            span *= 2
        points, motion, leap = trial, moved, 2 * leap if steady else 1
    raise UnsolvableError("the subgame-perfect set did not settle. Try a lower continuation.")
