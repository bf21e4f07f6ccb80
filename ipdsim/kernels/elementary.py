"""exp, log and tanh as formulas without branches or calls, so that they vectorise.

Each is within a few units in the last place of the C library's, and is exact at 0 (log at 1).
``ldexp`` scales by a power of two, and ``exponent`` is that of a float.
"""

import math
import sys
from collections.abc import Callable, Iterable, Sequence

from ipdsim.kernels.arithmetic import LOG2_E, PADE, ROUNDER
from ipdsim.players.tracing.graph import (
    Node,
    Term,
    both,
    in_order,
    less,
    negation,
    node,
    select,
    some,
)

# ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32
_LN2_LOW = 1.9082149292705877e-10
# The even and odd terms of the [6/6] Pade approximant of exp, good to 2e-19 within ln 2 / 2.
_EVEN, _ODD = [1.0, 5 / 44, 1 / 792, 1 / 665280], [1 / 2, 1 / 66, 1 / 15840]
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


def _pade(rest: Node) -> tuple[Term, Node]:
    """Even and odd parts, such that exp(rest) = (even + odd) / (even - odd)."""
    return _polynomial(rest * rest, _EVEN), rest * _polynomial(rest * rest, _ODD)


def _split_exp(x: Term) -> tuple[Node, Node]:
    """m and k such that exp(x) = m 2^k."""
    whole = _fma(x, LOG2_E, ROUNDER) - ROUNDER
    even, odd = _pade(_fma(whole, -_LN2_LOW, _fma(whole, -_LN2_HIGH, x)))
    return _fma(odd / (even - odd), 2.0, 1.0), whole


def _at_most(x: Term, high: float) -> Term:
    return select(less(high, x), high, x)  # a NaN stays


def _exp(x: Term) -> Term:
    factor, whole = _split_exp(_at_most(select(less(x, -750.0), -750.0, x), 750.0))
    half = _nearest(whole * 0.5)  # two powers reach the subnormal numbers and infinity
    return factor * node("ldexp", 1.0, half) * node("ldexp", 1.0, whole - half)


def _overflows(x: Term) -> Term:
    return both(less(math.log(sys.float_info.max), x), less(x, math.inf))


def _tanh(x: Term) -> Term:
    size = _at_most(node("fabs", x), 20.0)  # tanh(20) rounds to 1
    whole = _fma(size, 2 * LOG2_E, ROUNDER) - ROUNDER
    half = _fma(whole, -math.log(2) / 2, size)  # where ln 2's rounding adds up, tanh is flat
    even = _polynomial(half * half, [term * 4**power for power, term in enumerate(_EVEN)])
    odd = half * _polynomial(half * half, [2 * term * 4**power for power, term in enumerate(_ODD)])
    below, above = (node("ldexp", 1.0, whole) + one for one in (-1.0, 1.0))
    return node("copysign", _fma(above, odd, below * even) / _fma(below, odd, above * even), x)


def _normal_log(x: Term, halvings: Term = 0.0) -> Term:
    """log(x / 2^halvings), for an x that is finite, above 0 and not subnormal."""
    whole = node("exponent", node("multiply", x, math.sqrt(2)))
    rest = node("ldexp", x, node("negate", whole)) - 1.0
    ratio = rest / (rest + 2.0)  # log(1 + rest) = 2 atanh(ratio), and 2 ratio = rest - ratio rest
    square = ratio * ratio
    whole = whole - halvings
    small = _fma(
        ratio, _fma(square, _polynomial(square, _ATANH), node("negate", rest)), whole * _LN2_LOW
    )
    return _fma(whole, _LN2_HIGH, rest + small)


def _log(x: Term) -> Term:
    """For x above 0, as ``math.log`` raises elsewhere."""
    tiny, huge = less(x, 2.0**-1000), less(2.0**1000, x)
    halvings = select(tiny, 100.0, select(huge, -100.0, 0.0))
    result = _normal_log(x * node("ldexp", 1.0, halvings), halvings)
    return select(less(x, math.inf), result, x)


def beyond_quick(terms: Iterable[Term]) -> Term:
    """The condition on which ``QUICK`` gives these terms wrongly."""
    needed: dict[Term, None] = {}
    for item in in_order(terms):
        if item.operation in ("exp", "overflows"):
            needed[less(abs(item.terms[0]), 700.0)] = None
        elif item.operation == "log":
            needed[both(less(2.0**-1000, item.terms[0]), less(item.terms[0], 2.0**1000))] = None
    return some(map(negation, needed))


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


Expansions = dict[str, Callable[..., Term]]

EVERYWHERE: Expansions = {"exp": _exp, "log": _log, "tanh": _tanh, "overflows": _overflows}
QUICK: Expansions = {
    **EVERYWHERE,
    "exp": lambda x: node("ldexp", *_split_exp(x)),
    "log": _normal_log,
    "overflows": lambda x: False,
}
