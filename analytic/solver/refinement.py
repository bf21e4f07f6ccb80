"""From a ladder of ever finer models to one answer with an error estimate."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.effort import OverspentError
from analytic.core.errors import LOOSEST, ToleranceError, UnresolvedError
from analytic.markov.models import Direct

BEST_AIM = 9e-11  # with the allowance for rounding, 1e-10
MODEST_AIM = 5e-7
CHEAP = 5e5  # the cost up to which the best aim is pursued


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Floats
    error: float  # absolute, for every entry
    size: int = 0  # the number of states of the chain that gave it
    dropped: float | None = None  # the part of the error that is mass left out, at alpha 1
    method: str | None = None  # the one that gave it, where several are tried


def aim_at(cost: float, tolerance: float | None = None) -> float:
    """The error that is good enough at this cost. It depends on no clock, so answers repeat."""
    if tolerance is not None:
        return min(tolerance, LOOSEST)  # past that, grids are too coarse to estimate their error
    return min(BEST_AIM * max(1, cost / CHEAP) ** 3, MODEST_AIM)


def refine(
    models: Iterable[Direct],
    answer: Callable[[Direct], Floats],
    aim: float = 0,
    tolerance: float | None = None,
) -> Estimate:
    """The answer of the first model whose error is within its aim, or else of the last.

    A ``tolerance`` takes the place of the aim that grows with the cost. If the work runs out, the
    latest answer stands.
    """
    best = Estimate(np.array(math.nan), math.inf)
    try:
        for estimate in _estimates(models, answer, aim, tolerance):
            # Where a tolerance is out of reach, the last grids may only add rounding.
            if not (tolerance and tolerance < best.error < min(estimate.error, BEST_AIM)):
                best = estimate
    except OverspentError:
        if aim or not best.error <= LOOSEST:  # those with an aim are kept for other questions
            raise
    return best


def _estimates(
    models: Iterable[Direct],
    answer: Callable[[Direct], Floats],
    aim: float,
    tolerance: float | None,
) -> Iterator[Estimate]:
    values: list[Floats] = []
    for model in models:
        try:
            values.append(answer(model))
        except (UnresolvedError, np.linalg.LinAlgError):
            values.append(np.array(math.nan))
        unsettled = 0 if model.exact else model.discretisation
        if unsettled is None or not values[-1].ndim:
            unsettled = float(error_of(values, together=True))
        error = unsettled + model.doubt
        yield Estimate(values[-1], error, model.finest.size, model.dropped)
        hopeless = len(values) > 4 and error > 300 * max(aim, LOOSEST)
        # Finer grids do nothing for rounding, so that much doubt is not held against the aim.
        rounded = min(model.doubt, 1e-9)
        enough = max(aim, aim_at(model.cost)) + rounded
        if tolerance is not None:
            asked = aim_at(model.cost, tolerance) if tolerance > rounded else 2 * rounded
            # Two grids can agree to a few digits by chance, so only three may stop short.
            confirmed = sum(bool(np.isfinite(value).all()) for value in values[-3:]) == 3
            enough = asked if confirmed else min(asked, enough)
        if error <= enough or hopeless:
            return


def checked(
    estimate: Estimate, further_error: float = 0, tolerance: float | None = None
) -> Estimate:
    """Probabilities whose error is small enough to report, and covers any negative entry."""
    error, clipped = estimate.error + further_error, estimate.value.clip(0, 1)
    loosest = max(LOOSEST, tolerance or 0)
    if not (error <= loosest and np.abs(clipped - estimate.value).max() <= error):
        reached = f" (the finest grid that fits gives {error:.0e})" if loosest < error < 0.5 else ""
        raise UnresolvedError(f"the frequencies cannot be computed to within {loosest:g}{reached}.")
    if tolerance is not None and error > tolerance:
        raise ToleranceError(tolerance, error)
    return replace(estimate, value=clipped, error=error)


def error_of(values: Sequence[Floats], *, together: bool = False) -> Floats:
    """The error of the last of these ever finer values: of each entry, or of all ``together``.

    The change from one rung to the next measures the coarser one's error, which is some ten times
    the finer one's. Two errors can be nearly equal by chance, so the change before counts too.
    """
    changes = [change(*pair) for pair in zip(values[-3:], values[-3:][1:], strict=False)]
    if together:
        changes = [each.max() for each in changes]
    if not changes:
        return np.array(math.inf)
    last = changes[-1]
    # With no change before, only an agreement far below the aim is taken as no accident.
    alone = np.where(3 * last <= BEST_AIM, np.minimum(30 * last, BEST_AIM), 30 * last)
    if len(changes) == 1:
        return alone
    return np.where(np.isfinite(changes[0]), np.maximum(3 * last, changes[0] / 5), alone)


def change(coarse: Floats, fine: Floats) -> Floats:
    """Of each entry: 0 between equal infinities, and infinite where it is not known."""
    if coarse.shape != fine.shape:
        return np.array(math.inf)
    with np.errstate(invalid="ignore"):
        gaps = np.where(coarse == fine, 0, np.abs(fine - coarse))
    return np.where(np.isnan(gaps), math.inf, gaps)
