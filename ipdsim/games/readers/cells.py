"""What one cell of a table may mean, and what a whole table's cells do mean.

``3,5`` and ``3/5`` are each a number or a pair of payoffs. A cell keeps both readings, and the
table as a whole chooses.
"""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

from ipdsim.errors import InputError
from ipdsim.options import PAYOFF, Choice

CELLS = Choice("cells", "What a cell such as 3,5 or 3/5 holds.", ("pairs", "numbers"))

MAX_LENGTH = 200  # of a cell with payoffs; longer text is a note
# Not NFKC normalisation, which would turn a footnote's raised 2 into a digit.
PLAIN_FORMS = (
    {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width characters
    | dict.fromkeys((0x2212, *range(0x2010, 0x2015)), "-")
    | {0x2044: "/"}
)
FRACTION_SIGN = re.compile(r"(?<![\d.])(?<!\d )[\u00bc-\u00be\u2150-\u215e](?!\d)")
DECIMAL = r"(?:\d+(?:[.,]\d+|\.)?|\.\d+)(?:[eE][+-]?\d+)?"
CURRENCY = "[$\u20ac\u00a3\u00a5]"
NUMBER = re.compile(rf"([+-]?{DECIMAL})(?:/(\d+)| ?(%))?")
BRACKETED = re.compile(r"\((.*)\)|\[(.*)\]|\{(.*)\}")
SEPARATORS = (";", "|", "\\", ",", " ", "/")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
SPOILT = re.compile(r"[^a-z]*|#.*|=.*|[+-]?inf\w*|nan?|n/a|null|none|tbd|x", re.IGNORECASE)
# A number with a unit, or a pair with a unit or a symbol in it: 3k, 8 years, (b-c, 0).
WORDED = re.compile(
    r"[(\[]?[+-]?\d[\d.,]* ?[a-z]+\b(?!.* [a-z]+ [a-z]).*"
    r"|[(\[]?(?!.*[a-z]{2})[^,;]+[,;][^,;]+",
    re.IGNORECASE,
)
SPACED = re.compile(r"[+-]?([1-9]\d{0,2} \d{3}|\d+ \d+/\d+)")  # 3 500 or 1 1/2
DATE = re.compile(
    r"\d+[-. ]+[a-z]{3}\.?|[a-z]{3}[-. ]\d+|\d+([-/.])\d+\1\d{4}|\d{4}-\d\d-\d\d", re.I
)
DATE_PROBLEM = (
    "which is a date or time: spreadsheets turn pairs such as 3/3 into those. "
    "Format the cell as text and type (3, 3)."
)


@dataclass(frozen=True)
class Cell:
    """``place`` is for messages. ``problem`` says why this is no payoff, if the source knows."""

    text: str
    place: str
    problem: str = ""
    is_label: bool = False

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        shown = self.text if len(self.text) <= 40 else self.text[:37] + "..."
        return f"{self.place} holds {shown!r}" if self else f"{self.place} is empty"

    @cached_property
    def _tidy(self) -> str:
        if self.is_label or self.problem or len(self.text) > MAX_LENGTH:
            return ""
        return _tidy(self.text)

    @cached_property
    def number(self) -> float | None:
        return _number(self._tidy)

    @cached_property
    def several(self) -> tuple[float, ...]:
        """The payoffs, if the cell can be read as two or more."""
        inside = BRACKETED.fullmatch(self._tidy)
        text = inside[inside.lastindex or 0].strip() if inside else self._tidy
        readings = []
        for separator in filter(text.__contains__, SEPARATORS):
            parts = [part.strip() for part in text.split(separator)]
            values = [value for value in map(_number, parts) if value is not None]
            # Nobody writes the payoff 05, so 1,05 and 1 000 are not pairs.
            if len(values) == len(parts) and not any(re.match(r"0\d", part) for part in parts):
                readings.append(tuple(values))
        return min(readings, key=len, default=())

    @property
    def is_payoff(self) -> bool:
        return self.number is not None or bool(self.several)

    @property
    def only_number(self) -> bool:
        return self.number is not None and not self.several

    @property
    def only_several(self) -> bool:
        return self.number is None and bool(self.several)

    @property
    def is_spoilt(self) -> bool:
        """Whether this looks more like a payoff gone wrong than like words."""
        looks = SPOILT.fullmatch(self.text) or DATE.fullmatch(self.text)
        symbols = not any(map(str.isalpha, self.text)) or self.text.isascii()
        return bool(self) and not self.is_payoff and bool(self.problem or (looks and symbols))

    @property
    def is_unread(self) -> bool:
        """Whether this could be a payoff with letters in it, or one that is spoilt."""
        return self.is_spoilt or (not self.is_payoff and bool(WORDED.fullmatch(self._tidy)))

    def refuse(self) -> NoReturn:
        """Say why this cell, which stands where a payoff must, is none."""
        if not self:
            raise InputError(f"a payoff is missing: {self}. Fill it in, with 0 if that is meant.")
        problem = self.problem or (
            DATE_PROBLEM
            if DATE.fullmatch(self.text)
            else "which is not a payoff. Write a number such as -1.5, or a pair such as (3, 0)."
        )
        raise InputError(f"{self}, {problem}")


Cells = Sequence[Sequence[Cell]]


def paired(first: Cell, second: Cell) -> Cell:
    """The two players' payoffs from neighbouring cells, as one cell."""
    for cell in (first, second):
        if cell.number is None:
            cell.refuse()
    _check_grouping((first, second), ",")
    return Cell(f"({first.number}; {second.number})", first.place)


def _tidy(text: str) -> str:
    text = FRACTION_SIGN.sub(lambda sign: unicodedata.normalize("NFKC", sign[0]), text)
    text = re.sub(r"(?<=\d)\*(?!\d)", "", text)  # teachers star the best replies
    text = " ".join(re.sub(CURRENCY, "", text.translate(PLAIN_FORMS)).removeprefix("'").split())
    return re.sub(r"(?<![\d.] )(?<![\d.])- ", "-", text)


def _number(text: str) -> float | None:
    if not (parts := NUMBER.fullmatch(text)):
        return None
    top, bottom, percent = parts.groups()
    if bottom and not (int(bottom) and top.lstrip("+-").isdigit()):
        return None
    return float(top.replace(",", ".")) / (100 if percent else int(bottom or 1))


def read_payoffs(body: Cells, separator: str, told: str | None) -> list[list[tuple[float, ...]]]:
    """One payoff for every cell, or two for every cell. ``told`` is the user's CELLS."""
    cells = [cell for line in body for cell in line]
    for cell in cells:
        if not cell.is_payoff:
            cell.refuse()
        if cell.number is None and len(cell.several) > 2:
            raise InputError(
                f"{cell}, which is {len(cell.several)} payoffs. A game has two players: "
                "write one payoff for each, with points for decimals."
            )
    pairs = told == "pairs" if told else _holds_pairs(body, cells, separator)
    if pairs and any(cell.number is not None and "/" in cell.text for cell in cells):
        for cell in cells:
            if "/" in cell.text and re.search(r"[;|]|, |\d \d", cell.text):
                raise InputError(f"{cell}, an extra payoff where '/' parts the pairs. Give two.")
    if pairs and not told:
        _check_pairs_are_meant(body, cells)
    elif not told:
        _check_grouping(cells, separator)
    return [[_payoffs(cell, pairs) for cell in line] for line in body]


def _payoffs(cell: Cell, pairs: bool) -> tuple[float, ...]:
    if pairs and cell.only_number:
        raise InputError(
            f"a payoff is missing: {cell}, in a table of pairs. Give both players' payoffs."
        )
    if not pairs and cell.only_several:
        raise InputError(f"{cell}, an extra payoff in a table of single numbers. Give one.")
    values = cell.several if pairs else (cell.number or 0.0,)
    if max(map(abs, values)) > PAYOFF.high:
        raise InputError(f"{cell}, and payoffs must lie within {PAYOFF.high:g} of 0. Rescale them.")
    return values


def _holds_pairs(body: Cells, cells: Sequence[Cell], separator: str) -> bool:
    numbers = sum(cell.only_number for cell in cells)
    pairs = sum(cell.only_several for cell in cells)
    open_cells = [cell for cell in cells if cell.number is not None and cell.several]
    if pairs or not open_cells:
        return len(cells) >= 2 * numbers and pairs > 0  # the fewer kind is the mistake
    commas = all("," in cell.text for cell in open_cells)
    if _mirrored(body):
        if not numbers:
            return True
    elif commas and separator == ",":
        quarters = {cell.several[1] for cell in open_cells} <= {0, 25, 5, 75}
        if not (numbers or quarters or any(GROUPED.fullmatch(cell.text) for cell in cells)):
            return True
    elif _plainly_numbers(open_cells, numbers, commas, separator):
        return False
    cell = open_cells[0]
    single = next((f", while {other}" for other in cells if other.only_number), "")
    first, second = cell.several
    raise InputError(
        f"{cell}, which is ambiguous: the pair ({first:g}, {second:g}) or the "
        f"{'decimal' if ',' in cell.text else 'fraction'} {cell.number:g}{single}. Write pairs in "
        "brackets and decimals with a point, or add :cells=pairs or :cells=numbers to the path."
    )


def _plainly_numbers(cells: Sequence[Cell], numbers: int, commas: bool, separator: str) -> bool:
    """One lone number among these cells could as well be a pair that has lost a payoff."""
    if numbers > 1:
        return True
    if commas:
        padded = not any(cell.several[1] for cell in cells)
        return separator == ";" and (numbers == 1 or padded)
    fractions = [(int(top), int(bottom)) for top, bottom in (cell.several for cell in cells)]
    return numbers == 1 and all(math.gcd(*pair) == 1 < pair[1] for pair in fractions)


def _mirrored(body: Cells) -> bool:
    """Whether the cells that can be pairs make a symmetric game, which numbers hardly would."""
    if len(body) != len(body[0]):
        return False
    facing = [
        (body[i][j].several, body[j][i].several) for i in range(len(body)) for j in range(i + 1)
    ]
    facing = [(one, other) for one, other in facing if one and other]
    return len(facing) > 1 and all(one == other[::-1] for one, other in facing)


def _check_pairs_are_meant(body: Cells, cells: Sequence[Cell]) -> None:
    """Refuse 1/2 among pairs that are written otherwise, and a table of 3 500 or 1 1/2."""
    slashed = [cell for cell in cells if cell.number is not None and "/" in cell.text]
    if slashed and any(cell.only_several and "/" not in cell.text for cell in cells):
        raise InputError(
            f"{slashed[0]}, which is ambiguous among pairs that have no '/': a pair, a fraction "
            "or a name. Write all pairs alike, and begin a name with a letter."
        )
    if all(SPACED.fullmatch(cell._tidy) for cell in cells) and not _mirrored(body):
        raise InputError(
            f"{cells[0]}, which is ambiguous: a pair or one number. "
            "Write pairs in brackets, and numbers without a space."
        )


def _check_grouping(cells: Sequence[Cell], separator: str) -> None:
    """Refuse 1,500, and 1.500 in a file with semicolons, unless other cells show a decimal mark."""
    marks = {
        mark: [cell for cell in cells if mark in cell.text and not GROUPED.fullmatch(cell._tidy)]
        for mark in ".,"
    }
    for cell in cells:
        grouped = GROUPED.fullmatch(cell._tidy)
        if grouped and not marks[grouped[1]] and (grouped[1] == "," or separator == ";"):
            raise InputError(
                f"{cell}, which is ambiguous: the {grouped[1]!r} may mark thousands or decimals. "
                "Leave thousands unmarked; for decimals add :cells=numbers to the path."
            )
