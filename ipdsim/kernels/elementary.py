"""exp, log and tanh as formulas without branches or calls, so that they vectorise.

Each is within a few units in the last place of the C library's, and is exact at 0 (log at 1).
``ldexp`` scales by a power of two, and ``exponent`` and ``mantissa`` split a float.
"""

import math
from collections.abc import Callable, Sequence

from ipdsim.kernels.arithmetic import LOG2_E, PADE, ROUNDER
from ipdsim.players.tracing.graph import Node, Term, less, node, select

# ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10
_EXPM1 = [1 / math.factorial(power) for power in range(2, 14)]  # to 4e-18 within ln 2 / 2
_ATANH = [2 / power for power in range(3, 23, 2)]  # to 1e-18 within 0.172


def _fma(first: Term, second: Term, addend: Term) -> Node:
    return node("fmuladd", first, second, addend)


def _polynomial(x: Node, coefficients: Sequence[Term]) -> Term:
    """By Estrin's scheme, whose chains are short."""
    if len(coefficients) == 1:
        return coefficients[0]
    pairs = zip(coefficients[::2], coefficients[1::2], strict=False)
    odd_one = coefficients[len(coefficients) // 2 * 2 :]
    return _polynomial(x * x, [*(_fma(x, high, low) for low, high in pairs), *odd_one])


def _nearest(x: Term) -> Node:
    return node("add", x, ROUNDER) - ROUNDER


def _reduced(x: Term) -> tuple[Node, Node]:
    """k and m such that exp(x) = 2^k (1 + m)."""
    whole = _fma(x, LOG2_E, ROUNDER) - ROUNDER
    rest = _fma(whole, -_LN2_LOW, _fma(whole, -_LN2_HIGH, x))
    return whole, _fma(rest * rest, _polynomial(rest, _EXPM1), rest)


def _at_most(x: Term, high: float) -> Term:
    return select(less(high, x), high, x)  # a NaN stays


def _exp(x: Term) -> Term:
    whole, more = _reduced(_at_most(select(less(x, -750.0), -750.0, x), 750.0))
    half = _nearest(whole * 0.5)  # two factors reach the subnormal numbers and infinity
    return (more + 1.0) * node("ldexp", 1.0, half) * node("ldexp", 1.0, whole - half)


def _tanh(x: Term) -> Term:
    whole, more = _reduced(_at_most(node("fabs", x) * 2.0, 40.0))  # tanh(20) rounds to 1
    scale = node("ldexp", 1.0, whole)
    grown = _fma(scale, more, scale - 1.0)
    return node("copysign", grown / (grown + 2.0), x)


def _log(x: Term) -> Term:
    """For x above 0, as ``math.log`` raises elsewhere."""
    tiny = less(x, 2.0**-1000)
    scaled = node("multiply", x, select(tiny, 2.0**100, 1.0))
    mantissa = node("mantissa", scaled)
    high = less(math.sqrt(2), mantissa)
    whole = node("exponent", scaled) + select(high, 1.0, 0.0) - select(tiny, 100.0, 0.0)
    rest = mantissa * select(high, 0.5, 1.0) - 1.0
    ratio = rest / (rest + 2.0)  # log(1 + rest) = 2 atanh(ratio), and 2 ratio = rest - ratio rest
    square = ratio * ratio
    small = _fma(ratio, square * _polynomial(square, _ATANH) - rest, whole * _LN2_LOW)
    return select(less(x, math.inf), _fma(whole, _LN2_HIGH, rest + small), x)


def odds(gap: Term) -> tuple[Node, Node]:
    """exp(gap) as a fraction, for choosing between actions. It is finite even for a NaN."""
    exponent: Term = node("multiply", gap, LOG2_E)
    exponent = select(less(exponent, 900.0), exponent, 900.0)  # no draw can tell 2^-900 from 0
    exponent = select(less(-900.0, exponent), exponent, -900.0)
    whole = _nearest(exponent)
    rest = exponent - whole
    even = _fma(rest * rest, _fma(rest * rest, PADE[3], PADE[1]), 1.0)
    odd = _fma(rest * rest, _fma(rest * rest, PADE[4], PADE[2]), PADE[0])
    return node("ldexp", _fma(rest, odd, even), whole), _fma(node("negate", rest), odd, even)


EXPANSIONS: dict[str, Callable[..., Term]] = {"exp": _exp, "log": _log, "tanh": _tanh}
