"""The result of a validation, and how it reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.core.arrays import Floats
from ipdsim.core import options
from ipdsim.core.results import Result, Table, listed_outcomes, show, show_interval, show_solved
from ipdsim.games.game import SEATS
from ipdsim.players import Rule
from ipdsim.simulation.result import Simulation
from ipdsim.solution import LockedState, RunMoments, Solution
from ipdsim.solution.payoffs import lock_in_data, lock_in_paragraph
from ipdsim.solution.slowness import Slowness
from ipdsim.specifications.match import Match
from ipdsim.validation.comparison import Comparison, mean_length
from ipdsim.validation.mixing import Mixing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The key under which each method's answer is reported.
COLUMNS = {"exact": "long_run", "shift": "shift", "closure": "closure"}
CLOSE = 1e-3  # nearer than this, two frequencies may read the same to three digits


@dataclass(frozen=True, repr=False, eq=False)
class Validation(Result):
    """What ``validate`` and ``judge`` return: whether a simulation agrees with the exact answer.

    Attributes
    ----------
    agrees, verdict
        Whether ``p_value`` is above ``level``: as a bool, and as ``"agree"`` or ``"disagree"``.
    p_value : float
        A bound on the chance that a correct simulator strays as far as this one did.
    match, level, k
        What it was held against, and the settings.
    simulation : Simulation
        The runs that were tested.
    expected : dict
        The exact expectation of their frequencies.
    moments : RunMoments
        The exact mean and variance of one run's frequencies.
    comparison
        The test in detail, with ``p_values`` for each outcome.
    mixed, rounds_needed
        Whether the runs were long enough to stand for the long run, and if not a length that is.
    mixing
        Those two, with the ``reason`` in words.
    solutions, unavailable : dict
        By method, the long run that ``solve`` gives, or the reason why it gave none.
    slowness
        What finds ``lock_in``, when that is first read.

    Examples
    --------
    Runs that always cooperate cannot have come from two coins:

    >>> from ipdsim import Match, judge
    >>> result = judge([[10, 0, 0, 0]] * 5, Match("random"), rounds=10)
    >>> result.verdict, round(result.expected["CC"], 6)
    ('disagree', 0.25)
    """

    match: Match
    simulation: Simulation
    level: float
    moments: RunMoments
    comparison: Comparison
    mixing: Mixing
    k: float
    solutions: dict[str, Solution]
    unavailable: dict[str, str]
    slowness: Slowness

    @property
    def p_value(self) -> float:
        """A bound on the chance that a correct simulator strays as far as this one did."""
        return min(float(self.comparison.p_values.min()), self.comparison.length_p_value)

    @property
    def agrees(self) -> bool:
        return self.p_value > self.level

    @property
    def verdict(self) -> str:
        return "agree" if self.agrees else "disagree"

    @property
    def mixed(self) -> bool:
        """Whether the runs were long enough to stand for the long run."""
        return self.mixing.mixed

    @property
    def rounds_needed(self) -> float | None:
        """If they were not, a length that would be."""
        return self.mixing.rounds_needed

    @property
    def expected(self) -> dict[str, float]:
        """The exact expectation of the simulated frequencies."""
        return self._labelled(self.moments.mean)

    @property
    def lock_in(self) -> tuple[LockedState, ...]:
        """The states that play locks into, as ``solve`` gives them."""
        return (
            self.solutions["exact"].lock_in if "exact" in self.solutions else self.slowness.states
        )

    @property
    def shared_formulas(self) -> list[str]:
        """The rules whose own methods both the simulator and the solver ran."""
        if self.simulation.engine not in options.ENGINE.choices:  # the counts came from elsewhere
            return []
        played = {type(player) for player in self.simulation.match.seated}
        rules = (p for p in self.match.seated if isinstance(p, Rule) and type(p) in played)
        return list(dict.fromkeys(rule.keyword for rule in rules))

    @property
    def largest_error(self) -> float:
        """The solver's estimate for the less accurate of this run's and the long run's values."""
        long_run = self.solutions["exact"].error if "exact" in self.solutions else 0
        return max(self.moments.error, long_run)

    @property
    def confidence(self) -> str:
        return f"{100 * (1 - self.level):.12g}%"

    @property
    def names(self) -> dict[str, str]:
        """What tables and pictures call each method's answer."""
        shift = "k-shift limit" if math.isinf(self.k) else f"{self.k:,}-shift"
        return {"exact": "long run", "shift": shift, "closure": "closure"}

    def report(self) -> Sequence[str | Table]:
        heading = self.simulation.heading
        if self.match != self.simulation.match:
            heading += f"\njudged as {self.match}"
        gaps = [f"No {self.names[method]}: {why}" for method, why in self.unavailable.items()]
        mixed = f"{'Long enough' if self.mixed else 'Not the long run'}: {self.mixing.reason}"
        if self.lock_in:
            mixed += "\n" + lock_in_paragraph(self.match.game, self.lock_in)
        if (outcomes := len(self.moments.mean)) > listed_outcomes(outcomes):
            gaps.insert(
                0,
                f"All {outcomes:,} outcomes are tested. These are any that fail, and the "
                "commonest; --json and to_frame() have the rest.",
            )
        error = f"The exact frequencies are computed to within {self.largest_error:.1e}."
        tables = self._table(), self._payoff_table()
        notes = *self._key(), *gaps, mixed, *self._sharing()
        return [heading, *tables, error, *notes, self._sentence()]

    def to_dict(self) -> dict[str, Any]:
        simulated = self.simulation.to_dict()
        bounds = np.column_stack([self.comparison.low, self.comparison.high])
        return {
            "verdict": self.verdict,
            "mixed": self.mixed,
            "p_value": self.p_value,
            "level": self.level,
            **simulated,
            **self.match.to_dict(),
            "interval": self._labelled(bounds),
            "expected": self.expected,
            "expected_stderr": self._labelled(self._exact_stderr),
            "error": self.moments.error,
            **self._other_answers(),
            "errors": {COLUMNS[method]: found.error for method, found in self.solutions.items()},
            "lock_in": lock_in_data(self.lock_in),
            "k": "inf" if math.isinf(self.k) else self.k,
            "unavailable": {COLUMNS[method]: why for method, why in self.unavailable.items()},
            "relaxation_time": self.moments.relaxation_time,
            "rounds_needed": self.rounds_needed,
            "mixing": self.mixing.reason,
            "shared_formulas": self.shared_formulas,
        }

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {
            "simulated": self.simulation.frequencies,
            "stderr": self.simulation.stderr,
            "low": self._labelled(self.comparison.low),
            "high": self._labelled(self.comparison.high),
            "expected": self.expected,
            "p_value": self._labelled(self.comparison.p_values),
            **self._other_answers(),
        }
        return pd.DataFrame(columns, dtype=float).rename_axis("outcome")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.validation.picture import plot_validation

        return plot_validation(self, ax)

    @property
    def _exact_stderr(self) -> Floats:
        return np.sqrt(np.maximum(self.moments.variance, 0) / self.simulation.replicates)

    def _labelled(self, values: Floats) -> dict[str, Any]:
        return dict(zip(self.simulation.frequencies, values.tolist(), strict=True))

    def _other_answers(self) -> dict[str, dict[str, float] | None]:
        return {
            column: self.solutions[method].frequencies if method in self.solutions else None
            for method, column in COLUMNS.items()
        }

    def _table(self) -> Table:
        header = ["outcome", "simulated", f"{self.confidence} interval", "exact,\nthis run"]
        header += ["exact,\nlong run", self.names["shift"], "closure\n(approx.)"]
        others = [self.solutions.get(method) for method in COLUMNS]
        test = self.comparison
        ranked = np.lexsort((-self.moments.mean, test.p_values > self.level))
        listed = ranked[: listed_outcomes(len(ranked))]
        rows = [
            [
                label,
                show(frequency),
                f"{show(test.low[place])} to {show(test.high[place])}",
                _computed(self.moments.mean[place], self.moments.error),
                *(
                    _computed(other.frequencies[label], other.error) if other else show(None)
                    for other in others
                ),
            ]
            for place, (label, frequency) in enumerate(self.simulation.frequencies.items())
            if place in listed
        ]
        return Table(header, rows)

    def _payoff_table(self) -> Table:
        """In the game that was simulated. These intervals are the simulation's, and no test."""
        run = self.simulation
        exact = run.match.game.mean_payoffs(self.moments.mean)
        error = self.moments.error * abs(run.match.game.payoffs).sum(axis=(1, 2)).max()
        figures = zip(SEATS, run.payoffs, run.payoff_interval, exact, strict=True)
        rows = [
            [seat, show(found), show_interval(*ends), show_solved(expected, error)]
            for seat, found, ends, expected in figures
        ]
        return Table(["payoff", "simulated", "95% interval", "exact, this run"], rows)

    def _key(self) -> list[str]:
        """Which number to believe, where two columns both claim to be the long run."""
        if "closure" not in self.solutions:
            return []
        closure = self.solutions["closure"].frequencies
        exact = self.solutions["exact"].frequencies if "exact" in self.solutions else self.expected
        label = max(closure, key=lambda outcome: abs(closure[outcome] - exact[outcome]))
        if "exact" in self.solutions and abs(closure[label] - exact[label]) < CLOSE:
            return [
                f"The paper's closure is an approximation, but here it is within {CLOSE:g} of "
                "the truth."
            ]
        key = (
            f"The paper's closure gives {closure[label]:.3g} for {label}, but it is an "
            "approximation: it replaces the players' random choice probabilities by their mean."
        )
        if "exact" in self.solutions:
            key = f"The true long-run frequency of {label} is {exact[label]:.3g}. {key}"
        return [key]

    def _sharing(self) -> list[str]:
        if not self.shared_formulas:
            return []
        names = " and ".join(self.shared_formulas)
        return [
            f"The simulator and the solver share the formula of {names}, so their agreement tests "
            "the engines and the numerics, and not the formula itself."
        ]

    def _sentence(self) -> str:
        promise = f"A correct simulator fails this test at most {100 * self.level:g}% of the time."
        if self.agrees:
            return (
                "Verdict: agree. The exact expectation of this run lies within every interval.\n"
                + promise
            )
        worst = int(self.comparison.p_values.argmin())
        label, found = list(self.simulation.frequencies.items())[worst]
        exact = self.moments.mean[worst]
        if self.comparison.length_p_value == self.p_value:
            label, exact = "The mean length", mean_length(self.simulation.horizon)
            lengths = self.simulation.counts.sum(axis=1)
            found = lengths.mean()
            if not self.simulation.horizon.continuation:
                label, found = "A run's length", lengths[abs(lengths - exact).argmax()]
        return (
            f"Verdict: disagree. {label} came out at {show(found)}, too far from the exact "
            f"{show(exact)} to be chance (p <= {max(self.p_value, 1e-300):.2g}).\n{promise}"
        )


def _computed(value: float, error: float) -> str:
    """The solver's number: 0 if it is below its own error, and short if that error is large."""
    return show_solved(value if value > error else 0.0, error)
