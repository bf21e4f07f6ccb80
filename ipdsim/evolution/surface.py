"""The payoffs and cooperation between any two mutants, from the matches among the anchors."""

from dataclasses import dataclass, replace

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.evolution.chains import RERUNS
from ipdsim.evolution.open_ended import Payoffs
from ipdsim.evolution.spline import Spline
from ipdsim.kernels import interpolated as compiled

KEPT = 0.75  # of the other anchors than the corners, by a rival


@dataclass(frozen=True, eq=False)
class Surface:
    """``found`` is [value or its error, payoff or cooperation, own anchor, other's]."""

    spline: Spline
    found: Floats
    limits: tuple[float, float]  # of the game's payoffs

    def payoffs(self, tables: Floats) -> Payoffs:
        spline = self.spline
        placed = spline.placed(spline.anchors).T
        arrays = spline.ends, spline.cuts, spline.scales, placed, spline.weights
        shared = [np.ascontiguousarray(one) for one in (*arrays, *tables)]
        shape = compiled.ROWS, len(spline.weights)
        return Payoffs(
            compiled.mutate,
            lambda: compiled.Matches._make((*shared, *self.limits, np.zeros(shape))),
        )

    def between(self, points: Floats, tables: Floats) -> Floats:
        """[..., payoff or cooperation, own point, other's]."""
        weights = self.spline.at(points)
        least, most = np.transpose([self.limits, (0, 1)])[..., None, None]
        return np.asarray((weights @ tables @ weights.T).clip(least, most))

    def rivals(self, rng: np.random.Generator, corners: int, *, solved: bool) -> Floats:
        """[rival, table, own, other]: how their values at the anchors differ from the matches'.

        All keep the ``corners``, which come first, as the spline never has to reach beyond those.
        The matches are moved by their errors too: simulated ones each alone, and solved ones an
        anchor at a time.
        """
        anchors, (tables, errors) = self.spline.anchors, self.found
        changes = []
        for _ in range(RERUNS):
            inside = rng.permutation(np.arange(corners, len(anchors)))
            kept = np.append(np.arange(corners), inside[: int(KEPT * len(inside))])
            weights = replace(self.spline, anchors=anchors[kept]).at(anchors)
            change = weights @ tables[:, kept][:, :, kept] @ weights.T - tables
            signs = rng.choice([-1, 1], (len(anchors), 1 if solved else len(anchors)))
            changes.append(change + errors * signs)
        return np.array(changes)
