"""Text, legends and colour bars that fit their panel, however small. Lengths are in points."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FixedLocator, Locator, MaxNLocator

POINTS_PER_INCH = 72
SMALLEST = 6  # the least size of type that journals accept
SHRUNK = 0.83  # Matplotlib's step from one named size to the next
FILLED = 0.93  # of a panel's width, which is not known exactly until it is laid out
LINE = 1.25  # a line's height, in sizes of its type
TICKS_AND_LABEL = 4  # what they take beside a panel, in sizes of type
GAP = 0.8  # between a legend's columns, in sizes of type
MOST_KEY_ROWS = 3  # a legend that needs more gets smaller type
NAMES_SHARE = 0.45  # of a panel's width, for names along its side
MOST_NAME_LINES = 4  # of a name under a panel
BAR_AND_LABEL = 6  # what a colour bar takes, in sizes of type
NARROW = 240  # a panel with less width has no room for a legend beside it
KEY = "ipdsim-key"
# A specification such as learner:alpha=0.8,beta=1 has no spaces, but it has joints.
JOINT = re.compile(r"(?<=[:;/+|])|(?<=,)(?!\d{3})")


def wrap(text: str, width: float, length: Callable[[str], float] = len) -> str:
    """Lines within ``width``, broken at spaces, or at the joints of what is too long for a line."""
    lines = []
    for paragraph in text.splitlines():
        line = ""
        for word in re.findall(r" *[^ ]+", paragraph):
            for piece in JOINT.split(word) if length(word.strip()) > width else [word]:
                if line and piece and length(line + piece) > width:
                    lines.append(line)
                    line = piece.lstrip()
                else:
                    line += piece
        lines.append(line)
    return "\n".join(lines)


def wrap_evenly(text: str, width: float, length: Callable[[str], float]) -> str:
    """As ``wrap``, in the narrowest lines that need no more breaks, to leave no word alone."""

    def even(line: str) -> str:
        if length(line) <= width:
            return line
        full = wrap(line, width, length)
        narrower = (wrap(line, share * width, length) for share in (0.6, 0.7, 0.8, 0.9))
        alike = (one for one in narrower if one.split() == full.split())
        return next((one for one in alike if one.count("\n") == full.count("\n")), full)

    return "\n".join(map(even, text.splitlines()))


def ruler(font: FontProperties) -> Callable[[str], float]:
    """Measures the longest line of a text."""
    measure = text_to_path.get_text_width_height_descent
    return lambda text: max(measure(line, font, False)[0] for line in text.split("\n"))


def points(size: float | str) -> float:
    """A size of type, which may be a name such as ``small``."""
    return FontProperties(size=size).get_size_in_points()


def room(ax: Axes) -> tuple[float, float]:
    """The width and height that the axes can count on, before any layout engine has run."""
    scale, margin = POINTS_PER_INCH / ax.figure.dpi, TICKS_AND_LABEL * points("medium")
    box = ax.get_position(original=True)
    width, height = ax.figure.bbox.width * scale, ax.figure.bbox.height * scale
    if ax.figure.figure.get_layout_engine() is None or (slot := ax.get_subplotspec()) is None:
        return width * box.width, height * box.height
    whole = ax.figure.subplotpars
    across, up = box.width / (whole.right - whole.left), box.height / (whole.top - whole.bottom)
    rows, columns = slot.get_gridspec().get_geometry()
    across, up = max(across, 0.9 / columns), max(up, 0.9 / rows)
    title = ax.get_title(rcParams["axes.titlelocation"]).count("\n") + 1
    above = LINE * points(rcParams["axes.titlesize"]) * title
    names = (ruler(name.get_fontproperties())(name.get_text()) for name in _named(ax.yaxis))
    beside = max([margin, *(name + margin / 2 for name in names)])
    return max(width * across - beside, margin), max(height * up - margin - above, margin)


def key(ax: Axes, handles: Iterable[Artist] | None = None, title: str | None = None) -> None:
    """A legend along the top of the panel, whose axis ``settle`` extends to make room for it."""
    marks = ax.get_legend_handles_labels()[0] if handles is None else handles
    entries = {str(mark.get_label()): mark for mark in marks}
    if not entries:
        return
    dashed = any(isinstance(mark, Line2D) and mark.is_dashed() for mark in entries.values())
    stroke = 2.4 if dashed else 1.6  # in sizes of type; a shorter one would not show its dashes
    width, usual = FILLED * room(ax)[0], points(rcParams["legend.fontsize"])
    for size in (min(usual, max(share * usual, SMALLEST)) for share in (1, SHRUNK, 0.75)):
        length, handle = ruler(FontProperties(size=size)), (stroke + 0.4 + GAP) * size
        labels = [wrap(label, width - handle, length) for label in entries]
        widths = [length(label) + handle for label in labels]
        for rows in range(1, len(labels) + 1):
            columns = -(-len(labels) // rows)
            if _width_in_columns(widths, columns) - GAP * size <= width:
                break
        if rows <= MOST_KEY_ROWS:
            break
    ax.legend(
        list(entries.values()),
        labels,
        loc="upper center",
        title=title,
        title_fontsize=size,
        ncols=columns,
        fontsize=size,
        frameon=False,
        handlelength=stroke,
        handletextpad=0.4,
        columnspacing=GAP,
        labelspacing=0.25,
        borderpad=0.2,
        borderaxespad=0.2,
    ).set_gid(KEY)


def side_key(ax: Axes, handles: Iterable[Artist] | None = None, title: str | None = None) -> None:
    """A legend to the right of the panel, unless that would squeeze a narrow one."""
    if room(ax)[0] < NARROW and ax.figure.figure.get_layout_engine() is not None:
        key(ax, handles, title)
    else:
        ax.legend(
            handles=handles, title=title, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
        )


def _width_in_columns(widths: Sequence[float], columns: int) -> float:
    """Matplotlib fills a legend by columns, the longer ones first."""
    rows, longer = divmod(len(widths), columns)
    starts = [column * rows + min(column, longer) for column in range(columns + 1)]
    return sum(max(widths[starts[column] : starts[column + 1]]) for column in range(columns))


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, **keywords: Any) -> None:
    """It belongs to the axes, so the figure gains none and no neighbour is moved."""
    if ax.figure.figure.get_layout_engine() is None:  # then nothing else would make room
        box = ax.get_position(original=True)
        ax.set_position(box.shrunk(max(1 - BAR_AND_LABEL * points("medium") / room(ax)[0], 0.5), 1))
        ax.set_in_layout(True)  # a later tight_layout may still move it
    bar = ax.inset_axes((1.03, 0, 0.04, 1))
    label = wrap(label, room(ax)[1], ruler(FontProperties(size=rcParams["axes.labelsize"])))
    ax.figure.colorbar(colours, cax=bar, label=label, **keywords)


def name_ticks(
    axis: Axis, places: Iterable[float], names: Sequence[str], slant: float = 45
) -> None:
    """Names along an axis: wrapped, slanted or made smaller until they are clear of each other."""
    width, height = room(axis.axes)
    across = axis is axis.axes.xaxis
    size = points(rcParams["xtick.labelsize" if across else "ytick.labelsize"])
    look: dict[str, Any] = {}
    each = (width if across else height) / max(len(names), 1)
    longest = max(map(ruler(FontProperties(size=size)), names), default=0)
    crowded = longest > (0.9 * each if across else NAMES_SHARE * width)
    size = min(size, max(min(size * SHRUNK**crowded, each / LINE), SMALLEST))
    length = ruler(FontProperties(size=size))
    wrapped = [wrap(name, 0.9 * each if across else NAMES_SHARE * width, length) for name in names]
    lines = max((name.count("\n") + 1 for name in wrapped), default=1)
    if across and (lines > MOST_NAME_LINES or any(length(name) > 0.9 * each for name in wrapped)):
        if max(map(length, names)) > 0.6 * height:  # slanted, it would leave the panel no room
            slant, size = 90, min(size, max(SHRUNK * size, SMALLEST))
            names = [
                _in_lines(name, max(int(each / (LINE * size)), 1), size, height / 2)
                for name in names
            ]
        look = {"rotation": slant, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    elif across or lines * size <= each or longest > width:
        names = wrapped
    axis.set_ticks(list(places), names, fontsize=size, **look)


def _in_lines(name: str, lines: int, size: float, width: float) -> str:
    """Wrapped to this width, or to the least greater one that needs no more lines."""
    length = ruler(FontProperties(size=size))
    while (wrapped := wrap(name, width, length)).count("\n") >= lines and width < length(name):
        width *= 1.15
    return wrapped


def settle(ax: Axes) -> None:
    """Once a panel is drawn: wrap its title and labels, and clear the space under its ``key``."""
    side = rcParams["axes.titlelocation"]
    title_font = FontProperties(
        size=rcParams["axes.titlesize"], weight=rcParams["axes.titleweight"]
    )
    if title := ax.get_title(side):
        ax.set_title(wrap_evenly(title, FILLED * room(ax)[0], ruler(title_font)))
    width, height = room(ax)
    for axis, most in ((ax.xaxis, FILLED * width), (ax.yaxis, 1.2 * height)):
        label = axis.label
        label.set_text(wrap_evenly(label.get_text(), most, ruler(label.get_fontproperties())))
    if (legend := ax.get_legend()) is None or legend.get_gid() != KEY:
        return
    taken = legend.get_window_extent().height * POINTS_PER_INCH / ax.figure.dpi
    share = min((taken + points("small")) / height, 0.6)
    if ax.get_yscale() == "linear" and isinstance(
        usual := ax.yaxis.get_major_locator(), MaxNLocator
    ):
        ax.yaxis.set_major_locator(_BelowKey(usual, share))
    if ax.get_adjustable() == "datalim":  # which would overrule the limits
        ax.set(adjustable="box", box_aspect=None)
    scale = ax.yaxis.get_transform()
    low, high = scale.transform(ax.get_ylim())
    bottom, top = scale.inverted().transform([low, low + (high - low) / (1 - share)])
    ax.set_ylim(bottom, top, auto=None)  # what is drawn later, here or on a shared axis, still fits


class _BelowKey(Locator):
    """The usual ticks, but for those beside the legend, such as a frequency of 1.2."""

    def __init__(self, usual: Locator, share: float) -> None:
        self.usual, self.share = usual, share

    def __call__(self) -> Sequence[float]:
        assert self.axis is not None
        low, high = self.axis.get_view_interval()
        return [tick for tick in self.usual() if (tick - low) / (high - low) <= 1.001 - self.share]


def _named(axis: Axis) -> list[Text]:
    """The tick labels, if they were given as names."""
    return axis.get_ticklabels() if isinstance(axis.get_major_locator(), FixedLocator) else []
