"""Arrays that start on a cache line."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

ALIGNMENT = 64  # bytes; a vector that straddles two cache lines costs twice


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts on a cache line."""
    itemsize = np.dtype(dtype).itemsize
    buffer = np.zeros(size + ALIGNMENT // itemsize, dtype)
    skip = -buffer.ctypes.data % ALIGNMENT // itemsize
    return buffer[skip : skip + size]


def aligned(table: NDArray[np.generic]) -> NDArray[Any]:
    """A contiguous copy that starts on a cache line."""
    copy = aligned_zeros(table.size, table.dtype).reshape(table.shape)
    copy[...] = table
    return copy
