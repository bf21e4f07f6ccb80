"""Nodes on the interval of one lead, and interpolation between them.

A lead d is written d = c sinh(t / c), t = middle - half cos(theta), and the nodes are evenly spaced
in theta from 0 to pi. The sinh thins them far from 0, where the choice hardly changes. The cosine
makes a smooth function of d an even, periodic function of theta, so that a centred stencil fits
everywhere, by reflection at the ends. A stencil over all nodes is Chebyshev interpolation.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analytic.core.arrays import Floats

GRADING = 8.0  # c: beyond this lead the rarer action has a chance under 1 in 3,000
STENCIL = 14
# On a longer interval (in t) the tails of global interpolation would swamp rare transitions.
LONGEST_GLOBAL = 14.0


def graded(lead: Floats | float) -> Floats:
    return np.asarray(GRADING * np.arcsinh(lead / GRADING))


@dataclass(frozen=True)
class Grid:
    low: float
    high: float
    count: int
    stencil: int | None = None  # an even number of nodes, or None for all

    @classmethod
    def covering(cls, low: float, high: float, density: float, *, local: bool = False) -> "Grid":
        """A grid on which Chebyshev interpolation of the softmax errs by about e^-density."""
        length = GRADING * (math.asinh(high / GRADING) - math.asinh(low / GRADING))
        if length < 1e-14:
            return cls(low, low, 1)
        # The softmax has poles at d = +-i pi, and Bernstein's ellipse passes through them.
        count = 2 + math.ceil(density / math.asinh(2 * math.pi / length))
        if count > 32:
            count += -count % 4  # BLAS works on whole vectors of numbers, so these come free
        return cls(low, high, count, STENCIL if local or length > LONGEST_GLOBAL else None)

    @cached_property
    def cosines(self) -> Floats:
        return np.cos(np.linspace(0, np.pi, self.count))

    @cached_property
    def nodes(self) -> Floats:
        low, high = graded(self.low), graded(self.high)
        return GRADING * np.sinh((low + (high - low) * (1 - self.cosines) / 2) / GRADING)

    def weights(self, leads: Floats) -> Floats:
        """[..., node]: the weights that interpolate at each lead. Outside, the nearer end does."""
        if self.count == 1:
            return np.ones((*leads.shape, 1))
        if self.stencil == 2:
            # Linear in the lead itself, or the mean of a step would be biased where nodes thin out.
            places = np.interp(leads, self.nodes, np.arange(self.count))
            return np.asarray(np.maximum(1 - np.abs(places[..., None] - np.arange(self.count)), 0))
        low, high = graded(self.low), graded(self.high)
        cosines = np.clip(1 - 2 * (graded(leads.ravel()) - low) / (high - low), -1, 1)
        if self.stencil is None:
            signs = np.ones(self.count)
            signs[1::2] = -1
            signs[[0, -1]] /= 2
            matrix = _barycentric(cosines[:, None] - self.cosines, signs)
        else:
            matrix = self._local(np.arccos(cosines) / np.pi * (self.count - 1), self.stencil)
        return matrix.reshape(*leads.shape, self.count)

    def _local(self, positions: Floats, width: int) -> Floats:
        nodes = positions.astype(int)[:, None] + np.arange(1 - width // 2, 1 + width // 2)
        signs = np.array([(-1.0) ** i * math.comb(width - 1, i) for i in range(width)])
        weights = _barycentric(positions[:, None] - nodes, signs)
        period = 2 * (self.count - 1)
        reflected = np.minimum(nodes % period, -nodes % period)
        matrix = np.zeros((len(positions), self.count))
        np.add.at(matrix, (np.arange(len(positions))[:, None], reflected), weights)
        return matrix


def _barycentric(offsets: Floats, signs: Floats) -> Floats:
    """Lagrange weights by the barycentric formula. A point on a node gives it all the weight."""
    terms = signs / np.where(offsets == 0, 1e-200, offsets)
    return np.asarray(terms / terms.sum(axis=1, keepdims=True))
