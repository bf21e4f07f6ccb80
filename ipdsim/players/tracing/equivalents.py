"""Library functions in plain Python, which is traced in their place.

Each gives what the original does, or fails. NumPy's take single numbers, or flat lists of them.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def _numbers(values: Any) -> list[Any]:
    found = list(values)
    if not all(abs(value) >= 0 for value in found):
        raise ValueError("NumPy hands a NaN on, where Python may drop it.")
    return found


def _sum(a: Any) -> Any:
    total = 0
    for value in _numbers(a):  # Python's own sum may carry the rounding errors along
        total += value
    return total


def _sign(x: Any) -> Any:
    _numbers([x])
    return (x > 0) - (x < 0)


def _map(function: Any, *lists: Any) -> Iterator[Any]:
    for items in zip(*lists, strict=False):
        yield function(*items)


def _product(*lists: Any, repeat: int = 1) -> Any:
    found: list[tuple[Any, ...]] = [()]
    for values in [list(values) for values in lists] * repeat:
        found = [(*before, value) for before in found for value in values]
    return zip(*zip(*found, strict=True), strict=True)  # an iterator, as the original is


NUMPY: dict[Any, Callable[..., Any]] = {
    np.maximum: lambda x1, x2: max(_numbers([x1, x2])),
    np.minimum: lambda x1, x2: min(_numbers([x1, x2])),
    np.clip: lambda a, a_min, a_max: min(_numbers([max(_numbers([a, a_min])), a_max])),
    np.sign: _sign,
    np.floor: lambda x: math.floor(x) + 0 * x,
    np.ceil: lambda x: math.ceil(x) + 0 * x,
    np.square: lambda x: abs(x) * abs(x),
    np.max: lambda a: max(_numbers(a)),
    np.min: lambda a: min(_numbers(a)),
    np.argmax: lambda a: _numbers(a).index(max(a)),
    np.argmin: lambda a: _numbers(a).index(min(a)),
    np.sum: _sum,
    np.mean: lambda a: _sum(a) / len(a),
}
FUNCTIONS: dict[Any, Any] = NUMPY | {map: _map, itertools.product: _product}

OF_DICTIONARIES: dict[str, Callable[..., Any]] = {
    "get": lambda pairs, key, default=None: pairs[key] if key in pairs else default,  # noqa: SIM401
    "keys": lambda pairs: list(pairs),
    "values": lambda pairs: [pairs[key] for key in pairs],
    "items": lambda pairs: [(key, pairs[key]) for key in pairs],
}
