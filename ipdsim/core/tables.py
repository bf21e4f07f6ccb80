"""The one reader of tables: delimited text, workbooks and Parquet, each perhaps in gzip.

A table is rows of text, each with its line number. The caller says what they mean. Nothing is
dropped but empty rows: a title or a comment is a row like any other.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from typing import TYPE_CHECKING

from ipdsim.core import files
from ipdsim.core.errors import InputError
from ipdsim.core.files import PathLike
from ipdsim.core.options import Choice

if TYPE_CHECKING:
    import pandas as pd

# A tie goes to the earlier one, which is less likely to be part of a cell.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
SEPARATOR = Choice("separator", "What parts the cells of a line of text.", tuple(SEPARATORS))
HIDDEN = Choice("hidden", "What to do with a workbook's hidden rows and columns.", ("skip", "read"))
SETTINGS = ("sheet", "separator", "hidden")

WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
UNREAD = (
    *(".xls", ".xlsb", ".ods", ".numbers", ".pdf", ".docx", ".zip"),
    *(".npy", ".npz", ".pkl", ".pickle", ".mat", ".rds", ".rda", ".dta", ".sav"),
)
HEAD = 50  # rows among which a separator or a header is sought

Row = tuple[int, list[str]]  # a line's number, and its cells without the empty ones at the end


@dataclass(frozen=True)
class Sheet:
    """One table. ``rows()`` reads it afresh, so wrap its use in ``files.naming(path)``.

    ``separator`` is empty unless the source is text, and ``name`` unless it is a workbook.
    """

    rows: Callable[[], Iterator[Row]]
    separator: str = ""
    name: str = ""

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

    def header(self, names: Iterable[str]) -> Row | None:
        """The first row near the top that has all these names, in any letter case."""
        wanted = {name.casefold() for name in names}
        return next((row for row in self.head() if wanted <= set(map(str.casefold, row[1]))), None)

    def columns(self, positions: Sequence[int], below: int = 0) -> "pd.DataFrame":
        """These columns (from 0) of the rows after line ``below``, indexed by line number.

        Cells are text, and empty where a row is short. The further column ``width`` counts each
        row's cells, by which a caller sees a row that does not fit its header.
        """
        import numpy as np
        import pandas as pd

        lines, widths = [], []
        cells: dict[int, list[str]] = {position: [] for position in positions}
        takers = [(position, column.append) for position, column in cells.items()]
        shared = dict[str, str]().setdefault  # equal cells share one string, to save memory
        for line, row in dropwhile(lambda row: row[0] <= below, self.rows()):
            width = len(row)
            lines.append(line)
            widths.append(width)
            for position, take in takers:
                cell = row[position] if position < width else ""
                take(shared(cell, cell))
        frame = pd.DataFrame(cells, np.array(lines, np.int64), dtype=object)
        return frame.assign(width=np.array(widths, np.int64))


def read_sheets(
    path: PathLike,
    limit: int = files.MAX_BYTES,
    *,
    sheet: str | None = None,
    separator: str | None = None,
    hidden: str | None = None,
) -> list[Sheet]:
    """A file's tables: one, or the visible sheets of a workbook. The keywords are ``SETTINGS``.

    ``limit`` bounds the bytes, both as stored and unpacked. An unknown suffix means text.
    """
    from ipdsim.core import stored

    suffix = files.suffix(path)
    with files.naming(path):
        if suffix in UNREAD:
            raise InputError(f"{suffix} files cannot be read. Save the table as .csv or .xlsx.")
        if sheet is not None and suffix not in WORKBOOKS:
            raise InputError(f"sheet {sheet!r} was given, but only an .xlsx file has sheets.")
        hidden = hidden and HIDDEN(hidden)
        if suffix in WORKBOOKS:
            found = stored.workbook(files.read_bytes(path, limit), limit, sheet, hidden)
            return [Sheet(rows, name=name) for name, rows in found.items()]
        if suffix in PARQUET:
            return [Sheet(stored.parquet(files.read_bytes(path, limit), limit))]
        return [text_sheet(files.read_text(path, limit), separator)]


def read_sheet(path: PathLike, limit: int = files.MAX_BYTES, **settings: str | None) -> Sheet:
    """A file's only table. It takes the settings of ``read_sheets``."""
    with files.naming(path):
        sheets = [sheet for sheet in read_sheets(path, limit, **settings) if sheet.head(1)]
        if not sheets:
            raise InputError("the file has no rows.")
        if len(sheets) > 1:
            choices = " or ".join(f"sheet={sheet.name}" for sheet in sheets)
            raise InputError(f"the workbook has {len(sheets)} sheets. Add the setting {choices}.")
        return sheets[0]


def text_sheet(text: str, separator: str | None = None) -> Sheet:
    """Text as a table. ``separator`` is a name in ``SEPARATORS``.

    Without one it is the mark that most of the first lines have outside quotes, or else spaces.
    """
    if "\0" in text:
        raise InputError("this is not UTF-8 text. Save the table as CSV in UTF-8.")
    if declared := re.match(r"sep=([\t;|,])\n", text):  # Excel's own way to say it
        text = text[5:]
    if separator:
        mark = SEPARATORS[SEPARATOR(separator)]
    else:
        mark = declared[1] if declared else _separator(text)
    text = text.replace("\t", " ") if mark == " " else text
    content = text.replace("\ufeff", "").replace("\u200b", "").rstrip(f"\n {mark}").encode()
    return Sheet(partial(_rows, content, mark), mark)


def _separator(text: str) -> str:
    found = (line[0] for line in islice(re.finditer(r".*", text), 20 * HEAD) if line[0].strip())
    bare = [re.sub(r'"[^"]*"|\{[^{}]*\}', "x", line[:10_000]) for line in islice(found, 4 * HEAD)]
    lines = [line for line in bare if not line.startswith(("#", "%"))] or bare
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;|,"}
    best = max(counts, key=counts.__getitem__)
    if best == "," and (line := _spaced_numbers([line for line in lines if "," in line])):
        raise InputError(
            f"commas or spaces may part the cells of {line[:40]!r}. Add the setting "
            "separator=comma or separator=space."
        )
    # Lines of words alone may be titles, so they do not count against a mark.
    against = sum(best not in line and bool(re.search(r"\d", line)) for line in lines)
    words = len(lines) - counts[best] - against
    return best if counts[best] > against and counts[best] >= min(words, 2) else " "


def _spaced_numbers(lines: list[str]) -> str:
    """A line such as ``Ann Bo 0,5``, if most commas may lie in numbers. ``3 3,0 5`` is pairs."""
    uneven = [line for line in lines if len({len(cell.split()) for cell in line.split(",")}) > 1]
    spaced = [line for line in uneven if not re.search(r"(?<!\d),|,(?!\d)", line)]
    headed = any(re.search(r"(?<!\d),\S", line) for line in lines)
    return spaced[0] if 2 * len(spaced) > len(lines) and not headed else ""


def _rows(content: bytes, mark: str) -> Iterator[Row]:
    source, again = (io.TextIOWrapper(io.BytesIO(content), "utf-8") for _ in range(2))
    parse = partial(csv.reader, delimiter=mark, skipinitialspace=True)
    reader, end, checked = parse(source), 0, 0
    try:
        for fields in reader:
            if reader.line_num > end + 1:  # a cell of several lines, or a quote left open
                list(parse(islice(again, end - checked, reader.line_num - checked), strict=True))
                checked = reader.line_num
            cells = list(map(str.strip, fields))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield end + 1, cells
            end = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {end + 1} cannot be read ({error}). Check its quotes.") from None
