"""Names for the arrays that every module here passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def log(values: Floats | float) -> Floats:
    """The logarithm, with log 0 = -inf and no warning: an impossible event is ordinary here."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))


def are_alike(one: Floats, other: Floats) -> bool:
    """Whether they differ by no more than rounding can explain."""
    return bool(np.abs(one - other).max() <= 1e-13 * np.abs(one).max())


def unit(size: int, index: int) -> Floats:
    """The distribution that is certain of one state."""
    vector = np.zeros(size)
    vector[index] = 1
    return vector
