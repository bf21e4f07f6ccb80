"""A sheet or a DataFrame as an array of cells, framed by empty ones so that each has neighbours."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ipdsim.core.errors import InputError
from ipdsim.core.stored import cell_text
from ipdsim.core.tables import Row, Sheet, text_sheet
from ipdsim.games.readers.cells import Field

MAX_CELLS, MAX_LINES = 100_000, 25_000  # the largest game, as a list, has 40,000 and 10,000
FRAME = 2
REMARK = re.compile(r"[#%] |[#%][a-z][a-z ]*$|(sources?|notes?|nb) ?:|[-=:, ]{3,}$", re.IGNORECASE)
BRACKETS = re.compile(r"[(\[](?:[^\w()\[\]\n\"]|[\deE]){2,200}[)\]]")
# Parted at its marks, a line such as C 3,3 0,5 would have both a pair and a lone number.
SPACED = re.compile(r"^[^,;|\t\n]{0,40}?(?:(?<!\S)[-\d.]++[,;|][-\d.]++ *+){2,}+$", re.MULTILINE)
# Private characters stand in for the marks in brackets, so that (3, 0) needs no quotes.
HIDE, SHOW = (str.maketrans(*[",;| ", "\uf8f0\uf8f1\uf8f2\uf8f3"][::step]) for step in (1, -1))

Cells = NDArray[Any]  # of Field


class Grid(NamedTuple):
    """One empty row stands for each run of them. ``separator`` and ``name`` are the sheet's."""

    cells: Cells
    separator: str = ""
    name: str = ""


def text_grid(text: str, separator: str | None) -> Grid:
    if scale := re.search(r"(?m)^ *1\.0e[+-]\d+ \*$", text):
        raise InputError(f"Matlab's factor {scale[0].strip()!r} is not read. Use its writematrix.")
    if not separator and len(SPACED.findall(text, 0, 100_000)) > 1:
        separator = "space"
    return sheet_grid(text_sheet(BRACKETS.sub(lambda m: m[0].translate(HIDE), text), separator))


def sheet_grid(sheet: Sheet) -> Grid:
    rows, remarks, spaced = _limited(sheet.rows()), set(), sheet.separator == " "
    for i, (line, texts) in enumerate(rows):
        below = [other for _, other in rows[i + 1 : i + 1 + min(len(texts), 100)]]
        if REMARK.match((" " if spaced else ",").join(filter(None, texts))):
            remarks.add(line)
            texts[:1] = [texts[0].removeprefix("#")] if texts[0] != "#" else []
        elif texts[0] and len(below) > 1 and {len(other) for other in below} == {len(texts) + 1}:
            words = spaced and not any(Field(text, "").count for text in texts)
            if words or sorted(texts) == sorted(other[0] for other in below):
                texts.insert(0, "")  # R and pandas leave out the corner above the rows' names
    return Grid(_framed(rows, sheet.place, remarks), sheet.separator, sheet.name)


def frame_grid(frame: Any, name: str) -> Grid:
    """The frame as it would be saved, without an index or header that only counts from 0."""
    import pandas as pd

    try:
        table = pd.DataFrame(frame)
    except (TypeError, ValueError):
        raise InputError(f"expected a DataFrame of payoffs, got {type(frame).__name__}.") from None
    table = table.reset_index() if table.index.nlevels > 1 else table
    rows, columns = (list(axis) for axis in table.axes)
    if set(rows) != set(columns) or rows == columns:  # else the numbers say what stands where
        rows, columns = ([] if axis == list(range(len(axis))) else axis for axis in (rows, columns))
    values = table.astype(object).where(table.notna(), None).to_numpy()
    body = ([str(rows[i]) if rows else "", *map(cell_text, line)] for i, line in enumerate(values))
    owner = f"the {name}'s DataFrame" if name else "the DataFrame"
    levels = list(zip(*columns, strict=True)) if table.columns.nlevels > 1 else [tuple(columns)]
    texts = [(0, ["", *map(str, level)]) for level in levels] + _limited(enumerate(body, 1))
    cells = _framed(texts, lambda i, j: f"row {i}, column {j} of {owner}", set())
    for names in (*cells[FRAME : FRAME + len(levels)], cells[:, FRAME]):
        names[:] = [replace(cell, is_name=True) for cell in names]
    return Grid(cells, name=name)


def _limited(rows: Iterable[Row]) -> list[Row]:
    kept, width = [], 0
    for row in rows:
        kept.append(row)
        width = max(width, len(row[1]))
        if len(kept) * width > MAX_CELLS or len(kept) > MAX_LINES:
            size = f"{MAX_LINES:,} lines" if len(kept) > MAX_LINES else f"{MAX_CELLS:,} cells"
            raise InputError(f"the table has more than {size}. Give a file with the payoffs alone.")
    return kept


def _framed(rows: list[Row], place: Callable[[int, int], str], remarks: set[int]) -> Cells:
    width, last, lines = max((len(texts) for _, texts in rows), default=1), -1, list[list[Field]]()
    for line, texts in rows:
        if lines and line > last + 1:
            lines.append([Field("", place(last + 1, j)) for j in range(width)])
        tidy = [" ".join(unicodedata.normalize("NFC", t.translate(SHOW)).split()) for t in texts]
        tidy += [""] * (width - len(tidy))
        lines.append([Field(t, place(line, j), line in remarks) for j, t in enumerate(tidy)])
        last = line
    cells = np.full((len(lines) + 2 * FRAME, width + 2 * FRAME), Field("", "the table's edge"))
    cells[FRAME:-FRAME, FRAME:-FRAME] = np.array(lines, object).reshape(-1, width)
    return cells
