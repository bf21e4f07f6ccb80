"""Panels of the joint distribution of the two players' probabilities of cooperating."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from numpy.typing import NDArray

from ipdsim.errors import UnsolvableError
from ipdsim.games import Game
from ipdsim.match import Horizon, Match
from ipdsim.players import Automaton
from ipdsim.plots.style import literal
from ipdsim.solution import cooperation_distribution

if TYPE_CHECKING:
    from ipdsim.simulation import Simulation

BINS = 25
FAINTEST = 1e-4  # about one sample of a default simulation; less is left white

Distributions = dict[str, NDArray[np.float64]]  # by title, indexed [row's bin, column's bin]


def simulated_distribution(simulation: "Simulation") -> Distributions:
    """Over all counted rounds. A recorded round stands for those since the one before."""
    trajectory = simulation.trajectory
    if trajectory is None or not _varies(simulation.match):
        return {}
    weights = np.repeat(np.diff(trajectory.rounds, prepend=0), simulation.replicates)
    row, column = trajectory.cooperation.reshape(-1, 2).T
    shares, _, _ = np.histogram2d(row, column, BINS, [[0, 1]] * 2, weights=weights / weights.sum())
    return {"Simulated": shares}


def exact_distributions(match: Match, horizon: Horizon) -> Distributions:
    """Over the horizon's rounds, if it has a number of them, and in the long run, where known."""
    found: Distributions = {}
    if _varies(match) and horizon.rounds is not None:
        with suppress(UnsolvableError):
            found["Solved, this run"] = cooperation_distribution(
                match, BINS, rounds=horizon.rounds, burn_in=horizon.burn_in
            )
    if _varies(match):
        with suppress(UnsolvableError):
            found["Solved, long run"] = cooperation_distribution(match, BINS)
    return found


def draw_distributions(panels: Sequence[Axes], distributions: Distributions, game: Game) -> None:
    """Heat maps on one logarithmic scale, since a well holds nearly all of the mass."""
    colours, scale = sns.color_palette("mako_r", as_cmap=True), LogNorm(FAINTEST, 1)
    row, column = (literal(game.actions[seat][game.cooperative[seat]]) for seat in (0, 1))
    edges = np.linspace(0, 1, BINS + 1)
    for axes, (title, shares) in zip(panels, distributions.items(), strict=True):
        visible = np.ma.masked_less(shares.T, FAINTEST)
        mesh = axes.pcolormesh(edges, edges, visible, cmap=colours, norm=scale, rasterized=True)
        axes.set(title=title, aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.set(xlabel=f"P(row plays {row})", ylabel=f"P(column plays {column})")
        axes.grid(False)
        if axes is panels[-1]:
            bar = axes.inset_axes((1.04, 0, 0.05, 1))
            axes.figure.colorbar(mesh, cax=bar, label="share of rounds")


def _varies(match: Match) -> bool:
    """Two automata have only the few probabilities of their tables, which make no picture."""
    return not all(isinstance(player, Automaton) for player in match.seated)
