"""A sweep's table: filled row by row in any order, and written as Parquet and CSV."""

import csv
import io
from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ipdsim.core.text import inert
from ipdsim.studies.columns import FAILED

if TYPE_CHECKING:
    from ipdsim.studies.study import Study
    from ipdsim.studies.tasks import Rows

ARROW_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string(), list: pa.list_(pa.float64())}
CSV_ROWS = 2000  # turned into text at a time


class Filling:
    """The result columns as arrays. NaN and None stand for what is empty."""

    def __init__(self, study: "Study") -> None:
        self._study = study
        self._columns: dict[str, NDArray[Any]] = {
            name: np.full(study.rows, None if kind in (str, list) else np.nan)
            for name, kind in study.columns.items()
        }
        self._columns["method"] = np.tile(np.array(study.methods, object), study.cells)
        self._texts: dict[str, str] = {}  # each note is held once, however many rows have it

    def add(self, rows: "Rows") -> None:
        self._columns["reason"][list(rows)] = None
        alike = defaultdict(list)
        for number, row in rows.items():
            alike[tuple(row)].append(number)
        for names, numbers in alike.items():
            places, table = np.array(numbers), [rows[number].values() for number in numbers]
            for name, values in zip(names, zip(*table, strict=True), strict=True):
                if name in self._columns:
                    self._columns[name][places] = self._column(values, self._study.columns[name])

    def _column(self, values: Sequence[Any], kind: type) -> NDArray[Any]:
        if kind is str:
            values = [*map(self._texts.setdefault, values, values)]
        return np.fromiter(values, object if kind in (str, list) else float, len(values))

    def restore(self, table: pa.Table) -> None:
        for name in self._columns.keys() & table.column_names:
            self._columns[name][:] = table[name].to_numpy()

    def pending(self) -> NDArray[np.bool_]:
        return np.array([status in (None, FAILED) for status in self._columns["status"]])

    def to_arrow(self) -> pa.Table:
        study = self._study
        cells = np.arange(study.rows) // len(study.methods)
        arrays = {
            axis.path: pa.array(axis.labels).take(study.positions(index, cells))
            for index, axis in enumerate(study.axes)
        }
        for name, kind in study.columns.items():
            arrays[name] = pa.array(self._columns[name], from_pandas=True).cast(ARROW_TYPES[kind])
        return pa.table(arrays)


def write_csv(table: pa.Table, file: BinaryIO) -> None:
    """Numbers with all their digits, and text that a spreadsheet will not take for a formula."""
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(map(inert, table.column_names))
    for batch in table.to_batches(CSV_ROWS):
        columns = (
            [item and inert(item) for item in column.to_pylist()]
            if column.type == pa.string()
            else column.to_pylist()
            for column in batch.columns
        )
        writer.writerows(zip(*columns, strict=True))
    text.detach()
