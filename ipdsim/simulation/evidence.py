"""From the counts and probes of some matches to means, and to the sample that is estimated."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.uncertainty import Floats, Sample
from ipdsim.simulation.probes import Probes
from ipdsim.simulation.support import Support

UNIT = np.array([[0.0], [1.0]])  # the range of a frequency


class Evidence(NamedTuple):
    """``counts[match, replicate, sequence]`` of matches whose replicates have the same lengths.

    ``weights[match, outcome or sequence, quantity]`` say what a round adds to each quantity.
    """

    counts: NDArray[np.int64]
    support: Support
    probes: Probes | None

    @property
    def frequencies(self) -> Floats:
        """[match, sequence]"""
        totals = self.counts.sum(axis=1, dtype=float)
        return np.asarray(totals / totals[0].sum())

    def means(self, weights: Floats) -> Floats:
        """[match, quantity]"""
        table, possible = self._table(weights)
        counts = self.counts.astype(float, order="C")
        return np.asarray(((counts @ table).sum(axis=1) / counts[0].sum()).clip(*possible))

    def sample(self, weights: Floats | None, *, frequencies: bool = False) -> Sample:
        """The quantities of one match after another. ``frequencies`` follow as further ones."""
        counts, probes = self.counts.astype(float, order="C"), self.probes
        tables, parts, ranges = None, [], []
        if weights is not None:
            table, possible = self._table(weights)
            tables, parts, ranges = table.swapaxes(1, 2).copy(), [counts @ table], [possible]
        if frequencies:
            parts.append(counts)
            ranges.append((UNIT * self.support.sequences)[:, None].repeat(len(counts), axis=1))
        lengths, possible = counts[0].sum(axis=1), np.concatenate(ranges, axis=2)
        totals = np.concatenate(parts, axis=2).swapaxes(0, 1).reshape(len(lengths), -1)
        mean = (totals.sum(axis=0) / lengths.sum()).reshape(len(counts), -1).clip(*possible)
        if self.support.fixed:
            possible = np.array([mean, mean])
        if probes is None:
            return Sample(totals, lengths, possible.reshape(2, -1), possible.reshape(2, -1))
        reached = mean + probes.untried[:, None] * (possible - mean)
        for found, origin in ((probes.runs, 0 * mean), (probes.effects, mean)):
            for members, values in found:
                measured = [] if tables is None else [tables[members] @ values]
                if frequencies:
                    measured.append(values)
                for side, extreme in enumerate((np.fmin, np.fmax)):  # which pass over NaN
                    ends = np.concatenate([extreme.reduce(one, axis=2) for one in measured], axis=1)
                    reached[side, members] = extreme(reached[side, members], origin[members] + ends)
        possible, reached = possible.reshape(2, -1), reached.reshape(2, -1)
        return Sample(totals, lengths, possible, reached, probes.rounds)

    def _table(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weights of each sequence, and [2, match, quantity]: the range that can occur."""
        table = weights.repeat(self.counts.shape[2] // weights.shape[1], axis=1)
        reachable = table.swapaxes(0, 1)[self.support.sequences]
        return table, np.array([reachable.min(axis=0), reachable.max(axis=0)])
