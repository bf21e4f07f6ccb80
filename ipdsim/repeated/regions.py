"""The sets of payoffs of a repeated game, and how they read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from analytic.core.arrays import Floats
from analytic.repeated import payoff_sets
from ipdsim.core.results import Result, Table, show_interval
from ipdsim.core.text import write_value
from ipdsim.games import Game
from ipdsim.repeated.wording import point
from ipdsim.solution import LockedState
from ipdsim.solution.payoffs import lock_in_data, lock_in_paragraph

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from ipdsim.repeated.trigger import Trigger

Point = tuple[float, float]


class Accuracy(NamedTuple):
    """Of a mark: the solver's ``error`` and ``lock_in``, or each seat's 95% ``interval``."""

    error: float | None = None
    lock_in: tuple[LockedState, ...] = ()
    interval: tuple[tuple[float, float], ...] | None = None

    def __str__(self) -> str:
        if self.interval:
            return ", 95% intervals " + " and ".join(show_interval(*ends) for ends in self.interval)
        return "" if self.error is None else f", to within {self.error:.1e}"


@dataclass(frozen=True, repr=False, eq=False)
class FolkTheorem(Result):
    """What ``folk_theorem`` returns: sets of payoffs per round, row first.

    Each set is given by its vertices in anticlockwise order, of which there may be two, one or
    none.

    Attributes
    ----------
    game, continuation
        As they were given.
    minmax, pure_minmax : pair of float
        What the other can hold each seat down to: by a mixed strategy, and by a single action.
    feasible : tuple of pairs
        All that play can give.
    individually_rational : tuple of pairs
        The part of that at or above ``minmax``.
    subgame_perfect : tuple of pairs, or None
        With a continuation, the equilibrium payoffs for pure actions and public randomisation.
    marks, accuracies : tuple
        The name and payoffs of each marked match, and their errors or intervals.
    trigger : Trigger or None
        The strategies that sustain the target, if one was given.

    Examples
    --------
    >>> from ipdsim import folk_theorem
    >>> sorted(folk_theorem("pd").feasible)
    [(0.0, 5.0), (1.0, 1.0), (3.0, 3.0), (5.0, 0.0)]
    """

    game: Game
    continuation: float | None
    minmax: Point
    pure_minmax: Point
    feasible: tuple[Point, ...]
    individually_rational: tuple[Point, ...]
    subgame_perfect: tuple[Point, ...] | None
    marks: tuple[tuple[str, Point], ...] = ()
    accuracies: tuple[Accuracy, ...] = ()
    trigger: "Trigger | None" = None

    @property
    def equilibrium_payoffs(self) -> tuple[Point, ...]:
        """The subgame-perfect set, or without a continuation the folk theorem's."""
        return self.individually_rational if self.subgame_perfect is None else self.subgame_perfect

    @property
    def regions(self) -> dict[str, tuple[Point, ...]]:
        """The sets by name, each within the one before."""
        regions = {"feasible": self.feasible, "individually rational": self.individually_rational}
        if self.subgame_perfect is not None:
            regions[f"subgame perfect at {write_value(self.continuation)}"] = self.subgame_perfect
        return regions

    def report(self) -> Sequence[str | Table]:
        return [f"Payoffs per round when {self.game} is repeated", *self.findings()]

    def findings(self) -> list[str | Table]:
        """The report without its heading."""
        rows = [["minmax", point(self.minmax)], ["minmax by pure actions", point(self.pure_minmax)]]
        for name, vertices in self.regions.items():
            lines = (vertices[first : first + 4] for first in range(0, len(vertices), 4))
            rows.append([name, "\n".join(" ".join(map(point, line)) for line in lines) or "empty"])
        locks = []
        for (name, payoffs), accuracy in zip(self.marks, self.accuracies, strict=True):
            rows.append([name, f"{point(payoffs)}{accuracy}"])
            if accuracy.lock_in:
                locks.append(lock_in_paragraph(self.game, accuracy.lock_in, name))
        table = Table(["when repeated", "payoffs per round (row, column)"], rows, labels=2)
        return [table, *locks, self._note(), *(self.trigger.findings() if self.trigger else [])]

    def to_dict(self) -> dict[str, Any]:
        names = "continuation", "minmax", "pure_minmax", "feasible", "individually_rational"
        data = {name: getattr(self, name) for name in (*names, "equilibrium_payoffs")}
        data["equilibrium_payoffs_note"] = self._note()
        if self.marks:
            data["marks"] = dict(self.marks)
            data["mark_accuracy"] = {
                name: accuracy._asdict() | {"lock_in": lock_in_data(accuracy.lock_in)}
                for (name, _), accuracy in zip(self.marks, self.accuracies, strict=True)
            }
        if self.trigger:
            data["trigger"] = self.trigger.to_dict()
        return data

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(name, *vertex) for name, vertices in self.regions.items() for vertex in vertices]
        return pd.DataFrame(rows, columns=["set", "row", "column"])

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        from ipdsim.repeated.pictures.folk import plot_folk_theorem

        return plot_folk_theorem(self, ax)

    def _note(self) -> str:
        if self.continuation is None:
            return (
                "Every feasible payoff above the minmax is that of a Nash equilibrium, if the "
                "continuation is high enough. Give one for the subgame-perfect set."
            )
        return "The subgame-perfect set is for pure actions, with a coin that both players can see."


def regions_of(game: Game, chance: float | None) -> FolkTheorem:
    """The sets at this continuation, with nothing marked."""
    payoffs = game.payoffs
    minmax = payoff_sets.mixed_minmax(payoffs)
    return FolkTheorem(
        game,
        chance,
        minmax=_point(minmax),
        pure_minmax=_point(payoff_sets.pure_minmax(payoffs)),
        feasible=_points(payoff_sets.feasible(payoffs)),
        individually_rational=_points(payoff_sets.feasible(payoffs, minmax)),
        subgame_perfect=(
            None if chance is None else _points(payoff_sets.subgame_perfect(payoffs, chance))
        ),
    )


def _point(pair: Floats) -> Point:
    return float(pair[0]), float(pair[1])


def _points(vertices: Floats) -> tuple[Point, ...]:
    return tuple(map(_point, vertices))
