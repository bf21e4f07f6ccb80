"""The picture of a population's simulation."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.plots.style import PALETTE, literal, panels
from ipdsim.population.network_picture import draw_agents
from ipdsim.specifications.replicate import Replicate

if TYPE_CHECKING:
    from ipdsim.population import PopulationSimulation

MOST_KINDS = 6
KIND_COLOURS = [PALETTE[place] for place in (2, 4, 9, 5, 8, 3)]  # not those of C and D


def plot_population(simulation: "PopulationSimulation") -> Figure:
    """Cooperation over time (by kind, if runs end at random), and the first replicate's end."""
    setting = Replicate(simulation.population, simulation.seed, 0)
    with panels(simulation.heading, 2) as (figure, axes):
        if simulation.horizon.rounds is None:
            _draw_kinds(axes[0], simulation)
        else:
            _draw_time(axes[0], simulation)
        axes[0].set_title("Cooperation and its 95% interval")
        draw_agents(axes[1], setting, simulation.snapshot.actions)
        axes[1].set_title("Last round of the first replicate")
    return figure


def _draw_time(axes: Axes, simulation: "PopulationSimulation") -> None:
    kinds = {number: kind for number, kind in enumerate(simulation.kinds) if kind.agents}
    curves: list[tuple[int | None, str, Any]] = [(None, "all agents", "0.2")]
    if 1 < len(kinds) <= MOST_KINDS:
        for (number, kind), colour in zip(kinds.items(), KIND_COLOURS, strict=False):
            curves.append((number, _label(kind.player), colour))
    for which, label, colour in curves:
        path = simulation.over_time(which)
        middle, level = np.sqrt(path["first"] * 1.0 * path["last"]), path["cooperation"]
        axes.plot(middle, level, color=colour, label=label, marker="o", markersize=2.5)
        axes.fill_between(middle, path["low"], path["high"], color=colour, alpha=0.25, linewidth=0)
    if burn_in := simulation.horizon.burn_in:
        axes.axvspan(1, burn_in + 0.5, color="0.5", alpha=0.12, linewidth=0, label="burn-in")
    axes.set(xscale="log", xlabel="round", ylabel="share of moves", ylim=(-0.03, 1.03))
    if len(curves) > 1 or burn_in:
        axes.legend(framealpha=0.8)


def _draw_kinds(axes: Axes, simulation: "PopulationSimulation") -> None:
    groups: list[tuple[str, Any]] = [("all agents", simulation)]
    if 1 < len(simulation.kinds) <= MOST_KINDS:
        groups += [(_label(kind.player), kind) for kind in simulation.kinds]
    levels = [group.cooperation for _, group in groups]
    reach = abs(np.transpose([group.interval for _, group in groups]) - levels)
    axes.barh(range(len(groups)), levels, 0.5, xerr=reach, color=PALETTE[9])
    axes.set_yticks(range(len(groups)), [label for label, _ in groups])
    axes.set(xlim=(0, 1), xlabel="share of moves", ylim=(len(groups), -1))


def _label(player: object) -> str:
    return literal(textwrap.fill(str(player), 36))
