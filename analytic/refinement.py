"""From a ladder of ever finer chains to one answer with an error estimate, or to a refusal."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from analytic.arrays import Floats

Rung = TypeVar("Rung")

AIM = 9e-11  # with the allowance for rounding, 1e-10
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
            finite = np.isfinite([value, best.value]).all()
            changes.append(float(np.abs(value - best.value).max()) if finite else math.inf)
        best = Estimate(value, _error(changes))
        if best.error <= aim or (len(changes) > 2 and min(changes[-2:]) > 100 * max(aim, 1e-4)):
            break
    return best


def _error(changes: list[float]) -> float:
    if not changes:
        return math.inf
    last = changes[-1]
    if 3 * last <= AIM:
        return min(30 * last, AIM)  # so close an agreement is no accident
    return 30 * last if len(changes) == 1 else max(3 * last, changes[-2] / 5)
