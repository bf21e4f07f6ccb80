"""The look that all pictures share."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib.pyplot as plt
import seaborn as sns
from matplotlib import rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from ipdsim.core.errors import InputError
from ipdsim.core.results import plain

PANEL_WIDTH, PANEL_HEIGHT = 5.6, 4.2  # inches
BELOW_HEIGHT = 0.8  # of a panel's height
TITLE_CHARACTERS = 52  # what fits above one panel
DOTS_PER_INCH = 130
PALETTE = sns.color_palette("colorblind")

_FOR_FILE = ContextVar("for_file", default=False)


class _ShownOnce(Figure):
    """Jupyter shows a cell's value, and then every open figure. So one that it has shown closes."""

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if plt.get_backend().endswith("inline"):
            from matplotlib_inline.config import InlineBackend

            if InlineBackend.instance().close_figures:
                plt.close(self)
        return {}  # the usual formats of a figure follow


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
    # The user's own fonts, sizes and lines win. Colours stay, as marks are drawn for white.
    own = (key for key in list(style) if plt.rcParams[key] != rcParamsDefault[key])
    style |= {key: plt.rcParams[key] for key in own if "color" not in key}
    if not _FOR_FILE.get():
        # Loads the backend. Jupyter's changes settings as it loads, which the block would undo.
        plt.draw_if_interactive()  # type: ignore[no-untyped-call]
    with plt.rc_context(style | {"text.usetex": False}):
        size = PANEL_WIDTH * columns, PANEL_HEIGHT * (rows + BELOW_HEIGHT * bool(below))
        if _FOR_FILE.get():
            figure = FigureCanvasAgg(Figure(size, layout="constrained")).figure
        else:
            figure = plt.figure(figsize=size, layout="constrained", FigureClass=_ShownOnce)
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


def write(draw: Callable[[], Figure], file: Path | BinaryIO, kind: str | None = None) -> None:
    """Draw a figure into a file, apart from pyplot: no window opens and no backend is touched."""
    token = _FOR_FILE.set(True)
    try:
        figure = draw()
    finally:
        _FOR_FILE.reset(token)
    figure.savefig(file, format=kind, dpi=DOTS_PER_INCH)


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Write the picture that ``--plot`` asks for."""
    try:
        write(draw, path)
    except OSError as error:
        raise InputError(f"plot {str(path)!r} could not be written: {error.strerror}.") from error
