"""Time averages, with a numerical error or with the uncertainty of a simulation."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import fdtrc

from analytic.core.arrays import Floats, Indices
from ipdsim.core.uncertainty import Sample, estimate

# Chains remember their starts if chance would part their groups so far less often than this.
REMEMBERING_LEVEL = 0.01

UNSETTLED = (
    "The chains still show where they began, so their averages are not yet the long run. The "
    "intervals span the chains of every start, and standard errors are left out. Give more steps."
)
TOO_FEW_CHAINS = (
    "The intervals allow for any average, as it takes two chains from each of the {} starts to "
    "tell whether they have settled. Use at least {} replicates."
)


@dataclass(frozen=True, eq=False)
class Averages:
    """The quantities are each kind's abundance, then cooperation, payoff, and any traits.

    Exact ones have ``errors``. Others have an ``interval[end, quantity]`` and a ``stderr``, which
    is NaN where the runs cannot support one.
    """

    values: Floats
    errors: Floats | None = None
    stderr: Floats | None = None
    interval: Floats | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, sample: Sample) -> "Averages":
        found = estimate(sample)
        stderr, interval = np.array(found.stderr, float), np.transpose(found.interval)
        return cls(np.array(found.mean), None, stderr, interval, found.notes)

    @property
    def ends(self) -> Floats:
        """[end, quantity]: the interval, or the reach of the error."""
        if self.interval is not None:
            return self.interval
        return np.asarray(
            self.values + np.outer([-1, 1], 0 if self.errors is None else self.errors)
        )

    def widened(self, reach: Floats) -> Floats:
        """[end, quantity]: the interval, with an independent error that reaches this far."""
        return np.asarray(self.values + np.hypot(self.ends - self.values, reach) * np.c_[[-1, 1]])

    def uncertainty(self, part: int | slice, prefix: str = "") -> dict[str, Any]:
        """The keys that say how well these quantities are known."""
        if self.stderr is None or self.interval is None:
            return {} if self.errors is None else {f"{prefix}error": self.errors[part]}
        return {f"{prefix}stderr": self.stderr[part], f"{prefix}interval": self.interval.T[part]}


@dataclass(frozen=True, eq=False)
class Sums:
    """``totals[chain, point, quantity]`` are summed over the first ``marks[point]`` steps.

    The marks are a point early in the warm-up, its end, and the end of the counted steps.
    """

    marks: tuple[int, int, int]
    totals: Floats

    def means(self, point: int) -> Floats:
        """[chain, quantity] between this mark and the one before."""
        steps = self.marks[point] - self.marks[point - 1]
        return np.asarray(self.totals[:, point] - self.totals[:, point - 1]) / steps

    def sample(self, possible: Floats, chains: Any = slice(None)) -> Sample:
        """Of these chains. Each chain's whole run, from its extreme start, serves as a probe."""
        counted = (self.totals[:, 2] - self.totals[:, 1])[chains]
        lengths = np.full(len(counted), float(self.marks[2] - self.marks[1]))
        return Sample(counted, lengths, possible, self.totals[:, 2] / self.marks[2], self.marks[2])


def long_run_averages(sums: Sums, starts: int, possible: Floats) -> Averages:
    """From chains that begin at each of ``starts`` extreme states in turn.

    The long run is a mixture of what to expect from every start. So while the start still shows,
    the interval must span what the chains of each start allow.
    """
    found, groups = Averages.of(sums.sample(possible)), np.arange(len(sums.totals)) % starts
    missing = np.where(possible[0] == possible[1], 0.0, np.nan)
    if len(groups) < max(2 * starts, 4):
        note = TOO_FEW_CHAINS.format(starts, max(2 * starts, 4))
        return replace(found, stderr=missing, interval=possible, notes=(note,))
    spans = possible[1] - possible[0]
    if not any(_differ(sums.means(point), groups, spans) for point in (1, 2)):
        return found
    ends = np.array(
        [Averages.of(_alone(sums, possible, groups == one)).ends for one in range(starts)]
    )
    ends = np.concatenate([*ends, found.ends])
    interval = np.array([ends.min(axis=0), ends.max(axis=0)])
    return replace(found, stderr=missing, interval=interval, notes=(UNSETTLED,))


def _alone(sums: Sums, possible: Floats, chains: Any) -> Sample:
    return replace(sums, totals=sums.totals[chains]).sample(possible)


def _differ(means: Floats, groups: Indices, spans: Floats) -> bool:
    """Whether an analysis of variance tells the groups apart, in any quantity."""
    count = int(groups.max()) + 1
    centres = np.array([means[groups == group].mean(axis=0) for group in range(count)])[groups]
    freedom = count - 1, len(groups) - count
    between = ((centres - means.mean(axis=0)) ** 2).sum(axis=0) / freedom[0]
    within = ((means - centres) ** 2).sum(axis=0) / freedom[1]
    rounding = (1e-9 * (spans + abs(means).max(axis=0))) ** 2 + np.finfo(float).tiny
    chances = fdtrc(*freedom, between / (within + rounding))
    return bool(chances.min() < REMEMBERING_LEVEL / len(chances))
