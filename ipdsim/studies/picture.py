"""The picture of a sweep: lines along one axis, or heat maps over two.

The two axes with the most values are drawn. Every combination of the others has its own panel.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice, product
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from analytic.core.arrays import Floats
from ipdsim.core.errors import unknown
from ipdsim.core.text import write_value
from ipdsim.plots.layout import colour_bar, key, name_ticks
from ipdsim.plots.style import PALETTE, PANEL_WIDTH, ink, literal, panels, write
from ipdsim.plots.wording import in_words, sweep_titles
from ipdsim.studies.methods import method_named

if TYPE_CHECKING:
    from ipdsim.studies import Sweep

MOST_LINES = 5  # beyond these, a second axis is better read from a heat map
MOST_PANELS = 12
MOST_NAMED_TICKS = 25
LABEL_CHARACTERS = 36
LOG_RATIO = 10  # the least span for which a log scale is considered
WIDE = 0.25  # of the colour scale: an interval or error that a heat map marks
LOCKED: dict[str, Any] = {"linestyle": "none", "marker": "o", "fillstyle": "none"}


@dataclass(frozen=True)
class Dimension:
    """An axis of the study, or its methods. Numbers are in rising order."""

    name: str
    labels: list[Any]

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.labels[0], str) and bool(np.isfinite(self.labels).all())

    @property
    def is_log(self) -> bool:
        """Whether the values are spaced more evenly in their logarithms."""
        if not self.is_numeric or len(self) < 3:
            return False
        if not 0 < LOG_RATIO * self.labels[0] <= self.labels[-1]:
            return False
        steps = np.diff(self.labels), np.diff(np.log(self.labels))
        linear, log = (step.max() / step.sum() for step in steps)
        return bool(log < linear)

    @property
    def places(self) -> Floats:
        return np.array(self.labels if self.is_numeric else range(len(self)), float)

    @property
    def edges(self) -> Floats:
        centres = np.log(self.places) if self.is_log else self.places
        padded = np.pad(centres, 1, "reflect", reflect_type="odd")
        middles = (padded[1:] + padded[:-1]) / 2
        return np.exp(middles) if self.is_log else middles

    def text(self, index: int) -> str:
        label = self.labels[index]
        text = f"{label:.6g}" if isinstance(label, float) else write_value(label)
        return text if len(text) <= LABEL_CHARACTERS else text[: LABEL_CHARACTERS - 3] + "..."

    def setting(self, index: int) -> str:
        return f"{in_words(self.name)} = {self.text(index)}"

    def mark(self, axis: Axis) -> None:
        axis.set_label_text(literal(in_words(self.name)))
        if self.is_log:
            axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        elif not self.is_numeric:
            shown = range(0, len(self), -(-len(self) // MOST_NAMED_TICKS))
            names = [literal(self.text(index)) for index in shown]
            name_ticks(axis, shown, names)
        elif isinstance(self.labels[0], int):
            axis.set_major_locator(MaxNLocator(integer=True))


@dataclass
class Page:
    """Where a sweep is drawn, and its titles: in full, and in brief for the user's ``ax``."""

    title: str
    brief: str
    ax: Axes | None

    def note(self, sentence: str, brief: str = "") -> None:
        self.title += f"\n{sentence}"
        self.brief = "; ".join(filter(None, (self.brief, brief)))

    def panels(self, count: int, columns: int) -> AbstractContextManager[tuple[Figure, list[Axes]]]:
        return panels(self.title, count, columns, ax=self.ax, brief=self.brief)


def plot_sweep(sweep: "Sweep", column: str, ax: Axes | None) -> Figure:
    frame = sweep.to_frame()
    numbers = [name for name in frame.select_dtypes("number") if name not in sweep.axes]
    if column not in numbers:
        raise unknown("column to plot", column, map(str, numbers))
    dimensions, places = [], []
    for name in (*sweep.axes, "method"):
        codes, labels = frame[name].factorize(sort=frame[name].dtype.kind in "if")
        if len(labels) > 1 or name == "method":
            dimensions.append(Dimension(name, labels.tolist()))
            places.append(codes)
    # Indexed by the axes that vary, the method, and last the value, its two bounds and its lock-in.
    grid = np.empty((*map(len, dimensions), 4))
    values, errors = frame[column].to_numpy(float), sweep.errors(column)
    bounds, bars = sweep.intervals(column), "95% intervals"
    if f"low_{column}" not in frame and f"stderr_{column}" in frame:  # all that format 1 may hold
        bounds = values + np.outer([-2, 2], frame[f"stderr_{column}"].to_numpy(float))
        bars = "two standard errors"
    bars *= bool(np.isfinite(bounds).any())
    page = Page(*sweep_titles(sweep.title, sweep.axes, frame), ax)
    if np.isfinite(errors).any():
        page.note(f"Numerical error up to {np.nanmax(errors):.1e}.")
        bounds = np.where(np.isfinite(errors), values + np.outer([-1, 1], errors), bounds)
    grid[tuple(places)] = np.column_stack([values, *bounds, sweep.locked])
    *axes, methods = dimensions
    if not axes:
        axes, grid = [Dimension("", [""])], grid[None]
    order = sorted(range(len(axes)), key=lambda index: -len(axes[index]))
    mapped = len(axes) > 1 and _needs_map(axes[order[0]], axes[order[1]])
    order = sorted(order[2:]) + (sorted(order[:2]) if mapped else order[:2])
    axes, grid = [axes[index] for index in order], grid.transpose(*order, -2, -1)
    name = literal(f"frequency of {column}" if column in sweep.outcomes else in_words(column))
    if mapped and ax is not None:  # the one map is that of the first method
        _, page.brief = sweep_titles("", (), frame[frame["method"] == methods.labels[0]])
    if mapped:
        return _heat_maps(page, name, axes, methods, grid, bars)
    if len(axes) == 1:
        axes, grid = [*axes, Dimension("", [""])], grid[:, None]
    return _lines(page, name, axes, methods, grid, bars)


def write_picture(sweep: "Sweep", file: BinaryIO) -> None:
    """The sweep's own plot as a PNG, with no figure left open."""
    write(sweep.plot, file, "png")


def _named(method: str) -> str:
    return f"{method} (approximate)" if method_named(method).approximate else method


def _needs_map(longer: Dimension, shorter: Dimension) -> bool:
    return len(shorter) > MOST_LINES or (len(shorter) > 2 and len(longer) < 2 * len(shorter))


def _facets(page: Page, dimensions: Sequence[Dimension]) -> dict[tuple[int, ...], str]:
    """The index and title of each panel."""
    indices = islice(
        product(*(range(len(each)) for each in dimensions)), MOST_PANELS if page.ax is None else 1
    )
    facets = {
        index: ", ".join(
            _named(each.labels[i]) if each.name == "method" else each.setting(i)
            for each, i in zip(dimensions, index, strict=True)
        )
        for index in indices
    }
    if (total := int(np.prod([len(each) for each in dimensions]))) > len(facets):
        page.note(f"The first {len(facets)} of {total:,} panels. The table has them all.")
    return {index: literal(text) for index, text in facets.items()}


def _heat_maps(
    page: Page, name: str, axes: Sequence[Dimension], methods: Dimension, grid: Floats, bars: str
) -> Figure:
    *others, across, up = axes
    facets = _facets(page, [*others, methods])
    values, widths, locked = grid[..., 0], grid[..., 2] - grid[..., 1], grid[..., 3] > 0
    if page.ax is not None:  # the scale and the notes are those of the one panel
        first = (slice(1),) * len(others) + (slice(None), slice(None), slice(1))
        values, widths, locked = values[first], widths[first], locked[first]
        methods = Dimension(methods.name, methods.labels[:1])
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    if finite.size < values.size:
        page.note("Grey cells have no value.", "grey: no value")
    sampled = [method_named(name).sampled for name in methods.labels]
    spans = widths[..., sampled] if any(sampled) or page.ax is not None else widths
    if bars and np.isfinite(spans).any():
        widest = f"up to {np.nanmax(spans):.2g}"
        page.note(f"Simulated values have {bars} that span {widest}.", f"{bars} span {widest}")
    wide = (widths > WIDE * (high - low)) & (high > low)
    if wide.any():
        page.note(
            f"Crosses: uncertain by over {WIDE:.0%} of the colour scale.", "crosses: uncertain"
        )
    if locked.any():
        page.note("Rings: play locks in, so a run can stay far from this value.", "rings: locks in")
    size = min(120 / max(len(across), len(up)), 7)
    colours = colormaps[rcParams["image.cmap"]].with_extremes(bad=ink(0.25))
    columns = 2 if len(facets) == 4 else len(methods) if len(methods) > 1 else 3
    with page.panels(len(facets), columns) as (figure, frames):
        for frame, (index, heading) in zip(frames, facets.items(), strict=True):
            shown = np.ma.masked_invalid(values[index[:-1]][..., index[-1]].T)
            across.mark(frame.xaxis)
            up.mark(frame.yaxis)
            mesh = frame.pcolormesh(
                across.edges, up.edges, shown, cmap=colours, vmin=low, vmax=high, rasterized=True
            )
            for flags, look in ((locked, LOCKED), (wide, LOCKED | {"marker": "x"})):
                x, y = np.nonzero(flags[index[:-1]][..., index[-1]])
                if len(x):
                    halo = [withStroke(linewidth=size / 3, foreground="white")]
                    # Black with a white halo shows on every cell, whatever the style.
                    pen: dict[str, Any] = look | {
                        "color": "black",
                        "ms": size,
                        "path_effects": halo,
                    }
                    frame.plot(across.places[x], up.places[y], **pen)
            frame.grid(False)
            frame.set_title(heading)
        if len(frames) == 1:
            colour_bar(frames[0], mesh, name)
        else:
            figure.colorbar(mesh, ax=frames, label=name, aspect=30)
    return figure


def _lines(
    page: Page, name: str, axes: Sequence[Dimension], methods: Dimension, grid: Floats, bars: str
) -> Figure:
    *others, across, hue = axes
    facets = _facets(page, others)
    with page.panels(len(facets), 2 if len(facets) == 4 else 3) as (figure, frames):
        for frame, (index, heading) in zip(frames, facets.items(), strict=True):
            for line, method in product(range(len(hue)), range(len(methods))):
                values, low, high, locked = grid[index][:, line, method].T
                look = _look(methods, method, across, values)
                look["color"] = PALETTE[line if len(hue) > 1 else method]
                reach = abs(np.array([low, high]) - values) if np.isfinite(low).any() else None
                frame.errorbar(across.places, values, reach, elinewidth=0.8, **look)
                if locked.any():
                    frame.plot(
                        across.places[locked > 0], values[locked > 0], ms=9, c=ink(), **LOCKED
                    )
            across.mark(frame.xaxis)
            frame.set(title=heading, ylabel=name)
            if frame is not frames[0]:
                frame.sharey(frames[0])
        frames[0].autoscale(axis="y")
        keys = [
            Line2D([], [], color=PALETTE[line], label=literal(hue.setting(line)))
            for line in range(len(hue) if len(hue) > 1 else 0)
        ]
        for number, method in enumerate(methods.labels):
            label = _named(method) + f", with {bars}" * (
                bool(bars) and method_named(method).sampled
            )
            colour = ink(0.7) if len(hue) > 1 else PALETTE[number]
            look = _look(methods, number, across, np.zeros(len(across)))
            keys.append(Line2D([], [], color=colour, label=label, **look))
        if grid[..., 3].any():
            keys.append(
                Line2D([], [], label="locks in: a run can stay far from this", c=ink(), **LOCKED)
            )
        if len(frames) == 1:
            key(frames[0], keys)
        else:
            columns = 1 if figure.get_figwidth() < PANEL_WIDTH else 2
            figure.legend(handles=keys, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def _look(methods: Dimension, method: int, across: Dimension, values: Floats) -> dict[str, Any]:
    """Names are not joined by lines. A line has markers only where it would hide a lone point."""
    drawn = method_named(methods.labels[method])
    look = dict(drawn.look)
    if isinstance(across.labels[0], str):
        return look | {"linestyle": "none", "markersize": 2 * look.get("markersize", 6)}
    if drawn.sampled:
        return look | {"linestyle": "-", "linewidth": 0.8} if len(methods) == 1 else look
    if np.isfinite(values).all():
        look["marker"] = "none"
    return look
