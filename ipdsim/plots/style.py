"""The figure that every picture is drawn in, and its colours."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import rcParams, rcParamsDefault
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import Colormap, LinearSegmentedColormap, to_rgb, to_rgba
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from ipdsim.core.errors import InputError
from ipdsim.core.results import plain
from ipdsim.plots.layout import LINE, POINTS_PER_INCH, ruler, settle, wrap_evenly

Colour = tuple[float, float, float]

PANEL_WIDTH, PANEL_HEIGHT = 5.2, 3.8  # inches
NARROWEST = 3  # inches: panels that would be narrower are stacked
BELOW_HEIGHT = 0.8  # of a panel's height
DOTS_PER_INCH = 130
# From the schemes of Okabe and Ito, Tol, and Petroff: those that stay furthest apart without each
# kind of cone, and show on white and on black. The first four are CC, CD, DC and DD.
CODES = "0072B2 E69F00 66CCEE C91F16 AA3377 ADAD7D 5790FC A96B59 F0E442 E76300"
PALETTE = [to_rgb(f"#{code}") for code in CODES.split()]
BLUE, ORANGE, SKY, RED, PURPLE, OLIVE = PALETTE[:6]
# These hold only where the user has left Matplotlib's default.
PREFERRED: dict[Any, Any] = {
    "axes.titlesize": "medium",
    "legend.fontsize": "small",
    "axes.axisbelow": True,
}
# Labels are escaped for Matplotlib's own typesetting, and would be markup to TeX.
REQUIRED: dict[Any, Any] = {
    "text.usetex": False,
    "text.parse_math": True,
    "axes.prop_cycle": cycler(color=PALETTE),
}

_FOR_FILE = ContextVar("for_file", default=False)


def paper() -> Colour:
    """The background of a panel, in the style in force."""
    for name in (rcParams["axes.facecolor"], rcParams["figure.facecolor"]):
        if to_rgba(name)[3]:
            return to_rgb(name)
    return (1, 1, 1) if sum(to_rgb(rcParams["text.color"])) < 1.5 else (0, 0, 0)


def is_dark() -> bool:
    return sum(paper()) < 1.5


def ink(strength: float = 1) -> Colour:
    """The colour of text or, with less ``strength``, a grey between that and the background."""
    text = np.array(to_rgb(rcParams["text.color"]))
    red, green, blue = (strength * text + (1 - strength) * np.array(paper())).clip(0, 1).tolist()
    return red, green, blue


def fading(colour: Colour) -> Colormap:
    """A colour scale from the background up to this colour."""
    return LinearSegmentedColormap.from_list("fading", [paper(), colour])


@contextmanager
def panels(
    title: str,
    count: int = 1,
    columns: int = 2,
    *,
    below: int = 0,
    stretch: tuple[float, float] = (1, 1),
    ax: Axes | None = None,
    brief: str = "",
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure and its panels, the main one first. Draw inside the block.

    The user's Matplotlib settings are followed, and left as they were.

    Parameters
    ----------
    title, count, columns, below, stretch
        Of a new figure: ``count`` panels in ``columns``, ``stretch`` times as wide and as high as
        usual, and ``below`` more in a last row.
    ax, brief
        The user's axes, which are then the only panel. ``brief`` ends their title, with the horizon
        and any caution that ``title`` would have given. A title of the user's own stays.
    """
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(
            f"ax must be one Matplotlib Axes, got {type(ax).__name__}. "
            "Of several from plt.subplots, give one, as in ax=axes[0]."
        )
    if ax is None and not _FOR_FILE.get():
        # Loads the backend. Jupyter's changes settings as it loads, which the block would undo.
        plt.draw_if_interactive()  # type: ignore[no-untyped-call]
    style = {key: value for key, value in PREFERRED.items() if not _is_set(key)} | REQUIRED
    target = _new(title, count, columns, below, stretch) if ax is None else _given(ax, brief)
    with plt.rc_context(style), target as made:
        yield made
    figure = made[0]
    if figure.canvas.manager is not None and plt.get_backend().endswith("inline"):
        vars(figure)["_repr_mimebundle_"] = partial(_shown_once, figure)


@contextmanager
def _new(
    title: str, count: int, columns: int, below: int, stretch: tuple[float, float]
) -> Iterator[tuple[Figure, list[Axes]]]:
    columns, lower_columns = min(columns, count), max(below, 1)
    width, row = PANEL_WIDTH * columns * stretch[0], PANEL_HEIGHT * stretch[1]
    if sized := _is_set("figure.figsize"):  # then it gives the width, and the height of a row
        width, row = rcParams["figure.figsize"]
        columns, lower_columns = (
            max(min(wanted, int(width / NARROWEST)), 1) for wanted in (columns, lower_columns)
        )
    heights = [-(-count // columns), BELOW_HEIGHT * (lower_rows := -(-below // lower_columns))]
    size = width, row * sum(heights)
    if _FOR_FILE.get():
        figure = FigureCanvasAgg(Figure(size, layout="constrained")).figure
    else:
        figure = plt.figure(figsize=size, layout="constrained")
    if title:
        narrow = width < 2 * NARROWEST and not _is_set("figure.titlesize")
        heading = figure.suptitle(
            "", wrap=True, size="medium" if narrow else rcParams["figure.titlesize"]
        )
        length = ruler(heading.get_fontproperties())
        heading.set_text(
            text := wrap_evenly(literal(title), 0.94 * width * POINTS_PER_INCH, length)
        )
        if not sized or sum(heights) > 1:
            lines = (
                LINE * (text.count("\n") + 1) * heading.get_fontproperties().get_size_in_points()
            )
            figure.set_figheight(size[1] + lines / POINTS_PER_INCH)
    parts = (
        [*figure.subfigures(2, height_ratios=heights, squeeze=False).flat] if below else [figure]
    )
    axes = [parts[0].add_subplot(int(heights[0]), columns, place + 1) for place in range(count)]
    axes += [parts[-1].add_subplot(lower_rows, lower_columns, place + 1) for place in range(below)]
    yield figure, axes
    for panel in axes:
        settle(panel)


@contextmanager
def _given(ax: Axes, brief: str) -> Iterator[tuple[Figure, list[Axes]]]:
    side = rcParams["axes.titlelocation"]
    # Setting a title resets its font, so the user's is kept whole and put back.
    own = {text: Text(text=text.get_text()) for text in _titles(ax) if text.get_text()}
    for text, kept in own.items():
        kept.update_from(text)
    for axis in (ax.xaxis, ax.yaxis):
        for text in axis.findobj(Text):
            text.set(usetex=False, parse_math=True)
    yield ax.figure.figure, [ax]
    title = ax.get_title(side)
    title += literal(f", {brief}" if title and brief else brief[:1].upper() + brief[1:])
    ax.set_title("" if own else title, usetex=False, parse_math=True)
    settle(ax)
    for text, kept in own.items():
        text.update_from(kept)
        text.set_text(kept.get_text())


def _titles(ax: Axes) -> list[Text]:
    return [text for text in ax.get_children() if isinstance(text, Text) and text not in ax.texts]


def _is_set(setting: Any) -> bool:
    return bool(rcParams[setting] != rcParamsDefault[setting])


def _shown_once(figure: Figure, **_: Any) -> dict[str, Any]:
    """Jupyter shows a cell's value, and then every open figure. So one that it has shown closes."""
    from matplotlib_inline.config import InlineBackend

    if InlineBackend.instance().close_figures:
        plt.close(figure)
    return {}  # the usual formats of a figure follow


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
    figure.savefig(file, format=kind, dpi=None if _is_set("savefig.dpi") else DOTS_PER_INCH)


def save(draw: Callable[[], Figure], path: Path) -> None:
    """Write the picture that ``--plot`` asks for."""
    try:
        write(draw, path)
    except OSError as error:
        raise InputError(f"plot {str(path)!r} could not be written: {error.strerror}.") from error
