"""The solver for players given as callables: enumeration, or polynomials with a check."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import LOOSEST, UnresolvedError
from analytic.learners.ladder import Player, machine_if_finite
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Chain, Span
from analytic.markov.finite import FiniteChain, Machine
from analytic.markov.ladder import MAX_COST, Ladder
from analytic.markov.models import Direct, Locked, rounding
from analytic.rules.adaptive import Adaptive, Table
from analytic.rules.enumeration import enumerated, machine, sure_rounds
from analytic.rules.exits import absorbs
from analytic.rules.ladder import FiniteLadder, RuleLadder, Seat
from analytic.rules.product import Product
from analytic.rules.residual import Residual
from analytic.solver.absorbing import SMOOTH, Absorbing
from analytic.solver.climbing import DIRECT, LOCKED, Climbing
from analytic.solver.exchangeable import pair_of
from analytic.solver.lock_in import LockIn, States
from analytic.solver.methods import Question
from analytic.solver.pair import Pair
from analytic.solver.refinement import MODEST_AIM, Estimate, aim_at, change, error_of

T = TypeVar("T")

FEW = 6000  # sequences of outcomes, up to which listing them is as quick as fitting
WORK_PER_COST = 10  # a dense product is this much quicker than what ``chain.cost`` counts
COSTLY = 3e8  # the work from which slow convergence is not pursued
SLOW, HOPELESS = 1e-5, 2e-2  # errors at a costly rung from which the next will not reach the aim
FORGOTTEN = 20  # relaxation times


def rule_pair(row: Adaptive | Player, column: Adaptive | Player, shape: tuple[int, int]) -> Pair:
    """Two players, at least one of them given as callables, with the solver that suits them."""
    given = [p if isinstance(p, Adaptive) else machine_if_finite(p) for p in (row, column)]
    first, second = (_seat(given, seat, shape) for seat in (0, 1))
    machines = [machine(s.table, s.states) if s.states else None for s in (first, second)]
    if machines[0] and machines[1]:
        return Pair(FiniteLadder(FiniteChain.of(machines[0], machines[1]), shape), Finite)
    if machines[0] and isinstance(column, ScoreLearner):
        return pair_of(machines[0], column)
    if machines[1] and isinstance(row, ScoreLearner):
        return pair_of(row, machines[1])
    # Play that leaves little to chance can have few states, though each player has many.
    with suppress(UnresolvedError, ValueError):
        return Pair(FiniteLadder(enumerated((first.table, second.table), math.inf), shape), Finite)
    return Pair(RuleLadder(first, second), Fitted)


def _seat(players: list[Adaptive | Player], seat: int, shape: tuple[int, int]) -> Seat:
    player, other = players[seat], players[1 - seat]
    met: Iterable[int] = range(shape[1 - seat])
    if isinstance(other, Machine):
        met = np.flatnonzero((other.log_policy > -np.inf).any(axis=0)).tolist()
    if isinstance(player, Machine):
        return Seat(Table(Adaptive.of_machine(player), seat, shape, met), finite=True)
    adaptive = Adaptive.of_learner(player) if isinstance(player, ScoreLearner) else player
    return Seat(Table(adaptive, seat, shape, met))


class Finite(Climbing):
    """An exact chain, whose closed classes are listed as the states that play locks into."""

    def estimate(self, question: Question) -> Estimate:
        return replace(super().estimate(question), method="enumeration")

    def states(self) -> States | None:
        time = self.relaxation_time()
        return Absorbing(self.ladder).states() if time is None or time >= LOCKED else None


class Fitted:
    def __init__(self, ladder: RuleLadder) -> None:
        self.ladder = ladder
        self._climbing = Climbing(ladder, _Slow(ladder))
        self._listed: dict[int, FiniteChain | None] = {}
        self._bounds: dict[tuple[Chain, Span | None], float] = {}

    def estimate(self, question: Question) -> Estimate:
        """By polynomials, unless listing the states is as quick, or gives what they cannot."""
        span, fitted = question.span, None
        if not self._are_few(span):
            try:
                fitted = self._fitted(question)
            except (UnresolvedError, ValueError):
                if not self._enumerated(span, question.order):
                    raise
            if fitted and fitted.error <= (question.tolerance or max(question.aim, MODEST_AIM)):
                return fitted
        model = self._enumerated(span, question.order)
        if model and not (fitted and fitted.error < model.doubt):
            value = question.answer(model)
            return Estimate(value, model.doubt, model.chain.size, method="enumeration")
        return fitted or self._fitted(question)

    def models(self, span: Span | None) -> Iterable[Direct]:
        with suppress(UnresolvedError, ValueError):
            if span is None or span.end > sure_rounds(self.ladder.tables):
                next(self.ladder.rungs(math.inf if span is None else span.end), None)
                return self._models(span)
        return [model] if (model := self._enumerated(span)) else []

    def relaxation_time(self) -> float | None:
        return self._if_bounded(self._climbing.relaxation_time)

    def states(self) -> States | None:
        return self._if_bounded(self._climbing.states)

    def _if_bounded(self, question: Callable[[], T]) -> T | None:
        with suppress(ValueError):  # a rule may be undefined in rounds that were not asked about
            return question() if self.ladder.is_bounded else None
        return None

    def _are_few(self, span: Span | None) -> bool:
        return span is not None and span.end - 1 <= math.log(FEW, math.prod(self.ladder.actions))

    def _enumerated(self, span: Span | None, order: int | None = 1) -> Direct | None:
        """A discounted span may be cut short, with the weight of the rest as its error."""
        if span is None:
            return None
        lengths, lead = [span.end], span.burn_in + (order or 1) - 1
        if 0 < span.discount < 1:
            needed = lead + math.ceil(math.log(1e-13, span.discount))
            lengths = [min(needed, span.end), sure_rounds(self.ladder.tables)]
        for rounds in lengths:
            rest = 0 if rounds >= span.end else span.discount ** max(rounds - lead, 0)
            if rest < LOOSEST and (chain := self._list(rounds)):
                return Direct(chain, rest + rounding(rounds), exact=True)
        return None

    def _list(self, rounds: int) -> FiniteChain | None:
        if rounds not in self._listed:
            self._listed[rounds] = None
            with suppress(UnresolvedError):
                self._listed[rounds] = enumerated(self.ladder.tables, rounds)
        return self._listed[rounds]

    def _models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]:
        rounds = math.inf if span is None else span.end
        next(self.ladder.rungs(rounds), None)  # or else why there are none
        if self.ladder.is_bounded:
            return self._climbing.models(span, tolerance)
        return (Direct(chain, rounding(rounds)) for _, chain in self.ladder.rungs(rounds))

    def _fitted(self, question: Question) -> Estimate:
        """Climbs until the rungs agree, and the residual shows that they are right to."""
        values: list[Floats] = []
        best, rough = Estimate(np.array(math.nan), math.inf), question.aim >= LOOSEST
        loosest, unchecked = max(LOOSEST, question.aim, question.tolerance or 0), None
        for model in self._models(question.span, question.tolerance):
            chain = model.chain
            assert isinstance(chain, Product)
            try:
                values.append(question.answer(model))
            except (UnresolvedError, np.linalg.LinAlgError):
                values.append(np.array(math.nan))
            error = float(error_of(values, together=True))
            if question.order == 1 and len(values) > 2:
                # The residual is of these very numbers, so the rung before need only agree.
                error = min(error, float(change(*values[-2:]).max()))
            aim = question.tolerance or max(question.aim, aim_at(chain.work / WORK_PER_COST))
            costly, bound = chain.work > COSTLY, 0.0
            if not rough and error <= (loosest if costly else aim):
                bound = self._bound(model, question, aim)
            elif not rough:
                unchecked, bound = (model, values[-1], error), math.inf
            error = max(error, bound) + model.doubt
            if error <= best.error or rough:
                best = Estimate(values[-1], error, chain.size, method="polynomials")
            # Finer rungs do nothing for rounding, so that much is not held against the aim.
            if error - min(model.doubt, 1e-9) <= aim or (
                costly and not question.tolerance and SLOW < bound <= error < LOOSEST
            ):
                return best
            if (
                costly
                and len(values) > 2
                and change(*values[-2:]).max() > max(HOPELESS, 10 * loosest)
            ):
                break
        if unchecked and unchecked[2] < min(best.error, loosest):
            model, value, error = unchecked
            error = max(error, self._bound(model, question, error)) + model.doubt
            if error < best.error:
                best = Estimate(value, error, model.chain.size, method="polynomials")
        if not best.error <= loosest:
            raise UnresolvedError(self._why(values))
        return best

    def _bound(self, model: Direct, question: Question, aim: float) -> float:
        """From the residual of the frequencies. A sequence has one for each of its rounds."""
        chain, span = model.chain, question.span
        assert isinstance(chain, Product)
        times = question.order or 1
        if self._bounds.get((chain, span), math.inf) > aim / times:
            try:
                residual = Residual(chain, span, self._settling(model, span))
                self._bounds[chain, span] = residual.bound(aim / times)
            except (UnresolvedError, np.linalg.LinAlgError):
                return math.inf
        return times * self._bounds[chain, span]

    def _settling(self, model: Direct, span: Span | None) -> float:
        if isinstance(model, Locked):
            return model.wells.settling
        if span is not None and span.end <= DIRECT / FORGOTTEN:
            return math.inf
        time = self._climbing.direct_relaxation
        return FORGOTTEN * min(DIRECT if time is None else time + model.chain.memory, DIRECT)

    def _why(self, values: list[Floats]) -> str:
        cause = "a jump in a rule, a steep choice or a very long memory can do that"
        if not values or self.states() is not None:
            cause = "play is too slow to forget its past"
        return f"the frequencies cannot be shown to be within {LOOSEST:g}: {cause}."


class _Slow:
    """Lock-in by the logarithms of the chances where they are finite and smooth, else by rates."""

    def __init__(self, ladder: RuleLadder) -> None:
        self.ladder = ladder

    def models(self, span: Span | None, tolerance: float | None = None) -> Iterator[Direct]:
        return self._method.models(span, tolerance)

    def states(self) -> States | None:
        return self._method.states()

    @cached_property
    def _method(self) -> LockIn | Absorbing:
        for _, chain in self.ladder.rungs():
            if max(axis.dimension for axis in chain.axes) == 1 and not absorbs(chain):
                return LockIn(_Smooth(self.ladder))
            break
        return Absorbing(self.ladder)


class _Smooth(Ladder):
    """The rungs on which the players' chances are well fitted."""

    def __init__(self, ladder: RuleLadder) -> None:
        self.ladder, self.actions = ladder, ladder.actions

    def rungs(
        self, rounds: float = math.inf, most: float = MAX_COST
    ) -> Iterator[tuple[float, Chain]]:
        return (rung for rung in self.ladder.rungs(rounds, most) if rung[1].misfit < SMOOTH)
