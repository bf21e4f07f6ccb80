"""What the cells of a table hold: a number each, or a pair of payoffs each.

``3,5``, ``3/5`` and ``3 500`` can be either. Other cells or the user's settings must say which.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple, NoReturn

from ipdsim.core.errors import InputError
from ipdsim.core.numbers import CURRENCY, MAX_LENGTH, PLAIN_FORMS, is_number, read_numbers, readings
from ipdsim.core.options import PAYOFF, Choice

CELLS = Choice("cells", "What a cell such as 3,5 or 3/5 holds.", ("pairs", "numbers"))
MARKS = (";", "|", "\\", ", ", ",", " ", "/")  # between the payoffs of a pair
THOUSANDS = re.compile(r"\(-?[1-9]\d{0,2},\d{3}(\.\d+)?\)")  # as accountants write a loss
DATE = r"\d+[-. ]+[a-z]{3}\.?|[a-z]{3}[-. ]\d+|\d+([-/.])\d+\1\d{4}|\d{4}-\d\d-\d\d.*|\d\d:\d\d:.*"
CAUSES = {
    DATE: "a date or time, as a spreadsheet makes of 3/3. Format it as text and type (3, 3).",
    "=.+": "a formula with no stored value. Open the file in a spreadsheet and save it again.",
    ".*": "not a payoff. Write a number such as -1.5, or a pair such as (3, 0).",
}


class Notation(NamedTuple):
    """The user's settings ``cells`` and ``decimal``."""

    cells: str | None = None
    decimal: str | None = None


@dataclass(frozen=True)
class Field:
    """``place`` is for messages. A name and a remark are never payoffs, whatever they hold."""

    text: str
    place: str
    is_remark: bool = False
    is_name: bool = False

    def __bool__(self) -> bool:
        return bool(self.text)

    def __str__(self) -> str:
        return f"{self.place} holds {self.text[:40]!r}" if self else f"{self.place} is empty"

    @cached_property
    def plain(self) -> str:
        if self.is_name or self.is_remark or len(self.text) > MAX_LENGTH:
            return ""
        text = re.sub(r"(?<=\d)\*(?!\d)", "", self.text)  # teachers star the best replies
        return text.translate(PLAIN_FORMS).removeprefix("'")

    @cached_property
    def is_number(self) -> bool:
        return is_number(self.plain)

    @cached_property
    def parts(self) -> list[str]:
        """The payoffs, if the cell can be read as several. One sum of money cannot."""
        inside = re.fullmatch(r"[(\[{](.*)[)\]}]", self.plain)
        text = inside[1].strip() if inside else self.plain
        splits = ([part.strip() for part in text.split(mark)] for mark in MARKS if mark in text)
        # Nobody writes the payoff 05, so 1,05 and 1 000 are not pairs.
        found = [s for s in splits if all(is_number(p) and not re.match(r"0\d", p) for p in s)]
        if len(re.findall(CURRENCY, text)) == 1 and is_number(text.replace(", ", ",")):
            found = [split for split in found if "0" in split and not is_number(text)]
        return min(found, key=len, default=[])

    @cached_property
    def count(self) -> int:
        """The fewest payoffs that the cell can hold."""
        return 1 if self.is_number else len(self.parts)

    @property
    def mark(self) -> str:
        return self.plain.removeprefix(self.parts[0]).removesuffix(self.parts[-1])

    def number(self) -> float:
        """The value where the format allows one number, with a decimal point."""
        if not self.is_number:
            self.refuse()
        if "," in self.plain:
            raise InputError(f"{self}, which is ambiguous. Write a number without a comma.")
        return readings(self.plain)["point"]

    def refuse(self) -> NoReturn:
        """Say why this cell, which stands where a payoff must, is none."""
        if not self:
            raise InputError(f"a payoff is missing: {self}. Fill it in, with 0 if that is meant.")
        cause = next(text for form, text in CAUSES.items() if re.fullmatch(form, self.text, re.I))
        raise InputError(f"{self}, which is {cause}")


def paired(first: Field, second: Field, unquoted: bool = False) -> Field:
    """The two players' payoffs from two cells, as one cell: as typed, if a comma parted them."""
    for cell in (first, second):
        if not cell.is_number:
            cell.refuse()
    if re.search(CURRENCY, first.plain) and re.fullmatch(r"\d{3}(\.\d+)?", second.plain):
        raise InputError(f"{first} and the next {second.text!r}. Put quotes around one sum.")
    return Field(f"({first.plain}{',' if unquoted else '; '}{second.plain})", first.place)


def read_payoffs(
    tables: Sequence[list[Field]], separator: str, told: Notation
) -> list[list[float]]:
    """Each table's payoffs: one for every cell, or two. All tables have one decimal mark."""
    split = [_split(cells, separator, told) for cells in tables]
    cells, texts = zip(*chain(*split), strict=True)
    values = read_numbers(texts, lambda i: cells[i].place, told.decimal, separator)
    for cell, value in zip(cells, values, strict=True):
        if abs(value) > PAYOFF.high:
            raise InputError(f"{cell}, which is beyond {PAYOFF.high:g}. Rescale the payoffs.")
    remaining = iter(values)
    return [list(islice(remaining, len(table))) for table in split]


def _split(cells: Sequence[Field], separator: str, told: Notation) -> list[tuple[Field, str]]:
    for cell in cells:
        if not cell.count:
            cell.refuse()
        if cell.count > 2:
            raise InputError(f"{cell}, which is {cell.count} payoffs. A game has two players.")
    pairs = CELLS(told.cells) == "pairs" if told.cells else _are_pairs(cells, separator, told)
    slashed = pairs and any(cell.mark == "/" for cell in cells if cell.parts)
    for cell in cells:
        if pairs and len(cell.parts) != 2:
            raise InputError(f"a payoff is missing: {cell}, in a table of pairs. Give both.")
        if (not pairs and not cell.is_number) or (slashed and "/" in "".join(cell.parts)):
            raise InputError(f"{cell}, an extra payoff beside the other cells. Write all alike.")
    return [(cell, text) for cell in cells for text in (cell.parts if pairs else [cell.plain])]


def _are_pairs(cells: Sequence[Field], separator: str, told: Notation) -> bool:
    pairs = [cell for cell in cells if cell.count == 2]
    both = [cell for cell in cells if cell.is_number and cell.parts]
    mirrored = sorted(c.parts for c in pairs + both) == sorted(c.parts[::-1] for c in pairs + both)
    if not mirrored and all(THOUSANDS.fullmatch(cell.plain) for cell in cells):
        raise InputError(
            f"{cells[0]}, which is ambiguous: a pair, or one number with a thousands mark. Add the "
            "setting cells=pairs, or write numbers without that mark, and a loss with a minus sign."
        )
    if pairs and 2 * (len(pairs) + len(both)) < len(cells):
        return False  # the fewer kind is the mistake
    if pairs:
        marks = {cell.mark for cell in pairs}
        doubts = [c for c in both if c.mark not in marks and not re.search(r",\d\d?$", c.plain)]
    else:
        doubts = [cell for cell in both if not re.search(r"[., ]\d{3}[., ]\d", cell.plain)]
        lost = mirrored and len(doubts) == len(cells) - 1  # one pair may have lost a payoff
        if told.decimal or (len(doubts) < len(cells) and not lost):
            # Between commas and in workbooks, a number seldom has a comma unless another shows it.
            commas = sum("," in cell.plain for cell in cells) > len(doubts)
            unusual = separator in ("", ",") and not (told.decimal or commas)
            doubts = [cell for cell in doubts if unusual and cell.mark == ","]
    if not doubts:
        return bool(pairs)
    values = {} if pairs else readings(doubts[0].plain)
    choices = [f"decimal={mark} for {value:g}" for mark, value in values.items()]
    if len(set(values.values())) == 1:
        choices = [f"cells=numbers for {values.popitem()[1]:g}"]
    if pairs or len(both) == len(cells):
        choices.insert(0, f"cells=pairs for ({', '.join(doubts[0].parts)})")
    lone = next((f", while {cell}" for cell in cells if not cell.parts), "")
    raise InputError(
        f"{doubts[0]}, which is ambiguous: a pair or one number{lone}. Write every pair in "
        f"brackets, as (3; 0), or add the setting {' or '.join(choices)}."
    )
