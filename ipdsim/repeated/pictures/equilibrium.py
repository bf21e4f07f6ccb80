"""An equilibrium check: the match among the game's payoffs, and what a deviation would gain."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from analytic.repeated.payoff_sets import MAX_CONTINUATION
from ipdsim.games.game import SEATS
from ipdsim.plots.layout import colour_bar, key
from ipdsim.plots.style import BLUE, SKY, fading, ink, panels
from ipdsim.repeated.pictures.folk import draw_regions
from ipdsim.repeated.regions import Accuracy, regions_of
from ipdsim.repeated.wording import verdict
from ipdsim.solution.payoffs import lock_in_line
from ipdsim.solution.picture import lock_in_brief

if TYPE_CHECKING:
    from ipdsim.repeated.equilibrium import Equilibrium

CURVE = np.linspace(0, 0.99, 34)

Gains = Callable[[float], tuple[float | None, ...]]  # each seat's, at a continuation


def plot_equilibrium(result: "Equilibrium", gains_at: Gains, ax: Axes | None) -> Figure:
    continuation = result.horizon.continuation
    shown = continuation if (continuation or 0) <= MAX_CONTINUATION else None
    folk = replace(
        regions_of(result.match.game, shown),
        marks=(("this match", result.payoffs),),
        accuracies=(Accuracy(result.error, result.lock_in),),
    )
    curves = result.continuations.nash is not None
    title = (
        f"{result.match}, over {result.horizon}\n{verdict(result)}{lock_in_line(result.lock_in)}"
    )
    brief = f"Payoffs over {result.horizon}{lock_in_brief(result.lock_in)}"
    count = 1 + bool(result.unravelling or curves)
    with panels(title, count, stretch=(1, 1.2), ax=ax, brief=brief) as (figure, (main, *others)):
        draw_regions(main, folk)
        if others and result.unravelling:
            _draw_unravelling(others[0], result)
        elif others:
            _draw_gains(others[0], result, gains_at)
    return figure


def _draw_gains(axes: Axes, result: "Equilibrium", gains_at: Gains) -> None:
    intervals = result.continuations.nash or []
    chances = np.union1d(CURVE, [end for interval in intervals for end in interval if end < 1])
    gains = np.array([gains_at(d) for d in chances], float)
    for seat, line, style in zip(SEATS, gains.T, ("-", "--"), strict=True):
        axes.plot(chances, line, style, label=seat)
    for place, (low, high) in enumerate(intervals):
        label = None if place else "Nash equilibrium"
        axes.axvspan(low, high, color=SKY, alpha=0.3, lw=2, label=label)
    if result.horizon.continuation is not None:
        axes.axvline(result.horizon.continuation, color=ink(), ls=":", label="this match")
    axes.set(xlabel="continuation", ylabel="gain per round from the best reply", xlim=(-0.01, 1))
    key(axes)


def _draw_unravelling(axes: Axes, result: "Equilibrium") -> None:
    cooperation = np.array([step.cooperation for step in result.unravelling])
    steps, rounds = cooperation.shape
    extent = 0.5, rounds + 0.5, steps + 0.5, 0.5
    image = axes.imshow(
        cooperation, cmap=fading(BLUE), vmin=0, vmax=1, aspect="auto", extent=extent
    )
    colour_bar(axes, image, "chance of cooperating")
    axes.set(xlabel="round", ylabel="best reply, by row and column in turn")
    axes.grid(visible=False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
