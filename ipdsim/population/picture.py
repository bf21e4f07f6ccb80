"""The picture of a population's simulation."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.plots.layout import key, name_ticks
from ipdsim.plots.style import PALETTE, SKY, ink, literal, panels
from ipdsim.population.network_picture import draw_agents
from ipdsim.specifications.replicate import Replicate

if TYPE_CHECKING:
    from ipdsim.population import PopulationSimulation

MOST_KINDS = 6
KIND_COLOURS = PALETTE[2:]  # not those of C and D


def plot_population(simulation: "PopulationSimulation", ax: Axes | None) -> Figure:
    """Cooperation over time (by kind, if runs end at random), and the first replicate's end."""
    with panels(simulation.heading, 2, ax=ax, brief=f"over {simulation.horizon}") as (figure, axes):
        if simulation.horizon.rounds is None:
            _draw_kinds(axes[0], simulation)
        else:
            _draw_time(axes[0], simulation)
        axes[0].set_title("Cooperation and its 95% interval")
        if ax is None:
            setting = Replicate(simulation.population, simulation.seed, 0)
            draw_agents(axes[1], setting, simulation.snapshot.actions)
            axes[1].set_title("Last round of the first replicate")
    return figure


def _draw_time(axes: Axes, simulation: "PopulationSimulation") -> None:
    kinds = {number: kind for number, kind in enumerate(simulation.kinds) if kind.agents}
    curves: list[tuple[int | None, str, Any]] = [(None, "all agents", ink(0.8))]
    if 1 < len(kinds) <= MOST_KINDS:
        for (number, kind), colour in zip(kinds.items(), KIND_COLOURS, strict=False):
            curves.append((number, literal(kind.player), colour))
    for which, label, colour in curves:
        path = simulation.over_time(which)
        middle, level = np.sqrt(path["first"] * 1.0 * path["last"]), path["cooperation"]
        axes.plot(middle, level, color=colour, label=label, marker="o", markersize=2.5)
        axes.fill_between(middle, path["low"], path["high"], color=colour, alpha=0.25, linewidth=0)
    if burn_in := simulation.horizon.burn_in:
        axes.axvspan(1, burn_in + 0.5, color=ink(), alpha=0.08, linewidth=0, label="burn-in")
    axes.set(xscale="log", xlabel="round", ylabel="share of moves", ylim=(-0.03, 1.03))
    if len(curves) > 1 or burn_in:
        key(axes)


def _draw_kinds(axes: Axes, simulation: "PopulationSimulation") -> None:
    groups: list[tuple[str, Any]] = [("all agents", simulation)]
    if 1 < len(simulation.kinds) <= MOST_KINDS:
        groups += [(literal(kind.player), kind) for kind in simulation.kinds]
    levels = [group.cooperation for _, group in groups]
    reach = abs(np.transpose([group.interval for _, group in groups]) - levels)
    axes.barh(range(len(groups)), levels, 0.5, xerr=reach, color=SKY, ecolor=ink())
    name_ticks(axes.yaxis, range(len(groups)), [label for label, _ in groups])
    axes.set(xlim=(0, 1), xlabel="share of moves", ylim=(len(groups), -1))
