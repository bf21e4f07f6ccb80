"""The bifurcation diagram of a study: every branch of rest points, and the orbits that move."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from analytic.core.arrays import Floats
from ipdsim.core.text import write_value
from ipdsim.plots.layout import key
from ipdsim.plots.style import BLUE, OLIVE, ORANGE, PURPLE, RED, SKY, ink, literal, panels
from ipdsim.plots.wording import in_words, sweep_titles

if TYPE_CHECKING:
    import pandas as pd

MOST_PANELS = 12
LONGEST_LINK = 0.25  # in the chances of cooperating: rest points further apart are not joined
LOG_RATIO = 30  # an axis that spans this much in even ratios is logarithmic
LOOKS: dict[str, dict[str, Any]] = {
    "stable": {"color": BLUE, "linestyle": "-"},
    "not stable": {"color": ORANGE, "linestyle": "--"},
}


def plot_branches(
    frame: "pd.DataFrame", axes: list[str], title: str, column: str, ax: Axes | None = None
) -> Figure | None:
    """Along the longest axis of numbers, with a panel for each value of the others.

    None if the table has no branches for this column, or is better read as a heat map.
    """
    numeric = [name for name in axes if frame[name].dtype.kind in "if"]
    if not numeric or _listed(frame.iloc[0], "rest", column) is None:
        return None
    across = max(numeric, key=lambda name: frame[name].nunique())
    others = [name for name in axes if name != across and frame[name].nunique() > 1]
    parts = list(frame.groupby(others, sort=False)) if others else [((), frame)]
    if len(parts) > MOST_PANELS or frame[across].nunique() < 2:
        return None
    title, brief = sweep_titles(title, axes, frame)
    columns = 2 if len(parts) == 4 else 3
    with panels(title, len(parts), columns, ax=ax, brief=brief) as (figure, frames):
        for panel, (values, part) in zip(frames, parts, strict=False):
            _draw(panel, part, across, column)
            named = (
                f"{in_words(n)} = {write_value(v)}" for n, v in zip(others, values, strict=True)
            )
            panel.set_title(literal(", ".join(named)))
    return figure


def _draw(ax: Axes, frame: "pd.DataFrame", across: str, column: str) -> None:
    frame = frame.sort_values(across, kind="stable")
    cells = [row for _, row in frame[frame["method"] == "dynamics"].iterrows()]
    for branch in _branches(cells):
        places = [
            (cells[cell][across], _values(cells[cell], "rest", column)[point])
            for cell, point in branch
        ]
        kinds, first = [bool(cells[cell]["rest_stable"][point]) for cell, point in branch], 0
        for stable, run in groupby(kinds):
            name, count = "stable" if stable else "not stable", len(list(run))
            line = np.array(list(islice(places, max(first - 1, 0), first + count)))
            ax.plot(*line.T, label=name, marker="." if len(line) == 1 else "", **LOOKS[name])
            first += count
    dots = [(cell[across], value) for cell in cells for value in _values(cell, "orbit", column)]
    if dots:
        look: dict[str, Any] = {"color": RED, "markersize": 4, "mew": 0, "rasterized": True}
        ax.plot(*np.array(dots).T, ".", label="orbit, not at rest", zorder=1.5, **look)
    methods = frame[frame["method"] != "dynamics"].groupby("method", sort=False)
    for colour, (method, part) in zip((ink(), SKY, OLIVE, PURPLE), methods, strict=False):
        ax.plot(part[across], part[column], ":", color=colour, label=method)
        if f"low_{column}" in part:
            ends = part[f"low_{column}"], part[f"high_{column}"]
            ax.fill_between(part[across], *ends, color=colour, alpha=0.2, linewidth=0)
    values = np.unique(frame[across].to_numpy(float))
    if 0 < LOG_RATIO * values[0] <= values[-1]:
        ratios = np.diff(np.log(values))
        ax.set_xscale("log" if ratios.max() < 2 * ratios.min() else "linear")
    measure = f"frequency of {column}" if column.isupper() else in_words(column)
    ax.set(xlabel=literal(in_words(across)), ylabel=literal(measure))
    key(ax)


def _branches(cells: list["pd.Series[Any]"]) -> Iterator[list[tuple[int, int]]]:
    """Runs of (cell, rest point). Points of neighbouring cells are paired by their distance."""
    growing: dict[int, list[tuple[int, int]]] = {}
    before = np.zeros((0, 3))
    for number, cell in enumerate(cells):
        chances = [_values(cell, "rest", f"{seat}_cooperation") for seat in ("row", "column")]
        # Stability only breaks ties, as between the two points that a fold has just made.
        here = np.column_stack([*chances, 0.02 * _values(cell, "rest", "stable")])
        distances = cdist(before, here).clip(max=LONGEST_LINK)
        pairs = zip(*linear_sum_assignment(distances**2), strict=True)
        earlier = {new: old for old, new in pairs if distances[old, new] < LONGEST_LINK}
        continued = {
            point: [*growing.pop(earlier.get(point, -1), []), (number, point)]
            for point in range(len(here))
        }
        yield from growing.values()
        growing, before = continued, here
    yield from growing.values()


def _listed(row: "pd.Series[Any]", kind: str, column: str) -> list[str] | None:
    """The columns of lists whose mean is this column."""
    names = ["row_cooperation", "column_cooperation"] if column == "cooperation" else [column]
    listed = [f"{kind}_{name}" for name in names]
    return listed if all(name in row for name in listed) else None


def _values(row: "pd.Series[Any]", kind: str, column: str) -> Floats:
    lists = [row[name] for name in _listed(row, kind, column) or ()]
    if not lists or not all(np.ndim(one) for one in lists):  # the cell was not computed
        return np.zeros(0)
    return np.asarray(np.mean(np.array(lists, float), axis=0))
