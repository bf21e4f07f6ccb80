"""An infinite population: its rest points, and where equal shares lead."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from analytic.core.arrays import Floats
from analytic.evolution import replicator
from analytic.evolution.replicator import RestPoint
from ipdsim.evolution.averages import Averages
from ipdsim.evolution.kinds import PAYOFF, Kinds

SHOWN = 100  # time, in units of the payoffs' spread: a few cycles

RESTLESS = (
    "From equal shares the population does not come to rest within the time followed, so no "
    "abundance is given. It may cycle: see the picture."
)
BALANCED = (
    "Equal shares are themselves a rest point. Its stability tells whether others lead to it."
)
UNSTABLE = (
    "Equal shares lead to an unstable rest point, as they lie just on the way to it. Nearly equal "
    "shares end elsewhere."
)
OPEN = "Where equal shares lead turns on less than the payoffs' errors, so no abundance is given."
SIMULATED = (
    "Simulated payoffs that differ by no more than their intervals count as equal at the rest "
    "points, and errors allow for those intervals. More match_replicates would narrow them."
)
ELSEWHERE = 0.01  # of a share: an end with other kinds, and this far off, is another end


@dataclass(frozen=True, eq=False)
class Limit:
    """``averages`` are where equal shares lead, or NaN if they do not rest or that is unclear.

    ``shares[time, kind]`` is that path or, if equal shares do not move, one from unequal shares.
    """

    rest_points: tuple[RestPoint, ...]
    times: Floats
    shares: Floats
    averages: Averages


def infinite_limit(kinds: Kinds) -> Limit:
    count, sampled = len(kinds.names), kinds.sampled
    errors = kinds.errors if sampled is None else abs(sampled.interval - kinds.tables).max(axis=0)
    points = _rest_points(kinds, errors[PAYOFF])
    # The errors of simulated payoffs are too wide to take a tie within them for a true one.
    ties = replicator.ties(kinds.payoffs, kinds.errors[PAYOFF])
    payoffs, start = replicator.levelled(kinds.payoffs, ties), np.full(count, 1 / count)
    times, shares, resting = replicator.path(payoffs, start)
    end, error, point = replicator.snapped(shares[-1], points)
    unstable = resting and not sampled and point is not None and point.stability == "unstable"
    if resting and not unstable:
        leanings = replicator.leanings(payoffs, errors[PAYOFF])
        tables = (one if sampled else replicator.levelled(one, ties) for one in leanings)
        error = max(error, _spread(end, tables, points))
    known = resting and error < np.inf
    meetings = np.outer(end, end) if known else np.full((count, count), np.nan)
    error = error if known else np.nan
    low, high = kinds.possible
    reach = error * (high - low) * np.where(np.arange(len(low)) < count, 1, count)
    reach[count : count + 2] += errors.max(axis=(1, 2))[::-1]
    if balanced := bool(np.ptp(shares) < replicator.LEAST_SHARE):  # a flat path shows nothing
        uneven = np.arange(count, 0.0, -1)
        spread = np.ptp(payoffs, axis=0).max() or 1
        times, shares, _ = replicator.path(payoffs, uneven / uneven.sum(), SHOWN / spread)
    remarks = {
        RESTLESS: not resting,
        OPEN: resting and not known,
        BALANCED: known and balanced,
        UNSTABLE: unstable and not balanced,
        SIMULATED: sampled,
    }
    notes = [note for note, holds in remarks.items() if holds]
    averages = Averages(kinds.averages(meetings), reach, notes=tuple(notes))
    return Limit(tuple(points), times, shares, averages)


def _rest_points(kinds: Kinds, errors: Floats) -> list[RestPoint]:
    if kinds.sampled is None:
        return replicator.rest_points(kinds.payoffs, errors.max())
    payoffs = replicator.levelled(kinds.payoffs, replicator.ties(kinds.payoffs, errors))
    return replicator.rest_points(payoffs, sampling_error=errors.max())


def _spread(end: Floats, tables: Iterable[Floats], points: list[RestPoint]) -> float:
    """How far from ``end`` these other payoffs lead equal shares: inf if to another end."""
    furthest = 0.0
    for payoffs in tables:
        _, shares, resting = replicator.path(payoffs, np.full(len(end), 1 / len(end)))
        other = replicator.snapped(shares[-1], points)[0]
        gap = float(abs(other - end).max())
        alike = ((other > replicator.NEAR) == (end > replicator.NEAR)).all()
        if gap > ELSEWHERE and not (resting and alike):
            return np.inf
        furthest = max(furthest, gap)
    return furthest
