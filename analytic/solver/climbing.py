"""The usual solver: it climbs a ladder, and reduces each rung to its wells where play is slow."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, UnsolvableError
from analytic.markov.averages import is_eliminated, relaxation_time, slowest_rate, time_of
from analytic.markov.chain import Span
from analytic.markov.ladder import Ladder
from analytic.markov.models import Direct, rounding
from analytic.markov.orbit import is_dense
from analytic.solver.lock_in import LockIn, Reduction, States
from analytic.solver.methods import Question
from analytic.solver.refinement import Estimate, refine

LOCKED = 1e3  # rounds of relaxation from which a match is searched for states that it locks into
DIRECT = 2e5  # rounds of play or of relaxation up to which the chain is followed directly
STILL = 1e-9  # no grid's error comes this near to cancelling a rate by chance, so one grid will do

T = TypeVar("T")


class Climbing:
    def __init__(self, ladder: Ladder, lock_in: Reduction | None = None) -> None:
        self.ladder = ladder
        self._lock_in = lock_in or LockIn(ladder)

    def estimate(self, question: Question) -> Estimate:
        models = self.models(question.span, question.tolerance, question.order)
        return refine(models, question.answer, question.aim, question.tolerance)

    def models(
        self, span: Span | None, tolerance: float | None = None, order: int | None = None
    ) -> Iterator[Direct]:
        remembered = 0 if is_positive(self.ladder, span) else self._remembered(span)
        if remembered > DIRECT:
            reduced = None
            for reduced in self._lock_in.models(span, tolerance, order):
                yield reduced
            # A chain too large to search for wells can still be followed, with fewer digits.
            if reduced is not None or rounding(remembered) > LOOSEST / 10:
                return
        if self.ladder.is_exact:
            yield Direct(self.ladder.exact(span is None), rounding(remembered), exact=True)
            return
        for _, chain in self.ladder.rungs(math.inf if span is None else span.end):
            yield Direct(chain, rounding(remembered))

    def relaxation_time(self) -> float | None:
        return self._relaxation(lambda: self._states)

    def states(self) -> States | None:
        return self._states

    @cached_property
    def _states(self) -> States | None:
        return self._if_slow(self._lock_in.states)

    @cached_property
    def direct_relaxation(self) -> float | None:
        """On grids, any time far past what is followed directly is given as infinite."""
        cap = 10 * DIRECT
        rates: list[float] = []

        def models() -> Iterator[Direct]:
            for _, chain in self.ladder.rungs():
                yield Direct(chain)
                if len(rates) == 1 and abs(rates[0]) < STILL:
                    return

        def log_time(model: Direct) -> Floats:
            rates.append(slowest_rate(model.chain))
            return np.log1p([min(time_of(rates[-1]), cap)])

        try:
            if self.ladder.is_exact:
                return relaxation_time(self.ladder.exact(long_run=True))
            logs = refine(models(), log_time, aim=0.3)
        except UnsolvableError:
            return None
        if logs.error > 0.3:
            return math.inf if len(rates) == 1 and abs(rates[0]) < STILL else None
        return float(np.expm1(logs.value[0])) if logs.value[0] < math.log(cap) else math.inf

    def _relaxation(self, find_states: Callable[[], States | None]) -> float | None:
        time = self.direct_relaxation
        if time is not None and time <= DIRECT:
            return time
        if (states := find_states()) is not None:
            return states.relaxation_time
        return None if self.ladder.learns and time == math.inf else time

    def _if_slow(self, search: Callable[[], T]) -> T | None:
        if not self.ladder.learns:
            return None
        if (time := self.direct_relaxation) is None or time >= LOCKED:
            with suppress(UnsolvableError):
                return search()
        return None

    def _remembered(self, span: Span | None) -> float:
        """For how many rounds an error of one round can pile up."""
        rounds = math.inf if span is None else span.burn_in + span.weight
        if rounds <= 1e4 or self.direct_relaxation is None:
            return rounds
        return min(rounds, self.direct_relaxation)


class Sketching(Climbing):
    """It can also tell cheaply whether play locks in, and roughly into what."""

    _lock_in: LockIn

    def __init__(self, ladder: Ladder) -> None:
        super().__init__(ladder)

    def locks_in(self) -> bool:
        return bool(self._if_slow(self._lock_in.wells.has_several))

    @cached_property
    def sketch(self) -> States | None:
        return self._if_slow(lambda: self._lock_in.states(rough=True))

    def sketch_time(self) -> float | None:
        return self._relaxation(lambda: self.sketch)


def is_positive(ladder: Ladder, span: Span | None) -> bool:
    """Whether the answer is found without subtracting, and so is right however slow play is."""
    if not ladder.is_exact:
        return False
    chain = ladder.exact(long_run=span is None)
    return is_eliminated(chain) if span is None else is_dense(chain)
