"""Subjects who differ but do not learn: each is a coin, drawn once from a Dirichlet distribution.

With means m and a ``spread`` r, the distribution's parameters are m (1 - r) / r. So r is the
correlation of two choices by one subject: 0 if all subjects are alike, and 1 if none ever changes.
"""

import math

import numpy as np
from scipy.special import betaln, gammaln

from analytic.core.arrays import Floats
from ipdsim.fitting.likelihood import Likelihood
from ipdsim.fitting.ranges import Range
from ipdsim.fitting.sample import Sample
from ipdsim.games.game import SEATS
from ipdsim.specifications.play.play import Codes

EDGE = 1e-12  # keeps the distribution's parameters finite and above 0
SUMMED = 1000  # choices of a subject, up to which a product is multiplied out


class Baseline(Likelihood):
    """The parameters are each side's means, and then the spread."""

    def __init__(self, sample: Sample) -> None:
        self.sample, self.ranges, self.simplexes = sample, [], []
        self.parts, self.counts = list[slice](), []
        game = sample.play.game
        for side in sample.sides:
            names, first = game.actions[side.seat], len(self.ranges)
            prefix = f"{SEATS[side.seat]}_" if len(sample.sides) > 1 else ""
            labels = ["cooperation"] if len(names) == 2 else [f"chance_{name}" for name in names]
            self.ranges += [Range(prefix + label) for label in labels]
            self.parts.append(slice(first, len(self.ranges)))
            self.simplexes += self.parts[-1:] * (len(names) > 2)
            counts = np.zeros((len(names), sample.subjects), np.intp)
            np.add.at(counts, (side.play.action, side.subject), 1)
            self.counts.append(counts)
        self.ranges.append(Range("spread"))

    def means(self, values: Floats) -> dict[int, Floats]:
        """[lane, action] for each seat."""
        means = {}
        for side, part in zip(self.sample.sides, self.parts, strict=True):
            own = values[:, part]
            if own.shape[1] == 1:
                own = np.hstack([own, 1 - own])
                own = own[:, ::-1] if self.sample.play.game.cooperative[side.seat] else own
            means[side.seat] = own
        return means

    def logs(self, values: Floats, floor: float) -> Floats:
        spread = values[:, -1:].clip(EDGE, 1 - EDGE)
        total = (1 - spread) / spread
        logs = np.zeros((len(values), self.sample.subjects))
        for means, counts in zip(self.means(values).values(), self.counts, strict=True):
            logs -= _log_rising(total, counts.sum(axis=0))
            for mean, count in zip(means.T, counts, strict=True):
                logs += _log_rising(total * np.maximum(mean[:, None], max(floor, EDGE**2)), count)
        return logs.clip(math.log(floor) * self.sample.choices)


def _log_rising(start: Floats, counts: Codes) -> Floats:
    """log(start (start + 1) ... (start + count - 1)), for start[lane, 1] and count[subject]."""
    if counts.max() <= SUMMED:
        terms = np.log(start + np.arange(counts.max()))
        return np.hstack([np.zeros_like(start), terms.cumsum(axis=1)])[:, counts]
    some = np.maximum(counts, 1)
    return np.where(counts > 0, gammaln(some) - betaln(start, some), 0.0)
