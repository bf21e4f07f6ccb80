"""A generator and an exponential without branches or calls, so that they vectorise."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from ipdsim.kernels.compiler import inlined, spliced

Word = np.uint64

LOG2_E = 1 / math.log(2)
GENERATOR_ROWS = 4
_NINTH = Word(pow(9, -1, 2**64))

# Adding this leaves a float's nearest whole number in the low bits of the sum.
ROUNDER = 1.5 * 2.0**52
# Numerator of the [5/5] Pade approximant of 2^r, good to 1e-15 for |r| up to 1/2.
PADE = [math.log(2) ** power / divisor for power, divisor in enumerate((2, 9, 72, 1008, 30240), 1)]
_C1, _C2, _C3, _C4, _C5 = PADE
# Keeps the weights and their products finite. No 53-bit draw can tell 2^-900 from 0.
_LARGEST_EXPONENT = 900.0


@spliced
def stepped(a: Word, b: Word, c: Word, counter: Word) -> tuple[Word, Word, Word, Word, Word]:
    """The word that the SFC64 generator gives in this state, and then its next state."""
    word, turned = a + b + counter, (c << Word(24)) | (c >> Word(40))
    return word, b ^ (b >> Word(11)), c + (c << Word(3)), turned + word, counter + Word(1)


@inlined
def next_word(words: NDArray[np.int64], lane: int, width: int) -> Word:
    """Step the generator in the first four rows."""
    a, b = Word(words[lane]), Word(words[width + lane])
    c, counter = Word(words[2 * width + lane]), Word(words[3 * width + lane])
    word, a, b, c, counter = stepped(a, b, c, counter)
    words[lane], words[width + lane] = a, b
    words[2 * width + lane], words[3 * width + lane] = c, counter
    return word


@inlined
def step_back(words: NDArray[np.int64], lane: int, width: int) -> None:
    """Undo ``next_word``."""
    b, counter = Word(words[lane]), Word(words[3 * width + lane]) - Word(1)
    b ^= b >> Word(11)
    b ^= b >> Word(22)
    b ^= b >> Word(44)
    c = Word(words[width + lane]) * _NINTH
    word = Word(words[2 * width + lane]) - ((c << Word(24)) | (c >> Word(40)))
    words[lane], words[width + lane] = word - b - counter, b
    words[2 * width + lane], words[3 * width + lane] = c, counter


@inlined
def uniform(words: NDArray[np.int64], lane: int, width: int) -> float:
    """What NumPy's ``random`` draws next from the generator in the first four rows."""
    return float(np.int64(next_word(words, lane, width) >> Word(11))) * 2.0**-53


@inlined
def as_uniform(word: Word) -> float:
    """The same number from the word, for loops over lanes.

    Without AVX-512, signed integers become floats one by one, but unsigned ones a vector at a time.
    """
    return float(word & ~Word(2**11 - 1)) * 2.0**-64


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
