"""Panels of outcome frequencies: as bars, and along the rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ipdsim.plots.layout import key, name_ticks, side_key
from ipdsim.plots.style import BLUE, PALETTE, RED, SKY, ink, literal, paper

MOST_BARS = 16
MOST_LINES = len(PALETTE)
MOST_DOTS = 30

MARKERS = "o^vsDP<>X*"


def look(source: str) -> dict[str, Any]:
    """Of a source's bars, in the style in force. Approximations are hatched."""
    looks: dict[str, dict[str, Any]] = {
        "simulated": {"color": SKY},
        "expected": {"color": ink(0.75)},
        "exact": {"color": ink(0.4)},
        "shift": {"color": paper(), "edgecolor": BLUE, "hatch": "...."},
        "closure": {"color": paper(), "edgecolor": RED, "hatch": "////"},
    }
    return looks[source]


@dataclass(frozen=True)
class Bars:
    """One source's frequencies by outcome, perhaps with an interval's two ends for each."""

    name: str
    frequencies: Mapping[str, float]
    look: Mapping[str, Any]
    interval: tuple[ArrayLike, ArrayLike] | None = None


def draw_bars(axes: Axes, sources: Sequence[Bars]) -> None:
    """The sources side by side for each outcome."""
    labels = list(sources[0].frequencies)
    heights = np.array([list(source.frequencies.values()) for source in sources])
    shown = commonest(heights, MOST_BARS)
    width = 0.8 / len(sources)
    for order, (source, values) in enumerate(zip(sources, heights, strict=True)):
        places = np.arange(len(shown)) + (order + 0.5) * width - 0.4
        axes.bar(places, values[shown], width, label=source.name, **source.look)
        if source.interval is not None:
            axes.vlines(places, *np.array(source.interval)[:, shown], color=ink())
    name_ticks(axes.xaxis, range(len(shown)), [literal(labels[outcome]) for outcome in shown])
    axes.set(xlabel=_outcome_title(len(shown), len(labels)).replace("\n", " "), ylabel="frequency")
    axes.grid(False, axis="x")
    key(axes)


def draw_paths(
    axes: Axes,
    labels: Sequence[str],
    rounds: NDArray[np.int64],
    *,
    lines: NDArray[np.float64] | None,
    dots: NDArray[np.float64] | None = None,
    limits: Mapping[str, float] | None = None,
) -> None:
    """Frequencies indexed [point, outcome] against the rounds, and dashes at their limits."""
    shown = commonest(
        np.vstack([paths for paths in (lines, dots) if paths is not None]), MOST_LINES
    )
    # Thinner lines lie on thicker ones, so that equal ones (CD and DC, often) all show. The first
    # and the last outcome, CC and DD, are the thickest.
    ranks = [0, *range(2, len(shown)), 1]
    widths = np.linspace(2.2, 0.7, max(len(shown), 2)) * rcParams["lines.linewidth"]
    for outcome, colour, marker, rank in zip(shown, PALETTE, MARKERS, ranks, strict=False):
        name, layer = literal(labels[outcome]), rank / MOST_LINES
        if lines is not None:
            style = marker if len(rounds) == 1 else "-"
            pen: dict[str, Any] = {"color": colour, "lw": widths[rank], "zorder": 2 + layer}
            axes.plot(rounds, lines[:, outcome], style, label=name, **pen)
        if dots is not None:
            pen = {"color": colour, "edgecolors": [paper()], "linewidths": 0.4, "zorder": 3 + layer}
            label = name if lines is None else None
            axes.scatter(rounds, dots[:, outcome], 26, marker=marker, label=label, **pen)
        if limits is not None:
            axes.axhline(limits[labels[outcome]], color=colour, linestyle="--", linewidth=0.8)
    axes.set(xscale="log", xlabel="rounds", ylabel="frequency so far")
    side_key(axes, title=_outcome_title(len(shown), len(labels)))


def commonest(frequencies: NDArray[np.float64], most: int) -> NDArray[np.intp]:
    """The columns that reach the greatest values, in their own order."""
    return np.sort(np.argsort(-frequencies.max(axis=0), kind="stable")[:most])


def _outcome_title(shown: int, outcomes: int) -> str:
    return "outcome" if shown == outcomes else f"commonest {shown}\nof {outcomes:,} outcomes"
