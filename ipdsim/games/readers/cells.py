"""A sheet as a grid of cells, and what they hold: a number each, or a pair of payoffs each.

``3,5``, ``3/5`` and ``3 500`` can be either. Other cells or the user's settings must say which.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from ipdsim.core import numbers
from ipdsim.core.errors import InputError
from ipdsim.core.numbers import CURRENCY, ambiguous, is_number, readings
from ipdsim.core.options import Choice
from ipdsim.core.stored import frame_values
from ipdsim.core.tables import Sheet, text_sheet, value_sheet

MAX_CELLS, MAX_LINES = 100_000, 25_000  # the largest game, as a list, has 40,000 and 10,000
CELLS = Choice("cells", "What a cell such as 3,5 or 3/5 holds.", ("pairs", "numbers"))
MARKS = (";", "|", "\\", ", ", ",", " ", "/")  # between the payoffs of a pair
# A comment, a note, a ruled line, or the "A =" above a matrix that Matlab prints.
REMARK = r"(?i)[#%] |[#%][a-z][a-z ]*$|(sources?|notes?|nb) ?:|[-=:, ]{3,}$|\w+ =$"
LOSS = r"\(-?[1-9]\d{0,2},\d{3}(\.\d+)?\)"  # as accountants write -1,100
DATE = r"\d+[-.] ?[A-Za-z]{3}\.?|[A-Z][a-z]{2}-\d\d|\d+[-/.]\d+[-/.]\d{4}|\d{4}-\d\d-\d\d.*"
SPOILT = {  # cells that were payoffs until a program changed them
    DATE: "a date, as a spreadsheet makes of 3/3. Format it as text and type (3, 3)",
    "=[^=]+": "a formula with no stored value. Open the file in a spreadsheet and save it again",
}
PAIRED = {  # lines such as "C 3,2 0,7" and "C,3;2,0;7", whose pairs' marks part no cells
    "space": r"(?m)^[^,;|\t\n]{0,40}?(?:(?<!\S)[-\d.]++[,;|][-\d.]++ *+){2,}+$",
    "comma": r"(?m)^[^;|\t\n]{0,40}?,(?<!\d,)(?:[-\d.]++[;|][-\d.]++,?){2,}+$",
}

Fields = NDArray[Any]  # of Field, which NumPy cannot declare
Matrix = NDArray[np.float64]
Payoffs = tuple[Matrix, Matrix, Sequence[Sequence[Any]] | None]  # with each seat's actions


class Field:
    """A cell. ``parts`` are its payoffs if it can hold several; ``count`` is the fewest it can."""

    def __init__(self, text: str = "", place: str = "the table's edge", is_name: bool = False):
        self.text = " ".join(normalize("NFC", text).split())
        self.place = place
        starless = re.sub(r"(?<=\d)\*(?!\d)", "", self.text)  # teachers star the best replies
        self.plain = "" if is_name else starless.translate(numbers.PLAIN_FORMS).removeprefix("'")
        self.spoilt = next((why for f, why in SPOILT.items() if re.fullmatch(f, self.plain)), "")
        self.parts = _parts(self.plain) if len(text) <= numbers.MAX_LENGTH else []
        self.count = 1 if self.spoilt or is_number(self.plain) else len(self.parts)
        self.mark = self.parts and self.plain.removeprefix(self.parts[0])[: -len(self.parts[-1])]

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return f"{self.place} holds {self.text[:40]!r}" if self else f"{self.place} is empty"

    def number(self) -> float:
        """The value where the format allows one number, with a decimal point."""
        if is_number(self.plain) and "," in self.plain:
            raise InputError(f"{self}, which is ambiguous. Write a number without a comma.")
        return readings(self.plain)["point"] if is_number(self.plain) else self.refuse()

    def refuse(self, advice: str = "") -> NoReturn:
        """Say why this cell, which stands where a payoff must, is none."""
        if not self:
            fill = "Fill it in, with 0 if that is meant."
            raise InputError(f"a payoff is missing: {self}. {fill}{advice}")
        cause = self.spoilt or "not a payoff. Write a number such as -1.5, or a pair as in (3, 0)"
        raise InputError(f"{self}, which is {cause}.{advice}")


class Grid(NamedTuple):
    """Fields inside a border of two empty ones, and the rows that are remarks."""

    cells: Fields
    remarks: list[int]
    separator: str
    name: str


def text_grid(text: str, separator: str | None) -> Grid:
    if scale := re.search(r"(?m)^ *1\.0e[+-]\d+ \*$", text):
        raise InputError(f"Matlab's factor {scale[0].strip()!r} is not read. Use its writematrix.")
    paired = (name for name, line in PAIRED.items() if len(re.findall(line, text[:100_000])) > 1)
    return sheet_grid(text_sheet(text, separator or next(paired, None)))


def frame_grid(frame: Any, name: str) -> Grid:
    """The frame as it would be saved. Its labels are names, unless they only count from 0."""
    import pandas as pd

    table = pd.DataFrame(frame)
    if table.index.is_unique and {*table.index} == {*table.columns}:
        table = table[table.index]
    rows = list(frame_values(table.rename_axis([None] * table.index.nlevels)))
    if table.columns.equals(pd.RangeIndex(table.shape[1])):
        rows[0] = []
    left = 1 if table.index.nlevels == 1 and len(rows[-1]) > len(table.columns) else 0
    return sheet_grid(value_sheet(lambda: rows, name), table.columns.nlevels, left)


def sheet_grid(sheet: Sheet, above: int = 0, left: int = 0) -> Grid:
    """The first ``above`` lines and ``left`` columns hold names, even if these are numbers."""
    rows = sheet.head(MAX_LINES + 1)
    width = max((len(cells) for _, cells in rows), default=1)
    if len(rows) * width > MAX_CELLS or len(rows) > MAX_LINES:
        limit = f"{MAX_CELLS:,} cells or {MAX_LINES:,} lines"
        raise InputError(f"the table has more than {limit}. Give the payoffs alone.")
    lines, remarks, spaced = list[list[Field]](), [], sheet.separator == " "
    for i, (line, cells) in enumerate(rows):
        if i and line > rows[i - 1][0] + 1:  # one empty row stands for a run of them
            lines.append([Field()] * width)
        if remark := bool(re.match(REMARK, (" " if spaced else ",").join(filter(None, cells)))):
            remarks.append(len(lines) + 2)
            cells = cells[1:] if cells[0] == "#" else cells
        elif cells[0] and [len(row) for _, row in rows[i + 1 : i + 3]] == [len(cells) + 1] * 2:
            below = [row[0] for _, row in rows[i + 1 : i + 1 + len(cells)]]
            if {*cells} == {*below} or (spaced and not any(Field(s).count for s in cells)):
                cells = ["", *cells]  # R leaves out a header's empty corner, and spaces hide it
        padded, named = enumerate(cells + [""] * (width - len(cells))), remark or line <= above
        lines.append([Field(s, sheet.place(line, j), named or j < left) for j, s in padded])
    bordered = np.pad(np.array(lines or [[Field()]]), 2, constant_values=np.array(Field()))
    return Grid(bordered, remarks, sheet.separator, sheet.name)


def _parts(text: str) -> list[str]:
    text = re.sub(r"^[(\[{] *(.*?) *[)\]}]$", r"\1", text)
    splits = ([part.strip() for part in text.split(mark)] for mark in MARKS if mark in text)
    # Nobody writes the payoff 05, so 1,05 and 1 000 are not pairs. Nor is one sum of money.
    found = [s for s in splits if all(is_number(p) and not re.match(r"0\d", p) for p in s)]
    if len(re.findall(CURRENCY, text)) == 1 and is_number(text.replace(", ", ",")):
        found = [split for split in found if "0" in split and not is_number(text)]
    return min(found, key=len, default=[])


def paired(first: Field, second: Field) -> Field:
    """The two players' payoffs from two cells, as one cell."""
    if faulty := [cell for cell in (first, second) if not is_number(cell.plain)]:
        faulty[0].refuse()
    return Field(f"({first.plain}; {second.plain})", first.place)


def read_matrices(bodies: list[Fields], separator: str, told: dict[str, Any]) -> list[Matrix]:
    """A matrix for each table of numbers, and two for each of pairs, under one decimal mark."""
    texts, places, shapes = list[str](), list[str](), []
    for body in bodies:
        for own in zip(*_payoff_texts(list(body.flat), separator, told), strict=True):
            texts += own
            places += [cell.place for cell in body.flat]
            shapes.append(body.shape)
    values = iter(numbers.read_numbers(texts, places.__getitem__, told.get("decimal"), separator))
    return [np.fromiter(values, float, m * n).reshape(m, n) for m, n in shapes]


def _payoff_texts(cells: list[Field], separator: str, told: dict[str, Any]) -> list[list[str]]:
    """One payoff for every cell of a table, or two."""
    kind, decimal = told.get("cells"), told.get("decimal")
    if faulty := [cell for cell in cells if cell.spoilt or not cell.count]:
        faulty[0].refuse()
    pairs = CELLS(kind) == "pairs" if kind else _are_pairs(cells, separator, decimal)
    slashed = pairs and any(cell.mark == "/" for cell in cells)  # so no slash is a fraction's
    for cell in cells:
        if cell.count > (2 if pairs else 1) or (slashed and "/" in "".join(cell.parts)):
            raise InputError(f"{cell}, an extra payoff. Write one in every cell, or two in each.")
        if pairs and len(cell.parts) != 2:
            raise InputError(f"a payoff is missing: {cell}, in a table of pairs. Give both.")
    return [cell.parts if pairs else [cell.plain] for cell in cells]


def _are_pairs(cells: list[Field], separator: str, decimal: str | None) -> bool:
    """Cells that can be either follow those that cannot, where they are written alike."""
    split = [cell for cell in cells if cell.parts]
    either = [cell for cell in split if cell.count == 1]
    mirrored = sorted(c.parts for c in split) == sorted(c.parts[::-1] for c in split)
    if not mirrored and all(re.fullmatch(LOSS, cell.plain) for cell in cells):
        raise ambiguous(f"{cells[0]}, which", {"cells=pairs": "a pair; write a loss with a minus"})
    if marks := {cell.mark for cell in split if cell.count == 2}:
        if odd := [c for c in either if c.mark not in marks and not re.search(r",\d\d?$", c.plain)]:
            raise ambiguous(f"{odd[0]}, which", {"cells=pairs": "a pair"})
        return 2 * len(split) >= len(cells)  # the fewer kind is the mistake
    unclear = [cell for cell in either if not re.search(r"[., ]\d{3}[., ]\d", cell.plain)]
    # One plain number among mirrored pairs may be a pair that has lost a payoff.
    if decimal or len(cells) - len(unclear) > (1 if mirrored else 0):
        # Between commas and in workbooks, a number seldom has a comma unless another shows it.
        shown = decimal or sum("," in cell.plain for cell in cells) > len(unclear)
        unclear = [c for c in unclear if c.mark == "," and separator in ("", ",") and not shown]
    if not unclear:
        return False
    values = readings(unclear[0].plain)
    meanings = {"cells=pairs": "a pair"} if split == cells else {}
    for mark, value in values.items():
        meanings[f"decimal={mark}" if len({*values.values()}) > 1 else "cells=numbers"] = str(value)
    lone = next((f" (while {cell})" for cell in cells if not cell.parts), "")
    raise ambiguous(f"{unclear[0]}{lone}, which", meanings)
