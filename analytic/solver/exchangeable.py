"""The questions of ``pair`` for learners with alpha = 1, whose outcomes are exchangeable.

A finite horizon is put to the chain of counts, and its error is the mass that was dropped. Counts
grow too many when the steps are small and in no simple ratio. That is when functions of the leads
are smooth, so grids take over.

The long run weighs each fate by its chance from the start. Where there is no fate and the leads are
known to keep returning, it is their stationary distribution. Anything else is refused.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.errors import RoundingError, UnresolvedError
from analytic.learners.counts import MAX_WORK, Counts, Shares
from analytic.learners.fates import Drifts, Trap
from analytic.learners.scores import ScoreLearner
from analytic.learners.transfer import Transfer
from analytic.markov.averages import advance, occupation
from analytic.markov.chain import Span, cost
from analytic.markov.finite import FiniteChain
from analytic.markov.models import Direct, rounding
from analytic.markov.orbit import is_dense
from analytic.markov.shift import sensitivity, shift_vector
from analytic.solver.ladder import DENSITIES, MAX_PUSH, Player, fits
from analytic.solver.lock_in import States
from analytic.solver.pair import DIRECT, Pair, checked
from analytic.solver.refinement import LOOSEST, Estimate, refine

MOST_DROPPED = 1e-9
RISKS = 1e-12, 1e-20, 1e-28  # a long horizon gives a rare state many chances, and needs the later
ROUGH_RISK = 1e-6
MOST_DROPPED_ROUGHLY = 1e-4
MAX_COST = 1.5e9  # transitions that are followed round by round, at some 4 ns each
WINDOWS = 6


def is_exchangeable(row: Player, column: Player) -> bool:
    """Whether someone has unbounded memory, and all who do have alpha 1."""
    return {p.alpha for p in (row, column) if isinstance(p, ScoreLearner) and p.window is None} == {
        1
    }


class ExchangeablePair(Pair):
    def __init__(self, row: Player, column: Player) -> None:
        super().__init__(row, column)
        self._counted: dict[tuple[int, bool], _Counted | None] = {}

    def frequencies(self, span: Span | None, order: int = 1) -> Estimate:
        if span is None and (fates := self._drifts.fates()):
            return self._weighed(fates, order)
        if span is None or order > 1 or self._counts(span.end):
            return super().frequencies(span, order)
        with suppress(UnresolvedError):
            return self._played(span, RISKS[0])
        with suppress(UnresolvedError):
            return super().frequencies(span)
        return self._played(span, ROUGH_RISK)

    def shift(self, k: int | None) -> Estimate:
        if k is not None:
            return super().shift(k)
        row, column = self.ladder.parts
        outcomes = range(row.actions * column.actions)
        pairs = (ExchangeablePair(_after(row, x), _after(column, x)) for x in outcomes)
        columns = [pair.frequencies(None) for pair in pairs]
        matrix = np.array([column.value for column in columns]).T
        error = max(column.error for column in columns) * len(matrix) * sensitivity(matrix)
        vector = shift_vector(matrix, self.frequencies(Span(1)).value)
        return checked(Estimate(vector, error))

    def variance(self, span: Span, order: int = 1) -> tuple[Floats, Floats]:
        variance, error = super().variance(span, order)
        model = self._counts(span.end + order - 1, rough=True)
        return variance, error + (2 * model.doubt if model else 0)

    def models(self, span: Span | None) -> Iterator[Direct]:
        if span is None:
            yield from self._stationary_models()
        elif model := self._counts(span.end):
            yield model
        else:
            yield from map(Direct, self._grids(span.end))

    @cached_property
    def relaxation_time(self) -> float | None:
        """A fate is never left. Without one, the sums of the steps may still keep a phase."""
        return math.inf if self._drifts.fates() else None

    @cached_property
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

    def _played(self, span: Span, risk: float) -> Estimate:
        def play(pair: Pair) -> Estimate:
            counts = Counts(*pair.ladder.parts, risk)
            value, dropped, rounds = counts.played(span)
            return Estimate(value, dropped + counts.doubt(rounds), dropped=dropped)

        return checked(self._either_way(play))

    def _weighed(self, fates: list[Trap], order: int) -> Estimate:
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

    def _refined(
        self, answer: Callable[[Direct], Floats], span: Span | None, aim: float
    ) -> Estimate:
        blur = rounding(1e3 if span is None else min(span.end, DIRECT))
        if span is not None and (model := self._counts(span.end, rough=aim > 0)):
            return Estimate(answer(model), model.doubt + blur, model.chain.size, model.dropped)
        estimate = refine(self.models(span), answer, aim)
        if not np.isfinite(estimate.error):
            raise UnresolvedError(
                "with alpha 1 the scores take too many values to follow that far."
            )
        return replace(estimate, error=estimate.error + blur)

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

    def _counts(self, rounds: int, rough: bool = False) -> "_Counted | None":
        """The chain of counts, if one fits that drops little enough. A variance may be rough."""
        if rough and (model := self._counts(rounds)):
            return model
        if (key := (rounds, rough)) not in self._counted:
            self._counted = {k: model for k, model in self._counted.items() if k[0] == rounds}
            self._counted[key] = None
            risks, most = ([ROUGH_RISK], MOST_DROPPED_ROUGHLY) if rough else (RISKS, MOST_DROPPED)
            with suppress(UnresolvedError):
                models = (_Counted(Counts(*self.ladder.parts, risk), rounds) for risk in risks)
                self._counted[key] = next((m for m in models if m.dropped < most), None)
        return self._counted[key]

    def _stationary_models(self) -> Iterator[Direct]:
        if self._drifts.fates() or not self._drifts.is_decided():
            raise UnresolvedError(
                "with alpha 1 these players are not known to settle, or to have a stationary state."
            )
        try:
            chains = [Counts(*self.ladder.parts, risk).chain(math.inf) for risk in (1e-10, 1e-14)]
        except UnresolvedError:
            return (_Averaged(chain, self._drifts) for chain in self._grids(None))
        return map(_Restarted, chains)

    def _grids(self, rounds: int | None) -> Iterator[Transfer]:
        """Where the drifts allow, the grids stop short, but further out on each rung."""
        decided = self._drifts.is_decided()
        if np.abs(self._drifts.pushes).max() > MAX_PUSH:
            return
        for density in DENSITIES[2:]:
            bound = self._drifts.extent(math.exp(-density)) if decided else math.inf
            played = rounds or WINDOWS * math.ceil(bound / self._drifts.slowest())
            chain = Transfer(*self.ladder.parts, density, played, bound)
            if not fits(chain, MAX_COST / 2):
                return
            yield chain


class _Counted(Direct):
    """The chain of counts, with the mass that it drops in this many rounds."""

    def __init__(self, counts: Counts, rounds: int) -> None:
        chain = counts.chain(rounds)
        waves = chain.memory
        staying = chain.successors == np.arange(chain.size)
        waits = (chain.chances * staying).sum(axis=0)[~(staying | (chain.chances == 0)).all(axis=0)]
        # Waits that grow without end make too many slow modes for an orbit.
        chain.memory = min(waves / 4, rounds) if waits.max(initial=0) < 0.99 else rounds
        if not is_dense(chain) and cost(chain) > MAX_COST:
            raise UnresolvedError("too many rounds")
        starts = chain.start() + sum(map(chain.after, range(chain.outcomes)))
        lost = advance(chain, starts / starts.sum(), rounds)[-1] * starts.sum()
        self.dropped = abs(float(lost))
        super().__init__(chain, self.dropped + counts.doubt(waves))


class _Restarted(Direct):
    """The stationary distribution of a chain of counts in which dropped mass starts again."""

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        from scipy import sparse
        from scipy.sparse.linalg import splu

        chain = self.chain
        assert isinstance(chain, FiniteChain)
        sources = np.tile(np.arange(chain.size), chain.outcomes)
        targets = chain.successors.ravel() % (chain.size - 1)
        moves = sparse.csc_array((chain.chances.ravel(), (targets, sources)), (chain.size,) * 2)
        # Inverse iteration: each solve shrinks all other modes by 1e-10 times their lifetimes.
        factors = splu(sparse.eye_array(chain.size, format="csc") * (1 + 1e-10) - moves)
        weights = factors.solve(factors.solve(factors.solve(chain.start())))
        return np.asarray(weights / weights.sum())


class _Averaged(Direct):
    """The stationary distribution on a grid, by averaging over time several times.

    Sums of steps can keep to a lattice, which a grid slowly forgets, so the chain is not followed
    to its own limit. They can also leave a lattice very slowly. So play is started again from a sum
    of a billion steps that nearly cancel, and the difference counts as error.
    """

    def __init__(self, chain: Transfer, drifts: Drifts) -> None:
        super().__init__(chain)
        self._distribution = self._averaged(chain.start())
        cancelling = np.linalg.svd(drifts.pushes.T)[2][2:]
        shifts = np.rint([6e8, 8e8] @ cancelling) @ drifts.pushes + drifts.pushes[0]
        row, column = (
            axis.grid.weights(axis.opening + shift)
            for axis, shift in zip(chain.leads, shifts, strict=True)
        )
        other = (row[:, None] * column).ravel()
        change = chain.chances @ (self._averaged(other) - self._distribution)
        self.doubt = 10 * float(np.abs(change).max())

    def occupation(self, span: Span | None, start: Floats | None = None) -> Floats:
        return self._distribution

    def _averaged(self, distribution: Floats) -> Floats:
        for _ in range(WINDOWS):
            window = Span(math.ceil(self.chain.memory / WINDOWS))
            distribution = occupation(self.chain, window, distribution)
        return distribution


def _after(player: Player, outcome: int) -> Player:
    if isinstance(player, ScoreLearner):
        return replace(player, first=outcome)
    return replace(player, start=int(player.successors[player.start, outcome]))
