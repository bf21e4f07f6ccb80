"""What ``dynamics`` returns, and how it reads."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from analytic.core.arrays import Floats
from analytic.core.effort import Meter, OverspentError, watched
from ipdsim.core.errors import UnsolvableError
from ipdsim.core.results import Result, Table, show, show_solved
from ipdsim.core.text import write_count
from ipdsim.players import QLearner, Rule
from ipdsim.solution import Solution, solve
from ipdsim.specifications.match import Match

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHOWN_OUTCOMES, SHOWN_POINTS, SHOWN_ACTIONS = 9, 12, 3
LISTED_ROUNDS = 1000  # of the orbit, in JSON
# Transitions that the exact answer may take: about ten seconds, as those of rules cost more.
LEARNER_WORK, RULE_WORK = 1e10, 1e9

T = TypeVar("T")


@dataclass(frozen=True)
class RestPoint:
    """A state that the mean dynamics leave as it is.

    Attributes
    ----------
    frequencies
        Of the outcomes there, with the noise.
    chances
        The row's and the column's chances of choosing each action, before the noise.
    stable, radius, eigenvalues
        It is stable if the radius, the largest modulus of the map's eigenvalues, is below 1.
    marginal
        The radius is 1, which settles nothing. ``stable`` is then False.
    one_sided
        The map has a kink here. The eigenvalues are those of the least stable side that was tried.
    reached
        The orbit from round 1 ends here.

    Examples
    --------
    >>> import ipdsim
    >>> (point,) = ipdsim.dynamics(ipdsim.Match("learner:alpha=0.8,beta=1")).rest_points
    >>> point.stable, round(point.radius, 6)
    (True, 0.8)
    """

    frequencies: dict[str, float]
    chances: tuple[tuple[float, ...], tuple[float, ...]]
    stable: bool
    radius: float
    eigenvalues: tuple[complex, ...]
    marginal: bool
    one_sided: bool
    reached: bool

    @property
    def stability(self) -> str:
        word = "marginal" if self.marginal else "stable" if self.stable else "unstable"
        return f"{word} (one-sided)" if self.one_sided else word


@dataclass(frozen=True, repr=False, eq=False)
class Dynamics(Result):
    """The orbit of the mean dynamics from round 1, and their rest points.

    Attributes
    ----------
    attractor
        Where the orbit ends: ``rest``, ``cycle`` or ``chaos``; ``unbounded`` if the state of the
        seat ``growing`` keeps growing; or ``undecided``, which is for good if rounding has left
        it ``stuck``. A cycle that repeats has a ``period``.
    frequencies
        At the rest point, or over the cycle, or else over the later half of the orbit.
    orbit_frequencies
        Over the whole orbit.
    lyapunov, lyapunov_error
        The largest Lyapunov exponent per round. In chaos the error is a standard error.
    orbit
        The row's and the column's chances of choosing, before the noise: [round, action].
    rest_points, complete
        In rising order of mutual cooperation, and whether it was shown that there is no other.
    nudged
        If the orbit ends on something unstable: the same result for a start just beside that.
    match, rounds
        As they were given.
    period, growing, stuck
        The details of the ``attractor``, as above.
    last_state
        Both players' state at the end of the orbit.
    notes
        Cautions about the result.

    Examples
    --------
    >>> import ipdsim
    >>> player = "learner:alpha=0.98,beta=0.3,foregone=1,initial=1"
    >>> ipdsim.dynamics(ipdsim.Match(player, game="matching-pennies")).attractor
    'cycle'
    """

    match: Match
    rounds: int | None
    attractor: str
    frequencies: dict[str, float]
    orbit_frequencies: dict[str, float]
    lyapunov: float
    lyapunov_error: float
    period: int | None
    growing: str | None
    stuck: bool
    orbit: tuple[Floats, Floats]
    last_state: tuple[float, ...]
    rest_points: tuple[RestPoint, ...]
    complete: bool
    notes: tuple[str, ...]
    nudged: "Dynamics | None" = None

    @property
    def payoffs(self) -> tuple[float, float]:
        """Per round at ``frequencies``, row first."""
        return self.match.game.mean_payoffs(list(self.frequencies.values()))

    @property
    def exact(self) -> Solution | None:
        """The long run of the real, noisy process, if ``solve`` soon has it. Solved when read."""
        return self._long_run if isinstance(self._long_run, Solution) else None

    @cached_property
    def _long_run(self) -> Solution | str:
        return _solved(self.match, None)

    @cached_property
    def _over_rounds(self) -> Solution | None:
        found = _solved(self.match, self.rounds) if self.rounds else None
        return found if isinstance(found, Solution) else None

    def report(self) -> Sequence[str | Table]:
        parts: list[str | Table] = [
            f"{self.match}\nMean dynamics: each round's learning is replaced by its expectation.",
            " ".join([f"The orbit from the start {self._verdict()}", *self._nudge()]),
            *self._comparison(),
        ]
        count, stable = len(self.rest_points), sum(point.stable for point in self.rest_points)
        if count:
            found = "in all" if self.complete else "found"
            parts.append(f"{write_count(count, 'rest point')} {found}, {stable:,} stable.")
            parts.extend(self._rest_table())
        else:
            parts.append("No rest point was found.")
        return [*parts, *self.notes]

    def to_dict(self) -> dict[str, Any]:
        data = self.match.to_dict() | {"rounds": len(self.orbit[0])} | self._ending()
        points = [
            vars(point) | {"eigenvalues": [[value.real, value.imag] for value in point.eigenvalues]}
            for point in self.rest_points
        ]
        data |= {"rest_points": points, "complete": self.complete, "notes": self.cautions}
        data["nudged"] = self.nudged and self.nudged._ending()
        data["exact"] = self.exact and _brief(self.exact)
        if self.exact is None:
            data["exact_reason"] = self._long_run
        if self.rounds:
            data["orbit_frequencies"] = self.orbit_frequencies
            data["exact_over_rounds"] = self._over_rounds and _brief(self._over_rounds)
        return data | {"orbit": [chances[:LISTED_ROUNDS].tolist() for chances in self.orbit]}

    def to_frame(self) -> "pd.DataFrame":
        """One row for each rest point."""
        import pandas as pd

        names = ["stable", "radius", "reached"]
        rows = [
            [*point.frequencies.values(), *(getattr(point, name) for name in names)]
            for point in self.rest_points
        ]
        index = pd.RangeIndex(1, len(rows) + 1, name="rest point")
        return pd.DataFrame(rows, index, [*self.match.game.outcomes, *names])

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """The flow for two actions, the simplex for three, and else the chances over time.

        Parameters
        ----------
        ax
            Draw only the main panel, on these axes.
        """
        from ipdsim.mean_dynamics.picture import plot_dynamics

        return plot_dynamics(self, ax)

    @property
    def cautions(self) -> list[str]:
        """``notes``, and whatever qualifies the orbit's ending."""
        verdict = [] if self.attractor in ("rest", "cycle") else [f"The orbit {self._verdict()}"]
        if self.attractor == "chaos":  # without its figures, so that the rows of a study agree
            verdict = ["No finite orbit can show that chaos lasts."]
        return [*verdict, *self._nudge(), *self.notes]

    def _ending(self) -> dict[str, Any]:
        names = "attractor", "period", "lyapunov", "lyapunov_error", "frequencies", "payoffs"
        return {name: getattr(self, name) for name in names}

    def _verdict(self) -> str:
        length, value = write_count(len(self.orbit[0]), "round"), self.lyapunov
        exponent = show_solved(value, self.lyapunov_error) if value > -math.inf else "-infinity"
        if self.attractor == "cycle" and not self.period and abs(value) < 1e-6:
            exponent = "0"
        rate = f"Largest Lyapunov exponent: {exponent} per round."
        if self.attractor == "rest":
            return f"ends at rest. {rate}"
        if self.attractor == "cycle":
            kind = f"of {self.period:,} rounds" if self.period else "that never repeats exactly"
            if (
                self.period
                and max(np.ptp(c[-self.period :], axis=0).max() for c in self.orbit) < 1e-9
            ):
                kind += ", along which the chances do not change"
            return f"ends on a cycle {kind}. {rate}"
        if self.attractor == "chaos":
            return (
                f"is in chaos after {length}, which no finite orbit can show to last. Largest "
                f"Lyapunov exponent: {show(value, self.lyapunov_error)} per round, with a standard "
                f"error of {self.lyapunov_error:.1e}."
            )
        if self.stuck:
            return (
                "cannot be followed to its end: it passes so close to an unstable rest point that "
                "a chance rounds to 0, as on a cycle between such points. Add noise."
            )
        so_far = f"Over its later half, the largest Lyapunov exponent is {value:.2g} per round."
        if self.attractor == "undecided":
            return (
                f"has not shown after {length} whether it ends at rest, on a cycle or in chaos. "
                f"Give more rounds. {so_far}"
            )
        moved = max(np.ptp(chances[len(chances) // 2 :], axis=0).max() for chances in self.orbit)
        return (
            f"has no end in sight: after {length} the {self.growing}'s state still grows without "
            f"bound. {so_far} There the chances vary by up to {moved:.2g}."
        )

    def _nudge(self) -> Iterator[str]:
        if self.nudged is not None:
            yield (
                "It stays there only because it starts exactly there or keeps a symmetry: that "
                f"ending is unstable. After a slight nudge the orbit {self.nudged._verdict()}"
            )

    def _comparison(self) -> Iterator[str | Table]:
        """Frequencies and payoffs, of the mean dynamics and of the truth."""
        columns = {"mean dynamics": (self.frequencies, 0.0)}
        if self.nudged:
            columns["after a nudge"] = self.nudged.frequencies, 0.0
        if self.exact:
            columns["exact long run"] = self.exact.frequencies, self.exact.error
        if self.rounds:
            columns[f"orbit, {write_count(self.rounds, 'round')}"] = self.orbit_frequencies, 0.0
        if (solved := self._over_rounds) is not None:
            columns[f"exact, {solved.horizon}"] = solved.frequencies, solved.error
        game, tables = self.match.game, list(columns.values())
        labels = list(game.outcomes)
        if len(labels) > SHOWN_OUTCOMES:
            labels.sort(key=lambda label: -max(table[label] for table, _ in tables))
            yield f"The {SHOWN_OUTCOMES} most frequent of {len(labels):,} outcomes:"
        rows = [
            [label, *(show_solved(table[label] * (table[label] > e), e) for table, e in tables)]
            for label in labels[:SHOWN_OUTCOMES]
        ]
        for seat, name in enumerate(("row's payoff", "column's payoff")):
            reach = abs(game.payoffs[seat]).sum()
            cells = ((game.mean_payoffs(list(t.values()))[seat], e * reach) for t, e in tables)
            rows.append([name, *(show_solved(round(value, 12) + 0.0, e) for value, e in cells)])
        yield Table(["outcome", *columns], rows)
        if self.exact is None:
            yield f"There is no exact long run to set beside it: {self._long_run}"
        elif _locks_in(self.exact):
            yield "Real play locks in, so one run can stay far from the exact long run. See solve."

    def _rest_table(self) -> Iterator[str | Table]:
        game, numbered = self.match.game, list(enumerate(self.rest_points, 1))
        first = sorted(numbered, key=lambda pair: (not pair[1].reached, pair[1].radius))
        is_small, rows = len(game.outcomes) <= 4, []
        for number, point in sorted(first[:SHOWN_POINTS], key=lambda pair: pair[0]):
            if is_small:
                play = [show(value if value > 1e-15 else 0) for value in point.frequencies.values()]
            else:
                play = list(map(_mixture, game.actions, point.chances))
            name = f"{number}{', reached' if point.reached else ''}"
            rows.append([name, point.stability, *play, show(point.radius)])
        header = game.outcomes if is_small else ("row chooses", "column chooses")
        yield Table(["rest point", "stability", *header, "radius"], rows, 2 if is_small else 4)
        if len(numbered) > SHOWN_POINTS:
            yield f"These are the {SHOWN_POINTS} most stable. --json and to_frame() have them all."


def promptly(match: Match, question: Callable[[], T]) -> T | str:
    """The solver's answer about this match, or why there is none within the work allowed."""
    has_rule = any(isinstance(player, Rule | QLearner) for player in match.seated)
    try:
        with watched(Meter(RULE_WORK if has_rule else LEARNER_WORK)):
            return question()
    except UnsolvableError as refusal:
        return str(refusal)
    except OverspentError:
        return "it would take too long to wait for here. Use solve, or simulate."


def _solved(match: Match, rounds: int | None) -> Solution | str:
    return promptly(match, lambda: solve(match, rounds=rounds))


def _locks_in(solution: Solution) -> bool:
    slowness = solution.slowness
    return slowness is not None and promptly(solution.match, lambda: slowness.locks_in) is True


def _brief(solution: Solution) -> dict[str, Any]:
    return {name: getattr(solution, name) for name in ("frequencies", "payoffs", "error")}


def _mixture(names: Sequence[str], chances: Sequence[float]) -> str:
    used = [place for place in range(len(names)) if chances[place] >= 5e-4]
    likeliest = sorted(used, key=lambda place: -round(chances[place], 9))[:SHOWN_ACTIONS]
    text = ", ".join(f"{names[place]} {chances[place]:.3f}" for place in sorted(likeliest))
    return f"{text}, {len(used) - SHOWN_ACTIONS} more" if len(used) > SHOWN_ACTIONS else text
