"""Weights on scattered anchors, by which their values are interpolated at any other point.

The spline is a linear function plus a multiple of the cubed distance to each anchor. It has no
length of its own, so anchors may crowd where detail counts. A table [own anchor, other's] is
interpolated in both players at once, as w(x) @ table @ w(y).

Where the values jump, the axis is cut and its pieces are moved a whole range apart. No point lies
in the gap, so each piece hardly feels the other.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from analytic.core.arrays import Floats

LEAST_SMOOTHING = 1e-11  # keeps the system regular, whatever the anchors
LEADING = 6  # singular vectors of a table, which hold most of its signal and little of its noise
STRETCH = 1.5  # the log of the most by which an axis is stretched or shrunk
LOG_SMOOTHINGS = -20.0, 0.0
TRIALS = 80  # of scales and smoothing, which need only be roughly right


@dataclass(frozen=True, eq=False)
class Spline:
    """``anchors`` is [anchor, parameter], ``ends`` [end, parameter] and ``cuts`` [cut, parameter].

    A cut at the upper end stands for none.
    """

    anchors: Floats
    ends: Floats
    cuts: Floats
    scales: Floats
    smoothing: float = LEAST_SMOOTHING

    @classmethod
    def fitted(
        cls, anchors: Floats, ends: Floats, cuts: Floats, table: Floats, *, noisy: bool
    ) -> "Spline":
        """With the scales, and any smoothing, that best predict each anchor from the others."""
        centred, spans = table - table.mean(), ends[1] - ends[0]
        left, sizes, right = np.linalg.svd(centred)
        values = np.hstack([(vectors * sizes)[:, :LEADING] for vectors in (left, right.T)])
        varying = spans > 0

        def spline(logs: Floats) -> Spline:
            scales = np.zeros(len(spans))
            scales[varying] = np.exp(logs[1:] - logs[1:].mean()) / spans[varying]
            return cls(anchors, ends, cuts, scales, LEAST_SMOOTHING + noisy * np.exp(logs[0]))

        def missed(logs: Floats) -> float:  # Rippa's formula for the errors of leaving one out
            inverse = spline(logs).weights[: len(anchors)]
            misses = np.linalg.norm(inverse @ values / np.diag(inverse)[:, None], axis=1)
            return float(misses.sum())  # squares would let the corners decide

        first = np.append(np.mean(LOG_SMOOTHINGS), np.zeros(varying.sum()))
        simplex = np.vstack([first, first + np.diag(np.where(first, 3, 0.7))])
        bounds = [LOG_SMOOTHINGS, *[(-STRETCH, STRETCH)] * varying.sum()]
        search = {"initial_simplex": simplex, "maxfev": TRIALS, "xatol": 0.1, "fatol": np.inf}
        return spline(
            minimize(missed, first, method="Nelder-Mead", bounds=bounds, options=search).x
        )

    def placed(self, points: Floats) -> Floats:
        (low, high), passed = self.ends, (points[:, None] > self.cuts).sum(axis=1)
        return np.asarray((points - low + passed * (high - low)) * self.scales)

    def distances(self, points: Floats, others: Floats) -> Floats:
        return np.asarray(cdist(self.placed(points), self.placed(others)))

    def features(self, points: Floats) -> Floats:
        """[point, feature]: the cubed distances, 1, and the point's own place."""
        cubes = self.distances(points, self.anchors) ** 3
        return np.column_stack([cubes, np.ones(len(points)), self.placed(points)])

    @cached_property
    def weights(self) -> Floats:
        """[feature, anchor]."""
        rows, count = self.features(self.anchors), len(self.anchors)
        system = np.zeros((rows.shape[1],) * 2)
        system[:count], system[:, :count] = rows, rows.T
        ridge = np.where(np.arange(len(system)) < count, self.smoothing, -LEAST_SMOOTHING)
        return np.linalg.solve(system + np.diag(ridge), np.eye(len(system), count))

    def at(self, points: Floats) -> Floats:
        """[point, anchor]."""
        return self.features(points) @ self.weights
