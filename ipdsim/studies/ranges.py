"""The values along an axis: a list, or a range ``{from, to, count}`` or ``{from, to, step}``."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.options import Choice, Count, Real

MAX_VALUES = 100_000
LOG_DIGITS = 12  # drops the rounding of the logarithms, so that a value reads 0.01 on any machine

KEYS = "from", "to", "count", "step", "scale"
FROM, TO, STEP = (Real(name, "A number of a range.", -1e15, 1e15) for name in (*KEYS[:2], "step"))
COUNT = Count("count", "Values in a range, with both its ends.", 1, MAX_VALUES)
SCALE = Choice("scale", "Whether a range has equal steps or equal ratios.", ("linear", "log"))


def flattened(axes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Paths and their values. TOML reads an unquoted ``row.alpha`` as a table in a table."""
    for key, given in axes.items():
        path = prefix + str(key).strip()
        if isinstance(given, Mapping) and given and not _is_range(given):
            yield from flattened(given, f"{path}.")
        else:
            yield path, given


def expanded(given: Any, *, whole: bool = False) -> list[Any]:
    """The values. On a log scale those of a ``whole`` parameter are rounded to whole numbers."""
    if isinstance(given, Mapping):
        return _range({str(key).lower(): value for key, value in given.items()}, whole)
    if isinstance(given, str) or not np.iterable(given):
        return [given]
    if isinstance(given, set | frozenset):
        raise InputError("a set has no order. Give a list.")
    values = list(given)
    _check_count(len(values))
    return values


def _is_range(table: Mapping[str, Any]) -> bool:
    """A table of single values is a range, even a mistyped one. Other tables lead to axes."""
    single = all(isinstance(value, str) or not np.iterable(value) for value in table.values())
    return single and (len(table) > 1 or any(str(key).lower() in KEYS for key in table))


def _range(given: dict[str, Any], whole: bool) -> list[float]:
    for key in given:
        if key not in KEYS:
            raise unknown("range key", key, KEYS)
    if not {"from", "to"} <= given.keys() or ("count" in given) == ("step" in given):
        raise InputError(
            "a range needs from, to and one of count and step, "
            "such as { from = 0.1, to = 0.9, count = 9 }."
        )
    first, last = FROM(given["from"]), TO(given["to"])
    if "count" in given and COUNT(given["count"]) == 1 and first != last:
        raise InputError(f"count must be at least 2 to reach from {first:g} to {last:g}, got 1.")
    if SCALE(given.get("scale", "linear")) == "log":
        if "step" in given or min(first, last) <= 0:
            raise InputError("a log scale needs a count, and both ends above 0.")
        values = np.geomspace(first, last, COUNT(given["count"])).tolist()
        rounded = (round(value) if whole else float(f"{value:.{LOG_DIGITS}g}") for value in values)
        return list(dict.fromkeys(rounded))
    # In exact decimals 0.1 + 2 * 0.1 is the 0.3 that a list would hold, with the same seed.
    start, span = Fraction(repr(first)), Fraction(repr(last)) - Fraction(repr(first))
    if "count" in given:
        count = COUNT(given["count"])
        step = span / max(count - 1, 1)
    else:
        step = Fraction(repr(STEP(given["step"])))
        if not step or span / step < 0:
            raise InputError(f"step {float(step):g} does not lead from {first:g} to {last:g}.")
        count = span // step + 1
        _check_count(count)
    return [float(start + index * step) for index in range(count)]


def _check_count(count: int) -> None:
    if not 1 <= count <= MAX_VALUES:
        raise InputError(f"an axis needs between 1 and {MAX_VALUES:,} values, got {count:,}.")
