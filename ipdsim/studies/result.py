"""The result of a sweep, fresh or from its folder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analytic.core.arrays import Floats
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike, locate
from ipdsim.core.results import Result, Table, show, show_interval
from ipdsim.core.text import write_value
from ipdsim.studies.columns import OK
from ipdsim.studies.methods import method_named
from ipdsim.studies.store import CSV, MANIFEST, PARQUET, PICTURE, Manifest, read_table
from ipdsim.verbs.outcomes import SEAT_MEASURES

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

SHOWN_ROWS = 24
SHOWN_REASONS = 3


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """What ``sweep`` and ``load_sweep`` return: a table with a row for each cell and method.

    ``to_frame()`` gives it as a DataFrame, and ``plot(column)`` draws any of its measures.

    Attributes
    ----------
    table : pyarrow.Table
        A column for each axis, then the method, the status and the measures.
    axes : tuple of str
        The names of the axes' columns.
    computed : int
        The rows that hold an answer. Each of the others has a ``reason``.
    title, plotted : str
        The picture's title, and the column that it shows by default.
    study : dict
        The study as it was written.
    seed : int
        The study's seed, given or drawn.
    versions, format
        The versions of the software that began the sweep, and of the stored format.
    folder : Path or None
        Where it is stored, if anywhere.

    Examples
    --------
    >>> from ipdsim import Study, sweep
    >>> result = sweep(Study(["tft"], methods="exact", axes={"noise": [0, 0.1]}), workers=1)
    >>> result.axes, result.computed
    (('noise',), 2)
    """

    table: pa.Table
    axes: tuple[str, ...]
    title: str
    plotted: str
    study: dict[str, Any]
    seed: int
    versions: dict[str, str]
    format: int
    folder: Path | None

    @classmethod
    def of(cls, table: pa.Table, manifest: Manifest, folder: Path | None = None) -> "Sweep":
        kept = {key: manifest[key] for key in ("title", "study", "seed", "versions", "format")}
        return cls(table, tuple(manifest["axes"]), plotted=manifest["plot"], folder=folder, **kept)

    @property
    def computed(self) -> int:
        """The rows that hold an answer. Each of the others has a ``reason``."""
        return int(self.table["status"].to_pylist().count(OK))

    @property
    def outcomes(self) -> list[str]:
        """The columns that hold the frequencies of outcomes. A population has none."""
        names: list[str] = self.table.column_names
        return (
            names[names.index("status") + 1 : names.index("cooperation")]
            if SEAT_MEASURES[0] in names
            else []
        )

    def errors(self, column: str) -> Floats:
        """For each row, the solver's estimate of this column's error, or NaN if there is none."""
        if f"error_{column}" in self.table.column_names:
            return self._numbers(f"error_{column}")
        if column in SEAT_MEASURES[2:]:
            return self._numbers("payoff_error")
        # A rate of cooperation adds up the frequencies of at most half the outcomes.
        rate = column in ("cooperation", *SEAT_MEASURES)
        terms = max(len(self.outcomes) / 2, 1) if rate else 1 if column in self.outcomes else np.nan
        return terms * self._numbers("error")

    def intervals(self, column: str) -> Floats:
        """[end, row]: this column's 95% intervals, or NaN where there is none."""
        return np.array([self._numbers(f"{end}_{column}") for end in ("low", "high")])

    @property
    def locked(self) -> NDArray[np.bool_]:
        """For each row, whether the exact method found that play locks in."""
        if "lock_in" not in self.table.column_names:
            return np.zeros(len(self.table), bool)
        return np.asarray(self.table["lock_in"].is_valid())

    def report(self) -> Sequence[str | Table]:
        total, missing = len(self.table), len(self.table) - self.computed
        parts: list[str | Table] = [f"{self.title}\n{total:,} rows, seed {self.seed}"]
        parts.append(self._listing() if total <= SHOWN_ROWS else self._summary())
        parts += self._cautions()
        if missing:
            reasons = self.table["reason"].drop_null().unique()[:SHOWN_REASONS].to_pylist()
            parts.append(
                f"{missing:,} of {total:,} rows could not be computed. The column reason says "
                "why, for example:" + "".join(f"\n- {reason}" for reason in reasons)
            )
        if self.folder is not None:
            parts.append(f"In {self.folder}: {PARQUET}, {CSV}, {PICTURE} and {MANIFEST}.")
        return parts

    def to_dict(self) -> dict[str, Any]:
        names = "format", "title", "seed", "versions", "axes", "study"
        return {name: getattr(self, name) for name in names} | {"rows": self.table.to_pylist()}

    def to_frame(self) -> "pd.DataFrame":
        frame: pd.DataFrame = self.table.to_pandas(use_threads=False)
        return frame

    def plot(self, column: str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Lines or heat maps of any column of numbers, by default the study's own.

        Parameters
        ----------
        column : str, optional
            The column of the table to draw.
        ax : matplotlib Axes, optional
            Draw only the first panel, on these axes, in place of a new figure.
        """
        from ipdsim.studies.picture import plot_sweep

        column = self.plotted if column is None else column
        for name in self.table["method"].unique().to_pylist():
            if (figure := method_named(name).plot(self, column, ax)) is not None:
                return figure
        return plot_sweep(self, column, ax)

    def _numbers(self, name: str) -> Floats:
        if name not in self.table.column_names:
            return np.full(len(self.table), np.nan)
        return np.asarray(self.table[name], float)

    def _listing(self) -> Table:
        labels, plotted = [*self.axes, "method"], self.plotted
        columns = {name: list(map(_label, self.table[name].to_pylist())) for name in labels}
        values = zip(self.locked.tolist(), self._numbers(plotted), strict=True)
        columns[plotted] = ["*" * locked + show(value) for locked, value in values]
        if f"low_{plotted}" in self.table.column_names:
            columns["95% interval"] = [
                show(None) if np.isnan(low) else show_interval(low, high)
                for low, high in self.intervals(plotted).T
            ]
        if (name := f"stderr_{plotted}") in self.table.column_names:
            columns[name] = list(map(show, self._numbers(name)))
        if np.isfinite(errors := self.errors(plotted)).any():
            columns["error"] = list(map(_brief, errors))
        return Table(list(columns), list(zip(*columns.values(), strict=True)), labels=len(labels))

    def _summary(self) -> Table:
        frame = self.table.select(["method", "status", self.plotted]).to_pandas(use_threads=False)
        bounds = {
            "widest 95% interval": np.ptp(self.intervals(self.plotted), axis=0),
            "largest error": self.errors(self.plotted),
        }
        bounds = {name: sizes for name, sizes in bounds.items() if np.isfinite(sizes).any()}
        rows = []
        for method, part in frame.groupby("method", sort=False):
            values, computed = part[self.plotted], (part["status"] == OK).sum()
            spread = map(show, (values.min(), values.median(), values.max()))
            worst = (_brief(np.fmax.reduce(sizes[part.index])) for sizes in bounds.values())
            rows.append([method, f"{computed:,}", *spread, *worst])
        header = ["method", "computed", f"least {self.plotted}", "median", "greatest", *bounds]
        return Table(header, rows)

    def _cautions(self) -> Iterator[str]:
        names = self.table.column_names
        if (locked := np.flatnonzero(self.locked)).size:
            rows = self.table.take(locked[: 2 * SHOWN_REASONS]).to_pylist()  # two methods may agree
            lines = dict.fromkeys(f"\n- {self._place(row)}{row['lock_in']}" for row in rows)
            examples = "".join(list(lines)[:SHOWN_REASONS])
            yield (
                f"{'* ' * (len(self.table) <= SHOWN_ROWS)}Play locks in, in {len(locked):,} of "
                f"{len(self.table):,} rows, so a run can stay far from the exact value. The column "
                f"lock_in says more, for example:{examples}"
            )
        if "relaxation_time" in names and "lock_in" not in names:
            yield "This table has no column lock_in. A long relaxation_time is a sign of it."
        if "notes" in names:
            yield from self.table["notes"].drop_null().unique()[:SHOWN_REASONS].to_pylist()

    def _place(self, row: dict[str, Any]) -> str:
        place = ", ".join(f"{axis} {_label(row[axis])}" for axis in self.axes)
        return place and f"{place}: "


def load_sweep(path: PathLike) -> Sweep:
    """The finished sweep in a folder, or in its ``results.parquet`` wherever that has gone.

    The players and games in it are not read again, so it opens in every later release.

    Parameters
    ----------
    path : str or path
        The folder, or the Parquet file.

    Examples
    --------
    >>> from ipdsim import Study, load_sweep, sweep
    >>> study = Study(["tft"], methods="exact", axes={"noise": [0, 0.1]})
    >>> _ = sweep(study, out="results", workers=1)
    >>> load_sweep("results").to_frame()["CC"].round(6).tolist()
    [1.0, 0.25]
    """
    place = locate(path)
    if place.is_file():
        return Sweep.of(*read_table(place))
    if (place / PARQUET).exists():
        return Sweep.of(*read_table(place / PARQUET), place)
    if (place / MANIFEST).exists():
        raise InputError(f"the sweep in {place} is not finished. Run it again, and it goes on.")
    raise InputError(f"there is no sweep in {place}. Give the folder that holds {PARQUET}.")


def _brief(size: float) -> str:
    return show(None) if np.isnan(size) else f"{size:.1e}"


def _label(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else write_value(value)
