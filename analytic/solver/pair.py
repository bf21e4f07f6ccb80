"""Two players at play: each question, put to the models that suit it, with its error."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, RoundingError, UnresolvedError, UnsolvableError
from analytic.markov.chain import Span, cost
from analytic.markov.ladder import Ladder
from analytic.markov.models import Direct, rounding
from analytic.markov.orbit import is_dense
from analytic.markov.sequences import sequence_chances
from analytic.markov.shift import listed_shift, sensitivity, shift_matrix, shift_vector
from analytic.solver.climbing import DIRECT, Climbing, Sketching, is_positive
from analytic.solver.lock_in import States
from analytic.solver.methods import Question, Solver
from analytic.solver.refinement import Estimate, checked, error_of

MAX_SEQUENCE_COST = 2e8  # about half a minute
DECIMALS = "the decimal parameters to floats decides the answer"


class Pair:
    """A span of None is the long run. Work that several questions share is done once."""

    def __init__(self, ladder: Ladder, solver: Callable[[Any], Solver] = Climbing) -> None:
        self.ladder = ladder
        self.solver = solver(ladder)
        self._solver_of = solver

    def frequencies(
        self, span: Span | None, order: int = 1, tolerance: float | None = None
    ) -> Estimate:
        """The expected frequency of each sequence of ``order`` outcomes, by its first round."""

        def answer(model: Direct) -> Floats:
            _check_order(model, order, model.chain.size / 30)
            return sequence_chances(model.chain, model.occupation(span), order)

        question = Question(answer, _lengthened(span, order), order=order, tolerance=tolerance)
        return checked(self._estimate(question), tolerance=tolerance)

    def path(self, rounds: Sequence[int], burn_in: int = 0, running: bool = True) -> Estimate:
        """[time, outcome]: the distribution of counted round t, or the mean of the first t."""
        last = Span(max(rounds), burn_in) if running else Span(1, burn_in + max(rounds) - 1)
        question = Question(lambda model: model.path(rounds, burn_in, running), last, aim=1e-4)
        return checked(self._estimate(question))

    def shift(self, k: int | None, tolerance: float | None = None) -> Estimate:
        """The stationary vector of the k-shift matrix, or with k None of its limit."""
        if k is None and self.ladder.forgets:
            return self.frequencies(None, tolerance=tolerance)  # all columns agree
        if k is None and (ladders := self.ladder.restarts()):
            return checked(self._restarted_shift(ladders), tolerance=tolerance)
        try:
            return self._followed_shift(k, tolerance)
        except UnsolvableError:
            if k is None or not (readings := self.ladder.machines(k + 1)):
                raise
        vectors = [listed_shift(row, column, k) for row, column in readings]
        if (gap := float(np.ptp(vectors, axis=0).max())) > LOOSEST:
            raise RoundingError(DECIMALS)
        estimate = Estimate(vectors[0], rounding(k) + gap, len(vectors[0]) ** k)
        return checked(estimate, tolerance=tolerance)

    def variance(self, span: Span, order: int = 1) -> tuple[Floats, Floats]:
        """The variance of one run's frequencies, and the error of each."""
        least = (0.03 / span.weight) ** 2  # an interval has no use for a fraction of one count
        values: list[Floats] = []
        doubts = []

        def answer(model: Direct) -> Floats:
            overhead = 3e3 if is_dense(model.chain) else 1e5
            _check_order(model, order, order * (cost(model.chain) + overhead))
            if model.exact:
                values.clear()
            values.append(np.maximum(model.variance(span, order), 0))
            lost = 0 if model.dropped is None else 2 * model.doubt
            doubts.append((model.variance_doubt(span) + 1e-6) * values[-1] + lost)
            # Below 1e-10 the rounding of a rare fate's chance decides, and no finer grid helps.
            return np.log(values[-1] + least + 1e-10 * (span.weight > DIRECT))

        if not self._estimate(Question(answer, _lengthened(span, order), aim=0.1)).error < 1:
            raise UnresolvedError("the variance of such a run does not converge. Try fewer rounds.")
        error = error_of([value / least for value in values]) * least if len(values) > 1 else 0
        return values[-1], error + doubts[-1] + 1e-6 * least

    @cached_property
    def relaxation_time(self) -> float | None:
        """Rounds in which the slowest mode falls by a factor e, if that can be resolved."""
        return self.solver.relaxation_time()

    @cached_property
    def states(self) -> States | None:
        """The states that learners lock into, if there are several and they can be resolved."""
        return self.solver.states()

    @cached_property
    def locks_in(self) -> bool:
        """Whether there are several states, if possible without finding them."""
        quick = isinstance(self.solver, Sketching) and self.solver
        return quick.locks_in() if quick else self.states is not None

    @cached_property
    def sketch(self) -> States | None:
        """The states, if that is quicker to 0.02 only, and their stays to 30%."""
        return self.solver.sketch if isinstance(self.solver, Sketching) else self.states

    @cached_property
    def sketch_time(self) -> float | None:
        """The relaxation time, from the sketch where it takes the states."""
        quick = isinstance(self.solver, Sketching) and self.solver
        return quick.sketch_time() if quick else self.relaxation_time

    def disown_future(self) -> None:
        """For a pair that stands for another over some rounds only: nothing slow is reported."""
        self.relaxation_time = self.sketch_time = self.states = self.sketch = None
        self.locks_in = False

    @cached_property
    def _in_decimals(self) -> "Pair | None":
        ladder = self.ladder.in_decimals()
        return None if ladder is None else Pair(ladder, self._solver_of)

    def _followed_shift(self, k: int | None, tolerance: float | None) -> Estimate:
        span = None if k is None else Span(1, burn_in=k)
        matrices: list[Floats] = []

        def answer(model: Direct) -> Floats:
            matrix = shift_matrix(model, k)
            if not np.isfinite(matrix).all():
                raise UnresolvedError
            if model.exact:  # whatever was tried before it
                matrices.clear()
            matrices.append(matrix)
            return shift_vector(matrix, model.chain.chances @ model.chain.start())

        estimate = checked(
            self._estimate(Question(answer, span, tolerance=tolerance)), 0, tolerance
        )
        underflows = self.ladder.learns and matrices[-1].min() < 1e-290
        if is_positive(self.ladder, span) and not underflows:
            return estimate
        # Two grids can both round a rare transition to nothing, and then agree on a wrong vector.
        growths = [sensitivity(matrix) for matrix in matrices[-2:]]
        steady = max(growths) < 1.1 * min(growths)
        blur = 1e-14 if estimate.dropped is None else estimate.error
        return checked(estimate, blur * growths[-1] if steady else math.inf, tolerance)

    def _restarted_shift(self, ladders: Sequence[Ladder]) -> Estimate:
        columns = [Pair(ladder, self._solver_of).frequencies(None) for ladder in ladders]
        matrix = np.array([column.value for column in columns]).T
        error = max(column.error for column in columns) * len(matrix) * sensitivity(matrix)
        vector = shift_vector(matrix, self.frequencies(Span(1)).value)
        return Estimate(vector, error, method=columns[0].method)

    def _estimate(self, question: Question) -> Estimate:
        """The answer, with an error that covers reading 0.1 as a tenth or as the nearest float."""
        if self._in_decimals is None:
            return self.solver.estimate(question)
        other = self._in_decimals.solver.estimate(question)
        self._in_decimals.ladder.release()
        estimate = self.solver.estimate(question)
        gap, error = np.abs(estimate.value - other.value).max(), max(estimate.error, other.error)
        if gap > max(question.aim, LOOSEST) >= error:
            raise RoundingError(DECIMALS)
        return replace(estimate, error=error + float(np.nan_to_num(gap, nan=math.inf)))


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
