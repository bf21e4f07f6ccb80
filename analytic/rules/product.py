"""The chain of two axes. With a function of the state as a matrix G [row's node, column's node],

K_x G = (the row's move for x) G (the column's move for x)^T.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from analytic.core.arrays import Floats
from analytic.markov.chain import Step
from analytic.rules.axes import Axis, Matrix

MOST_POLYNOMIALS = 400  # an axis with more nodes is a machine, and sparse


class Product:
    def __init__(self, row: Axis, column: Axis, rounds: float = math.inf) -> None:
        self.axes, self.rounds = (row, column), rounds  # after which the axes may not hold
        self.shape = len(row.nodes), len(column.nodes)
        self.size, self.outcomes = self.shape[0] * self.shape[1], row.table.outcomes
        self.memory = max(row.memory, column.memory)
        self.dimension = max(row.dimension, column.dimension)
        self.work = self.work_of(self.shape, self.outcomes, self.memory)
        self._moves = list(zip(row.moves, column.moves, strict=True))

    @staticmethod
    def work_of(shape: Sequence[int], outcomes: int, memory: float) -> float:
        """Products in a memory of rounds, and in fitting. A question takes about 1 ns for each."""
        dense = sum(count if count <= MOST_POLYNOMIALS else 30 for count in shape)
        fitting = sum(count**3 for count in shape if count <= MOST_POLYNOMIALS)
        return outcomes * (2 * math.prod(shape) * dense * memory + 3 * fitting)

    @property
    def misfit(self) -> float:
        return max(axis.misfit for axis in self.axes)

    @cached_property
    def chances(self) -> Floats:
        return np.array([np.outer(a.sum(axis=1), b.sum(axis=1)).ravel() for a, b in self._moves])

    @cached_property
    def log_chances(self) -> Floats:
        row, column = (axis.table.log_policies(axis.nodes).T for axis in self.axes)
        return np.asarray(row[:, None, :, None] + column[None, :, None, :]).reshape(-1, self.size)

    def at(self, row: int, column: int) -> Floats:
        """The distribution that is certain of this pair of the players' states."""
        first, second = (a.weights([n]) for a, n in zip(self.axes, (row, column), strict=True))
        return np.outer(first.sum(axis=0), second.sum(axis=0)).ravel()

    def start(self) -> Floats:
        return self._start.copy()

    def after(self, outcome: int) -> Floats:
        return self.at(*(axis.table.openings()[outcome] for axis in self.axes))

    def forward(self, distribution: Floats, weights: Floats | None = None) -> Floats:
        return self._forward(distribution, weights)

    def backward(self, values: Floats, weights: Floats | None = None) -> Floats:
        return self._backward(values, weights)

    def landing(self, stencil: int) -> Step:
        pairs = zip(*(axis.landings(stencil) for axis in self.axes), strict=True)
        moves = [_Sum([pair]) for pair in pairs]
        return lambda values: np.array([move(values) for move in moves])

    def probe(self, generator: np.random.Generator) -> Floats:
        return np.outer(*(1 + axis.probe(generator) / 2 for axis in self.axes)).ravel()

    @cached_property
    def _start(self) -> Floats:
        return self.at(0, 0)

    @cached_property
    def _forward(self) -> "_Sum":
        return _Sum([(first.T, second.T) for first, second in self._moves])

    @cached_property
    def _backward(self) -> "_Sum":
        return _Sum(self._moves)


class _Sum:
    """Takes G to the sum of weight A G B^T over the pairs (A, B)."""

    def __init__(self, pairs: list[tuple[Matrix, Matrix]]) -> None:
        self._pairs, self._shape = pairs, tuple(move.shape[0] for move in pairs[0])
        self._is_dense = all(isinstance(move, np.ndarray) for move in pairs[0])
        if self._is_dense:  # then two wide products do the work of all pairs
            self._left = np.stack([a for a, _ in pairs], axis=2).reshape(self._shape[0], -1)
            self._right = np.hstack([b.T for _, b in pairs])

    def __call__(self, vector: Floats, weights: Floats | None = None) -> Floats:
        matrix, width = vector.reshape(self._shape), self._shape[1]
        if self._is_dense:
            halfway = matrix @ self._right
            if weights is not None:
                halfway *= weights.repeat(width)
            return np.asarray(self._left @ halfway.reshape(-1, width)).ravel()
        total = np.zeros(self._shape)
        for outcome, (first, second) in enumerate(self._pairs):
            if weights is None:
                total += first @ matrix @ second.T
            elif weights[outcome]:
                total += weights[outcome] * (first @ matrix @ second.T)
        return total.ravel()
