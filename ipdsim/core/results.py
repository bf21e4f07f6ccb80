"""What every result can do: print a table, and become data, a DataFrame or a figure."""

import html
import io
import json
import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PROSE_WIDTH = 100
ALL_LISTED, FEW_LISTED = 64, 12  # outcomes: up to the first number all are printed, else the second
# Plain ASCII, which any pipe and code page can carry.
RULED_HEADER = box.Box("    \n" * 2 + " -- \n" + "    \n" * 5, ascii=True)


@dataclass(frozen=True)
class Table:
    """Cells that are already text. The first ``labels`` columns align left, the others right."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1

    def __str__(self) -> str:
        table = RichTable(box=RULED_HEADER, show_edge=False, pad_edge=False)
        for index, title in enumerate(self.header):
            table.add_column(Text(plain(title)), justify="left" if index < self.labels else "right")
        for row in self.rows:
            table.add_row(*(Text(plain(cell)) for cell in row))
        page = io.StringIO()
        # Wider than any table, since rich would shorten numbers to fit a narrow terminal.
        Console(file=page, width=100_000, color_system=None, force_jupyter=False).print(table)
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    def to_html(self) -> str:
        """A ``table`` element, in which every cell is text."""

        def row(tag: str, cells: Sequence[str]) -> str:
            sides = ["left"] * self.labels + ["right"] * len(cells)
            marked = (
                f'<{tag} style="text-align: {side}">{_escaped(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=False)
            )
            return f"<tr>{''.join(marked)}</tr>"

        body = "\n".join(row("td", cells) for cells in self.rows)
        return f"<table><thead>{row('th', self.header)}</thead><tbody>\n{body}\n</tbody></table>"


class Result(ABC):
    """Base of the frozen results. Declare subclasses with ``repr=False``."""

    @abstractmethod
    def report(self) -> Sequence[str | Table]:
        """The paragraphs and tables that printing shows."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain data with the keys of ``--json``."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The main table."""

    @abstractmethod
    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the result in the Matplotlib style in force, and return the figure.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Draw only the main panel, on these axes, in place of a new figure.

        Examples
        --------
        >>> import ipdsim
        >>> from matplotlib.figure import Figure
        >>> ax = Figure(figsize=(3.4, 2.6), layout="constrained").subplots()
        >>> figure = ipdsim.solve(ipdsim.Match("tft", noise=0.1), rounds=10).plot(ax=ax)
        >>> ax.get_title()
        'Outcomes, over 10 rounds'
        """

    def to_json(self) -> str:
        """Strict JSON, in which a number that is not finite is null."""
        return json.dumps(_strict(self.to_dict()), indent=2, allow_nan=False)

    def __str__(self) -> str:
        blocks = (_wrapped(part) if isinstance(part, str) else str(part) for part in self.report())
        return "\n\n".join(blocks)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """The report, as a notebook shows it."""
        blocks = (
            f"<p>{_escaped(part)}</p>" if isinstance(part, str) else part.to_html()
            for part in self.report()
        )
        return '<div class="tex2jax_ignore mathjax_ignore">' + "\n".join(blocks) + "</div>"


def listed_outcomes(count: int) -> int:
    """How many of so many outcomes a report lists."""
    return count if count <= ALL_LISTED else FEW_LISTED


def summarised(frequencies: Mapping[str, float]) -> tuple[list[str], list[str]]:
    """The outcomes that a report lists and, if those are not all, a sentence on the others."""
    if (count := listed_outcomes(len(frequencies))) == len(frequencies):
        return list(frequencies), []
    ranked = sorted(frequencies, key=lambda label: -frequencies[label])
    rest = max(math.fsum(frequencies[label] for label in ranked[count:]), 0)
    return ranked[:count], [
        f"These are the {count} commonest of {len(ranked):,} outcomes. The others add up to "
        f"{rest:.3g}; --json and to_frame() have them all."
    ]


def plain(text: str) -> str:
    """Text with its control characters spelled out, so that no label can steer a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def show(value: float | None, error: float | None = None) -> str:
    """A number for a table: six decimals, or as many as its ``error`` leaves meaningful."""
    if value is None or math.isnan(value):
        return "n/a"
    decimals = min(max(1 - math.floor(math.log10(error)), 0), 12) if error else 6
    smallest = 10.0 ** (1 - decimals) if error else 1e-4  # fewer digits would show below this
    if value and not smallest <= abs(value) < 1e9:
        return f"{value:.1e}" if error else f"{value:.2e}"
    return f"{value:.{decimals}f}"


def show_solved(value: float | None, error: float) -> str:
    """A computed number: six decimals, or fewer if its ``error`` reaches them."""
    return show(value, 10 * error if error > 1e-6 else None)


def show_interval(low: float | None, high: float | None) -> str:
    """Its two ends, with decimals enough to tell them apart."""
    if low is None or high is None:
        return show(None)
    step = min((high - low) / 4, 1e-5) or None
    return f"{show(low, step)} to {show(high, step)}"


def show_estimate(value: float, interval: tuple[float, float], stderr: float | None) -> list[str]:
    """Table cells for a value, its interval and its error, to the digits that mean something."""
    # An interval may be far wider on one side, which must not cost a small value its digits.
    quarter = (interval[1] - interval[0]) / 4
    error = stderr or min(quarter, max(abs(value) / 10 or quarter, quarter / 1000))
    shown = show(max(abs(value), 10 * error), error)
    if error and "e" not in shown:  # then a number near 0 keeps the notation of its neighbours
        decimals = len(shown.partition(".")[2])
        middle, low, high = (f"{number:z.{decimals}f}" for number in (value, *interval))
    else:
        middle, low, high = (show(number, error) for number in (value, *interval))
    return [middle, f"{low} to {high}", show(stderr, error)]


def _escaped(text: str) -> str:
    """As HTML. Not every notebook heeds the classes that turn MathJax off, but MathJax pairs no
    delimiters across elements, so each dollar sign and backslash gets one of its own.
    """
    marks = {"$": "<span>&#36;</span>", "\\": "<span>&#92;</span>", "\n": "<br>"}
    return html.escape(plain(text)).translate(str.maketrans(marks))


def _wrapped(paragraph: str) -> str:
    return "\n".join(
        textwrap.fill(line, PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)
        for line in plain(paragraph).splitlines()
    )


def _strict(data: Any) -> Any:
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, Mapping):
        return {key: _strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_strict(value) for value in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
