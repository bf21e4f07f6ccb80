"""What a result that is built on a solve must pass on: the payoffs' error, and any lock-in."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

import numpy as np

from analytic.core.arrays import Floats
from analytic.solver.climbing import DIRECT
from ipdsim.core.errors import UnsolvableError
from ipdsim.games import Game
from ipdsim.players import Automaton
from ipdsim.solution.result import Solution
from ipdsim.solution.runs import expected_frequencies
from ipdsim.solution.slowness import LockedState, Slowness
from ipdsim.solution.solving import solve
from ipdsim.specifications.match import Horizon, Match

Key = TypeVar("Key")

EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class SolvedPayoffs:
    """Both seats' payoffs per round, each within its ``errors``, and the states of a lock-in."""

    payoffs: tuple[float, float]
    errors: tuple[float, float]
    cooperation: tuple[float, float]  # each seat's share of its cooperative action
    slowness: Slowness | None = None

    @property
    def lock_in(self) -> tuple[LockedState, ...]:
        return self.slowness.states if self.slowness else ()

    @classmethod
    def of(cls, solution: Solution) -> "SolvedPayoffs":
        frequencies = np.array(list(solution.frequencies.values()))
        return _from(solution.match, frequencies, solution.error, solution.slowness)


class LockIns(Mapping[Key, tuple[LockedState, ...]]):
    """The matches that lock in. The states of each are found when read, and may be unresolved."""

    def __init__(self, found: Mapping[Key, Slowness]) -> None:
        self.found = found

    def __getitem__(self, key: Key) -> tuple[LockedState, ...]:
        return self.found[key].states

    def __contains__(self, key: object) -> bool:
        return key in self.found

    def __iter__(self) -> Iterator[Key]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)

    def __repr__(self) -> str:
        return repr(dict(self))


def solved_payoffs(match: Match, horizon: Horizon, tolerance: float | None = None) -> SolvedPayoffs:
    """The payoffs of ``solve``. Only learners lock in, so automata are spared its diagnostics."""
    if _are_automata(match):
        return _from(match, *expected_frequencies(match, horizon, tolerance))
    solution = solve(match, **asdict(horizon), tolerance=tolerance, progress=False)
    if solution.locking_chance and horizon.is_long_run:
        raise UnsolvableError(
            "some members of the fitted mixture lock in, so its long run would mislead. "
            "Give rounds or a continuation."
        )
    return SolvedPayoffs.of(solution.roughly())


def payoff_errors(game: Game, frequencies: Floats, errors: Floats) -> Floats:
    """[seat, ...] from ``frequencies[..., outcome]`` that are each within their ``errors``.

    They add up to 1, so what counts is each payoff's distance from the mean.
    """
    stage = game.payoffs.reshape(2, *[1] * (frequencies.ndim - 1), -1)
    mean = (stage * frequencies).sum(axis=-1, keepdims=True)
    rounding = abs(frequencies.sum(axis=-1) - 1) + stage.shape[-1] * EPSILON
    sizes = (abs(stage) * frequencies).sum(axis=-1)
    return np.asarray((abs(stage - mean) * errors).sum(axis=-1) + rounding * sizes)


def cooperation_of(game: Game, frequencies: Floats) -> Floats:
    """[seat, ...] from ``frequencies[..., outcome]``."""
    table, (row, column) = (
        frequencies.reshape(*frequencies.shape[:-1], *game.shape),
        game.cooperative,
    )
    return np.array([table[..., row, :].sum(axis=-1), table[..., column].sum(axis=-1)])


def early_payoffs(game: Game, states: Sequence[LockedState]) -> tuple[float, float]:
    """The mean payoffs per round of runs that are still in the state that they first reached."""
    if not states:
        return math.nan, math.nan
    tables = [list(state.frequencies.values()) for state in states]
    chances = [state.first_reached for state in states]
    return game.mean_payoffs(np.average(tables, axis=0, weights=chances))


def lock_in_text(states: Sequence[LockedState]) -> str:
    return "; ".join(map(str, states))


def lock_in_cell(solution: Solution) -> str | None:
    """For a table: the states if finding the relaxation time gave them, or that there are some."""
    if solution.locking_chance:
        return f"with chance {solution.locking_chance:.3g}, by the members drawn"
    if solution.slowness is None:
        return None
    time = solution.relaxation_time
    if (listed := time is None or time > DIRECT) and solution.lock_in:
        return lock_in_text(solution.lock_in)
    if not solution.slowness.locks_in:
        return None
    return "several states, " + ("not resolved" if listed else "which solve lists")


def lock_in_data(states: Sequence[LockedState]) -> list[dict[str, Any]]:
    return [asdict(state) | {"dwell": state.dwell} for state in states]


def lock_in_line(states: Sequence[LockedState]) -> str:
    """One sentence for a picture's title, on a line of its own, or nothing."""
    if not states:
        return ""
    first = states[0]
    return (
        f"\nPlay locks in: {first.first_reached:.0%} of runs first fall into a state that is "
        f"{first.name}, lasting {first.dwell}."
    )


def lock_in_paragraph(game: Game, states: Sequence[LockedState], subject: str = "Play") -> str:
    """The states, and what a run that is too short to leave them pays."""
    row, column = early_payoffs(game, states)
    return (
        f"{subject} locks into one of these states. Until it leaves the first that it reaches, it "
        f"pays {row:.3g} and {column:.3g} per round on average."
    ) + "".join(f"\n- {state}" for state in states)


def _are_automata(match: Match) -> bool:
    return all(isinstance(player, Automaton) for player in match.seated)


def _from(
    match: Match, frequencies: Floats, error: float, slowness: Slowness | None = None
) -> SolvedPayoffs:
    first = frequencies.reshape(len(match.game.outcomes), -1)
    # Between automata a frequency of 0 is an outcome that cannot happen.
    errors = error * ((first > 0) | (not _are_automata(match))).sum(axis=1)
    row, column = payoff_errors(match.game, first.sum(axis=1), errors).tolist()
    shares = tuple(cooperation_of(match.game, first.sum(axis=1)).tolist())
    return SolvedPayoffs(match.game.mean_payoffs(frequencies), (row, column), shares, slowness)
