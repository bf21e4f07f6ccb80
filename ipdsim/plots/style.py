"""The look that all pictures share."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ipdsim.errors import InputError
from ipdsim.results import plain

PANEL_WIDTH, PANEL_HEIGHT = 5.6, 4.2  # inches
BELOW_HEIGHT = 0.8  # of a panel's height
TITLE_CHARACTERS = 52  # what fits above one panel
DOTS_PER_INCH = 130
PALETTE = sns.color_palette("colorblind")


@contextmanager
def panels(
    title: str, count: int = 1, columns: int = 2, *, below: int = 0
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A titled figure of ``count`` panels. Draw inside the block, where the style holds.

    ``below`` more panels share a last row. The user's Matplotlib settings are left as they were.
    """
    columns = min(columns, count)
    rows = -(-count // columns)
    style = sns.axes_style("whitegrid") | sns.plotting_context("notebook", font_scale=0.85)
    style |= {"axes.prop_cycle": cycler(color=PALETTE), "grid.color": "0.92"}
    with plt.rc_context(style | {"text.usetex": False}):
        size = PANEL_WIDTH * columns, PANEL_HEIGHT * (rows + BELOW_HEIGHT * bool(below))
        figure = plt.figure(figsize=size, layout="constrained")
        lines = (textwrap.fill(line, TITLE_CHARACTERS * columns) for line in title.splitlines())
        figure.suptitle(literal("\n".join(lines)))
        heights = [rows, BELOW_HEIGHT] if below else [rows]
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)
        upper, lower = parts[0, 0], parts[-1, 0]
        axes = [upper.add_subplot(rows, columns, place + 1) for place in range(count)]
        yield figure, axes + [lower.add_subplot(1, below, place + 1) for place in range(below)]


def literal(label: object) -> str:
    """A user's label as Matplotlib must be given it to draw it as typed.

    It would read text between dollar signs as mathematics, and leave a label that begins with an
    underscore out of the legend.
    """
    text = plain(str(label)).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Draw a figure without a window, write it and free it."""
    plt.switch_backend("agg")
    figure = draw()
    try:
        figure.savefig(path, dpi=DOTS_PER_INCH)
    except OSError as error:
        raise InputError(f"plot {str(path)!r} could not be written: {error.strerror}.") from error
    finally:
        plt.close(figure)
