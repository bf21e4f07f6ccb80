"""The picture of a solution."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ipdsim.core.errors import UnsolvableError
from ipdsim.plots.cooperation import BINS, Distributions, draw_distributions
from ipdsim.plots.frequencies import Bars, draw_bars, draw_paths, look
from ipdsim.plots.style import PALETTE, panels
from ipdsim.solution import Solution, cooperation_distribution, expected_path, solve
from ipdsim.solution.payoffs import lock_in_line
from ipdsim.specifications.match import Horizon, Match

PATH_POINTS = 60
SHIFT_POINTS = 12
LONGEST_PATH = 10**12
# After this many relaxation times the opening is 1% of a running average.
SETTLED = 100
LIFETIMES = 5  # under 1% of matches that end at random last this many times their mean length

Path = tuple[NDArray[np.int64], NDArray[np.float64]]


def plot_solution(solution: Solution, ax: Axes | None) -> Figure:
    """The frequencies, and how they come about: over the rounds, or as the k-shift's k grows.

    An approximation stands beside the exact long run. What cannot be computed is left out.
    """
    labels, long_run, path = list(solution.frequencies), None, None
    with suppress(UnsolvableError):
        long_run = None if solution.method == "exact" else solve(solution.match)
    with suppress(UnsolvableError):
        if ax is None and solution.method != "closure" and solution.horizon.order == 1:
            path = _rounds_path(solution) if solution.method == "exact" else _shift_path(solution)
    exact = ax is None and solution.method == "exact"
    distributions = exact_distributions(solution.match, solution.horizon) if exact else {}
    count = 2 if path else 1
    lock_in = (long_run or solution).lock_in
    title = f"{solution.match}\nOver {solution.horizon}, numerical error {solution.error:.1e}"
    title += lock_in_line(lock_in)
    brief = f"over {solution.horizon}{lock_in_brief(lock_in)}"
    with panels(title, count, below=len(distributions), ax=ax, brief=brief) as (figure, axes):
        draw_distributions(axes[count:], distributions, solution.match.game.cooperative_names)
        sources = _own_bars(solution)
        if long_run:
            sources.insert(0, Bars("exact, long run", long_run.frequencies, look("exact")))
        draw_bars(axes[0], sources)
        axes[0].set_title("Outcomes")
        if path:
            limit = long_run or solution
            limits = limit.frequencies if limit.horizon.is_long_run else None
            draw_paths(axes[1], labels, path[0], lines=path[1], limits=limits)
            if solution.method == "shift":
                axes[1].set(title="The k-shift as k grows", xlabel="k", ylabel="frequency")
            else:
                axes[1].set_title("Expected path" + ", long run (dashes)" * bool(limits))
    return figure


def lock_in_brief(states: Sequence[object]) -> str:
    """What a small title has room for."""
    return "; play locks in" if states else ""


def _own_bars(solution: Solution) -> list[Bars]:
    if solution.method == "exact":
        return [Bars(f"exact, over {solution.horizon}", solution.frequencies, look("expected"))]
    own = look(solution.method)
    if solution.method == "shift":
        return [
            Bars(
                "k-shift limit" if solution.k == math.inf else f"{solution.k:,}-shift",
                solution.frequencies,
                own,
            )
        ]
    reached = np.array(list(solution.frequencies.values()))
    others = [
        root
        for root in solution.roots
        if not np.allclose(list(root.frequencies.values()), reached, atol=1e-6)
    ]
    return [
        Bars("closure (approximation)", solution.frequencies, own),
        *(
            Bars(
                f"another root, {'stable' if root.stable else 'unstable'}",
                root.frequencies,
                {**own, "edgecolor": PALETTE[(4 + place) % len(PALETTE)]},
            )
            for place, root in enumerate(others)
        ),
    ]


def _rounds_path(solution: Solution) -> Path:
    horizon, time = solution.horizon, solution.relaxation_time or 1
    settled = SETTLED * (max(time, 1) if math.isfinite(time) else SETTLED)
    if horizon.continuation is not None:
        settled = LIFETIMES / (1 - horizon.continuation)
    rounds = _log_spaced(horizon.rounds or min(settled, LONGEST_PATH), PATH_POINTS)
    return rounds, expected_path(solution.match, rounds.tolist(), burn_in=horizon.burn_in)


def _shift_path(solution: Solution) -> Path:
    assert solution.k is not None
    lengths = _log_spaced(solution.k if math.isfinite(solution.k) else 10_000, SHIFT_POINTS)
    shifts = (solve(solution.match, method="shift", k=k) for k in lengths)
    return lengths, np.array([list(shift.frequencies.values()) for shift in shifts])


def _log_spaced(last: float, points: int) -> NDArray[np.int64]:
    return np.unique(np.geomspace(1, last, points).round().astype(np.int64))


def exact_distributions(match: Match, horizon: Horizon) -> Distributions:
    """Over the horizon's rounds, if it has a number of them, and in the long run, where known."""
    found: Distributions = {}
    if match.learns and horizon.rounds is not None:
        with suppress(UnsolvableError):
            found["Solved, this run"] = cooperation_distribution(
                match, BINS, rounds=horizon.rounds, burn_in=horizon.burn_in
            )
    if match.learns:
        with suppress(UnsolvableError):
            found["Solved, long run"] = cooperation_distribution(match, BINS)
    return found
