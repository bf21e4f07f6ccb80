"""The pictures of a stochastic game's policies, and of learning in it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ipdsim.core.text import write_count, write_value
from ipdsim.games.game import SEATS
from ipdsim.plots.layout import key, name_ticks
from ipdsim.plots.style import PALETTE, RED, SKY, literal, panels

if TYPE_CHECKING:
    from ipdsim.stochastic.evaluation import Play
    from ipdsim.stochastic.learning import Learning

FLOOR = 1e-6  # of a panel's largest figure; a log scale turns linear below it, to show 0
CURVES = (
    {"largest_distance": "largest over states", "mean_distance": "mean over states"},
    {"exploitability": "both gains from the start", "largest_gain": "largest gain in any state"},
)


def plot_play(play: "Play", ax: Axes | None) -> Figure:
    """The values of all states, and both policies in the listed states."""
    brief = f"with discount {write_value(play.game.discount)}"
    with panels(str(play.game), 3, columns=3, ax=ax, brief=brief) as (figure, axes):
        _draw_values(axes[0], play)
        for seat, panel in enumerate(axes[1:]):
            _draw_policy(panel, play, seat)
    return figure


def plot_learning(learning: "Learning", ax: Axes | None) -> Figure:
    """The estimates of the start, their distance from the exact values, and exploitability."""
    course = learning.to_frame()
    brief = f"over {write_count(learning.history[-1].step, 'step')}"
    with panels(learning.heading, 3, columns=3, ax=ax, brief=brief) as (figure, axes):
        for seat, name in enumerate(SEATS):
            colour = PALETTE[seat]
            if course[f"{name}_estimate"].notna().any():
                axes[0].plot(course[f"{name}_estimate"], ".-", c=colour, label=f"{name}'s estimate")
            axes[0].plot(course[f"{name}_value"], ":", c=colour, label=f"{name}'s policy earns")
            if exact := learning.exact_start_values:
                axes[0].axhline(exact[seat], c=colour, ls="--", lw=1, label=f"{name}, exact")
        axes[0].set(title="Value of the start", ylabel="discounted total")
        source = "their policies' values" if learning.exact is None else "the exact values"
        titles = f"Distance of the estimates from {source}", "Exploitability of the greedy policies"
        for panel, title, curves in zip(axes[1:], titles, CURVES, strict=False):
            for (column, label), colour in zip(curves.items(), (RED, SKY), strict=True):
                panel.plot(course[column], ".-", c=colour, label=label)
            panel.set_title(title)
            _fit_scale(panel, course[list(curves)].to_numpy())
        for panel in axes:
            panel.set(xscale="log", xlabel="step")
            key(panel)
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
                np.arange(len(live)) + 0.4 * seat - 0.2,
                play.values[seat, live],
                0.4,
                label=name,
                color=PALETTE[seat],
            )
        _name_states(axes, play)
    else:
        axes.hist(list(play.values[:, live]), bins=20, label=list(SEATS), color=PALETTE[:2])
        axes.set_ylabel("states")
    axes.set(title="Values", xlabel="discounted total")
    axes.locator_params(axis="x", nbins=4)
    key(axes)


def _draw_policy(axes: Axes, play: "Play", seat: int) -> None:
    chances = play.policies[seat][play.listed]
    before = chances.cumsum(axis=1) - chances
    for action in np.flatnonzero(chances.any(axis=0)):
        label = literal(play.game.actions[seat][action])
        axes.barh(range(len(chances)), chances[:, action], left=before[:, action], label=label)
    _name_states(axes, play)
    axes.set(title=f"The {SEATS[seat]} player's policy", xlabel="probability", xlim=(0, 1))
    key(axes)


def _name_states(axes: Axes, play: "Play") -> None:
    name_ticks(
        axes.yaxis, range(len(play.listed)), [literal(play.game.states[s]) for s in play.listed]
    )
    axes.set_ylabel("state")
    axes.invert_yaxis()
