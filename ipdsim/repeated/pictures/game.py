"""A game's payoff matrix, beside the payoffs that repeating it allows."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.plots.style import literal, panels
from ipdsim.repeated.pictures.folk import draw_regions

if TYPE_CHECKING:
    from ipdsim.repeated.analysis import GameAnalysis

MAX_ANNOTATED = 6  # actions a side whose payoffs fit in their cells
MAX_TICKS = 20
AXIS_CHARACTERS = 48  # of action names that fit side by side


def plot_game(analysis: "GameAnalysis") -> Figure:
    with panels(f"{analysis.game}: {analysis.game_class.name}", 2) as (figure, (left, right)):
        figure.set_figheight(5.4)
        _draw_matrix(left, analysis)
        x, y = np.reshape([found.payoffs for found in analysis.equilibria], (-1, 2)).T
        right.plot(x, y, "s", color="black", fillstyle="none", ms=10, label="Nash, one round")
        draw_regions(right, analysis.repeated)
        right.set_title("Repeated")
        return figure


def _draw_matrix(axes: Axes, analysis: "GameAnalysis") -> None:
    game = analysis.game
    m, n = game.shape
    axes.imshow(game.payoffs[0], cmap="Blues", alpha=0.55, aspect="auto")
    axes.grid(visible=False)
    for axis, names in zip((axes.yaxis, axes.xaxis), game.actions, strict=True):
        ticks = range(0, len(names), -(-len(names) // MAX_TICKS))
        axis.set_ticks(ticks, [literal(textwrap.fill(names[i], 20, max_lines=2)) for i in ticks])
    if n * max(map(len, game.actions[1])) > AXIS_CHARACTERS:
        axes.tick_params(axis="x", labelrotation=90)
    axes.set(xlabel="column's action", ylabel="row's action", title="Darker pays the row more")
    if max(m, n) > MAX_ANNOTATED:
        return
    axes.set_title("Payoffs (row's, column's); pure equilibria boxed")
    pure = {
        (int(row.argmax()), int(column.argmax()))
        for row, column, _ in analysis.equilibria
        if row.max() == column.max() == 1
    }
    for i, j in np.ndindex(m, n):
        text = (", " if n <= 3 else ",\n").join(f"{value:.4g}" for value in game.payoffs[:, i, j])
        box = {"fill": False, "edgecolor": "black"} if (i, j) in pure else None
        axes.text(j, i, text, ha="center", va="center", bbox=box, size=12 if n <= 3 else 8)
