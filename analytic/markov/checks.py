"""Checks of the numbers and probabilities that a reader passes to the paper's functions.

Bad values raise ValueError, and sizes that cannot fit UnsolvableError, before anything is built.
"""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from analytic.core.arrays import Floats
from analytic.core.errors import UnsolvableError

MAX_ENTRIES = 4**13  # of a dense array: the paper's 12-shift, in 540 MB
MAX_SPARSE_ENTRIES = 4**12
TOLERANCE = 1e-9  # of a sum of probabilities: far above rounding, and below a typed 0.333333


def whole(name: str, value: object, least: float = -math.inf, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise ValueError(f"{name} must be a whole number, got {value!r}.")
    if not least <= int(value) <= most:
        rule = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise ValueError(f"{name} must be {rule}, got {value}.")
    return int(value)


def sequences(states: int, length: int, limit: int = MAX_ENTRIES) -> int:
    """states^length, if an array of that many entries fits."""
    states, length = whole("states", states, 2), whole("the order", length, 0)
    if length > math.log(limit + 0.5, states):
        raise UnsolvableError(
            f"this needs {states}^{length} entries, and the limit is {limit:,}. Lower the order."
        )
    return int(states**length)


def order_of(size: int, states: int, name: str) -> int:
    """The k for which size is states^k."""
    order = round(math.log(max(size, 1), whole("states", states, 2)))
    if states**order != size:
        raise ValueError(
            f"{name} must cover {states}^k sequences of {states} states, got {size} of them."
        )
    return order


def numbers(name: str, values: ArrayLike, dimensions: int) -> Floats:
    """An array of finite real numbers, with this many axes."""
    if hasattr(values, "toarray"):  # importing scipy.sparse here would slow the start of solve
        raise ValueError(
            f"{name} must be dense, got a sparse matrix. Pass the conditionals that it was made "
            "from, or its toarray()."
        )
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{name} must have rows of equal length.") from None
    if array.dtype.kind not in "biuf" or array.ndim != dimensions or not array.size:
        kind = "a vector" if dimensions == 1 else "a dense matrix"
        raise ValueError(
            f"{name} must be {kind} of real numbers, got {array.dtype} of shape {array.shape}."
        )
    if array.size > MAX_ENTRIES:
        raise UnsolvableError(f"{name} has {array.size:,} entries, over {MAX_ENTRIES:,}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, got {array[~np.isfinite(array)][0]}.")
    return array.astype(float, copy=False)


def distributions(name: str, values: ArrayLike, dimensions: int) -> Floats:
    """A distribution, or a matrix with one in each column."""
    array = numbers(name, values, dimensions)
    if (least := array.min()) < 0:
        if least < -1e-15:  # what 1 minus a sum can leave of a zero
            raise ValueError(f"{name} must not be negative, got {least:g}.")
        array = array.clip(0)
    sums = np.atleast_1d(array.sum(axis=0))
    worst = int(np.abs(sums - 1).argmax())
    if abs(sums[worst] - 1) <= TOLERANCE:
        return array
    if dimensions == 1:
        raise ValueError(f"{name} must sum to 1, got {sums[0]:.12g}. Divide it by its sum.")
    by_rows = np.abs(array.sum(axis=1) - 1).max() <= TOLERANCE
    remedy = "Its rows do: transpose it." if by_rows else "Divide each by its sum."
    raise ValueError(
        f"each column of {name} must sum to 1, got {sums[worst]:.12g} in column {worst}. {remedy}"
    )


def conditional(values: ArrayLike, name: str = "conditionals") -> tuple[Floats, int, int]:
    """A tuple [next state, history], with its number of states and its order."""
    array = distributions(name, values, 2)
    return array, len(array), order_of(array.shape[1], len(array), f"the columns of {name}")
