"""A record as a Parquet or CSV file, which is written in pieces and named once it is whole."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from ipdsim.core import files
from ipdsim.core.errors import InputError, UnsolvableError
from ipdsim.core.tables import PARQUET
from ipdsim.core.text import inert
from ipdsim.simulation.record_table import LABELS, RecordTable

Write = Callable[[pa.RecordBatch], None]

SUFFIXES = (*PARQUET, ".csv", ".csv.gz")


def record_path(given: files.PathLike) -> Path:
    """A path where a record can be written. Checked first, so that no long run is wasted."""
    text, path = os.fspath(given), Path(os.path.realpath(files.locate(given)))
    if not path.name.lower().endswith(SUFFIXES):
        raise InputError(f"record must end in .parquet, .csv or .csv.gz, got {text!r}.")
    if not os.path.isdir(path.parent):
        raise InputError(f"record {text!r} is in a folder that does not exist. Create it first.")
    barred = os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK))
    if barred or not os.access(path.parent, os.W_OK):
        raise InputError(f"record {text!r} cannot be written. Choose another path.")
    return path


def check_space(path: Path, cells: int) -> None:
    """Refuse a record that the disk cannot hold even at one byte a cell."""
    if cells > (free := shutil.disk_usage(path.parent).free):
        raise UnsolvableError(
            f"the record would have {cells:,} cells, and the disk has {free / 1e9:,.1f} GB free. "
            "Use fewer rounds or replicates, or a window in record_rounds."
        )


@contextmanager
def writing(path: Path, table: RecordTable) -> Iterator[Write]:
    """A file that is already at ``path`` stays as it is unless the block ends well."""
    draft = path.with_name(f".record-{uuid.uuid4().hex}.draft")
    begin = _parquet if files.suffix(path) in PARQUET else _csv
    try:
        with ExitStack() as opened:
            with _reporting(path):
                file = opened.enter_context(pa.output_stream(str(draft), _packing(path)))
                write = opened.enter_context(begin(file, table))
            yield _reporting(path)(write)
            with _reporting(path):
                opened.close()
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_record(path: Path, table: RecordTable) -> Iterator[pa.RecordBatch]:
    """The batches that ``writing`` was given."""
    schema = table.schema
    if files.suffix(path) in PARQUET:
        labelled = [field.name for field in schema if field.type == LABELS]
        with pq.ParquetFile(path, read_dictionary=labelled) as file:
            yield from file.iter_batches()
        return
    named = table.seats, table.actions, table.states
    before = {inert(label): label for names in named for label in names.dictionary.to_pylist()}
    with pa.input_stream(str(path), compression=_packing(path)) as file:
        for batch in pyarrow.csv.open_csv(
            file,
            pyarrow.csv.ReadOptions(column_names=schema.names, skip_rows_after_names=1),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        ):
            yield _relabelled(batch, before.__getitem__)


def _packing(path: Path) -> str | None:
    return "gzip" if path.suffix.lower() == ".gz" else None


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(
            f"record {str(path)!r} could not be written ({cause}). Make room, or choose another "
            "path."
        ) from None


@contextmanager
def _parquet(file: pa.NativeFile, table: RecordTable) -> Iterator[Write]:
    counters = ["replicate", "round"]
    with pq.ParquetWriter(
        file,
        table.schema,
        use_dictionary=table.repetitive,
        compression="none",  # the other columns' digits are random
        column_encoding=dict.fromkeys(counters, "DELTA_BINARY_PACKED"),
        write_statistics=counters,  # by which a reader skips to the rounds that it wants
        store_schema=False,  # so that labels are read as plain text
    ) as writer:
        yield writer.write_batch


@contextmanager
def _csv(file: pa.NativeFile, table: RecordTable) -> Iterator[Write]:
    header = pa.schema([field.with_name(inert(field.name)) for field in table.schema])
    with pyarrow.csv.CSVWriter(file, header) as writer:
        yield lambda batch: writer.write(_relabelled(batch, inert).rename_columns(header.names))


def _relabelled(batch: pa.RecordBatch, change: Callable[[str], str]) -> pa.RecordBatch:
    def relabel(column: pa.DictionaryArray) -> pa.DictionaryArray:
        labels = pa.array(map(change, column.dictionary.to_pylist()), pa.string())
        return pa.DictionaryArray.from_arrays(column.indices, labels)

    columns = [relabel(column) if column.type == LABELS else column for column in batch.columns]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)
