"""Three kinds in a triangle: the replicator's flow, or where a finite population dwells."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from analytic.core.arrays import Floats
from analytic.evolution.replicator import RestPoint
from ipdsim.plots.layout import colour_bar
from ipdsim.plots.style import BLUE, ORANGE, ink

if TYPE_CHECKING:
    from ipdsim.evolution.result import Evolution

HEIGHT = np.sqrt(3) / 2
CORNERS = np.array([[0, 0], [1, 0], [0.5, HEIGHT]])
DECADES = 8  # of the colour scale, below the commonest state
FILLS = {"stable": (1, 1), "neutral": (1, 0), "unstable": (0, 0)}  # the ink in each half


def draw_simplex(ax: Axes, result: "Evolution", names: Sequence[str]) -> None:
    if result.limit and result.kinds:
        _flow(ax, result.kinds.payoffs)
        _rest_points(ax, result.limit.rest_points)
    else:
        assert result.exact
        counts, logs = result.exact.long_run.counts, result.exact.long_run.log_shares
        assert counts is not None
        assert logs is not None
        decimal = np.maximum(logs, logs.max() - DECADES * np.log(10)) / np.log(10)
        x, y = (counts / result.setting.size @ CORNERS).T
        mesh = ax.tripcolor(x, y, decimal, shading="gouraud", rasterized=True)
        label = "log10 share of the time"
        colour_bar(ax, mesh, label, extend="min")
    ax.plot(*CORNERS[[0, 1, 2, 0]].T, color=ink(), linewidth=1)
    sides = ("left", "top", -7), ("right", "top", -7), ("center", "bottom", 7)
    for name, corner, (across, up, rise) in zip(names, CORNERS, sides, strict=True):
        ax.annotate(name, corner, (0, rise), textcoords="offset points", ha=across, va=up)
    ax.set(xlim=(-0.05, 1.05), ylim=(-0.12, HEIGHT + 0.12), aspect="equal")
    ax.set_axis_off()


def _flow(ax: Axes, payoffs: Floats) -> None:
    x, y = np.meshgrid(np.linspace(0, 1, 200), np.linspace(0, HEIGHT, 200))
    top = y / HEIGHT
    shares = np.stack([1 - x - top / 2, x - top / 2, top], axis=-1)
    earned = shares @ (payoffs - payoffs.min(axis=0)).T
    speeds = shares * (earned - (shares * earned).sum(axis=-1, keepdims=True)) @ CORNERS
    across, up = (np.ma.array(speeds[..., axis], mask=shares.min(axis=-1) < 0) for axis in (0, 1))
    ax.streamplot(x, y, across, up, color=BLUE, linewidth=0.7, arrowsize=0.8, density=0.9)


def _rest_points(ax: Axes, points: Sequence[RestPoint]) -> None:
    for stability, (left, right) in FILLS.items():
        if shares := [point.shares for point in points if point.stability == stability]:
            ax.plot(
                *(np.array(shares) @ CORNERS).T,
                "o",
                markersize=7,
                markeredgecolor=ink(),
                markerfacecolor=ink(left),
                markerfacecoloralt=ink(right),
                fillstyle="full" if left == right else "left",
                label=stability,
                zorder=4,
            )
    for point in points:
        if not point.isolated and np.count_nonzero(point.shares) == 2:
            ends = CORNERS[point.shares > 0].T
            ax.plot(*ends, color=ORANGE, linewidth=3, label="at rest", zorder=3)
    handles, labels = ax.get_legend_handles_labels()
    entries = dict(zip(labels, handles, strict=True))
    ax.legend(
        entries.values(),
        entries,
        handlelength=1,
        loc="upper left",
        frameon=False,
        fontsize="small",
        handletextpad=0.4,
        borderpad=0,
        borderaxespad=0,
    )
