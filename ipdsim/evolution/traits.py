"""Pictures of the mutants' parameters: where the residents dwell, and how they move."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from analytic.core.arrays import Floats
from ipdsim.evolution.mutants import Mutants, Values
from ipdsim.plots.layout import colour_bar, key
from ipdsim.plots.style import BLUE, ORANGE, PALETTE, fading, ink, literal

if TYPE_CHECKING:
    from ipdsim.evolution.result import Evolution

LINES = "-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))
MARGIN = 0.02  # of a range, so that a path along its end shows
MOST_TICKS = 5  # of a list's values
SHARE, PLACE = "share of the time", "place in its range"


def draw_traits(ax: Axes, result: "Evolution") -> None:
    mutants = result.setting.mutants
    assert mutants
    parts, names = mutants.parts, mutants.traits
    owns = [mutants.parameters[name] for name in names]
    edges = [_edges(own, parts[name]) for name, own in zip(names, owns, strict=True)]
    shares = result.abundance.reshape([len(parts[name]) for name in names])
    if result.kinds:  # which are in the order of the lists, as they were given
        shares = shares[np.ix_(*(np.argsort(own.values) for own in owns))]
    ax.set_title("Residents")
    if len(names) > 2:
        _each_alone(ax, mutants, shares)
        return
    means = list(result.means.values())
    if len(names) == 1:
        ax.stairs(shares, edges[0], fill=True, color=BLUE, alpha=0.75)
        if result.interval is not None and not result.kinds:
            middles = (edges[0][1:] + edges[0][:-1]) / 2
            ax.vlines(middles, *result.interval.T, color=ink(), lw=1, label="95% interval")
            ax.axvline(means[0], color=ORANGE, linestyle="--", label="mean", ymax=0.88)
        ax.set(xlim=edges[0][[0, -1]], ylim=(0, None), ylabel=SHARE)
    else:
        mesh = ax.pcolormesh(*edges, shares.T, cmap=fading(BLUE), vmin=0, rasterized=True)
        colour_bar(ax, mesh, SHARE)
        ax.grid(False)
        ax.set_ylabel(literal(names[1]))
        if all(own.ranged for own in owns):
            ax.plot(*means, "o", color=ORANGE, markeredgecolor=ink())
            ax.set_title("Residents (dot: their mean)")
    ax.set_xlabel(literal(names[0]))
    for axis, own in zip((ax.xaxis, ax.yaxis), owns, strict=False):
        if not own.ranged:
            ticks = range(0, len(own.values), -(-len(own.values) // MOST_TICKS))
            axis.set_ticks(ticks, [f"{sorted(own.values)[tick]:.3g}" for tick in ticks])
    key(ax)


def draw_path(ax: Axes, result: "Evolution") -> None:
    """The first chain's parameters. Several share one axis, each scaled to its range."""
    mutants, chains = result.setting.mutants, result.chains
    assert mutants
    assert chains
    times, values = chains.path.times, chains.path.values[:, len(result.players) + 2 :].T
    for name, path, colour, line in zip(mutants.traits, values, PALETTE, LINES, strict=False):
        low, high = min(own := mutants.parameters[name].values), max(own)
        if len(values) == 1:
            ax.plot(times, path, color=colour, lw=1)
            ax.set(
                ylabel=literal(name),
                ylim=(low - MARGIN * (high - low), high + MARGIN * (high - low)),
            )
        else:
            ax.plot(
                times,
                (path - low) / (high - low),
                ls=line,
                c=colour,
                lw=1,
                label=_label(mutants, name),
            )
            ax.set(ylabel=PLACE, ylim=(-MARGIN, 1 + MARGIN))
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.set(xlabel="mutants", title="The first chain", xlim=(0, times[-1]))
    key(ax)


def _each_alone(ax: Axes, mutants: Mutants, shares: Floats) -> None:
    for axis, (name, colour, line) in enumerate(zip(mutants.traits, PALETTE, LINES, strict=False)):
        own = np.moveaxis(shares, axis, 0).reshape(shares.shape[axis], -1).sum(axis=1)
        edges = np.linspace(0, 1, len(own) + 1)
        ax.stairs(
            own, edges, baseline=None, color=colour, ls=line, lw=1.5, label=_label(mutants, name)
        )
    ax.set(xlabel=PLACE, ylabel=SHARE, xlim=(0, 1), ylim=(0, None))
    key(ax)


def _label(mutants: Mutants, name: str) -> str:
    values = mutants.parameters[name].values
    return literal(f"{name}, {min(values):g} to {max(values):g}")


def _edges(own: Values, parts: list[Values]) -> Floats:
    """Of the parts along an axis. A list's values stand at 0, 1, 2 and so on."""
    if not own.ranged:
        return np.linspace(-0.5, len(parts) - 0.5, len(parts) + 1)
    lows = [part.values[0] for part in parts]
    return np.asarray(np.append(lows, own.values[1] + own.whole) - own.whole / 2)
