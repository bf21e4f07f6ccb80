"""The solver for learners with alpha = 1, whose outcomes are exchangeable: methods in order.

A finite horizon is put to the chain of counts, and its error is the mass that was dropped. Counts
grow too many when the steps are small and in no simple ratio. That is when functions of the leads
are smooth, so grids take over.

The long run weighs each fate by its chance from the start. Where there is no fate and the leads are
known to keep returning, it is their stationary distribution. Anything else is refused.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np

from analytic.core.errors import LOOSEST, RoundingError, UnresolvedError
from analytic.learners.counts import MAX_WORK, Counts, Shares
from analytic.learners.fates import Drifts
from analytic.learners.ladder import MAX_PUSH, LearnerLadder, Player, fits
from analytic.learners.transfer import Transfer
from analytic.markov.chain import Span
from analytic.markov.ladder import DENSITIES
from analytic.markov.models import Direct, rounding
from analytic.solver.climbing import DIRECT, Sketching
from analytic.solver.exchangeable_models import MAX_COST, WINDOWS, Averaged, Counted, Restarted
from analytic.solver.lock_in import States
from analytic.solver.methods import Question, first_answer
from analytic.solver.pair import Pair
from analytic.solver.refinement import Estimate, checked, refine

MOST_DROPPED = 1e-9
RISKS = 1e-12, 1e-20, 1e-28  # a long horizon gives a rare state many chances, and needs the later
ROUGH_RISK = 1e-6
MOST_DROPPED_ROUGHLY = 1e-4

Models = Callable[[], Iterable[Direct]]


def pair_of(row: Player, column: Player) -> Pair:
    """Score learners or machines, with the solver that suits them."""
    ladder = LearnerLadder(row, column)
    return Pair(ladder, Exchangeable if ladder.is_exchangeable else Sketching)


class Exchangeable:
    def __init__(self, ladder: LearnerLadder) -> None:
        self.ladder = ladder
        self._counted: dict[tuple[int, bool], Counted | UnresolvedError] = {}

    def estimate(self, question: Question) -> Estimate:
        name, estimate = first_answer(self.methods(question))
        return replace(estimate, method=name)

    def methods(self, question: Question) -> dict[str, Callable[[], Estimate]]:
        """Those that suit the question, by name, in the order in which they are tried."""
        span, order = question.span, question.order
        if span is None and order and self._drifts.fates():
            return {"the chances of locking in": partial(self._weighed, order)}
        chain, *others = (
            (name, partial(self._refined, question, models))
            for name, models in self._sources(span, rough=question.aim > 0).items()
        )
        if span is None or order != 1:
            return dict([chain, *others])
        played = "the counts, one round at a time", partial(self._played, span, RISKS[0])
        roughly = "the counts, dropping more", partial(self._played, span, ROUGH_RISK)
        return dict([chain, played, *others, roughly])

    def models(self, span: Span | None) -> Iterable[Direct]:
        return first_answer(self._sources(span))[1]

    def relaxation_time(self) -> float | None:
        """A fate is never left. Without one, the sums of the steps may still keep a phase."""
        return math.inf if self._drifts.fates() else None

    def states(self) -> States | None:
        if len(self._drifts.fates()) < 2:
            return None
        try:
            shares = Counts(*self.ladder.parts, ROUGH_RISK).shares(MAX_WORK / 20)
        except RoundingError:
            return None
        if shares.error > LOOSEST:
            return None
        frequencies = np.array([fate.frequencies for fate in self._drifts.fates()])
        never = np.full(len(frequencies), math.inf)
        errors = np.full(len(never), shares.error)
        return States(frequencies, shares.chances, errors, never, np.zeros(len(never)), math.inf)

    def _sources(self, span: Span | None, rough: bool = False) -> dict[str, Models]:
        """The methods that give models, of which any question can be asked."""
        if span is None:
            if self._drifts.fates() or not self._drifts.is_decided():
                raise UnresolvedError(
                    "with alpha 1 these players are not known to settle, or to have a stationary "
                    "state."
                )
            return {
                "a chain of all likely counts": self._restarted,
                "grids of scores": lambda: (Averaged(g, self._drifts) for g in self._grids(None)),
            }
        sources: dict[str, Models] = {
            "a chain of all likely counts": lambda: [self._counts(span.end, rough=False)]
        }
        if rough:
            sources["a chain that drops more"] = lambda: [self._counts(span.end, rough=True)]
        return sources | {"grids of scores": lambda: map(Direct, self._grids(span.end))}

    def _refined(self, question: Question, models: Models) -> Estimate:
        rounded = rounding(1e3 if question.span is None else min(question.span.end, DIRECT))
        tolerance = question.tolerance and max(question.tolerance - rounded, rounded / 100)
        estimate = refine(models(), question.answer, question.aim, tolerance)
        if not np.isfinite(estimate.error):
            raise UnresolvedError("no convergence at the sizes that fit.")
        estimate = replace(estimate, error=estimate.error + rounded)
        return checked(estimate) if question.order else estimate

    def _played(self, span: Span, risk: float) -> Estimate:
        counts = Counts(*self.ladder.parts, risk)
        value, dropped, rounds = counts.played(span)
        return checked(Estimate(value, dropped + counts.doubt(rounds), dropped=dropped))

    def _weighed(self, order: int) -> Estimate:
        fates = self._drifts.fates()
        if order > 1 and any(len(fate.actions) < 2 for fate in fates):
            raise UnresolvedError("one player may keep changing, and its sequences are not known.")
        patterns = np.array(
            [reduce(np.kron, [np.asarray(fate.frequencies)] * order) for fate in fates]
        )
        if len(fates) == 1 and self._drifts.is_decided():
            return Estimate(patterns[0], 1e-12)
        shares = self._shares
        if not shares.error <= LOOSEST:
            raise UnresolvedError(
                f"with alpha 1 the long run is undecided for {min(shares.error, 1):.2%} of runs."
            )
        dropped = max(1 - float(shares.chances.sum()), 0)
        value = shares.chances @ patterns / shares.chances.sum()
        return Estimate(value, shares.error, dropped=dropped)

    @cached_property
    def _drifts(self) -> Drifts:
        return Drifts(*self.ladder.parts)

    @cached_property
    def _shares(self) -> Shares:
        shares = Counts(*self.ladder.parts, RISKS[0]).shares()
        if shares.error > ROUGH_RISK:
            rough = Counts(*self.ladder.parts, ROUGH_RISK).shares()
            return min(shares, rough, key=lambda shares: shares.error)
        return shares

    def _counts(self, rounds: int, rough: bool) -> Counted:
        """The chain of counts. It, or its refusal, is kept for other questions on these rounds."""
        if (key := (rounds, rough)) not in self._counted:
            self._counted = {k: found for k, found in self._counted.items() if k[0] == rounds}
            try:
                self._counted[key] = self._fewest_dropped(rounds, rough)
            except UnresolvedError as refusal:
                self._counted[key] = refusal.with_traceback(None)
        if isinstance(found := self._counted[key], UnresolvedError):
            raise found
        return found

    def _fewest_dropped(self, rounds: int, rough: bool) -> Counted:
        risks, most = ([ROUGH_RISK], MOST_DROPPED_ROUGHLY) if rough else (RISKS, MOST_DROPPED)
        for risk in risks:
            if (model := Counted(Counts(*self.ladder.parts, risk), rounds)).dropped < most:
                return model
        raise UnresolvedError(f"it drops a mass of {model.dropped:.0e}.")

    def _restarted(self) -> list[Direct]:
        counts = (Counts(*self.ladder.parts, risk) for risk in (1e-10, 1e-14))
        return [Restarted(each.chain(math.inf)) for each in counts]

    def _grids(self, rounds: int | None) -> Iterator[Transfer]:
        """Where the drifts allow, the grids stop short, but further out on each rung."""
        decided = self._drifts.is_decided()
        if np.abs(self._drifts.pushes).max() > MAX_PUSH:
            raise UnresolvedError("the choice is too abrupt.")
        for density in DENSITIES[2:]:
            bound = self._drifts.extent(math.exp(-density)) if decided else math.inf
            played = rounds or WINDOWS * math.ceil(bound / self._drifts.slowest())
            chain = Transfer(*self.ladder.parts, density, played, bound)
            if not fits(chain, MAX_COST / 2):
                if density == DENSITIES[2]:
                    raise UnresolvedError("even the coarsest is too large.")
                return
            yield chain
