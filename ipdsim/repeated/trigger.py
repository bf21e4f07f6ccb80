"""``trigger``: two automata that sustain a payoff by the threat of punishment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_UP
from typing import TYPE_CHECKING, Any

import numpy as np

from analytic.core.arrays import Floats
from analytic.repeated.payoff_sets import Scale, mixed_minmax
from analytic.repeated.polygons import distance, hull
from analytic.repeated.profile import Profile
from analytic.repeated.thresholds import equilibrium_continuations
from analytic.repeated.trigger import REACHED, Punishment, automata, cycle_for, punishments
from analytic.stage import equilibria
from ipdsim.core import options
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.results import Result, Table
from ipdsim.games import Game, parse_game
from ipdsim.games.game import SEATS
from ipdsim.games.wording import mixture
from ipdsim.players import Automaton
from ipdsim.repeated.equilibrium import Equilibrium, equilibrium
from ipdsim.repeated.wording import number, point, verdict
from ipdsim.specifications.match import Match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

TARGET = replace(options.PAYOFF, name="target")
LISTED = 12  # rounds of a cycle that are printed one by one


@dataclass(frozen=True, repr=False, eq=False)
class Trigger(Result):
    """What ``trigger`` returns: two automata that repeat a cycle, and punish a deviator.

    Attributes
    ----------
    match : Match
        The two automata in their game.
    target, payoffs : pair of float
        The payoffs that were asked for, and those that the cycle averages.
    cycle : tuple of str
        The outcomes that they repeat.
    punishments : pair
        For a deviation by each seat: both seats' ``actions``, the deviator's best ``payoff``
        against them, and whether the threat is ``credible``.
    continuation : float
        They are a Nash equilibrium from this chance of another round up.
    check : Equilibrium
        The check by best replies, at the continuation that was asked for or else at that one.

    Examples
    --------
    >>> from ipdsim import trigger
    >>> sorted(trigger("pd", (2.5, 2.5)).cycle)
    ['CD', 'DC']
    """

    target: tuple[float, float]
    cycle: tuple[str, ...]
    payoffs: tuple[float, float]
    punishments: tuple[Punishment, Punishment]
    continuation: float
    check: Equilibrium

    @property
    def match(self) -> Match:
        return self.check.match

    def report(self) -> Sequence[str | Table]:
        return [f"Trigger strategies in {self.match.game}", *self.findings()]

    def findings(self) -> list[str | Table]:
        """The report without its heading."""
        game = self.match.game
        cycle = " ".join(self.cycle)
        if len(self.cycle) > LISTED:
            counts = (f"{self.cycle.count(label)} {label}" for label in dict.fromkeys(self.cycle))
            cycle = f"{len(self.cycle):,} rounds ({', '.join(counts)}, evenly spread)"
        rows = [
            [
                seat,
                *map(mixture, game.actions, threat.actions),
                "stage equilibrium" if threat.credible else "minmax",
                f"{threat.payoff:.6g}",
            ]
            for seat, threat in zip(SEATS, self.punishments, strict=True)
        ]
        return [
            f"For the target {point(self.target)}, repeat {cycle}, which averages "
            f"{point(self.payoffs)}. After a deviation, play for ever:",
            Table(["deviator", "row plays", "column plays", "kind", "deviator gets"], rows, 4),
            f"This needs a continuation of {number(self.continuation, ROUND_UP)} or more.\n"
            f"Checked at {number(self.check.horizon.continuation or 0, ROUND_UP)}, where it pays "
            f"{point(self.check.payoffs)}: {verdict(self.check)}",
        ]

    def to_dict(self) -> dict[str, Any]:
        check = {key: getattr(self.check, key) for key in ("payoffs", "nash", "subgame_perfect")}
        return {
            "target": self.target,
            "cycle": self.cycle,
            "payoffs": self.payoffs,
            "punishments": [vars(threat) for threat in self.punishments],
            "continuation": self.continuation,
            "automata": [player.parameters for player in self.match.seated],
            "check": check | {"continuation": self.check.horizon.continuation},
        }

    def to_frame(self) -> "pd.DataFrame":
        return self.check.to_frame()

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        return self.check.plot(ax=ax)


def trigger(
    game: Game | str, target: Sequence[float] | str, *, continuation: float | None = None
) -> Trigger:
    """Automata whose long-run payoffs are ``target``, row first, and the continuation they need.

    Where no cycle of up to 1,000 rounds averages the target exactly, they play the nearest.

    Parameters
    ----------
    game : Game, str or path
        A game, or anything that ``parse_game`` reads, such as ``"pd"`` or a file.
    target : pair of float
        The payoffs per round, which must be feasible and at least each seat's minmax.
    continuation : float, optional
        The chance of another round at which to check them. The default is the least that serves.

    Examples
    --------
    >>> from ipdsim import trigger
    >>> round(trigger("pd", (3, 3)).continuation, 6)
    0.5
    """
    game = parse_game(game)
    goal = _sustainable(game, target)
    cycle = cycle_for(game.payoffs, goal)
    threats = punishments(game.payoffs, cycle)
    states = [f"round {n + 1}" for n in range(len(cycle))] + [f"punish {seat}" for seat in SEATS]
    rivals = automata(cycle, threats)
    row, column = (
        Automaton(rival.policy, rival.transitions, 0, f"{seat} trigger", states)
        for seat, rival in zip(SEATS, rivals, strict=True)
    )
    match = Match(row, column, game=game)
    intervals = equilibrium_continuations(Profile(game.payoffs, *rivals), perfect=False)
    if not intervals or intervals[-1][1] < 1:
        raise _no_threat(game, goal)
    needed = intervals[-1][0]
    return Trigger(
        target=(float(goal[0]), float(goal[1])),
        cycle=tuple(game.outcomes[outcome] for outcome in cycle),
        payoffs=game.mean_payoffs(np.bincount(cycle, minlength=len(game.outcomes)) / len(cycle)),
        punishments=threats,
        continuation=needed,
        check=equilibrium(match, continuation=needed if continuation is None else continuation),
    )


def _sustainable(game: Game, target: Any) -> Floats:
    given = target.strip("()[] ").split(",") if isinstance(target, str) else target
    if not np.iterable(given) or len(given := list(given)) != 2:
        raise InputError(f"target must be two payoffs, row first, such as 2.5,3, got {target!r}.")
    goal = np.array([TARGET(value) for value in given])
    scale, floor = Scale(game.payoffs), mixed_minmax(game.payoffs)
    region = hull(scale.outcomes)
    if distance(region, scale.inward(goal)) > REACHED:
        corners = ", ".join(map(point, scale.outward(region)))
        raise InputError(f"target must be feasible, within {corners}, got {point(goal)}.")
    if ((floor - goal) / scale.width > REACHED).any():
        raise InputError(
            f"target must give each player at least its minmax {point(floor)}, got {point(goal)}."
        )
    return goal


def _no_threat(game: Game, goal: Floats) -> UnsolvableError:
    remedy, margin = "Move it further inside.", REACHED * Scale(game.payoffs).width
    for row, column, payoffs in equilibria(*game.payoffs).extreme:
        if (abs(goal - payoffs) <= margin).all():
            mixtures = " against ".join(map(mixture, game.actions, (row, column)))
            remedy = f"It needs no trigger: {mixtures} pays it, and is an equilibrium of one round."
    return UnsolvableError(
        f"target {point(goal)} leaves a player too little above its minmax "
        f"{point(mixed_minmax(game.payoffs))} for a cycle to be kept. {remedy}"
    )
