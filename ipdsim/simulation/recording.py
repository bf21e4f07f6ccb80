"""The record of a simulation: which rounds, and whether to memory or to a file."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.simulation import record_files
from ipdsim.simulation.plan import MAX_RECORDED
from ipdsim.simulation.record_table import Frame, RecordTable
from ipdsim.specifications.jobs import Job
from ipdsim.specifications.match import Horizon
from ipdsim.specifications.tape import Piece, Tape, Window, parse_window

if TYPE_CHECKING:
    import pandas as pd

PIECE_CELLS = 2**21  # 16 MB; a piece is a row group of a Parquet file


class Recording:
    """A checked request for a record, which holds the record once ``taping`` has ended."""

    def __init__(self, job: Job, horizon: Horizon, record: Any, rounds: Any) -> None:
        if record is not True and not isinstance(record, str | os.PathLike):
            raise InputError(f"record must be True, False or a file's path, got {record!r}.")
        self.path: Path | None = None if record is True else record_files.record_path(record)
        window = Window() if rounds is None else parse_window(rounds)
        self._table, lengths = RecordTable(job.match), job.marks[:, -1]
        self._skipped = window.first - 1 if window.first else horizon.burn_in
        self._ends = np.minimum(lengths, window.last or lengths)
        if horizon.rounds and max(window.first or 0, window.last or 0) > lengths[0]:
            raise InputError(
                f"record_rounds reaches round {window.last or window.first:,}, but a run ends "
                f"after round {lengths[0]:,}. Rounds count from 1, with the burn-in."
            )
        if window.last and window.last <= self._skipped:
            raise InputError(
                f"record_rounds ends within the burn-in of {horizon.burn_in:,} rounds. To record "
                f"the burn-in, give the first round too, as in 1:{window.last}."
            )
        self.rows = 2 * int(np.maximum(self._ends - self._skipped, 0).sum(dtype=float))
        cells = self.rows * len(self._table.schema)
        if self.path:
            record_files.check_space(self.path, cells)
        elif cells > MAX_RECORDED:
            raise UnsolvableError(
                f"the record would have {self.rows:,} rows and {cells:,} cells, and the limit in "
                f"memory is {MAX_RECORDED:,} cells. Write it to a file, with "
                "record='play.parquet', or state a window in record_rounds."
            )
        self._frame = None if self.path else Frame(self._table.schema, self.rows)

    @contextmanager
    def taping(self) -> Iterator[Tape]:
        """Small pieces are gathered, so that each batch is worth its overhead."""
        table, held, rounds = self._table, list[Piece](), 0
        capacity = max(PIECE_CELLS // (2 * len(table.schema)), 1)
        with self._writing() as write:

            def flush() -> None:
                nonlocal rounds
                if held:
                    joined = (np.concatenate(parts, -1) for parts in zip(*held, strict=True))
                    write(table.batch(Piece(*joined) if len(held) > 1 else held[0]))
                held.clear()
                rounds = 0

            def add(piece: Piece) -> None:
                nonlocal rounds
                held.append(piece)
                rounds += len(piece.rounds)
                if 2 * rounds >= capacity:
                    flush()

            yield Tape(self._skipped, self._ends, capacity, add)
            flush()
        self._stamp = self.path and _stamp(self.path)

    def _writing(self) -> AbstractContextManager[record_files.Write]:
        if self.path:
            return record_files.writing(self.path, self._table)
        assert self._frame
        return nullcontext(self._frame.write)

    def frame(self) -> "pd.DataFrame":
        self._frame = self._frame or self._read()
        return self._frame.whole

    def _read(self) -> Frame:
        assert self.path
        if _stamp(self.path) != self._stamp:
            raise InputError(f"{self.path} has been changed or moved since it was written.")
        if (cells := self.rows * len(self._table.schema)) > MAX_RECORDED:
            raise UnsolvableError(
                f"the record has {cells:,} cells, and the limit in memory is {MAX_RECORDED:,}. "
                f"Read the rows or columns that you need from {self.path}."
            )
        frame = Frame(self._table.schema, self.rows)
        for batch in record_files.read_record(self.path, self._table):
            frame.write(batch)
        return frame


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None
