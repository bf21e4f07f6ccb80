"""The response to a forced deviation."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.core.arrays import Floats
from ipdsim.games.game import SEATS
from ipdsim.plots.style import PALETTE, panels

if TYPE_CHECKING:
    from ipdsim.repeated.deviation import Deviation

MOST_MARKED = 60  # rounds
LABELS = {"action": "mean action", "cooperation": "chance of cooperating"}


def plot_deviation(result: "Deviation", axes: Axes | None) -> Figure:
    play = result.levels(result.response), result.levels(result.baseline), LABELS[result.measure]
    if axes is not None:
        _draw(axes, result.seat, *play)
        whole = axes.figure.figure  # which for a subfigure is the figure that holds it
        assert isinstance(whole, Figure)
        return whole
    with panels(result.heading, 2) as (figure, (left, right)):
        _draw(left, result.seat, *play)
        _draw(right, result.seat, result.response.payoffs, result.baseline.payoffs, "payoff")
    return figure


def _draw(axes: Axes, deviator: int, response: Floats, baseline: Floats, label: str) -> None:
    rounds = np.arange(1, len(response) + 1)
    looks = (
        (deviator, "deviator", PALETTE[3], "o", 2.5),
        (1 - deviator, "other", PALETTE[0], "s", 1),
    )
    for seat, role, colour, shape, width in looks:
        marker, name = shape if len(rounds) <= MOST_MARKED else "", f"{role} ({SEATS[seat]})"
        axes.plot(
            rounds,
            response[:, seat],
            color=colour,
            marker=marker,
            ms=3 + 2 * width,
            lw=width,
            label=name,
        )
        axes.plot(rounds, baseline[:, seat], ":", color=colour, lw=width, label=f"{role}, without")
    axes.set(xlabel="round (the deviation is in round 1)", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
