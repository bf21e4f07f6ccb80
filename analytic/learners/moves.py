"""How each outcome moves one axis of a tensor of states.

A move is one matrix for each outcome. It acts on the leading axis of a stack [outcome, axis, rest]
and returns [outcome, rest, axis]. After every axis has had its turn they are back in order, and
nothing has been copied to transpose it.
"""

from typing import Protocol

import numpy as np

from analytic.core.arrays import Floats, Indices

BLOCK = 24  # rows in one product: enough to keep BLAS busy, few enough to stay near the band
WIDEST_WHOLE = 60  # up to here one product with the whole matrix beats several with its blocks


class Move(Protocol):
    def __call__(self, stack: Floats) -> Floats:
        """The stack may hold one layer for all outcomes."""


class Banded:
    """Matrices [outcome, to, from], as dense blocks that cover their bands."""

    def __init__(self, matrices: Floats) -> None:
        self.outcomes, self.count, _ = matrices.shape
        self.blocks: list[tuple[int, slice, slice, Floats]] = []
        if self.count <= WIDEST_WHOLE or matrices.all():
            self.whole: Floats = matrices.transpose(0, 2, 1).copy()
            return
        for outcome, matrix in enumerate(matrices):
            for first in range(0, self.count, BLOCK):
                rows = slice(first, first + BLOCK)
                used = np.flatnonzero(matrix[rows].any(axis=0))
                band = slice(used[0], used[-1] + 1) if len(used) else slice(0, 1)
                self.blocks.append((outcome, rows, band, matrix[rows, band].T.copy()))

    def __call__(self, stack: Floats) -> Floats:
        layers = stack.transpose(0, 2, 1)
        if not self.blocks:
            return layers @ self.whole
        moved = np.empty((self.outcomes, layers.shape[1], self.count))
        for outcome, rows, band, block in self.blocks:
            layer = layers[outcome % len(layers)]
            np.matmul(layer[:, band], block, out=moved[outcome, :, rows])
        return moved


class Gather:
    """A machine's move on functions: each state takes the value of its successor."""

    def __init__(self, successors: Indices) -> None:
        self.successors = successors.T.copy()

    def __call__(self, stack: Floats) -> Floats:
        layers = np.arange(len(stack))[:, None]
        return np.ascontiguousarray(stack[layers, self.successors].transpose(0, 2, 1))


class Scatter:
    """A machine's move on distributions: each state hands its mass to its successor."""

    def __init__(self, successors: Indices) -> None:
        from scipy.sparse import csr_array  # a fifth of a second, which two learners do not pay

        states = len(successors)
        self.matrices = [
            csr_array((np.ones(states), (column, np.arange(states))), shape=(states, states))
            for column in successors.T
        ]

    def __call__(self, stack: Floats) -> Floats:
        pairs = zip(self.matrices, stack, strict=True)
        return np.stack([(matrix @ layer).T for matrix, layer in pairs])
