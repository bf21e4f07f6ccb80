"""Delimited text, workbooks and DataFrames, each as a rectangle of cells."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from ipdsim.errors import InputError, unknown
from ipdsim.games.game import MAX_ACTIONS
from ipdsim.games.readers.cells import DATE_PROBLEM, Cell

# The largest game as a list of outcomes has 10,000 lines and 40,000 cells.
MAX_LINES = 25_000
MAX_CELLS = 100_000
MAX_UNPACKED_BYTES = 30 * 10**6
SAMPLED_LINES, SAMPLED_CELLS = 60, 20  # enough to tell the separator
SEPARATORS = ("\t", ";", "|", ",", " ")  # a tie goes to the one that is least likely to be content
SPLIT_WRONGLY = re.compile(r"\d[\t;|,]|[\t;|,][-(]?\d")
SKIPPED = re.compile(r"# [^\t]*|[-:\t]*")  # a comment, or the rule under a header
REMARK = re.compile(r"(sources?|notes?|nb) ?:", re.IGNORECASE)  # prose, whatever its commas
WORD = re.compile(r'\([^()]{0,200}\)|"[^"]{0,200}"|\S+')
FORMULA_PROBLEM = (
    "a formula with no stored value. Open the file in a spreadsheet program and save it again."
)

Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Sheet:
    """``separator`` tells what a comma in a cell can be: with ",", no decimal mark is expected."""

    cells: list[list[Cell]]
    separator: str = ","
    name: str = ""


def text_sheet(text: str) -> Sheet:
    if "\0" in text:
        raise InputError("this is not UTF-8 text. Save the table as CSV in UTF-8.")
    if text.lstrip().startswith("NFG "):
        raise InputError("this is a Gambit file. Rename it to end in .nfg.")
    text = text.rstrip("\n\t ,;")  # a spreadsheet may save a million empty rows
    if text.count("\n") > MAX_LINES:
        raise InputError(
            f"the file has more than {MAX_LINES:,} lines, and a game at most {MAX_ACTIONS} actions "
            "a side. Give a file with the payoffs alone."
        )
    separator = max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
    lines = _limited(_lines(text, separator))
    width = max((len(fields) for _, fields in lines), default=0)
    cells = [
        [
            Cell(field, f"line {number}, column {column}")
            for column, field in enumerate(fields + [""] * (width - len(fields)), 1)
        ]
        for number, fields in lines
    ]
    return Sheet(cells, separator)


def _lines(text: str, separator: str) -> Iterator[Line]:
    if separator == " ":
        for number, line in enumerate(io.StringIO(text), 1):
            yield number, [word.strip('"') for word in WORD.findall(line)]
        return
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for fields in reader:
            cleaned = [_clean(field) for field in _rejoined(fields, separator)]
            if cleaned and REMARK.match(cleaned[0]):
                cleaned = [f"{separator} ".join(filter(None, cleaned))]
            skipped = SKIPPED.fullmatch("\t".join(filter(None, cleaned)))
            yield reader.line_num, [] if skipped else cleaned
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} cannot be read: {error}.") from None


def _rejoined(fields: Sequence[str], separator: str) -> list[str]:
    """The fields, with a pair in brackets whole although it was not quoted."""
    joined: list[str] = []
    for field in fields:
        if joined and re.fullmatch(r"\s*[(\[][^()\[\]a-df-z]{1,200}", joined[-1], re.IGNORECASE):
            joined[-1] += separator + field
        else:
            joined.append(field)
    return joined


def _clean(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", re.sub("[\ufeff\u200b]", "", text)).split())


def _fit(text: str, separator: str) -> tuple[int, int, int]:
    """How many lines this separator splits into tidy payoffs, into any payoffs, and at all."""
    tidy = found = split = 0
    for _, fields in islice((line for line in _lines(text, separator) if line[1]), SAMPLED_LINES):
        cells = [Cell(field, "") for field in fields[:SAMPLED_CELLS] if field]
        payoffs = [cell for cell in cells if cell.is_payoff]
        words = [cell.text for cell in cells if not cell.is_payoff]
        split += len(fields) > 1 and separator != " "
        if len(cells) > 1 and payoffs:
            mixed = any(a.only_several and b.only_number for a, b in pairwise(payoffs))
            prose = separator == " " and len(words) > 1
            found += not prose
            tidy += not (mixed or prose or any(map(SPLIT_WRONGLY.search, words)))
    return tidy, found, split


def _limited(lines: Iterable[tuple[int, Sequence[Any]]]) -> list[tuple[int, list[Any]]]:
    """The lines without their empty ends, and with one empty line for each run of them."""
    kept: list[tuple[int, list[Any]]] = []
    width = 1
    for number, line in lines:
        fields = list(line)
        while fields and (fields[-1] is None or (isinstance(fields[-1], str) and not fields[-1])):
            fields.pop()
        if fields or (kept and kept[-1][1]):
            kept.append((number, fields))
        width = max(width, len(fields))
        if len(kept) * width > MAX_CELLS:
            raise InputError(
                f"the table has more than {MAX_CELLS:,} cells, and a game at most {MAX_ACTIONS} "
                "actions a side. Give a file, or a :sheet=NAME, with the payoffs alone."
            )
    return kept


def workbook_sheets(content: bytes, wanted: str | None) -> list[Sheet]:
    """The visible sheets, or the one that is wanted. Formulas give their stored values."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive, warnings.catch_warnings():
            if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise InputError("the workbook is too large. Copy the payoffs to a new one.")
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=stored)
                for stored in (True, False)
            )
            titles = [sheet.title for sheet in values.worksheets]
            chosen = [sheet.title for sheet in values.worksheets if sheet.sheet_state == "visible"]
            if wanted is not None:
                chosen = [title for title in titles if title.lower() == str(wanted).lower()]
                if not chosen:
                    raise unknown("sheet", wanted, titles)
            return [_worksheet(values[title], formulas[title]) for title in chosen]
    except InputError:
        raise
    except Exception as error:  # openpyxl lets every error of its zip and XML readers through
        raise InputError(f"not a readable workbook ({error}). Save it again as .xlsx.") from None


def _worksheet(values: Any, formulas: Any) -> Sheet:
    from openpyxl.utils import get_column_letter

    values.reset_dimensions()  # the stored size may be wrong, and would cut the table short
    formulas.reset_dimensions()
    typed = _limited(enumerate(formulas.iter_rows(values_only=True), 1))
    stored = dict(_limited(enumerate(values.iter_rows(values_only=True), 1)))
    width = max((len(line) for _, line in typed), default=0)
    cells = []
    for number, line in typed:
        row = []
        for j in range(width):
            place = f"cell {get_column_letter(j + 1)}{number} of sheet {values.title!r}"
            value, entry = (
                each[j] if j < len(each) else None for each in (stored.get(number, []), line)
            )
            if value is None and str(entry).startswith("="):
                row.append(Cell(str(entry), place, FORMULA_PROBLEM))
            else:
                row.append(_cell(value, place))
        cells.append(row)
    return Sheet(cells, name=values.title)


def _cell(value: Any, place: str) -> Cell:
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return Cell(str(value).removesuffix(" 00:00:00"), place, DATE_PROBLEM)
    if not isinstance(value, str) and getattr(value, "ndim", isinstance(value, list | tuple)):
        return Cell(f"({'; '.join(map(str, value))})", place)
    return Cell("" if value is None else _clean(str(value)), place)


def frame_sheet(frame: Any, name: str) -> Sheet:
    """The frame as it would be saved, without an index or header that only counts from 0."""
    import pandas as pd

    try:
        table = pd.DataFrame(frame)
    except (TypeError, ValueError):
        raise InputError(f"expected a DataFrame of payoffs, got {type(frame).__name__}.") from None
    if table.index.nlevels > 1:
        table = table.reset_index()
    rows, columns = (list(axis) for axis in table.axes)
    if set(rows) != set(columns) or rows == columns:  # else the numbers say what stands where
        rows, columns = ([] if axis == list(range(len(axis))) else axis for axis in (rows, columns))
    owner = f"the {name}'s DataFrame" if name else "the DataFrame"
    values = table.astype(object).where(table.notna(), None).to_numpy()
    _limited(enumerate(values))
    cells = [
        [_cell(value, f"row {i}, column {j} of {owner}") for j, value in enumerate(line, 1)]
        for i, line in enumerate(values, 1)
    ]
    if columns:
        cells.insert(0, [_label(label, f"the header of {owner}") for label in columns])
    if rows:
        for line, label in zip(cells, [""] * bool(columns) + rows, strict=True):
            line.insert(0, _label(label, f"the index of {owner}"))
    return Sheet(cells, name=name)


def _label(value: Any, place: str) -> Cell:
    return Cell(_clean(str(value)), place, is_label=True)
