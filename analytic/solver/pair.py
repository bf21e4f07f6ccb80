"""Two players at play: each question, put to the models that suit it, with its error."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import RoundingError, UnresolvedError, UnsolvableError
from analytic.learners.scores import ScoreLearner
from analytic.markov.averages import is_eliminated, relaxation_time
from analytic.markov.chain import Span, cost
from analytic.markov.models import Direct, rounding
from analytic.markov.orbit import is_dense
from analytic.markov.sequences import sequence_chances
from analytic.markov.shift import sensitivity, shift_matrix, shift_vector
from analytic.solver.ladder import Ladder, Player
from analytic.solver.lock_in import LockIn, States
from analytic.solver.refinement import LOOSEST, Estimate, error_of, refine

LOCKED = 1e3  # rounds of relaxation from which a match is searched for states that it locks into
DIRECT = 2e5  # rounds of play or of relaxation up to which the chain is followed directly
MAX_SEQUENCE_COST = 2e8  # about half a minute


class Pair:
    """A span of None is the long run. Work that several questions share is done once."""

    def __init__(self, row: Player, column: Player) -> None:
        self.ladder = Ladder(row, column)
        self._lock_in = LockIn(self.ladder)
        self._learners = sum(isinstance(player, ScoreLearner) for player in (row, column))

    def frequencies(self, span: Span | None, order: int = 1) -> Estimate:
        """The expected frequency of each sequence of ``order`` outcomes, by its first round."""

        def answer(model: Direct) -> Floats:
            _check_order(model, order, model.chain.size / 30)
            return sequence_chances(model.chain, model.occupation(span), order)

        return checked(self._estimate(answer, _lengthened(span, order)))

    def path(self, rounds: Sequence[int], burn_in: int = 0, running: bool = True) -> Estimate:
        """[time, outcome]: the distribution of counted round t, or the mean of the first t."""
        last = Span(max(rounds), burn_in) if running else Span(1, burn_in + max(rounds) - 1)
        return checked(self._estimate(lambda m: m.path(rounds, burn_in, running), last, 1e-4))

    def shift(self, k: int | None) -> Estimate:
        """The stationary vector of the k-shift matrix, or with k None of its limit."""
        if k is None and self._learners == 2:
            return self.frequencies(None)  # learners forget round 1, so all columns agree
        span = None if k is None else Span(1, burn_in=k)
        matrices = []

        def answer(model: Direct) -> Floats:
            matrix = shift_matrix(model, k)
            if not np.isfinite(matrix).all():
                raise UnresolvedError
            matrices.append(matrix)
            return shift_vector(matrix, model.chain.chances @ model.chain.start())

        estimate = checked(self._estimate(answer, span))
        underflows = self._learners and matrices[-1].min() < 1e-290
        if self._is_positive(span) and not underflows:
            return estimate
        # Two grids can both round a rare transition to nothing, and then agree on a wrong vector.
        growths = [sensitivity(matrix) for matrix in matrices[-2:]]
        steady = max(growths) < 1.1 * min(growths)
        blur = 1e-14 if estimate.dropped is None else estimate.error
        return checked(estimate, blur * growths[-1] if steady else math.inf)

    def variance(self, span: Span, order: int = 1) -> tuple[Floats, Floats]:
        """The variance of one run's frequencies, and the error of each."""
        least = (0.03 / span.weight) ** 2  # an interval has no use for a fraction of one count
        values, doubts = [], []

        def answer(model: Direct) -> Floats:
            overhead = 3e3 if is_dense(model.chain) else 1e5
            _check_order(model, order, order * (cost(model.chain) + overhead))
            values.append(np.maximum(model.variance(span, order), 0))
            doubts.append(model.variance_doubt(span) + 1e-6)
            # Below 1e-10 the rounding of a rare fate's chance decides, and no finer grid helps.
            return np.log(values[-1] + least + 1e-10 * (span.weight > DIRECT))

        if not self._estimate(answer, _lengthened(span, order), aim=0.1).error < 1:
            raise UnresolvedError("the variance of such a run does not converge. Try fewer rounds.")
        error = error_of([value / least for value in values]) * least if len(values) > 1 else 0
        return values[-1], error + doubts[-1] * values[-1] + 1e-6 * least

    def models(self, span: Span | None) -> Iterator[Direct]:
        """Ever finer models for questions about this span. An exact one comes alone."""
        remembered = 0 if self._is_positive(span) else self._remembered(span)
        if remembered > DIRECT:
            reduced = None
            for reduced in self._lock_in.models(span):
                yield reduced
            # A chain too large to search for wells can still be followed, with fewer digits.
            if reduced is not None or rounding(remembered) > LOOSEST / 10:
                return
        if not self.ladder.unbounded:
            yield Direct(self.ladder.exact(span is None), rounding(remembered), exact=True)
            return
        for _, chain in self.ladder.rungs(math.inf if span is None else span.end):
            yield Direct(chain, rounding(remembered))

    @cached_property
    def relaxation_time(self) -> float | None:
        """Rounds in which the slowest mode falls by a factor e, if that can be resolved."""
        time = self._direct_relaxation
        if time is not None and time <= DIRECT:
            return time
        if self.states is not None:
            return self.states.relaxation_time
        return None if self._learners and time == math.inf else time

    @cached_property
    def states(self) -> States | None:
        """The states that learners lock into, if there are several and they can be resolved."""
        time = self._direct_relaxation
        if not self._learners or (time is not None and time < LOCKED):
            return None
        try:
            return self._lock_in.states()
        except UnsolvableError:
            return None

    @cached_property
    def _direct_relaxation(self) -> float | None:
        """On grids, any time far past what is followed directly is given as infinite."""
        cap = 10 * DIRECT
        try:
            if not self.ladder.unbounded:
                return relaxation_time(self.ladder.exact(long_run=True))
            models = (Direct(chain) for _, chain in self.ladder.rungs())
            logs = refine(models, lambda m: np.log1p([min(relaxation_time(m.chain), cap)]), aim=0.3)
        except UnsolvableError:
            return None
        if logs.error > 0.3:
            return None
        return float(np.expm1(logs.value[0])) if logs.value[0] < math.log(cap) else math.inf

    def _estimate(
        self, answer: Callable[[Direct], Floats], span: Span | None, aim: float = 0
    ) -> Estimate:
        return self._either_way(lambda pair: pair._refined(answer, span, aim), max(aim, LOOSEST))

    def _refined(
        self, answer: Callable[[Direct], Floats], span: Span | None, aim: float
    ) -> Estimate:
        return refine(self.models(span), answer, aim)

    def _either_way(self, question: Callable[[Self], Estimate], most: float = LOOSEST) -> Estimate:
        """The answer, with an error that covers reading 0.1 as a tenth or as the nearest float."""
        if self._in_decimals is None:
            return question(self)
        other = question(self._in_decimals)
        self._in_decimals.ladder.release()
        estimate = question(self)
        gap, error = np.abs(estimate.value - other.value).max(), max(estimate.error, other.error)
        if gap > most >= error:
            raise RoundingError("the decimal parameters to floats decides the answer")
        return replace(estimate, error=error + float(np.nan_to_num(gap, nan=math.inf)))

    @cached_property
    def _in_decimals(self) -> Self | None:
        given = self.ladder.players
        players = tuple(p.in_decimals() if isinstance(p, ScoreLearner) else p for p in given)
        return None if players == given else type(self)(*players)

    def _remembered(self, span: Span | None) -> float:
        """For how many rounds an error of one round can pile up."""
        rounds = math.inf if span is None else span.burn_in + span.weight
        if rounds <= 1e4 or self._direct_relaxation is None:
            return rounds
        return min(rounds, self._direct_relaxation)

    def _is_positive(self, span: Span | None) -> bool:
        """Whether the answer is found without subtracting, and so is right however slow play is."""
        if self.ladder.unbounded:
            return False
        chain = self.ladder.exact(long_run=span is None)
        return is_eliminated(chain) if span is None else is_dense(chain)


def _check_order(model: Direct, order: int, cost_of_each: float) -> None:
    sequences = model.chain.outcomes**order
    if order > 1 and sequences * cost_of_each > MAX_SEQUENCE_COST:
        raise UnsolvableError(
            f"order {order} makes {sequences:,} sequences, too many to follow through "
            f"{model.chain.size:,} states. Lower the order."
        )


def _lengthened(span: Span | None, order: int) -> Span | None:
    """The rounds that are played to finish every sequence."""
    return None if span is None else Span(span.rounds + order - 1, span.burn_in, span.discount)


def checked(estimate: Estimate, further_error: float = 0) -> Estimate:
    """Probabilities whose error is small enough to report, and covers any negative entry."""
    error, clipped = estimate.error + further_error, estimate.value.clip(0, 1)
    if not (error <= LOOSEST and np.abs(clipped - estimate.value).max() <= error):
        reached = f" (the finest grid that fits gives {error:.0e})" if LOOSEST < error < 0.5 else ""
        raise UnresolvedError(f"the frequencies cannot be computed to within {LOOSEST:g}{reached}.")
    return replace(estimate, value=clipped, error=error)
