"""A tournament: its ranking, and a heat map of its payoffs in the same order."""

from typing import TYPE_CHECKING

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.games.game import SEATS
from ipdsim.plots.style import literal, panels
from ipdsim.repeated.standings import LOCKED

if TYPE_CHECKING:
    from ipdsim.repeated.tournament import Tournament

MAX_ANNOTATED = 10  # players whose payoffs fit in the cells
MAX_INTERVALS = 5  # and their intervals too
MAX_NAMED = 30
NAME_CHARACTERS = 28
LINE_CHARACTERS = 36  # that fit side by side under a heat map


def plot_tournament(result: "Tournament") -> Figure:
    ranking = result.ranking
    order = [result.players.index(standing.player) for standing in ranking]
    names = [_short(standing.player) for standing in ranking]
    seats = SEATS[: 1 if result.schedule.symmetric else 2]
    with panels(_title(result), 1 + len(seats), columns=3) as (figure, (bars, *maps)):
        longest = max(map(len, names)) if len(names) <= MAX_NAMED else 0
        figure.set_size_inches(figure.get_size_inches() * (1.1 + longest / 60))
        places = np.arange(len(ranking)) + 1
        scores = np.array([standing.score for standing in ranking])
        bars.barh(places, scores, hatch=["//" if s.locked else None for s in ranking])
        if result.error is None:
            low, high = np.array([standing.interval for standing in ranking]).T
        else:
            low, high = scores + np.outer([-1, 1], np.array([s.error for s in ranking]))
        bars.hlines(places, low, high, "black")
        bars.set(xlabel="score: mean payoff per round", ylim=(len(ranking) + 0.5, 0.5))
        if len(names) <= MAX_NAMED:
            bars.set_yticks(places, names)
        else:
            bars.set_ylabel("place")
        for seat, axes in enumerate(maps):
            _draw_matrix(axes, result, seat, order, names)
        return figure


def _title(result: "Tournament") -> str:
    if result.error is None:
        return f"{result.heading}, with 95% intervals"
    title = f"{result.heading}, to within {result.error:.1e}"
    if result.lock_in:
        title += f"\n{LOCKED} Play locks in, so a run can pay far from this."
    if any(standing.locked for standing in result.ranking):
        title += " Hatched scores count such a match."
    return title


def _draw_matrix(
    axes: Axes, result: "Tournament", seat: int, order: list[int], names: list[str]
) -> None:
    cells, sampling = np.ix_(order, order), result.found.sampling
    payoffs, labels = result.found.values[seat][cells], names if len(names) <= MAX_NAMED else False
    texts = None
    if len(names) <= MAX_ANNOTATED:
        texts = np.char.mod("%.3g", payoffs).astype(object)
        if sampling and len(names) <= MAX_INTERVALS:
            low, high = (np.char.mod("%.3g", end[seat][cells]) for end in sampling.interval)
            texts = np.where(low == high, texts, texts + "\n(" + low + " to\n" + high + ")")
    sns.heatmap(
        payoffs,
        ax=axes,
        cmap="viridis",
        annot=texts,
        fmt="",
        annot_kws={"size": 8},
        xticklabels=labels,
        yticklabels=labels,
        cbar_kws={"label": f"{SEATS[seat]} player's payoff per round"},
        rasterized=not labels,
    )
    rows, columns = np.nonzero(result.locked[cells])
    size = min(150 / len(names), 12)
    axes.plot(columns + 0.8, rows + 0.2, "*", color="white", markeredgecolor="black", ms=size)
    # Seaborn decides by the room before the layout, and so lets long names overlap.
    axes.tick_params(axis="x", rotation=90 * (max(map(len, names)) * len(names) > LINE_CHARACTERS))
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="column player, best first", ylabel="row player, best first")


def _short(name: str) -> str:
    """Cut in the middle, since a name begins with its kind and ends with what sets it apart."""
    half = NAME_CHARACTERS // 2
    return literal(name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}")
