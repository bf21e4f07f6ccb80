"""The response to a forced deviation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.core.arrays import Floats
from ipdsim.core.text import write_count
from ipdsim.games.game import SEATS
from ipdsim.plots.layout import key
from ipdsim.plots.style import BLUE, RED, panels

if TYPE_CHECKING:
    from ipdsim.repeated.deviation import Deviation

MOST_MARKED = 60  # rounds
LABELS = {"action": "mean action", "cooperation": "chance of cooperating"}


def plot_deviation(result: "Deviation", ax: Axes | None) -> Figure:
    play = result.levels(result.response), result.levels(result.baseline), LABELS[result.measure]
    rounds = write_count(len(result.response.payoffs), "round")
    title, brief = f"{result.heading} {rounds} are shown.", f"One forced move, over {rounds}"
    with panels(title, 2, ax=ax, brief=brief) as (figure, axes):
        _draw(axes[0], result.seat, *play)
        if ax is None:
            _draw(axes[1], result.seat, result.response.payoffs, result.baseline.payoffs, "payoff")
    return figure


def _draw(axes: Axes, deviator: int, response: Floats, baseline: Floats, label: str) -> None:
    rounds = np.arange(1, len(response) + 1)
    looks = (
        (deviator, "deviator", RED, "o", 2.5),
        (1 - deviator, "other", BLUE, "s", 1),
    )
    for seat, role, colour, shape, width in looks:
        marker, name = shape if len(rounds) <= MOST_MARKED else "", f"{role} ({SEATS[seat]})"
        axes.plot(
            rounds,
            response[:, seat],
            color=colour,
            marker=marker,
            ms=1.5 + 2 * width,
            lw=width,
            label=name,
        )
        axes.plot(rounds, baseline[:, seat], ":", color=colour, lw=width, label=f"{role}, without")
    axes.set(xlabel="round (the deviation is in round 1)", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    key(axes)
