"""Rows of text from formats that store typed values: workbooks and Parquet."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import Any

from ipdsim.core.errors import InputError, unknown
from ipdsim.core.files import MEGABYTE, too_large
from ipdsim.core.numbers import spell

Rows = Iterator[tuple[int, list[str]]]

MIN_UNPACKED = 30 * MEGABYTE  # a workbook's XML is some ten times the size of its cells as text
LAST_ROW, LAST_COLUMN = 2**20, 2**14  # of a worksheet
HIDDEN_TAG = re.compile(rb"<(?:\w+:)?(row|col)(\s[^<>]*\bhidden=[\"'](?:1|true)[^<>]*)>")


def cell_text(value: Any) -> str:
    """A stored value as a cell. A missing one is empty, and a sequence is ``(a; b)``."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return spell(value) if value == value else ""
    if getattr(value, "ndim", isinstance(value, list | tuple)):
        return f"({'; '.join(map(cell_text, value))})"
    return "" if value is None else str(value)


def text_rows(rows: Iterable[tuple[int, Iterable[Any]]]) -> Rows:
    for line, values in rows:
        cells = ["" if value is None else cell_text(value) for value in values]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


@contextmanager
def reading(kind: str) -> Iterator[None]:
    """Turn whatever a library's parser raises into a message about this kind of file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            yield
    except InputError:
        raise
    except Exception as error:  # the libraries let every error of their own parsers through
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"not a readable {kind} ({cause}). Save it again.") from None


def workbook(
    content: bytes, limit: int, wanted: str | None, hidden: str | None
) -> dict[str, Callable[[], Rows]]:
    """The visible sheets, or the one that is wanted. Formulas give their stored values."""
    import openpyxl

    with reading("workbook"):
        unpacked = max(limit, MIN_UNPACKED)
        if sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(content)).filelist) > unpacked:
            raise too_large(unpacked, "unpacked, the workbook")
        load = partial(openpyxl.load_workbook, io.BytesIO(content), read_only=True)
        sheets = load(data_only=True).worksheets
        chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        if wanted is not None:
            chosen = [sheet for sheet in sheets if sheet.title.lower() == str(wanted).lower()]
            if not chosen:
                raise unknown("sheet", wanted, [sheet.title for sheet in sheets])
    return {sheet.title: partial(_worksheet, sheet, load, limit, hidden) for sheet in chosen}


def _worksheet(sheet: Any, load: Any, limit: int, hidden: str | None) -> Rows:
    rows = text_rows(_shown(sheet, load, limit, hidden))
    while True:
        with reading("workbook"):  # around a batch, so that the caller's warnings stay its own
            batch = list(islice(rows, 100))
        if not batch:
            return
        yield from batch


def _shown(sheet: Any, load: Any, limit: int, hidden: str | None) -> Iterator[tuple[int, Any]]:
    with sheet._get_source() as source:  # openpyxl's streaming mode does not tell what is hidden
        xml = source.read()
    unseen: dict[bytes, set[int]] = {b"row": set(), b"col": set()}
    for tag, attributes in HIDDEN_TAG.findall(xml) if hidden != "read" and b"hidden" in xml else ():
        span = [int(n) for n in re.findall(rb"\s(?:r|min|max)=[\"'](\d+)", attributes)]
        unseen[tag].update(range(min(span), min(max(span), min(span) + LAST_COLUMN) + 1))
    # A formula that no spreadsheet has computed yields its own text, not an empty cell.
    computed = not re.search(rb"</(\w+:)?f>\s*(<(\w+:)?v\s*(/>|></)|</)", xml)
    sources = [sheet] if computed else [sheet, load()[sheet.title]]
    for each in sources:
        each.reset_dimensions()  # the stored size may be wrong, and would cut the table short
    size = 0
    both = zip(*(each.iter_rows(values_only=True) for each in sources), strict=True)
    for line, (values, *typed) in enumerate(islice(both, LAST_ROW), 1):
        size += len(values) + sum(len(value) for value in values if isinstance(value, str))
        if size > limit:
            raise too_large(limit, f"as text, sheet {sheet.title!r}")
        if typed:
            values = [b if a is None else a for a, b in zip(values, typed[0], strict=True)]
        if line in unseen[b"row"] or unseen[b"col"]:
            shown = [v for j, v in enumerate(values, 1) if j not in unseen[b"col"]]
            shown = [] if line in unseen[b"row"] else shown
            if not hidden and len(shown) - shown.count(None) < len(values) - values.count(None):
                raise InputError(
                    f"row {line} of sheet {sheet.title!r} has data in a hidden row or column. Add "
                    "the setting hidden=skip to leave it out, or hidden=read to use it."
                )
            values = shown
        yield line, values


def parquet(content: bytes, limit: int) -> Callable[[], Rows]:
    """The column names as row 1, and the records below. A pandas index comes first, as in CSV."""
    import pandas as pd
    import pyarrow.parquet as pq

    with reading("Parquet file"):
        about = pq.read_metadata(io.BytesIO(content))
        groups = [about.row_group(i) for i in range(about.num_row_groups)]
        chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
        if sum(max(c.total_uncompressed_size, 2 * c.num_values) for c in chunks) > limit:
            raise too_large(limit, "unpacked, the file")
        # Text stays a dictionary, or one long value repeated could fill the memory.
        frame = pq.read_table(io.BytesIO(content), read_dictionary=about.schema.names).to_pandas()
        if not isinstance(frame.index, pd.RangeIndex):
            names = [name or "" for name in frame.index.names]
            frame = frame.reset_index(names=names, allow_duplicates=True)
        headers = [frame.columns.get_level_values(i) for i in range(frame.columns.nlevels)]

    def records() -> Iterator[Iterable[Any]]:
        for start in range(0, len(frame), 10_000):  # as objects, cells take far more memory
            part = frame.iloc[start : start + 10_000]
            yield from part.astype(object).where(part.notna(), None).to_numpy().tolist()

    return lambda: text_rows(enumerate(chain(headers, records()), 1))
