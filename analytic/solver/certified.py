"""Climbing a ladder of polynomials until the rungs agree, and the residual shows them right to."""

import math
from collections.abc import Iterator

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, UnresolvedError
from analytic.markov.chain import Chain, Span
from analytic.markov.models import Direct, Locked, rounding
from analytic.markov.wells import Wells
from analytic.rules.ladder import RuleLadder
from analytic.rules.product import Product
from analytic.rules.residual import FORGOTTEN, SHORT, Residual
from analytic.solver.absorbing import RuleLockIn
from analytic.solver.climbing import DIRECT, Climbing
from analytic.solver.methods import Question
from analytic.solver.refinement import Estimate, aim_at, change, error_of
from analytic.solver.well_ladder import LABORIOUS

WORK_PER_COST = 10  # a dense product is this much quicker than what ``chain.cost`` counts
COSTLY = 3e8  # the work from which slow convergence is not pursued
SLOW = 1e-5  # a residual at a costly rung from which the rungs that are left will not reach the aim
FALL = 2  # of the misfit from rung to rung, which a kink or a jump does not reach
HOPELESS = 5  # times the loosest error: an error at a costly rung from which they reach nothing
SLOWING = 1.4  # of the slowest mode that is no well, from rung to rung, if true play has no slowest


class Certified:
    def __init__(self, ladder: RuleLadder) -> None:
        self.ladder = ladder
        self.climbing = Climbing(ladder, RuleLockIn(ladder))
        self._bounds: dict[tuple[Chain, Span | None], float] = {}

    def models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]:
        rounds = math.inf if span is None else span.end
        next(self.ladder.rungs(rounds), None)  # which raises the reason if there are none
        if self.ladder.is_bounded:
            return self.climbing.models(span, tolerance)
        return (Direct(chain, rounding(rounds)) for _, chain in self.ladder.rungs(rounds))

    def estimate(self, question: Question) -> Estimate:
        loosest = max(LOOSEST, question.tolerance or 0, 10 * question.aim)
        values: list[Floats] = []
        found: list[Estimate] = []
        searches: list[Wells] = []
        skipped, misfit = None, math.inf
        for model in self.models(question.span, question.tolerance):
            assert isinstance(model.chain, Product)
            try:
                with np.errstate(over="ignore", invalid="ignore"):  # a poor fit may grow
                    values.append(question.answer(model))
            except (UnresolvedError, np.linalg.LinAlgError):
                values.append(np.array(math.nan))
            unsettled, work = self._unsettled(values, model, question), model.chain.work
            aim = question.tolerance or max(question.aim, aim_at(work / WORK_PER_COST))
            stalls, misfit = model.chain.misfit > max(misfit / FALL, 1e-9), model.chain.misfit
            if stalls and work > COSTLY / 30 and model.chain.dimension == 1:
                aim = question.tolerance or max(aim, SLOW)
            if isinstance(model, Locked):
                searches.append(model.wells)
                if unsettled > loosest and _keep_slowing(searches):
                    skipped = None
                    break
            if unsettled > (loosest if work > COSTLY else aim):
                skipped = model, unsettled
                if work > COSTLY and stalls and HOPELESS * loosest < unsettled < math.inf:
                    break
                continue
            bound, skipped = self._bound(model, question, aim), None
            found.append(_estimate(model, values[-1], max(unsettled, bound)))
            # Finer rungs do nothing for rounding, so that much is not held against the aim.
            if (error := found[-1].error) - min(model.doubt, 1e-9) <= aim:
                return found[-1]
            if work > COSTLY:
                futile = stalls or bound > SLOW
            else:
                futile = stalls and len(found) > 1 and error > max(found[-2].error / FALL, SLOW)
            if futile and error < LOOSEST and not question.tolerance:
                break
            if stalls and work > COSTLY and HOPELESS * loosest < bound < math.inf:
                break
        if skipped and skipped[1] <= loosest:
            model, unsettled = skipped
            bound = self._bound(model, question, unsettled)
            found.append(_estimate(model, values[-1], max(unsettled, bound)))
        # Other questions keep more of the last rung than its value, and so cannot take an earlier.
        found = found if question.order else [each for each in found if each.value is values[-1]]
        if not any(each.error <= loosest for each in found):
            cause = "a jump in a rule, a steep choice or a very long memory can do that"
            jagged = self.ladder.is_jagged(question.span.end if question.span else math.inf)
            slow = not values or _keep_slowing(searches)
            if not jagged and (slow or (self.ladder.is_bounded and self.climbing.states())):
                cause = "play forgets its past too slowly"
            raise UnresolvedError(f"the answer cannot be shown to be within {loosest:g}: {cause}.")
        return min(found, key=lambda each: each.error)

    def _unsettled(self, values: list[Floats], model: Direct, question: Question) -> float:
        """Where the residual is of these very numbers, the rung before need only agree."""
        error = float(error_of(values, together=True))
        if question.order == 1 and len(values) > 2 and not isinstance(model, Locked):
            return min(error, float(change(*values[-2:]).max()))
        return error

    def _bound(self, model: Direct, question: Question, aim: float) -> float:
        """From the residual of the frequencies. A sequence has one for each of its rounds."""
        if question.aim >= LOOSEST:  # a variance, which is never used without its mean
            return 0
        chain, span, times = model.chain, question.span, question.order or 1
        assert isinstance(chain, Product)
        if self._bounds.get((chain, span), math.inf) > aim / times:
            try:
                residual = Residual(chain, span, self._slowest(model, span))
                self._bounds[chain, span] = residual.bound(aim / times)
            except (UnresolvedError, np.linalg.LinAlgError):
                return math.inf
        return times * self._bounds[chain, span]

    def _slowest(self, model: Direct, span: Span | None) -> float:
        """The relaxation time of what the model follows round by round, or more."""
        if isinstance(model, Locked):
            return model.wells.settling / FORGOTTEN
        if not self.ladder.is_bounded or (span is not None and span.end <= SHORT):
            return DIRECT
        time = self.climbing.direct_relaxation
        return DIRECT if time is None else min(max(time, model.chain.memory), DIRECT)


def _keep_slowing(searches: list[Wells]) -> bool:
    """Whether each rung finds slower modes, as where a wait grows without bound near an edge.

    A long wait that has a bound looks the same until the fit resolves it. So only the last rungs
    that can be searched, which may take a minute, are given up for this.
    """
    times = np.array([wells.fast_time for wells in searches[-3:]])
    grows = len(times) == 3 and (times[1:] > SLOWING * times[:-1]).all()
    return bool(grows and searches[-1].work > LABORIOUS)


def _estimate(model: Direct, value: Floats, error: float) -> Estimate:
    return Estimate(value, error + model.doubt, model.chain.size, method="polynomials")
