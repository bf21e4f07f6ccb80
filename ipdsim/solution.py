"""``solve``: what the players do, computed rather than played."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from analytic.arrays import Floats
from analytic.learners.closure import learners_closure
from analytic.learners.rule import Rule
from analytic.markov.chain import Span
from analytic.markov.finite import Machine
from analytic.pair import Pair
from ipdsim import options
from ipdsim.errors import InputError, UnsolvableError
from ipdsim.match import Horizon, Match
from ipdsim.players import Learner
from ipdsim.results import Result, Table, show

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Root:
    """An interior root of the closure, and whether the iteration w <- Q(w) w is drawn to it."""

    frequencies: dict[str, float]
    stable: bool


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """Outcome frequencies, each within ``error`` of what ``method`` defines.

    ``relaxation_time`` is the number of rounds in which the slowest trace of the past falls by a
    factor e. It is infinite if the opening is never forgotten, and None if it is not known.
    """

    match: Match
    method: str
    horizon: Horizon
    frequencies: dict[str, float]
    error: float
    relaxation_time: float | None = None
    k: float | None = None
    roots: tuple[Root, ...] = ()

    @property
    def payoffs(self) -> tuple[float, float]:
        """Per round, row first."""
        return self.match.game.mean_payoffs(list(self.frequencies.values()))

    def report(self) -> Sequence[str | Table]:
        shown = max(self.error, 1e-9)
        rows = [[label, show(value, 10 * shown)] for label, value in self.frequencies.items()]
        row, column = self.payoffs
        parts: list[str | Table] = [
            f"{self.match}\n{self._title()}",
            Table(["outcome", "frequency"], rows),
            f"Payoffs per round: row {show(row)}, column {show(column)}.\n"
            f"Each frequency is computed to within {self.error:.1e}.",
        ]
        if self.method == "exact":
            parts.append(self._relaxation_note())
        if self.method == "closure":
            parts.extend(self._roots_report())
        return parts

    def to_dict(self) -> dict[str, Any]:
        data = self.match.to_dict() | self.horizon.to_dict()
        data |= {
            "method": self.method,
            "frequencies": dict(self.frequencies),
            "payoffs": list(self.payoffs),
            "error": self.error,
            "relaxation_time": self.relaxation_time,
        }
        if self.relaxation_time in (None, math.inf):
            data["relaxation_time_reason"] = self._relaxation_note()
        if self.method == "shift":
            data["k"] = "inf" if self.k == math.inf else self.k
        if self.method == "closure":
            data["roots"] = [
                {"frequencies": dict(root.frequencies), "stable": root.stable}
                for root in self.roots
            ]
        return data

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"frequency": list(self.frequencies.values()), "error": self.error}
        return pd.DataFrame(columns, index=pd.Index(list(self.frequencies), name="outcome"))

    def plot(self) -> "Figure":
        from ipdsim.plots.solution import plot_solution

        return plot_solution(self)

    def _title(self) -> str:
        if self.method == "closure":
            return "The paper's closure w = Q(w) w: an approximation, which can be far from exact."
        if self.method == "shift":
            if self.k == math.inf:
                return "The limit of the k-shift."
            return (
                f"The stationary vector of the {self.k:,}-shift, an approximation to the long run."
            )
        return f"Exact expected frequencies over {self.horizon}."

    def _relaxation_note(self) -> str:
        if self.method != "exact":
            return "Only the exact method has a relaxation time."
        if self.relaxation_time is None:
            return "The relaxation time could not be resolved."
        if self.relaxation_time == math.inf:
            return "Play remembers its opening for ever, or for over 1e13 rounds."
        return f"Relaxation time: {self.relaxation_time:.3g} rounds."

    def _roots_report(self) -> list[str | Table]:
        if not self.roots:
            return ["The equation has no isolated interior root."]
        rows = [
            ["stable" if root.stable else "unstable", *map(show, root.frequencies.values())]
            for root in self.roots
        ]
        return [
            "That is where iteration leads from the uniform vector. The interior roots are:",
            Table(["root", *self.frequencies], rows),
        ]


def solve(
    match: Match,
    *,
    method: str = "exact",
    k: float | str | None = None,
    rounds: int | None = None,
    burn_in: int = 0,
) -> Solution:
    """The expected frequency of each outcome, with an estimate of its numerical error.

    ``exact`` gives the long-run average from the players' openings, or with ``rounds`` the average
    over that many after ``burn_in``. ``shift`` gives the stationary vector of the paper's k-shift
    (k is 12 unless given, and may be inf), and ``closure`` its infinity-shift approximation.

    Raises UnsolvableError if the problem is too large or convergence cannot be shown.
    """
    if not isinstance(match, Match):
        raise InputError(f"match must be a Match, got {match!r}. Write Match(player, player).")
    method, horizon = options.METHOD(method), Horizon(rounds, burn_in)
    if k is not None and method != "shift":
        raise InputError(f"k {k} belongs to method shift, got method {method}.")
    if method != "exact" and horizon != Horizon():
        raise InputError(
            f"method {method} approximates the long run, so it cannot cover {horizon}."
        )
    with _one_thread():
        if method == "closure":
            return _closure(match)
        if method == "shift":
            return _shift(match, options.DEFAULT_K if k is None else k)
        pair = _pair(match)
        estimate = pair.frequencies(_span(horizon))
        frequencies = _labelled(match, estimate.value)
        return Solution(match, method, horizon, frequencies, estimate.error, pair.relaxation_time())


@dataclass(frozen=True, eq=False)
class RunMoments:
    """The mean and variance of one run's frequencies, by outcome, with their absolute errors."""

    mean: Floats
    variance: Floats
    error: float
    variance_error: Floats
    relaxation_time: float | None


def run_moments(match: Match, horizon: Horizon) -> RunMoments:
    """The exact moments of one finite run from the opening, however slowly the match mixes."""
    span = _span(horizon)
    if span is None:
        raise InputError("a run needs rounds: the long run has no variance.")
    pair = _pair(match)
    with _one_thread():
        mean = pair.frequencies(span)
        variance, variance_error = pair.variance(span, mean.value)
        return RunMoments(mean.value, variance, mean.error, variance_error, pair.relaxation_time())


def expected_path(
    match: Match, rounds: Sequence[int], *, burn_in: int = 0, running: bool = True
) -> Floats:
    """[time, outcome]: the expected average of the first t counted rounds, for t in ``rounds``.

    If not ``running``, the distribution of the outcome of counted round t alone.
    """
    times = [options.ROUNDS(time) for time in rounds]
    with _one_thread():
        return _pair(match).path(times, options.BURN_IN(burn_in), running).value


def _shift(match: Match, k: float | str) -> Solution:
    steps = None if options.is_unbounded(k) else options.K(k)
    estimate = _pair(match).shift(steps)
    frequencies = _labelled(match, estimate.value)
    return Solution(match, "shift", Horizon(), frequencies, estimate.error, k=steps or math.inf)


def _closure(match: Match) -> Solution:
    row, column = _player(match, 0), _player(match, 1)
    rule = (
        "the closure is defined for two learners with equal alphas, unbounded memory and no noise"
    )
    if not (isinstance(row, Rule) and isinstance(column, Rule)):
        raise InputError(f"{rule}, got {match.row} against {match.column}.")
    faults = {
        f"alphas {row.alpha:g} and {column.alpha:g}": row.alpha != column.alpha,
        f"memory {row.window or column.window}": row.window or column.window,
        f"noise {match.noise:g}": match.noise,
    }
    if any(faults.values()):
        found = ", ".join(text for text, holds in faults.items() if holds)
        raise InputError(f"{rule}, got {found}. Use the exact method.")
    closure = learners_closure(row, column)
    roots = tuple(Root(_labelled(match, root.distribution), root.stable) for root in closure.roots)
    frequencies = _labelled(match, closure.reached)
    return Solution(match, "closure", Horizon(), frequencies, closure.error, roots=roots)


def _pair(match: Match) -> Pair:
    return Pair(_player(match, 0), _player(match, 1))


def _player(match: Match, seat: int) -> Rule | Machine:
    player = match.seated[seat]
    if isinstance(player, Learner):
        payoffs = match.game.own_payoffs(seat)
        return Rule.of(
            payoffs, seat, player.alpha, player.beta, window=player.memory, noise=match.noise
        )
    raise UnsolvableError(
        f"{player} has no exact answer: only learners and automata can be solved. Use simulate."
    )


def _span(horizon: Horizon) -> Span | None:
    return None if horizon.rounds is None else Span(horizon.rounds, horizon.burn_in)


def _labelled(match: Match, values: Floats) -> dict[str, float]:
    return dict(zip(match.game.outcomes, np.asarray(values).tolist(), strict=True))


_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


@contextmanager
def _one_thread() -> Iterator[None]:
    """The products are small, and BLAS threads would spend longer waiting than working."""
    with _thread_pools().limit(limits=1, user_api="blas"):
        yield
