"""A check of an answer against the rule itself, between the nodes.

Let f be an outcome's chance, L one true round, and g the chain's count of that outcome in the
rounds to come. The chain takes f + Lg to be a polynomial, and the *residual* is what that misses.
It can be computed exactly in any state. The answer's error is the mean residual of true play, so:

1. the largest residual over reachable pairs of states bounds the error, whatever the rule, and
2. where that is too wide, as at a kink, the mean over a few runs of true play estimates it. The
   residual is small, so a few thousand rounds tell what a billion would of the frequency itself.

A trap that the polynomials blur, and that runs seldom meet, has a large residual that lasts. So
further runs start where the residual is largest.
"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import repeat

import numpy as np

from analytic.core.arrays import Floats, Indices
from analytic.core.errors import LOOSEST
from analytic.markov.averages import is_short
from analytic.markov.chain import Span
from analytic.markov.orbit import Orbit, backward_orbit, with_stride
from analytic.rules.axes import branches
from analytic.rules.play import Joint, played
from analytic.rules.product import Product

SAFETY = 2  # on the largest residual, which is that of one g on finitely many states
DEVIATIONS = 4  # standard errors
SAMPLES = 2500, 10_000, 40_000  # rounds of true play
MAX_SAMPLE_WORK = 2e9  # rounds times the size of the chain
RUNS, FEWEST_RUNS = 32, 16
FORGOTTEN = 20  # relaxation times, after which further rounds add only a constant to g
ATTEMPTS = 10
STAY = 20  # rounds: a longer memory moves the residual slowly, and the runs' spread shows that
SHORT = 64  # rounds up to which each has its own g
WINDOWS = 20, 150  # rounds: a run has left a trap once one of four such has a usual residual
BLOCK = 2000  # rounds whose weights are held at once

Terms = tuple[Floats, Floats, float]  # g, the chain's f + Lg, and the weight of f


class Residual:
    """For the frequencies over a span, on a chain whose slowest mode lasts ``slowest`` rounds."""

    def __init__(self, chain: Product, span: Span | None, slowest: float) -> None:
        self.chain, self.span = chain, span
        self._tables = chain.axes[0].table, chain.axes[1].table
        self._end = math.inf if span is None else span.burn_in + span.weight
        self._counted = min(self._end, FORGOTTEN * slowest)  # the rounds in g
        self._telling = min(self._end, 2 * slowest)  # a run this long stands for all of play
        self._is_stepped = span is not None and (span.end <= SHORT or chain.rounds < math.inf)

    def bound(self, enough: float) -> float:
        """Of the error of any frequency. No work is spent on getting it below ``enough``."""
        best = SAFETY * self._largest[0] if self.chain.rounds == math.inf else math.inf
        samples = [rounds for rounds in SAMPLES if rounds * self.chain.size <= MAX_SAMPLE_WORK]
        telling = [r for r in samples if self._is_stepped or r >= FEWEST_RUNS * self._telling]
        for rounds in telling or samples[:1]:
            if best <= enough:
                break
            found, margin = self._sampled(rounds)
            best = min(best, found + margin)
            # Four times the rounds leave a half to a quarter of the margin.
            if margin < found or not (margin < 4 * enough or LOOSEST / 2 < margin < 8 * LOOSEST):
                break
        return best

    @cached_property
    def _steady(self) -> Terms:
        """With one g for all rounds, as [outcome, row's node, column's node]."""
        rounds = math.ceil(self._counted)
        counts = np.array([_counted(self.chain, f, rounds) for f in self.chain.chances[:-1]])
        counts -= counts.mean(axis=1, keepdims=True)  # a constant has no residual but rounding
        return self._terms(counts, 1)

    def _terms(self, counts: Floats, weight: float) -> Terms:
        chain = self.chain
        earlier = weight * chain.chances[:-1] + [chain.backward(count) for count in counts]
        return counts.reshape(-1, *chain.shape), earlier.reshape(-1, *chain.shape), weight

    def _stepped(self) -> Iterator[Terms]:
        """Those of each round of the span, from the last."""
        assert self.span is not None
        counts = np.zeros((self.chain.outcomes - 1, self.chain.size))
        for time in reversed(range(-self.span.burn_in, self.span.rounds)):
            weight = self.span.discount**time / self.span.weight if time >= 0 else 0
            yield (terms := self._terms(counts, weight))
            counts = terms[1].reshape(counts.shape)

    @cached_property
    def _largest(self) -> tuple[float, list[Joint]]:
        """Over all pairs of checked states, with a few pairs at which it is large."""
        row, column = self.chain.axes
        left, right = ([*branches(a, a.checked), a.weights(a.checked)] for a in (row, column))
        sizes, total = np.zeros((2, len(row.checked), len(column.checked)))
        for outcome, (count, earlier) in enumerate(zip(*self._steady[:2], strict=True)):
            residual = -(left[-1] @ earlier @ right[-1].T)
            for x in range(self.chain.outcomes):
                residual += left[x] @ (count + (x == outcome)) @ right[x].T
            total += residual
            np.maximum(sizes, np.abs(residual), out=sizes)
        sizes = np.nan_to_num(np.maximum(sizes, np.abs(total)), nan=math.inf)
        rows = np.argsort(-sizes.max(axis=1))[:4]
        worst = [(row.checked[i], column.checked[sizes[i].argmax()]) for i in rows]
        return float(sizes.max()), worst

    def _sampled(self, rounds: int) -> tuple[float, float]:
        """The size of the mean residual, and the margin for what the runs may have missed."""
        if self._is_stepped:
            assert self.span is not None
            length = self.span.end
            starts = [(0, 0)] * max(rounds // length, FEWEST_RUNS)
            residuals = self._along(starts, length, self._stepped())
            found, margin = self._mean(residuals.sum(axis=0), self.span.weight * residuals)
        else:
            found, margin = self._sampled_steadily(rounds)
        return (found, margin) if math.isfinite(found + margin) else (math.inf, math.inf)

    def _sampled_steadily(self, rounds: int) -> tuple[float, float]:
        length = math.ceil(min(max(rounds / RUNS, self._telling), rounds / FEWEST_RUNS, self._end))
        residuals = self._along([(0, 0)] * (rounds // length), length, repeat(self._steady))
        late, seen = residuals[length // 3 :].mean(axis=0), min(length / self._counted, 1)
        errors = seen * residuals.mean(axis=0) + (1 - seen) * late
        if self.span is not None and self.span.burn_in:
            errors = np.hstack([errors, late])
        found, margin = self._mean(errors, residuals)
        if length < self._telling:
            # Play may share its time in any way among the states in which the runs stay, and
            # nobody saw the crossings between them, of which a few are tried for each that is made.
            crossing = min(ATTEMPTS * self.chain.memory / self._telling, 1)
            found = float(np.abs([*late, *errors[:, : late.shape[1]]]).max())
            margin += crossing * self._largest[0]
        if self._end > length:
            found += self._lasting(np.sqrt((residuals**2).mean(axis=(0, 1))).max())
        return found, margin

    def _mean(self, errors: Floats, residuals: Floats) -> tuple[float, float]:
        """From each run's ``errors[run, outcome]``, and the residuals that they add up."""
        length, runs, _ = residuals.shape
        margin = DEVIATIONS * errors.std(axis=0, ddof=1).max() / math.sqrt(runs)
        # A stay that no run made may still come 3 times in as many runs.
        counted = length if self.span is None else min(self.span.weight, length)
        stay = min(self.chain.memory, STAY, counted) / counted
        margin += 3 / runs * stay * np.abs(residuals).max()
        return float(np.abs(errors.mean(axis=0)).max()), float(margin)

    def _lasting(self, usual: float) -> float:
        """By how much the residual stays above its usual size, where play is put to start."""
        row, column = (axis.ends for axis in self.chain.axes)
        starts = self._largest[1] + [(row[x], column[x]) for x in row if x in column]
        for window in WINDOWS:
            residuals = self._along(starts, 4 * window, repeat(self._steady))
            means = np.abs(residuals.reshape(4, window, len(starts), -1).mean(axis=1)).max(axis=2)
            excess = means.min(axis=0) - usual
            starts = [start for start, over in zip(starts, excess, strict=True) if over > 0]
            if not starts:
                return 0
        return float(excess.max())

    def _along(self, starts: list[Joint], length: int, terms: Iterator[Terms]) -> Floats:
        """[round, run, outcome]. The terms come from the last round to the first."""
        states = played(self._tables, starts, length, seed=length)[:, ::-1]
        step, residuals = max(BLOCK // len(starts), 1), []
        for first in range(0, length, step):
            left, right = (
                self._weights(seat, states[seat, first : first + step]) for seat in (0, 1)
            )
            for mine, theirs, (counts, earlier, weight) in zip(left, right, terms, strict=False):
                moved = (mine[:-1].reshape(-1, mine.shape[-1]) @ counts).reshape(
                    len(counts), *theirs[:-1].shape
                )
                residual = np.einsum("yxrj,xrj->ry", moved, theirs[:-1])
                residual += weight * (mine[:-2].sum(axis=2) * theirs[:-2].sum(axis=2)).T
                residual -= np.einsum("yrj,rj->ry", mine[-1] @ earlier, theirs[-1])
                residuals.append(np.column_stack([residual, -residual.sum(axis=1)]))
        return np.array(residuals[::-1])

    def _weights(self, seat: int, states: Indices) -> Floats:
        """[round, each outcome's move and then no move, run, node]."""
        axis = self.chain.axes[seat]
        numbers, places = np.unique(states, return_inverse=True)
        matrices = [*branches(axis, numbers.tolist()), axis.weights(numbers.tolist())]
        dense = np.array([m if isinstance(m, np.ndarray) else m.toarray() for m in matrices])
        return dense[:, places.reshape(states.shape)].swapaxes(0, 1)


def _counted(chain: Product, chances: Floats, rounds: int) -> Floats:
    """From each state, the count in about this many rounds. Only its shape matters, to 4 digits."""

    def summed(rounds: int) -> Floats:
        total = chances
        for _ in range(1, rounds):
            total = chances + chain.backward(total)
        return total

    def leap(stride: int) -> Floats:
        found = backward_orbit(chain, summed(stride), stride, residual=1e-5)
        free = Orbit(found.coordinates, found.matrix, found.basis, np.zeros_like(found.conserved))
        return free.total(rounds // stride)[1:] @ free.basis[1:]

    return summed(rounds) if is_short(chain, 3 * rounds) else with_stride(chain, leap)
