"""The payoff sets of a repeated game."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from ipdsim.core.text import write_value
from ipdsim.plots.layout import key
from ipdsim.plots.style import (
    BLUE,
    OLIVE,
    ORANGE,
    PALETTE,
    PURPLE,
    RED,
    SKY,
    ink,
    literal,
    panels,
    paper,
)
from ipdsim.solution.payoffs import early_payoffs

if TYPE_CHECKING:
    from ipdsim.repeated.regions import FolkTheorem

MARK_COLOURS = RED, SKY, PURPLE, OLIVE, PALETTE[8]
MARK_SHAPES = "Ds^v"  # one fewer than the colours, so that twenty marks differ


def plot_folk_theorem(folk: "FolkTheorem", ax: Axes | None) -> Figure:
    chance = folk.continuation
    span = "over the long run" if chance is None else f"with continuation {write_value(chance)}"
    title = f"Payoffs when {folk.game} is repeated, {span}"
    with panels(title, stretch=(1, 1.3), ax=ax, brief=f"Payoffs {span}") as (figure, (axes,)):
        draw_regions(axes, folk)
    return figure


def draw_regions(axes: Axes, folk: "FolkTheorem") -> None:
    """Vertices are marked, so that a set which is a segment or a point still shows."""
    for (name, vertices), colour in zip(
        folk.regions.items(), (ink(0.4), BLUE, ORANGE), strict=False
    ):
        x, y = np.reshape(vertices, (-1, 2)).T
        label = name if vertices else f"{name}: empty"
        axes.fill(x, y, facecolor=to_rgba(colour, 0.3), edgecolor=colour, lw=1.5, label=label)
        axes.plot(x, y, "o", color=colour, markersize=4 if len(vertices) > 2 else 9)
    axes.plot(*folk.minmax, "x", color=ink(), label="minmax")
    if folk.pure_minmax != folk.minmax:
        axes.plot(*folk.pure_minmax, "+", color=ink(), label="minmax by pure actions")
    marks = [*folk.marks, *([("trigger cycle", folk.trigger.payoffs)] if folk.trigger else [])]
    for place, (name, payoffs) in enumerate(marks):
        colour = MARK_COLOURS[place % len(MARK_COLOURS)]
        label = literal(name)
        shape = MARK_SHAPES[place % len(MARK_SHAPES)]
        axes.plot(*payoffs, shape, color=colour, markersize=7, markeredgecolor=ink(), label=label)
    for place, ((_, (x, y)), accuracy) in enumerate(zip(folk.marks, folk.accuracies, strict=True)):
        colour, error = MARK_COLOURS[place % len(MARK_COLOURS)], accuracy.error or 0
        across, up = accuracy.interval or ((x - error, x + error), (y - error, y + error))
        axes.plot(across, (y, y), (x, x), up, color=colour, lw=1)
        if accuracy.lock_in:
            early = early_payoffs(folk.game, accuracy.lock_in)
            look: dict[str, Any] = {"color": colour, "markerfacecolor": paper(), "markevery": [1]}
            label = "locks in, and at first pays this"
            axes.plot(*zip((x, y), early, strict=True), ":o", label=label, **look)
    axes.set(xlabel="row's payoff per round", ylabel="column's payoff per round")
    key(axes)
