"""A tournament: its ranking, and a heat map of its payoffs in the same order."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.games.game import SEATS
from ipdsim.plots.layout import NAMES_SHARE, SMALLEST, colour_bar, name_ticks, points, room
from ipdsim.plots.style import SKY, ink, literal, panels
from ipdsim.repeated.standings import LOCKED

if TYPE_CHECKING:
    from ipdsim.repeated.tournament import Tournament

MAX_INTERVALS = 5  # players whose intervals fit in the cells
MAX_NAMED = 30
NAME_CHARACTERS = 28
LUMA = np.array([0.299, 0.587, 0.114])  # how light red, green and blue look
CELL_WIDTH = 3.2  # that a payoff needs, in sizes of its type


def plot_tournament(result: "Tournament", ax: Axes | None) -> Figure:
    ranking = result.ranking
    order = [result.players.index(standing.player) for standing in ranking]
    names = [_short(standing.player) for standing in ranking]
    seats = SEATS[: 1 if result.schedule.symmetric else 2]
    brief = "Scores" if result.error is not None else "Scores with 95% intervals"
    brief += f", over {result.schedule.horizon}"
    if any(standing.locked for standing in ranking):
        brief += "; hatched where play locks in"
    stretch = 1.15 + (max(map(len, names)) / 60 if len(names) <= MAX_NAMED else 0)
    with panels(
        _title(result), 1 + len(seats), 3, stretch=(stretch, stretch), ax=ax, brief=brief
    ) as (
        figure,
        (bars, *maps),
    ):
        places = np.arange(len(ranking)) + 1
        scores = np.array([standing.score for standing in ranking])
        bars.barh(places, scores, color=SKY, hatch=["//" if s.locked else None for s in ranking])
        if result.error is None:
            low, high = np.array([standing.interval for standing in ranking]).T
        else:
            low, high = scores + np.outer([-1, 1], np.array([s.error for s in ranking]))
        bars.hlines(places, low, high, [ink()])
        bars.set(xlabel="mean payoff per round", ylim=(len(ranking) + 0.5, 0.5))
        if len(names) <= MAX_NAMED:
            name_ticks(bars.yaxis, places, names)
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
    cells, sampling, count = np.ix_(order, order), result.found.sampling, len(names)
    payoffs, places = result.found.values[seat][cells], np.arange(count)
    image = axes.imshow(payoffs, aspect="auto", interpolation="nearest")
    colour_bar(axes, image, f"{SEATS[seat]} player's payoff per round")
    axes.grid(visible=False)
    for axis in (axes.xaxis, axes.yaxis):
        named = count if count <= MAX_NAMED else 0
        name_ticks(axis, places[:named], names[:named], slant=90)
    width = room(axes)[0] * (1 - NAMES_SHARE * max(map(len, names)) / NAME_CHARACTERS)
    size = min(width / count / CELL_WIDTH, points("small"))
    if size >= SMALLEST:
        texts = np.char.mod("%.3g", payoffs).astype(object)
        if sampling and count <= MAX_INTERVALS:
            low, high = (np.char.mod("%.3g", end[seat][cells]) for end in sampling.interval)
            texts = np.where(low == high, texts, texts + "\n(" + low + " to\n" + high + ")")
        light = image.to_rgba(payoffs)[..., :3] @ LUMA > 0.5
        for row, column in np.ndindex(count, count):
            colour = "black" if light[row, column] else "white"
            axes.text(
                column, row, str(texts[row, column]), c=colour, size=size, ha="center", va="center"
            )
    rows, columns = np.nonzero(result.locked[cells])
    size = min(150 / count, 12)
    axes.plot(columns + 0.3, rows - 0.3, "*", color="white", markeredgecolor="black", ms=size)
    axes.set(xlabel="column player, best first", ylabel="row player, best first")


def _short(name: str) -> str:
    """Cut in the middle, since a name begins with its kind and ends with what sets it apart."""
    half = NAME_CHARACTERS // 2
    return literal(name if len(name) <= NAME_CHARACTERS else f"{name[: half - 1]}…{name[-half:]}")
