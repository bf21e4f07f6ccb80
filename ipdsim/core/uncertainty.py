"""The standard error and the 95% interval of a simulated mean.

Rounds are correlated but replicates are independent, so both come from the spread between
replicates. They describe the expected value over runs of this length, not the long run.

No sample shows what none of its runs met, so the interval is Gaffke's bound: a quantile of the mean
of the runs and one more, placed at an end of the support, under uniformly random (Dirichlet)
weights. The support is how far a run can stray. It is judged from the runs themselves and from
probes, which are extra runs that begin in extreme states and are never part of the mean.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

MIN_REPLICATES = 4  # fewer show too little of a spread
NORMAL_QUANTILE = 1.959964  # leaves 2.5% on each side
# Whatever the probes show, a run may spend this many more of its rounds at either extreme.
STRAY_ROUNDS = 3
# The farthest that n runs and their probes stray is taken to fall short by the share UNSEEN / n.
UNSEEN = 4
# A standard error is withheld if one more run could move the mean by this many of them. Being 8
# errors off then takes missing what 8 / 1.2 runs should show, a chance of 1 in 800 at most.
MAX_LEVERAGE = 1.2
# Poisson's upper bound is 3.7 for an event that was never met, and rises by at most 1.9 a meeting.
MET = 1 / 2
# Any one of a handful of runs moves their mean that much, so below this many the error is withheld
# only if a run could lie this many standard deviations away.
HANDFUL, OUTLYING = 16, 8

TOO_FEW = (
    f"No standard errors from fewer than {MIN_REPLICATES} replicates, and the intervals allow for "
    "any play: a locked-in run looks steady from within. Use more replicates."
)
TOO_RARE = (
    "A standard error is left out where play that these runs met seldom or never could outweigh "
    "it. The interval allows for such play, and more replicates narrow it."
)


@dataclass(frozen=True, eq=False)
class Sample:
    """What independent runs show of some quantities, each a mean per round.

    Samples whose runs have the same lengths can be added, scaled and indexed by quantity, as for
    a score that is a weighted sum of payoffs in several matches.

    Parameters
    ----------
    totals : array [replicate, quantity]
        Each run's sum over its rounds.
    lengths : array [replicate]
        Each run's rounds, or whatever else the sum is over, such as moves.
    possible : array [2, quantity]
        The least and greatest possible mean. They are equal if chance has no say.
    probes : array [probe, quantity]
        The means of the probes. Without probes, pass ``possible``.
    probe_length : float, optional
        The length of a probe, if it is not the mean of ``lengths``.
    """

    totals: Floats
    lengths: Floats
    possible: Floats
    probes: Floats
    probe_length: float | None = None

    def __getitem__(self, quantity: int) -> "Sample":
        totals, possible, probes = (
            table[:, [quantity]] for table in (self.totals, self.possible, self.probes)
        )
        return replace(self, totals=totals, possible=possible, probes=probes)

    def __mul__(self, factor: float) -> "Sample":
        return replace(
            self,
            totals=factor * self.totals,
            possible=_ends(factor * self.possible),
            probes=factor * self.probes,
        )

    __rmul__ = __mul__

    def __add__(self, other: "Sample") -> "Sample":
        """The sum, run by run. The two may share random numbers, so their extremes add up."""
        if not np.array_equal(self.lengths, other.lengths):
            raise ValueError("only samples whose runs have the same lengths can be added.")
        return replace(
            self,
            totals=self.totals + other.totals,
            possible=self.possible + other.possible,
            probes=_ends(self.probes) + _ends(other.probes),
        )

    def scouted(self, scouts: Floats) -> "Sample":
        """With its probes drawn in, given the means ``scouts[run, quantity]`` of further runs.

        What counts of play beyond the replicates' range is its chance times its distance. A probe
        stands for one such run among the replicates. With scouts, it stands for one among all the
        runs, beside those that the scouts met. All runs must have the same length.
        """
        signs = np.array([[-1], [1]])
        seen = _ends(self.totals / self.lengths[:, None])
        met = np.maximum(signs * (scouts[:, None] - seen), 0)
        farthest = np.maximum(signs * (_ends(self.probes) - seen), met.max(axis=0))
        share = len(self.lengths) / (len(self.lengths) + len(scouts))
        beyond = np.minimum(share * (farthest + MET * met.sum(axis=0)), farthest)
        return replace(self, probes=seen + signs * beyond)


@dataclass(frozen=True)
class Estimates:
    """A value for each quantity. ``notes`` says why a standard error is None."""

    mean: tuple[float, ...]
    stderr: tuple[float | None, ...]
    interval: tuple[tuple[float, float], ...]
    notes: tuple[str, ...]


def estimate(sample: Sample) -> Estimates:
    """Total over total for each quantity, with its standard error and its 95% interval.

    Parameters
    ----------
    sample : Sample
        The runs, the possible range and the probes.

    Examples
    --------
    Sixteen runs of 100 rounds never cooperate, but a probe always does.

    >>> runs = np.zeros((16, 1)), np.full(16, 100.0)
    >>> found = estimate(Sample(*runs, np.array([[0.0], [1.0]]), probes=np.ones((1, 1))))
    >>> found.stderr, round(found.interval[0][1], 1)
    ((None,), 0.2)
    """
    mean, errors, low, high = estimate_table(sample).tolist()
    stderr = tuple(None if math.isnan(error) else error for error in errors)
    notes = (why_withheld(len(sample.lengths)),) if None in stderr else ()
    return Estimates(tuple(mean), stderr, tuple(zip(low, high, strict=True)), notes)


def why_withheld(runs: int) -> str:
    """The note for a missing standard error."""
    return TOO_RARE if runs >= MIN_REPLICATES else TOO_FEW


def estimate_table(sample: Sample) -> Floats:
    """[mean, standard error, low or high; quantity]. An error that is withheld is NaN."""
    lengths, runs = np.asarray(sample.lengths, float), len(sample.lengths)
    least, most = sample.possible
    mean = np.clip(sample.totals.sum(axis=0, dtype=float) / lengths.sum(), least, most)
    certain, usual = least == most, lengths.sum() / runs
    # From here on, values are distances from the mean in units of the possible range.
    unit = np.where(certain, 1.0, most - least)
    room = (sample.possible - mean) / unit
    residuals = (sample.totals - lengths[:, None] * mean) / (usual * unit)
    powers = residuals * residuals
    squares, cubes = powers.sum(axis=0), (powers * residuals).sum(axis=0)
    deviation = np.sqrt(squares / max(runs - 1, 1))

    enough = runs >= MIN_REPLICATES
    probed = np.clip(_ends((sample.probes - mean) / unit), *room) if enough else room
    weight = (sample.probe_length or usual) / usual
    seen = _ends(np.vstack([residuals, min(STRAY_ROUNDS / usual, 1) * room]))
    reach = _ends(np.vstack([seen, weight * probed]))
    spread = np.clip(_prediction_factor(runs) * deviation * [[-1], [1]], *(weight * room))
    beyond = np.clip((1 + UNSEEN / runs) * reach, *(weight * room))
    shifts = _gaffke(runs, squares, cubes, _ends(np.vstack([reach, beyond, spread])))
    low = np.minimum(np.maximum(mean + unit * shifts[0], least), mean)
    high = np.maximum(np.minimum(mean + unit * shifts[1], most), mean)

    allowed = deviation * (OUTLYING if runs < HANDFUL else MAX_LEVERAGE * np.sqrt(runs))
    # By chance alone, the total of a longer probe strays by the root of its weight.
    farthest = abs(np.vstack([seen, np.sqrt(weight) * probed])).max(axis=0)
    given = certain | (enough & (farthest <= allowed))
    errors = np.where(certain, 0.0, unit * deviation / np.sqrt(runs))
    low, high = np.where(certain, mean, [low, high])
    return np.array([mean, np.where(given, errors, np.nan), low, high])


def _ends(values: Floats) -> Floats:
    """[2, quantity]: the least and the greatest of each column."""
    return np.array([values.min(axis=0), values.max(axis=0)])


def _prediction_factor(runs: int) -> float:
    """Standard deviations from the mean at which a further run should cause no surprise.

    The first two terms follow Student's quantile for 99%. The last allows for a long tail on one
    side, as when play waits for one rare event, which a handful of runs tend to understate.
    """
    freedom = max(runs - 1, 1)
    return 2.5 + 10 / freedom + 20 / freedom**2


def _gaffke(runs: int, squares: Floats, cubes: Floats, support: Floats) -> Floats:
    """[2, quantity]: Gaffke's bounds for runs with mean 0 and these sums of powers.

    The weighted mean's first three moments are exact. Its quantile is that of the gamma
    distribution with those moments, by Wilson and Hilferty's cube.
    """
    points = runs + 1
    centre = support / points
    second = (squares + support**2) / points - centre**2
    third = (cubes + support**3) / points - 3 * centre * second - centre**3
    deviation = np.sqrt(second / (points + 1))
    cubed = (points + 1) * (points + 2) * deviation**3
    sixth = np.divide(third, 3 * cubed, out=np.zeros_like(third), where=cubed > 0)  # of the skew
    normal = NORMAL_QUANTILE * np.array([[-1], [1]]) - sixth
    step = sixth * normal
    return np.asarray(centre + deviation * normal * (1 + step + step**2 / 3))
