"""Panels of the joint distribution of the two players' probabilities of cooperating."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from numpy.typing import NDArray

from ipdsim.plots.layout import colour_bar
from ipdsim.plots.style import is_dark, literal

BINS = 25
FAINTEST = 1e-4  # about one sample of a default simulation; less is left blank

Distributions = dict[str, NDArray[np.float64]]  # by title, indexed [row's bin, column's bin]


def draw_distributions(
    panels: Sequence[Axes], distributions: Distributions, actions: Sequence[str]
) -> None:
    """Heat maps on one logarithmic scale, since a few cells may hold nearly all the mass."""
    colours, scale = "viridis" if is_dark() else "viridis_r", LogNorm(FAINTEST, 1)
    row, column = map(literal, actions)
    edges = np.linspace(0, 1, BINS + 1)
    for axes, (title, shares) in zip(panels, distributions.items(), strict=True):
        visible = np.ma.masked_less(shares.T, FAINTEST)
        mesh = axes.pcolormesh(edges, edges, visible, cmap=colours, norm=scale, rasterized=True)
        axes.set(title=title, aspect="equal", xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        axes.set(xlabel=f"P(row plays {row})", ylabel=f"P(column plays {column})")
        axes.grid(False)
        if axes is panels[-1]:
            colour_bar(axes, mesh, "share of rounds")
