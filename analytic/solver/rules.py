"""The solver for players given as callables: enumeration, or polynomials with a check."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import numpy as np

from analytic.core.errors import LOOSEST, UnresolvedError
from analytic.learners.ladder import Player, machine_if_finite
from analytic.learners.scores import ScoreLearner
from analytic.markov.chain import Span
from analytic.markov.finite import FiniteChain, Machine
from analytic.markov.models import Direct, rounding
from analytic.rules.adaptive import Adaptive, Table
from analytic.rules.enumeration import enumerated, machine, sure_rounds
from analytic.rules.ladder import FiniteLadder, RuleLadder, Seat
from analytic.solver.absorbing import Absorbing
from analytic.solver.certified import Certified
from analytic.solver.climbing import LOCKED, Climbing
from analytic.solver.exchangeable import pair_of
from analytic.solver.lock_in import States
from analytic.solver.methods import Question
from analytic.solver.pair import Pair
from analytic.solver.refinement import MODEST_AIM, Estimate

T = TypeVar("T")

FEW = 6000  # sequences of outcomes, up to which listing them is as quick as fitting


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
        self._certified = Certified(ladder)
        self._listed: dict[int, FiniteChain | None] = {}

    def estimate(self, question: Question) -> Estimate:
        """By polynomials, unless listing the states is as quick, or gives what they cannot."""
        span, fitted = question.span, None
        if not self._are_few(span):
            try:
                fitted = self._certified.estimate(question)
            except (UnresolvedError, ValueError):
                if not self._enumerated(span, question.order):
                    raise
            if fitted and fitted.error <= (question.tolerance or max(question.aim, MODEST_AIM)):
                return fitted
        if model := self._enumerated(span, question.order, fitted.error if fitted else LOOSEST):
            value = question.answer(model)
            return Estimate(value, model.doubt, model.chain.size, method="enumeration")
        return fitted or self._certified.estimate(question)

    def models(self, span: Span | None) -> Iterable[Direct]:
        if not self._are_few(span):
            with suppress(UnresolvedError, ValueError):
                return self._certified.models(span)
        return [model] if (model := self._enumerated(span)) else []

    def relaxation_time(self) -> float | None:
        return self._if_bounded(self._certified.climbing.relaxation_time)

    def states(self) -> States | None:
        return self._if_bounded(self._certified.climbing.states)

    def _if_bounded(self, question: Callable[[], T]) -> T | None:
        with suppress(ValueError):  # a rule may be undefined in rounds that were not asked about
            return question() if self.ladder.is_bounded else None
        return None

    def _are_few(self, span: Span | None) -> bool:
        return span is not None and span.end - 1 <= math.log(FEW, math.prod(self.ladder.actions))

    def _enumerated(
        self, span: Span | None, order: int | None = 1, most: float = LOOSEST
    ) -> Direct | None:
        """A discounted span may be cut short, if the rest weighs under ``most``."""
        if span is None:
            return None
        lengths, lead = [span.end], span.burn_in + (order or 1) - 1
        if 0 < span.discount < 1:
            needed = lead + math.ceil(math.log(1e-13, span.discount))
            lengths = [min(needed, span.end), sure_rounds(self.ladder.tables)]
        for rounds in lengths:
            rest = 0 if rounds >= span.end else span.discount ** max(rounds - lead, 0)
            if rest < most and (chain := self._list(rounds)):
                return Direct(chain, rest + rounding(rounds), exact=True)
        return None

    def _list(self, rounds: int) -> FiniteChain | None:
        if rounds not in self._listed:
            self._listed[rounds] = None
            with suppress(UnresolvedError):
                self._listed[rounds] = enumerated(self.ladder.tables, rounds)
        return self._listed[rounds]
