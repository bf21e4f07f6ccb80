"""The whole future of one vector, as a small matrix.

Under a step S (a few rounds of a chain, forward or backward), the vectors v, Sv, SSv, ... stay in
a space of few dimensions, which Arnoldi's method finds. With the rows of ``basis`` spanning it,

    S^a v = coordinates @ matrix^a @ basis,

so any number of rounds costs the same. The ``stride`` is the number of rounds in one step: a longer
one lets more modes die, and needs fewer vectors.

A round conserves mass, or constants. That eigenvalue 1 is built into the first basis vector and
restored at every squaring, since 1e-16 of drift a round would be 1e-4 over 1e12 rounds.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats, unit
from analytic.core.errors import UnresolvedError
from analytic.markov.chain import Leap, Walk
from analytic.markov.finite import FiniteChain
from analytic.markov.leaps import leap, plane_of

T = TypeVar("T")

DENSE_STATES = 128  # up to here a finite chain's own matrix is the small matrix
LONGEST_CYCLE = 1200
MAX_VECTORS = 130
BASIS_BYTES = 850e6
RESIDUAL = 1e-14  # of a step: the size of its own rounding errors
MAX_WORK = 4e9  # transitions followed in one orbit, some ten seconds, past which none is retried


class _TooManyVectors(Exception):
    """The basis filled up before the orbit was captured."""


@dataclass(frozen=True, eq=False)
class Orbit:
    coordinates: Floats
    matrix: Floats
    basis: Floats
    conserved: NDArray[np.bool_]  # the entries of ``matrix`` that sum to 1 in their row

    @classmethod
    def whole(cls, matrix: Floats, vector: Floats) -> "Orbit":
        """Under a stochastic matrix that is small already."""
        return cls(vector, matrix, np.eye(len(matrix)), np.ones(matrix.shape, bool))

    def at(self, steps: int) -> Floats:
        """The coordinates after this many steps."""
        return propagate(self.coordinates, self.matrix, steps, self.conserved)

    def total(self, steps: int, discount: float = 1) -> Floats:
        """The sum of discount^a times the coordinates, over steps a = 0, 1, ..., steps - 1."""
        size = len(self.matrix)
        matrix = np.eye(2 * size) + np.eye(2 * size, k=size)
        matrix[:size, :size] = discount * self.matrix
        conserved = np.zeros(matrix.shape, bool)
        conserved[:size, :size] = self.conserved
        start = np.concatenate([self.coordinates, np.zeros(size)])
        return propagate(start, matrix, steps, conserved, discount)[size:]

    def decay_rates(self, stride: int) -> NDArray[np.complex128]:
        """A round's rates of the modes in an Arnoldi orbit, apart from the conserved one."""
        return rates_of(np.linalg.eigvals(self.matrix[1:, 1:])) / stride

    def limit(self) -> Floats:
        """The coordinates of the fixed point of an Arnoldi orbit of a distribution."""
        decaying = np.eye(len(self.matrix) - 1) - self.matrix[1:, 1:]
        return np.concatenate([[1], np.linalg.solve(decaying.T, self.matrix[0, 1:])])


def rates_of(eigenvalues: NDArray[np.inexact]) -> NDArray[np.complex128]:
    """-ln of those that are more than rounding."""
    return np.asarray(-np.log(eigenvalues[np.abs(eigenvalues) > 1e-13].astype(complex)))


def propagate(
    vector: Floats, matrix: Floats, steps: int, conserved: NDArray[np.bool_], discount: float = 1
) -> Floats:
    """vector @ matrix^steps by squaring. A row's ``conserved`` entries sum to ``discount``."""
    power = 1
    # An unresolved chain may have a growing mode. Its answer then fails the callers' checks.
    with np.errstate(over="ignore", invalid="ignore"):
        while power <= steps:
            if steps & power:
                vector = vector @ matrix
            power *= 2
            if power <= steps:
                matrix = matrix @ matrix
                sums = matrix.sum(axis=1, where=conserved, keepdims=True)
                np.divide(matrix * discount**power, sums, out=matrix, where=conserved & (sums > 0))
    return vector


def is_dense(chain: Walk) -> bool:
    """Whether the chain's own matrix is used. No few vectors could hold a long cycle's orbit."""
    if not isinstance(chain, FiniteChain):
        return False
    return chain.size <= DENSE_STATES or chain.size <= min(10 * chain.memory, LONGEST_CYCLE)


def first_stride(chain: Walk) -> int:
    """A stride with which the orbits of most chains fit their basis."""
    if is_dense(chain):
        return 1
    return max(1, round(chain.memory * 30 / min(_capacity(chain), 60)))


def with_stride(chain: Walk, question: Callable[[int], T]) -> T:
    """``question(stride)``, at the first stride with which all its orbits fit."""
    stride = first_stride(chain)
    if plane_of(chain) and _capacity(chain) == MAX_VECTORS:
        # Measured: some 40 vectors balance the rounds that they save against their own products.
        stride = round(chain.memory * 0.3) + 3
    for attempt in range(4):
        if attempt > 1 and stride * _capacity(chain) * chain.size * chain.outcomes > MAX_WORK:
            break
        try:
            return question(stride)
        except _TooManyVectors:
            stride *= 4
    raise UnresolvedError(
        "this match forgets its past in too many slow ways to follow it that far."
    )


def forward_orbit(chain: Walk, distribution: Floats, stride: int) -> Orbit:
    """The future of a distribution. The basis is itself, then vectors that have no mass."""
    if isinstance(chain, FiniteChain) and is_dense(chain):
        return Orbit.whole(np.exp(chain.log_matrix), distribution)
    return _arnoldi(
        chain, leap(chain, distribution, forward=True), stride, distribution, None, RESIDUAL
    )


def backward_orbit(chain: Walk, values: Floats, stride: int, residual: float = RESIDUAL) -> Orbit:
    """The future of a function. The basis is the constant 1, then functions with mean 0."""
    if isinstance(chain, FiniteChain) and is_dense(chain):
        return Orbit.whole(np.exp(chain.log_matrix).T, values)
    return _arnoldi(
        chain, leap(chain, values, forward=False), stride, np.ones(chain.size), values, residual
    )


def _capacity(chain: Walk) -> int:
    return int(min(MAX_VECTORS, BASIS_BYTES / (8 * chain.size) - 1))


def _arnoldi(
    chain: Walk,
    rounds: Leap,
    stride: int,
    first: Floats,
    values: Floats | None,
    tolerance: float,
) -> Orbit:
    """The orbit of ``values`` if given, else of the distribution ``first``."""
    capacity = _capacity(chain)
    basis = np.empty((capacity + 1, chain.size))
    # Flat until the end, so that the mean goes as any other part does.
    basis[0] = flat = chain.size**-0.5
    # Row 0 holds the expansion of the seed, row i that of basis vector i after one step.
    table = np.zeros((capacity + 1, capacity + 2))
    # The residual of the resolvent at z is 1 / |p(z)|, with p the Arnoldi polynomial. It must be
    # small all round the unit circle for the orbit to be right at every time.
    circle = np.exp(1j * np.pi * np.array([0, 1 / 8, 1 / 4, 1 / 2, 2 / 3, 1]))
    polynomials = np.zeros((capacity + 2, len(circle)), complex)
    vector = rounds(first, stride) - first if values is None else values.copy()
    for last in range(capacity + 1):
        table[last, : last + 1] = parts = _orthogonalise(vector, basis[: last + 1])
        scaled = circle * polynomials[last] - parts @ polynomials[: last + 1] if last else circle**0
        spread = np.abs(vector).sum() if values is None else np.abs(vector).max()
        if spread <= tolerance * max(np.abs(scaled).min(), 0.01) or last == chain.size - 1:
            break
        if last == capacity or not np.isfinite(spread):
            raise _TooManyVectors
        table[last, last + 1] = norm = math.sqrt(vector @ vector)
        polynomials[last + 1] = scaled / norm
        vector = rounds(np.divide(vector, norm, out=basis[last + 1]), stride)
    matrix, basis[0] = table[: last + 1, : last + 1].copy(), first
    matrix[:, 0] *= flat
    coordinates = unit(last + 1, 0)
    if values is None:
        matrix[:, 0] = coordinates
    else:
        coordinates, matrix[0] = matrix[0].copy(), coordinates
    conserved = np.zeros(matrix.shape, bool)
    conserved[0, 0] = True
    return Orbit(coordinates, matrix, basis[: last + 1], conserved)


def _orthogonalise(vector: Floats, basis: Floats) -> Floats:
    """Take its parts along ``basis`` out of the vector, and give them. Twice is enough (Kahan)."""
    parts = basis @ vector
    vector -= parts @ basis
    left = basis @ vector
    vector -= left @ basis
    return np.asarray(parts + left)
