"""From a ladder of ever finer chains to one answer with an error estimate, or to a refusal."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from analytic.arrays import Floats

Rung = TypeVar("Rung")

AIM = 1e-10
LOOSEST = 1e-3  # an answer less accurate than this is refused


@dataclass(frozen=True, eq=False)
class Estimate:
    value: Floats
    error: float  # absolute, for every entry

    @property
    def is_usable(self) -> bool:
        return self.error <= LOOSEST


def refine(rungs: Iterable[Rung], answer: Callable[[Rung], Floats], aim: float = AIM) -> Estimate:
    """The answer on the first rung whose error estimate meets ``aim``, or else on the last.

    The change from one rung to the next measures the coarser one's error, which is some ten times
    the finer one's. Two errors can be nearly equal by chance, so the change before counts too.
    """
    best = Estimate(np.array(math.nan), math.inf)
    changes: list[float] = []
    for rung in rungs:
        value = answer(rung)
        if best.value.ndim:
            changes.append(float(np.nan_to_num(np.abs(value - best.value).max(), nan=math.inf)))
        best = Estimate(value, _error(changes))
        if best.error <= aim:
            break
    return best


def _error(changes: list[float]) -> float:
    if not changes:
        return math.inf
    if len(changes) == 1:
        return 30 * changes[0]
    return min(30 * changes[-1], max(3 * changes[-1], changes[-2] / 3))
