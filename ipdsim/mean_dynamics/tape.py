"""Runs a list of scalar operations, with exact derivatives. One compilation serves every rule.

A line of ``code`` is an operation, the register that it writes, and the three that it may read.
The first registers hold the state, then whether chances are held, then those chances.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np

from analytic.core.arrays import Floats, Indices
from ipdsim.kernels.cache import OptionalCache

_NAMES = (
    "weigh add subtract multiply divide select < <= == and not top negate fabs exp log tanh sqrt "
    "pow floor ceil trunc rint copysign fmod fma sin cos log1p expm1"
)
OPERATIONS = {name: number for number, name in enumerate(_NAMES.split())}
(WEIGH, ADD, SUBTRACT, MULTIPLY, DIVIDE, SELECT, LESS, AT_MOST, EQUAL, AND) = range(10)
(NOT, TOP, NEGATE, FABS, EXP, LOG, TANH, SQRT, POW, FLOOR) = range(10, 20)
(CEIL, TRUNC, RINT, COPYSIGN, FMOD, FMA, SIN, COS, LOG1P, EXPM1) = range(20, 30)


def _compiled(function: Callable[..., Any]) -> Any:
    """Unlike a kernel of the engines, it keeps NaN, which marks a state that has no image."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # no cache folder is writable
        compiled._cache = OptionalCache(function)
    return compiled


@_compiled
def _rare(operation: int, a: float, b: float) -> tuple[float, float, float]:
    """The value, and its derivatives by a and b."""
    if operation == EXP:
        return math.exp(a), math.exp(a), 0.0
    if operation == TOP:  # the shift of a softmax, on which nothing depends
        return max(a, b), 0.0, 0.0
    if operation == NEGATE:
        return -a, -1.0, 0.0
    if operation == FABS:
        return abs(a), math.copysign(1.0, a), 0.0
    if operation == LOG:
        return math.log(a), 1 / a, 0.0
    if operation == TANH:
        return math.tanh(a), 1 / math.cosh(a) ** 2, 0.0
    if operation == SQRT:
        return math.sqrt(a), 0.5 / math.sqrt(a), 0.0
    if operation == POW:
        return a**b, b * a ** (b - 1) if b else 0.0, a**b * math.log(a) if a > 0 else 0.0
    if operation == FLOOR:
        return np.floor(a), 0.0, 0.0
    if operation == CEIL:
        return np.ceil(a), 0.0, 0.0
    if operation == TRUNC:
        return np.trunc(a), 0.0, 0.0
    if operation == RINT:
        return np.rint(a), 0.0, 0.0
    if operation == COPYSIGN:
        return math.copysign(a, b), math.copysign(1.0, a) * math.copysign(1.0, b), 0.0
    if operation == FMOD:
        return np.fmod(a, b), 1.0, -np.trunc(a / b)
    if operation == SIN:
        return math.sin(a), math.cos(a), 0.0
    if operation == COS:
        return math.cos(a), -math.sin(a), 0.0
    if operation == LOG1P:
        return math.log1p(a), 1 / (1 + a), 0.0
    return math.expm1(a), math.exp(a), 0.0


@_compiled
def sweep(code: Indices, values: Floats, slopes: Floats) -> None:
    """Fill ``values[register]`` and ``slopes[register, direction]``."""
    count = slopes.shape[1]
    for line in range(len(code)):
        operation, out = code[line, 0], np.uintp(code[line, 1])
        i, j, k = np.uintp(code[line, 2]), np.uintp(code[line, 3]), np.uintp(code[line, 4])
        a, b = values[i], values[j]
        if operation in (WEIGH, FMA):
            if a == 0 and not math.isfinite(b):  # what cannot happen need not be defined
                b, j = 0.0, i
            values[out] = a * b + values[k]
            for d in range(count):
                slopes[out, d] = b * slopes[i, d] + a * slopes[j, d] + slopes[k, d]
            continue
        if operation == SELECT:
            chosen = j if a else k
            values[out] = values[chosen]
            for d in range(count):
                slopes[out, d] = slopes[chosen, d]
            continue
        if operation == ADD:
            value, by_a, by_b = a + b, 1.0, 1.0
        elif operation == SUBTRACT:
            value, by_a, by_b = a - b, 1.0, -1.0
        elif operation == MULTIPLY:
            value, by_a, by_b = a * b, b, a
        elif operation == DIVIDE:
            value = values[out] = a / b
            inverse = 1 / b
            for d in range(count):
                slopes[out, d] = (slopes[i, d] - value * slopes[j, d]) * inverse
            continue
        elif operation <= NOT:
            if operation <= AT_MOST:
                values[out] = a < b or (operation == AT_MOST and a == b)
            elif operation == AND:
                values[out] = a != 0 and b != 0
            else:
                values[out] = a == (b if operation == EQUAL else 0.0)
            continue
        else:
            value, by_a, by_b = _rare(operation, a, b)
            values[out] = value
            for d in range(count):  # a constant has no slope, even under a root at 0
                first = by_a * slopes[i, d] if slopes[i, d] else 0.0
                slopes[out, d] = first + (by_b * slopes[j, d] if slopes[j, d] else 0.0)
            continue
        values[out] = value
        for d in range(count):
            slopes[out, d] = by_a * slopes[i, d] + by_b * slopes[j, d]


@_compiled
def evaluate(
    code: Indices,
    outputs: Indices,
    values: Floats,
    slopes: Floats,
    inputs: Floats,
    images: Floats,
    derivatives: Floats,
) -> None:
    """Sweep once for each row of ``inputs``."""
    for row in range(len(inputs)):
        for place in range(inputs.shape[1]):
            values[place] = inputs[row, place]
        sweep(code, values, slopes)
        for place in range(len(outputs)):
            images[row, place] = values[outputs[place]]
            for d in range(slopes.shape[1]):
                derivatives[row, place, d] = slopes[outputs[place], d]


@_compiled
def iterate(
    code: Indices,
    outputs: Indices,
    values: Floats,
    slopes: Floats,
    opening: Floats,
    hull: Floats,
    visible: Floats,
    limits: tuple[float, float],
    moved: Floats,
    images: Floats,
    stretches: Floats,
) -> None:
    """``MeanMap.run``, from the state and the tangent in the first registers."""
    size = len(opening)
    for time in range(len(images)):
        sweep(code, values, slopes)
        for place in range(len(outputs)):
            images[time, place] = values[outputs[place]]
        length, stray = 0.0, 0.0
        for i in range(size):
            back, along = opening[i], 0.0
            for j in range(size):
                back += hull[i, j] * (images[time, j] - opening[j])
                along += visible[i, j] * slopes[outputs[j], 0]
            values[i], moved[i], length = back, along, length + along * along
            scale = abs(images[time, i]) + abs(opening[i]) + 1
            stray = max(stray, abs(back - images[time, i]) / scale)
        length, strayed = math.sqrt(length), limits[0] < stray < limits[1]
        stretches[time] = math.log(max(length, 1e-300))
        for i in range(size):
            values[i] = images[time, i] = values[i] if strayed else images[time, i]
            if 0 < length < math.inf:
                slopes[i, 0] = moved[i] / length
