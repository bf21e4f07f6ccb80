"""An infinite population: its rest points, and where equal shares lead."""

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
SIMULATED = (
    "Simulated payoffs that differ by no more than their intervals count as equal, and errors "
    "allow for those intervals."
)


@dataclass(frozen=True, eq=False)
class Limit:
    """``averages`` are where equal shares lead, or NaN if they never come to rest.

    ``shares[time, kind]`` is that path or, if equal shares do not move, one from unequal shares.
    """

    rest_points: tuple[RestPoint, ...]
    times: Floats
    shares: Floats
    averages: Averages


def infinite_limit(kinds: Kinds) -> Limit:
    count, sampled = len(kinds.names), kinds.sampled
    errors = kinds.errors if sampled is None else abs(sampled.interval - kinds.tables).max(axis=0)
    points = replicator.rest_points(kinds.payoffs, errors[PAYOFF].max())
    times, shares, resting = replicator.path(kinds.payoffs, np.full(count, 1 / count))
    end, error = replicator.snapped(shares[-1], points)
    meetings = np.outer(end, end) if resting else np.full((count, count), np.nan)
    low, high = kinds.possible
    reach = error * (high - low) * np.where(np.arange(len(low)) < count, 1, count)
    reach[count : count + 2] += errors.max(axis=(1, 2))[::-1]
    if balanced := bool(np.ptp(shares) < replicator.LEAST_SHARE):  # a flat path shows nothing
        uneven = np.arange(count, 0.0, -1)
        spread = np.ptp(kinds.payoffs, axis=0).max() or 1
        times, shares, _ = replicator.path(kinds.payoffs, uneven / uneven.sum(), SHOWN / spread)
    remarks = {RESTLESS: not resting, BALANCED: balanced, SIMULATED: sampled}
    notes = [note for note, holds in remarks.items() if holds]
    averages = Averages(kinds.averages(meetings), reach, notes=tuple(notes))
    return Limit(tuple(points), times, shares, averages)
