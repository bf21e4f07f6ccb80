"""What ``solve`` returns, and how it reads."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from ipdsim.core.results import Result, Table, show, show_solved, summarised
from ipdsim.solution.slowness import EditedError, LockedState, Slowness, show_rounds
from ipdsim.specifications.match import Horizon, Match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Root:
    """An interior root of the closure, and whether the iteration w <- Q(w) w is drawn to it.

    Attributes
    ----------
    frequencies : dict
        The frequency of each outcome at the root.
    stable : bool
        Whether the iteration is drawn to it from nearby.

    Examples
    --------
    >>> from ipdsim import Match, solve
    >>> (root,) = solve(Match("learner:alpha=0.8,beta=1"), method="closure").roots
    >>> round(root.frequencies["CC"], 4), root.stable
    (0.7458, True)
    """

    frequencies: dict[str, float]
    stable: bool


@dataclass(frozen=True, repr=False)
class Solution(Result):
    """What ``solve`` returns: outcome frequencies, and an estimate of their numerical error.

    Like every result, it prints as a table and has ``to_frame()``, ``to_json()`` and ``plot()``.

    Attributes
    ----------
    match, method, horizon, k
        What was asked.
    frequencies : dict
        The expected share of each outcome, or with ``order`` of each sequence.
    payoffs : pair of float
        Per round, row first.
    error : float
        An estimate of the largest numerical error in a frequency.
    relaxation_time : float or None
        The rounds in which the slowest trace of the past falls by a factor e. It is infinite if the
        first rounds are never forgotten, and None if it is not known.
    lock_in : tuple of LockedState
        The states that learners lock into, the likeliest first, if there are several.
    slowness
        Works out those two when they are first read, which printing does.
    chain_size : int or None
        The number of states, or of grid points, on which the answer was found.
    dropped_mass : float or None
        The chance of the histories left out at alpha 1. It is part of ``error``.
    roots : tuple of Root
        With the closure, its interior roots.
    solved_by : str or None
        The method that answered, where several are tried in order.
    locking_chance : float
        For a fitted mixture, the chance that the members drawn are a pair that locks in.

    Examples
    --------
    >>> from ipdsim import Match, solve
    >>> result = solve(Match("tft", "alld", game="pd"), rounds=10)
    >>> [round(payoff, 6) for payoff in result.payoffs], result.error < 1e-9
    ([0.9, 1.4], True)
    """

    match: Match
    method: str
    horizon: Horizon
    frequencies: dict[str, float]
    error: float
    slowness: Slowness | None = None
    chain_size: int | None = None
    dropped_mass: float | None = None
    k: float | None = None
    roots: tuple[Root, ...] = ()
    solved_by: str | None = None
    locking_chance: float = 0.0

    @property
    def payoffs(self) -> tuple[float, float]:
        """Per round, row first."""
        return self.match.game.mean_payoffs(list(self.frequencies.values()))

    @property
    def relaxation_time(self) -> float | None:
        return self.slowness.relaxation_time if self.slowness else None

    @property
    def lock_in(self) -> tuple[LockedState, ...]:
        return self.slowness.states if self.slowness else ()

    def roughly(self) -> "Solution":
        """The same frequencies, with a quicker and rougher ``relaxation_time`` and ``lock_in``."""
        return replace(self, slowness=self.slowness and replace(self.slowness, rough=True))

    def report(self) -> Sequence[str | Table]:
        from ipdsim.solution.payoffs import SolvedPayoffs  # which builds on this module

        shown = 10 * max(self.error, 1e-9)
        listed, rest = summarised(self.frequencies)
        values = {label: self.frequencies[label] for label in listed}
        rows = [[label, show(p if p > self.error else 0, shown)] for label, p in values.items()]
        row, column = map(show_solved, self.payoffs, SolvedPayoffs.of(self).errors)
        parts: list[str | Table] = [
            f"{self.match}\n{self._title()}",
            Table(["outcome", "frequency"], rows),
            *rest,
            f"Payoffs per round: row {row}, column {column}.\n"
            f"Each frequency is computed to within {self.error:.1e}.",
        ]
        if self.dropped_mass is not None:
            parts.append(f"That includes a dropped mass of {self.dropped_mass:.1e}.")
        if self.solved_by:
            parts.append(f"Solved by {self.solved_by}.")
        if self.locking_chance:
            parts.append(f"With chance {self.locking_chance:.3g} the pair is one that locks in.")
        if self.method == "exact":
            try:
                parts.extend([self._relaxation_note(), *self._lock_in_report()])
            except EditedError as unknown:
                parts.append(str(unknown))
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
            "chain_size": self.chain_size,
        }
        if self.relaxation_time in (None, math.inf):
            data["relaxation_time_reason"] = self._relaxation_note()
        if self.dropped_mass is not None:
            data["dropped_mass"] = self.dropped_mass
        if self.solved_by:
            data["solved_by"] = self.solved_by
        if self.locking_chance:
            data["locking_chance"] = self.locking_chance
        if self.method == "exact":
            data["lock_in"] = [asdict(state) | {"dwell": state.dwell} for state in self.lock_in]
        if self.method == "shift":
            data["k"] = "inf" if self.k == math.inf else self.k
        if self.method == "closure":
            data["roots"] = [asdict(root) for root in self.roots]
        return data

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"frequency": list(self.frequencies.values()), "error": self.error}
        return pd.DataFrame(columns, index=pd.Index(list(self.frequencies), name="outcome"))

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.solution.picture import plot_solution

        return plot_solution(self, ax)

    def _title(self) -> str:
        if self.method == "exact":
            return f"Exact expected frequencies over {self.horizon}."
        if self.method == "closure":
            return "The paper's closure w = Q(w) w: an approximation, which can be far from exact."
        if self.k == math.inf:
            return "The limit of the k-shift."
        return f"The stationary vector of the {self.k:,}-shift, an approximation to the long run."

    def _relaxation_note(self) -> str:
        if self.method != "exact":
            return "Only the exact method has a relaxation time."
        if self.relaxation_time is None:
            return "The relaxation time could not be resolved."
        if self.relaxation_time == math.inf:
            return "Play remembers its start for ever, or for too long to put in a number."
        # The longest stay hardly affects it, so that one may be unknown.
        shorter = sorted(self.lock_in, key=lambda state: state.dwell_time)[:-1]
        rough = any(state.dwell_is_lower_bound for state in shorter)
        return f"Relaxation time: {'very roughly ' * rough}{show_rounds(self.relaxation_time)}."

    def _lock_in_report(self) -> list[str | Table]:
        if not self.lock_in:
            return []
        first = self.lock_in[0]
        header = ["state", *first.frequencies, "reached first", "mean stay"]
        rows = [[state.name, *_figures(state), state.dwell] for state in self.lock_in]
        contrast = (
            "A run much shorter than the relaxation time shows the state that it reached first, "
            "and not the long run above. Give rounds to see what to expect of such a run."
            if self.horizon.is_long_run
            else "The frequencies above are an average over runs that may each stay in one state. "
            "The long run may differ from them."
        )
        opening = (
            f"Play locks in. From the start, {first.first_reached:.0%} of runs first fall into a "
            f"state that is {first.name}, and stay there {first.dwell}"
            f"{' on average' * (first.dwell_time < math.inf)}."
        )
        rough = [
            f"The figures of the state that is {state.name} are good to {state.error:.1g} only."
            for state in self.lock_in
            if state.error > 5e-3
        ]
        return [f"{opening} {contrast}", Table(header, rows), *rough]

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


def _figures(state: LockedState) -> list[str]:
    decimals = 4 if state.error < 5e-4 else 3 if state.error < 5e-3 else 2
    return [f"{p:.{decimals}f}" for p in (*state.frequencies.values(), state.first_reached)]
