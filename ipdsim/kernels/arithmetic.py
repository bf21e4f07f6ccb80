"""A generator and an exponential without branches or calls, so that they vectorise."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ipdsim.kernels.compiler import inlined

LOG2_E = 1 / math.log(2)
GENERATOR_ROWS = 4

# Adding this leaves a float's nearest whole number in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
# Numerator of the [5/5] Pade approximant of 2^r, good to 1e-15 for |r| up to 1/2.
PADE = [math.log(2) ** power / divisor for power, divisor in enumerate((2, 9, 72, 1008, 30240), 1)]
_C1, _C2, _C3, _C4, _C5 = PADE
# Keeps the weights and their products finite. No 53-bit draw can tell 2^-900 from 0.
_LARGEST_EXPONENT = 900.0


@inlined
def uniform(words: NDArray[np.int64], lane: int, width: int) -> float:
    """Step the SFC64 generator in the first four rows, and return what NumPy's ``random`` does."""
    a, b = np.uint64(words[lane]), np.uint64(words[width + lane])
    c, counter = np.uint64(words[2 * width + lane]), np.uint64(words[3 * width + lane])
    word = a + b + counter
    words[lane] = b ^ (b >> np.uint64(11))
    words[width + lane] = c + (c << np.uint64(3))
    words[2 * width + lane] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    words[3 * width + lane] = counter + np.uint64(1)
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@inlined
def power_of_two(exponent: float) -> tuple[float, float]:
    """2^exponent as a numerator and a denominator, since comparing odds needs no division."""
    exponent = max(min(exponent, _LARGEST_EXPONENT), -_LARGEST_EXPONENT)
    rounded = exponent + ROUNDER
    rest = exponent - (rounded - ROUNDER)
    square = rest * rest
    even = 1.0 + square * (_C2 + square * _C4)
    odd = _C1 + square * (_C3 + square * _C5)
    return _add_to_exponent(even + rest * odd, rounded), even - rest * odd


@intrinsic  # type: ignore[untyped-decorator]
def _add_to_exponent(typing_context: Any, value: Any, rounded: Any) -> Any:
    """``value`` times two to the whole number that the low bits of ``rounded`` hold."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        word = context.get_value_type(types.int64)
        value, rounded = (builder.bitcast(argument, word) for argument in arguments)
        total = builder.add(value, builder.shl(rounded, word(52)))
        return builder.bitcast(total, arguments[0].type)

    return types.float64(types.float64, types.float64), emit
