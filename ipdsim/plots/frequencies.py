"""Panels of outcome frequencies: as bars, and along the rounds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from ipdsim.plots.style import PALETTE, literal

MOST_BARS = 16
MOST_LINES = len(PALETTE)
MOST_DOTS = 30

SIMULATED = {"color": PALETTE[9]}
EXACT = {"color": "0.25"}
LONG_RUN = {"color": "0.6"}
SHIFT = {"color": "white", "edgecolor": PALETTE[4], "hatch": "...."}
CLOSURE = {"color": "white", "edgecolor": PALETTE[3], "hatch": "////"}
METHOD_LOOKS = {"exact": LONG_RUN, "shift": SHIFT, "closure": CLOSURE}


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
            axes.vlines(places, *np.array(source.interval)[:, shown], color="black")
    names = [literal(labels[outcome]) for outcome in shown]
    slant: dict[str, Any] = {"rotation": 45, "ha": "right"} if len("  ".join(names)) > 50 else {}
    axes.set_xticks(range(len(shown)), names, **slant)
    axes.set(xlabel=_outcome_title(len(shown), len(labels)), ylabel="frequency")
    axes.set_ylim(0, axes.get_ylim()[1] * (1.1 + 0.1 * -(-len(sources) // 2)))  # the legend's room
    axes.set_yticks([tick for tick in axes.get_yticks()[:-1] if tick < 1.01])
    axes.grid(False, axis="x")
    axes.legend(loc="upper center", ncols=2, frameon=False, fontsize="small")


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
    # and the last outcome, CC and DD in a dilemma, are the thickest.
    thinness = [0, *range(2, len(shown)), 1][: len(shown)]
    widths = np.linspace(3.6, 1.2, len(shown))[thinness]
    for outcome, colour, width in zip(shown, PALETTE, widths, strict=False):
        name = literal(labels[outcome])
        if lines is not None:
            look = {"color": colour, "linewidth": width, "marker": "o" * (len(rounds) == 1)}
            look["zorder"] = 2.5 - width / 10
            sns.lineplot(x=rounds, y=lines[:, outcome], errorbar=None, label=name, ax=axes, **look)
        if dots is not None:
            label = name if lines is None else None
            sns.scatterplot(
                x=rounds, y=dots[:, outcome], color=colour, label=label, s=22, zorder=3, ax=axes
            )
        if limits is not None:
            axes.axhline(limits[labels[outcome]], color=colour, linestyle="--", linewidth=0.8)
    axes.set(xscale="log", xlabel="rounds", ylabel="frequency so far")
    axes.legend(
        title=_outcome_title(len(shown), len(labels)),
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
    )


def commonest(frequencies: NDArray[np.float64], most: int) -> NDArray[np.intp]:
    """The columns that reach the greatest values, in their own order."""
    return np.sort(np.argsort(-frequencies.max(axis=0), kind="stable")[:most])


def _outcome_title(shown: int, outcomes: int) -> str:
    return "outcome" if shown == outcomes else f"commonest {shown}\nof {outcomes:,} outcomes"
