"""The one reader of tables: delimited text, workbooks and Parquet, each perhaps in gzip.

A table is rows of text, each with its line number. The caller says what they mean. Nothing is
dropped but empty rows: a title or a comment is a row like any other.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from ipdsim.core import files, stored
from ipdsim.core.errors import InputError, unknown
from ipdsim.core.numbers import ambiguous
from ipdsim.core.options import Choice

# A tie goes to the earlier one, which is less likely to be part of a cell.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
SEPARATOR = Choice("separator", "What parts the cells of a line of text.", tuple(SEPARATORS))
HIDDEN = Choice("hidden", "What to do with a workbook's hidden rows and columns.", ("skip", "read"))
SETTINGS = ("sheet", "separator", "hidden")
WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
UNREAD = r"\.(xlsb?|ods|numbers|pdf|docx|zip|np[yz]|pkl|g?pickle|mat|rd[sa]|dta|sav)"
BRACKETS = r'[(\[](?:[^()\[\]"\n]|\([^()"\n]*+\)){1,200}+[)\]]'
HEAD = 50  # rows among which a separator or a header is sought

Row = tuple[int, list[str]]  # a line's number, and its cells without the empty ones at the end


class Sheet(NamedTuple):
    """One table. ``rows()`` reads it afresh, so wrap its use in ``files.naming(path)``."""

    rows: Callable[[], Iterator[Row]]
    separator: str = ""  # of text
    name: str = ""  # of a workbook's sheet

    def place(self, line: int, column: int | None = None) -> str:
        """A row or cell for a message. ``column`` counts from 0."""
        row = f"{'line' if self.separator else 'row'} {line}"
        if not self.name:
            return row if column is None else f"{row}, column {column + 1}"
        from openpyxl.utils import get_column_letter

        cell = row if column is None else f"cell {get_column_letter(column + 1)}{line}"
        return f"{cell} of sheet {self.name!r}"

    def head(self, count: int = HEAD) -> list[Row]:
        return list(islice(self.rows(), count))

    def columns(self, positions: Sequence[int], below: int = 0) -> Any:
        """A DataFrame of these columns (from 0) after line ``below``, indexed by line number.

        Cells are text, and empty where a row is short. The column ``width`` counts a row's cells.
        """
        import pandas as pd

        lines, widths = [], []
        cells: dict[int, list[str]] = {position: [] for position in positions}
        shared = dict[str, str]().setdefault  # equal cells share one string, to save memory
        for line, row in dropwhile(lambda row: row[0] <= below, self.rows()):
            lines.append(line)
            widths.append(width := len(row))
            for j, column in cells.items():
                column.append(shared(row[j], row[j]) if j < width else "")
        return pd.DataFrame(cells, lines, dtype=object).assign(width=widths)


def is_text(path: files.PathLike) -> bool:
    suffix = files.suffix(path)
    return suffix not in (*WORKBOOKS, *PARQUET) and not re.fullmatch(UNREAD, suffix)


def read_sheets(path: files.PathLike, limit: int, **settings: str | None) -> list[Sheet]:
    """A file's tables under ``SETTINGS``. ``limit`` bounds the bytes, both stored and unpacked."""
    suffix = files.suffix(path)
    wanted, separator, hidden = map(settings.get, SETTINGS)
    if wanted is not None and suffix not in WORKBOOKS:
        raise InputError(f"sheet {wanted!r} was given, but only an .xlsx file has sheets.")
    if is_text(path):
        return [text_sheet(files.read_text(path, limit), separator)]
    if suffix in PARQUET:
        frame = stored.parquet_frame(files.read_bytes(path, limit), limit)
        return [value_sheet(partial(stored.frame_values, frame))]
    if suffix not in WORKBOOKS:
        raise InputError(f"{suffix} files cannot be read. Save the table as .csv or .xlsx.")
    sheets = stored.worksheets(files.read_bytes(path, limit), limit)
    chosen = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    if wanted and not (chosen := [s for s in sheets if s.title.lower() == str(wanted).lower()]):
        raise unknown("sheet", wanted, [sheet.title for sheet in sheets])
    values = partial(stored.worksheet_values, limit=limit, hidden=hidden and HIDDEN(hidden))
    return [value_sheet(partial(values, sheet), sheet.title) for sheet in chosen]


def read_sheet(path: files.PathLike, limit: int = files.MAX_BYTES, **settings: str | None) -> Sheet:
    """A file's only table. It takes the settings of ``read_sheets``."""
    with files.naming(path):
        sheets = [sheet for sheet in read_sheets(path, limit, **settings) if sheet.head(1)]
        if len(sheets) > 1:
            choices = " or ".join(f"sheet={sheet.name}" for sheet in sheets)
            raise InputError(f"the workbook has {len(sheets)} sheets. Add the setting {choices}.")
        if not sheets:
            raise InputError("the file has no rows.")
        return sheets[0]


def value_sheet(values: Callable[[], Iterable[Any]], name: str = "") -> Sheet:
    """Rows of stored values as a table."""
    return Sheet(lambda: _filled(enumerate(values(), 1), _cell), name=name)


def _cell(value: Any) -> str:
    """A sequence becomes ``(a; b)``, and 1.125 becomes ``1.1250``, which has one reading."""
    if isinstance(value, float):
        return re.sub(r"^-?[1-9]\d?\d?\.\d{3}$", r"\g<0>0", str(value).removesuffix(".0"))
    if getattr(value, "ndim", isinstance(value, list | tuple)):
        return f"({'; '.join(map(_cell, value))})"
    return "" if value is None else str(value).strip()


def _filled(rows: Iterable[tuple[int, Any]], text: Callable[[Any], str]) -> Iterator[Row]:
    for line, values in rows:
        cells = list(map(text, values))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells


def text_sheet(text: str, separator: str | None = None) -> Sheet:
    """Text as a table. ``separator`` is a name in ``SEPARATORS``."""
    if "\0" in text:
        raise InputError("this is not UTF-8 text. Save the table as CSV in UTF-8.")
    text = re.sub(r"^sep=.\n", "\n", text.replace("\ufeff", "").replace("\u200b", ""))  # Excel's
    mark = SEPARATORS[SEPARATOR(separator)] if separator else _separator(text[:500_000])
    text = text.replace("\t", " ") if mark == " " else text
    if re.search(BRACKETS, text[:500_000]):  # so that (3, 0) needs no quotes
        cell = rf'"[^"]*"|(?<![^\n{mark}]) {{0,40}}+({BRACKETS}) {{0,40}}?(?![^\n{mark}])'
        text = re.sub(cell, lambda found: f'"{found[1]}"' if found[1] else found[0], text)
    content = text.rstrip(f"\n {mark}").encode()
    return Sheet(lambda: _filled(_records(content, mark), str.strip), mark)


def _separator(text: str) -> str:
    """The mark that most of the first lines have outside quotes and brackets, or else a space."""
    bare = re.sub(rf'"[^"\n]*"|{BRACKETS}', "x", text).strip()
    first = re.findall(r"(?m)^.*\S.*", bare)[: 4 * HEAD]
    lines = [line for line in first if line[0] not in "#%"] or first
    best = max("\t;|,", key=lambda mark: sum(mark in line for line in lines))
    marked = [line for line in lines if best in line]
    # In 'Ann Bo 0,5' the comma may lie in a number, unlike those of '3 3,0 5' and 'from,to'.
    uneven = [line for line in marked if len({len(c.split()) for c in line.split(",")}) > 1]
    spaced = [line for line in uneven if not re.search(r"(?<!\d),|,(?!\d)|[\t;|]", line)]
    if 2 * len(spaced) > len(marked) and not re.search(r"(?<!\d),\S", "\n".join(marked)):
        meanings = {"separator=comma": "cells between commas", "separator=space": "spaces"}
        raise ambiguous(f"the line {spaced[0][:40]!r}", meanings)
    # Lines of words alone may be titles, so they do not count against a mark.
    against = sum(best not in line and bool(re.search(r"\d", line)) for line in lines)
    return best if len(marked) >= max(against + 1, min(len(lines) - len(marked), 2)) else " "


def _records(content: bytes, mark: str) -> Iterator[Row]:
    source, again = (io.TextIOWrapper(io.BytesIO(content), "utf-8") for _ in range(2))
    parse = partial(csv.reader, delimiter=mark, skipinitialspace=True)
    reader, end, checked = parse(source), 0, 0
    try:
        for fields in reader:
            if reader.line_num > end + 1:  # a cell of several lines, or a quote left open
                list(parse(islice(again, end - checked, reader.line_num - checked), strict=True))
                checked = reader.line_num
            yield end + 1, fields
            end = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {end + 1} cannot be read ({error}). Check its quotes.") from None
