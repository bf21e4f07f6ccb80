"""Logarithms whose large part is kept apart, so that adding them loses nothing.

At beta 1e15 the log of a chance is about -1e15, and a float of that size cannot also hold a factor
of 2. Yet where two large parts cancel, that factor is the answer. So a ``Split`` is a whole number,
which is added exactly, plus a small float. Whole parts are floats while those are exact, and
Python's integers beyond.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analytic.core.arrays import Floats

Exact = NDArray[Any]  # of floats, or of integers and fractions of any size

LARGEST_WHOLE = 2.0**52  # up to here floats add whole numbers exactly


@dataclass(frozen=True, eq=False)
class Split:
    """The numbers ``whole + rest``. The log of 0 has the whole part -inf, and a finite rest."""

    whole: Exact
    rest: Floats

    @classmethod
    def of(cls, values: Exact) -> "Split":
        if values.dtype == object:
            whole = np.frompyfunc(round, 1, 1)(values)
            return cls(whole, (values - whole).astype(float))
        whole = np.rint(values)
        return cls(whole, np.subtract(values, whole, out=0.0 * (whole < 0), where=whole > -np.inf))

    def for_sums(self, terms: float) -> "Split":
        """The same numbers, in the fastest form in which this many can be added exactly."""
        sizes = np.abs(self.whole.astype(float))
        finite = sizes < np.inf
        if sizes.max(where=finite, initial=0) < LARGEST_WHOLE / terms:
            return Split(self.whole.astype(float), self.rest)
        whole = self.whole.astype(object)
        whole[finite] = np.frompyfunc(int, 1, 1)(whole[finite])
        return Split(whole, self.rest)

    @property
    def rounded(self) -> Floats:
        return np.asarray(self.whole.astype(float) + self.rest)

    def reshape(self, *shape: int) -> "Split":
        return Split(self.whole.reshape(shape), self.rest.reshape(shape))

    def __getitem__(self, index: Any) -> "Split":
        return Split(self.whole[index], self.rest[index])

    def __setitem__(self, index: Any, values: "Split") -> None:
        self.whole[index], self.rest[index] = values.whole, values.rest

    def __add__(self, other: "Split") -> "Split":
        return Split(self.whole + other.whole, self.rest + other.rest)

    def __sub__(self, other: "Split") -> "Split":
        return Split(self.whole - other.whole, self.rest - other.rest)

    def log_add(self, other: "Split") -> "Split":
        """log(exp(self) + exp(other)). One of each two must be finite."""
        top = np.maximum(self.whole, other.whole)
        return Split(top, np.logaddexp(self._less(top), other._less(top)))

    def log_sum(self) -> "Split":
        """The log of the sum of exp along the last axis, which is kept."""
        top = self.whole.max(axis=-1, keepdims=True)
        possible = top > -np.inf
        rest = np.logaddexp.reduce(self._less(np.where(possible, top, 0)), axis=-1, keepdims=True)
        return Split(top, np.where(possible, rest, 0))

    def normalised(self) -> "Split":
        """The logs of the shares along the last axis."""
        return self - self.log_sum()

    def _less(self, whole: Exact) -> Floats:
        return Split(self.whole - whole, self.rest).rounded
