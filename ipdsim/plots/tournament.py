"""A tournament: its ranking, and a heat map of its payoffs in the same order."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from analytic.arrays import Floats
from ipdsim.plots.style import literal, panels
from ipdsim.repeated.tournament import Tournament

MAX_ANNOTATED = 10  # players whose payoffs fit in the cells
MAX_NAMED = 30
NAME_CHARACTERS = 28
LINE_CHARACTERS = 36  # that fit side by side under a heat map


def plot_tournament(result: Tournament) -> Figure:
    ranking = result.ranking
    order = [result.players.index(standing.player) for standing in ranking]
    names = [_short(standing.player) for standing in ranking]
    matrices = {"row": result.payoffs}
    if not result.schedule.game.is_symmetric:
        matrices["column"] = result.column_payoffs
    with panels(result.heading, 1 + len(matrices), columns=3) as (figure, (bars, *maps)):
        longest = max(map(len, names)) if len(names) <= MAX_NAMED else 0
        figure.set_size_inches(figure.get_size_inches() * (1.1 + longest / 60))
        places = np.arange(len(ranking)) + 1
        errors = [standing.stderr or 0 for standing in ranking] if result.seed is not None else None
        bars.barh(places, [standing.score for standing in ranking], xerr=errors)
        bars.set(xlabel="score: mean payoff per round", ylim=(len(ranking) + 0.5, 0.5))
        if len(names) <= MAX_NAMED:
            bars.set_yticks(places, names)
        else:
            bars.set_ylabel("place")
        for axes, (seat, payoffs) in zip(maps, matrices.items(), strict=True):
            _draw_matrix(axes, payoffs[np.ix_(order, order)], names, seat)
        return figure


def _draw_matrix(axes: Axes, payoffs: Floats, names: list[str], seat: str) -> None:
    labels = names if len(names) <= MAX_NAMED else False
    sns.heatmap(
        payoffs,
        ax=axes,
        cmap="viridis",
        annot=len(names) <= MAX_ANNOTATED,
        fmt=".3g",
        annot_kws={"size": 8},
        xticklabels=labels,
        yticklabels=labels,
        cbar_kws={"label": f"{seat} player's payoff per round"},
        rasterized=not labels,
    )
    # Seaborn decides by the room before the layout, and so lets long names overlap.
    axes.tick_params(axis="x", rotation=90 * (max(map(len, names)) * len(names) > LINE_CHARACTERS))
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="column player, best first", ylabel="row player, best first")


def _short(name: str) -> str:
    """Cut in the middle, since a name begins with its kind and ends with what sets it apart."""
    half = NAME_CHARACTERS // 2
    return literal(name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}")
