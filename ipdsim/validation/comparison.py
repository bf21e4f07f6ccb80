"""The test: do simulated frequencies lie where the exact moments of that same run allow?

A run of length L gives each outcome the deviation (count - mean * L) / E[L], whose expectation is
0 whether L is fixed or random. The runs' mean deviation is tested on both sides, and so is their
mean length if it is random. The level is shared equally among these tests, so it holds for the
verdict as a whole however they are correlated.

Each outcome takes the sharper of two tests: of the plain mean (``tails``), or Catoni's.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincc

from analytic.core.arrays import Floats
from ipdsim.solution import RunMoments
from ipdsim.specifications.match import Horizon
from ipdsim.validation.catoni import Catoni
from ipdsim.validation.tails import ROUNDING, Tail

# In a reversible chain the scale of a spell is the relaxation time itself. These chains are not
# reversible, so the scale is tripled, which experiments/calibration.py shows to be enough.
SPELL_SAFETY = 3


@dataclass(frozen=True)
class Comparison:
    """P-values, which allow for the number of tests, for each outcome and for the runs' length.

    ``low`` to ``high`` are the expectations that the simulated frequencies leave possible.
    """

    p_values: Floats
    length_p_value: float
    low: Floats
    high: Floats


def compare(
    counts: NDArray[np.int64], moments: RunMoments, horizon: Horizon, level: float, delay: int = 0
) -> Comparison:
    """Test ``counts[run, outcome]``. ``delay`` is the longest countdown that play can hold."""
    runs, totals, length = len(counts), counts.sum(axis=0, dtype=float), mean_length(horizon)
    frequencies, stretch = totals / totals.sum(), totals.sum() / runs / length
    tests = 2 * (len(totals) + bool(horizon.continuation))
    error, (least, most) = moments.error + ROUNDING, _possible_means(moments)

    above, below = tails_of_mean(runs, moments, horizon, delay)
    up, down = above.margin(level / tests), below.margin(level / tests)
    plain = (
        np.minimum(
            above.chance(stretch * (frequencies - most)),
            below.chance(stretch * (least - frequencies)),
        ),
        frequencies - up / stretch,
        frequencies + down / stretch,
    )
    catoni = Catoni(counts, above.variance, length, level / tests)
    robust = catoni.chance(least, most), *catoni.interval()
    # The choice does not look at the counts, so it costs none of the level.
    chance, low, high = np.where(catoni.margin < np.maximum(up, down), robust, plain)
    return Comparison(
        p_values=np.minimum(tests * chance, 1),
        length_p_value=min(tests * _length_chance(counts.sum(axis=1), horizon), 1),
        low=np.maximum(low - error, 0),
        high=np.minimum(high + error, 1),
    )


def mean_length(horizon: Horizon) -> float:
    """The expected number of counted rounds in one run."""
    return horizon.rounds or 1 / (1 - (horizon.continuation or 0))


def tails_of_mean(runs: int, moments: RunMoments, horizon: Horizon, delay: int) -> list[Tail]:
    """The upper and the lower tail of the runs' mean deviation."""
    least, most = _possible_means(moments)
    # The variance of a run that is one long spell; E[L^2] / E[L]^2 is 1 + continuation.
    widest = most * (1 - least) * (1 + (horizon.continuation or 0))
    variance = np.clip(moments.variance + moments.variance_error, 0, widest)
    # An eigenvalue does not see a spell of fixed length, such as a punishment of 100 rounds. The
    # variance does if it is common, and the delay if it is rare: bounded spells need a third.
    share = np.divide(variance, widest, out=np.zeros_like(variance), where=widest > 0)
    time = np.inf if moments.relaxation_time is None else moments.relaxation_time
    rounds = max(SPELL_SAFETY * max(time, horizon.order), delay / 3)
    spell = np.maximum(rounds / mean_length(horizon), SPELL_SAFETY * share)
    rooms = 1 - least, most
    if not horizon.continuation:
        return [Tail(runs, variance, room, np.minimum(spell, 1)) for room in rooms]
    # A geometric length removes the ceiling, and turns normal tails into exponential ones of about
    # a standard deviation. But a spell ends with the run, which limits its scale to the room;
    # twice that allows for spells that undo one another.
    spell += np.sqrt(variance)
    return [Tail(runs, variance, None, np.minimum(spell, 2 * room)) for room in rooms]


def _possible_means(moments: RunMoments) -> tuple[Floats, Floats]:
    """Each side of a test takes the end of the solver's error that is kinder to the simulation."""
    error = moments.error + ROUNDING
    return np.clip(moments.mean - error, 0, 1), np.clip(moments.mean + error, 0, 1)


def _length_chance(lengths: NDArray[np.int64], horizon: Horizon) -> float:
    """The smaller tail of the total length, whose rounds past each first are negative binomial."""
    if not horizon.continuation:
        return float((lengths == mean_length(horizon)).all())
    total, runs = lengths.sum(dtype=float), len(lengths)
    extra, ending = total - runs, 1 - horizon.continuation
    at_least = betaincc(runs, extra, ending) if extra else 1
    return float(min(betainc(runs, extra + 1, ending), at_least))
