"""Two players at play: which chain stands for them, and its answers with their errors."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analytic.arrays import Floats
from analytic.errors import UnsolvableError
from analytic.learners.rule import Rule
from analytic.learners.transfer import Transfer
from analytic.learners.window import SharedWindow, histories, window_machine
from analytic.markov.averages import (
    ELIMINATED_STATES,
    advance,
    is_eliminated,
    occupation,
    path,
    relaxation_time,
)
from analytic.markov.chain import Chain, Span
from analytic.markov.finite import MAX_TRANSITIONS, FiniteChain, Machine
from analytic.markov.orbit import is_dense
from analytic.markov.shift import shift_matrix, shift_vector
from analytic.markov.variance import run_variance
from analytic.refinement import AIM, Estimate, refine

Player = Rule | Machine

MAX_WINDOW_TRANSITIONS = 4**13  # a window of 12 rounds of a 2x2 game, in under 2 GB
MAX_WORK = 1.5e7  # states times outcomes times rounds of memory, on one rung
DENSITIES = 10, 13, 16.5, 20, 24, 30, 38, 49, 64, 85, 115
TINY = 2000  # states, below which a rung costs hardly less than the next
MAX_PUSH = 100
SLOWEST = 1e9  # rounds of relaxation, past which rounding decides the long run


@dataclass(frozen=True, eq=False)
class Pair:
    row: Player
    column: Player

    def frequencies(self, span: Span | None) -> Estimate:
        """The expected outcome frequencies over the span, or else in the long run."""
        return self._probabilities(lambda chain: chain.observe(occupation(chain, span)), span)

    def path(self, rounds: Sequence[int], burn_in: int = 0, running: bool = True) -> Estimate:
        """[time, outcome]: the distribution of counted round t, or the mean of the first t."""

        def answer(chain: Chain) -> Floats:
            return path(chain, advance(chain, chain.start(), burn_in), rounds, running)

        return self._probabilities(answer, Span(max(rounds), burn_in), aim=1e-5)

    def shift(self, k: int | None) -> Estimate:
        """The stationary vector of the k-shift matrix, or with k None of its limit."""
        if k is None and isinstance(self.row, Rule) and isinstance(self.column, Rule):
            return self.frequencies(None)  # learners forget round 1, so all columns agree

        def answer(chain: Chain) -> Floats:
            return shift_vector(shift_matrix(chain, k), chain.observe(chain.start()))

        return self._probabilities(answer, None if k is None else Span(k + 1))

    def variance(self, span: Span, mean: Floats) -> tuple[Floats, Floats]:
        """The variance of one run's frequencies, given their mean, and its error."""
        # Relative accuracy is what an interval needs, down to a thousandth of one count.
        least = (1e-3 / span.weight) ** 2

        def answer(chain: Chain) -> Floats:
            own_mean = chain.observe(occupation(chain, span))
            return np.log(np.maximum(run_variance(chain, span, own_mean), 0) + least)

        logs = self._estimate(answer, span, aim=1e-3)
        if not logs.error < 0.5:
            raise UnsolvableError(_UNRESOLVED)
        variance = np.maximum(np.exp(logs.value) - least, 0)
        return variance, (variance + least) * math.expm1(logs.error + 1e-6)

    def relaxation_time(self) -> float | None:
        """Rounds that the slowest mode takes to fall by e, if that can be resolved."""
        try:
            logs = self._estimate(lambda chain: np.log1p([relaxation_time(chain)]), None, aim=0.1)
        except UnsolvableError:
            return None
        return float(np.expm1(logs.value[0])) if logs.error <= 0.1 else None

    def _probabilities(
        self, answer: Callable[[Chain], Floats], span: Span | None, aim: float = AIM
    ) -> Estimate:
        estimate = self._estimate(answer, span, aim)
        error = estimate.error + 1e-12
        if not self._is_positive(span):
            rounds = math.inf if span is None else span.end
            if rounds > 1e4:
                relaxation = self.relaxation_time()
                rounds = min(rounds, math.inf if relaxation is None else relaxation)
            if span is None and rounds > SLOWEST:
                raise UnsolvableError(_UNRESOLVED)
            error += 4e-15 * rounds
        result = Estimate(np.clip(estimate.value, 0, 1), error)
        if not result.is_usable or np.abs(result.value - estimate.value).max() > error:
            raise UnsolvableError(_UNRESOLVED)
        return result

    def _is_positive(self, span: Span | None) -> bool:
        if self._is_interpolated or self._window_states > ELIMINATED_STATES:
            return False
        chain = self._finite(span)
        return is_eliminated(chain) if span is None else is_dense(chain)

    def _estimate(
        self, answer: Callable[[Chain], Floats], span: Span | None, aim: float
    ) -> Estimate:
        if self._is_interpolated:
            return refine(self._ladder(span), answer, aim)
        return Estimate(answer(self._finite(span)), 0)

    @property
    def _is_interpolated(self) -> bool:
        return any(isinstance(p, Rule) and p.window is None for p in (self.row, self.column))

    @property
    def _window_states(self) -> int:
        rules = [p for p in (self.row, self.column) if isinstance(p, Rule) and p.window]
        return max((histories(len(r.credits), min(r.window or 0, 99)) for r in rules), default=0)

    def _finite(self, span: Span | None) -> Chain:
        row, column = self.row, self.column
        both = isinstance(row, Rule) and isinstance(column, Rule)
        if both and self._window_states > ELIMINATED_STATES:
            assert isinstance(row, Rule)
            assert isinstance(column, Rule)
            window = max(row.window or 0, column.window or 0)
            _check_window(len(row.credits), window, MAX_WINDOW_TRANSITIONS)
            return SharedWindow(row, column, window, settled=span is None)
        first, second = _machine(row), _machine(column)
        assert isinstance(first, Machine)
        assert isinstance(second, Machine)
        return FiniteChain.of(first, second)

    def _ladder(self, span: Span | None) -> Iterator[Chain]:
        players = _machine(self.row), _machine(self.column)
        if span is None and any(isinstance(p, Rule) and p.alpha == 1 for p in players):
            raise UnsolvableError(
                "with alpha 1 and unbounded memory the scores grow without bound, so the long run "
                "cannot be computed. Give rounds, or a memory."
            )
        push = max(np.abs(p.pushes).max() for p in players if isinstance(p, Rule))
        if push > MAX_PUSH:
            raise UnsolvableError(
                f"beta times a payoff reaches {push:.3g}, and past {MAX_PUSH} the choice is too "
                "abrupt to solve with unbounded memory. Lower beta, give a memory, or use simulate."
            )
        rounds = math.inf if span is None else span.end
        first = next(
            (i for i in (3, 2, 1) if Transfer(*players, DENSITIES[i], rounds).size <= TINY), 0
        )
        for density in DENSITIES[first:]:
            chain = Transfer(*players, density, rounds)
            if chain.size * chain.outcomes * chain.memory > MAX_WORK or max(chain.shape) > 1e6:
                return
            yield chain


_UNRESOLVED = (
    "the solver cannot show convergence for this match, most likely because play locks in. "
    "Ask for fewer rounds, or use simulate."
)


def _machine(player: Player) -> Player:
    if isinstance(player, Machine) or player.window is None:
        return player
    _check_window(len(player.credits), player.window, MAX_TRANSITIONS)
    return window_machine(player, player.window)


def _check_window(outcomes: int, window: int, transitions: int) -> None:
    longest = int(math.log(transitions + 0.5, outcomes)) - 1
    if window > longest:
        raise UnsolvableError(
            f"memory {window} makes {outcomes}^{window} states, and this match can be solved up to "
            f"memory {longest}. Shorten it, leave it out for unbounded memory, or use simulate."
        )
