"""The pictures of a stochastic game's policies, and of learning in it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.games.game import SEATS
from ipdsim.plots.style import PALETTE, literal, panels

if TYPE_CHECKING:
    from ipdsim.stochastic.evaluation import Play
    from ipdsim.stochastic.learning import Learning

FLOOR = 1e-6  # of a panel's largest figure; a log scale turns linear below it, to show 0


def plot_play(play: "Play") -> Figure:
    """The values of all states, and both policies in the listed states."""
    with panels(str(play.game), 3, columns=3) as (figure, axes):
        _draw_values(axes[0], play)
        for seat in (0, 1):
            _draw_policy(axes[1 + seat], play, seat)
    return figure


def plot_learning(learning: "Learning") -> Figure:
    """The estimates of the start, their distance from the exact values, and exploitability."""
    course = learning.to_frame()
    with panels(learning.heading, 3, columns=3) as (figure, (values, distance, gains)):
        for seat, name in enumerate(SEATS):
            colour = PALETTE[seat]
            if course[f"{name}_estimate"].notna().any():
                values.plot(course[f"{name}_estimate"], "o-", c=colour, label=f"{name}'s estimate")
            values.plot(course[f"{name}_value"], ":", c=colour, label=f"{name}'s policy earns")
            if exact := learning.exact_start_values:
                values.axhline(exact[seat], c=colour, ls="--", lw=1, label=f"{name}, exact")
        values.set(title="Value of the start", ylabel="discounted total")
        values.legend(ncols=2, fontsize="small")
        for kind, colour in (("largest", PALETTE[2]), ("mean", PALETTE[4])):
            distance.plot(course[f"{kind}_distance"], "o-", c=colour, label=f"{kind} over states")
        source = "their policies' values" if learning.exact is None else "the exact values"
        distance.set(title=f"Distance of the estimates from {source}")
        distance.legend()
        gains.plot(course["exploitability"], "o-", c=PALETTE[3], label="both gains from the start")
        gains.plot(course["largest_gain"], "o-", c=PALETTE[7], label="largest gain in any state")
        gains.legend()
        gains.set(title="Exploitability of the greedy policies")
        _fit_scale(distance, course[["largest_distance", "mean_distance"]].to_numpy())
        _fit_scale(gains, course[["exploitability", "largest_gain"]].to_numpy())
        for axes in (values, distance, gains):
            axes.set(xscale="log", xlabel="step")
    return figure


def _fit_scale(axes: Axes, figures: np.ndarray) -> None:
    """A log scale for figures that span decades, and else a linear one from 0."""
    high, low = figures.max(), figures.min()
    if not low < high / 30:
        axes.set_ylim(bottom=0, top=1.05 * high if high > 0 else 1)
    elif low > FLOOR * high:
        axes.set_yscale("log")
    else:
        least = figures[figures > FLOOR * high].min()
        linear = 10.0 ** math.floor(math.log10(least))
        axes.set_yscale("symlog", linthresh=linear)
        axes.set_ylim(-linear / 5, 2 * high)


def _draw_values(axes: Axes, play: "Play") -> None:
    live = np.flatnonzero(~play.game.terminal)
    if len(live) == len(play.listed):
        for seat, name in enumerate(SEATS):
            axes.barh(
                np.arange(len(live)) + 0.4 * seat - 0.2, play.values[seat, live], 0.4, label=name
            )
        _name_states(axes, play)
    else:
        axes.hist(list(play.values[:, live]), bins=20, label=list(SEATS))
        axes.set_ylabel("states")
    axes.set(title="Values", xlabel="discounted total")
    axes.legend()


def _draw_policy(axes: Axes, play: "Play", seat: int) -> None:
    chances = play.policies[seat][play.listed]
    before = chances.cumsum(axis=1) - chances
    for action in np.flatnonzero(chances.any(axis=0)):
        label = literal(play.game.actions[seat][action])
        axes.barh(range(len(chances)), chances[:, action], left=before[:, action], label=label)
    _name_states(axes, play)
    axes.set(title=f"The {SEATS[seat]} player's policy", xlabel="probability", xlim=(0, 1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def _name_states(axes: Axes, play: "Play") -> None:
    axes.set_yticks(range(len(play.listed)), [literal(play.game.states[s]) for s in play.listed])
    axes.set_ylabel("state")
    axes.invert_yaxis()
