"""The payoff sets of a repeated game."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ipdsim.plots.style import PALETTE, literal, panels
from ipdsim.solution.payoffs import early_payoffs

if TYPE_CHECKING:
    from ipdsim.repeated.regions import FolkTheorem

REGION_COLOURS = (0.6, 0.6, 0.6), PALETTE[0], PALETTE[2]
MARK_COLOURS = [PALETTE[index] for index in (3, 4, 8, 5, 9)]
MARK_SHAPES = "Ds^v"  # one fewer than the colours, so that twenty marks differ
LABEL_CHARACTERS = 34  # two such labels fit under a panel


def plot_folk_theorem(folk: "FolkTheorem") -> Figure:
    with panels(f"Payoffs when {folk.game} is repeated") as (figure, (axes,)):
        figure.set_figheight(figure.get_figwidth())
        draw_regions(axes, folk)
        return figure


def draw_regions(axes: Axes, folk: "FolkTheorem") -> None:
    """Vertices are marked, so that a set which is a segment or a point still shows."""
    for (name, vertices), colour in zip(folk.regions.items(), REGION_COLOURS, strict=False):
        x, y = np.reshape(vertices, (-1, 2)).T
        label = name if vertices else f"{name}: empty"
        axes.fill(x, y, facecolor=to_rgba(colour, 0.3), edgecolor=colour, lw=1.5, label=label)
        axes.plot(x, y, "o", color=colour, markersize=4 if len(vertices) > 2 else 9)
    axes.plot(*folk.minmax, "x", color="black", label="minmax")
    if folk.pure_minmax != folk.minmax:
        axes.plot(*folk.pure_minmax, "+", color="black", label="minmax by pure actions")
    marks = [*folk.marks, *([("trigger cycle", folk.trigger.payoffs)] if folk.trigger else [])]
    for place, (name, payoffs) in enumerate(marks):
        colour = MARK_COLOURS[place % len(MARK_COLOURS)]
        label = literal(textwrap.fill(name, LABEL_CHARACTERS))
        shape = MARK_SHAPES[place % len(MARK_SHAPES)]
        axes.plot(*payoffs, shape, color=colour, markersize=7, markeredgecolor="black", label=label)
    for place, ((_, (x, y)), accuracy) in enumerate(zip(folk.marks, folk.accuracies, strict=True)):
        colour, error = MARK_COLOURS[place % len(MARK_COLOURS)], accuracy.error or 0
        across, up = accuracy.interval or ((x - error, x + error), (y - error, y + error))
        axes.plot(across, (y, y), (x, x), up, color=colour, lw=1)
        if accuracy.lock_in:
            early = early_payoffs(folk.game, accuracy.lock_in)
            look: dict[str, Any] = {"color": colour, "markerfacecolor": "white", "markevery": [1]}
            label = "locks in, and at first pays this"
            axes.plot(*zip((x, y), early, strict=True), ":o", label=label, **look)
    axes.set(xlabel="row's payoff per round", ylabel="column's payoff per round")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
