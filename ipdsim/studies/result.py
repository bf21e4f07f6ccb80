"""The result of a sweep, fresh or from its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ipdsim.errors import InputError
from ipdsim.files import PathLike, locate
from ipdsim.results import Result, Table, show
from ipdsim.studies.columns import OK
from ipdsim.studies.store import CSV, MANIFEST, PARQUET, PICTURE, Manifest, read_table
from ipdsim.text import write_value

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

SHOWN_ROWS = 24
SHOWN_REASONS = 3


@dataclass(frozen=True, repr=False, eq=False)
class Sweep(Result):
    """One row for each cell and method, with a column for each of ``axes``.

    ``study`` is the study as it was written, and ``plotted`` is the column that it draws.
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
        return names[names.index("status") + 1 : names.index("cooperation")]

    def report(self) -> Sequence[str | Table]:
        total, missing = len(self.table), len(self.table) - self.computed
        parts: list[str | Table] = [f"{self.title}\n{total:,} rows, seed {self.seed}"]
        parts.append(self._listing() if total <= SHOWN_ROWS else self._summary())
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

    def plot(self, column: str | None = None) -> "Figure":
        """Lines or heat maps of any column of numbers, by default the study's own."""
        from ipdsim.plots.sweep import plot_sweep

        return plot_sweep(self, self.plotted if column is None else column)

    def _listing(self) -> Table:
        labels = [*self.axes, "method"]
        errors = [name for name in [f"stderr_{self.plotted}"] if name in self.table.column_names]
        numbers = [self.plotted, *errors]
        rows = [
            [*(_label(row[name]) for name in labels), *(show(row[name]) for name in numbers)]
            for row in self.table.to_pylist()
        ]
        return Table([*labels, *numbers], rows, labels=len(labels))

    def _summary(self) -> Table:
        frame = self.table.select(["method", "status", self.plotted]).to_pandas(use_threads=False)
        rows = []
        for method, part in frame.groupby("method", sort=False):
            values, computed = part[self.plotted], (part["status"] == OK).sum()
            spread = map(show, (values.min(), values.median(), values.max()))
            rows.append([method, f"{computed:,}", *spread])
        return Table(["method", "computed", f"least {self.plotted}", "median", "greatest"], rows)


def load_sweep(path: PathLike) -> Sweep:
    """The finished sweep in a folder, or in its ``results.parquet`` wherever that has gone.

    The players and games in it are not read again, so it opens in every later release.
    """
    place = locate(path)
    if place.is_file():
        return Sweep.of(*read_table(place))
    if (place / PARQUET).exists():
        return Sweep.of(*read_table(place / PARQUET), place)
    if (place / MANIFEST).exists():
        raise InputError(f"the sweep in {place} is not finished. Run it again, and it goes on.")
    raise InputError(f"there is no sweep in {place}. Give the folder that holds {PARQUET}.")


def _label(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else write_value(value)
