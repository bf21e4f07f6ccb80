"""Python's arithmetic on formulas. Each operation gives its result, and when Python would raise."""

import math
import operator
import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ipdsim.players.tracing.graph import (
    ANY_WHOLE,
    Bounds,
    Node,
    Term,
    both,
    bounds_of,
    equal,
    is_finite,
    is_nan,
    is_whole,
    kind_of,
    less,
    negation,
    node,
    select,
    size,
    some,
)
from ipdsim.players.tracing.values import UnknownError

Checked = tuple[Term, Term]

EXACT = 2.0**53  # a float holds every whole number below this
EXACT_DIGITS = 22  # and every power of ten up to this one
MAX_BITS = 16


def is_number(value: Any) -> bool:
    return type(value) in (Node, float, int, bool)


def as_float(term: Term) -> Term:
    if not isinstance(term, Node):
        return float(term)
    return term if term.kind is float else node("same", term)


def _typed(result: Node, terms: Sequence[Term], bounds: Bounds) -> Checked:
    """The result of an operation that keeps whole numbers whole. One too long for a float fails."""
    if any(kind_of(term) is float for term in terms):
        return result, False
    if result.operation in ("multiply", "negate"):
        result += 0.0  # no whole number is -0.0
    kind = int if all(map(is_whole, terms)) else object
    result = node(result.operation, *result.terms, kind=kind, bounds=bounds)
    return result, max(map(abs, bounds)) >= EXACT and less(EXACT, abs(result), or_equal=True)


def _ring(name: str, operation: Callable[[Any, Any], Any], first: Term, second: Term) -> Checked:
    ends = [operation(*pair) for pair in product(bounds_of(first), bounds_of(second))]
    bounds = (min(ends), max(ends)) if all(abs(end) < EXACT for end in ends) else ANY_WHOLE
    return _typed(node(name, first, second), (first, second), bounds)


def _divide(above: Term, below: Term) -> Checked:
    return node("divide", above, below), equal(below, 0)


def _floor_divide(part: int, above: Term, below: Term) -> Checked:
    """The quotient (part 0) or the remainder (1), which has the sign of the divisor."""
    if is_whole(above) and is_whole(below):
        quotient = node("floor", node("divide", above, below))
        rest = node("fma", quotient * -1.0, below, above)
    else:
        rest = node("fmod", above, below)
        wraps = less(node("copysign", 1.0, below) * rest, 0.0)
        quotient = node("rint", (above - rest) / below - select(wraps, 1.0, 0.0))
        rest = node("copysign", select(wraps, rest + below, rest), below)
    (least, greatest), (low, high) = bounds_of(above), bounds_of(below)
    most = max(-least, greatest)
    bounds = [(0 if least >= 0 < low else -most, most), (min(low + 1, 0), max(high - 1, 0))]
    result, long = _typed((quotient + 0.0, rest)[part], (above, below), bounds[part])
    inexact = is_whole(above) and most >= EXACT and less(EXACT, size(above), or_equal=True)
    return result, some([long, inexact, equal(below, 0)])


def _function(name: str, *terms: Term) -> Checked:
    """``math`` raises where the C library makes a NaN or an infinity out of ordinary numbers."""
    result = node(name, *terms)
    invalid = both(is_nan(result), negation(some(map(is_nan, terms))))
    infinite = some(negation(is_finite(term)) for term in terms)
    return result, some([invalid, both(equal(abs(result), math.inf), negation(infinite))])


def _power(base: Term, exponent: Term) -> Checked:
    result, fails = _function("pow", base, exponent)
    assert isinstance(result, Node)
    if isinstance(base, Node) and not isinstance(exponent, Node) and exponent == 2:
        result = base * base
        fails = both(negation(is_finite(result)), is_finite(base))
    # A negative power of a whole number is a float.
    negative = [select(less(exponent, 0), 0.5, 0)]
    typed, long = _typed(result, (base, exponent, *negative), ANY_WHOLE)
    return typed, some([fails, long])


def _logarithm(value: Term, base: Term | None = None) -> Checked:
    result, fails = node("log", value), less(value, 0.0, or_equal=True)
    if base is None:
        return result, fails
    below = node("log", base) if isinstance(base, Node) else math.log(base)
    return result / below, some([fails, less(base, 0.0, or_equal=True), equal(base, 1)])


def _whole(name: str, value: Term) -> Checked:
    if is_whole(value):
        return node("same", value, kind=int, bounds=bounds_of(value)), False
    return node("add", node(name, value), 0.0, kind=int), negation(is_finite(value))


def _sign(name: str, value: Node) -> Checked:
    low, high = value.bounds
    bounds = (-high, -low) if name == "negate" else (0, max(-low, high))
    return _typed(node(name, value), [value], bounds)


def _round(value: Term, digits: Term | None = None) -> Checked:
    if digits is None:
        return _whole("rint", value)
    if type(digits) is not int or not 0 <= digits <= EXACT_DIGITS or kind_of(value) is object:
        raise UnknownError("rounds in a way that has no formula", digits)
    if is_whole(value):
        return _whole("rint", value)
    scaled = node("multiply", value, scale := 10.0**digits)
    nearest, lost = node("rint", scaled), node("fma", value, scale, scaled * -1.0)
    # Python rounds the exact product, so what the multiplication lost settles a seeming tie.
    tied = both(equal(abs(scaled - nearest), 0.5), negation(equal(lost, 0.0)))
    whole = select(tied, scaled + node("copysign", 0.5, lost), nearest)
    return select(less(abs(scaled), EXACT), whole / scale, value), False


def _bitwise(operation: Callable[[Term, Term], Term], first: Term, second: Term) -> Checked:
    """Of whole numbers, one must have few bits. Above those, ``operation`` meets only its 0."""
    if kind_of(first) is kind_of(second) is bool:
        return operation(first, second), False
    pairs = (first, second), (second, first)
    short = [(b, a) for a, b in pairs if is_whole(a) and is_whole(b) and bounds_of(b)[0] >= 0]
    short = [pair for pair in short if bounds_of(pair[0])[1] < 2**MAX_BITS]
    if not short:
        raise UnknownError("uses &, | or ^ on numbers that may be large", first, second)
    (small, large), faults = min(short, key=lambda pair: bounds_of(pair[0])[1]), list[Term]()

    def apply(function: Any, *terms: Term) -> Term:
        if not any(isinstance(term, Node) for term in terms):
            return function(*terms)  # type: ignore[no-any-return]
        result, fails = OPERATIONS[function](*terms)
        faults.append(fails)
        return result

    bits = int(bounds_of(small)[1]).bit_length()
    total = apply(operator.floordiv, large, 2**bits) if operation(True, False) else 0
    for bit in reversed(range(bits)):
        shifted = (apply(operator.floordiv, term, 2**bit) for term in (small, large))
        ones = [equal(apply(operator.mod, term, 2), 1) for term in shifted]
        total = apply(operator.add, apply(operator.mul, total, 2), operation(*ones))
    return total, some(faults)


def _shift(function: Any, value: Term, places: Term) -> Checked:
    if not is_whole(value) or type(places) is not int:
        raise UnknownError("shifts by a number of places that varies", places)
    return OPERATIONS[function](value, 1 << places)


def _is_close(a: Term, b: Term, *, rel_tol: Term = 1e-9, abs_tol: Term = 0.0) -> Checked:
    gap = abs(node("subtract", a, b))
    near = some(less(gap, most, True) for most in (size(rel_tol * a), size(rel_tol * b), abs_tol))
    close = some([equal(a, b), both(near, both(is_finite(a), is_finite(b)))])
    return close, some([less(rel_tol, 0), less(abs_tol, 0)])


def compensated_sum(terms: Sequence[Term]) -> Term:
    """Neumaier's sum, which ``sum`` is from Python 3.12 on, once it has met a float."""
    total: Term = 0.0
    lost: Term = 0.0
    for place, term in enumerate(terms):
        after = total + term
        is_plain = is_whole(term) and sys.version_info < (3, 14)
        if not (is_plain or all(map(is_whole, terms[:place]))):
            smaller = less(size(total), size(term))
            lost += select(smaller, (term - after) + total, (total - after) + term)
        total = after
    return select(is_finite(lost), total + lost, total)


_FROM_C = (
    "acos acosh asin asinh atan atan2 atanh cos cosh erf erfc exp2 expm1 fmod hypot lgamma log10 "
    "log1p log2 pow sin sinh tan"
)

OPERATIONS: dict[Any, Callable[..., Checked]] = {
    operator.add: partial(_ring, "add", operator.add),
    operator.sub: partial(_ring, "subtract", operator.sub),
    operator.mul: partial(_ring, "multiply", operator.mul),
    operator.truediv: _divide,
    operator.floordiv: partial(_floor_divide, 0),
    operator.mod: partial(_floor_divide, 1),
    operator.pow: _power,
    operator.neg: partial(_sign, "negate"),
    operator.pos: lambda a: _ring("multiply", operator.mul, a, 1),
    operator.lt: lambda a, b: (less(a, b), False),
    operator.le: lambda a, b: (less(a, b, or_equal=True), False),
    operator.gt: lambda a, b: (less(b, a), False),
    operator.ge: lambda a, b: (less(b, a, or_equal=True), False),
    operator.and_: partial(_bitwise, both),
    operator.or_: partial(_bitwise, lambda a, b: some([a, b])),
    operator.xor: partial(_bitwise, lambda a, b: select(a, negation(b), b)),
    operator.lshift: partial(_shift, operator.mul),
    operator.rshift: partial(_shift, operator.floordiv),
    pow: _power,
    abs: partial(_sign, "fabs"),
    float: lambda a: (as_float(a), False),
    int: partial(_whole, "trunc"),
    round: _round,
    math.trunc: partial(_whole, "trunc"),
    math.floor: partial(_whole, "floor"),
    math.ceil: partial(_whole, "ceil"),
    math.exp: lambda a: (node("exp", a), node("overflows", a, kind=bool)),
    math.log: _logarithm,
    math.tanh: lambda a: (node("tanh", a), False),
    math.sqrt: lambda a: (node("sqrt", a), less(a, 0.0)),
    math.fabs: lambda a: (node("fabs", a), False),
    math.copysign: lambda a, b: (node("copysign", a, b), False),
    math.gamma: partial(_function, "tgamma"),
    math.isfinite: lambda a: (is_finite(a), False),
    math.isinf: lambda a: (equal(size(a), math.inf), False),
    math.isnan: lambda a: (is_nan(a), False),
    math.isclose: _is_close,
    **{getattr(math, name): partial(_function, name) for name in _FROM_C.split()},
}

# On single numbers these agree, wherever ``math`` does not raise.
SYNONYMS: dict[Any, Any] = {np.abs: abs, np.float64: float, np.power: pow} | {
    getattr(np, name): getattr(math, name)
    for name in ("exp", "log", "tanh", "sqrt", "sin", "cos", "expm1", "log1p")
}
