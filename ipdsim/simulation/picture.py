"""The picture of a simulation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ipdsim.plots.cooperation import BINS, Distributions, draw_distributions
from ipdsim.plots.frequencies import MOST_DOTS, Bars, draw_bars, draw_paths, look
from ipdsim.plots.style import panels

if TYPE_CHECKING:
    from ipdsim.simulation.result import Simulation, Trajectory


def plot_simulation(simulation: "Simulation", ax: Axes | None) -> Figure:
    """The frequencies and, if a trajectory was recorded, their path and where play stayed."""
    trajectory = simulation.trajectory if ax is None else None
    name = "simulated, with its 95% interval"
    low, high = np.transpose(list(simulation.interval.values()))
    distributions = simulated_distribution(simulation) if trajectory else {}
    count = 2 if trajectory else 1
    brief = f"over {simulation.horizon}"
    with panels(simulation.heading, count, below=len(distributions), ax=ax, brief=brief) as (
        figure,
        axes,
    ):
        draw_distributions(axes[count:], distributions, simulation.match.game.cooperative_names)
        draw_bars(axes[0], [Bars(name, simulation.frequencies, look("simulated"), (low, high))])
        axes[0].set_title("Outcomes")
        if trajectory:
            rounds, frequencies = running_frequencies(trajectory)
            draw_paths(axes[1], list(simulation.frequencies), rounds, lines=frequencies)
            axes[1].set_title("Convergence")
    return figure


def running_frequencies(trajectory: "Trajectory") -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """A few rounds, evenly spaced on a log scale, and the frequencies up to each."""
    wanted = np.geomspace(trajectory.rounds[0], trajectory.rounds[-1], MOST_DOTS)
    points = np.unique(np.searchsorted(trajectory.rounds, wanted.round()))
    totals = trajectory.counts[points].sum(axis=1, dtype=float)
    return trajectory.rounds[points], totals / totals.sum(axis=1, keepdims=True)


def simulated_distribution(simulation: "Simulation") -> Distributions:
    """Over all counted rounds. A recorded round stands for those since the one before."""
    trajectory = simulation.trajectory
    if trajectory is None or not simulation.match.learns:
        return {}
    weights = np.repeat(np.diff(trajectory.rounds, prepend=0), simulation.replicates)
    row, column = trajectory.cooperation.reshape(-1, 2).T
    shares, _, _ = np.histogram2d(row, column, BINS, [[0, 1]] * 2, weights=weights / weights.sum())
    return {"Simulated": shares}
