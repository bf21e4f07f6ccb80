"""Rows of values from the formats that store them typed: workbooks and Parquet."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ipdsim.core.errors import InputError
from ipdsim.core.files import MEGABYTE, too_large

MIN_UNPACKED = 30 * MEGABYTE  # a workbook's XML is some ten times the size of its cells as text
LAST_ROW, LAST_COLUMN = 2**20, 2**14  # of a worksheet
HIDDEN_TAG = re.compile(rb"<(?:\w+:)?(row|col)(\s[^<>]*\bhidden=[\"'](?:1|true)[^<>]*)>")
COMPUTED = re.compile(rb"f(>|\s[^<>]*/>)\s*<(\w+:)?v>[^<]")  # a formula with its value


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Turn whatever a library's parser raises into a message about this kind of file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the libraries let every error of their own parsers through
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"not a readable {kind} ({cause}). Save it again.") from None


def worksheets(content: bytes, limit: int) -> list[Any]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, which are not read
    unpacked = max(limit, MIN_UNPACKED)
    with reading("workbook"):
        if sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(content)).filelist) > unpacked:
            raise too_large(unpacked, "unpacked, the workbook")
        return list(openpyxl.load_workbook(io.BytesIO(content), read_only=True).worksheets)


def worksheet_values(sheet: Any, limit: int, hidden: str | None) -> Iterator[Any]:
    """Each row's values. Formulas give their stored values or, if none has one, their text."""
    with reading("workbook"), sheet._get_source() as source:
        xml, size = source.read(), 0  # openpyxl's streaming mode does not tell what is hidden
        unseen: dict[bytes, set[int]] = {b"row": set(), b"col": set()}
        for tag, attributes in HIDDEN_TAG.findall(xml) if hidden != "read" else ():
            span = [int(n) for n in re.findall(rb"\s(?:r|min|max)=[\"'](\d+)", attributes)]
            unseen[tag].update(range(min(span), max(span) + 1)[:LAST_COLUMN])
        sheet.parent._data_only = bool(COMPUTED.search(xml))
        sheet.reset_dimensions()  # the stored size may be wrong, and would cut the table short
        for line, values in zip(range(1, LAST_ROW + 1), sheet.values, strict=False):
            size += len(values) + sum(len(value) for value in values if isinstance(value, str))
            if size > limit:
                raise too_large(limit, f"as text, sheet {sheet.title!r}")
            shown = [value for j, value in enumerate(values, 1) if j not in unseen[b"col"]]
            shown = [] if line in unseen[b"row"] else shown
            if not hidden and len(shown) - shown.count(None) < len(values) - values.count(None):
                raise InputError(
                    f"row {line} of sheet {sheet.title!r} has data in a hidden row or column. Add "
                    "the setting hidden=skip to leave it out, or hidden=read to use it."
                )
            yield shown


def parquet_frame(content: bytes, limit: int) -> Any:
    import pyarrow.parquet as pq

    with reading("Parquet file"):
        about = pq.read_metadata(io.BytesIO(content))
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
        if sum(max(c.total_uncompressed_size, 2 * c.num_values) for c in chunks) > limit:
            raise too_large(limit, "unpacked, the file")
        # Text stays a dictionary, or one long value repeated could fill the memory.
        return pq.read_table(io.BytesIO(content), read_dictionary=about.schema.names).to_pandas()


def frame_values(frame: Any) -> Iterator[Any]:
    """A DataFrame's header and rows as CSV would have them, less an index that only counts."""
    if frame.index.name or not frame.index.equals(frame.reset_index(drop=True).index):
        frame = frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)
    yield from map(frame.columns.get_level_values, range(frame.columns.nlevels))
    for start in range(0, len(frame), 10_000):  # as objects, cells take far more memory
        part = frame.iloc[start : start + 10_000]
        yield from part.astype(object).where(part.notna(), None).to_numpy().tolist()
