"""The three pictures. Figures 2 and 4 have a panel for each outcome, to make room for additions."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from experiments.paper.data import BETAS, LONGEST_SHIFT, WINDOW, select, squared_errors

BLUE, RED, GREEN, ORANGE = "#0173b2", "#cc3311", "#029e73", "#de8f05"
PANELS = {"CC": "P(CC)", "CD": "P(CD) = P(DC)", "DD": "P(DD)"}
SIMULATED = {"fmt": "x", "color": ORANGE, "markersize": 5, "capsize": 2, "zorder": 5}
SIMULATED_LABEL = "simulated, ± 2 standard errors"
Drawing = Callable[[Axes, pd.DataFrame, float, str], None]


def draw(table: pd.DataFrame, folder: Path) -> None:
    pictures = {
        2: _by_outcome(table, "After Figure 2: the m-shifts", _shifts, rounds=1000),
        3: _errors(table),
        4: _by_outcome(table, "After Figure 4: the closure", _closure, rounds=2000),
    }
    for number, figure in pictures.items():
        path = folder / f"figure-{number}.png"
        figure.savefig(path, dpi=100)
        palette = Image.open(path).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
        palette.save(path, optimize=True)  # a quarter of the size


def _by_outcome(table: pd.DataFrame, title: str, drawing: Drawing, rounds: int) -> Figure:
    figure = Figure(figsize=(12, 7.4), layout="constrained")
    figure.suptitle(f"{title}, in the game R = 1, S = -2, T = 2, P = 0")
    grid = figure.subplots(len(BETAS), len(PANELS), sharex=True, sharey="col")
    for beta, row in zip(BETAS, grid, strict=True):
        for (outcome, name), axes in zip(PANELS.items(), row, strict=True):
            drawing(axes, table, beta, outcome)
            _truth(axes, table, beta, outcome, rounds)
            axes.set_title(f"{name}, beta = {beta:g}", fontsize=11)
            axes.grid(color="0.92")
    for axes in grid[-1]:
        axes.set_xlabel("memory retention alpha")
    _legend(figure, grid[0, 0])
    return figure


def _truth(axes: Axes, table: pd.DataFrame, beta: float, outcome: str, rounds: int) -> None:
    limit = select(table, "limit", beta).query("alpha < 1")
    axes.plot(limit.alpha, limit[outcome], color="black", label="true limit")
    counted = select(table, "exchangeable", beta, k=rounds)
    label = f"alpha = 1, after {rounds:,} rounds"
    axes.plot(counted.alpha, counted[outcome], "o", color=GREEN, markersize=10, label=label)
    parts = (
        select(table, "simulated limit", beta),
        select(table, "simulated exchangeable", beta, k=rounds),
    )
    played = pd.concat(parts)
    errors = 2 * played[f"{outcome}_error"]
    axes.errorbar(played.alpha, played[outcome], errors, label=SIMULATED_LABEL, **SIMULATED)


def _shifts(axes: Axes, table: pd.DataFrame, beta: float, outcome: str) -> None:
    for k in range(1, LONGEST_SHIFT + 1):
        rows, shade = select(table, "shift", beta, k=k), 0.3 + 0.6 * k / LONGEST_SHIFT
        label = f"m-shift, m = 1 (pale) to {k}" if k == LONGEST_SHIFT else None
        axes.plot(rows.alpha, rows[outcome], color=colormaps["Blues"](shade), lw=1, label=label)


def _closure(axes: Axes, table: pd.DataFrame, beta: float, outcome: str) -> None:
    window = select(table, "window", beta, k=WINDOW)
    axes.plot(window.alpha, window[outcome], color=RED, label=f"{WINDOW}th-order chain")
    reached = select(table, "closure", beta)
    reached = reached[np.isclose(50 * reached.alpha, (50 * reached.alpha).round())]
    axes.plot(reached.alpha, reached[outcome], ".", color=BLUE, label="closure (∞-shift)")
    if outcome == "CC" and len(select(table, "fold", beta)):
        inset = axes.inset_axes((0.14, 0.42, 0.55, 0.48))
        for method, face in (("stable", BLUE), ("unstable", "white")):
            roots = select(table, method, beta).query("0.9 <= alpha <= 0.925")
            inset.plot(roots.alpha, roots.CC, "o", color=BLUE, mfc=face, markersize=4)
        inset.set_title("closure roots (open: unstable)", fontsize=9)
        inset.tick_params(labelsize=8)


def _errors(table: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    figure.suptitle("After Figure 3: distance from the round after 1,000 rounds, at alpha = 1")
    row = figure.subplots(1, len(BETAS), sharey=True)
    for beta, axes in zip(BETAS, row, strict=True):
        shifts, windows = (squared_errors(table, m, beta)["sum"] for m in ("shift", "window"))
        axes.loglog(shifts.drop(np.inf), ".-", color=BLUE, label="m-shift")
        axes.axhline(shifts[np.inf], color="black", lw=1, label="true limit of the m-shift")
        axes.loglog(windows, ".-", color=RED, label="kth-order chain")
        played = squared_errors(table, "simulated window", beta)
        errors = 2 * played["error"]
        axes.errorbar(played.index, played["sum"], errors, label=SIMULATED_LABEL, **SIMULATED)
        axes.set(title=f"beta = {beta:g}", xlabel="m or k")
        axes.grid(color="0.92")
    row[0].set_ylabel("sum of squared errors")
    _legend(figure, row[0])
    return figure


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=len(labels), frameon=False)
