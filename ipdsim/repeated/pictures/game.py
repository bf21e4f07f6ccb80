"""A game's payoff matrix, beside the payoffs that repeating it allows."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.plots.layout import SMALLEST, name_ticks, points
from ipdsim.plots.style import BLUE, fading, ink, literal, panels
from ipdsim.repeated.pictures.folk import draw_regions

if TYPE_CHECKING:
    from ipdsim.repeated.analysis import GameAnalysis

MAX_ANNOTATED = 6  # actions a side whose payoffs fit in their cells
MAX_TICKS = 20


def plot_game(analysis: "GameAnalysis", ax: Axes | None) -> Figure:
    title = f"{analysis.game}: {analysis.game_class.name}, in one round and repeated"
    with panels(title, 2, stretch=(1, 1.2), ax=ax, brief="in one round") as (figure, axes):
        _draw_matrix(axes[0], analysis)
        if ax is None:
            x, y = np.reshape([found.payoffs for found in analysis.equilibria], (-1, 2)).T
            axes[1].plot(x, y, "s", color=ink(), fillstyle="none", ms=10, label="Nash, one round")
            draw_regions(axes[1], analysis.repeated)
            axes[1].set_title("Repeated")
    return figure


def _draw_matrix(axes: Axes, analysis: "GameAnalysis") -> None:
    game = analysis.game
    m, n = game.shape
    axes.imshow(game.payoffs[0], cmap=fading(BLUE), alpha=0.55, aspect="auto")
    axes.grid(visible=False)
    for axis, names in zip((axes.yaxis, axes.xaxis), game.actions, strict=True):
        ticks = range(0, len(names), -(-len(names) // MAX_TICKS))
        name_ticks(axis, ticks, [literal(names[i]) for i in ticks])
    axes.set(xlabel="column's action", ylabel="row's action", title="Bluer pays the row more")
    if max(m, n) > MAX_ANNOTATED:
        return
    axes.set_title("Payoffs (row's first), pure equilibria boxed")
    pure = {
        (int(row.argmax()), int(column.argmax()))
        for row, column, _ in analysis.equilibria
        if row.max() == column.max() == 1
    }
    size = "large" if n <= 2 else "small" if n <= 4 else max(points("x-small"), SMALLEST)
    for i, j in np.ndindex(m, n):
        text = (", " if n <= 3 else ",\n").join(f"{value:.4g}" for value in game.payoffs[:, i, j])
        box = {"fill": False, "edgecolor": ink()} if (i, j) in pure else None
        axes.text(j, i, text, ha="center", va="center", bbox=box, size=size)
